"""Builds the search page and its index. docs/internals/search-index.md describes the files.

write_files(site / "_sitecopy", search_files(pages, home="../../"))
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import chain, repeat

from sitecopy.search import words
from sitecopy.search.files import File, data_file, script
from sitecopy.search.postings import LEVELS, Postings
from sitecopy.util import templates

DIRECTORY = "search"
PAGE = f"{DIRECTORY}/index.html"
HEAD = f"{DIRECTORY}/head.js"

_SHARD_BYTES = 32 << 10
_SNIPPET_BYTES = 40 << 10
"""How much of a page's text is kept for snippets. All of it is searched."""
_LONGEST_TITLE = 200

# BM25, with a fixed usual length so that a page can be weighed before the others have been read.
_K1, _B, _USUAL_LENGTH = 1.2, 0.75, 500
_FOR_TITLE = 20
"""The part of a weight that only a term in the title gets."""


class LineKind(Enum):
    """A term that a page has in no line of its own gets the weight 0."""

    OWN = auto()
    QUOTED = auto()
    """From a page that this one lists, or a label that most pages have."""
    UNSHOWN = auto()
    """The frame, or text that only a script can show. It is in no snippet."""


@dataclass(frozen=True, slots=True)
class Page:
    """One page to be found."""

    href: str
    """As a link on the search page has it: absolute, or relative to `search/`."""
    title: str
    text: str
    address: str = ""
    """Shown under the title."""
    kinds: tuple[LineKind, ...] = ()
    """For each line of the text. Any further lines are the page's own."""
    known: frozenset[str] = frozenset()
    """The terms of the page that this one is another view of. They get the weight 0."""

    def text_of(self, *wanted: LineKind) -> str:
        lines = zip(self.text.split("\n"), chain(self.kinds, repeat(LineKind.OWN)), strict=False)
        return "\n".join(line for line, kind in lines if kind in wanted)


def terms_path(number: int) -> str:
    return f"{DIRECTORY}/terms/{number}.js"


def pages_path(number: int) -> str:
    return f"{DIRECTORY}/pages/{number}.js"


def search_files(pages: Iterable[Page], *, home: str) -> Iterator[File]:
    """The same pages give the same bytes. `home` is the href of the site's front page."""
    first_pages: list[int] = []
    first_terms: list[str] = []
    count = 0
    with Postings() as postings:
        for rows in _shards(_page_rows(pages, postings)):
            yield data_file(pages_path(len(first_pages)), rows)
            first_pages.append(count)
            count += len(rows)
        for rows in _shards(_term_rows(postings)):
            yield data_file(terms_path(len(first_terms)), rows)
            first_terms.append(str(rows[0][0]))
    head = {"count": count, "pages": first_pages, "terms": first_terms, "rules": words.RULES}
    yield data_file(HEAD, head)
    yield File(f"{DIRECTORY}/search.js", script("load", "words", "query", "results").encode())
    yield File(PAGE, templates.render("search/templates/search.html", home=home).encode())


def whole_index(pages: Iterable[Page]) -> dict[str, object]:
    """The index in one piece and with no snippets, for a document that holds it itself."""
    listed = []
    with Postings() as postings:
        for number, page in enumerate(pages):
            postings.add(number, _weights(page))
            listed.append((page.href, page.address, page.title[:_LONGEST_TITLE]))
        terms = [row for row, _ in _term_rows(postings)]
    head = {"count": len(listed), "terms": [""], "rules": words.RULES}
    return {"pages": listed, "files": {"head.js": head, "terms/0.js": terms}}


_Row = tuple[object, ...]


def _page_rows(pages: Iterable[Page], postings: Postings) -> Iterator[tuple[_Row, int]]:
    for number, page in enumerate(pages):
        postings.add(number, _weights(page))
        shown = page.text_of(LineKind.OWN, LineKind.QUOTED)
        kept = " ".join(shown.split()).encode(errors="replace")[:_SNIPPET_BYTES]
        title = page.title[:_LONGEST_TITLE]
        size = len(kept) + len(page.href) + len(page.address) + len(title)
        yield (page.href, page.address, title, kept.decode(errors="ignore")), size


def _term_rows(postings: Postings) -> Iterator[tuple[_Row, int]]:
    for term, numbers in postings.in_order():
        text = ",".join(map(str, numbers))
        yield (term, text), len(term.encode()) + len(text) + len('["",""],')


def _shards(sized_rows: Iterable[tuple[_Row, int]]) -> Iterator[list[_Row]]:
    """A shard is larger than the limit only if it has a single row."""
    shard: list[_Row] = []
    total = 0
    for row, size in sized_rows:
        if shard and total + size > _SHARD_BYTES:
            yield shard
            shard, total = [], 0
        shard.append(row)
        total += size
    if shard:
        yield shard


def _weights(page: Page) -> dict[str, int]:
    counts = words.count_terms(page.text_of(LineKind.OWN))
    damping = _K1 * (1 - _B + _B * counts.total() / _USUAL_LENGTH)
    most = LEVELS - 1 - _FOR_TITLE
    by_count = {n: math.ceil(most * n / (n + damping)) for n in set(counts.values())}
    weights = {term: by_count[n] for term, n in counts.items()}
    for term in words.count_terms(page.title):
        weights[term] = weights.get(term, 1) + _FOR_TITLE
    weights |= dict.fromkeys(weights.keys() & page.known, 0)
    repeated = words.count_terms(page.text_of(LineKind.QUOTED, LineKind.UNSHOWN))
    return dict.fromkeys(repeated, 0) | weights
