"""The unified diff that `sitecopy diff` prints, as two columns with the changed words marked."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby, islice, zip_longest
from typing import NamedTuple

MOST_ROWS = 1000
_LONGEST_LINE = 4000


class Stretch(NamedTuple):
    text: str
    is_changed: bool


class DiffRow(NamedTuple):
    """Both sides are empty where unchanged text is left out."""

    old: list[Stretch]
    new: list[Stretch]
    is_changed: bool


def rows_of(diff: str) -> list[DiffRow]:
    return list(islice(_rows(diff.split("\n")[3:-1]), MOST_ROWS))


def _rows(lines: list[str]) -> Iterator[DiffRow]:
    for is_changed, group in groupby(lines, lambda line: line.startswith(("+", "-"))):
        cut = [line if len(line) < _LONGEST_LINE else line[:_LONGEST_LINE] + "…" for line in group]
        if is_changed:
            sides = ([line[1:] for line in cut if line[0] == sign] for sign in "-+")
            yield from (_marked(old, new) for old, new in zip_longest(*sides, fillvalue=""))
            continue
        for line in cut:
            same = [] if line.startswith("@@") else [Stretch(line[1:], False)]
            yield DiffRow(same, same, False)


def _marked(old: str, new: str) -> DiffRow:
    before, after = (re.findall(r"\w+\s*|\W\s*", text) for text in (old, new))
    row = DiffRow([], [], True)
    for tag, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes():
        for side, words in ((row.old, before[a:b]), (row.new, after[c:d])):
            side += [Stretch("".join(words), tag != "equal")] if words else []
    return row
