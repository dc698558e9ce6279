import pytest
import turbohtml

from tests.links.reading import find, saved, urls

RUSSIAN = "Съешь же ещё этих мягких французских булок, да выпей чаю"


@pytest.mark.parametrize(
    ("label", "codec", "word", "path", "query"),
    [
        ("utf-8", "utf-8", "資", "%E8%B3%87", "%E8%B3%87"),
        ("shift_jis", "cp932", "表", "%E8%A1%A8", "%95\\"),
        ("euc-jp", "euc_jp", "資", "%E8%B3%87", "%BB%F1"),
        ("iso-2022-jp", "iso2022_jp", "、", "%E3%80%81", "%1B$B!%22%1B(B"),
        ("big5", "big5", "功", "%E5%8A%9F", "%A5\\"),
        ("gbk", "gbk", "图", "%E5%9B%BE", "%CD%BC"),
        ("windows-1251", "cp1251", "я", "%D1%8F", "%FF"),
        ("utf-16le", "utf-16-le", "😀", "%F0%9F%98%80", "%F0%9F%98%80"),
        ("utf-16be", "utf-16-be", "я", "%D1%8F", "%D1%8F"),
    ],
)
def test_path_is_utf_8_and_query_is_in_the_charset(label, codec, word, path, query):
    start = "\ufeff" if "16" in label else f"<meta charset={label}>"
    template = start + '{0}<a title="{0}" href="{1}">{0}<p style="a:\'{0}\';b:url({2})">{0}'
    page = template.format(word, f"{word}?{word}", word).encode(codec)
    assert urls(page) == [f"{path}?{query}", path]
    assert saved(page) == template.format(word, "S1", "S2").encode(codec)


def test_character_that_the_charset_lacks_in_a_query():
    assert urls("<meta charset=windows-1251><a href='?&#36039;'>") == ["page.html?%26%2336039%3B"]


@pytest.mark.parametrize(
    ("start", "codec", "header"),
    [
        ("<!doctype html><head>", "cp1251", "windows-1251"),
        ("<!doctype html>", "utf-8", "utf-8"),
        ("<!doctype html>", "koi8-r", None),
        ("<!doctype html><meta charset=utf-8>", "cp1251", "windows-1251"),
        ("<!doctype html><meta charset=utf-8>", "utf-8", "latin-1"),
        ("<!doctype html><meta charset=utf-8>", "cp1251", "utf-8"),
        ("<!doctype html><meta charset=windows-1251>", "cp1251", "utf-8"),
        ("<!doctype html><meta charset=windows-1251>", "utf-8", "iso-8859-1"),
        ("<!doctype html><meta charset=windows-1251>", "cp1251", "'utf-8'"),
        ("<!doctype html><meta charset=not-a-charset>", "utf-8", "nor-this"),
        ("<!doctype html><meta charset=utf-16>", "utf-8", None),
        (
            "<!doctype html><meta http-equiv=content-type content='a; charset=koi8-r'>",
            "utf-8",
            "utf-8",
        ),
        ("<!doctype html><!-- <meta charset=utf-8> -->", "utf-8", None),
        (f"<!--{'x' * 2000}--><!doctype html><meta charset=utf-8>", "utf-8", None),
        (f"<!doctype html><html class={'x' * 2000}><head>", "cp1251", "cp1251"),
        ("<!doctype html>" + "<link href=a>" * 60 + "<meta charset=utf-8>", "utf-8", None),
        ("<!doctype html>", "utf-16-le", "utf-16"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_saved_page_declares_what_it_is_in(start, codec, header):
    page = f"{start}<p>{RUSSIAN}<a href=b>".encode(codec)
    assert urls(page, charset=header)[-1] == "b"
    result = saved(page, charset=header, targets={}, head="<script></script>")
    assert turbohtml.parse(result).select_one("p").text == RUSSIAN
    assert b"charset" in result[:1000] or result.startswith(b"\xff\xfe")
    text = result.decode(codec)
    assert text.index("<!doctype") < text.find("<meta") % len(text)


@pytest.mark.parametrize(
    ("start", "codec", "header", "charset"),
    [
        ("\ufeff<meta charset=koi8-r>", "utf-8", "windows-1251", "utf-8"),
        ("<meta charset=windows-1251>", "cp1251", "utf-8", "windows-1251"),
        ("<meta charset=utf-8>", "utf-8", "iso-8859-1", "utf-8"),
        ("<meta charset=koi8-r>", "cp1251", None, "koi8-r"),
        ("<meta charset=iso-8859-8-i>", "cp1251", None, "iso-8859-8-i"),
        ("<meta charset=iso-8859-8>", "cp1251", None, "iso-8859-8"),
        ("<meta charset=iso-2022-kr>", "cp1251", None, "windows-1251"),
        ('<?xml version="1.0" encoding="latin1"?><meta charset=utf-8>', "utf-8", None, "utf-8"),
        ('<?xml version="1.0" encoding="koi8-r"?>', "cp1251", None, "koi8-r"),
        ("", "iso2022_jp", None, "iso-2022-jp"),
    ],
)
def test_the_first_label_that_the_bytes_allow_counts(start, codec, header, charset):
    assert find(f"{start}<p>{RUSSIAN}".encode(codec), charset=header).charset == charset


@pytest.mark.parametrize(
    ("media_type", "text"),
    [
        ("text/javascript", 'import "./é"'),
        ("application/manifest+json", '{"icons": [{"src": "é"}]}'),
        ("application/vnd.apple.mpegurl", "#EXTM3U\né"),
    ],
)
def test_formats_that_are_utf_8_whatever_the_header_says(media_type, text):
    assert urls(text, media_type, "iso-8859-1") == ["%C3%A9"]


def test_script_in_the_charset_of_its_header():
    assert urls('a.src = "é.png"'.encode("cp1252"), "text/javascript", "latin1") == ["%C3%A9.png"]


def test_meta_element_in_a_script_declares_nothing():
    script = f'a = "<meta charset=koi8-r>{RUSSIAN}"'
    assert find(script, "text/javascript").charset == "utf-8"


def test_ascii_page_needs_no_declaration():
    assert saved("<p>x", charset="windows-1251") == "<p>x"


def test_ascii_page_that_claims_utf_16():
    assert saved("<meta charset=utf-16><a href=a>") == "<meta charset=utf-8><a href=S1>"


def test_utf_8_with_a_stray_byte_is_still_utf_8():
    assert find(RUSSIAN.encode() + b"\xff", charset="utf-8").charset == "utf-8"
    assert urls("<a href=a>", charset="utf-16") == ["a"]
    assert find(b"/*\xa9*/" + RUSSIAN.encode(), "text/css").charset == "utf-8"


@pytest.mark.parametrize("start", ["", '@charset "utf-8";', '@charset "windows-1251";'])
def test_stylesheet_declares_what_it_is_in(start):
    rule = f'a{{content:"{RUSSIAN}"}}'
    result = saved((start + rule).encode("cp1251"), "text/css", "windows-1251")
    assert result.decode("cp1251") == '@charset "windows-1251";' + rule


@pytest.mark.parametrize(
    "start", ["", '<?xml version="1.0"?>', '<?xml version="1.0" encoding="utf-8"?>']
)
def test_xml_declares_what_it_is_in(start):
    result = saved(f"{start}<svg>я</svg>".encode("cp1251"), "image/svg+xml", "windows-1251")
    assert result.decode("cp1251") == '<?xml version="1.0" encoding="windows-1251"?><svg>я</svg>'
