"""Tells a line that was edited from one in which only a clock, a counter or a token has moved."""

from __future__ import annotations

import re
import time

from sitecopy.web import tokens
from sitecopy.web.tokens import TokenName

_DAY = 86400
_CLOCK_ERROR = 120
"""Seconds. A clock on a page may show no seconds, and the page may have taken a while to come."""

_TOKENS = tokens.any_name(*(kind for kind in TokenName if kind is not TokenName.KEY))
_UNITS = r"(?:second|sec|minute|min|hour|hr|day|week|month|year)s?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_ORDINAL = r"\d\d?(?:st|nd|rd|th)?"
_PARTS = re.compile(
    "|".join(
        (
            rf"(?P<age>\b(?:(?:about )?(?:\d+|an?) {_UNITS},? )+ago\b|\bjust now\b)",
            r"(?P<counter>\b\d[\d,.]* (?:views|hits|(?:users|guests) online)\b"
            r"|\b(?:accessed|viewed) \d[\d,.]* times|\b(?:views|hits): ?\d[\d,.]*)",
            rf"(?P<token>(?:{_TOKENS}|(?:request|trace|ray)[-_ ]?id)"
            r"\W{1,4}(?=[a-z_-]*\d)[\w+/=%-]{6,})",
            rf"(?P<date>\b{_WEEKDAY}(?:\d{{4}}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{{4}}"
            rf"|{_ORDINAL} {_MONTH} \d{{4}}|{_MONTH} {_ORDINAL},? \d{{4}}))",
            r"(?P<time>(?<![\d:])\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m\b)?)",
            r"(?P<epoch>\b1\d{9}(?:\d{3}|\.\d+)?\b)",
            r"(?P<duration>\b\d+(?:\.\d+)? ?(?:ms|s|secs?|(?:milli)?seconds|queries)\b)",
        )
    ),
    re.IGNORECASE,
)
_SAYS_NOW = re.compile(
    r"\b(?:generated|rendered|cached|page (?:served|loaded|created)) (?:at|on|in)\b"
    r"|\b(?:current|server) time\b|\btime is now\b|\bit is (?:now|currently)\b|\btoday is\b",
    re.IGNORECASE,
)


def shape(line: str) -> str:
    """Equal for two lines that differ at most in parts that may be noise."""
    return _PARTS.sub(lambda part: f"\0{part.lastgroup}", line.replace("\0", ""))


def is_noise(old: str, new: str, fetched_old: float, fetched_new: float) -> bool:
    """A date or a time is noise only if it is called the present, or kept pace with the fetches."""
    if old == new:
        return True
    if shape(old) != shape(new):
        return False
    if _SAYS_NOW.search(new):
        return True
    for before, after in zip(_PARTS.finditer(old), _PARTS.finditer(new), strict=False):
        if before[0] == after[0] or before.lastgroup in ("age", "counter", "token"):
            continue
        if not _kept_pace(before.lastgroup, before[0], after[0], fetched_old, fetched_new):
            return False
    return True


def _kept_pace(kind: str | None, old: str, new: str, then: float, now: float) -> bool:
    if kind == "date":
        return _is_day_of(old, then) and _is_day_of(new, now)
    if kind == "epoch":
        return max(abs(int(old[:10]) - then), abs(int(new[:10]) - now)) <= _CLOCK_ERROR
    if kind == "time":
        zone = _seconds(old) - then
        drift = _seconds(new) - now - zone
        return _is_near_multiple(drift, _DAY // 2) and _is_near_multiple(zone, 15 * 60)
    return False


def _is_day_of(date: str, moment: float) -> bool:
    """In any time zone."""
    numbers = set(map(int, re.findall(r"\d+", date)))
    days = (time.gmtime(moment + shift) for shift in (-_DAY / 2, 0, _DAY * 0.6))
    return any({day.tm_year, day.tm_mday} <= numbers for day in days)


def _seconds(clock: str) -> int:
    hours, minutes, seconds = [*map(int, re.findall(r"\d+", clock)), 0][:3]
    return hours * 3600 + minutes * 60 + seconds


def _is_near_multiple(seconds: float, step: int) -> bool:
    return min(seconds % step, -seconds % step) <= _CLOCK_ERROR
