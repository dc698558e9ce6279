"""Weighs an answer again, in the light of the run's other answers.

What seemed lost may have moved to another page, and what seemed new may have come to all.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice, takewhile

from sitecopy.reading.content import Runs, less, shared
from sitecopy.site.contents import SiteContents
from sitecopy.site.looks import look_at
from sitecopy.site.loss import Loss, are_alike, differ
from sitecopy.site.scales import Scales
from sitecopy.site.snapshot import Answered
from sitecopy.store import captures, rejected, visits
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.gaps import GapKind
from sitecopy.store.records import SAVED, Capture
from sitecopy.util.text import shortened
from sitecopy.web.documents import Role

_KEYS = 4
_MOST_COMPARED = 4
_MOST_LINKED = 24


class CrossCheck:
    """It only reads, and holds until the first of the answers that wait has been decided."""

    def __init__(self, answered: Answered, scales: Scales, waiting: Iterable[str]) -> None:
        self._answered, self._scales = answered, scales
        self._store, self._run = answered.store, answered.run.id
        self._now, self._before = SiteContents(answered, met_only=True), scales.before
        self._sides = lru_cache(maxsize=256)(self._find_sides)
        self._by_key: defaultdict[int, dict[str, str]] = defaultdict(dict)
        """For a few runs of each answer that waits, its URL by the digest of what it replaces."""
        for url in waiting:
            self._index(url)

    def answer_of(self, url: str) -> Capture | None:
        """The body that the URL has led to in this run."""
        end = self._answered.end_of(url)
        visit = visits.get(self._store, end) if end else None
        is_saved = visit and visit.run == self._run and visit.outcome in SAVED
        return self._answered.final(url) if is_saved else None

    def loss(self, url: str, old: Capture, new: Capture) -> Loss | None:
        now, came, had = self._now.of(new), self._came(old, new), self._before.own(old)
        end = new.url if new.url != url else self._scales.front_page_for(old, self._now.own(new))
        sides = self._sides(end) if end else None
        if sides and differ(had, quoted := self._before.own(sides[0])):
            # It leads to another page. If that has the text only as it always had, it is a list.
            now = replace(now, runs=less(now.runs, quoted))
        onward = self._linked_content(new, old, is_fresh=True)
        moved = Runs(onward)
        if 2 * shared(came, onward) > came.total() or 2 * shared(had, now.runs) > had.total():
            # A list has taken on new items or kept most. Those that it has dropped have pages.
            moved |= self._linked_content(old, new, is_fresh=False)
        frame = self._now.frame_around(new)
        loss = self._scales.between(old, new, now, frame, moved)
        # Only now, since reading more pages is costly.
        if loss and not loss.is_made_up_for and (gained := self._gained_nearby(new, old)):
            loss = self._scales.between(old, new, now, frame, moved | gained)
        if loss and (look := look_at(self._store, new)):
            loss = self._scales.with_sign(loss, look)
        if loss is None or loss.is_evident or not self._now.of(new).runs:
            return loss
        has, unshared = self._now.own(new), came
        last = rejected.get(self._store, self._run - 1, url)
        if (
            last
            and last.doubt == GapKind.SAME_ANSWER
            and are_alike(has, self._now.own(last.capture))
        ):
            evidence = f"{loss.evidence}, as other URLs did in the last run"
            return replace(loss, kind=GapKind.SAME_ANSWER, evidence=evidence)
        for other, past, theirs in self._likely_alike(url, new, came):
            they_had, they_have = self._before.own(past), self._now.own(theirs)
            if not differ(had, they_had):
                continue
            if theirs.content.is_like(new.content) or are_alike(has, they_have):
                evidence = f"{loss.evidence}, as at {shortened(other)}"
                return replace(loss, kind=GapKind.SAME_ANSWER, evidence=evidence)
            # A list quotes its items.
            has_quoted = 2 * shared(had, they_had) > min(had.total(), they_had.total())
            if not (has_quoted or url in self._linked(theirs) or other in self._linked(new)):
                unshared = less(unshared, less(they_have, onward) if onward else they_have)
        return replace(loss, fresh=max(loss.fresh - came.total() + unshared.total(), 0))

    def _find_sides(self, url: str) -> tuple[Capture, Capture] | None:
        """What the URL gave before, and what it gives now."""
        before, new = self._answered.held_before(url), self.answer_of(url)
        return (before.capture, new) if before and before.capture and new else None

    def _came(self, old: Capture, new: Capture) -> Runs:
        with suppress(DamagedBody):
            return less(self._now.own(new), self._before.of(old).runs)
        return Runs()

    def _linked(self, page: Capture) -> list[str]:
        document = captures.document(self._store, page)
        return [x.url for x in document.links if x.role <= Role.FRAME] if document else []

    def _linked_content(self, page: Capture, other: Capture, *, is_fresh: bool) -> Runs:
        """That of the first pages which `page` links to, and its `other` version does not."""
        known = set(self._linked(other))
        found = (self._answered.final(url) for url in self._linked(page) if url not in known)
        pages = (one for one in found if one and (one.run == self._run or not is_fresh))
        content, itself = Runs(), self._now.own(page)
        for each in map(self._now.own, islice(pages, _MOST_LINKED)):
            if not (is_fresh and are_alike(each, itself)):  # nothing moves to the same answer
                content |= each
        return content

    def _gained_nearby(self, page: Capture, held: Capture) -> Runs:
        """What of `held` has come to the nearest pages that it links to, as a list's items do."""

        def distance(url: str) -> tuple[int, str]:
            pairs = zip(url, page.url, strict=False)
            return -sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs)), url

        nearest = heapq.nsmallest(_MOST_COMPARED, set(self._linked(page)) - {page.url}, distance)
        gained = Runs()
        for old, new in filter(None, map(self._sides, nearest)):
            if new.run == self._run and not are_alike(self._now.own(new), self._now.own(page)):
                gained |= self._came(old, new) & self._before.own(held)
        return gained

    def _index(self, url: str) -> None:
        if sides := self._sides(url):
            for key in heapq.nsmallest(_KEYS, self._came(*sides)):
                if len(self._by_key[key]) < _MOST_COMPARED:
                    self._by_key[key].setdefault(sides[0].content.digest, url)

    def _likely_alike(
        self, url: str, new: Capture, came: Runs
    ) -> Iterator[tuple[str, Capture, Capture]]:
        """Other URLs whose answers may be like this one, each with its old body and its new."""
        sharing = (x for key in heapq.nsmallest(_KEYS, came) for x in self._by_key[key].values())
        # A server may send its front page for whatever it has lost.
        starts = map(self._answered.end_of, self._answered.run.options.start[:_MOST_COMPARED])
        for other in dict.fromkeys([new.url, *sharing, *starts]):
            if other and other != url and (sides := self._sides(other)):
                yield other, *sides
