"""Whether two URLs give the same thing, by the measure of content."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sitecopy.reading import content
from sitecopy.reading.content import Runs

_TITLE = re.compile(rb"<title\b[^<>]{0,200}>([^<]{0,2000})", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Specimen:
    """What one answer holds, whichever spelling of its URL was asked for."""

    runs: Runs
    exact: frozenset[str | bytes] = frozenset()
    """Its title and its lines. Unlike the runs, they tell a page about A from one about a."""
    is_shell: bool = False
    """Its scripts may show something else for each URL."""

    @classmethod
    def of_page(cls, body: bytes, url: str, charset: str = "") -> Specimen:
        # A page repeats the address that it was asked by: in its links, its forms and its text.
        body = body.replace(b"www.", b"")
        shown = content.of_page(body, url, charset)
        folded = content.of_page(body.lower(), url.lower(), charset)
        has_code = bool(shown.script_files or shown.inline_code.strip())
        exact = frozenset((*shown.lines, *_TITLE.findall(body)[:1]))
        return cls(folded.with_code(), exact, shown.is_bare and has_code)

    @classmethod
    def of_file(cls, digest: str) -> Specimen:
        return cls(content.of_file(digest, 1).runs, frozenset([digest]))

    @property
    def features(self) -> frozenset[object]:
        return self.exact.union(self.runs)


def say_the_same(ones: Sequence[Specimen], others: Sequence[Specimen]) -> bool:
    """Whether each URL has said all that the other says every time.

    So with more than one answer of each, a clock or a saying of the day does not count.
    """
    first, second = ([each.features for each in side] for side in (ones, others))
    steady = [frozenset.intersection(*side) for side in (first, second)]
    has_substance = all(steady) or first == second
    return has_substance and steady[0] <= _all(second) and steady[1] <= _all(first)


def _all(sets: Iterable[frozenset[object]]) -> frozenset[object]:
    return frozenset().union(*sets)
