"""The playlists of media players."""

import random

import pytest

from sitecopy.links.find import can_hold_links
from sitecopy.web.documents import Role
from tests.commands import crawl, gaps, headline, sitecopy
from tests.links.reading import SITE, find, saved, urls
from tests.origin import Answer, page

LISTS = {
    "audio/x-mpegurl": "#EXTM3U\r\n#EXTINF:3,One\r\n{0}\r\n\r\n  {1}  \r\n",
    "audio/mpegurl": "\ufeff{0}\r{1}",
    "audio/x-pn-realaudio": "## interviews\n{0}\n--stop--\n{1}\n",
    "audio/x-scpls": "[playlist]\nFile1={0}\nTitle1=not.mp3\nfile2 = {1}\nNumberOfEntries=2\n",
    "video/x-ms-asf": "[Reference]\r\nRef1={0}\r\nRef2={1}\r\n",
    "video/x-ms-asx": '<ASX><!-- <ref href="old.wma"> --><MOREINFO HREF="/"/><Entry><Ref Href = "{0}"/><REF HREF={1} ></ASX>',  # noqa: E501
    "application/smil": '<smil><body><audio src="{0}"/><video src="{1}"/></body></smil>',
    "application/xspf+xml": "<playlist><location>{0}</location><location>\n {1}\n</location>",
}


@pytest.mark.parametrize("media_type", LISTS)
def test_each_recording_is_found_and_rewritten(media_type):
    text = LISTS[media_type].format(f"{SITE}/a/one.rm", "get?id=2")
    assert urls(text, media_type) == ["/a/one.rm", "get?id=2"]
    assert saved(text, media_type) == LISTS[media_type].format("S1", "S2")


def test_a_base_counts_and_is_taken_out():
    text = '<asx><base href="/media/"/><ref href="a b.wma"/></asx>'
    assert urls(text, "video/x-ms-asf") == ["/media/a%20b.wma"]
    assert saved(text, "video/x-ms-asf") == '<asx><ref href="S1"/></asx>'


@pytest.mark.parametrize(
    "text", ["Not found.", "<html><img src=sorry.png>", r"C:\My Music\a.mp3", ".RMF\0\0\na.rm"]
)
def test_what_is_no_list_of_addresses_gives_none(text):
    assert find(text, "audio/x-pn-realaudio") is None


def test_a_recording_of_the_same_type_is_not_read():
    assert not can_hold_links("video/x-ms-asf", f"{SITE}/a.asf", Role.PAGE, start=b"0&\xb2u\0")


def test_a_stream_is_named_unless_the_list_has_it_as_a_file_too():
    both = f"rtsp://r.test/a.rm\n--stop--\n{SITE}/a.rm"
    assert find(both, "audio/x-pn-realaudio").stream == ""
    assert find(f"{both}\npnm://r.test/b.ra", "audio/x-pn-realaudio").stream == "pnm://r.test/b.ra"


@pytest.mark.parametrize(
    ("markup", "is_lost"),
    [
        ('<embed src="{far}">', True),
        ('<object><param name="URL" value="{far}"></object>', True),
        ('<video><source src="{far}"></video>', True),
        ('<a href="{own}">Listen</a>', True),
        ('<video><source src="{far}"><source src="/Talk.wmv"></video>', False),
        ('<a href="{far}">A station that we like</a>', False),
        ('<script>example = "{own}"</script><p>Open {own}', False),
    ],
)
def test_a_page_lacks_the_streams_that_are_its_own(markup, is_lost):
    own = f"rtsp://media.{SITE.partition('//')[2]}:554/talk.wmv"
    text = markup.format(own=own, far="mms://far.test/talk.wmv")
    assert find(text, "text/html").stream.endswith("/talk.wmv") == is_lost


def test_any_text_is_read_and_rewritten():
    pieces = [*"<>\"'=[]#\n\r /?&", "ref href", "location", "base href", "File1=", "a.mp3", "é"]
    chance = random.Random(24)
    for _ in range(1500):
        text = "".join(chance.choices(pieces, k=chance.randrange(30)))
        if document := find(text, "audio/x-scpls"):
            assert bool(document.links) == ("S1" in saved(text, "audio/x-scpls"))


def test_a_copy_has_the_recordings_and_names_the_stream(serve, out, tmp_path):
    site = serve(
        {
            "/": page("/a.pls", "/b.ram"),
            "/a.pls": Answer("[playlist]\nFile1=/sound/a.mp3\n", "application/octet-stream"),
            "/b.ram": Answer("rtsp://r.test/b.rm\n", "audio/x-pn-realaudio"),
            "/sound/a.mp3": Answer("SOUND", "audio/mpeg"),
        }
    )
    for _ in ("copy", "update"):
        crawl(site.url(), out)
        (playlist,) = out.rglob("a.pls")
        assert (playlist.parent / playlist.read_text().split("=")[1].strip()).read_text() == "SOUND"
        assert list(gaps(out)) == ["stream"]
        assert not headline(out).startswith("Complete")
    sitecopy(
        "publish", out, "--out", tmp_path / "site", "--base-url", "http://new.test/", code=None
    )
    assert "=http://new.test/sound/a.mp3" in (tmp_path / "site" / "a.pls").read_text()
