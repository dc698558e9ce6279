import pytest

from sitecopy.links.js.syntax import WINDOW
from sitecopy.web.documents import Role
from tests.links.reading import SITE, find, saved, short, urls


def script(code):
    return f"<script>{code}</script>"


@pytest.mark.parametrize(
    ("code", "path", "role"),
    [
        ("location.href = '@'", "next", Role.PAGE),
        ("location = '@'", "a.html", Role.PAGE),
        ("parent.main.location=`@`", "next", Role.PAGE),
        ("window.location.replace('@')", "/a", Role.PAGE),
        ("window.open('@', 'name', 'width=1')", "/a", Role.PAGE),
        ("a.href = b ? '@' : '#'", "/a", Role.PAGE),
        ("location.href = '@#' + id", "/a", Role.PAGE),
        ("new Image().src = '@'", "i.png", Role.ASSET),
        ("e['src'] = x || '@'", "/snapshot", Role.ASSET),
        ("frame.src = '@'", "f.html", Role.FRAME),
        ("e.setAttribute('src', '@')", "i.png", Role.ASSET),
        ("e.style.backgroundImage = 'url(@)'", "i.png", Role.ASSET),
        ("document.write('<scr' + 'ipt src=\"@\"><\\/script>')", "s.js", Role.ASSET),
        ('document.writeln("<a href=\\"" + u + "\\"><img src=\\"@\\">")', "i", Role.ASSET),
        ("e.innerHTML += `<b>${x}</b><img src='@'>`", "i", Role.ASSET),
        ("setTimeout(\"location.href='@'\", 9)", "next", Role.PAGE),
        ("<!--\nlocation.href = '@'\n//-->", "next", Role.PAGE),
    ],
)
def test_literal_is_rewritten(code, path, role):
    page = script(code.replace("@", path))
    (link,) = find(page).links
    assert (short(link.url), link.role, link.guess, link.scripted) == (path, role, True, True)
    assert saved(page) == script(code.replace("@", "S1"))
    assert urls(page, scripts=False) == []


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import './m.js'; import x from 'bare'; export * from '/e.js'", ["m.js", "/e.js"]),
        ("import('./n.js')", ["n.js"]),
        ("fetch('m' + '.wasm')", ["m.wasm"]),
        ("$.getJSON('terms.json', show)", ["terms.json"]),
        ("x.open('GET', 'd.txt')", ["d.txt"]),
        ("new Worker(new URL('w.js', import.meta.url))", ["w.js"]),
        ("new Worker('w.js')", ["w.js"]),
    ],
)
def test_literal_is_left_for_the_runtime(code, expected):
    assert urls(script(code)) == expected
    assert saved(script(code)) == script(code)
    assert find(script(code)).needs_origin


@pytest.mark.parametrize(
    "code",
    [
        "var s = 'a/b.html', src = 'c.png'",
        "// location.href = 'a.html'",
        "s = \"location.href = 'a.html'\"",
        "user.location = 'St. Louis'; edge.src = 'node1'",
        "document.open('text/html'); s.replace('a.html', 'b.html'); db.open('a.db')",
        "e.src = 'img/' + name + '.png'",
        "fetch('/order', {method: 'POST'}); x.open('DELETE', '/order')",
    ],
)
def test_ordinary_strings(code):
    assert urls(script(code)) == []
    assert saved(script(code)) == script(code)


def test_attributes():
    page = (
        '<p onclick="location.href=&quot;/a&quot;;return false" onmouseover="swap(this,\'b.gif\')">'
        '<a href="javascript:window.open(%27/c%27)">'
    )
    assert urls(page) == ["/a", "b.gif", "/c"]
    assert saved(page) == page.replace("/a", "S1").replace("/c", "S3")


def test_url_in_two_literals_is_followed_but_not_cut():
    page = script("e.src = 'a' + \".png\"")
    assert urls(page) == ["a.png"]
    assert saved(page) == page


def test_import_map():
    page = '<script type=importmap>{"imports":{"x":"\\/js/x.js","lib/":"/lib/"}}</script>'
    assert urls(page) == ["/js/x.js"]
    assert saved(page) == page.replace("\\/js/x.js", "./S1")


def test_script_file_resolves_against_the_page_but_imports_against_itself():
    code = "import './m.js'; e.src = 'i.png'; fetch('d.json'); new URL('w.wasm', import.meta.url)"
    document = find(code, "text/javascript", url=SITE + "/js/a.js", page=SITE + "/dir/p")
    assert [(short(link.url), link.guess) for link in document.links] == [
        ("/js/m.js", False),
        ("i.png", True),
        ("d.json", True),
        ("/js/w.wasm", True),
    ]
    assert document.plan == b""


def test_script_file_needs_the_runtime_only_for_what_would_miss():
    assert find("e.src = '/i.png'", "text/javascript").needs_origin
    assert not find("e.src = 'i.png'; open('http://x.test/')", "text/javascript").needs_origin


def test_script_longer_than_a_window():
    filler = f"f('{'x; ' * 300}');" * (WINDOW // 900)
    code = f"(function(){{ a.src='1.png';{filler}a.src='2.png'; }})()"
    assert urls(code, "text/javascript") == ["1.png", "2.png"]


def test_links_before_text_that_defeats_the_parser_are_kept():
    assert urls("a.src='1.png';" + "/*a" * 100_000, "text/javascript") == ["1.png"]
