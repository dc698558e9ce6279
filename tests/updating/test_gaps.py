"""Whatever a copy lacks is in one list, and only an empty list is called Complete."""

import gzip
import json
import re

import pytest

from tests.commands import crawl, gaps, headline, sitecopy, status, why
from tests.origin import PNG, Answer, page, redirect

NOFOLLOW = '<meta name="robots" content="nofollow">'
FORM = '<title>Sign in</title><form><input name="u"><input type="password" name="p"></form>'


def test_a_clean_site_is_complete_with_no_noise(serve, out):
    origin = serve(
        {
            "/": page("/a", "/login", "/404.html", "/mysql", images=["/i.png"]),
            "/a": page("/", text="A") + "<script>document.title += location.href</script>",
            "/login": FORM,
            "/404.html": "<title>404 Not Found</title><h1>Page not found</h1>",
            "/mysql": "<title>Page not found: ten causes</title>" + "<p>An article.</p>" * 200,
            "/i.png": PNG,
        }
    )
    said = crawl(origin.url(), out).stdout.splitlines()
    assert said[3] == "Complete."
    assert [line.split(":")[0] for line in said[4:]] == ["Report", "Open"]
    assert (headline(out), status(out)["complete"], gaps(out)) == ("Complete", True, {})


def test_every_reader_has_the_same_list_grouped_by_cause(serve, out):
    closed = [f"/private/{number}" for number in range(200)]
    origin = serve(
        {
            "/robots.txt": "User-agent: *\nDisallow: /private/",
            "/": page("/quiet", "/app", "/broken", *closed),
            "/quiet": NOFOLLOW + page("/unseen", "https://elsewhere.example/"),
            "/app": '<div id="app"></div><script src="/app.js"></script>',
            "/app.js": "",
            "/broken": Answer("Oops", status=500),
        }
    )
    said = crawl(origin.url(), out, code=8, tries=1).stdout
    found = gaps(out)
    assert {kind: (gap["count"], gap["remedy"]) for kind, gap in found.items()} == {
        "server-error": (1, None),
        "needs-browser": (1, "render=auto"),
        "robots": (200, "robots=false"),
        "nofollow": (1, "robots=false"),
    }
    assert said.count("/private/") == len(found["robots"]["examples"]) == 3
    assert f"\n      scrapy crawl sitecopy -a out={out} -a robots=false\n" in said
    assert f"/unseen: the page's robots meta tag says nofollow (linked from {origin.url()}q" in said
    assert headline(out) == "Not complete: 1 URL failed"
    verified = json.loads(sitecopy("verify", out, "--json").stdout)
    assert (verified["ok"], verified["complete"]) == (True, False)
    assert [gap | {"steps": []} for gap in verified["gaps"]] == [
        gap | {"steps": []} for gap in status(out)["gaps"]
    ]
    assert "200 URLs left out by robots.txt" in sitecopy("verify", out).stdout
    assert why(out, origin.url("/unseen"))["rule"] == "nofollow"
    assert why(out, "https://elsewhere.example/")["rule"] == "span_hosts"
    assert "needs-browser" in sitecopy("why", out, origin.url("/app")).stdout


def test_a_page_that_is_gone_and_still_linked_explains_exit_code_8(serve, out):
    origin = serve({"/": page("/a", "/b"), "/a": page(text="A"), "/b": page(text="B")})
    crawl(origin.url(), out)
    del origin.routes["/a"]
    said = crawl(origin.url(), out, code=8).stdout
    assert "1 gone (1 still linked), 0 failed" in said
    assert list(gaps(out)) == ["gone"]
    assert "Complete" not in said + headline(out)


@pytest.mark.parametrize(
    ("start", "remedy"),
    [
        (page("/a", "/b", "https://elsewhere.example/"), "no_parent=false"),
        (
            page("https://new.example/a", "https://new.example/b"),
            "start='START https://new.example/a'",
        ),
        (
            page(text="Welcome. " * 50)
            + "<script>for (const n of [1, 2]) document.body.append("
            + "Object.assign(document.createElement('a'), {href: 'p' + n}))</script>",
            "render=auto",
        ),
        (page("https://one.example/", "https://two.example/", text="My profiles"), None),
        (page(text="A calculator. " * 50) + "<script>let sum = 1 + 1</script>", None),
    ],
    ids=["no_parent", "moved", "script", "profiles", "calculator"],
)
def test_a_copy_of_one_page_names_what_would_bring_the_rest(serve, out, start, remedy):
    crawl(url := serve({"/docs/": start}).url("/docs/"), out)
    remedy = remedy and remedy.replace("START", url)
    found = {kind: gap["remedy"] for kind, gap in gaps(out).items()}
    kind = "scripts-not-run" if remedy == "render=auto" else "one-page"
    assert found == ({kind: remedy} if remedy else {})


def test_a_first_copy_of_something_other_than_the_site_is_not_complete(serve, out):
    origin = serve(
        {
            "/robots.txt": "Sitemap: /pages.xml",
            "/pages.xml": Answer(status=500),
            "/": page("/a", "/account", images=["/i.png"]),
            "/a": "<title>Down for maintenance</title>Back at noon.",
            "/account": redirect("/login?next=account"),
            "/login?next=account": FORM,
            "/i.png": Answer(page(text="No such image"), "text/html"),
        }
    )
    origin.routes["/robots.txt"] = f"Sitemap: {origin.url('/pages.xml')}"
    crawl(origin.url(), out, tries=1)
    assert {kind: gap["examples"][0]["url"] for kind, gap in gaps(out).items()} == {
        "page-for-file": origin.url("/i.png"),
        "login-needed": origin.url("/account"),
        "saved-notice": origin.url("/a"),
        "sitemap": origin.url("/pages.xml"),
    }


def test_a_stopped_run_says_how_much_is_left(serve, out):
    origin = serve(
        {"/": page(*map(str, range(20)))}, fallback=lambda asked: page(text=asked.target)
    )
    said = crawl(origin.url(), out, max_pages=3, sitemaps=False).stdout
    assert re.search(r"Not complete: the run did not reach its end.*\d+ URLs still", said, re.S)
    crawl(origin.url(), out, sitemaps=False)
    assert gaps(out) == {}


def test_a_warc_shows_the_error_that_the_site_gave(serve, out, tmp_path):
    huge = Answer("x" * (4 << 20), status=500)
    origin = serve({"/": page("/a", "/b"), "/a": Answer("Nothing here", status=404), "/b": huge})
    crawl(origin.url(), out, code=8, tries=1)
    sitecopy("prune", out, "--keep", 1)
    sitecopy("export", out, tmp_path / "a.warc.gz")
    warc = gzip.decompress((tmp_path / "a.warc.gz").read_bytes()).decode()
    [record] = [each for each in warc.split("WARC/1.1") if "HTTP/1.1 404" in each]
    assert f"WARC-Target-URI: {origin.url('/a')}\r\n" in record
    assert "Nothing here" in record
    assert "HTTP/1.1 500" in warc
    assert len(warc) < 200_000
