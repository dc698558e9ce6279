"""Decides on the answers that wait, now that the run's other answers are in.

One page that has new text is ordinary. Forty that now all say the same are not.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import replace

from sitecopy.site.completion import TEMPORARY_REDIRECTS
from sitecopy.site.crosscheck import CrossCheck
from sitecopy.site.looks import is_login_form
from sitecopy.site.loss import Loss, all_lost
from sitecopy.site.recorder import Recorder
from sitecopy.site.snapshot import Answered
from sitecopy.site.transition import Redirect, Success, doubted, failed, transition
from sitecopy.store import gaps, rejected, visits
from sitecopy.store.gaps import DOUBTS, Gap, GapKind
from sitecopy.store.records import Outcome, Version, Visit
from sitecopy.store.rejected import Rejected
from sitecopy.web.logins import is_account_url, is_login_url

_NONE = Loss(0, 1, 0, 0)
_AS_OTHERS = all_lost(GapKind.SAME_ANSWER, "it gives an answer that was doubted at another URL")


class Review:
    """Goes over a run before anything is deleted on the word of its answers."""

    def __init__(self, recorder: Recorder, *, is_logged_in: bool, is_share: bool = False) -> None:
        """`is_share`: other workers have some of the run's answers."""
        self._recorder, self._scales = recorder, recorder.scales
        self._site = site = recorder.site
        self._store, self._run = site.store, site.run.id
        self._answered = Answered(site.store, site.run)
        self._is_logged_in = is_logged_in
        self._is_share = is_share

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
        check = CrossCheck(self._answered, self._scales, (visit.url for visit in waiting))
        # All are weighed before any is taken, so that their order does not matter.
        losses = {visit.url: self._weigh(visit, check) for visit in waiting}
        doubted_bodies = self._doubted_bodies(losses) if waiting else set()
        for visit in waiting:
            loss, new = losses[visit.url], check.answer_of(visit.url)
            # A redirect may lead to a doubted answer, or a new URL may give one.
            is_in_its_place = new and (new.url != visit.url or not self._site.version(visit.url))
            if new and is_in_its_place and new.content.digest in doubted_bodies:
                losses[visit.url] = _AS_OTHERS if loss.is_made_up_for else loss
        for visit in waiting:
            self._conclude(visit, losses[visit.url])
        rejected.forget(self._store, self._run, GapKind.UNDECIDED)
        self._note_new_notices(doubted_bodies)

    def _doubted_bodies(self, losses: Mapping[str, Loss]) -> set[str]:
        """Their digests."""
        found = set()
        for sent, doubt, _ in rejected.of_run(self._store, self._run):
            is_lost = doubt == GapKind.UNDECIDED and not losses.get(sent.url, _NONE).is_made_up_for
            if (is_lost or doubt in DOUBTS) and sent.head.status < 300 and sent.content.size:
                found.add(sent.content.digest)
        return found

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
        sent = self._answered.version(url)
        if sent and sent.target:
            answer: Success | Redirect = Redirect(sent.target, sent.redirect, loss=loss)
        elif sent and sent.capture:
            answer = Success(sent.capture, sent.shown, loss=loss)
        else:
            return  # it went with a damaged catalog, and stays a gap until the next run
        now = self._recorder.held(url, self._site.version(url))
        self._recorder.record(transition(now, answer, replace(visit, gap="")))

    def _weigh(self, visit: Visit, check: CrossCheck) -> Loss:
        held, new = self._site.version(visit.url), check.answer_of(visit.url)
        end = self._answered.end_of(visit.url) or visit.url
        if not (held and held.capture) or visit.url in self._site.moves.formers(end):
            return _NONE  # it is new, or has moved with its site and is weighed there
        loss = check.loss(visit.url, held.capture, new) if new else None
        if visit.outcome is not Outcome.REDIRECT or (new and (not loss or loss.is_made_up_for)):
            return loss or _NONE
        if not new and self._is_share:
            return _NONE  # the merge weighs it again
        evidence = loss.evidence if loss else "the copy has nothing from there"
        return all_lost(GapKind.SENT_AWAY, f"it redirects to {end[:200]}: {evidence}")

    def _note_new_notices(self, digests: Set[str]) -> None:
        """A new URL may have given a doubted answer before anything was known against that."""
        for visit in list(visits.of_run(self._store, self._run, Outcome.NEW)) if digests else ():
            if (capture := self._site.final(visit.url)) and capture.content.digest in digests:
                evidence = "it is the answer that was doubted at other URLs"
                gap = Gap(GapKind.SAVED_NOTICE, visit.url, evidence, referrer=visit.referrer)
                gaps.add(self._store, self._run, [gap])
