"""The values of `web_archive` and `at`, and the defaults that go with them."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sitecopy.web import urls

LIVE = "none"
"""As `web_archive`: ask the site itself, even for a copy that was made from an archive."""
WAYBACK = "web.archive.org"

_WAYBACK_HOSTS = (WAYBACK, "archive.org", "www.archive.org", "wayback.archive.org", "wayback")
_INDEX_PAUSE = 2.5
"""The Wayback Machine's index takes 30 requests a minute, and clients are to keep a fifth under."""
_DATES = (
    re.compile(r"(\d{4})(\d\d)?(\d\d)?(\d\d)?(\d\d)?(\d\d)?", re.ASCII),
    re.compile(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?", re.ASCII),
)
_TIME = re.compile(r"[\d-]{8,10}[T ]\d.*", re.ASCII)
_EXPECTED = "a date such as 2009, 2009-06, 2009-06-01, 2009-06-01T12:00Z or 20090601120000"
_FIRST_YEAR = 1990
_UNITS = (timedelta(days=1), timedelta(hours=1), timedelta(minutes=1), timedelta(seconds=1))


@dataclass(frozen=True, slots=True)
class Period:
    """The seconds that a date stands for, both ends included. "2009" is a whole year."""

    first: float
    last: float

    @classmethod
    def of(cls, at: str) -> Period:
        """The present, if `at` is empty. Raises ValueError."""
        if not at:
            now = datetime.now(UTC).timestamp()
            return cls(now, now)
        if _TIME.fullmatch(at.upper()):
            moment = datetime.fromisoformat(at.upper().replace(" UTC", "Z"))
            begin = moment.replace(tzinfo=moment.tzinfo or UTC, microsecond=0)
            end = begin + timedelta(seconds=1)
        elif match := _DATES[0].fullmatch(at) or _DATES[1].fullmatch(at):
            begin, end = _ends([int(field) for field in match.groups() if field])
        else:
            raise ValueError(at)
        if begin.year < _FIRST_YEAR:
            raise ValueError(at)
        return cls(begin.timestamp(), end.timestamp() - 1)

    def distance(self, time: float) -> float:
        return max(self.first - time, time - self.last, 0)


def _ends(fields: list[int]) -> tuple[datetime, datetime]:
    year, month, day, hour, minute, second = *fields, *(0, 1, 1, 0, 0, 0)[len(fields) :]
    begin = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
    if len(fields) > 2:
        return begin, begin + _UNITS[len(fields) - 3]
    if len(fields) == 1 or month == 12:
        return begin, datetime(year + 1, 1, 1, tzinfo=UTC)
    return begin, begin.replace(month=month + 1)


def date(value: object) -> str:
    text = str(value).strip()
    try:
        Period.of(text)
    except (ValueError, OverflowError):
        raise ValueError(_EXPECTED) from None
    return text


def address(value: object) -> str:
    text = str(value).strip()
    if text.lower() in ("", LIVE):
        return text.lower()
    url = None if text.startswith((".", "/")) else urls.from_user(text)
    is_bare_word = text.isalpha() and text.lower() not in ("localhost", *_WAYBACK_HOSTS)
    if url is None or is_bare_word or not url.startswith(("http://", "https://")):
        raise ValueError(f"an archive's http or https address, such as https://{WAYBACK}/")
    parts = urls.split(url)
    if parts.authority in _WAYBACK_HOSTS:
        return f"https://{WAYBACK}{parts.path}"
    return url


def index_pause(archive: str, wait: float) -> float:
    """Between two searches. No `wait` shortens the Wayback Machine's, since that brings a block."""
    return _INDEX_PAUSE * (1 if urls.split(archive).host == WAYBACK else min(wait, 1))


def gentle_defaults(archive: str, given: Collection[str]) -> dict[str, float]:
    """An archive serves many people, and searching its index takes time."""
    wait = 1.0 if urls.split(archive).host == WAYBACK else 0.1
    defaults = {"connections": 2, "wait": wait, "timeout": 120.0}
    return {name: value for name, value in defaults.items() if name not in given}
