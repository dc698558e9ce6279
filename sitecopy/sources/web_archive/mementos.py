"""An archive's captures of one URL, and the order in which to try them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from urllib.parse import unquote

from sitecopy.config.web_archives import Period
from sitecopy.sources.web_archive.session_ids import without_session
from sitecopy.web import urls

UNKNOWN = 0
"""The status of a revisit, or of a capture from an index that gives none."""

_KEPT = 4
"""Of each spelling of a URL, this many good captures, as many redirects and as many errors."""
_DAY = 86400
_SLASHES = re.compile("//+")
_WWW = re.compile(r"^www\d*\.")


@dataclass(frozen=True, slots=True)
class Memento:
    """One capture, as an index lists it."""

    url: str
    """The original URL."""
    time: float
    address: str
    """Where the archive has its bytes."""
    status: int = UNKNOWN
    media_type: str = ""
    digest: str = ""

    @property
    def is_good(self) -> bool:
        return self.status in (UNKNOWN, 200, 203)

    @property
    def is_redirect(self) -> bool:
        return self.status in (301, 302, 303, 307, 308)


def day(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d}"


def server_of(url: str) -> str:
    """Archives take http and https, with www or without, for one server."""
    return _WWW.sub("", urls.split(url).authority)


def place_of(url: str) -> str:
    """Equal for the spellings of a URL that any server would take for one."""
    parts = urls.split(url)
    return server_of(url) + unquote(parts.path.rstrip("/") + parts.query.rstrip("?"), "latin-1")


def key_of(url: str) -> str:
    """Equal for the URLs that an index files together.

    It ignores case, session ids, the order of parameters, and doubled slashes and escapes.
    """
    path, _, query = unquote(place_of(without_session(url)), "latin-1").lower().partition("?")
    return f"{_SLASHES.sub('/', path)}?{'&'.join(sorted(filter(None, query.split('&'))))}"


class Shortlist:
    """The captures under one key that are worth trying, of however many the index lists."""

    __slots__ = (
        "_groups",
        "_period",
        "_statuses",
        "has_dropped",
        "is_listed",
        "is_sid_a_name",
        "withheld",
    )

    def __init__(self, period: Period, *, is_listed: bool = False) -> None:
        """With `is_listed`, it is from the site's list, and so found again with no session id."""
        self.is_listed = is_listed
        self._period = period
        self._statuses: dict[str, int] = {}
        """By digest, for the revisits of redirects and errors, which come later in an index."""
        self._groups: dict[tuple[str, bool, bool], list[Memento]] = {}
        self.has_dropped = False
        """The index has more good captures than these."""
        self.is_sid_a_name = False
        """What the index takes for a session id tells these pages apart."""
        self.withheld = ""
        """Why the index will not say what it has."""

    @property
    def mementos(self) -> list[Memento]:
        return [one for group in self._groups.values() for one in group]

    def add(self, new: Memento) -> None:
        if new.status == UNKNOWN:
            new = replace(new, status=self._statuses.get(new.digest, UNKNOWN))
        elif new.is_good:
            self._statuses.pop(new.digest, None)
        elif new.digest:
            self._statuses[new.digest] = new.status
        rivals = self._groups.setdefault(_group(new), [])
        if all(old.time != new.time for old in rivals):
            rivals.append(new)
            if len(rivals) > _KEPT:
                rivals.remove(max(rivals, key=self._nearness))
                self.has_dropped |= new.is_good

    def name_for(self, url: str) -> str:
        """The URL under which a capture of this one belongs in the copy."""
        return self._spelling(url) if self.is_listed else url

    def _spelling(self, url: str) -> str:
        """All the sessions of one URL count as one spelling."""
        return url if self.is_sid_a_name else without_session(url)

    def for_url(self, url: str) -> list[Memento]:
        """Nearest first, and errors last."""
        name, fitting = self._spelling(url), self.mementos
        place = place_of(name)
        own = [one for one in fitting if place_of(self._spelling(one.url)) == place]
        # Where /Page and /page were both captured, they may be two pages.
        if self.is_sid_a_name or any(one.is_good for one in own):
            fitting = own

        def rank(one: Memento) -> tuple[bool, float, float]:
            distance, age = self._nearness(one)
            # A crawler that is sent from one spelling to another captures both within moments.
            is_same = self._spelling(one.url) == name
            handicap = 2 * _DAY if one.is_redirect else 0 if is_same else _DAY
            return not (one.is_good or one.is_redirect), distance + handicap, age

        ranked: list[Memento] = []
        taken: Counter[tuple[str, bool, bool]] = Counter()
        for one in sorted(fitting, key=rank):
            taken[group := (self._spelling(one.url), one.is_good, one.is_redirect)] += 1
            if taken[group] <= 2 * _KEPT:
                ranked.append(one)
        return ranked

    def pages(self) -> list[list[Memento]]:
        """For each different URL, its good captures under its name, nearest first."""
        places: defaultdict[str, list[Memento]] = defaultdict(list)
        for one in sorted(self.mementos, key=self._nearness):
            if one.is_good:
                name = self.name_for(one.url)
                places[place_of(name)].append(one if name == one.url else replace(one, url=name))
        return list(places.values())

    def _nearness(self, one: Memento) -> tuple[float, float]:
        return self._period.distance(one.time), abs(self._period.last - one.time)


def _group(one: Memento) -> tuple[str, bool, bool]:
    return one.url, one.is_good, one.is_redirect
