"""What a page's scripts find on file:. One crawl without a browser serves all of these."""

# ruff: noqa: E501

import base64
import json
import re
import shutil
from types import SimpleNamespace

import pytest

from sitecopy.folder.offline.scripts import adapt, as_classic
from sitecopy.folder.offline.selectors import adapt_css, attributes_in
from sitecopy.store import stamps
from sitecopy.store.catalog import Store
from sitecopy.util.stamps import Stamp
from tests.archive.tools import fetch, serving
from tests.commands import crawl, sitecopy
from tests.origin import Answer, Origin, page
from tests.render.cases import SVG
from tests.render.reader import reading, shows

DOT = base64.b64decode("R0lGODlhAQABAIAAAP8AAAAAACwAAAAAAQABAAACAkQBADs=")
ALPHA = """alpha = image => { const c = document.createElement('canvas').getContext('2d');
    c.drawImage(image, 0, 0); return c.getImageData(0, 0, 1, 1).data[3] }"""
SHELL = '<!doctype html><div id="root"></div><script src="/app/main.js"></script>'
ITEM = "<script>document.write('item ' + new URLSearchParams(location.search).get('id') + '.')</script>"
CIRCLE = {
    "a.js": "import {b} from './b.js'; export let w = 'a'; export function a() { return w += b() }",
    "b.js": "import {a, w} from './a.js'; const hoisted = a.name; export const b = () => hoisted + w",
}
PAGES = {
    "/shop/cookies": """<a href=/other>on</a><script>
        for (const c of ['all=1; path=/', 'here=2', 'old=3; path=/', 'old=; max-age=0; path=/', 'far=4; path=/; domain=else.test']) document.cookie = c;
        localStorage.clear()</script>""",
    "/theme": """<a href=/shop/theme>on</a><script>x = () => fetch(x); localStorage.setItem('gone', 1);
        localStorage.setItem('long', 'é;='.repeat(2000)); onclick = () => { localStorage.theme = 'dark' }</script>""",
    "/shop/theme": """<a href=/other>on</a><script>x = () => fetch(x);
        document.write(localStorage.theme, localStorage.long.length); localStorage.removeItem('gone')</script>""",
    "/circles": """<script type=module>sessionStorage.loads = +(sessionStorage.loads ?? 0) + 1</script>
        <script type=module>import {a} from './early/a.js'; document.body.append(a(), sessionStorage.loads)</script><body>""",
    "/late-circles": """<script type=module>onbeforeunload = () => { sessionStorage.clear() };
        document.body.append((await import('./early/a.js')).a(), (await import('./late/a.js')).a())</script><body>""",
    "/views": """<h1>list</h1><button onclick="history.pushState(0, '', '/oth' + 'er');
        document.querySelector('h1').textContent = 'detail'">on</button><script>x = () => fetch(x)</script>""",
    "/other": "<script>document.write(`[${document.cookie}] ${JSON.stringify(history.state)}`)</script>",
    "/moves": """<button id=push onclick="history.pushState({n: 7}, '', '/oth' + 'er')">a</button>
        <button id=query onclick="history.pushState(null, '', '?page' + '=2')">b</button>
        <button id=stray onclick="eval('loca' + 'tion = `/oth' + 'er`')">c</button>
        <button id=assign onclick="window['location'] = '/un' + 'saved'">d</button>
        <a id=static href=http://else.test/>e</a><a href=?page=2>f</a>
        <script>const {location: at} = window; document.write(at.pathname, ' ', document.domain);
        document.write('<a id=made href="/un' + 'saved?a=1">g</a>')</script>""",
    "/moves?page=2": "second page",
    "/items": page("item?id=1", "item?id=2", "item"),
    **dict.fromkeys(("/item", "/item?id=1", "/item?id=2"), ITEM + "<p>Some text. " * 50),
    "/pixels": f"""<img id=shown src=/dot.gif><script>{ALPHA};
        onload = async () => {{ const first = alpha(shown), made = new Image; made.src = '/made.gif'; await made.decode();
        document.body.append(first + '+' + alpha(made)) }}</script>""",
    "/emoji": "<img src=/unread.gif><script>x = () => c.getImageData(0, 0, 1, 1) && location</script>",
    "/film": "<video><track default src=/en.vtt></video>",
    "/tracks": """<video id=v></video><a href=/en.vtt></a><script>
        v.innerHTML = '<track default src="/e' + 'n.vtt">'; v.textTracks[0].mode = 'showing'</script>""",
    "/jsonp": """<body><a href="/feed?callback=cb_1"></a><script>cb_2 = d => document.body.append(d.word);
        document.head.appendChild(document.createElement('script')).src = ['/feed?callback', 'cb_2'].join('=')</script>""",
    "/frame": """<iframe></iframe><a href=/a.svg></a><script>const d = frames[0].document;
        d.open(); d.write(['<img sr', 'c="/a.s', 'vg">'].join('')); d.close()</script>""",
    "/selects": """<a title="<a b" href="/other#x">a</a><script>
        document.querySelector('a[href="/other#x"]').append('found')</script>""",
    "/styled": '<link rel=stylesheet href=/s.css><a href="/other">own</a> <a href="http://else.test/">far</a>',
    "/router": "<body><script>fetch(['/other', '_rsc=x1'].join('?')).then(r => document.body.append('got ' + r.status))</script>",
    "/routed": """<a id=count href=/other>a</a><a id=data href=/other>b</a><script>onclick = e => {
        e.preventDefault(); const path = e.target.id == 'data' ? e.target.pathname : '/co' + 'unt';
        fetch(path + '/_pay' + 'load.js' + 'on').then(r => document.body.append('error ' + r.status)) }</script>""",
    "/app/": SHELL,
    "/app/inbox": SHELL,
}
FILES = {
    **{f"/{folder}/{name}": code for folder in ("early", "late") for name, code in CIRCLE.items()},
    **dict.fromkeys(("/dot.gif", "/made.gif", "/unread.gif"), DOT),
    "/a.svg": SVG,
    "/en.vtt": Answer("WEBVTT\n\n00:00.000 --> 00:01.000\nhello\n", "text/vtt"),
    "/feed?callback=cb_1": Answer('cb_1({"word": "about cb_1"})', "text/javascript"),
    "/s.css": 'a[href^="/"] { color: rgb(1, 2, 3) }',
    "/app/main.js": "root.append(location.pathname)",
}


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    origin = Origin({"/": page(*PAGES)} | PAGES | FILES, etags=True)
    out = tmp_path_factory.mktemp("runtime") / "copy"
    crawl(origin.url(), out)
    yield SimpleNamespace(origin=origin, out=out, site=out / origin.directory)
    origin.close()


