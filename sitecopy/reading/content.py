"""The one measure of content: a page's runs of words and the files that it shows, as hashes.

Nothing here knows a word of any language, or which elements make a site's frame.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from zlib import crc32

from sitecopy.links import charsets
from sitecopy.util.text import UNSPACED
from sitecopy.web import urls

Runs = Counter[int]
"""One hash for each word, made from it and the two before it. A file counts as several words."""

_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_SHOWN = "img, video, audio, source, iframe, frame, embed, object"
_ADDRESSES = ("data-src", "src", "data", "srcset", "data-srcset")
_WORDS_A_FILE = 20
_WORDS_FOR_SCRIPTS = 100
_BYTES_A_WORD = 100
_BARE = 30
_LONGEST_EXCERPT = 240


@dataclass(frozen=True, slots=True)
class Substance:
    """What one body holds for a reader."""

    runs: Runs
    lines: tuple[str, ...] = ()
    """The text, a line for each paragraph."""
    code: Runs | None = None
    """A page's scripts and their data, which stand for its content if it has next to no text."""
    words: int = 0

    @property
    def is_bare(self) -> bool:
        return self.words < _BARE

    def excerpt(self, among: Collection[int]) -> str:
        """The beginning of the lines that consist mostly of these runs."""
        text = ""
        for line in self.lines:
            found = list(runs_in(line))
            if 2 * sum(run in among for run in found) > len(found):
                text += " " + line
            if len(text) > _LONGEST_EXCERPT:
                return text[1:_LONGEST_EXCERPT] + "…"
        return text[1:]


class Frame:
    """How many of a sample of a site's other pages have each run."""

    def __init__(self, pages: Iterable[Runs]) -> None:
        self._counts, self._size = Runs(), 0
        for page in pages:
            self._counts.update(page.keys())
            self._size += 1

    def __contains__(self, run: int) -> bool:
        return 3 * self._counts[run] > 2 * self._size

    def outside(self, runs: Runs) -> Runs:
        return Runs({run: count for run, count in runs.items() if run not in self})

    def nowhere_else(self, runs: Runs) -> Runs:
        """Without what only a few share too, such as the menu of one section."""
        return Runs({run: count for run, count in runs.items() if run not in self._counts})


def words_in(text: str) -> list[str]:
    """In a script without spaces, each character counts as a word."""
    return _WORD.findall(text.casefold())


def runs_in(line: str) -> Iterator[int]:
    words = ["", "", *words_in(line)]
    return map(_hash, map(" ".join, zip(words, words[1:], words[2:], strict=False)))


def of_text(text: str) -> Substance:
    lines = tuple(filter(None, (" ".join(line.split()) for line in text.splitlines())))
    runs = Runs(run for line in lines for run in runs_in(line))
    return Substance(runs, lines, words=runs.total())


def of_file(digest: str, size: int) -> Substance:
    """A file that is no text. It shares all with the same bytes, and nothing with others."""
    return Substance(+Runs({_hash(digest): -(-size // _BYTES_A_WORD)}))


def of_page(body: bytes, url: str, charset: str = "") -> Substance:
    import turbohtml  # most runs never get here

    tree = turbohtml.parse(charsets.decode(body, charset).string, positions=False)
    scripts = tree.select("script")
    code = of_text("\n".join(script.text for script in scripts)).runs
    files = [address for script in scripts if (address := script.attr("src"))]
    code.update({_hash(address): _WORDS_FOR_SCRIPTS // len(files) for address in files})
    tree.remove("script, style, template, noscript, title")
    text = of_text(tree.to_text(turbohtml.PlainText(layout="strict", bullet="")))
    for element in tree.select(_SHOWN):
        if address := next(filter(None, map(element.attr, _ADDRESSES)), None):
            text.runs[_hash(_path_of(address, url) + address.partition("?")[2])] = _WORDS_A_FILE
    # A link's query often names only the session, or the page that it is on.
    links = {_path_of(link.attr("href") or "", url) for link in tree.select("a[href], area[href]")}
    text.runs.update(map(_hash, links - {urls.split(url).path}))
    return Substance(text.runs, text.lines, code, text.words)


def _path_of(reference: str, page: str) -> str:
    url = urls.resolve(reference, page)
    return urls.split(url).path if url and "://" in url[:9] else reference


def _hash(text: str) -> int:
    return crc32(text.encode(errors="replace"))
