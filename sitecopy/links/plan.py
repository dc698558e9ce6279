"""The plan: which stretches of a body may change, and what kind of edit each is.

A slot is a stretch and the number of its form. A form is a link and a style, so that a page
with a thousand links to one file works out one replacement. The format is a header, the styles
as JSON, and little-endian 32-bit numbers: each form's link and style, each slot's form, and the
distances between the slots' edges.
"""

from __future__ import annotations

import json
import struct
import sys
from array import array
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import accumulate, chain
from operator import sub
from typing import NamedTuple

VERSION = 1
PRESCAN = 1024
"""How far into a page a browser looks for its charset."""

_HEADER = struct.Struct("<BIIIII")


class Action(IntEnum):
    """What to put in a slot. The numbers are part of the format."""

    LINK = 0
    """The saved file, or else the absolute URL."""
    LINK_IF_SAVED = 1
    SPRITE = 2
    """A copy inside the page of the element `text`, or else as LINK with that fragment."""
    REFRESH = 3
    """A meta element for the Refresh header, whose delay and fragment are in `text`."""
    EMBED = 4
    """The saved image as a data: URL, or else as LINK."""
    TEXT = 5
    TEXT_IF_SAVED = 6
    TEXT_IF_SCRIPTS_OFF = 7
    """`text`, for a destination that wants Fix.SCRIPTS."""
    TEXT_IF_DECLARED_LATE = 8
    """`text`, if other changes push the charset declaration out of a browser's sight."""
    HEAD = 9
    """`text` and the caller's markup, if there is any."""
    SPRITE_COPIES = 10
    VARIABLE = 11
    """As LINK, but seen from the style sheet that uses a custom property. `text` is the property's
    name, a space, and the reference if that is relative."""


class Fix(IntEnum):
    """What an edit that is no link is for. The numbers are part of the format."""

    CHARSET = 0
    """Declares what the Content-Type header did. Before edition 2, every edit has this kind."""
    BASE = 1
    """Removes a base, which would lead rewritten links astray."""
    POLICY = 2
    """Removes a content security policy, whose origins are no longer the page's."""
    INTEGRITY = 3
    """Removes a hash that a rewritten file no longer has."""
    CORS = 4
    """Removes what makes a request a CORS one, which fails on file://."""
    SCRIPTS = 5
    """Turns a script off."""
    REFRESH = 6
    """Puts the Refresh header into the page."""
    END = 7
    """Ends a live playlist."""


class Style(NamedTuple):
    """How to fill a slot. The order of the fields is part of the format."""

    action: int
    escapes: str = ""
    text: str = ""
    has_fragment: bool = False
    """The link's own fragment follows the slot."""
    fix: int = Fix.CHARSET


class Plan(NamedTuple):
    """The slots of one body, valid only for the bytes in which they were found."""

    body_size: int
    declaration_end: int
    """Where a page's charset declaration ends, if changes could push it too far."""
    styles: Sequence[Style]
    form_links: Sequence[int]
    """Indexes into `Document.links`."""
    form_styles: Sequence[int]
    slot_forms: Sequence[int]
    cuts: Sequence[int]
    """The start and the end of each slot, in order."""

    def dump(self) -> bytes:
        styles = _dump_styles(tuple(self.styles))
        distances = map(sub, self.cuts, chain((0,), self.cuts))
        numbers = array("I", [*self.form_links, *self.form_styles, *self.slot_forms, *distances])
        if sys.byteorder == "big":
            numbers.byteswap()
        forms, slots = len(self.form_links), len(self.slot_forms)
        header = _HEADER.pack(
            VERSION, self.body_size, self.declaration_end, len(styles), forms, slots
        )
        return header + styles + numbers.tobytes()

    @classmethod
    def load(cls, data: bytes) -> Plan:
        if data[0] != VERSION:
            raise ValueError(f"the plan has format {data[0]}, and this program reads {VERSION}")
        _, body_size, declaration_end, length, forms, slots = _HEADER.unpack_from(data)
        start = _HEADER.size + length
        numbers = array("I", data[start:])
        if sys.byteorder == "big":
            numbers.byteswap()
        return cls(
            body_size=body_size,
            declaration_end=declaration_end,
            styles=_load_styles(data[_HEADER.size : start]),
            form_links=numbers[:forms],
            form_styles=numbers[forms : 2 * forms],
            slot_forms=numbers[2 * forms : 2 * forms + slots],
            cuts=list(accumulate(numbers[2 * forms + slots :])),
        )


# The pages of a site have the same few styles.
@lru_cache(maxsize=16)
def _dump_styles(styles: tuple[Style, ...]) -> bytes:
    return json.dumps(styles, separators=(",", ":")).encode()


@lru_cache(maxsize=16)
def _load_styles(data: bytes) -> tuple[Style, ...]:
    return tuple(Style(*fields) for fields in json.loads(data))
