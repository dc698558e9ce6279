"""XHTML, XSLT, service workers, sized pictures and code in strings, in each kind of output."""

# ruff: noqa: E501

import json
from types import SimpleNamespace

import pytest

from tests.archive.tools import fetch, serving, watched
from tests.commands import crawl, headline, sitecopy
from tests.origin import PNG, Answer, Origin, page
from tests.render.reader import reading, shows, shows_images

XSL = '<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">{}</xsl:stylesheet>'
INFO = {"@context": "http://iiif.io/api/image/2/context.json", "@id": "/iiif/a", "width": 20, "height": 9, "tiles": [{"width": 16, "scaleFactors": [1]}]}  # fmt: skip
# Each is built so that no search of the text finds it.
STRINGS = {
    "eval": "eval(L + '.href = ' + Q('end.php?id=2'))",
    "scoped": "(function (to) { eval('window.' + L + ' = to') })('/end.php?id=2')",
    "function": "new Function('to', L + ' = to')(location.origin + '/end.php?id=2')",
    "timer": "setTimeout(L + '.assign(' + L + '.origin + ' + Q('/end.php?id=2') + ')')",
    "attribute": "b.setAttribute('onclick', 'document.' + L + ' = ' + Q('end.php?id=2')); b.click()",
    "markup": "b.innerHTML = `<i onclick='${L}.replace(${Q('end.php?id=2')})'></i>`; b.firstChild.click()",
    "link": "b.href = 'javascript:void(' + L + '=%22end.php?id=2%22)'; b.click()",
}
HIDDEN = "eval('window[L] = ' + Q('end.php?id=2'))"


def letter(words, following):
    return f'<?xml version="1.0"?><?xml-stylesheet type="text/xsl" href="/xsl/main.xsl"?><letter next="{following}.xml">{words}</letter>'


SITE = {
    "/paper": Answer(
        """<html xmlns="http://www.w3.org/1999/xhtml"><head><script src="/none.js"/></head><body><p id="p"/><script>//<![CDATA[
        const p = document.body.firstChild, x = new XMLHttpRequest; x.open('GET', '/note.txt', false); x.send(); if (1 < 2) p.append(x.responseText, location.pathname)
        //]]></script><script>if (1 &lt; 2) p.innerHTML += '&lt;img src="/d' + 'ot.png?a&amp;amp;b"/>' + location.protocol</script>
        <script type="module"><![CDATA[import w from '/word.js'; if (1 < 2) p.append(w)]]></script><b onclick="1 &lt; location.href"/></body></html>""",
        "application/xhtml+xml",
    ),
    "/letters/one.xml": letter("first", "two"),
    "/sized": """<a href="/c/w_300,q_1/dot.png"></a><a href="/c/w_300,q_1/other.png"></a><body><script>
        for (const width of [innerWidth, 299]) document.body.appendChild(new Image).src = ['/c', `w_${width},q_1`, 'dot.png'].join('/')</script>""",
    "/zoom": """<body><script>fetch('/iiif/a/info.json').then(r => r.json()).then(info =>
        document.body.appendChild(new Image).src = info['@id'] + '/16,0,4,9/4,9/0/default.jpg')</script>""",
    "/waits": """<body><script>const workers = navigator.serviceWorker, say = word => document.body.append(word + ' ');
        sessionStorage.loads = +(sessionStorage.loads ?? 0) + 1;
        workers.oncontrollerchange = () => location.reload();
        const was = workers.controller;
        workers.register(['/s', 'w.js'].join('')).then(async registration => {
          if (!was) return registration.addEventListener('updatefound', () =>
            registration.installing.onstatechange = event => sessionStorage.states = (sessionStorage.states ?? '') + event.target.state + ' ');
          say([sessionStorage.states + sessionStorage.loads, (await workers.ready).active.state, new URL(was.scriptURL).pathname].join(' '))
        })</script>""",
    "/ready": "<body><script>navigator.serviceWorker.ready.then(r => document.body.append(r.active.state))</script>",
    "/strings": f"""<a id=b></a><script>L = ['loca', 'tion'].join(''), Q = JSON.stringify;
        ways = {{{", ".join(f"{name}() {{ {code} }}" for name, code in (STRINGS | {"hidden": HIDDEN}).items())}}};
        honest = () => [
          eval(`(function (${{L}}) {{ ${{L}} = ${{L}}.length + 1; return ${{L}} }})('ab')`), eval(`var n, o = {{${{L}}: 1}}; o.${{L}} = 4`),
          eval(Q(L + ' = 1')), eval(`/${{L}}=x/.source`), eval(`(() => {{ let a, ${{L}} = 5; return ${{L}} }})()`), eval(6),
          (() => {{}}).constructor === Function, (() => {{}}) instanceof Function, eval(L + '.pathname')].join()</script>""",
    "/end.php?id=2": "<p>the end",
}
FILES = {
    "/none.js": "0",
    "/word.js": "export default 'module'",
    "/note.txt": "note",
    "/xsl/main.xsl": Answer(XSL.format('<xsl:import href="parts.xsl"/>'), "text/xsl"),
    "/xsl/parts.xsl": Answer(
        XSL.format("""<xsl:template match="/letter"><html><body><table><tr><td><xsl:value-of select="concat(document('words.xml'), .)"/></td></tr></table>
        <img src="seal.png"/><a id="next" href="{@next}">next</a><script>if (1 &lt; 2) fetch('/note.txt').then(r => r.text()).then(t => document.body.append(t))</script>
        </body></html></xsl:template>"""),
        "text/xsl",
    ),
    "/xsl/words.xml": "<w>Letter: </w>",
    "/letters/two.xml": letter("second", "three"),
    "/letters/three.xml": letter("third", "one"),
    "/iiif/a/info.json": Answer(json.dumps(INFO), "application/octet-stream"),
    **dict.fromkeys(("/letters/seal.png", "/dot.png?a&b", "/c/w_300,q_1/dot.png", "/c/w_300,q_1/other.png"), PNG),
    **{f"/iiif/a/{tile}/0/default.jpg": PNG for tile in ("0,0,16,9/16,", "16,0,4,9/4,")},
}  # fmt: skip