def test_the_browser_lets_no_file_read_another(copy, browser):
    """Automation often lifts this rule, and the tests below would then prove little."""
    with browser.new_context() as context:
        tab = context.new_page()
        tab.goto((copy.site / "a.svg").as_uri())
        assert tab.evaluate("fetch('s.css').then(() => 'read', () => 'refused')") == "refused"


def test_cookies_last_from_page_to_page(copy, browser):
    with reading(browser, copy.site / "shop/cookies.html") as tab:
        assert tab.evaluate("document.cookie") == "here=2; all=1"
        tab.click("a")
        shows(tab, "[all=1]")


def test_local_storage_lasts_from_page_to_page(copy, browser):
    with reading(browser, copy.site / "other.html") as tab:
        tab.goto((copy.site / "theme.html").as_uri())
        tab.click("a")
        shows(tab, "dark6000")
        tab.click("a")
        shows(tab, "[] null")
        assert tab.evaluate("Object.keys(localStorage).sort()") == ["long", "theme"]


@pytest.mark.parametrize(("name", "text"), [("circles", "aaa1"), ("late-circles", "aaaaaa")])
def test_modules_import_each_other_after_another_has_run(copy, browser, name, text):
    with reading(browser, copy.site / f"{name}.html") as tab:
        shows(tab, text)


def test_a_router_that_lacks_a_pages_data_goes_to_the_saved_page(copy, browser):
    with reading(browser, copy.site / "routed.html") as tab:
        tab.click("#count")
        shows(tab, "error 404")
        assert tab.url.endswith("routed.html")
        tab.click("#data")
        tab.wait_for_url(re.compile("/other.html$"))


def test_location_and_history(copy, browser):
    with reading(browser, copy.site / "moves.html") as tab:
        shows(tab, "/moves 127.0.0.1")
        start = tab.url
        for control, text in (("push", '{"n":7}'), ("stray", "[] null")):
            tab.click(f"#{control}")
            shows(tab, text)
            tab.goto(start)
        tab.click("#query")
        tab.evaluate("setTimeout(() => location.reload())")
        shows(tab, "second page")


