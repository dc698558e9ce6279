"""Gives the copy a shard's result for one URL, as if the copy's own run had fetched it.

A shard's "new" or "unchanged" is against that shard's past, so it is worked out afresh.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sitecopy.errors import Exit
from sitecopy.folder.folder import Folder
from sitecopy.merge.shards import Account, Accounts
from sitecopy.store import visits
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.merge import Carrier
from sitecopy.store.records import SAVED, Capture, Gone, Outcome, Version, Visit
from sitecopy.store.site import Site
from sitecopy.web import statuses


class VisitAdopter:
    """Takes each URL once, in `adopt`; `finish` then brings their links over."""

    def __init__(self, folder: Folder, shards: Sequence[Site]) -> None:
        self._folder = folder
        self._site = site = folder.site
        self._carriers = {shard: Carrier(shard, site) for shard in shards}
        self.damaged: list[str] = []
        """The URLs for which no shard has a sound body."""

    def adopt(self, accounts: Accounts) -> None:
        earlier, found = self._site.version(accounts.url), accounts.best_first
        for account in [other for other in found if other.requested] or found:
            try:
                visit = self._adopt(account, found, earlier)
                break
            except DamagedBody:
                continue
        else:
            detail = f"its body in {account.site.store.folder} is missing or was changed"
            visit = replace(account.visit, outcome=Outcome.FAILED, detail=detail, validators="")
            visit = replace(visit, exit_code=Exit.FILE, status=None)
            self.damaged.append(accounts.url)
        if visit.outcome in (Outcome.FAILED, Outcome.GONE):
            self._carriers[account.site].aside(accounts.url)
        if accounts.offer and accounts.offer.depth < visit.depth:
            visit = replace(visit, depth=accounts.offer.depth, referrer=accounts.offer.referrer)
        transferred = sum(other.visit.transferred for other in found)
        visits.put(self._site.store, replace(visit, run=self._site.run.id, transferred=transferred))

    def put_version(self, version: Version, earlier: Version | None) -> None:
        if earlier is None or version.identity != earlier.identity:
            self._site.put(version)
            self._folder.note(version, earlier)
        else:
            self._folder.ensure(version)

    def finish(self) -> None:
        for carrier in self._carriers.values():
            carrier.links()
            carrier.notes()

    def _adopt(self, account: Account, found: list[Account], earlier: Version | None) -> Visit:
        visit, carrier = account.visit, self._carriers[account.site]
        theirs = account.site.version(visit.url)
        if theirs and theirs.capture and theirs.capture.url != visit.url:
            theirs = replace(theirs, capture=None)  # its redirect's body, which is named later
        is_answer = visit.outcome in (*SAVED, Outcome.CHECKED) or (
            visit.outcome is Outcome.ALIAS and account.requested
        )
        if is_answer and theirs and theirs.capture:
            return self._answer(account, theirs, theirs.capture, found, earlier)

        # The URL gave no body this time, so it keeps the one that it had.
        version = earlier or Version(visit.url)
        if theirs and earlier is None:
            capture = theirs.capture and self._capture(carrier, theirs.capture, None)
            redirect = theirs.redirect and carrier.capture(theirs.redirect)
            version = replace(theirs, capture=capture, redirect=redirect)
        elif theirs and visit.outcome is Outcome.REDIRECT:
            if not (version.redirect and version.target == theirs.target):
                redirect = theirs.redirect and carrier.capture(theirs.redirect)
                version = replace(version, redirect=redirect, target=theirs.target)
            version = replace(version, gone=Gone.NO, shown=version.shown or theirs.shown)
        elif theirs and theirs.target and not theirs.redirect and visit.status is None:
            version = replace(version, target=theirs.target)
        if visit.outcome in (Outcome.FAILED, Outcome.ABSENT, Outcome.GONE):
            version, visit = self._failure(version, visit)
        if earlier or theirs:
            self.put_version(version, earlier)
        last = visits.get(self._site.store, visit.url)
        return replace(visit, validators=last.validators if last else "")

    def _answer(
        self,
        account: Account,
        theirs: Version,
        body: Capture,
        found: list[Account],
        earlier: Version | None,
    ) -> Visit:
        visit, held = account.visit, earlier.capture if earlier else None
        capture = self._capture(self._carriers[account.site], body, held)
        # One worker may have met it as a redirect's hidden target, and another by a link.
        others = (other.site.version(visit.url) for other in found if other is not account)
        is_shown = any(v and v.capture and v.shown for v in (theirs, earlier, *others))
        is_alias = visit.outcome is Outcome.ALIAS
        target = theirs.target if is_alias else None
        version = Version(visit.url, capture, target=target, shown=is_shown and not is_alias)
        self.put_version(version, earlier)
        if capture is held and not visit.validators:
            visit = replace(visit, validators=body.head.headers.validators)
        if visit.outcome not in SAVED:
            return visit
        if not (earlier and held) or earlier.gone:
            return replace(visit, outcome=Outcome.NEW)
        is_same = capture.content.is_like(held.content)
        return replace(visit, outcome=Outcome.UNCHANGED if is_same else Outcome.CHANGED)

    def _capture(self, carrier: Carrier, theirs: Capture, held: Capture | None) -> Capture:
        is_same = (
            held is not None
            and (held.url, held.content.digest) == (theirs.url, theirs.content.digest)
            and held.head.headers.content_type == theirs.head.headers.content_type
            and self._site.store.bodies.looks_intact(held.content.payload)
        )
        capture = held if held and is_same else carrier.capture(theirs)
        if carrier.derived(theirs, capture):
            self._folder.pending.add(capture.url)
        return capture

    def _failure(self, version: Version, visit: Visit) -> tuple[Version, Visit]:
        if version.capture is None:
            return version, visit
        if visit.status not in statuses.GONE:
            return version, replace(visit, outcome=Outcome.FAILED)
        if not version.shown:
            return version, visit
        gone = max(version.gone, Gone.MARKED)
        return replace(version, gone=gone), replace(visit, outcome=Outcome.GONE)
