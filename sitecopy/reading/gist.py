"""A body's content, sorted by how much it would mean to find a piece that no other body has.

New words are news. New numbers and attributes may be, or may be a count or a token. What a page
only repeats from its own address is none, and nor is a date, which a calendar makes without end.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Set
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote_plus
from zlib import crc32

from sitecopy.reading.chance import Chance
from sitecopy.reading.content import SHOWN, hash_of, runs_in, words_in
from sitecopy.web import urls

if TYPE_CHECKING:
    from turbohtml import Document

_NUMBER = re.compile(r"\d+[a-zµ]{0,2}")
_DECIMAL = re.compile(r"\d[\d.]*")
_NO_READING = re.compile(r"[0-2]?\d|3[01]|\d{13,}")
"""A day of the month, or an id."""
_DIGIT = re.compile(r"\d")
_LETTER = re.compile(r"[^\W\d_]")
_YEAR = r"[12]\d{3}(?!\d)"
_CLOCK = r"(?:[T ]\d\d:\d\d[\d:.+Z-]*)?"
_DATE = re.compile(
    rf"(?<![\w.])(?:{_YEAR}(?:[-/.年]\d\d?){{1,2}}[月日]?{_CLOCK}"
    rf"|\d\d?([-/.])\d\d?\1\d\d(?:\d\d)?(?!\d)"
    rf"|\d\d?\.? [^\W\d]+\.? {_YEAR}|\d\d?, {_YEAR}|(?<=[^\W\d] ){_YEAR})"
)
_ATTRIBUTE = re.compile(r' ([\w:-]+)="([^"]+)"')
_ADDRESSES = frozenset(["href", "src", "action", "srcset"])
_SAYS_SOMETHING = frozenset(["alt", "title", "content"])
_CELL_END = re.compile(r'[",\t<>\n]|\\n')
_LONGEST_REMEMBERED = 400


@dataclass(slots=True)
class Gist:
    """Hashes, each in the set for its kind."""

    runs: set[int] = field(default_factory=set)
    """Of words."""
    vocabulary: set[int] = field(default_factory=set)
    rows: set[int] = field(default_factory=set)
    """Lines that are nothing but numbers, as in a table of measurements."""
    figures: set[int] = field(default_factory=set)
    """Other lines with a number."""
    statements: set[int] = field(default_factory=set)
    """Those of the figures that have words too, such as "12 mm of rain"."""
    details: set[int] = field(default_factory=set)
    """What a reader does not see: the values of attributes, and the words of scripts."""
    in_full: dict[int, int] = field(default_factory=dict)
    """For each row and figure, the hash that it has with the words of the URL left in."""
    echoes: set[int] = field(default_factory=set)
    """Runs that are no news here, though another page may have them as its own."""
    by_chance: set[str] = field(default_factory=set)
    """The URLs that it has only in the places that `chance` names."""
    labels: dict[str, str] = field(default_factory=dict)
    """What each link says, by its URL."""

    def add_text(self, lines: Iterable[str], echo: Set[str]) -> None:
        for text in lines:
            line = _recent_line(text) if len(text) < _LONGEST_REMEMBERED else _line(text)
            self.vocabulary |= line.vocabulary
            words = line.words
            if not line.numbers and echo.isdisjoint(words):
                self.runs.update(line.runs)
                continue
            last = -3
            for place, (word, run) in enumerate(zip(words, line.runs, strict=True)):
                if word in echo or word in line.numbers:
                    last = place
                (self.echoes if place - last < 3 else self.runs).add(run)
            self._add_numbers(text, line, echo)

    def add_row(self, text: str, echo: Set[str]) -> None:
        """A table's row, whose cells have been added already."""
        if _DIGIT.search(text):
            self._add_numbers(text, _line(text), echo)

    def _add_numbers(self, text: str, line: _Line, echo: Set[str]) -> None:
        if not line.numbers - echo:
            return
        is_row = line.numbers.issuperset(line.words) and len(_DECIMAL.findall(text)) > 1
        rest = hash_of(" ".join(word for word in line.words if word not in echo))
        (self.rows if is_row else self.figures).add(rest)
        self.in_full[rest] = hash_of(" ".join(line.words))
        if not line.numbers.issuperset(line.words) and not all(
            map(_NO_READING.fullmatch, line.numbers)
        ):
            self.statements.add(rest)