def paper(tab):
    # On a server, Chromium runs no inline module of an XHTML page.
    shows(tab, "note/paperhttp:" + "module" * tab.url.startswith("file:"))
    shows_images(tab, 1)


def letters(tab):
    for words in ("first", "second"):
        shows(tab, f"Letter: {words}")
        shows(tab, "note")
        shows_images(tab, 1)
        tab.evaluate("document.getElementById('next').click()")
    shows(tab, "Letter: third")
    assert tab.evaluate(
        "location.protocol != 'file:' || !!document.head.querySelector('[http-equiv]')"
    )


READINGS = {
    "paper": ("paper.xhtml", paper),
    "letters/one.xml": ("letters/one.xml", letters),
    "sized": ("sized.html", lambda tab: shows_images(tab, 2)),
    "zoom": ("zoom.html", lambda tab: shows_images(tab, 1)),
    "waits": ("waits.html", lambda tab: shows(tab, "installed activating activated 2 activated /sw.js")),
}  # fmt: skip


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    origin = Origin({"/": page(*SITE)} | SITE | FILES, etags=True)
    out = tmp_path_factory.mktemp("kinds") / "copy"
    crawl(origin.url(), out, render="off")
    yield SimpleNamespace(origin=origin, out=out, site=out / origin.directory)
    origin.close()


@pytest.mark.parametrize("name", READINGS)
def test_from_disk(copy, browser, name):
    file, check = READINGS[name]
    with reading(browser, copy.site / file) as tab:
        check(tab)


def test_a_worker_that_another_page_registers(copy, chromium):
    with reading(chromium, copy.site / "ready.html") as tab:
        shows(tab, "activated")


def test_code_in_strings_stays_in_the_copy(copy, browser, chromium):
    start = copy.site / "strings.html"
    with reading(browser, start) as tab:
        assert tab.evaluate("honest()") == "3,4,location = 1,location=x,5,6,true,true,/strings"
        # Only the browser's word of a navigation shows what is hidden from any reading of the code.
        for way in [*STRINGS, *["hidden"] * (browser is chromium)]:
            tab.goto(start.as_uri())
            tab.evaluate(f"void setTimeout(ways.{way})")
            shows(tab, "the end")
            assert tab.url.startswith(copy.site.as_uri()), way


def test_served(copy, chromium):
    with serving(copy.out) as base:
        for name, (_, check) in READINGS.items():
            with watched(chromium) as tab:
                tab.goto(f"{base}/{name}")
                check(tab)
        assert b"<letter" in fetch(base, "/letters/one.xml").body
        assert fetch(base, "/c/w_900,q_1/third.png").status == 404


def test_published(copy, chromium, tmp_path, serve):
    def static(asked):
        file = tmp_path / asked.target.partition("?")[0].lstrip("/")
        file = file / "index.html" if file.is_dir() else file
        kind = {".html": "text/html", ".xhtml": "application/xhtml+xml"}.get(file.suffix)
        return Answer(file.read_bytes(), kind) if file.is_file() else Answer(status=404)

    host = serve({}, fallback=static)
    sitecopy("publish", copy.out, "--out", tmp_path, "--base-url", host.url(), code=None)
    for name, (_, check) in READINGS.items():
        if name != "paper":
            with watched(chromium) as tab:
                tab.goto(host.url(f"/{name}"))
                check(tab)
    assert b"<letter" not in (tmp_path / "letters/one.xml").read_bytes()


def test_an_update_follows_the_style_sheet(copy):
    before = headline(copy.out)
    sheet = FILES["/xsl/parts.xsl"].body.replace("seal.png", "wax.png")
    copy.origin.routes |= {"/xsl/parts.xsl": Answer(sheet, "text/xsl"), "/letters/wax.png": PNG}
    crawl(copy.origin.url(), copy.out, render="off")
    assert 'src="wax.png"' in (copy.site / "letters/three.xml").read_text()
    assert headline(copy.out) == before
    sitecopy("verify", copy.out)


def test_what_an_application_loads_after_its_reload_under_a_worker_is_saved(serve, out, chromium):
    application = """<p>Loading<script>const workers = navigator.serviceWorker;
        if (workers.controller) fetch(['da', 'ta'].join('')).then(r => r.text()).then(t => document.body.append(t));
        else workers.register('/sw.js'), workers.oncontrollerchange = () => location.reload()</script>"""
    site = serve({"/": application, "/sw.js": "", "/data": Answer("the rows", "text/plain")})
    crawl(site.url(), out, render="auto")
    assert headline(out) == "Complete"
    with reading(chromium, out / site.directory / "index.html") as tab:
        shows(tab, "the rows")
