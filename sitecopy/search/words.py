"""Splits text into the terms of the index. scripts/words.js does the same, from `RULES`."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from operator import add

from sitecopy.util.text import UNSPACED

MOST_TERMS = 10
"""How many terms of a query count. It bounds what a query loads."""

_LONGEST = 40
# Accents, the points of Hebrew and Arabic, and invisible hints for breaking a line.
_IGNORED = "[\u00ad\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u0640\u064b-\u065f\u200c\u200d]"
# Letters that Unicode does not take apart.
_PLAIN = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i"}
_PLAIN |= {"þ": "th", "ħ": "h", "ς": "σ"}
_UNSPACED = f"[{UNSPACED}]+"
# The vowel signs of Indian scripts are no letters to Unicode.
_SIGNS = "[\u0900-\u0963\u0971-\u0dff]"

RULES = {
    "ignored": _IGNORED,
    "plain": _PLAIN,
    "unspaced": _UNSPACED,
    "signs": _SIGNS,
    "longest": _LONGEST,
    "most": MOST_TERMS,
}

_IGNORED_OR_ODD = re.compile(f"{_IGNORED}|[{''.join(_PLAIN)}]")
_RUN = re.compile(_UNSPACED)
_WORD = re.compile(rf"(?:[^\W_]+|{_SIGNS})+")


def fold(text: str) -> str:
    """In lower case and without accents."""
    if text.isascii():
        return text.lower()
    apart = unicodedata.normalize("NFKD", text).lower()
    plain = _IGNORED_OR_ODD.sub(lambda match: _PLAIN.get(match[0], ""), apart)
    return unicodedata.normalize("NFC", plain)


def count_terms(text: str) -> Counter[str]:
    """Its words. In a script without spaces: each character, and each pair of neighbours."""
    words, runs = _split(text)
    counts = Counter(words)
    for run in runs:
        counts.update(run)
        counts.update(_pairs(run))
    return counts


def query_terms(query: str) -> list[str]:
    """The terms that a page must have."""
    words, runs = _split(query)
    pairs = [pair for run in runs for pair in _pairs(run) or [run]]
    return list(dict.fromkeys(words + pairs))[:MOST_TERMS]


def sort_key(term: str) -> bytes:
    """JavaScript compares strings by their UTF-16 units."""
    return term.encode("utf-16-be")


def _split(text: str) -> tuple[list[str], list[str]]:
    folded = fold(text)
    runs = [] if folded.isascii() else _RUN.findall(folded)
    words = _WORD.findall(_RUN.sub(" ", folded) if runs else folded)
    return [word[:_LONGEST] for word in words], runs


def _pairs(run: str) -> list[str]:
    return list(map(add, run, run[1:]))
