"""Options that change what is asked of a server. Each is run with and without."""

import base64

from tests.commands import crawl, rows
from tests.origin import PNG, Answer, page, redirect

BASIC = "Basic " + base64.b64encode(b"ann:p@ss word").decode()


def test_robots_errors(serve, out):
    """A start URL is fetched in either case, since the user named it."""
    site = serve({"/": page("a"), "/a": page(), "/robots.txt": Answer(status=500)})
    assert "robots.txt is unreachable" in crawl(site.url(), out, tries=1, code=8).stdout
    assert site.targets() == ["/"]

    crawl(site.url(), out, tries=1, robots_errors="allow")
    assert (out / site.directory / "a.html").exists()


def test_max_redirect(serve, out):
    site = serve({f"/{n}": redirect(f"/{n + 1}") for n in range(3)} | {"/3": page()})
    crawl(site.url("/0"), out, max_redirect=2, code=8)
    assert site.targets() == ["/0", "/1", "/2"]
    (failed,) = [row for row in rows(out).values() if row["outcome"] == "failed"]
    assert "redirects" in failed["detail"]

    assert "1 new" in crawl(site.url("/0"), out / "just-enough", max_redirect=3).stdout
    assert "1 new" in crawl(site.url("/0"), out / "default").stdout


def test_retry_on_http_error_replaces_the_usual_statuses(serve, out):
    site = serve({"/": page("403", "500"), "/403": Answer(status=403), "/500": Answer(status=500)})

    def tries(**options):
        site.log.clear()
        crawl(site.url(), out, waitretry=0, code=8, **options)
        return {status: len(site.asked(f"/{status}")) for status in (403, 500)}

    assert tries() == {403: 1, 500: 3}
    assert tries(retry_on_http_error=403) == {403: 3, 500: 1}


def test_auth_no_challenge(serve, out):
    """This server never asks for a login: without one, the page does not exist."""
    other = serve({"/i.png": PNG}, address="127.0.0.2")
    private = page(images=[other.url("/i.png")])
    site = serve({"/": lambda asked: private if asked.headers["Authorization"] == BASIC else None})
    login = {"user": "ann", "password": "p@ss word"}
    crawl(site.url(), out, code=8, **login)
    assert {asked.headers["Authorization"] for asked in site.log} == {None}

    assert "2 new" in crawl(site.url(), out, auth_no_challenge=True, **login).stdout
    assert {asked.headers["Authorization"] for asked in other.log} == {None}


def test_proxy_user(serve, out):
    def guarded(asked):
        if asked.headers["Proxy-Authorization"] != BASIC:
            return Answer(status=407, headers={"Proxy-Authenticate": 'Basic realm="proxy"'})
        return page() if asked.target == "http://site.test/" else None

    proxy = serve(fallback=guarded)
    assert "proxy_user" in crawl("http://site.test/", out, proxy=proxy.base, code=6).stdout

    login = {"proxy_user": "ann", "proxy_password": "p@ss word"}
    assert "1 new" in crawl("http://site.test/", out, proxy=proxy.base, **login).stdout
    assert {asked.headers["Authorization"] for asked in proxy.log} == {None}


def test_keep_session_cookies(serve, out, tmp_path):
    cookies = [("Set-Cookie", "session=1"), ("Set-Cookie", "lasting=2; Max-Age=86400")]
    site, jar = serve({"/": Answer(page(), headers=cookies)}), tmp_path / "cookies.txt"

    def saved(**options):
        crawl(site.url(), out, save_cookies=jar, **options)
        return {line.split("\t")[5] for line in jar.read_text().splitlines() if "\t" in line}

    assert saved() == {"session", "lasting"}
    assert saved(keep_session_cookies=False) == {"lasting"}


def test_post_file_is_sent_to_the_start_url_alone(serve, out, tmp_path):
    form = b"q=caf\xe9&lines=a\r\nb\n"
    (tmp_path / "form").write_bytes(form)
    site = serve({"/": page("next"), "/next": page()})

    def sent(**options):
        site.log.clear()
        crawl(site.url(), out, **options)
        return [(asked.method, asked.body) for asked in site.asked("/") + site.asked("/next")]

    assert sent() == [("GET", b""), ("GET", b"")]
    assert sent(post_file=tmp_path / "form") == [("POST", form), ("GET", b"")]
    assert site.asked("/")[0].headers["Content-Type"] == "application/x-www-form-urlencoded"


def test_requisites_anywhere(serve, out):
    other = serve({"/far.png": PNG}, address="127.0.0.2")
    site = serve({"/": page(images=["near.png", other.url("/far.png")]), "/near.png": PNG})
    crawl(site.url(), out, requisites_anywhere=False)
    assert site.targets() == ["/", "/near.png"]
    assert other.log == []
    assert other.url("/far.png") in (out / site.directory / "index.html").read_text()

    crawl(site.url(), out, requisites_anywhere=True)
    assert (out / other.directory / "far.png").read_bytes() == PNG
    assert other.url("/far.png") not in (out / site.directory / "index.html").read_text()
