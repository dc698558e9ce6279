"""Referrer policies, cookies that links set, inline bodies, data for pages, and linked files."""

import pytest

from sitecopy.scope.linked_files import reach_needed
from sitecopy.web import referrers, urls
from sitecopy.web.access.switches import Leads, is_switch
from tests.commands import crawl, gaps, rows, sitecopy, tree
from tests.origin import PNG, Answer, page, redirect

PDF = Answer(b"%PDF-1.4", "application/pdf")


def test_referrer_policies(serve, out):
    other = serve(fallback=Answer(PNG, "image/png"), address="127.0.0.2")

    def image(name, more=""):
        return f'<img src="{other.url("/" + name)}" {more}>'

    start = page("/meta", "/header") + '<a rel="noopener noreferrer" href="/quiet">q</a>'
    site = serve(
        {
            "/": start + image("usual") + image("own", "referrerpolicy=no-referrer"),
            "/meta": Answer(
                "<meta name=referrer content=never>"
                + image("meta")
                + image("full", "referrerpolicy=unsafe-url"),
                headers={"Referrer-Policy": "unsafe-url"},
            ),
            "/header": Answer(
                page("/home") + image("header"), headers={"Referrer-Policy": "same-origin, new"}
            ),
            "/quiet": page(text="quiet"),
            "/home": page(text="home"),
        }
    )
    crawl(site.url(), out)
    assert {a.target: a.headers["Referer"] for a in other.log if a.target != "/robots.txt"} == {
        "/usual": site.url(),
        "/own": None,
        "/meta": None,
        "/full": site.url("/meta"),
        "/header": None,
    }
    told = {asked.target: asked.headers["Referer"] for asked in site.log}
    assert (told["/quiet"], told["/home"]) == (None, site.url("/header"))


@pytest.mark.parametrize(
    ("policy", "told"),
    [("strict-origin", ""), ("origin", "https://a.test/"), ("unsafe-url", "https://a.test/p")],
)
def test_a_referrer_from_https_to_http(policy, told):
    target = urls.split("http://b.test/")
    assert referrers.referer("https://a.test/p", target, referrers.POLICIES[policy]) == told


def test_a_switch_changes_no_other_page_and_a_gate_still_opens(serve, out):
    def guarded(asked):
        is_in = "k=1" in asked.headers.get("Cookie", "")
        return page("/last") if is_in else redirect("/gate")

    site = serve(
        {
            "/": page("/switch", "/?hl=fr", "/guarded"),
            "/switch": redirect("/", **{"Set-Cookie": "l=2; Path=/"}),
            "/?hl=fr": Answer(page(text="Bonjour"), headers={"Set-Cookie": "hl=fr; Path=/"}),
            "/guarded": guarded,
            "/gate": redirect("/guarded", **{"Set-Cookie": "k=1; Path=/"}),
            "/last": page(text="last"),
        }
    )
    crawl(site.url(), out, connections=1)
    assert [asked.headers["Cookie"] for asked in site.asked("/last")] == ["k=1"]


@pytest.mark.parametrize(
    ("cookie", "path", "leads", "sent", "expected"),
    [
        ("PHPSESSID=abc", "/p?PHPSESSID=abc", Leads.BACK, "", False),
        ("age_ok=1", "/enter", Leads.BACK, "", False),
        ("visitor=81f3", "/p", Leads.NOWHERE, "", False),
        ("lang=en", "/enter?lang=en", Leads.ONWARD, "", False),
        ("lang=es", "/set?lang=es", Leads.ONWARD, "lang=en", True),
        ("pll_language=es", "/es/", Leads.NOWHERE, "", True),
    ],
)
def test_which_cookies_are_switches(cookie, path, leads, sent, expected):
    assert is_switch(cookie, "http://a.test" + path, leads, sent) == expected


def test_inline_bodies_page_data_and_wrong_guesses(serve, out):
    def components(asked):
        return Answer("0:[]", "text/x-component") if asked.headers["RSC"] else page("/never")

    inline = {"Content-Disposition": 'inline; filename="docs"'}
    script = "<script>fetch('/docs/?_rsc=1a2b'); go({src: '/absent.png'})</script>"
    site = serve(
        {
            "/": page("/docs/", text="Words. " * 40) + script,
            "/docs/": Answer(page(text="docs"), headers=inline),
            "/docs/?_rsc=1a2b": components,
            "/absent.png": Answer(page(text="shell"), "text/html"),
        }
    )
    crawl(site.url(), out)
    assert {name for name in tree(out) if name.startswith(site.directory)} == {
        f"{site.directory}/{name}"
        for name in ("index.html", "docs/index.html", "docs/index@_rsc=1a2b.rsc")
    }
    assert gaps(out).keys() == {"scripts-not-run"}


def test_linked_files(serve, out):
    other = serve(
        {"/a.pdf": PDF, "/viewer.pdf": Answer(page("/b.pdf"), "text/html")}, address="127.0.0.2"
    )
    abroad = [other.url(path) for path in ("/a.pdf", "/viewer.pdf", "/page", "/wiki/File:a.png")]
    site = serve({"/docs/": page("/files/own.pdf", "/no.doc", *abroad), "/files/own.pdf": PDF})

    crawl(site.url("/docs/"), out, reject="doc", linked_files="off")
    gap = gaps(out)["linked-file"]
    assert (gap["count"], gap["remedy"]) == (3, "linked_files=anywhere")

    crawl(site.url("/docs/"), out, reject="doc", linked_files="site")
    assert (gaps(out)["linked-file"]["count"], other.log) == (2, [])

    crawl(site.url("/docs/"), out, reject="doc", linked_files="anywhere")
    assert sorted(other.targets()) == ["/a.pdf", "/viewer.pdf"]
    files = {url for url, row in rows(out).items() if row["path"]}
    assert files == {site.url("/docs/"), site.url("/files/own.pdf"), other.url("/a.pdf")}
    assert "linked-file" not in gaps(out)


@pytest.mark.parametrize(
    ("host", "own", "reach"),
    [
        ("cdn.example.org", "www.example.org", "site"),
        ("a.github.io", "b.github.io", "anywhere"),
        ("10.0.0.1", "10.1.0.1", "anywhere"),
    ],
)
def test_what_one_site_is(host, own, reach):
    assert reach_needed(f"http://{host}/a.pdf", f"http://{own}/") == reach


def test_the_summary_gives_the_command_that_renders(serve, out):
    site = serve({"/": page(text="Words. " * 40) + "<script>fetch('/items/' + n)</script>"})
    said = sitecopy("copy", site.url(), "--out", out).stdout
    assert f"sitecopy update {out} --render auto" in said
