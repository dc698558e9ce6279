"""A saved page contacts no server, and its links to what the copy lacks open the copy's notice."""

import socket
from types import SimpleNamespace

import pytest

from tests.commands import crawl, sitecopy
from tests.origin import Answer, Origin, page
from tests.render.reader import shows

CALLS = """<!doctype html><title>Calls</title>
<link rel=preconnect href="{ear}"><link rel="dns-prefetch" href="{ear}">
<link rel=prefetch href="{ear}/next"><link rel=stylesheet href="{ear}/a.css">
<p style="background: url({ear}/b.png)">Text <a id=ping href="#end" ping="{ear}/ping">end</a>
<img src="{ear}/counter.gif?site=7"><script src="{ear}/track.js"></script>
<video src="{ear}/film.mp4" autoplay muted></video><object data="{ear}/o.html"></object>
<object data="/drawing.svg"></object><iframe src="{ear}/like"></iframe>
<script>
const ear = ['http:', '', '{host}'].join('/');
for (const call of [
  () => new WebSocket('ws://{host}'), () => new EventSource(ear), () => eval('import(ear + "/m")'),
  () => new Image().src = ear + '/photo.jpg', () => navigator.sendBeacon(ear), () => ping.click(),
  () => document.body.append(Object.assign(document.createElement('iframe'), {{src: ear}})),
  () => document.body.append(Object.assign(document.createElement('script'), {{src: ear}})),
  () => new Worker(URL.createObjectURL(new Blob([`new WebSocket('ws://{host}')`]))),
]) try {{ Promise.resolve(call()).catch(() => {{}}) }} catch {{}}
setTimeout(() => document.body.append('Settled'), 700);
</script>"""
LINKS = """<title>Section</title>
<a id=excluded href="/docs/private/plan?x=1&y=2#part">a</a> <a id=failed href="broken">b</a>
<a id=held href="{own}/docs/1/delete">c</a> <a id=other href="http://other.test/x">d</a>
<a id=odd href="private/%3Cimg src=x onerror=alert(1)%3E'">e</a>
<link rel=canonical href="/docs/private/canonical"><iframe src="{far}/embed"></iframe>"""


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    """`ear` is a port that would accept any connection, even one with no request."""
    out = tmp_path_factory.mktemp("saved") / "copy"
    with socket.create_server(("127.0.0.2", 0)) as ear:
        ear.setblocking(False)
        host = f"127.0.0.2:{ear.getsockname()[1]}"
        origin, far = Origin(), Origin({"/embed": page(text="Embedded")}, address="127.0.0.2")
        drawing = f'<svg xmlns="http://www.w3.org/2000/svg"><image href="http://{host}/i"/></svg>'
        origin.routes |= {
            "/": page("calls", "docs/", "refresh", "late", "leaves", text="Front"),
            "/late": f"Warning<p>Late<meta charset=utf-8><img src=http://{host}/a.png>",
            "/leaves": f"<script>eval('locat' + 'ion = \"http:/' + '/{host}/\"')</script>",
            "/calls": CALLS.format(ear=f"http://{host}", host=host),
            "/refresh": f'<meta http-equiv=refresh content="0; url=http://{host}/">Moved',
            "/docs/": LINKS.format(own=origin.base, far=far.base),
            "/docs/broken": Answer("Oops", status=400),
            "/drawing.svg": drawing,
        }
        rules = {"exclude_domains": "127.0.0.2", "exclude_directories": "/docs/private"}
        crawl(origin.url(), out, code=8, header="Cookie: a=b", **rules)
        origin.log.clear()
        yield SimpleNamespace(out=out, site=out / origin.directory, origin=origin, far=far, ear=ear)
        origin.close()
        far.close()


@pytest.fixture
def tab(browser):
    with browser.new_context() as context:
        yield context.new_page()


def test_opening_a_page_makes_no_connection(copy, tab):
    tab.goto((copy.site / "refresh.html").as_uri())
    shows(tab, "not in this copy")
    tab.goto((copy.site / "late.html").as_uri())
    tab.goto((copy.site / "calls.html").as_uri())
    shows(tab, "Settled")
    with pytest.raises(BlockingIOError):
        copy.ear.accept()
    assert copy.origin.log == []


@pytest.mark.parametrize(
    ("link", "why", "live"),
    [
        ("excluded", "left out: /docs/private/ is excluded", "/docs/private/plan?x=1&y=2#part"),
        ("failed", "could not be fetched: 400", "/docs/broken"),
        ("held", "may change something there", "/docs/1/delete"),
        ("odd", "is excluded", "/docs/private/%3Cimg%20src=x%20onerror=alert(1)%3E%27"),
    ],
)
def test_a_link_to_what_the_copy_lacks_says_why_and_leads_on_and_back(copy, tab, link, why, live):
    tab.goto((copy.site / "docs/index.html").as_uri())
    tab.click(f"#{link}")
    shows(tab, why)
    assert tab.get_attribute("#live", "href") == copy.origin.url(live)
    assert tab.inner_text("#nearest") == "Section"
    tab.click("#back")
    tab.wait_for_selector("#excluded")
    assert copy.origin.log == []


def test_code_that_was_never_adapted_cannot_leave_for_the_web_unasked(copy, chromium):
    with chromium.new_page() as tab:
        tab.goto((copy.site / "leaves.html").as_uri(), wait_until="commit")
        tab.wait_for_url("**/missing.html?http://127.0.0.2*/")


def test_an_unsaved_frame_loads_on_a_click(copy, chromium):
    with chromium.new_page() as tab:
        tab.goto((copy.site / "docs/index.html").as_uri())
        button = tab.frame_locator("iframe").get_by_text("Click to load it from 127.0.0.2")
        button.wait_for()
        assert copy.far.log == []
        button.click()
        tab.frame_locator("iframe").frame_locator("iframe").get_by_text("Embedded").wait_for()


def test_other_links_stay_and_the_copy_verifies(copy):
    saved = (copy.site / "docs/index.html").read_text()
    assert 'href="http://other.test/x"' in saved
    assert f'href="{copy.origin.url("/docs/private/canonical")}"' in saved
    sitecopy("verify", copy.out)


def test_wget_s_pages_are_as_wget_leaves_them(serve, out):
    origin = serve({"/": page("private/a", images=["http://other.test/a.png"])})
    sitecopy("wget", "-rk", "-nH", "-X", "/private", "-P", out, origin.url())
    expected = page(origin.url("/private/a"), images=["http://other.test/a.png"])
    assert (out / "index.html").read_text() == expected
