"""The start URLs, which a spider's own `start()` can add to while the crawl runs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from sitecopy.config.configure import Config
from sitecopy.crawl import remembering
from sitecopy.crawl.concealment import Concealment
from sitecopy.crawl.exchange import Reply
from sitecopy.frontier.base import Job
from sitecopy.scope.resolver import AddressGuard
from sitecopy.scope.roots import Roots
from sitecopy.site.snapshot import Site
from sitecopy.store import runs
from sitecopy.web import urls
from sitecopy.web.access.credentials import Credentials


class Starts:
    """A start URL widens the scope, and its server gets the user's credentials."""

    def __init__(
        self,
        site: Site,
        roots: Roots,
        credentials: Credentials,
        guard: AddressGuard,
        concealment: Concealment,
        config: Config,
    ) -> None:
        self._concealment = concealment
        self._config = config
        self._site = site
        self._roots = roots
        self._credentials = credentials
        self._guard = guard
        named = site.run.options.start
        for url in named:
            roots.add(url)
        if config.list_url:  # a resumed run has the list's URLs among its own
            named = (*config.options.start, config.list_url)
        for url in named:
            credentials.trust(url)
            guard.trust(url)
        if credentials.login_url:
            guard.trust(credentials.login_url)

    def __contains__(self, url: str) -> bool:
        return url in self._roots.starts

    @property
    def first(self) -> str:
        return next(iter(self._roots.starts), "")

    def add(self, url: str) -> str:
        """Gives its name. A login in the URL is for its server, and goes no further."""
        self._credentials.take_login(url)
        url = self._concealment.name_of_start(urls.without_userinfo(url))
        if url not in self:
            self._roots.add(url)
            self._credentials.trust(url)
            self._guard.trust(url)
        return url

    def rename_login_link(self, job: Job, reply: Reply, target: str) -> str:
        """The job's URL, or its new name if the answer shows that it has a login's token."""
        name = self._concealment.notice_login(job, reply, target) or job.url
        if name != job.url:
            self._roots.rename(job.url, name)
            self._write()
            self.remember()
        return name

    def remember(self, changes: Mapping[str, object] | None = None) -> None:
        """Note the run's options in the copy, with the start URLs under their present names."""
        if changes:  # made while the crawl runs
            memory = self._config.memory.with_arguments(changes)
            self._config = replace(self._config, memory=memory)
        remembering.remember(self._site, self._config, self._credentials, self._concealment)

    def add_listed(self, url: str) -> None:
        """One that a server's list names. The user did not, so it earns no trust."""
        self._roots.add(url)

    def save(self) -> None:
        """Write those that were added into the run's options."""
        if len(self._roots.starts) > len(self._site.run.options.start):
            self._write()

    def _write(self) -> None:
        site = self._site
        options = replace(site.run.options, start=tuple(self._roots.starts))
        site.run = replace(site.run, options=options)
        runs.set_options(site.store, site.run.id, options)
