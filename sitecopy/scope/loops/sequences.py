"""Calendars and page numbers that go on for ever, with nothing on their pages."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise
from urllib.parse import unquote

from sitecopy.frontier.base import Memo
from sitecopy.scope.loops import markup, stamps
from sitecopy.scope.loops.markup import Markup
from sitecopy.scope.loops.model import Observation, print_of
from sitecopy.scope.loops.notes import AliasLeads, Notes, cut
from sitecopy.site.refusal import Refusal
from sitecopy.web import urls
from sitecopy.web.documents import Link, Role


class SequenceKind(StrEnum):
    """What a page that says nothing new looks like."""

    EMPTY = "empty"
    IDENTICAL = "identical"
    DATED = "dated"
    NUMBERED = "numbered"


_PATIENCE = {
    SequenceKind.EMPTY: 120,
    SequenceKind.IDENTICAL: 500,
    SequenceKind.DATED: 1000,
    SequenceKind.NUMBERED: 5000,
}
"""How many such pages of one pattern may come in a row."""
_MOST_PATIENCE = max(_PATIENCE.values())
_REMEMBERED_PRINTS = 24
_LONGEST_EMPTY_TEXT = 8000
_SMALL_PAGE = 16 << 10
_NEARBY_YEARS = 12

_NUMBER = re.compile(r"([0-9]{1,20})")
_MONTH = (
    r"(?:jan|feb|f[eé]v|m[aä]r|a[pbv]r|ma[iy]|ju[nil]|aug|ago|ao[uû]|sep|o[ck]t|nov|d[eéi][cz]|ene)"
    r"(?:uary?|ruary?|ch|il|e|y|ust|tember|ober|ember|i|z|vier|rier|s|n|llet|t|i?embre|[ou]bre"
    r"|ro|rero|zo|o|io|sto|tiembre)?"
)
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
_DATE = re.compile(
    r"\b(?:\d{1,6}[-/.]\d\d?[-/.]\d{1,4}|\d{4,6}[-/]\d\d?|\d\d?/(?:\d{4}|\d\d?)"
    rf"|(?:\d\d?(?:st|nd|rd|th|\.)? )?{_MONTH}\b\.?(?: \d\d?(?:st|nd|rd|th)?\b)?(?:,? \d{{3,6}})?"
    rf"|{_WEEKDAY}|week \d\d?|(?P<year>\d{{4}})|(?P<days>\d\d?(?: \d\d?){{6,}}))\b"
    r"|\d{1,4} ?[年月日]"
)
_DATED_TEXT = re.compile(rf"\b\d{{4}}[-/]\d\d?\b|\b{_MONTH}\.? (?:\d\d?,? )?\d{{4}}\b|\d{{4}} ?年")
_DAY_LABEL = re.compile(r"(?:day|date|week|month)\W{0,3}$")
_VERSION = re.compile(r"(?<![\d.])\d\d?\.\d\d?(?!\.?\d)")
_YEAR = re.compile(r"\d{4}")
_DATED_URL = re.compile(
    r"calend|kalend|agenda|(?<![a-z])(?:cal|year|month|week|day|date)(?![a-z])"
    r"|(?<!\d)[12]\d{3}(?:[-/]\d\d?(?!\d)|&\w+=\d\d?(?!\d))"
)
_SAYS_EMPTY = re.compile(
    r" (?:(?:no|keine|aucun) (?:\w+ )?"
    r"(?:events?|entries|items|results?|posts|appointments|termine)\b"
    r"|nothing (?:\w+ )?(?:here|found|scheduled|planned|on|this|today)\b)"
)
_VARYING = re.compile(rf"(?<=[=/])-\d+|\d+|(?<![a-z]){_MONTH}(?![a-z])", re.IGNORECASE)


@lru_cache(maxsize=4096)
def pattern(url: str) -> str:
    """The URL without tokens, and with * for its numbers and months."""
    parts = urls.split(_without_tokens(url))
    return parts.origin + _VARYING.sub("*", parts.path + parts.query)


def may_be_in_sequence(url: str, size: int, links: Sequence[str]) -> bool:
    """A page that leads to no other number may still be an empty day that a month links to."""
    if "*" not in pattern(url):
        return False
    if size <= _SMALL_PAGE or urls.split(url).query or _DATED_URL.search(url.lower()):
        return True
    if _VERSION.search(urls.split(url).path):
        return False  # nobody counts up for ever in version numbers, and large pages are costly
    return any(link != url and pattern(link) == pattern(url) for link in links)


def prints(url: str, page: Markup, links: Sequence[Link]) -> tuple[str, str, SequenceKind]:
    """`Prints.undated`, `Prints.tokens` and `Prints.sequence`."""
    parts, own = urls.split(url), _numbers(url)
    near = {str(number + step).lstrip("0") for number in own for step in (-1, 0, 1)}

    def unnumbered(source: str) -> str:
        pieces = _NUMBER.split(source)
        pieces[1::2] = ["*" if digits.lstrip("0") in near else digits for digits in pieces[1::2]]
        return "".join(pieces)

    # What the page embeds, or links to on other hosts, counts as it is. Where its other links
    # lead is seen when they are fetched.
    site = parts.origin + "/"
    exact, onward = [], []
    for link in links:
        if link.role in (Role.ASSET, Role.FRAME) and not _is_stamped_alike(url, link.url):
            exact.append(stamps.without_evident(link.url))
        elif link.url.startswith(site):
            onward.append(_without_tokens(link.url))
        elif parts.host in (query := urls.split(link.url).query) or _DATED_URL.search(query):
            exact.append(pattern(link.url))  # "share this page", "add to your calendar"
        else:
            exact.append(link.url)

    text = page.text.lower()
    is_dated = _DATED_URL.search(unquote(parts.path + parts.query).lower()) or (
        _YEAR.search(text, 0, 300) and _DATED_TEXT.search(text, 0, 300)
    )
    undate = _date_remover(text, own) if is_dated else None

    def blind(text: str, tags: str) -> tuple[str, str]:
        if undate is None:
            return unnumbered(text), unnumbered(tags)
        cells = unnumbered(_NUMBER.sub(_unless_day, undate(tags.lower()))).split("\n")
        return re.sub(r"[-*, ]+", " ", unnumbered(undate(text))), "\n".join(sorted(set(cells)))

    plain = markup.untimed(text), markup.untokened(page.tags)
    content = blind(*plain)
    if is_dated:
        targets = "\n".join(sorted(set(map(pattern, onward))))
        leads_on = any(pattern(link) != pattern(url) and own & _numbers(link) for link in onward)
        kind = SequenceKind.DATED if leads_on else SequenceKind.EMPTY
    else:
        targets = unnumbered("\n".join(onward).replace(parts.origin, ""))
        kind = SequenceKind.IDENTICAL if content == plain and parts.query else SequenceKind.NUMBERED
    undated = print_of(*content, targets, *exact)
    if len(text) <= _LONGEST_EMPTY_TEXT and _SAYS_EMPTY.search(f" {text}"):
        return undated, "", SequenceKind.EMPTY
    return undated, "" if plain == (text, page.tags) else print_of(*blind(text, page.tags)), kind


def _is_stamped_alike(url: str, link: str) -> bool:
    names = stamps.split(url).names
    return bool(names and names & stamps.split(link).names)


def _without_tokens(url: str) -> str:
    """A plain number stays: it may be the one that counts up."""
    if found := stamps.split(url).stamps:
        names = frozenset(
            s.name for s in found if s.is_clock or s.has_session_name or not s.value.isdecimal()
        )
        return stamps.split(url, names).form
    return url


def _numbers(url: str) -> set[int]:
    parts = urls.split(_without_tokens(url))
    return set(map(int, _NUMBER.findall(unquote(parts.path + parts.query))))


def _unless_day(number: re.Match[str]) -> str:
    """The cells of a month's grid are marked with their days."""
    is_day = _DAY_LABEL.search(number.string, max(number.start() - 8, 0), number.start())
    return "*" if is_day else number[0]