class _Line(NamedTuple):
    words: list[str]
    runs: tuple[int, ...]
    numbers: frozenset[str]
    vocabulary: frozenset[int]


def _line(text: str) -> _Line:
    has_digit = _DIGIT.search(text)
    text = _DATE.sub("", text) if has_digit else text
    words = words_in(text)
    numbers = frozenset(filter(_NUMBER.fullmatch, words) if has_digit else ())
    return _Line(words, runs_in(text), numbers, frozenset(map(_word_hash, set(words) - numbers)))


_recent_line = lru_cache(maxsize=512)(_line)


def of_page(source: str, url: str, base: str = "", chance: Collection[Chance] = ()) -> Gist:
    """`chance` are the places where the site's pages show something else on every request."""
    import turbohtml

    tree, gist = turbohtml.parse(source, positions=False), Gist()
    echo, site, base = _echo(url), urls.split(url).host, base or url
    gist.by_chance = {*_labels(tree, base), *_files(tree, base)} if chance else set()
    for each in chance:
        each.remove_from(tree)
    gist.labels, files = _labels(tree, base), _files(tree, base)
    gist.by_chance.difference_update(gist.labels, files)
    code = " ".join(script.text for script in tree.select("script"))
    tree.remove("script, style, template")
    gist.add_text({line for text in tree.stripped_strings for line in text.splitlines()}, echo)
    for row in tree.select("tr:not(:has(tr))"):
        gist.add_row(" ".join(row.stripped_strings), echo)
    values = (
        value
        for name, value in set(_ATTRIBUTE.findall(tree.html))
        if name in _SAYS_SOMETHING or (name not in _ADDRESSES and _DIGIT.search(value))
    )
    outside = (link for link in (*gist.labels, *files) if site not in link)
    markup = " ".join([*values, *outside, code])
    gist.details.update(map(_word_hash, set(words_in(_DATE.sub("", markup))) - echo))
    return gist


def of_data(text: str, url: str) -> Gist:
    """For a feed, JSON, CSV or plain text. Its words are cut otherwise than a page's would be, so
    only a word that is new by itself is news.
    """
    gist, echo = Gist(), _echo(url)
    lines = (line for line in text.splitlines() if not _LETTER.search(line))
    gist.add_text({*lines, *_CELL_END.split(text)}, echo)
    gist.runs = gist.vocabulary - set(map(_word_hash, echo))
    return gist


def _labels(tree: Document, base: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for link in tree.select("a[href]"):
        if url := urls.resolve(link.attr("href") or "", base):
            found.setdefault(url, ">" if "next" in (link.attr("rel") or "") else link.text.strip())
    return found


def _files(tree: Document, base: str) -> set[str]:
    shown = tree.select(SHOWN)
    addresses = (each.attr(name) for each in shown for name in ("src", "data", "data-src"))
    return {urls.resolve(address, base) or address for address in addresses if address}


def _echo(url: str) -> set[str]:
    """The words of a URL. It may carry another as a value, and write a number in its own way."""
    parts = urls.split(url)
    written = parts.path + parts.query
    once = unquote_plus(written)
    words = set(words_in(f"{written} {once} {unquote_plus(once)} {once.replace('_', ' ')}"))
    numbers = [int(word) for word in words if word.isdecimal() and len(word) < 19]
    return words | {str(number + step) for number in numbers for step in (-1, 0, 1)}


def _word_hash(word: str) -> int:
    return crc32(word.encode(errors="replace"), 1)
