"""A blog's search and controls on a phone: in the folder, published, and in one HTML file."""

import json
from types import SimpleNamespace

import pytest

from tests.archive.tools import private_crawl, watched
from tests.commands import sitecopy, tree
from tests.origin import Answer, Origin
from tests.render.reader import shows
from tests.search.pdfs import pdf_with_text

POSTS = range(24)
CSS = """@import "more.css"; .answer { display: none } #drawer { position: fixed; left: -300px }
@media (max-width: 500px) { #menu { display: none } }"""
TOP = """<!doctype html><meta name=viewport content="width=device-width">
<link rel=stylesheet href=/site.css><nav><button id=open aria-controls=menu>Menu</button>
<ul id=menu><li><a href=/>Home</a><li><a href=/list>Archive</a></ul></nav>
<form action=/find><input name=q id=q></form>"""
XSL = """<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform"><template match="/">
<html xmlns=""><head><title>Ships</title></head><body>
<value-of xmlns="http://www.w3.org/1999/XSL/Transform" select="."/></body></html>
</template></stylesheet>"""


def framed(title, body, head=""):
    return (
        f"{TOP}<title>{title}</title>{head}<main><a class=aloud href=#x>Jump to navigation</a>"
        f"<p>From the harbour gazette</p>{body}"
        f"<div class=source>Retrieved from http://old.test/{title}</div></main><script>1</script>"
    )


def text(n):
    return f"Tide heron{n}x " + " ".join(f"w{n}y{i}" for i in range(20))


def entries(numbers):
    return "".join(f"<h2><a href=/post{n}>Story{n}</a></h2><p>{text(n)[:70]}…" for n in numbers)


CONTROLS = """<a href=/log.pdf>A file</a> <a href=/ships.xml>Data</a> <a href=/alias>Other</a>
<a href="/port?city=Oslo">Oslo</a> <a href=/deck>Slides</a>
<h3 id=question onclick=x()>When?</h3><p class=answer>At slack water</p>
<button id=dead>Like</button><i id=bars class=menu-icon style="cursor: pointer">=</i><hr>
<div id=drawer><a href=/post1>One</a> <a href=/post2>Two</a></div>
<select id=jump><option>Go<option value=/post5>Five<option value=6>Six</select>
<form action=/port><input id=city name=city><button>Go</button></form>
<form method=post action=/port><input id=note name=note></form>
<div role=tablist><b role=tab aria-controls=t1>A</b><b id=tab role=tab aria-controls=t2>B</b></div>
<p id=t1>First tab</p><p id=t2 hidden>Second tab</p><p id=page-top>Top"""
SITE = {
    "/": framed("Home", CONTROLS + entries([3])),
    "/list": framed("Archive", entries(POSTS)),
    **{f"/post{n}": framed(f"Story{n}", f"<p>{text(n)}") for n in POSTS},
    "/alias": framed("Story3", f"<p>Redirected<p>{text(3)}", "<link rel=canonical href=/post3>"),
    "/deck": "<title>Deck</title><p>Talk" + "<p hidden>A slide of some length on moorings" * 20,
    "/port?city=Oslo": "<title>Oslo</title>Saved result",
    "/site.css": Answer(CSS, "text/css"),
    "/more.css": Answer(".aloud { clip: rect(0 0 0 0) } .source { display: none }", "text/css"),
    "/log.pdf": Answer(pdf_with_text("The keeper trimmed the wick"), "application/pdf"),
    "/ships.xml": Answer('<?xml-stylesheet type="text/xsl" href="s.xsl"?><a>Sloop</a>', "text/xml"),
    "/s.xsl": Answer(XSL, "text/xsl"),
}
FOUND = {
    "navigation": [],
    "retrieved": [],
    "gazette heron7x": ["Story7"],
    "heron3x": ["Story3"],
    "story3": ["Story3"],
    "slack": ["Home"],
    "moorings": ["Deck"],
    "wick": ["log.pdf (PDF)"],
    "sloop": ["Ships"],
}


@pytest.fixture(scope="module")
def blog(tmp_path_factory):
    root = tmp_path_factory.mktemp("readers")
    html = {name: body for name, body in SITE.items() if isinstance(body, str)}
    origin = Origin(SITE | {n: Answer(b, "text/html; charset=utf-8") for n, b in html.items()})
    private_crawl(origin.url(), root / "copy", render="off")
    origin.close()
    sitecopy("export", root / "copy", root / "site.html")
    yield SimpleNamespace(root=root, copy=root / "copy", file=(root / "site.html").as_uri())