def _date_remover(text: str, own: set[int]) -> Callable[[str], str]:
    """Numbers that only look like a year, or like the days of a month, are data and stay."""
    stated = _DATED_TEXT.search(text)
    years = {n for n in own if 100 <= n < 10_000}
    years.update(map(int, _YEAR.findall(stated[0] if stated else "")))

    def unless_data(date: re.Match[str]) -> str:
        if date["year"] and years:
            is_near = any(abs(int(date["year"]) - year) <= _NEARBY_YEARS for year in years)
            return "*" if is_near else date[0]
        if date["days"]:
            days = list(map(int, date["days"].split()))
            steps = sum(later == day + 1 for day, later in pairwise(days))
            return "*" if steps * 2 >= len(days) else date[0]
        return "*"

    return lambda source: _DATE.sub(unless_data, source)


@dataclass(frozen=True)
class _Run:
    """The latest pages of one pattern."""

    left: int = _MOST_PATIENCE
    """How many more may say nothing new."""
    recent: tuple[str, ...] = ()
    left_but_for_tokens: int = _MOST_PATIENCE
    recent_tokens: tuple[str, ...] = ()


class SequenceGuard:
    """Counts the pages of a URL pattern that neither say nor lead to anything new."""

    def __init__(self, memo: Memo) -> None:
        self._runs = Notes(memo, "run", _Run)
        self._leads = AliasLeads(memo, "run-lead")

    def observe(self, seen: Observation) -> bool:
        """Whether the page says nothing new."""
        prints = seen.prints
        # An empty calendar exports a different empty file for each date.
        is_export = seen.media_type.endswith(("/calendar", "/rss+xml", "/atom+xml"))
        content = seen.media_type if is_export else prints.undated or prints.unstamped
        if key := self._leads.news_for(seen.url, content or seen.digest):
            run = self._runs.get(key)
            self._runs.put(key, _Run(recent=run.recent, recent_tokens=run.recent_tokens))
        if not prints.undated:
            return False
        key = pattern(seen.url)
        run = self._runs.get(key)
        tokens = run.recent_tokens
        has_new_tokens = bool(prints.tokens) and prints.tokens not in tokens
        if has_new_tokens:
            tokens = (prints.tokens, *tokens)[:_REMEMBERED_PRINTS]
        if prints.undated not in run.recent:
            recent = (prints.undated, *run.recent)[:_REMEMBERED_PRINTS]
            self._runs.put(key, _Run(recent=recent, recent_tokens=tokens))
            return False
        patience = _PATIENCE[SequenceKind(prints.sequence)]
        left = _MOST_PATIENCE if has_new_tokens else min(run.left, patience) - 1
        self._runs.put(key, _Run(left, run.recent, run.left_but_for_tokens - 1, tokens))
        self._leads.watch((link.url for link in seen.links if pattern(link.url) != key), key)
        return True

    def judge(self, link: str) -> Refusal | None:
        """For a link on a page that says nothing new."""
        if "*" in (key := pattern(link)):
            run = self._runs.get(key)
            if min(run.left, run.left_but_for_tokens) <= 0:
                return cut(f"{key} goes on with nothing new")
        return None
