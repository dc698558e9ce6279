"""`quota` and `max_pages`: how much one run may fetch."""

from __future__ import annotations

from sitecopy.config.options import Options
from sitecopy.crawl.tally import Tally
from sitecopy.frontier.base import Job
from sitecopy.web.documents import Role


class Budget:
    """Says whether more may be fetched, and remembers which limit said no."""

    def __init__(self, options: Options, tally: Tally) -> None:
        self._options = options
        self._tally = tally
        self._pages = 0
        self.limit_reached = ""
        self.has_skipped = False
        """A job was taken from the frontier and not done, so it is left for the next run."""

    def is_spent(self) -> bool:
        if 0 < self._options.quota <= self._tally.transferred:
            self.limit_reached = "quota"
            return True
        return False

    def allows(self, job: Job) -> bool:
        """Counts the job. Requisites, and the later steps of a redirect, are always allowed."""
        most = self._options.max_pages
        if not most or job.chain or job.role not in (Role.PAGE, Role.SITEMAP):
            return True
        if self._pages >= most:
            self.limit_reached, self.has_skipped = "max_pages", True
            return False
        if job.role is Role.PAGE:
            self._pages += 1
        return True

    def give_back(self, job: Job) -> None:
        """A job that `allows` counted will not be fetched after all."""
        if self._pages and job.role is Role.PAGE and not job.chain:
            self._pages -= 1
