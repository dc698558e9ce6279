"""Links stamped with a session id or a clock, which give every page endless names.

A stamp looks just like an id. What gives it away is that the same page, fetched again, has new
values in its links, and that those lead to the same pages as before.
"""

from __future__ import annotations

import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from sitecopy.frontier.base import Memo
from sitecopy.scope.loops import markup, stamps
from sitecopy.scope.loops.model import Observation, print_of
from sitecopy.scope.loops.notes import Holds, Notes, cut
from sitecopy.scope.loops.stamps import Stamped
from sitecopy.site.refusal import Refusal
from sitecopy.web import urls
from sitecopy.web.documents import Link, Role

_WITNESSES = 3
"""So many other pages that renew the same stamp show at once that it is a session's."""
_ALIKE_WITH_A_WITNESS = 12
_ALIKE_ALONE = 120
_ALIKE_BUT_FOR_TOKENS = 1000
_MOST_FETCHES = 20
"""Of a page that differs each time, once its stamp is known to be made up."""
_CLOCK_DRIFT = 10
_LIST_LENGTH = 10
"""So many values for one address, on another page, are a list of ids."""

_PARAMETER = re.compile(r"""(?<==)[^&;"'\s<>#?\\]+""")
_LONG_VALUE = re.compile(r"\(S\(\w+\)\)|[\w.%-]{8,}")


def unstamped(url: str, source: str, links: Sequence[Link]) -> str:
    """The source without the stamps of its links. `SessionGuard` compares those by themselves."""
    found = {stamp for link in _stamped_links(url, links) for stamp in stamps.split(link).stamps}
    own = stamps.split(url).stamps
    found.update(stamp for stamp in own if stamp.is_platform_session)
    # An id that the page repeats outside its links is what the page is about.
    ids = {stamp.value for stamp in own if not stamp.is_platform_session}
    anywhere = {stamp.value for stamp in found} - ids
    written = {f"{stamp.name}={stamp.value}" for stamp in found}
    lengths = {len(stamp.name) + 1 for stamp in found}

    def parameter(value: re.Match[str]) -> str:
        start, end = value.span()
        is_stamp = any(source[max(start - n, 0) : end] in written for n in lengths)
        return "*" if is_stamp else value[0]

    rest = _PARAMETER.sub(parameter, source)
    return _LONG_VALUE.sub(lambda word: "*" if word[0].strip(".") in anywhere else word[0], rest)


def prints(url: str, source: str, links: Sequence[Link]) -> tuple[str, str]:
    """`Prints.unstamped` and `Prints.untokened`, from what `unstamped` gave."""
    stamped = set(_stamped_links(url, links))
    own = {stamp.value for stamp in stamps.split(url).stamps}
    targets = {
        stamps.split(link.url).form if link.url in stamped else link.url
        for link in links
        if link.role is not Role.INERT
    }
    # Links to other hosts may pass the page's own address on.
    if own:
        site = urls.split(url).host
        targets = {link for link in targets if site not in urls.split(link).query}
    return print_of(source), print_of(markup.untokened(source), *sorted(targets))


def _stamped_links(url: str, links: Iterable[Link]) -> list[str]:
    site = urls.split(url).origin + "/"
    return [
        link.url for link in links if link.url.startswith(site) and stamps.split(link.url).stamps
    ]


@dataclass(frozen=True)
class _Form:
    """What the URLs that differ only in their stamps have given."""

    fetched: int = 0
    first: str = ""
    """The URL that stands for the others."""
    content: str = ""
    untokened: str = ""
    differs: bool = False
    differs_beyond_tokens: bool = False
    is_file: bool = False
    renews: tuple[str, ...] = ()
    """The stamps to which its page gives values other than its own, in links to pages."""
    has_bare_url: bool = False
    """It was also fetched with no stamp."""
    clock_lead: float | None = None
    """How far the times in its first page's links were ahead of our clock."""


