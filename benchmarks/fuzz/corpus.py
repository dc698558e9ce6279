"""What the document fuzzers start from, and how they read an input.

An input's first byte picks the media type and its second the charset of the HTTP header.
"""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import atheris

URL = "http://site.test/dir/page"
CHARSETS = (None, "utf-8", "shift_jis", "gb18030", "iso-2022-jp", "windows-1251", "utf-16", "x")
SPRITE = (
    b'<svg><style>.k{fill:url(#g)}</style><g id="g"/>'
    b'<symbol id="a"><use class="k" href="#g"/><image href="i.png"/></symbol></svg>'
)
SCRIPT = (
    b"import a from './m.js';document.write('<img src=\"a'+'.png\">'+x);fetch(`d${1}`);"
    b"e.src=c?'\\u0061.png':'/b';location.href='/n';x.open('GET','t');setTimeout('open(\"a\")')"
)
SEEDS = {
    "text/html": (
        b"<!doctype html><head><meta charset=shift_jis><base href=/b/><title>\x95\x5c</title>",
        b'<a href="a#f" ping=p><img src=i srcset="j 2x,k" data-src=l.png crossorigin>',
        b'<link rel=modulepreload href=m integrity=x><p style="a:url(&quot;u&quot;)">',
        b"<iframe srcdoc='<a href=s>'></iframe><meta http-equiv=refresh content=\"1;url='r'\">",
        b"<svg><use href=s.svg#a /><style><![CDATA[a{b:url(c)}]]></style></svg><noscript>",
        b"<a href=\"javascript:location='/a%20'\" onclick=\"f('a.html')\"><option value=/o>",
        b"<applet code=a.B codebase=c archive=d><param name=src value=m><embed flashvars=a=b.flv>",
        b'<script type=importmap>{"imports":{"a":"/a"}}</script><script>' + SCRIPT + b"</script>",
        "\ufeff<a href=é>".encode("utf-16-le"),
        "<a href=資?資>".encode("iso2022_jp"),
    ),
    "application/xhtml+xml": (b'<?xml-stylesheet href="s"?><html><head><script src="a"/>',),
    "text/css": (b'@charset "koi8-r";@import "a";b{mask:url(m\\(.svg);c:image-set("d" 1x)}\xe9',),
    "text/javascript": (SCRIPT,),
    "application/xml": (
        SPRITE,
        b'<?xml version="1.0" encoding="gbk"?><urlset><url><loc><![CDATA[/a]]></loc></url>',
        b'<feed xml:base="/b/"><link href="a"/><content>&lt;a href="c"&gt;</content></feed>',
    ),
    "application/manifest+json": (b'{"start_url":"/","icons":[{"src":"\\/i"}]}',),
    "audio/mpegurl": (b'#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-KEY:URI="k"\na.ts\n',),
}
TYPES = tuple(SEEDS)


def parts(data: bytes) -> tuple[bytes, str, str | None]:
    """The body, its media type and its charset."""
    kind, charset = data[:2].ljust(2, b"\0")
    return data[2:], TYPES[kind % len(TYPES)], CHARSETS[charset % len(CHARSETS)]


def run(check: Callable[[bytes], None]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for kind, bodies in enumerate(SEEDS.values()):
            for number, body in enumerate(bodies):
                Path(folder, f"{kind}-{number}").write_bytes(bytes([kind, 0]) + body)
        atheris.Setup([sys.argv[0], "-max_len=2048", "-timeout=5", *sys.argv[1:], folder], check)
        atheris.Fuzz()
