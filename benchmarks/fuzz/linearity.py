"""Print how the time to find and splice links grows with a document's size.

Each shape is timed at one size and at four times that. Linear growth gives a ratio near 4, and
the exit status is 1 if one is far above. `--large` adds a page of 50 MB and 500,000 links.
"""

from __future__ import annotations

import resource
import sys
import time
from collections.abc import Callable

from sitecopy.links.find import find_links
from sitecopy.links.splice import splice
from sitecopy.web.documents import DocumentError

SIZE = 100_000
WORST_RATIO = 9
TOO_QUICK_TO_TELL = 0.05

HTML, CSS, JS, XML = "text/html", "text/css", "text/javascript", "application/xml"
Shape = Callable[[int], bytes]


def repeated(unit: bytes, before: bytes = b"", after: bytes = b"", closing: bytes = b"") -> Shape:
    def make(size: int) -> bytes:
        count = size // len(unit + closing)
        return before + unit * count + after + closing * count

    return make


def numbered(unit: bytes) -> Shape:
    return lambda size: b"".join(unit % number for number in range(size // len(unit % 10**5)))


def nested_srcdoc(size: int) -> bytes:
    page = b"<img src=a>" * (size // 11)
    for _ in range(20):
        page = b'<iframe srcdoc="%s">' % page.replace(b"&", b"&amp;").replace(b'"', b"&quot;")
    return page


SHAPES: dict[str, tuple[str, Shape]] = {
    "distinct links": (HTML, numbered(b'<a href="p%d.html">x</a>')),
    "distinct images": (HTML, numbered(b"<img src=%d.png crossorigin>")),
    "sprites": (HTML, numbered(b"<use href=s#%d>")),
    "event handlers": (HTML, numbered(b"<p onclick=\"location='/%d'\">")),
    "nested elements": (HTML, repeated(b"<div><svg><noscript>", after=b"<a href=a>")),
    "nested srcdoc": (HTML, nested_srcdoc),
    "attributes": (HTML, repeated(b" a=b data-c=d.e", b"<img", b">")),
    "unclosed tags": (HTML, repeated(b"<a b='<meta ", b"\xe9<script></script>")),
    "unclosed comments": (HTML, repeated(b"<!--", b"\xe9<script></script>")),
    "unclosed scripts": (HTML, repeated(b"<script <!--<script>")),
    "white space": (HTML, repeated(b" ", b"<script></script><div id=a><a href", b"x")),
    "entities": (HTML, repeated(b"&amp;&#1", b"<a href='", b"'>")),
    "srcset": (HTML, repeated(b"a 1x,(", b"<img srcset='", b"'>")),
    "refresh": (HTML, repeated(b" ", b"<meta http-equiv=refresh content='1", b"'>")),
    "script type": (HTML, repeated(b"a-", b"<script type='text/", b"'>")),
    "attribute name": (HTML, repeated(b"data-", b"<img data-", b"=a.b>")),
    "dot segments": (HTML, repeated(b"../a/", b"<a href=", b">")),
    "Shift_JIS": (HTML, repeated(b"\x95\x5c<a href=\x95\x5c>", b"<meta charset=sjis>")),
    "XHTML instructions": ("application/xhtml+xml", repeated(b"<?xml-stylesheet ")),
    "CSS urls": (CSS, numbered(b"a{b:url(%d.png)}")),
    "CSS nesting": (CSS, repeated(b"a{image-set((", after=b"url(a)")),
    "CSS unclosed": (CSS, repeated(b"url('\\/*")),
    "CSS names": (CSS, repeated(b"a", b"url(a)", b"(")),
    "JS statements": (JS, numbered(b"a.src='%d.png';")),
    "JS nesting": (JS, repeated(b"f(", after=b"a.src='a.png'", closing=b")")),
    "JS nested calls": (JS, repeated(b"fetch('a'+", after=b"1", closing=b")")),
    "JS chain": (JS, repeated(b".open('a')", b"x")),
    "JS concatenation": (JS, repeated(b"+'<img src=a>'", b"document.write(''", b")")),
    "JS unclosed comments": (JS, repeated(b"/*a", b"a.src='a.png';")),
    "JS unclosed patterns": (JS, repeated(b"/[", b"a.src='a.png';")),
    "JS errors": (JS, repeated(b"}{) src='", b"a.src='a.png';")),
    "XML nesting": (XML, repeated(b'<g xml:base="a/"><use href="a"/>', b"<svg>")),
    "XML unclosed": (XML, repeated(b"<style><![CDATA[<? <a ", b"<svg>")),
    "XML hidden ends": (XML, repeated(b"<style> ", b"<svg>", b"url(a)")),
    "feed": (XML, repeated(b"<description>&lt;a href=a&gt;</description>", b"<rss>")),
    "JSON nesting": ("application/manifest+json", repeated(b'{"icons":[{"src":"a","b":')),
    "playlist": ("audio/mpegurl", repeated(b"#EXT-X:URI=", b"#EXTM3U\n")),
}


def seconds(body: bytes, media_type: str) -> tuple[float, float]:
    """To find, and to splice."""
    start = time.process_time()
    try:
        document = find_links(body, "http://site.test/dir/page", media_type)
    except DocumentError:
        document = None
    found = time.process_time()
    if document is not None:
        splice(body, document, {link.url: "saved" for link in document.links})
    return found - start, time.process_time() - found


def main() -> int:
    status = 0
    print(f"{'shape':22} {SIZE:>9,} B {4 * SIZE:>9,} B  ratio")
    for name, (media_type, shape) in SHAPES.items():
        seconds(shape(1000), media_type)  # imports
        small, large = (sum(seconds(shape(size), media_type)) for size in (SIZE, 4 * SIZE))
        is_bad = large > TOO_QUICK_TO_TELL and large > WORST_RATIO * small
        status |= is_bad
        print(f"{name:22} {small:9.3f} s {large:9.3f} s {large / small:6.1f}{' !' * is_bad}")
    if "--large" in sys.argv:
        page = numbered(b'<p class="entry">' + b"word " * 10 + b'<a href="p/%d.html">link</a></p>')
        for size in (5_000_000, 50_000_000):
            body = page(size)
            find, splice = seconds(body, HTML)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
            print(
                f"{size // 10**6} MB, {body.count(b'<a '):,} links: "
                f"find {find:.2f} s, splice {splice:.2f} s, peak {peak} MB"
            )
    return status


if __name__ == "__main__":
    sys.exit(main())
