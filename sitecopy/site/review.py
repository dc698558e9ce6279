"""Decides on the answers that wait, now that the run's other answers are in.

One page that has new text is ordinary. Forty that now all say the same are not.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from sitecopy.reading.content import Runs
from sitecopy.site.completion import TEMPORARY_REDIRECTS
from sitecopy.site.contents import SiteContents
from sitecopy.site.looks import is_login_form, look_at
from sitecopy.site.loss import Loss, all_lost, are_alike
from sitecopy.site.recorder import Recorder
from sitecopy.site.snapshot import Answered
from sitecopy.site.transition import Redirect, Success, doubted, failed, transition
from sitecopy.store import captures, gaps, rejected, visits
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.gaps import DOUBTS, Gap, GapKind
from sitecopy.store.records import SAVED, Capture, Outcome, Version, Visit
from sitecopy.store.rejected import Rejected
from sitecopy.util.text import shortened
from sitecopy.web.documents import Role
from sitecopy.web.logins import is_account_url, is_login_url

_NONE = Loss(0, 1, 0, 0)
_KEYS = 4
_MOST_COMPARED = 8
_MOST_LINKED = 24


class Review:
    """Goes over a run before anything is deleted on the word of its answers."""

    def __init__(self, recorder: Recorder, *, is_logged_in: bool, is_share: bool = False) -> None:
        """`is_share`: other workers have some of the run's answers."""
        self._recorder, self._scales = recorder, recorder.scales
        self._site = site = recorder.site
        self._store, self._run = site.store, site.run.id
        self._answered = Answered(site.store, site.run)
        self._now = SiteContents(self._answered, met_only=True)
        self._is_logged_in = is_logged_in
        self._is_share = is_share
        self._by_key: defaultdict[int, dict[str, str]] = defaultdict(dict)
        """For a few runs of each answer that waits, its URL by the digest of what it replaces."""

    def find_walls(self) -> None:
        """Blame a login for the redirects that lead to it. A run that has stopped can do this."""
        arrivals: defaultdict[str, list[Visit]] = defaultdict(list)
        for visit in visits.of_run(self._store, self._run, Outcome.REDIRECT):
            arrivals[self._answered.end_of(visit.url) or visit.url].append(visit)
        for end, sources in arrivals.items():
            if self._is_wall(end, sources):
                for visit in (one for one in sources if not is_account_url(one.url)):
                    self._blame_wall(end, visit)

    def decide(self) -> None:
        """Each answer that waits becomes the URL's version, or a gap."""
        waiting = list(visits.with_gap(self._store, self._run, GapKind.UNDECIDED))
        for visit in waiting:
            self._index(visit.url)
        # All are weighed before any is taken, so that their order does not matter.
        losses = [self._weigh(visit) for visit in waiting]
        for visit, loss in zip(waiting, losses, strict=True):
            self._conclude(visit, loss)
        rejected.forget(self._store, self._run, GapKind.UNDECIDED)
        if waiting:
            self._note_new_notices()

    def _is_wall(self, url: str, sources: list[Visit]) -> bool:
        visit, final = visits.get(self._store, url), self._answered.final(url)
        if visit and visit.rule == GapKind.LOGIN_WALL:
            return True
        if final and is_login_form(self._store, final):
            return True
        # A form that is out of scope, made by script or in two steps is known by its address.
        return is_login_url(url) and any(one.status in TEMPORARY_REDIRECTS for one in sources)

    def _blame_wall(self, wall: str, visit: Visit) -> None:
        evidence = f"it redirects to a login, {wall.partition('?')[0][:200]}"
        url, now = visit.url, self._site.version(visit.url)
        if visit.gap == GapKind.UNDECIDED:
            self._conclude(visit, all_lost(GapKind.LOGIN_WALL, evidence))
        elif self._is_logged_in and now:
            doubt = doubted(GapKind.LOGIN_WALL, evidence, remedy="")
            if now.redirect:
                rejected.put(self._store, self._run, url, Rejected(now.redirect, doubt.gap))
            self._recorder.put(self._site.before(url) or Version(url), now)
            visits.put(self._store, replace(failed(visit, doubt), validators=""))
        else:
            gaps.add(self._store, self._run, [Gap(GapKind.LOGIN_NEEDED, url, evidence)])

    def _conclude(self, visit: Visit, loss: Loss) -> None:
        url, loss = visit.url, replace(loss, is_final=True)
        sent, held = self._answered.version(url), self._held(url)
        assert sent is not None
        if sent.target:
            answer: Success | Redirect = Redirect(sent.target, sent.redirect, loss=loss)
        else:
            assert sent.capture is not None
            answer = Success(sent.capture, sent.shown, loss=loss)
        now = self._recorder.held(url, self._site.version(url))
        record = transition(now, answer, replace(visit, gap=""))
        record.former = held if held and held.url != url else None
        self._recorder.record(record)

    def _held(self, url: str) -> Version | None:
        """The version with a body, here or at the URL's address before the site moved."""
        found = map(self._site.version, (url, *self._site.moves.formers(url)))
        return next((version for version in found if version and version.capture), None)

    def _old(self, url: str) -> Capture | None:
        before = self._site.held_before(url)
        return before.capture if before else None

    def _new(self, url: str) -> Capture | None:
        """What the URL has led to in this run."""
        end = self._answered.end_of(url)
        visit = visits.get(self._store, end) if end else None
        is_saved = visit and visit.run == self._run and visit.outcome in SAVED
        return self._answered.final(url) if is_saved else None

    def _weigh(self, visit: Visit) -> Loss:
        held, new = self._held(visit.url), self._new(visit.url)
        end = self._answered.end_of(visit.url) or visit.url
        if not (held and held.capture) or visit.url in self._site.moves.formers(end):
            return _NONE  # the site has moved, and the page is weighed at its new address
        loss = self._loss(visit.url, held.capture, new) if new else None
        if visit.outcome is not Outcome.REDIRECT or (new and (not loss or loss.is_made_up_for)):
            return loss or _NONE
        if not new and self._is_share:
            return _NONE  # the merge weighs it again
        evidence = loss.evidence if loss else "the copy has nothing from there"
        return all_lost(GapKind.SENT_AWAY, f"it redirects to {end[:200]}: {evidence}")

    def _loss(self, url: str, old: Capture, new: Capture) -> Loss | None:
        now, frame = self._now.of(new), self._now.frame_around(new)
        came = self._came(old, new)
        onward = self._linked_content(new, old, is_fresh=True)
        # A list has taken on new items, and those that it has dropped have their own pages.
        is_list = 2 * (came & onward).total() > came.total()
        moved = onward | self._linked_content(old, new, is_fresh=False) if is_list else onward
        loss = self._scales.between(old, new, now, frame, moved)
        if loss is None:
            return None
        if look := look_at(self._store, new):
            loss = self._scales.with_sign(loss, look)
        unshared = came
        for other, theirs in self._unrelated(url, old, new) if now.runs else ():
            is_same = theirs.content.is_like(new.content)
            if is_same or are_alike(_own(self._now, new), _own(self._now, theirs)):
                kind = loss.kind if loss.is_evident else GapKind.SAME_ANSWER
                return replace(
                    loss, kind=kind, evidence=f"{loss.evidence}, as at {shortened(other)}"
                )
            if not self._has_quoted(other, old):
                unshared = unshared - (_own(self._now, theirs) - onward)
        return replace(loss, fresh=max(loss.fresh - came.total() + unshared.total(), 0))

    def _has_quoted(self, url: str, old: Capture) -> bool:
        """Whether the URL's page and `old` had much in common, as a list and its items have."""
        ours, past = _own(self._scales.before, old), self._old(url)
        theirs = _own(self._scales.before, past) if past else Runs()
        return 2 * (ours & theirs).total() > min(ours.total(), theirs.total())

    def _came(self, old: Capture, new: Capture) -> Runs:
        with suppress(DamagedBody):
            return _own(self._now, new) - self._scales.before.of(old).runs
        return Runs()

    def _linked_content(self, page: Capture, other: Capture, *, is_fresh: bool) -> Runs:
        """That of the first pages which `page` links to, and its `other` version does not."""
        ours, theirs = (captures.document(self._store, capture) for capture in (page, other))
        known = {link.url for link in theirs.links} if theirs else set()
        onward = (x.url for x in (ours.links if ours else ()) if x.role <= Role.FRAME)
        found = (self._answered.final(url) for url in onward if url not in known)
        pages = (one for one in found if one and (one.run == self._run or not is_fresh))
        content = Runs()
        for each in islice(pages, _MOST_LINKED):
            content |= _own(self._now, each)
        return content

    def _index(self, url: str) -> None:
        if (old := self._old(url)) and (new := self._new(url)):
            for key in heapq.nsmallest(_KEYS, self._came(old, new)):
                if len(self._by_key[key]) < _MOST_COMPARED:
                    self._by_key[key].setdefault(old.content.digest, url)

    def _unrelated(self, url: str, old: Capture, new: Capture) -> Iterator[tuple[str, Capture]]:
        """URLs with their answers, which may be like this one, although their pasts were not."""
        keys = heapq.nsmallest(_KEYS, self._came(old, new))
        # A server may send its front page for whatever it has lost.
        starts = map(self._answered.end_of, self._site.run.options.start[:_MOST_COMPARED])
        likely = [new.url, *(other for key in keys for other in self._by_key[key].values())]
        had = _own(self._scales.before, old)
        for other in dict.fromkeys(filter(None, [*likely, *starts])):
            theirs, past = self._new(other), self._old(other)
            if (
                other != url
                and theirs
                and past
                and not are_alike(had, _own(self._scales.before, past))
            ):
                yield other, theirs

    def _note_new_notices(self) -> None:
        """A new URL that gives a doubted answer has nothing to replace, but is not saved either."""
        doubts = (one for one in rejected.of_run(self._store, self._run) if one.doubt in DOUBTS)
        digests = {one.capture.content.digest for one in doubts if one.capture.head.status < 300}
        for visit in list(visits.of_run(self._store, self._run, Outcome.NEW)) if digests else ():
            if (capture := self._site.final(visit.url)) and capture.content.digest in digests:
                evidence = "it is the answer that was doubted at other URLs"
                gap = Gap(GapKind.SAVED_NOTICE, visit.url, evidence, referrer=visit.referrer)
                gaps.add(self._store, self._run, [gap])


def _own(contents: SiteContents, capture: Capture) -> Runs:
    """The content outside the frame, or all of it if there is none."""
    with suppress(DamagedBody):
        runs = contents.of(capture).runs
        return contents.frame_around(capture).outside(runs) or runs
    return Runs()
