"""A URL's pattern: the URL with a wildcard for each part that says which thing is meant.

`/notes/7/delete?from=list` has the pattern `/notes/*/delete?from=list`.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from sitecopy.web import urls

WILDCARD = "*"

_SEPARATOR = re.compile(r"([/?&;=])")
_PLAIN_WORD = re.compile(r"[a-zA-Z_.-]{0,24}")
_ANY_PART = "[^/?&;=]*"


def parts_of(url: str) -> list[str]:
    """Its origin, and then separators and the parts between them in turn."""
    split = urls.split(url)
    return [split.origin, *_SEPARATOR.split(split.path + split.query)[1:]]


def shape_of(url: str) -> tuple[str, ...]:
    """Equal for URLs whose parts correspond: they have the same separators and parameters."""
    parts = parts_of(url)
    variable = set(_variable_places(parts))
    return tuple(WILDCARD if place in variable else part for place, part in enumerate(parts))


def pattern_of(url: str, siblings: Collection[str] = (), subject: str = "") -> str:
    """`siblings` are URLs of its shape that do the same to other things. `subject` is the name of
    the thing that the linking page is about.
    """
    parts = parts_of(url)
    places = _variable_places(parts)
    variable = [place for place in places if _is_id(parts[place], is_value=parts[place - 1] == "=")]
    others = [parts_of(each) for each in siblings]
    named = [place for place in places if subject and parts[place] == subject]
    differing = [place for place in places if any(each[place] != parts[place] for each in others)]
    # With a number for the row, the words that differ are more likely two verbs than two names.
    for place in {*named, *(variable or differing)}:
        parts[place] = WILDCARD
    return "".join(parts)


def has_wildcard(pattern: str) -> bool:
    return WILDCARD in parts_of(pattern)


def as_expression(pattern: str) -> str:
    """A regular expression for the path and query of its URLs."""
    parts = parts_of(pattern)[1:]
    return "".join(_ANY_PART if part == WILDCARD else _escaped(part) for part in parts) + "$"


def matches(pattern: str, url: str) -> bool:
    wanted, parts = parts_of(pattern), parts_of(url)
    return len(wanted) == len(parts) and all(
        want in (WILDCARD, part) for want, part in zip(wanted, parts, strict=True)
    )


def shown(pattern: str) -> str:
    """Without its origin."""
    return "".join(parts_of(pattern)[1:])


def _is_id(part: str, *, is_value: bool) -> bool:
    return not _PLAIN_WORD.fullmatch(part) if is_value else any(map(str.isdigit, part))


def _variable_places(parts: Sequence[str]) -> list[int]:
    """The segments of the path and the values in the query, but not its names."""
    return [place for place in range(2, len(parts), 2) if parts[place - 1] in "/="]


def _escaped(part: str) -> str:
    return re.sub(r"([.?*+^$|(){}\[\]\\])", r"\\\1", part)