@dataclass(frozen=True)
class _FirstLinks:
    urls: tuple[str, ...] = ()


class SessionGuard:
    """Learns, for each address by itself, which of its parameters the server makes up."""

    def __init__(self, memo: Memo, holds: Holds) -> None:
        self._memo = memo
        self._holds = holds
        self._forms = Notes(memo, "stamped", _Form)
        self._first_links = Notes(memo, "stamped-links", _FirstLinks)

    def observe(self, seen: Observation) -> str:
        """Gives an earlier URL, if this is shown to be the same page."""
        readings = stamps.readings(seen.url)
        if not readings and seen.prints.unstamped:
            readings = [Stamped(seen.url, ())]
        if seen.prints.unstamped:
            self._note_lists(seen)
        found = [self._observe_as(reading, seen) for reading in readings]
        return next(filter(None, found), "")

    def judge(self, url: str) -> Refusal | None:
        for reading in stamps.readings(url):
            form = self._forms.get(reading.form)
            if form.fetched < 2 or form.first == url:
                continue
            is_spent = form.fetched >= _MOST_FETCHES
            is_evident = all(s.is_clock or s.is_platform_session for s in reading.stamps)
            is_same_file = form.is_file and is_spent and is_evident and not form.differs
            if not (is_same_file or self._is_made_up(reading)):
                continue
            names = {"the path" if n.startswith("/") else n or "the query" for n in reading.names}
            reason = (
                f"{urls.split(url).host} stamps its links with a session or clock "
                f"({', '.join(sorted(names))})"
            )
            if not form.differs and self._holds(form.first):
                return cut(reason, same_as=form.first)
            if is_spent:
                return cut(f"{reason}; each page was fetched {_MOST_FETCHES} times")
        return None

    def _note_lists(self, seen: Observation) -> None:
        forms = Counter(stamps.split(link).form for link in _stamped_links(seen.url, seen.links))
        for form, count in forms.items():
            if count >= _LIST_LENGTH and form != stamps.split(seen.url).form:
                self._memo.set(f"listed {form}", "1")

    def _observe_as(self, reading: Stamped, seen: Observation) -> str:
        links = _stamped_links(seen.url, seen.links) if seen.is_page else []
        before = self._forms.get(reading.form)
        form = _with_sighting(before, reading, seen)
        same_as = ""
        if not before.fetched:
            self._first_links.put(reading.form, _FirstLinks(tuple(links)))
        elif seen.is_page and before.first != seen.url:
            renewed = _renewed(self._first_links.get(reading.form).urls, links)
            is_alike = (seen.prints.unstamped or seen.digest) == form.content
            if self._is_shown_made_up(reading, form, renewed, seen, is_alike):
                self._note_made_up([reading, *renewed])
                same_as = before.first if is_alike else ""
            elif self._is_made_up(reading) and all(map(self._is_made_up, renewed)):
                same_as = before.first if is_alike else ""
            elif any(self._forms.get(link.form).differs for link in renewed):
                form = replace(form, differs=True)
        if same_as and not self._holds(same_as):
            same_as = ""
            form = replace(form, first=seen.url)
        self._forms.put(reading.form, form)
        return same_as

    def _is_shown_made_up(
        self,
        reading: Stamped,
        form: _Form,
        renewed: list[Stamped],
        seen: Observation,
        is_alike: bool,
    ) -> bool:
        """Whether the page's own stamps, and those that changed in its links, are made up."""
        if not (is_alike or form.fetched >= _MOST_FETCHES):
            return False
        changed = [*reading.stamps, *(stamp for link in renewed for stamp in link.stamps)]
        if all(stamp.is_platform_session for stamp in changed):
            return True
        doubtful = {stamp.name for stamp in changed if not stamp.is_platform_session}
        if not doubtful & set(form.renews):
            return False  # a page that makes up no new address is no part of a loop
        others = {link.form: self._forms.get(link.form) for link in renewed}
        others.pop(reading.form, None)
        # Scripts and images may have a clock of their own, against caching.
        doubtful -= {s.name for s in changed if s.is_clock} - set(form.renews)
        own = {stamp.value for stamp in reading.stamps}
        echoes = {link.form for link in renewed if any(s.value in own for s in link.stamps)}
        witnesses = [
            other
            for address, other in others.items()
            if address not in echoes and doubtful <= set(other.renews)
        ]
        if len(echoes - {reading.form}) >= len(witnesses):
            witnesses = []  # its links lead to more about the same thing

        is_listed = self._memo.get(f"listed {reading.form}")
        if is_alike and not any(other.differs and other.is_file for other in others.values()):
            steady = sum(not other.differs for other in witnesses)
            unsteady = sum(other.differs for other in others.values())
            if steady >= _WITNESSES and steady > unsteady:
                return True
            needed = _ALIKE_WITH_A_WITNESS if steady or form.has_bare_url else _ALIKE_ALONE
            if not (unsteady or form.differs or is_listed) and form.fetched >= needed:
                return True
        if form.fetched < _MOST_FETCHES:
            return False
        if all(stamp.is_clock or stamp.is_platform_session for stamp in changed):
            # Ids may be recent times too, but they do not keep pace with the clock.
            lead = _clock_lead(seen)
            if lead is not None and form.clock_lead is not None:
                return abs(lead - form.clock_lead) <= _CLOCK_DRIFT
        support = 0 if is_listed else len(witnesses) + form.has_bare_url
        if support >= 2 and all(s.looks_like_session for s in changed if s.name in doubtful):
            return True
        if any(other.differs_beyond_tokens for other in (form, *others.values())):
            return False
        return support >= 2 or form.fetched >= _ALIKE_BUT_FOR_TOKENS

    def _is_made_up(self, reading: Stamped) -> bool:
        return bool(self._memo.get(_key(reading)))

    def _note_made_up(self, readings: Iterable[Stamped]) -> None:
        for key in set(map(_key, readings)):
            self._memo.set(key, "1")


