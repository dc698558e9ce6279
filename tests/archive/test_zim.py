"""`sitecopy export DIR FILE.zim`, judged by zimcheck, and by Chromium through kiwix-serve."""

import base64
import io
import os
import re
import socket
import subprocess
import zlib
from types import SimpleNamespace

import pytest
from PIL import Image
from playwright.sync_api import expect

from sitecopy.errors import SitecopyError
from sitecopy.export.zim import contents, icon, languages, sections
from sitecopy.web.access.secrets import Secret, Secrets
from tests.commands import sitecopy, tree, wait_until
from tests.origin import PNG, Answer, Origin

TOKEN = "Zk3Qp9Xw7Lm2Vb8Nc4Rt6Yh1"
FRONT = f"""<!DOCTYPE html><html lang="de-AT"><head><title>Start | --threads=0</title>
<meta name="description" content="-h {"lang " * 30}"><meta name="robots" content="noindex">
<meta name="csrf-token" content="{TOKEN}">
<link rel="icon" href="/icon.svg"><link rel="shortcut icon" href="/red.ico">
<link rel="stylesheet" href="/a/style.css?v=1">
<script type="module" src="/app.js?a=1&amp;b=2"></script>
<script src="http://elsewhere.invalid/x.js" onerror="document.title = 'fell back'"></script>
</head><body><h1>Hafen</h1><p id="data"></p><p>Schlüssel {TOKEN}</p>
<form action="/find"><input type="search" name="q" id="own"></form>
<a href="/item?id=1">one</a> <a href="/item?id=2">two</a> <a href="/gone">gone</a>
<a href="">self</a>
<a href="/gone?next=../../../../x">far</a> <a href="/ru">ru</a> <a href="/soon">soon</a>
<a href="/news">news</a> <a href="/it's&amp;.html">odd</a> <a href="/b/">b</a>
<img src="/one.png"><img src="/a/same.png" id="same"><img src=""><iframe src="about:blank"></iframe>
<noscript><img src="//elsewhere.invalid/pixel"></noscript><script src="/empty.js"></script>
<pre>&lt;a href="sample.html"&gt;</pre><!-- <img src="old.png"> -->
<template><a href="{{{{url}}}}">t</a></template><x-card href="card" src="/card"></x-card>
<script type="text/template"><a href="<%= url %>"></script>
<script>var name = "n", href = "/item"; var made = `<a href="${{name}}">`;</script>
</body></html>"""
APP = """import { word } from "/lib/word.js";
const { count } = await (await fetch("/api/count?of=ships")).json();
document.body.insertAdjacentHTML("beforeend", '<a href="/item?id=1">made</a>');
const { pathname } = document.links[0];
document.querySelector("#data").textContent = `${count} ${word} ${pathname}`;"""


def titled(title, body, head=""):
    markup = f"<!DOCTYPE html><head><title>{title} | --threads=0</title>{head}</head><body>{body}"
    return Answer(markup + "</body>", "text/html")


def picture(size, form):
    file = io.BytesIO()
    Image.new("RGB", size, "red").save(file, form)
    return file.getvalue()


ROUTES = {
    "/": Answer(FRONT, "text/html; charset=utf-8"),
    "/app.js?a=1&b=2": Answer(APP, "text/javascript"),
    "/lib/word.js": 'export const word = "ships";',
    "/api/count?of=ships": Answer(f'{{"count": 7, "seen": "{TOKEN}"}}', "application/json"),
    "/item?id=1": titled("One", "schooner", '<meta http-equiv="refresh" content="600">'),
    "/item?id=2": titled("Two", f"<script>fetch('/item?id=2')</script>brig {TOKEN}" + " x" * 9000),
    "/soon": titled("Soon", "moved", '<meta http-equiv="refresh" content="0; url=/item?id=1#top">'),
    "/news": titled("News", "first edition"),
    "/it's&.html": titled("Odd", "odd"),
    "/b/": titled("B", "<h1>b</h1>", '<link rel="stylesheet" href="style.css">'),
    "/ru": Answer(
        '<title>Порт</title><body>маяк<script src="/ru.js"></script></body>'.encode("cp1251"),
        "text/html; charset=windows-1251",
    ),
    "/ru.js": Answer('document.body.append(" якорь")'.encode("cp1251"), "text/javascript"),
    "/a/style.css?v=1": Answer("h1 { background: url(same.png) }", "text/css"),
    "/b/style.css": "h1 { background: url(same.png) }",
    "/one.png": PNG,
    "/a/same.png": PNG,
    "/b/same.png": picture((3, 3), "PNG"),
    "/empty.js": "",
    "/icon.svg": f'<svg xmlns="http://www.w3.org/2000/svg">{" " * 5000}</svg>',
    "/red.ico": picture((32, 32), "ICO"),
}


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    """A copy with two runs, whose site is gone, and its export."""
    room, origin = tmp_path_factory.mktemp("zim"), Origin(ROUTES)
    out, path = room / "copy", room / "port.zim"
    try:
        sitecopy("copy", origin.url(), "--out", out, code=None)
        origin.routes["/news"] = titled("News", "second edition")
        sitecopy("copy", origin.url(), "--out", out, code=None)
    finally:
        origin.close()
    said = sitecopy("export", out, path).stdout
    return SimpleNamespace(out=out, path=path, origin=origin, said=said)