@pytest.fixture(scope="module")
def phone(chromium):
    with watched(chromium, viewport={"width": 375, "height": 667}, is_mobile=True) as tab:
        tab.set_default_timeout(10_000)
        yield tab
        assert not tab.errors


def titles(tab, query, selector):
    shows(tab, f"“{query}”")
    return tab.eval_on_selector_all(selector, "links => links.map(link => link.text)")


def test_the_folder_and_the_published_site_list_each_text_once(blog, phone, serve):
    host = serve({})
    sitecopy("publish", blog.copy, "--out", blog.root / "site", "--base-url", host.url(), code=None)
    files = {f"/{path}": body for path, body in tree(blog.root / "site").items()}
    host.routes.update(files)
    page = "_sitecopy/search/index.html"
    for query, expected in FOUND.items():
        host.routes[f"/{page}?q={query.replace(' ', '+')}"] = Answer(files[f"/{page}"], "text/html")
        for base in (f"{blog.copy.as_uri()}/", host.url()):
            phone.goto(f"{base}{page}?q={query.replace(' ', '+')}")
            assert titles(phone, query, "li a") == expected
            assert not any(word in phone.inner_text("ol") for word in ("old.test", "gazette"))


def test_the_command_lists_repeats_when_asked(blog):
    assert "--repeats adds 3 pages" in sitecopy("search", blog.copy, "heron3x").stdout
    rows = json.loads(sitecopy("search", blog.copy, "heron3x", "--repeats", "--json").stdout)
    assert [row["url"].rpartition("/")[2] for row in rows] == ["post3", "", "alias", "list"]


def test_more_results_keep_the_focus_and_outlast_back(blog, phone):
    place = "[...document.querySelectorAll('li a')].indexOf(document.activeElement)"
    phone.goto(f"{blog.copy.as_uri()}/_sitecopy/search/index.html?q=tide")
    shows(phone, "24 pages")
    assert phone.title() == "tide – Search"
    for label, first in (("More results", 20), ("Show 3 more", 24)):
        phone.get_by_text(label).press("Enter")
        phone.wait_for_function(f"() => {place} == {first}")
    phone.click("li:nth-child(23) a")
    shows(phone, "From the harbour")
    phone.go_back()
    phone.wait_for_function(f"() => {place} == 22")
    assert phone.locator("li").count() == 27
    assert 0 < phone.locator("li:nth-child(23) a").bounding_box()["y"] < 667
    assert phone.evaluate("document.documentElement.scrollWidth") == 375


def test_one_file_opens_menus_and_panels(blog, phone):
    for control, link, then in (("#open", "Archive", "Story23"), ("#bars", "Two", "heron2x")):
        phone.goto(blog.file)
        phone.click(control)
        phone.locator("dialog a", has_text=link).click()
        shows(phone, then)
    phone.goto(blog.file)
    for is_open in (True, False):
        phone.click("#question")
        assert phone.is_visible(".answer") is is_open
    phone.click("#tab")
    assert (phone.is_visible("#t1"), phone.is_visible("#t2")) == (False, True)
    phone.click("#dead")
    assert "needs the site's scripts" in phone.inner_text("dialog")


def test_one_file_answers_forms_or_says_why_not(blog, browser):
    notice = "document.querySelector('sitecopy-dialog')?.shadowRoot.textContent"
    with watched(browser) as tab:

        def send(field, words):
            tab.goto("about:blank")
            tab.goto(blog.file)
            if field == "#jump":
                tab.select_option(field, tab.evaluate(f"jump.options[{words}].value"))
            else:
                tab.fill(field, words)
                tab.press(field, "Enter")

        send("#q", "heron3x")
        assert titles(tab, "heron3x", "#listed a") == ["Story3"]
        for field, words, then in (("#city", "Oslo", "Saved result"), ("#jump", 1, "heron5x")):
            send(field, words)
            shows(tab, then)
        for field, words in (("#city", "Bern"), ("#note", "Hello"), ("#jump", 2)):
            send(field, words)
            tab.wait_for_function(f"() => {notice}?.includes('not in this file')")
        for fragment, then in (("page-99", "No such"), ("page-top", "When?"), ("page-", "No such")):
            tab.evaluate(f"location.hash = '{fragment}'")
            shows(tab, then)
        assert not tab.errors


def test_one_file_gives_up_its_search_before_it_is_too_large(blog):
    size = (blog.root / "site.html").stat().st_size
    said = sitecopy("export", blog.copy, blog.root / "small.html", "--max-size", str(size - 1))
    assert "with no search" in said.stdout
    assert '"index": null' in (blog.root / "small.html").read_text("utf-8")
