"""URLs in data, chunk maps, templates and custom properties; and signs of needing a browser."""

import pytest

from sitecopy.links.splice import splice
from sitecopy.web.documents import Role
from tests.links.reading import SITE, URL, find, saved, urls

JS = "text/javascript"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (r'<script type="application/json">{"a": ["\/x\/1.jpg"]}</script>', ["/x/1.jpg"]),
        (r'<script type="application/ld+json">{"url": "\u002Fstory"}</script>', ["/story"]),
        ('<p data-o="{&quot;src&quot;:&quot;a.png&quot;}">', ["a.png"]),
        ("""<x-y props='{"imageUrl":"/pic/7"}'>""", ["/pic/7"]),
        (r'<script>s = {"emoji":"http:\/\/site.test\/e.js?v=1"}; go()</script>', ["/e.js?v=1"]),
        ("<script>const t = [{file: '/one.wav'}]; go(t)</script>", ["/one.wav"]),
        (r'<script>go(JSON.parse("{\"a\":\"\\/b.png\"}"))</script>', ["/b.png"]),
        (r'<script>q.push([1, "{\"src\":\"/b.png\"}"])</script>', ["/b.png"]),
        ("""<p data-o='{"srcSet":"/a.png 1x, /b.png 2x"}'>""", ["/a.png", "/b.png"]),
        ('<img data-src="/a_{width}x.png" data-widths="[5,9]">', ["/a_5x.png", "/a_9x.png"]),
        ("""<p data-o='{"t":"/{size}/a.png","sizes":["s","l"]}'>""", ["/s/a.png", "/l/a.png"]),
    ],
)
def test_data_gives_guesses_that_stay_as_written(markup, expected):
    assert urls(markup) == expected
    assert all(link.guess for link in find(markup).links)
    assert saved(markup) == markup
    assert urls(markup, scripts=False) == []


@pytest.mark.parametrize(
    "markup",
    [
        '<script type="application/json">{"title": "Node.js", "type": "image/png"}</script>',
        '<script type="application/json">{"ajaxurl": "/ajax.php", "api": "/api/delete"}</script>',
        '<script type="application/json">{"url": "/users/:id", "main": "src/a.js"}</script>',
        '<script type="application/json">{"/old.png": 1, "date": "1/2/2020"}</script>',
        '<script>s = {ajax: {url: "/admin-ajax.php"}, buy: {url: "/?add-to-cart=7"}}</script>',
        "<script>go() // {src: '/a.png'}\n</script>",
        "<script>go({src: base + '/a.png'})</script>",
        '<img data-src="/a_{width}.png">',
        """<p title='["/a.png"]'>""",
    ],
)
def test_other_strings_are_no_links(markup):
    assert urls(markup) == []


def test_a_json_file_is_searched_only_if_a_page_loads_it():
    body = r'{"page": "huts\/n", "icon": "i.png", "more": "https://api.test/2.json"}'
    where = {"url": SITE + "/api/d.json", "page": URL}
    found = urls(body, "application/json", role=Role.ASSET, **where)
    assert found == ["huts/n", "i.png", "/api/i.png"]
    assert find(body, "application/json", **where) is None


def test_imagesrcset():
    markup = '<link rel=preload as=image imagesrcset="a.png 1x, b.png 2x">'
    assert saved(markup) == '<link rel=preload as=image imagesrcset="S1 1x, S2 2x">'


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (
            'r.u=e=>"js/"+({1:"home"}[e]||e)+"."+{1:"aa",2e3:"bb"}[e]+".js",r.p="/app/"',
            ["/app/js/home.aa.js", "/app/js/2000.bb.js"],
        ),
        (
            'r.u=function(e){return 7===e?"c/x.js":"c/"+e+"-"+({8:"h"})[e]+".js"};r.p="/"',
            ["/c/x.js", "/c/8-h.js"],
        ),
        (
            'function s(e){return a.p+"c/"+({}[e]||e)+"."+{3:"h"}[e]+".chunk.js"}a.p="/"',
            ["/c/3.h.chunk.js"],
        ),
        ('r.miniCssF=e=>`${e}.${{4:"h"}[e]}.css`', ["/static/js/4.h.css"]),
        ('r.u=e=>"js/"+e+".js";r.p=u+"../";r.e(5).then(f)', ["/static/js/5.js"]),
        ("r.u=e=>e+1;r.e(5)", []),
    ],
)
def test_webpack_chunks(code, expected):
    where = {"url": SITE + "/static/js/main.js", "page": URL}
    assert urls(f"self.webpackChunk=[];{code}", JS, **where) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (
            'const __vite__mapDeps=(i,d=(m.f||(m.f=["assets/A.js","assets/A.css"])))=>i',
            ["/app/assets/A.js", "/app/assets/A.css"],
        ),
        ('const __vite__mapDeps=(i,d=(m.f||(m.f=["./A.css"])))=>i', ["/app/assets/A.css"]),
        ('const logo="/app/assets/logo-1a.svg"', ["/app/assets/logo-1a.svg"]),
        ('f(base+"/x.png","lib/a.js","./b.js")', []),
    ],
)
def test_files_that_a_bundle_names(code, expected):
    assert urls(code, JS, url=SITE + "/app/assets/index.js", page=URL) == expected


@pytest.mark.parametrize(
    ("code", "is_needed"),
    [
        ("RLPAGEMODULES=[]", True),
        ("L.tileLayer('t/{z}/{x}/{y}.png')", True),
        ("fetch('/items?page=' + n)", True),
        ("fetch('/items.json')", False),
        ("fetch('https://stats.test/hit?p=' + location.href)", False),
        ("$(function() { initMenu('', true, false, 'search.php') })", False),
    ],
)
def test_signs_of_needing_a_browser(code, is_needed):
    assert bool(find(f"<script>{code}</script>").browser_sign) == is_needed


def test_a_bundle_that_does_not_list_its_chunks_needs_a_browser():
    assert find('webpackChunk;r.u=e=>"c/"+e+".h.js"', JS).browser_sign
    assert not find('webpackChunk;r.u=e=>"c/"+{1:"h"}[e]+".js"', JS).browser_sign


@pytest.mark.parametrize(
    ("written", "path", "file", "expected"),
    [
        ("/up/a.png", "/up/a.png", "../up/a.png", "../../up/a.png"),
        ("i/a.png", "/theme/css/i/a.png", "../theme/css/i/a.png", "i/a.png"),
    ],
)
def test_a_custom_property_is_seen_from_the_sheet_that_uses_it(written, path, file, expected):
    body = f'<link rel=stylesheet href=/theme/css/s.css><p style="--h:url({written})">'.encode()
    document = find(body)
    assert SITE + path in [link.url for link in document.links]
    sheet = SITE + "/theme/css/s.css"
    targets = {sheet: "../theme/css/s.css", SITE + path: file}
    result = splice(body, document, targets, read={sheet: b"p{background:var(--h)}"}.get)
    assert f"--h:url({expected})" in result.decode()


def test_a_custom_property_that_its_own_sheet_uses_is_a_plain_link():
    sheet = ":root{--h:url(%s)}p{background:var(--h)}"
    assert saved(sheet % "a.png", "text/css") == sheet % "S1"
