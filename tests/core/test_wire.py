"""Headers, content codings and pace."""

import gzip
import zlib

import brotli
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitecopy.errors import FetchError
from sitecopy.web import codings
from sitecopy.web.headers import RawHeaders
from sitecopy.web.politeness import Pace

CODERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda data: brotli.compress(data, quality=1),
    "zstd": codings.zstd.compress,
}


@settings(derandomize=True, database=None, deadline=None, max_examples=80)
@given(
    st.sampled_from(list(CODERS)), st.binary(max_size=60), st.sampled_from([1, 70_000]), st.data()
)
def test_a_coded_body_comes_back_whole_or_fails(coding, unit, repeats, data):
    coded = CODERS[coding](unit * repeats)
    step = data.draw(st.integers(max(2, len(coded) // 200), len(coded) + 2))
    chunks = [coded[start : start + step] for start in range(0, len(coded), step)]
    assert b"".join(codings.decode(chunks, coding)) == unit * repeats
    needed = len(coded) - 8 if coding == "gzip" else len(coded)
    with pytest.raises(FetchError):
        list(codings.decode([coded[: data.draw(st.integers(0, needed - 1))]], coding))


@pytest.mark.parametrize("content", [b"", b"abc", b"text " * 99, bytes(range(256))])
def test_gzip_may_lack_its_trailer_and_nothing_else(content):
    coded = gzip.compress(content)
    for lacking in range(1, len(coded)):
        if lacking <= 8:
            assert b"".join(codings.decode([coded[:-lacking]], "gzip")) == content
        else:
            with pytest.raises(FetchError):
                list(codings.decode([coded[:-lacking]], "gzip"))
        with pytest.raises(FetchError):
            list(codings.gunzip_file([coded[:-lacking]]))


def test_several_members_and_several_codings():
    twice = gzip.compress(b"a") + gzip.compress(b"b") + b"\0\0"
    assert b"".join(codings.decode([CODERS["br"](twice)], codings.known("x-gzip, BR"))) == b"ab"


@pytest.mark.parametrize(
    ("value", "name"),
    [
        ('attachment; filename="a;b \\"c\\".txt"', 'a;b "c".txt'),
        ("attachment; filename*=iso-8859-1'en'%A3.txt; filename=x", "£.txt"),
        ("inline; filename=C:\\dir\\caf\xc3\xa9.txt", "café.txt"),
        ("attachment; filename*=utf-7''+2AA-", "+2AA-"),
        ("attachment; filename=caf\xe9.txt", "café.txt"),
        ("attachment; filename*=windows-1251''%FF.txt", "я.txt"),
        ("attachment", ""),
    ],
)
def test_content_disposition(value, name):
    assert RawHeaders([("content-DISPOSITION", value)]).filename == name


@pytest.mark.parametrize(
    ("value", "media_type", "charset"),
    [
        ('Text/HTML; a="; charset=x"; CHARSET="KOI8-R"', "text/html", "koi8-r"),
        ("text/css;charset=utf-8;charset=gbk", "text/css", "utf-8"),
        ("text/html; charset*=a; charset*0=b", "text/html", ""),
        ("text/plain; charset=gbk, text/html", "text/html", ""),
        ("text/html; charset=gbk, text/html, */*, junk", "text/html", "gbk"),
        ('text/html; a="1,b/c"', "text/html", ""),
        ("", "", ""),
    ],
)
def test_content_type(value, media_type, charset):
    assert RawHeaders([("Content-Type", value)]).content_type == (media_type, charset)


def test_pace_falls_on_strain_and_rising_latency_and_recovers():
    pace = Pace(6, 6)

    def after(count, latency):
        for _ in range(count):
            pace.answered(latency)
        return pace.allowed

    pace.strained()
    assert pace.allowed == 3
    assert after(30, 0.01) == 6
    assert after(1, 0.4) == 6, "one slow page is no trend"
    assert after(8, 1.0) == 1
    assert after(60, 0.01) == 6
    assert after(100, 1.0) == 6, "pages that are slow even one at a time are just slow"


def test_quick_files_between_slow_pages_are_no_strain():
    pace = Pace(6, 6)
    for _ in range(20):
        for _ in range(12):
            pace.answered(0.002, is_page=False)
        for _ in range(6):
            pace.answered(0.5)
        assert pace.allowed == 6
