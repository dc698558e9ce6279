"""Links in a list of image candidates, which an attribute or a script may give."""

from __future__ import annotations

import re

from sitecopy.links.escapes import Escape
from sitecopy.links.findings import Findings, LinkKind
from sitecopy.links.patterns import many
from sitecopy.links.source import Source

# HTML, "parse a srcset attribute": a URL runs to white space, and may have commas inside.
_CANDIDATE = re.compile(rb"[\t\n\f\r ,]*+([^\t\n\f\r ]*+)")
_DESCRIPTORS = re.compile(many(rb"[^,(]++", rb"\([^)]*+\)?"))


def scan(found: Findings, value: Source, kind: LinkKind) -> None:
    text, position = value.text, 0
    while (candidate := _CANDIDATE.match(text, position)) and candidate[1]:
        start, position = candidate.span(1)
        end = start + len(candidate[1].rstrip(b","))
        found.link(value.part(start, end, Escape.LIST), kind)
        if end == position and (descriptors := _DESCRIPTORS.match(text, position)):
            position = descriptors.end()
