"""Finds what the pages that a person opened lead to, and the copy still lacks."""

from __future__ import annotations

from sitecopy.frontier.base import Job
from sitecopy.site.refusal import Refusal
from sitecopy.sources.importing.survey import ImportSurvey
from sitecopy.store import patches, visits
from sitecopy.store.gaps import GapKind
from sitecopy.store.records import Capture
from sitecopy.util.text import shortened
from sitecopy.web.documents import Link, Role


class PatchSurvey(ImportSurvey):
    def carry_out(self) -> None:
        for url in patches.urls(self._store):
            version, visit = self._site.version(url), visits.get(self._store, url)
            if version and visit and visit.run == self._run:
                self._check_version(version, visit)
        self._put_aliases()
        self._frontier.close(finished=True)

    def _is_uncrawled(self, capture: Capture) -> bool:
        return capture.run == self._run

    def _is_likely(self, guess: Link) -> bool:
        """A browser has fetched what the scripts really load."""
        return False

    def _account_for(self, job: Job, link: Link) -> None:
        """What the crawl has said of a URL stands."""
        last = visits.get(self._store, job.url)
        if last is None or last.run != self._run or last.status:
            super()._account_for(job, link)

    def _lack(self, job: Job, link: Link) -> Refusal:
        verb = "linked from" if link.role is Role.PAGE else "needed by"
        return Refusal(GapKind.NOT_OPENED, f"{verb} {shortened(job.referrer)}", "")
