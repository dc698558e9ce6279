"""With and without www, and in another case, is one site where the server's answers show that."""

import base64
from itertools import count
from urllib.parse import urlsplit

import pytest

from sitecopy.reading.sameness import Specimen, say_the_same
from sitecopy.replay.replay import Replay
from sitecopy.scope.roots import Roots
from sitecopy.site.snapshot import Site
from sitecopy.store import runs
from sitecopy.store.catalog import Store
from sitecopy.web import urls
from tests.commands import crawl, gaps, rows, sitecopy, why
from tests.origin import PNG, Answer, page, redirect

BARE, WWW = "http://museum.test", "http://www.museum.test"
ROOMS = [f"/room{n}" for n in range(8)]
MUSEUM = {
    "/": page("/room0", "/shop", *(WWW + room for room in ROOMS), images=[f"{WWW}/a.png"]),
    "/shop": page(f"{WWW}/", text="Postcards"),
    "/a.png": PNG,
} | {room: page(text=f"Exhibit {room}") for room in ROOMS}


def two_names(serve, bare, www):
    """A proxy. Each of the two gives the answer for a path and the request."""

    def answer(asked):
        parts = urlsplit(asked.target)
        return (www if parts.hostname.startswith("www.") else bare)(parts.path, asked)

    return serve(fallback=answer)


def museum(path, _):
    return MUSEUM.get(path)


def holding(out, words):
    files = (file for file in out.glob("[!._]*/**/*") if file.is_file())
    return sorted(str(x.relative_to(out)) for x in files if words.encode() in x.read_bytes())


def asked_of_www(proxy):
    return [asked for asked in proxy.log if asked.target.startswith(WWW)]


def test_both_names_are_one_site_through_a_resume_and_an_update(serve, out, tmp_path):
    visitors = count()

    def counting(path, _):
        found = MUSEUM.get(path)
        return f"{found}<p>Visitor {next(visitors)}" if isinstance(found, str) else found

    proxy = two_names(serve, counting, counting)
    assert "Stopped" in crawl(BARE, out, proxy=proxy.base, max_pages=5, code=None).stdout
    for _ in range(2):
        proxy.log.clear()
        assert "Complete." in crawl(BARE, out, proxy=proxy.base).stdout
        assert holding(out, "Exhibit") == [f"museum.test{room}.html" for room in ROOMS]
    assert not asked_of_www(proxy)
    assert not (out / "www.museum.test").exists()
    assert (out / "museum.test/index.html").read_text().count('href="room0.html"') == 2
    assert why(out, f"{WWW}/shop")["path"] == "museum.test/shop.html"  # which nothing links to

    with Store.open(out) as store:
        replay = Replay(Site(store, runs.get(store)))
        for path in ("/shop", "/room3"):
            target = replay.addresses("http://r").local(WWW + path).removeprefix("http://r")
            assert replay.answer("http://r", "GET", target, {}).status == 200
    said = sitecopy("publish", out, "--out", tmp_path / "site", "--base-url", "https://m.example/")
    assert "switch the server off? Yes." in said.stdout


def test_a_www_that_is_another_site_in_the_same_frame_stays_out(serve, out):
    frame = "<p>" + " ".join(f"menu{n}" for n in range(200))

    def framed(path, asked, words="Exhibit"):
        found = museum(path, asked)
        text = " ".join(f"{words}{path}{n}" for n in range(8))
        return f"{found.replace('Exhibit', words)}<p>{text}{frame}" if "png" not in path else found

    def route(words):
        return lambda path, asked: framed(path, asked, words) if path in MUSEUM else None

    proxy = two_names(serve, route("Exhibit"), route("Webmail"))
    crawl(BARE, out, proxy=proxy.base)
    assert not holding(out, "Webmail")
    assert why(out, f"{WWW}/room1")["rule"] == "span_hosts"
    assert (out / "www.museum.test/a.png").exists()
    assert not gaps(out)


def test_a_cache_for_each_name_does_not_make_two_sites(serve, out):
    def cached(time):
        def answer(path, _):
            text = " ".join(f"{path}{n}" for n in range(30))
            is_page = isinstance(MUSEUM.get(path), str)
            return f"{MUSEUM[path]}<p>{text}<p>As of {time}" if is_page else MUSEUM.get(path)

        return answer

    crawl(BARE, out, proxy=two_names(serve, cached("9:15"), cached("9:40")).base)
    assert holding(out, "Exhibit") == [f"museum.test{room}.html" for room in ROOMS]


