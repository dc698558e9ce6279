import pytest

from sitecopy.links.plan import Fix
from sitecopy.links.splice import splice
from sitecopy.web.documents import Role
from tests.links.reading import SITE, find, saved, urls

SPRITE = b"""<svg xmlns="http://www.w3.org/2000/svg"><style>.k{fill:red}</style>
<linearGradient id="g"/><symbol id="unused"/>
<symbol id="a" onload="x()"><path class="k" stroke="url(#g)"/><script>x()</script></symbol></svg>"""


def test_own_fragment_wins_over_a_redirects():
    page = '<a href="a#own"><a href="a">'
    assert saved(page, targets={"/dir/a": "b#new"}) == '<a href="b#own"><a href="b#new">'


def test_absolute_link_that_is_not_saved_keeps_its_spelling():
    page = '<a href="HTTP://Other.test:80/a b"><link rel=preconnect href=//other.test>'
    assert saved(page, targets={}) == page


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<a href=a>", "<a href=it&#39;s(1)&amp;%C3%A9%20,>"),
        ("<img srcset='a 2x'>", "<img srcset='it&#39;s(1)&amp;%C3%A9%20%2C 2x'>"),
        ("<style>@import url(a)", r"<style>@import url(it\'s\(1\)&%C3%A9%20,)"),
        ("<p style=x:url(a)>", r"<p style=x:url(it\&#39;s\(1\)&amp;%C3%A9%20,)>"),
        ("<script>location.href='a'", r"<script>location.href='it\u0027s(1)&%C3%A9%20,'"),
        (
            "<a href=javascript:location.href='a'>",
            r"<a href=javascript:location.href='it\u0027s(1)&amp;%25C3%25A9%2520,'>",
        ),
        (
            "<iframe srcdoc='<a href=a>'>",
            "<iframe srcdoc='<a href=it&amp;#39;s(1)&amp;amp;%C3%A9%20,>'>",
        ),
    ],
)
def test_escapes_for_the_surroundings(page, expected):
    assert saved(page, targets={"/dir/a": "it's(1)&é ,"}) == expected


def test_other_bytes_stay():
    page = b"\xef\xbb\xbf<p>\r\n\xff\x00\xc3\xa9\r<a\r\nhref='a'>\r\n"
    assert saved(page) == page.replace(b"'a'", b"'S1'")


def test_checks_go_only_where_the_file_is_local():
    page = '<script integrity="sha256-x" src=/a.js crossorigin></script>'
    assert saved(page) == "<script src=S1></script>"
    assert saved(page, targets={}) == page.replace("/a.js", SITE + "/a.js")
    assert saved("<video crossorigin><source src=v>") == "<video><source src=S1>"


def test_content_security_policy_goes():
    assert saved("<meta http-equiv=Content-Security-Policy content=\"img-src 'self'\">x") == "x"


def test_preloads_that_need_an_origin_are_turned_off():
    assert saved("<link rel=modulepreload href=a>") == "<link data-off-rel=modulepreload href=S1>"
    assert saved("<link rel=preload as=font href=a crossorigin>") == (
        "<link rel=preload as=font href=S1>"
    )


@pytest.mark.parametrize(
    "page",
    [
        "<!-- c --><!DOCTYPE html>\n<html lang=en>\n<head>@<title>t</title>",
        "<!doctype html><head><title>t</title><meta charset=utf-8>@<script></script>",
        "<!doctype html>@<script></script><meta charset=utf-8>",
        "\ufeff@<header>",
    ],
)
def test_head_markup_goes_first(page):
    assert saved(page.replace("@", ""), head="<X>") == page.replace("@", "<X>")


def test_scripts_off():
    page = (
        "<script>a()</script><script type=module src=m></script><p onclick=a()>"
        "<script type=application/ld+json>{}</script><a href=javascript:a()>"
    )
    off = saved(page, fixes=frozenset(Fix))
    assert find(page).has_scripts
    assert not find(off).has_scripts
    assert "application/ld+json" in off


def test_refresh_header_becomes_a_meta_element():
    assert find("<p>", refresh="2; url=/next#f").links[0][:2] == (SITE + "/next", Role.PAGE)
    assert saved("<!doctype html><p>", refresh="2; url=/next#f") == (
        '<!doctype html><meta http-equiv="refresh" content="2; url=S1#f"/><p>'
    )
    assert urls("<base href=/x/>", refresh="0;url=a") == ["a"]


def test_sprite_is_copied_into_the_page():
    page = '<body><svg><use href="s.svg#a"/><use href="s.svg#none"/></svg></body>'
    result = saved(page, read={SITE + "/dir/s.svg": SPRITE}.get)
    assert result.startswith('<body><svg><use href="#sprite1-a"/><use href="S1#none"/></svg><svg')
    assert result.endswith("</svg></body>")
    for wanted in ('<symbol id="sprite1-a">', "url(#sprite1-g)", 'id="sprite1-g"', "fill:red"):
        assert wanted in result
    for unwanted in ("x()", "unused", "<style"):
        assert unwanted not in result


@pytest.mark.parametrize(
    "sprite", [None, b"\x89PNG", b'<!DOCTYPE s [<!ENTITY e "x">]><svg><g id="a">&e;</g></svg>']
)
def test_sprite_that_cannot_be_copied_stays_a_link(sprite):
    assert saved("<svg><use href=s.svg#a>", read=lambda url: sprite) == "<svg><use href=S1#a>"


def test_mask_is_embedded():
    sheet = "a{-webkit-mask-image:url(m.svg);background:url(m.svg)}"
    assert saved(sheet, "text/css", read=lambda url: b"<svg/>") == (
        "a{-webkit-mask-image:url(data:image/svg+xml;base64,PHN2Zy8+);background:url(S1)}"
    )


def test_embedding_is_bounded():
    sheet = "a{mask:url(m)}" * 1000
    result = saved(sheet, "text/css", read=lambda url: b"<svg/>" + b" " * 100_000)
    assert result == sheet.replace("(m)", "(S1)")


def test_plan_of_another_body_is_refused():
    with pytest.raises(ValueError, match="another body"):
        splice(b"<p>", find("<a href=a>"), {})
