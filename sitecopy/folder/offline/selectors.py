"""Keeps selectors that test a URL, such as `a[href="/news/"]`, true of a rewritten page.

The page keeps what the site wrote in `sitecopy-href`, and the selector tests that where it is
there. runtime/selectors.js does the same to the selectors of scripts.
"""

from __future__ import annotations

import re

WRITTEN = "sitecopy-"

_NAME = rb"\[\s*+(href|src|action|poster)\s*+"
# Rewriting leaves these values alone. In a script, a quote may be escaped, or end a literal.
_TEST = re.compile(_NAME + rb"""[~|^$*]?=(?!=)\s*+\\?+["']?+(?!#|mailto|tel:|javascript|data:)""")
_STRING = rb""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_IN_CSS = re.compile(
    rb"""/\*.*?(?:\*/|\Z)|%s|\\.|%s([~|^$*]?=(?:%s|[^\[\]"'])*+\])""" % (_STRING, _NAME, _STRING),
    re.DOTALL,
)


def attributes_in(code: bytes) -> frozenset[str]:
    """The URL attributes that selectors in CSS or in a script test."""
    return frozenset(name.decode() for name in _TEST.findall(code))


def adapt_css(css: bytes) -> bytes:
    def adapted(match: re.Match[bytes]) -> bytes:
        if not _TEST.match(match[0]):
            return match[0]
        written = WRITTEN.encode() + match[1]
        # :where() keeps the specificity at that of one attribute.
        return b":is([%s%s,%s:where(:not([%s])))" % (written, match[2], match[0], written)

    return _IN_CSS.sub(adapted, css) if _TEST.search(css) else css