@pytest.mark.parametrize("lacking", [None, "redirect"])
def test_a_name_that_serves_only_the_front_page_loses_nothing(serve, out, lacking):
    def bare(path, asked):
        is_served = path in ("/", "/shop", "/room0", "/robots.txt", "/sitemap.xml")
        return museum(path, asked) if is_served else lacking and redirect(WWW + path)

    proxy = two_names(serve, bare, museum)
    assert "Complete." in crawl(BARE, out, proxy=proxy.base).stdout
    assert len(holding(out, "Exhibit")) == len(ROOMS)


def test_a_site_that_then_moves_to_its_other_name_keeps_its_files(serve, out):
    crawl(BARE, out, proxy=two_names(serve, museum, museum).base)
    moved = two_names(
        serve,
        lambda path, _: redirect(WWW + path, 301),
        lambda path, _: MUSEUM[path] + "<p>Reopened" if path in ROOMS else MUSEUM.get(path),
    )
    assert "Complete." in crawl(BARE, out, proxy=moved.base).stdout
    assert holding(out, "Reopened") == [f"museum.test{room}.html" for room in ROOMS]


def test_links_to_a_name_that_has_lapsed_still_lead_to_the_site(serve, out):
    crawl(BARE, out, proxy=two_names(serve, museum, museum).base)
    grown = MUSEUM | {"/": page(f"{WWW}/annex") + MUSEUM["/"], "/annex": page(text="Exhibit")}
    lapsed = two_names(serve, lambda path, _: grown.get(path), lambda *_: None)
    assert "1 new, 1 changed, 10 unchanged, 0 gone" in crawl(BARE, out, proxy=lapsed.base).stdout


def test_a_server_that_then_redirects_to_one_case_loses_nothing(serve, out):
    site = serve({"/": page("Ab", "ab")})
    site.fallback = lambda asked: page(text="One page") if asked.target.lower() == "/ab" else None
    crawl(site.url(), out)
    site.routes |= {"/Ab": redirect("/ab", 301), "/ab": page(text="One page, and more of it")}
    crawl(site.url(), out)
    assert "more of it" in (out / why(out, site.url("/Ab"))["path"]).read_text()


def test_the_other_name_gets_no_credentials(serve, out):
    def guarded(path, asked):
        is_member = asked.headers.get("X-Key") == "open sesame"
        return museum(path, asked) if is_member or "." in path else page(text="Members only")

    proxy = two_names(serve, guarded, guarded)
    crawl(BARE, out, proxy=proxy.base, header="X-Key: open sesame")
    assert len(holding(out, "Exhibit")) == len(ROOMS)
    assert asked_of_www(proxy)
    assert not [asked for asked in asked_of_www(proxy) if "X-Key" in asked.headers]


def test_a_name_that_cannot_be_measured_is_a_gap(serve, out):
    def guarded(path, asked):
        if asked.headers.get("Authorization") == f"Basic {base64.b64encode(b'a:b').decode()}":
            return museum(path, asked)
        return Answer(status=401, headers={"WWW-Authenticate": "Basic"})

    proxy = two_names(serve, guarded, guarded)
    login = {"proxy": proxy.base, "user": "a", "password": "b"}
    said = crawl(BARE, out, **login, code=None).stdout
    assert "Not complete" in said
    assert "host_alias=www.museum.test=museum.test" in said


def test_wget_measures_nothing(serve, tmp_path):
    proxy = two_names(serve, museum, museum)
    sitecopy("wget", "-r", "-e", f"http_proxy={proxy.base}", BARE, cwd=tmp_path)
    assert proxy.log
    assert not asked_of_www(proxy)


def test_a_server_that_ignores_case_gives_each_page_one_file(serve, out):
    links = ["Hours.aspx", "hours.aspx", "/library/HOURS.ASPX", "/LIBRARY/staff.aspx", "/Other/"]
    pages = {"/library/hours.aspx": "Open daily", "/library/staff.aspx": "Three keepers"}

    def iis(asked):
        path = asked.target.lower()
        if path == "/library/":
            return page(*links, images=["Logo.png", "logo.PNG"])
        if path in pages:
            return page(f"{asked.target}?print", text=pages[path]).replace("href", "data-x")
        return Answer(PNG, "image/png") if path == "/library/logo.png" else None

    site = serve(fallback=iis, etags=True)
    for _ in range(2):
        crawl(site.url("/Library/"), out)
        saved = {file.name for file in (out / site.directory).rglob("*")}
        assert saved == {"Library", "index.html", "Hours.aspx.html", "staff.aspx.html", "Logo.png"}
        assert not gaps(out)
        links.reverse()
        links.insert(0, "hOURS.aspx")
    assert why(out, site.url("/library/STAFF.aspx"))["path"].endswith("/Library/staff.aspx.html")


