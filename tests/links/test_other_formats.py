import gzip

import pytest

from sitecopy.links import hls, sitemap
from sitecopy.web.documents import DocumentError, Role
from tests.links.reading import SITE, find, saved, short, urls

HLS = "application/vnd.apple.mpegurl"
URLSET = f"<urlset><url><loc> <![CDATA[{SITE}/a]]> </loc></url><url><loc>\n{SITE}/b?c&amp;d</loc>"


def roles(*arguments, **options):
    return [(short(link.url), link.role) for link in find(*arguments, **options).links]


@pytest.mark.parametrize(
    "body",
    [
        URLSET.encode(),
        gzip.compress(URLSET.encode()),
        URLSET.encode("utf-16"),
        f"\ufeff{SITE}/a\r\nnot a URL\n{SITE}/b?c&d \n".encode(),
    ],
    ids=["xml", "gzip", "utf-16", "text"],
)
def test_sitemap(body):
    assert roles(body, "text/plain", role=Role.SITEMAP) == [
        ("/a", Role.PAGE),
        ("/b?c&d", Role.PAGE),
    ]


def test_linked_sitemap_index():
    index = f"<sitemapindex><sitemap><loc>{SITE}/s.gz</loc></sitemap></sitemapindex>"
    assert roles(index, "application/xml") == [("/s.gz", Role.SITEMAP)]
    assert saved(index, "application/xml") == index


def test_bad_sitemaps(monkeypatch):
    assert find("<!DOCTYPE html><a href=a>", role=Role.SITEMAP) is None
    assert urls(b"\x1f\x8bbroken", role=Role.SITEMAP) == []
    monkeypatch.setattr(sitemap, "MAX_UNPACKED", 1000)
    with pytest.raises(DocumentError, match="unpacks"):
        find(gzip.compress(b" " * 2000), role=Role.SITEMAP)


def test_svg():
    image = (
        '<?xml-stylesheet href="{}"?><svg xmlns:l="http://www.w3.org/1999/xlink">'
        '<!-- <image href="no"/> --><style><![CDATA[a>b{{fill:url({})}}]]></style>'
        '<image l:href="{}"/><use href="{}#a"/><use href="#b"/><a href="{}"/></svg>'
    )
    assert urls(image.format(*"12345"), "image/svg+xml") == list("12345")
    assert saved(image.format(*"12345"), "image/svg+xml") == image.format(
        "S1", "S2", "S3", "S4", "S5"
    )


def test_entities_are_not_expanded():
    image = '<!DOCTYPE svg [<!ENTITY e SYSTEM "secret.txt">]><svg><image href="&e;"/></svg>'
    assert urls(image, "image/svg+xml") == ["&e;"]


def test_rss():
    feed = (
        '<rss><item><link> {} </link><enclosure url="{}"/><slash:comments>3</slash:comments>'
        "<description>&lt;img src=&quot;{}&quot;&gt;</description></item></rss>"
    )
    assert roles(feed.format(*"abc"), "application/rss+xml") == [
        ("a", Role.PAGE),
        ("b", Role.PAGE),
        ("c", Role.ASSET),
    ]
    assert saved(feed.format(*"abc"), "application/rss+xml") == feed.format("S1", "S2", "S3")


def test_atom_with_xml_base():
    feed = '<feed><entry xml:base="/x/"><link href="a"/></entry><link href="b"/></feed>'
    assert urls(feed, "application/atom+xml") == ["/x/a", "b"]


def test_xml_data_has_only_its_stylesheet():
    data = '<?xml-stylesheet type="text/xsl" href="a.xsl"?><parts><link href="b"/></parts>'
    assert urls(data, "text/xml") == ["a.xsl"]


def test_svg_file_keeps_its_reference_to_a_sprite():
    image, sprite = '<svg><use href="s#a"/></svg>', b'<svg><g id="a"/></svg>'
    assert saved(image, "image/svg+xml", read=lambda url: sprite) == image.replace("s#", "S1#")


def test_xslt():
    sheet = '<xsl:stylesheet><xsl:import href="a.xsl"/><img src="b.png"/><a href="{loc}"/>'
    assert urls(sheet, "text/xsl") == ["a.xsl", "b.png"]


def test_manifest():
    manifest = '{"name":"a.png","start_url":"/","icons":[{"sizes":"9x9","src":"\\/i.png"}]}'
    assert roles(manifest, "application/manifest+json") == [
        ("/", Role.INERT),
        ("/i.png", Role.ASSET),
    ]
    assert saved(manifest, "application/manifest+json").endswith('"src":"S2"}]}')


def test_playlist():
    playlist = (
        '#EXTM3U\r\n#EXT-X-TARGETDURATION:4\r\n#EXT-X-KEY:METHOD=AES-128,URI="{}"\r\n'
        "# a comment\r\n#EXTINF:4,\r\n{}\r\n#EXT-X-ENDLIST\r\n"
    )
    assert urls(playlist.format("k", "/1.ts"), HLS) == ["k", "/1.ts"]
    assert saved(playlist.format("k", "/1.ts"), HLS) == playlist.format("S1", "S2")


def test_live_playlist_is_bounded_and_ended():
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:4\n" + "".join(f"{n}.ts\n" for n in range(2000))
    links = find(playlist, HLS).links
    assert sum(link.role is Role.ASSET for link in links) == hls.MAX_LIVE_SEGMENTS
    assert saved(playlist, HLS).endswith("\n#EXT-X-ENDLIST\n")
