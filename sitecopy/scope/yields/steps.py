"""How a link's URL differs from that of its page, and which pattern it belongs to."""

from __future__ import annotations

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from sitecopy.web import urls

_DIGIT = re.compile(r"\d")
_SUFFIX = re.compile(r"\.[a-zA-Z]{2,5}\Z")
_YEAR = re.compile(r"(?<![\da-zA-Z%])[12]\d{3}(?:[01]\d(?:[0-3]\d)?)?(?![\da-zA-Z])")
_DEEPEST = 4
_LONGEST_NAME = 40
_SLACK = 4
"""Characters by which the next value of a series may be longer or shorter."""


class StepKind(Enum):
    ONWARD = auto()
    """Only numbers change, or one is added: the next page, month or item."""
    VIEW = auto()
    """Any other change of the query or the suffix: an order, a filter, a format."""
    DEEPER = auto()
    """Into a directory below."""
    AWAY = auto()


class LinkStep(NamedTuple):
    kind: StepKind
    changed: tuple[str, ...]
    """The names of parameters, and `/N` for a segment of the path."""
    only_adds: bool = False
    """The link is its page's URL with more parameters, or with another suffix."""
    carries: bool = False
    """The link has one of its page's parameters, with the same value."""


class SplitUrl(NamedTuple):
    """A URL in parts."""

    origin: str
    segments: tuple[str, ...]
    fields: tuple[tuple[str, str], ...]

    @property
    def stem(self) -> tuple[str, ...]:
        return *self.segments[:-1], _SUFFIX.sub("", self.segments[-1])

    @property
    def repeats_a_name(self) -> bool:
        names = [each for each in self.segments if each and not each.isdecimal()]
        return len(set(names)) < len(names)


@lru_cache(maxsize=1024)
def address_of(url: str) -> SplitUrl:
    parts = urls.split(url)
    path, _, parameters = parts.path.partition(";")
    written = filter(None, re.split("[&;]", f"{parameters}&{parts.query[1:]}"))
    pairs = (field.partition("=") for field in written)
    # A field with no value is a value with no name, as in `?17`.
    fields = tuple((name, value) if sign else ("", name) for name, sign, value in pairs)
    return SplitUrl(parts.origin, tuple(path.split("/")[1:]) or ("",), fields)


def family_of(url: str) -> str:
    """The URL's path with wildcards for what names one thing among many."""
    address = address_of(url)
    *folders, file = address.segments
    first = folders[0] if folders else file if address.fields else "*"
    if _DIGIT.search(first) or len(first) > _LONGEST_NAME:
        first = "*"
    rest = ["*" if each else "" for each in address.segments[1:]]
    if len(rest) > _DEEPEST:
        rest[_DEEPEST:] = ["**"]
    path = "/".join([first, *rest])
    suffix = _SUFFIX.search(file) if path.endswith("*") else None
    return f"{address.origin}/{path}{suffix[0] if suffix else ''}"


def section_of(url: str) -> str:
    """The origin and first segment of its family, whose lists are likely to work alike."""
    return _SUFFIX.sub("", "/".join(family_of(url).split("/")[:4]))


def pattern_of(url: str) -> str:
    """As users see it."""
    return family_of(url) + "?…" * bool(address_of(url).fields)


def is_dated(url: str) -> bool:
    parts = urls.split(url)
    return _YEAR.search(parts.path + parts.query) is not None


@lru_cache(maxsize=1024)
def step_between(page: str, link: str) -> LinkStep:
    old, new = address_of(page), address_of(link)
    before, after = set(old.fields), set(new.fields)
    names = {_name(name) for name, _ in before ^ after}
    carries = any(value for _, value in before & after)
    if old.origin != new.origin:
        return LinkStep(StepKind.AWAY, ())
    if old.stem == new.stem:
        if old.segments != new.segments:
            return LinkStep(StepKind.VIEW, (".",), before <= after, carries)
        kind = StepKind.ONWARD if _only_counts(old.fields, new.fields) else StepKind.VIEW
        return LinkStep(kind, tuple(sorted(names)), before < after, carries)
    if _only_counts(_places(old), _places(new)) and len(old.segments) == len(new.segments):
        moved = {name for name, _ in set(_places(old)) ^ set(_places(new))}
        return LinkStep(StepKind.ONWARD, tuple(sorted(map(_name, moved))), carries=carries)
    folder = old.segments[:-1]
    is_deeper = len(new.segments) > len(old.segments) and new.segments[: len(folder)] == folder
    names = {_name(name) for name, _ in after}
    return LinkStep(
        StepKind.DEEPER if is_deeper else StepKind.AWAY, tuple(sorted(names)), False, carries
    )


def have_one_path(page: str, link: str) -> bool:
    return address_of(page).segments == address_of(link).segments


def is_carried_on(page: str, link: str) -> bool:
    """Whether a link to another path takes its page's parameters along, as a theme's switch is."""
    if "?" not in page or "?" not in link:
        return False
    old, new = address_of(page), address_of(link)
    return old.segments != new.segments and set(new.fields) <= set(old.fields)


def counts_down(page: str, link: str) -> bool:
    """Which way an onward step goes."""
    return _numbers(link) < _numbers(page)


def differ_in_digits(page: str, link: str) -> bool:
    return re.sub(r"[\d-]+", "", page) == re.sub(r"[\d-]+", "", link)


def is_next(page: str, link: str) -> bool:
    """Whether one number grows by one."""
    old, new = _numbers(page), _numbers(link)
    return len(old) == len(new) and [b - a for a, b in zip(old, new, strict=True) if a != b] == [1]


def _numbers(url: str) -> list[int]:
    """Years come first too, since they say more than a month or a day beside them."""
    parts = urls.split(url)
    written = parts.path + parts.query
    return [int(each[:18]) for each in (*_YEAR.findall(written), *re.findall(r"\d+", written))]


def series_of(url: str, step: LinkStep) -> str:
    """Equal for the URLs that such steps lead through. A year may change on the way."""
    kept = (
        f"{name}={value}"
        for name, value in _places(address_of(url))
        if _name(name) not in step.changed and not _YEAR.search(value)
    )
    return " ".join([*step.changed, *sorted(kept)])


def _places(address: SplitUrl) -> tuple[tuple[str, str], ...]:
    return *((f"/{n}", each) for n, each in enumerate(address.segments)), *address.fields


def _name(name: str) -> str:
    """`f[0]` and `f[1]` are one parameter."""
    return name if name.startswith("/") else re.sub(r"\d+", "0", name[:_LONGEST_NAME])


def _only_counts(old: tuple[tuple[str, str], ...], new: tuple[tuple[str, str], ...]) -> bool:
    before, after = dict(old), dict(new)
    if len(after) < len(new) or not before.keys() <= after.keys() or before == after:
        return False
    added = [after[name] for name in after.keys() - before.keys()]
    changed = [(value, after[name]) for name, value in before.items() if value != after[name]]
    return (
        len(added) <= 1
        and all(map(_DIGIT.search, added))
        and all(_DIGIT.search(a) and _DIGIT.search(b) for a, b in changed)
        and all(abs(len(a) - len(b)) <= _SLACK for a, b in changed)
    )
