"""What the title of a column says about it."""

from __future__ import annotations

import re
from enum import IntEnum

_URL = r"ur[li]s?"
_SYNONYM = (
    r"(?:hyper|perma|web)?links?|(?:web)?address(?:es)?|href|loc|"
    r"(?:web)?adressen?|liens?|enlaces?|direcci[oó]n|indirizzo|endereço|ссылка|адрес|网址|链接"
)
_LOOSE = r"(?:web|home)?(?:pages?|sites?|seiten?)|domains?|hosts?|location|p[aá]ginas?"
_OF_SOMETHING_ELSE = re.compile(
    r"\b(?:image|img|icon|favicon|thumbnail|cover|logo|referr?er|referring|parent|canonical|"
    r"redirect|e ?mail|ip|title|text|count|type|status|id)\b"
)
_LOCAL_NAME = re.compile(r"(?:local|output) ?(?:name|file|path|file ?name)|file ?name|save as")
_PERHAPS_LOCAL_NAME = re.compile(r"name|file|local|output|path|target|dest(?:ination)?")


class Rank(IntEnum):
    """How surely a title names the column of URLs."""

    NONE = 0
    LOOSE = 1
    """Page, Web site"""
    PART = 2
    """Page URL"""
    SYNONYM = 3
    """Address"""
    URL = 4


def rank(title: str) -> Rank:
    words = _words(title)
    if re.fullmatch(_URL, words):
        return Rank.URL
    if re.fullmatch(_SYNONYM, words):
        return Rank.SYNONYM
    if len(words) > 40 or _OF_SOMETHING_ELSE.search(words):
        return Rank.LOOSE if re.match(rf"{_URL} ", words) else Rank.NONE
    if re.search(rf"\b(?:{_URL}|{_SYNONYM})\b", words):
        return Rank.PART
    return Rank.LOOSE if re.search(rf"\b(?:{_LOOSE})$", words) else Rank.NONE


def is_local_name(title: str) -> bool:
    return bool(_LOCAL_NAME.fullmatch(_words(title)))


def may_be_local_name(title: str) -> bool:
    """Such a title is over file names in one table, and over the titles of pages in the next."""
    return bool(_PERHAPS_LOCAL_NAME.fullmatch(_words(title)))


def _words(title: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title[:200])
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))
