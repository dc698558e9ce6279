"""Fuzz the rewriter: `python benchmarks/fuzz/rewriter.py -max_total_time=120`.

Rewriting never raises, and whatever a target is called, it cannot add an element to a page.
"""

from __future__ import annotations

import atheris
import turbohtml
from corpus import SPRITE, URL, parts, run

with atheris.instrument_imports(include=["sitecopy"]):
    from sitecopy.links import formats, inlining  # noqa: F401 (to instrument them)
    from sitecopy.links.find import find_links
    from sitecopy.links.js import constructs  # noqa: F401 (to instrument them)
    from sitecopy.links.splice import splice
    from sitecopy.web.documents import DocumentError

AWKWARD = "'\"><escaped> escaped=)\\&lt;é,#`${"
USE = b"<svg><use href=s#a /><use href=s /></svg>"


def check(data: bytes) -> None:
    body, media_type, charset = parts(data)
    try:
        document = find_links(body, URL, media_type, charset, refresh="1;url=r#f")
    except DocumentError:
        return
    if document is None:
        return
    targets = {link.url: AWKWARD for link in document.links}
    splice(body, document, {}, head="<script></script>", scripts_off=True)
    result = splice(body, document, targets, read=lambda url: SPRITE)
    if media_type == "text/html" and b"escaped" not in body.lower():
        assert not turbohtml.parse(result).select("escaped, [escaped]")
    elif media_type == "application/xml":
        check_as_sprite(body)


def check_as_sprite(sprite: bytes) -> None:
    document = find_links(USE, URL, "text/html")
    assert document is not None
    result = splice(USE, document, {document.links[0].url: "s"}, read=lambda url: sprite)
    assert not turbohtml.parse(result).select("script, style, [onload], body > :not(svg)")


if __name__ == "__main__":
    run(check)