def _key(reading: Stamped) -> str:
    return f"made-up {reading.form} {' '.join(sorted(reading.names))}"


def _with_sighting(form: _Form, reading: Stamped, seen: Observation) -> _Form:
    content = seen.prints.unstamped or seen.digest
    untokened = seen.prints.untokened or seen.digest
    if not form.fetched:
        form = _Form(
            first=seen.url,
            content=content,
            untokened=untokened,
            is_file=not seen.is_page,
            clock_lead=_clock_lead(seen),
        )
    own = set(stamps.split(seen.url).stamps)
    pages = _stamped_links(seen.url, (link for link in seen.links if link.role is Role.PAGE))
    renews = {s.name for link in pages for s in stamps.split(link).stamps if s not in own}
    return replace(
        form,
        fetched=form.fetched + 1,
        differs=form.differs or content != form.content,
        differs_beyond_tokens=form.differs_beyond_tokens or untokened != form.untokened,
        renews=tuple(sorted(renews)),
        has_bare_url=form.has_bare_url or not reading.stamps,
    )


def _clock_lead(seen: Observation) -> float | None:
    links = _stamped_links(seen.url, seen.links)
    times = [int(s.value[:10]) for link in links for s in stamps.split(link).stamps if s.is_clock]
    return max(times) - time.time() if times else None


def _renewed(earlier: Sequence[str], links: Sequence[str]) -> list[Stamped]:
    """The links that are new on a page, each read so that its stamps are what has changed."""
    known: dict[str, set[frozenset[str]]] = defaultdict(set)
    for link in earlier:
        for reading in stamps.readings(link):
            known[reading.form].add(reading.names)
    found = []
    for link in sorted(set(links).difference(earlier)):
        readings = stamps.readings(link)
        found.append(next((r for r in readings if r.names in known[r.form]), readings[-1]))
    return found