@pytest.fixture(scope="module")
def kiwix(book):
    """The book's address, under a prefix that the export could not know."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def answers():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    command = ["kiwix-serve", "-i", "127.0.0.1", "-p", str(port), "-r", "/shelf", book.path]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            wait_until(answers, 30)
            yield f"http://127.0.0.1:{port}/shelf/port/"
        finally:
            server.kill()


@pytest.fixture(scope="module")
def tab(chromium):
    with chromium.new_context() as context:
        yield context.new_page()


@pytest.fixture
def front(tab, kiwix):
    tab.goto(kiwix)
    return tab


def entries(path):
    directory = path.with_suffix(".dump")
    subprocess.run(["zimdump", "dump", "--redirect", f"--dir={directory}", path], check=True)
    return tree(directory)


def assert_passes(path):
    done = subprocess.run(["zimcheck", "-A", "-D", path], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert not re.search("WARNING|ERROR", done.stdout), done.stdout


def test_zimcheck_finds_nothing(book):
    assert_passes(book.path)
    assert "http://elsewhere.invalid/x.js" in book.said


def test_the_cover_is_found_from_the_site_whose_text_is_no_flag(book, tab, kiwix):
    def value(name):
        return tab.request.get(kiwix.replace("/port/", f"/raw/port/meta/{name}")).body()

    assert value("Title") == b"--threads=0"
    assert value("Language") == b"deu"
    assert value("Description").decode() == "-h" + " lang" * 15 + "…"
    shown = Image.open(io.BytesIO(value("Illustration_48x48@1")))
    assert (shown.format, shown.size, shown.getpixel((9, 9))) == ("PNG", (48, 48), (255, 0, 0, 255))


def test_scripts_and_pictures_work(front):
    expect(front.locator("#data")).to_have_text("7 ships /item")
    assert front.evaluate("[href, made, same.naturalWidth]") == ["/item", '<a href="n">', 1]
    assert front.title() == "fell back"
    assert front.inner_text("pre") == '<a href="sample.html">'


@pytest.mark.parametrize(
    ("link", "text"),
    [
        ("two", "brig"),
        ("soon", "schooner"),
        ("ru", "маяк якорь"),
        ("odd", "odd"),
        ("made", "schooner"),
        ("self", "Hafen"),
    ],
)
def test_links_lead_to_their_pages(front, link, text):
    with front.expect_navigation():
        front.get_by_role("link", name=link, exact=True).click()
    expect(front.locator("body")).to_contain_text(text)


def test_a_repeated_style_sheet_keeps_its_own_pictures(front):
    with front.expect_response("**/b/same.png"):
        front.get_by_role("link", name="b", exact=True).click()


def test_a_page_that_the_copy_lacks_leads_back(front):
    front.get_by_role("link", name="gone").click()
    expect(front.locator("#why")).to_contain_text("404")
    front.click("#nearest")
    expect(front.locator("h1")).to_have_text("Hafen")


def test_the_sites_search_box_works(front):
    front.fill("#own", "schooner")
    front.press("#own", "Enter")
    front.get_by_role("link", name="One").click()
    expect(front.locator("body")).to_contain_text("schooner")


@pytest.mark.parametrize(("word", "title"), [("маяк", "Порт"), ("Hafen", "Start")])
def test_kiwixs_search_works(front, word, title):
    front.fill("#kiwixsearchbox", word)
    front.press("#kiwixsearchbox", "Enter")
    expect(front.locator(".results a")).to_contain_text([title])
    assert "/shelf/search?" in front.url


def test_kiwixs_suggestions_work_though_a_script_clears_the_document(front):
    front.evaluate("document.querySelector('html > .kiwix').remove()")
    front.locator("#kiwixsearchbox").press_sequentially("News")
    front.locator(".ui-autocomplete li").first.click()
    expect(front.locator("body")).to_contain_text("second edition")
    front.go_back()
    front.locator("#kiwixsearchbox").fill("brig")
    front.locator(".ui-autocomplete li", has_text="containing").click()
    expect(front.locator(".results a")).to_contain_text(["Two"])


def test_no_secret_goes_out(book):
    assert TOKEN.encode() in b"".join(tree(book.out).values())
    whole = b"".join(entries(book.path).values())
    packed = re.findall(rb'"deflated":true,"base64":"([^"]*)', whole)
    assert packed
    whole += b"".join(zlib.decompress(base64.b64decode(body)) for body in packed)
    assert TOKEN.lower().encode() not in whole.lower()


def test_a_secret_across_two_chunks_is_found():
    secrets, text = Secrets(), f"a b={TOKEN} c".encode()
    secrets.add(TOKEN, Secret.TOKEN)
    for cut in range(len(text)):
        pieces = contents.scrubbed_chunks([text[:cut], text[cut:]], secrets)
        assert b"".join(pieces) == secrets.scrub(text) != text


def test_an_earlier_run_with_a_cover_of_the_users(book, tmp_path):
    path, wide = tmp_path / "old.zim", tmp_path / "wide.jpg"
    wide.write_bytes(picture((200, 50), "JPEG"))
    flags = ["--title=Häfen", "--language=fr,en", "--icon", wide, "--run=1"]
    sitecopy("export", book.out, path, *flags, "--main-page", book.origin.url("/news"))
    assert b"first edition" in entries(path)[f"{book.origin.directory}/news.html"]
    library = tmp_path / "library.xml"
    subprocess.run(["kiwix-manage", library, "add", path], check=True)
    assert 'title="Häfen"' in library.read_text()
    assert 'language="fra,eng"' in library.read_text()
    info = subprocess.run(["zimdump", "info", path], capture_output=True, text=True, check=True)
    assert f"main page: {book.origin.directory}/news.html" in info.stdout


def test_wgets_layout_with_two_start_pages(serve, out, tmp_path):
    origin = serve(ROUTES)
    sitecopy("wget", "-p", "-P", out, origin.url(), origin.url("/b/"), code=None)
    sitecopy("export", out, path := tmp_path / "wget.zim")
    assert_passes(path)
    files = entries(path)
    assert any(re.search(r"/a/style\.css\?v=1\.\w+\.css$", name) for name in files)
    assert b"/b/index.html" in files["index.html"]


@pytest.mark.parametrize(
    ("program", "code", "said"),
    [
        (None, 1, "apt install zim-tools"),
        ('for p; do :; done; echo cut >"$p"; echo full; exit 1', 3, "full"),
    ],
)
def test_a_failure_leaves_what_was_there(book, tmp_path, program, code, said):
    path = tmp_path / "shelf" / "port.zim"
    path.parent.mkdir()
    path.write_bytes(b"earlier")
    if program:
        (tmp_path / "zimwriterfs").write_text(f"#!/bin/sh\n{program}\n")
        (tmp_path / "zimwriterfs").chmod(0o755)
    done = sitecopy("export", book.out, path, env=os.environ | {"PATH": str(tmp_path)}, code=code)
    assert said in done.stderr
    assert tree(path.parent) == {"port.zim": b"earlier"}


@pytest.mark.parametrize(
    ("name", "flag"),
    [("a.zim", "--main-page=http://127.0.0.1/none"), ("a.zip", "--language=en")],
)
def test_a_wrong_flag_is_named(book, tmp_path, name, flag):
    done = sitecopy("export", book.out, tmp_path / name, flag, code=2)
    assert flag.partition("=")[0] in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "page",
    [
        "<title><b></title><script>'<p>'</script>[</head><body>]<p>a<script></script>",
        "<head><meta charset=utf-8></head><!-- c -->[<body>]text",
        "<html><link rel=x>[</head>]<body>a",
        "<title>f</title>[</head>]<frameset></frameset>",
        "<head></head><body>a",
    ],
)
def test_omitted_tags_are_written_out_for_the_toolbar(page):
    without = re.sub(r"\[.*\]", "", page).encode()
    assert sections.written_out(without).decode() == re.sub(r"[][]", "", page)


def test_languages():
    tags = ("en", "pt_BR", "ZH-Hant-TW", "yue", "iw", "", "x-default", "english", "qq", "und")
    assert list(map(languages.code_of, tags)) == ["eng", "por", "zho", "yue", "heb", *[None] * 5]
    with pytest.raises(SitecopyError, match="--language german"):
        languages.given("german")


def test_an_icon_is_drawn_where_no_picture_can_be_read():
    assert icon.from_picture(picture((64, 64), "PNG")[:60]) is None
    assert icon.from_picture(picture((64, 64), "TIFF")) is None
    assert Image.open(io.BytesIO(icon.drawn("港"))).size == (48, 48)
