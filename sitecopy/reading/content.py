"""The one measure of content: a page's runs of words and the files that it shows, as hashes.

Nothing here knows a word of any language, or which elements make a site's frame.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from zlib import crc32

from sitecopy.links import charsets
from sitecopy.util.text import UNSPACED
from sitecopy.web import urls

Runs = Counter[int]
"""One hash for each word, made from it and the two before it. A file counts as several words."""

_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
SHOWN = "img, video, audio, source, iframe, frame, embed, object"
_ADDRESSES = ("data-src", "src", "data", "srcset", "data-srcset")
_WORDS_A_FILE = 20
_WORDS_FOR_SCRIPTS = 100
_BYTES_A_WORD = 100
_BARE = 30
_LONGEST_REMEMBERED = 1 << 14
_LONGEST_EXCERPT = 240


@dataclass(frozen=True, slots=True)
class Substance:
    """What one body holds for a reader."""

    runs: Runs
    lines: tuple[str, ...] = ()
    """The text, a line for each paragraph."""
    words: int = 0
    inline_code: str = ""
    script_files: tuple[str, ...] = ()

    @property
    def is_bare(self) -> bool:
        return self.words < _BARE

    def with_code(self) -> Runs:
        """Also a page's scripts and their data, which stand for a text that is not there."""
        files = self.script_files
        loaded = Runs({hash_of(address): _WORDS_FOR_SCRIPTS // len(files) for address in files})
        return self.runs + of_text(self.inline_code).runs + loaded

    def excerpt(self, among: Collection[int]) -> str:
        """The beginning of the lines that consist largely of these runs."""
        text = ""
        for line in self.lines:
            found = runs_in(line)
            if 3 * sum(run in among for run in found) > len(found):
                text += " " + line
            if len(text) > _LONGEST_EXCERPT:
                return text[1:_LONGEST_EXCERPT] + "…"
        return text[1:]


class Frame:
    """The runs that most of a sample of a site's other pages have."""

    def __init__(self, pages: Iterable[Runs]) -> None:
        counts, size = Runs(), 0
        for page in pages:
            counts.update(page.keys())
            size += 1
        self._anywhere = counts.keys()
        self._runs = {run for run, count in counts.items() if 3 * count > 2 * size}

    def __contains__(self, run: int) -> bool:
        return run in self._runs

    def outside(self, runs: Runs) -> Runs:
        return _without(runs, runs.keys() & self._runs)

    def nowhere_else(self, runs: Runs) -> Runs:
        """Without what only a few share too, such as the menu of one section."""
        return _without(runs, runs.keys() & self._anywhere)


def less(runs: Runs, others: Runs) -> Runs:
    """As `runs - others`, which is slow for two versions that have most in common."""
    unequal = runs.items() - others.items()
    return Runs({run: n for run, count in unequal if (n := count - others.get(run, 0)) > 0})


def shared(runs: Runs, others: Runs) -> int:
    """How many words the two have in common."""
    common = runs.keys() & others.keys()
    return sum(map(min, map(runs.__getitem__, common), map(others.__getitem__, common)))


def _without(runs: Runs, keys: Iterable[int]) -> Runs:
    left = runs.copy()
    for key in keys:
        left.pop(key)
    return left


def words_in(text: str) -> list[str]:
    """In a script without spaces, each character counts as a word."""
    return _WORD.findall(text.casefold())


def runs_in(line: str) -> tuple[int, ...]:
    # Most lines come again at once: in the page's other version, or in the frame of the next.
    return _recent_runs(line) if len(line) < _LONGEST_REMEMBERED else _runs(line)


def _runs(line: str) -> tuple[int, ...]:
    words = [b"", b"", *" ".join(words_in(line)).encode(errors="replace").split()]
    return tuple(map(crc32, map(b" ".join, zip(words, words[1:], words[2:], strict=False))))


_recent_runs = lru_cache(maxsize=512)(_runs)


def of_text(text: str) -> Substance:
    lines = tuple(filter(None, (" ".join(line.split()) for line in text.splitlines())))
    runs = Runs(chain.from_iterable(map(runs_in, lines)))
    return Substance(runs, lines, words=runs.total())


def of_file(digest: str, size: int) -> Substance:
    """A file that is no text. It shares all with the same bytes, and nothing with others."""
    return Substance(+Runs({hash_of(digest): -(-size // _BYTES_A_WORD)}))


def of_page(body: bytes, url: str, charset: str = "") -> Substance:
    import turbohtml

    tree = turbohtml.parse(charsets.decode(body, charset).string, positions=False)
    scripts = tree.select("script")
    inline = "\n".join(script.text for script in scripts)
    files = [address for script in scripts if (address := script.attr("src"))]
    tree.remove("script, style, template, noscript, title")
    text = of_text(tree.to_text(turbohtml.PlainText(layout="strict", bullet="")))
    shown = (next(filter(None, map(each.attr, _ADDRESSES)), "") for each in tree.select(SHOWN))
    for address in set(shown) - {""}:
        # A file's query is often a clock or a signature, so it counts for two words only.
        text.runs[hash_of(f"file {_path_of(address, url)}")] += _WORDS_A_FILE
        text.runs.update(map(hash_of, 2 * address.split("?", 1)[1:]))
    # A link's query often names only the session, or the page that it is on.
    links = {_path_of(link.attr("href") or "", url) for link in tree.select("a[href], area[href]")}
    text.runs.update(map(hash_of, links - {urls.split(url).path}))
    return Substance(text.runs, text.lines, text.words, inline, tuple(files))


def _path_of(reference: str, page: str) -> str:
    url = urls.resolve(reference, page)
    return urls.split(url).path if url and "://" in url[:9] else reference


def hash_of(text: str) -> int:
    return crc32(text.encode(errors="replace"))
