"""One awkward site, copied by the real command and opened from disk."""

import base64
import gzip
import hashlib

import pytest

from tests.commands import crawl, tree
from tests.origin import PNG, Answer, Origin, page

RUSSIAN = "Съешь же ещё этих мягких французских булок"
JAPANESE = "表示できる資料"
STYLE = b"@import url(more.css);#box{width:7px;background:url(p\\(1\\).png)}"
SPRITE = '<svg xmlns="http://www.w3.org/2000/svg"><rect id="r" width="5" height="5"/></svg>'
HASH = base64.b64encode(hashlib.sha256(STYLE).digest()).decode()

PICTURES = f"""<!DOCTYPE html><base href="/x/">
<meta http-equiv="Content-Security-Policy" content="default-src https://example.test">
<link rel=stylesheet href=/css/a.css integrity="sha256-{HASH}" crossorigin>
<img src=i.png crossorigin><img src=a.png srcset="/w_3,c_4/b.png 1x, /c.png 3x">
<img src="/pic/?u=%2Fa.png&amp;w=40" data-img-large="/big.png" data-label="a.b">
<p id=box style="border-image:url(&quot;/border.png&quot;) 1">text</p>
<svg><use href="/sprite.svg#r"/></svg>
<script>document.write('<img src="/written.png">')</script>
<a href="tel:+100">call</a><form action=find.html method=GET enctype="multipart/form-data">"""

TEXTS = {
    "header.html": (RUSSIAN, "", "cp1251", "; charset=windows-1251"),
    "overruled.html": (RUSSIAN, "<meta charset=utf-8>", "cp1251", "; charset=windows-1251"),
    "unknown.html": (RUSSIAN, "<meta charset=not-a-charset>", "utf-8", ""),
    "not-utf-16.html": (RUSSIAN, "<meta charset=utf-16>", "utf-8", ""),
    "utf-16.html": (RUSSIAN, "", "utf-16", ""),
    "japanese.html": (JAPANESE, "<meta charset=shift_jis>", "cp932", ""),
}


def anything(asked):
    return Answer(PNG, "image/png") if ".png" in asked.target else None


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    origin = Origin(fallback=anything)
    origin.routes |= {
        "/": page("pictures.html", "video.html", *TEXTS),
        "/pictures.html": PICTURES,
        "/css/a.css": STYLE,
        "/css/more.css": f"#box{{height:9px;mask-image:url({origin.url('/sprite.svg')})}}",
        "/sprite.svg": SPRITE,
        "/video.html": "<video src=m.m3u8></video>",
        "/m.m3u8": "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\n/v/low.m3u8\n",
        "/v/low.m3u8": "#EXTM3U\n#EXTINF:1,\n/v/1.ts\n#EXT-X-ENDLIST\n",
        "/v/1.ts": Answer(b"segment", "video/mp2t"),
        "/sitemap.xml": f"<sitemapindex><sitemap><loc>{origin.url('/s.gz')}</loc></sitemap>",
        "/s.gz": Answer(
            gzip.compress(f"<urlset><url><loc><![CDATA[{origin.url('/orphan')}]]></loc>".encode()),
            "application/gzip",
        ),
        "/orphan": page(text="alone"),
    }
    for name, (text, meta, codec, label) in TEXTS.items():
        long_comment = f"<!--{' ' * 1100}-->" * (name == "header.html")
        markup = (
            f'{long_comment}<!DOCTYPE html>{meta}<p>{text}</p><img src="{text[0]}.png?{text[1]}">'
        )
        origin.routes["/" + name] = Answer(markup.encode(codec), "text/html" + label)
    out = tmp_path_factory.mktemp("links")
    try:
        crawl(origin.url(), out)
    finally:
        origin.close()
    return origin, out / origin.directory


def test_what_is_requested(copy):
    asked = set(copy[0].targets())
    assert asked >= {"/x/i.png", "/x/a.png", "/w_3,c_4/b.png", "/c.png", "/big.png", "/border.png"}
    assert asked >= {"/css/p(1).png", "/written.png", "/v/1.ts", "/orphan"}
    assert asked >= {"/%D0%A1.png?%FA", "/%D0%A1.png?%D1%8A", "/%E8%A1%A8.png?%8E%A6"}
    assert not asked & {"/x/a.b", "/x/find.html"}


def test_what_is_written(copy):
    origin, folder = copy
    files = tree(folder)
    assert (
        '<a href="tel:+100">call</a>'
        f'<form action={origin.url("/x/find.html")} method=GET enctype="multipart/form-data">'
    ) in files["pictures.html"].decode()
    assert b'data-img-large="big.png" data-label="a.b"' in files["pictures.html"]
    assert files["v/low.m3u8"].splitlines()[2] == b"1.ts"


@pytest.fixture
def tab(chromium):
    tab = chromium.new_page()
    faults = []
    tab.on("requestfailed", lambda request: faults.append(request.url))
    tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
    yield tab
    tab.close()
    assert faults == []


def test_pictures_show(copy, tab):
    tab.goto((copy[1] / "pictures.html").as_uri())
    assert tab.evaluate("[...document.images].map(image => image.naturalWidth)") == [1, 1, 1, 1]
    box = tab.locator("#box").bounding_box()
    assert (box["width"], box["height"]) == (7, 9)
    assert tab.evaluate("document.querySelector('use').getBBox().width") == 5


@pytest.mark.parametrize("name", TEXTS)
def test_text_reads_right(copy, tab, name):
    tab.goto((copy[1] / name).as_uri())
    assert tab.inner_text("p") == TEXTS[name][0]
    assert tab.evaluate("[document.compatMode, document.images[0].naturalWidth]") == [
        "CSS1Compat",
        1,
    ]
