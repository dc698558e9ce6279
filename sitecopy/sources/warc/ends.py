"""Where a record's block really ends. Some old writers miscount it by a byte or a line end."""

from __future__ import annotations

import re

from sitecopy.sources.warc import digests
from sitecopy.sources.warc.streams import RECORD_START

SLACK = 4
"""The most that a length may be off: the two line ends that close a record."""
LOOK_AHEAD = 32

_NEXT = rb"(?:" + RECORD_START.pattern + rb"|\Z)"
_CLOSED = re.compile(rb"\r\n\r\n" + _NEXT)
_LOOSELY_CLOSED = re.compile(rb"[\r\n]{0,8}" + _NEXT)


def true_end(
    ahead: bytes, stated: int, check: digests.Check | None, expected: int | None, *, is_intact: bool
) -> int:
    """How many of the bytes `ahead` belong to the block, of which its header says `stated`.

    `check` has been given all before them, and `expected` is what the HTTP message says.
    `is_intact` says that a byte too many in the middle would be noticed, or would do no harm.
    """
    if _CLOSED.match(ahead, stated):
        return stated
    near = range(max(0, stated - SLACK), min(len(ahead), stated + SLACK) + 1)
    ends = [end for end in near if _LOOSELY_CLOSED.match(ahead, end)]
    for end in (stated, *ends):
        if check and check.would_hold(ahead[:end]):
            return end
    splits_line_end = ahead[:stated].endswith(b"\r") and ahead.startswith(b"\n", stated)
    # After a byte is lost from the middle, both lengths take in the first of the closing.
    if expected is not None and expected in ends and not (expected == stated and splits_line_end):
        return expected
    for end in ends:
        leaves_text = ahead[stated:end].strip(b"\r\n")
        if _CLOSED.match(ahead, end) and (splits_line_end or (leaves_text and is_intact)):
            return end
    return stated
