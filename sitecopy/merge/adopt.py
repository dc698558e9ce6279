"""Gives the copy a shard's answer for one URL, as if the copy's own run had fetched it.

A shard's "new" or "unchanged" is against that shard's past, so `transition` works it out afresh.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from sitecopy.errors import Exit
from sitecopy.merge.shards import Account, Accounts
from sitecopy.site.recorder import Output, Recorder
from sitecopy.site.snapshot import Answered, Site
from sitecopy.site.transition import Alias, Failure, Held, Record, Redirect, Success, transition
from sitecopy.store import captures, rejected, visits
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.gaps import GapKind
from sitecopy.store.merge import Carrier
from sitecopy.store.records import SAVED, Capture, Outcome, Version, Visit

_FAILURES = (Outcome.FAILED, Outcome.ABSENT, Outcome.GONE)


class VisitAdopter:
    """Takes each URL once, in `adopt`; `finish` then brings over what belongs to no one URL."""

    def __init__(self, recorder: Recorder, output: Output, shards: Sequence[Site]) -> None:
        self._recorder = recorder
        self._output = output
        self._site = site = recorder.site
        self._carriers = {shard: Carrier(shard, site) for shard in shards}
        self.damaged: list[str] = []
        """The URLs for which no shard has a sound body."""

    def adopt(self, accounts: Accounts) -> None:
        found = accounts.best_first
        for account in [other for other in found if other.requested] or found:
            with suppress(DamagedBody):
                self._adopt(account, accounts)
                return
        self.damaged.append(accounts.url)
        detail = f"its body in {account.site.store.folder} is missing or was changed"
        visit = replace(self._visit(account, accounts), status=None, validators="")
        held = Held(self._site.version(accounts.url))
        self._recorder.record(transition(held, Failure(detail, Exit.FILE), visit))

    def finish(self) -> None:
        for carrier in self._carriers.values():
            carrier.notes()

    def _adopt(self, account: Account, accounts: Accounts) -> None:
        url, carrier = accounts.url, self._carriers[account.site]
        visit = self._visit(account, accounts)
        theirs = Answered(account.site.store, account.site.run).version(url)
        if theirs and theirs.capture and theirs.capture.url != url:
            theirs = replace(theirs, capture=None)  # its redirect's body, which is named later
        earlier, body = self._site.version(url), theirs and theirs.capture
        is_asked_alias = visit.outcome is Outcome.ALIAS and account.requested
        if theirs and body and (visit.outcome in (*SAVED, Outcome.CHECKED) or is_asked_alias):
            answer = self._success(account, accounts, theirs, body, earlier)
            if not answer.is_sitemap:
                answer = replace(
                    answer, loss=self._recorder.scales.of_body(earlier, answer.capture)
                )
            record = transition(self._recorder.held(url, earlier), answer, visit)
            body = None if record.rejected else body
        else:
            # The URL gave no body this time, so it keeps the one that the copy or the shard had.
            body = None if earlier else body
            if theirs and not earlier:
                earlier = self._inherit(carrier, theirs)
            record = self._without_body(account, theirs, Held(earlier), visit)
        self._recorder.record(record)
        ours = record.version or earlier
        if body and ours and ours.capture and carrier.derived(body, ours.capture):
            self._output.refresh(url)

    def _visit(self, account: Account, accounts: Accounts) -> Visit:
        visit, last = account.visit, visits.get(self._site.store, accounts.url)
        if accounts.offer and accounts.offer.depth < visit.depth:
            visit = replace(visit, depth=accounts.offer.depth, referrer=accounts.offer.referrer)
        return replace(
            visit,
            run=self._site.run.id,
            gap="" if visit.gap == GapKind.UNDECIDED else visit.gap,
            transferred=sum(other.visit.transferred for other in accounts.best_first),
            validators=last.validators if last else "",
        )

    def _success(
        self,
        account: Account,
        accounts: Accounts,
        theirs: Version,
        body: Capture,
        earlier: Version | None,
    ) -> Success:
        held = self._recorder.comparable(earlier, body.head)
        is_same = held is not None and held.content.is_like(body.content)
        # One worker may have met it as a redirect's hidden target, and another by a link.
        versions = (other.site.version(accounts.url) for other in accounts.best_first)
        outcome = account.visit.outcome
        return Success(
            held if held and is_same else self._carriers[account.site].capture(body),
            is_shown=any(version and version.capture and version.shown for version in versions),
            same_as=(theirs.target or "") if outcome is Outcome.ALIAS else "",
            validators=account.visit.validators or body.head.headers.validators,
            is_sitemap=outcome is Outcome.CHECKED,
        )

    def _inherit(self, carrier: Carrier, theirs: Version) -> Version:
        store = self._site.store
        carried = [one and carrier.capture(one) for one in (theirs.capture, theirs.redirect)]
        capture, redirect = (one and captures.add(store, one) for one in carried)
        self._recorder.put(version := replace(theirs, capture=capture, redirect=redirect), None)
        return version

    def _without_body(
        self, account: Account, theirs: Version | None, held: Held, visit: Visit
    ) -> Record:
        carrier, target = self._carriers[account.site], theirs and theirs.target
        if visit.outcome in _FAILURES:
            is_hidden = held.version is not None and not held.version.shown
            is_absent = visit.outcome is Outcome.ABSENT
            failure = Failure(
                visit.detail,
                Exit(visit.exit_code),
                visit.rule or (visit.gap if visit.outcome is Outcome.FAILED else ""),
                visit.remedy,
                self._rejected(account),
                is_guess=is_absent,
                is_excused=is_absent and (is_hidden or bool(visit.rule)),
            )
            return transition(held, failure, visit)
        if theirs and target and visit.outcome is Outcome.REDIRECT:
            capture = theirs.redirect and carrier.capture(theirs.redirect)
            loss = self._recorder.scales.of_redirect(visit.url, held.version) if capture else None
            return transition(held, Redirect(target, capture, theirs.shown, loss), visit)
        if theirs and target and not theirs.redirect and visit.status is None:
            return replace(transition(held, Alias(target), visit), visit=visit)
        return Record(visit, held.version, held.version)

    def _rejected(self, account: Account) -> Capture | None:
        """The URL's error or doubted answer, if the shard has a sound one."""
        site = account.site
        with suppress(DamagedBody):
            theirs = rejected.get(site.store, site.run.id, account.visit.url)
            return theirs and self._carriers[site].capture(theirs.capture)
        return None
