"""The tokenizers and the resolver's short cut, against full implementations of the standards."""

import random
import re

import pytest
import tinycss2
import turbohtml

from sitecopy.links.find import find_links
from sitecopy.links.references import Resolver
from sitecopy.links.splice import splice
from sitecopy.store.link_lines import pack_links, unpack_links
from sitecopy.web.urls import resolve, without_userinfo
from tests.links.reading import SITE, URL, find

HTML = (
    *("<a href=", '<a href="', '<a class="c" href="', "<img src=", "<IMG alt='", " href=", " src="),
    *("<a", "<p", "<span", '<div class="', "</a", "</", "<", ">", ">", '">', "'>", "/>", "/", "="),
    *('"', "'", " ", "\r\n", "\f", "x", "\0", "é", "&amp;", "&#x41", "&copy", "#", "?", "-", "!"),
    *("<!--", "-->", "--!>", "<!", "<?", "<![CDATA[", "]]>", "<script>", "</script>", "<script"),
    *("<textarea>", "</textarea", "<title>", "</TITLE>", "<xmp>", "</xmp >", '<a href="z">'),
)
CSS = (
    *("url(", "URL( ", "u\\72 l(", "url('", 'url("', ")", ")", "')", '")', "(", "'", '"', "\\"),
    *("/*", "*/", "/", " ", "\n", "\r\n", "x", "y", "é", "\\41 ", "\\)", ";", ":", "#", "@", ","),
    *("-", "{", "}", "url(z)"),
)


def soups(pieces, count, longest=24):
    chance = random.Random(1)
    for _ in range(count):
        yield "".join(chance.choices(pieces, k=chance.randint(1, longest)))


def expected_urls(references):
    written = (text for text in references if text.strip(" \t\n\r\f")[:1] not in "#")
    found = (resolve(text, URL) for text in written)
    return {without_userinfo(url) for url in found if url and url.startswith("http")}


def test_html_agrees_with_a_full_parser():
    for page in soups(HTML, 12_000):
        tree = turbohtml.parse(page)
        references = [a.attrs["href"] or "" for a in tree.select("a[href], script[href]")]
        references += [e.attrs["src"] or "" for e in tree.select("img[src], script[src]")]
        found = {link.url for link in find(page).links if not link.scripted}
        assert found == expected_urls(references), page


def css_references(tokens):
    for token in tokens:
        if token.type == "url":
            yield token.value
        elif token.type == "function":
            if token.lower_name == "url":
                first = next(a for a in token.arguments if a.type != "whitespace")
                yield from [first.value] if first.type == "string" else []
            yield from css_references(token.arguments)
        elif token.type.endswith("block"):
            yield from css_references(token.content)


def test_css_agrees_with_a_full_parser():
    for sheet in soups(CSS, 12_000, 12):
        if re.search(r"\\(?:[\r\n\\]|$)", sheet):
            continue  # in a bad url(), tinycss2 does not recover from these as the standard says
        references = css_references(tinycss2.parse_component_value_list(sheet))
        assert {link.url for link in find(sheet, "text/css").links} == expected_urls(references), (
            sheet
        )


@pytest.mark.parametrize("base", [URL, SITE + "/", SITE + "/a//b/?q=/x/", "ftp://h.test:1/a/b"])
def test_resolver_agrees_with_ada(base):
    resolver = Resolver(base, "utf-8")
    pieces = ("../", "../", "a", "b.c", "/", *".?%:@=&;,~+-_\\ \t'é|^", "%2e", "http:")
    for reference in soups(pieces, 4000, 6):
        target = resolver.target(reference.encode())
        url = resolve(reference, base)
        expected = without_userinfo(url) if url and url.startswith(("http:", "ftp:")) else None
        assert (target and target.url) == expected, reference


@pytest.mark.parametrize(("pieces", "media_type"), [(HTML, "text/html"), (CSS, "text/css")])
@pytest.mark.parametrize("codec", ["utf-8", "utf-16", "gb18030"])
def test_rewritten_document_links_to_the_targets(pieces, media_type, codec):
    for text in soups(pieces, 1500):
        body = text.encode(codec)
        document = find(body, media_type, codec)
        targets = {link.url: f"it's({n})&amp;" for n, link in enumerate(document.links)}
        again = find(splice(body, document, targets), media_type)
        expected = [resolve(targets[link.url], URL) for link in document.links]
        assert {link.url for link in again.links} == set(expected), text


@pytest.mark.parametrize("seed", range(20))
def test_a_plain_anchor_is_resolved_as_any_other_link(seed):
    """Plain ones are worked out once for a directory. In single quotes, none is plain."""
    chance = random.Random(seed)
    pieces = [*"/./?#ab%é :\\", "..", "//", "http:", "https://h.test", "mailto:", "\t", "\0"]
    hrefs = ["".join(chance.choices(pieces, k=chance.randrange(5))) for _ in range(200)]
    for url in ("http://s.test/d/p?q", "http://s.test/d/other", "https://s.test/e/f/"):
        for charset in ("utf-8", "latin-1"):
            pages = ("".join(f"<a href={q}{h}{q}>" for h in hrefs).encode(charset) for q in "\"'")
            plain, other = (find_links(page, url, "text/html", charset).links for page in pages)
            assert plain == other == unpack_links(pack_links(plain))