def test_back_shows_the_view_that_a_router_left(copy, browser):
    with reading(browser, copy.site / "views.html") as tab:
        tab.click("button")
        shows(tab, "[] 0")
        tab.go_back()
        shows(tab, "list")


def test_what_is_not_saved_gets_a_page_that_says_so(copy, browser):
    with reading(browser, copy.site / "moves.html") as tab:
        for control, target in (("assign", "/unsaved"), ("made", "/unsaved?a=1")):
            tab.click(f"#{control}")
            shows(tab, "not in this copy")
            assert tab.get_attribute("#live", "href") == copy.origin.url(target)
            tab.go_back()


def test_a_link_to_the_web_in_the_pages_own_markup_goes_there(copy, chromium):
    with reading(chromium, copy.site / "moves.html") as tab:
        tab.route("http://else.test/", lambda route: route.fulfill(body="the web"))
        tab.click("#static")
        shows(tab, "the web")


def test_pages_that_share_a_file_read_their_own_queries(copy, browser):
    with reading(browser, copy.site / "items.html") as tab:
        for number, text in enumerate(("item 1.", "item 2.", "item null.")):
            tab.click(f"a:nth-of-type({number + 1})")
            shows(tab, text)
            tab.go_back()


@pytest.mark.parametrize(
    ("name", "check"),
    [
        ("pixels", "document.body.innerText.includes('255+255')"),
        ("film", "document.querySelector('track').track.cues?.length"),
        ("tracks", "v.textTracks[0].cues?.length"),
        ("jsonp", "document.body.innerText.includes('about cb_1')"),
        ("frame", "frames[0].document.images[0].naturalWidth"),
        ("selects", "document.body.innerText.includes('found')"),
        ("styled", "[...document.links].map(a => getComputedStyle(a).color == 'rgb(1, 2, 3)') == 'true,false'"),
        ("router", "document.body.innerText.includes('got 200')"),
    ],
)  # fmt: skip
def test_it_works_from_disk(copy, browser, name, check):
    with reading(browser, copy.site / f"{name}.html") as tab:
        tab.wait_for_function(check)


def test_only_images_that_are_drawn_are_saved_twice(copy):
    wrapped = "".join(file.read_text() for file in copy.out.glob("_sitecopy/bodies/*/*"))
    assert copy.origin.url("/dot.gif") in wrapped
    assert copy.origin.url("/unread.gif") not in wrapped


def test_serve_falls_back_to_the_shell_where_the_site_did(copy):
    with serving(copy.out) as base:
        assert fetch(base, "/app/sent/3", Accept="text/html").body.decode() == SHELL
        assert fetch(base, "/app/lost.png", Accept="image/*").status == 404
        assert fetch(base, "/elsewhere", Accept="text/html").status == 404


def test_a_copy_by_other_code_verifies_and_is_brought_into_step(copy, out):
    shutil.copytree(copy.out, out)
    runtime, ledger = out / "_sitecopy/runtime.js", out / ".sitecopy/support.json"
    (out / "_sitecopy/missing.html").unlink()
    earlier = json.loads(ledger.read_text()) | {"edition": "earlier"}
    del earlier["files"]["_sitecopy/missing.html"]
    ledger.write_text(json.dumps(earlier))
    sitecopy("verify", out)

    runtime.write_bytes(runtime.read_bytes() + b";")
    assert "runtime.js" in sitecopy("verify", out, code=1).stdout
    runtime.unlink()
    other = out / copy.origin.directory / "other.html"
    other.write_text("as other code wrote it")
    with Store.open(out, write=True) as store:
        stamps.put(store, {f"{copy.origin.directory}/other.html": Stamp.of(other, "theirs")})
        store.commit()
    crawl(copy.origin.url(), out)
    assert "runtime.js" in other.read_text()
    sitecopy("verify", out)


@pytest.mark.parametrize(
    "css", ['a[href^="#"] {}', "a[href] {}", "/* [href='/x'] */", "a { content: '[href=/x]' }"]
)
def test_css_that_rewriting_cannot_upset_stays(css):
    assert adapt_css(css.encode()) == css.encode()


def test_selectors_are_found_in_scripts():
    assert attributes_in(b"""$('img[src="' + name + '"]')""") == {"src"}
    assert not attributes_in(rb"""$("a[href=\"#\"]"); list[src == 1]""")


def test_only_the_windows_location_is_taken_apart():
    code = "const {location: place} = props; names = ['location', 1]"
    assert as_classic(adapt(code, None)) == code
