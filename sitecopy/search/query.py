"""Answers a query from an index on disk, step for step as scripts/query.js does."""

from __future__ import annotations

import math
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from sitecopy.search import words
from sitecopy.search.files import read_data
from sitecopy.search.index import HEAD, Page, pages_path, terms_path
from sitecopy.search.postings import LEVELS

_SHORTEST_PREFIX = 4
_WHOLE_WORD = 3
"""How much more a whole word counts than the start of a longer one."""
_BEFORE, _SNIPPET = 60, 200
# Text without spaces comes in pieces that overlap, so that no pair of characters is split.
_PIECE = re.compile(r"(?=(\S{1,40}))\S{1,39}")


class DamagedIndex(Exception):
    """A file of the index cannot be read. The message names it."""


class Hits(NamedTuple):
    """The numbers of the pages that have every term, the best first."""

    listed: list[int]
    """Those that have the rarest term in their own text; or else any term; or else one page."""
    repeats: list[int]


class Index:
    """Reads only the shards that a query needs. `directory` holds `search/`."""

    def __init__(self, directory: Path) -> None:
        self._read = lru_cache(maxsize=16)(lambda path: _read(directory / path))
        self._head = self._read(HEAD)

    def find(self, query: str) -> list[int]:
        """The numbers of the pages to list, the best first."""
        return self.search(query).listed

    def search(self, query: str) -> Hits:
        by_term = [self._weights(term) for term in words.query_terms(query)]
        rarest = min(by_term, key=len, default={})
        scores = dict.fromkeys(rarest, 0)
        for weights in by_term:
            rarity = math.floor(100 * math.log(1 + self._head["count"] / (len(weights) + 0.5)))
            scores = {n: score + rarity * weights[n] for n, score in scores.items() if n in weights}
        ranked = sorted(scores, key=lambda number: (-scores[number], number))
        listed = [n for n in ranked if rarest[n]] or [n for n in ranked if scores[n]] or ranked[:1]
        return Hits(listed, sorted(scores.keys() - listed, key=lambda n: (-scores[n], n)))

    def page(self, number: int) -> Page:
        firsts = self._head["pages"]
        shard = bisect_right(firsts, number) - 1
        href, address, title, text = self._read(pages_path(shard))[number - firsts[shard]]
        return Page(href, title, text, address)

    def _weights(self, term: str) -> dict[int, int]:
        weights: dict[int, int] = {}
        for found, postings in self._matches(term):
            number, factor = 0, _WHOLE_WORD if found == term else 1
            for posting in map(int, postings.split(",")):
                number += posting // LEVELS
                weights[number] = max(weights.get(number, 0), factor * (posting % LEVELS))
        return weights

    def _matches(self, term: str) -> Iterator[tuple[str, str]]:
        """The term itself and longer words that begin with it, from two shards at most."""
        firsts = self._head["terms"]
        is_prefix = len(term) >= _SHORTEST_PREFIX
        shard = max(0, bisect_right(firsts, words.sort_key(term), key=words.sort_key) - 1)
        for number in range(shard, min(shard + 2, len(firsts))):
            if number == shard or (is_prefix and firsts[number].startswith(term)):
                for found, postings in self._read(terms_path(number)):
                    if found == term or (is_prefix and found.startswith(term)):
                        yield found, postings


def _read(path: Path) -> Any:
    try:
        return read_data(path)
    except (OSError, ValueError):
        raise DamagedIndex(f"{path} is missing or damaged") from None


def snippet(text: str, query: str) -> str:
    """The text around the first place that has one of the query's terms."""
    terms = set(words.query_terms(query))
    prefixes = tuple(term for term in terms if len(term) >= _SHORTEST_PREFIX)

    def is_hit(piece: str) -> bool:
        return any(term in terms or term.startswith(prefixes) for term in words.count_terms(piece))

    hits = (piece.start() for piece in _PIECE.finditer(text) if is_hit(piece[1]))
    hit = next(hits, 0)
    start = max(0, hit - _BEFORE)
    if start:
        start = max(start, text.find(" ", start, hit) + 1)
    end = start + _SNIPPET
    return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")