def test_a_server_that_heeds_case_keeps_its_pages_apart(serve, out):
    twins = ["/Docs/A/", "/Docs/a/", "/Docs/char/B", "/Docs/char/b"]
    same_markup = page(images=["glyph.png"])
    site = serve(
        {"/Docs/": page(*twins, "/docs/x.html"), "/docs/": page("x.html", text="Other papers")}
        | {"/Docs/A/": same_markup, "/Docs/A/glyph.png": PNG}
        | {"/Docs/a/": same_markup, "/Docs/a/glyph.png": PNG + b"\0"}
        | {f"/Docs/char/{letter}": page(text=f"The letter {letter}") for letter in "Bb"}
    )
    crawl(site.url("/Docs/"), out)
    found = rows(out)
    assert len({found[site.url(path)]["path"] for path in twins}) == len(twins)
    assert why(out, site.url("/docs/x.html"))["rule"] == "no_parent"


def specimens(*texts):
    return [Specimen.of_page(text.encode(), "http://h/a") for text in texts]


@pytest.mark.parametrize(
    ("ones", "others", "are_same"),
    [
        (['<a href="/A/b">x</a> www.h'], ['<a href="/a/B">x</a> h'], True),
        (["<p>The letter A"], ["<p>The letter a"], False),
        (["<title>A</title><p>A letter"], ["<title>a</title><p>A letter"], False),
        (["<p>Chart<script>draw(1)</script>"], ["<p>Chart<script>draw(2)</script>"], False),
        (["<p>Hi<p>9:01", "<p>Hi<p>9:03"], ["<p>Hi<p>9:02", "<p>Hi<p>9:04"], True),
        (["<p>Hi<p>9:01", "<p>Hi<p>9:03"], ["<p>Ho<p>9:02", "<p>Ho<p>9:04"], False),
        (["<p>one", "<p>two"], ["<p>three", "<p>four"], False),
    ],
)
def test_sameness(ones, others, are_same):
    assert say_the_same(specimens(*ones), specimens(*others)) is are_same


@pytest.mark.parametrize(
    ("url", "at_home"),
    [
        ("http://www.h.org/Docs/a", "https://h.org/Docs/a"),
        ("https://www.h.org/i/a.png", "https://h.org/i/a.png"),
        ("https://h.org/DOCS/Sub/a?B", "https://h.org/Docs/Sub/a?B"),
        ("https://h.org/Docs/a", None),
        ("https://h.org/other/a", None),
        ("https://www.h.org:8443/Docs/a", None),
        ("https://www2.h.org/Docs/a", None),
    ],
)
def test_lookalikes(url, at_home):
    found = Roots(["https://h.org/Docs/"], ignore_case=False).lookalike(url, by_case=True)
    assert (found and found.at_home) == at_home


@pytest.mark.parametrize(
    ("start", "target", "inside", "outside"),
    [
        ("/", "/(S(abc))/home/a.aspx", ["/(S(xyz))/b/", "/about/"], []),
        ("/app/", "/(S(abc))/app/home/", ["/(S(xyz))/app/b/", "/app/"], ["/(S(abc))/other/", "/"]),
        ("/app", "/app/made-up/a", ["/app/x/", "/app/"], ["/"]),
        ("/", "/s/8f3a9c1b7e55/", ["/s/other/", "/about/"], []),
        ("/share/x", "/d/8f3a9c1b7e55/", ["/d/8f3a9c1b7e55/"], ["/d/other/", "/share/"]),
        ("/", "/en/", ["/en/a/"], ["/de/", "/"]),
        ("/docs/", "/docs/v2/", ["/docs/v2/"], ["/docs/v1/"]),
    ],
)
def test_where_a_redirect_leaves_the_scope(start, target, inside, outside):
    roots = Roots([BARE + start], ignore_case=False, sees_sessions=True)
    roots.update({BARE + start: BARE + target}, ["made-up"])
    assert [x for x in inside + outside if roots.allow_directory(urls.split(BARE + x))] == inside


@pytest.mark.parametrize(("step", "is_wide"), [(1, True), (0, False)])
def test_a_folder_is_a_sessions_if_the_next_visitor_gets_another(serve, out, step, is_wide):
    numbers = count(2024, step)
    routes = {"/": lambda _: redirect(f"/s/{next(numbers)}/"), "/s/2024/": page("/help/", "a.html")}
    site = serve(routes | {"/help/": page(), "/s/2024/a.html": page()})
    crawl(site.url(), out)
    assert bool(site.asked("/help/")) is is_wide
