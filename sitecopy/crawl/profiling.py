"""Chooses a run's profiles from its first pages, and finds the URLs that they know of."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

from sitecopy.config.configure import Config
from sitecopy.frontier.base import Job, Memo
from sitecopy.scope.profiles import files
from sitecopy.scope.profiles.excerpts import Excerpts
from sitecopy.scope.profiles.in_force import Profiles
from sitecopy.scope.profiles.model import AUTO, NONE, ClutterKind, Profile
from sitecopy.scope.profiles.recognition import Evidence
from sitecopy.scope.roots import Roots
from sitecopy.site.snapshot import Site
from sitecopy.store import profiles, runs
from sitecopy.store.catalog import Store
from sitecopy.store.profiles import Recognised
from sitecopy.store.records import Content
from sitecopy.web import media, urls
from sitecopy.web.documents import Link, Role

_FIRST_PAGES = 8
"""How many pages of a server are searched for signs: start pages, and those that they link to."""
_SEARCHED_FOR_SIGNS = 512 << 10
_LARGEST_READ = 16 << 20
_SHARED = "profiles"


def with_checked_profile(config: Config) -> Config:
    name = files.full_name(config.options.profile)
    if name not in (AUTO, NONE):
        files.named(name)
    return replace(config, options=replace(config.options, profile=name))


def with_profile_of_copy(config: Config, store: Store) -> Config:
    """A copy keeps the profile that it was made with, unless the user names another."""
    last = runs.last(store)
    if last is None or "profile" in config.given or config.options.profile != AUTO:
        return config
    return replace(config, options=replace(config.options, profile=last.options.profile))


class Profiler:
    """What it recognises goes into `in_force`, into the store, and to a fleet's other workers."""

    def __init__(
        self, site: Site, in_force: Profiles, roots: Roots, memo: Memo, *, reads_file: bool = False
    ) -> None:
        """Unless it `reads_file`, a user's profile is taken from the store alone."""
        self._store, self._run, self._options = site.store, site.run.id, site.run.options
        self._in_force = in_force
        self._excerpts = Excerpts(in_force, memo)
        self._roots = roots
        self._shared = memo if self._options.frontier else None
        self._last_shared = ""
        self._searched = Counter[str]()
        self._confirmed: set[tuple[str, str]] = set()
        earlier = profiles.of_run(self._store, self._run)
        earlier = earlier or profiles.of_run(self._store, self._run - 1)
        self._candidates = _candidates(self._options.profile, earlier, reads_file=reads_file)
        self._adopt(earlier)

    def links(self, job: Job, content: Content, read: Callable[[], bytes]) -> tuple[Link, ...]:
        """Those that the profiles add to a document's own. It is first searched for signs."""
        if not self._candidates or content.size > _LARGEST_READ:
            return ()
        text = cache(lambda: read().decode(errors="replace"))
        is_html = content.media_type in media.HTML
        kind = (
            ClutterKind.LIST
            if job.role is Role.SITEMAP
            else ClutterKind.PAGE
            if is_html
            else ClutterKind.FILE
        )
        links: list[Link] = []
        self._hear_from_fleet()
        is_first = kind is ClutterKind.PAGE and job.depth <= 1
        if is_first:
            self._recognise(job, text)
        if kind is ClutterKind.PAGE:
            self._excerpts.note(job.url, text)
        for installation in self._in_force.at(job.url):
            if kind is ClutterKind.PAGE:
                installation.read(job.url, text, needs_sign=self._options.profile == AUTO)
            links += installation.links(job.url, kind, text, is_html=is_html)
            if is_first:
                links += installation.lists(job.url)
        return tuple(filter(self._is_asked_for, links))

    def reads_list(self, url: str) -> bool:
        self._hear_from_fleet()
        return any(each.finds_for(url, ClutterKind.LIST) for each in self._in_force.at(url))

    def _is_asked_for(self, link: Link) -> bool:
        if link.role is Role.SITEMAP:
            return self._options.sitemaps and self._options.recursive
        return link.role is Role.PAGE or self._options.page_requisites

    def _recognise(self, job: Job, text: Callable[[], str]) -> None:
        parts = urls.split(job.url)
        server = parts.authority
        if self._searched[server] >= _FIRST_PAGES or not self._roots.has_host(parts.host):
            return
        self._searched[server] += 1
        page = Evidence(job.url, text()[:_SEARCHED_FOR_SIGNS])
        for name, profile in self._candidates.items():
            if (server, name) in self._confirmed:
                continue
            # A profile that the user names holds with no sign, until a page has better values.
            is_shown = page.shows(profile)
            if is_shown or (self._options.profile != AUTO and not self._in_force.at(job.url)):
                self._adopt([Recognised(server, name, "", page.values(profile))])
                self._tell_fleet()
            if is_shown:
                self._confirmed.add((server, name))

    def _adopt(self, recognised: list[Recognised]) -> None:
        current = [
            each._replace(source=self._candidates[each.name].source)
            for each in recognised
            if each.name in self._candidates
        ]
        if current:
            profiles.add(self._store, self._run, current)
            self._in_force.add(current)

    def _tell_fleet(self) -> None:
        if self._shared:
            self._last_shared = json.dumps(profiles.of_run(self._store, self._run))
            self._shared.set(_SHARED, self._last_shared)

    def _hear_from_fleet(self) -> None:
        news = self._shared.get_cached(_SHARED) if self._shared else ""
        if news and news != self._last_shared:
            self._last_shared = news
            self._adopt([Recognised(*row) for row in json.loads(news)])


def _candidates(name: str, earlier: list[Recognised], *, reads_file: bool) -> dict[str, Profile]:
    if name in (AUTO, NONE):
        return files.shipped() if name == AUTO else {}
    # The copy has the text of a user's file, for when that is no longer there.
    kept = next((each.source for each in earlier if each.name == name), "")
    if not (reads_file or kept or name in files.shipped()):
        return {}
    return {name: files.named(name, "" if reads_file and Path(name).exists() else kept)}
