"""URL templates whose values stand beside them, such as `a_{width}.png` and `widths: [1, 2]`."""

from __future__ import annotations

import re
from itertools import islice, product

PLACEHOLDER = re.compile(rb"\{([a-zA-Z]\w{0,30})\}")
MAX_URLS = 64

REACH = 600
"""How far from a template its values may stand."""

_MOST_PLACEHOLDERS = 4
_LONGEST = 2048
_VALUES = (
    rb"""(?<![a-z])%s(?:e?s)?\\*+["']?\s*+[:=]\s*+"""
    rb"""(?:["']?\[([^\[\]{}:]*+)\]|\\*+["']([\w., -]++)\\*+["']|(\d++))"""
)
_VALUE = re.compile(rb"[\w.-]++")


def expand(template: bytes, context: bytes, position: int = 0) -> list[bytes]:
    """The URLs that `template` gives with the values near `position`. Empty if one is lacking."""
    names = list(dict.fromkeys(PLACEHOLDER.findall(template)))
    if not 0 < len(names) <= _MOST_PLACEHOLDERS or len(template) > _LONGEST:
        return []
    start = max(0, position - REACH)
    nearby = context[start : position + len(template) + REACH]
    urls = []
    choices = [_values(name, nearby, position - start) for name in names]
    for values in islice(product(*choices), MAX_URLS):
        url = template
        for name, value in zip(names, values, strict=True):
            url = url.replace(b"{%s}" % name, value)
        urls.append(url)
    return urls


def _values(name: bytes, text: bytes, position: int) -> list[bytes]:
    """A list counts before a single value, and then the nearest."""
    given = re.finditer(_VALUES % name, text, re.IGNORECASE)
    best = min(given, key=lambda m: (m[1] is None, abs(m.start() - position)), default=None)
    return _VALUE.findall(best[1] or best[2] or best[3] or b"") if best else []
