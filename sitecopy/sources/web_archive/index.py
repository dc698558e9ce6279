"""What an archive holds, by whichever API it has."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from sitecopy.config.options import Options
from sitecopy.config.web_archives import Period
from sitecopy.errors import Exit, FetchError, SitecopyError
from sitecopy.export.cdxj import surt
from sitecopy.sources.web_archive.addresses import Services
from sitecopy.sources.web_archive.cdx import CdxIndex, ExcludedByArchive, NotAnIndex
from sitecopy.sources.web_archive.client import ArchiveClient, Unavailable
from sitecopy.sources.web_archive.mementos import Memento, Shortlist, key_of, server_of
from sitecopy.sources.web_archive.session_ids import SidUse, chosen_by_sid, has_sid
from sitecopy.sources.web_archive.timemaps import TimeGate, TimeMaps
from sitecopy.util.text import plural
from sitecopy.web import urls

logger = logging.getLogger("sitecopy")

Service = CdxIndex | TimeMaps | TimeGate

_URLS_TO_TRY = 3


class NoArchive(SitecopyError):
    """The address leads to no archive that can be used, which ends the run."""


class ArchiveIndex:
    """Finds captures: most in one listing of the site, and any other URL's by itself."""

    def __init__(self, options: Options, client: ArchiveClient) -> None:
        self._options = options
        self._client = client
        self.period = Period.of(options.at)
        self._service: Service | None = None
        self._cdx_fault = ""
        """Why Memento stands in for a CDX API that seems to be there."""
        self._finding = asyncio.Lock()
        self._listing = asyncio.Lock()
        self._lists: dict[str, dict[str, Shortlist]] = {}
        """By prefix, and then by key."""
        self._asked: dict[tuple[str, str], Shortlist] = {}
        """By our key and by the archive's, of which either may join what the other keeps apart."""
        self._named_by_sid: set[str] = set()
        self._sid_use = SidUse()
        self.unread: dict[str, str] = {}
        """For each prefix whose listing is not whole, the reason."""

    @property
    def is_listing_wanted(self) -> bool:
        """Whether to list the site. That puts every page one link away, and so undoes `level`."""
        return self._options.recursive and not self._options.level

    def prefix_for(self, start: str) -> str:
        parts = urls.split(start)
        return server_of(start) + (parts.directory if self._options.no_parent else "/")

    async def shortlist(self, url: str) -> Shortlist:
        """The URL's captures that are worth trying. Raises FetchError and NoArchive."""
        key = key_of(url)
        if self.is_listing_wanted and not self._options.max_pages:
            for prefix in self._prefixes.get(server_of(url), ()):
                await self._list(prefix, url)
        found = self._from_lists(url, key)
        if found is None:
            if (keys := (key, surt(url))) not in self._asked:
                found = await self.beyond(url, tried=())
                for part in (listed[key] for listed in self._lists.values() if key in listed):
                    found.is_listed = True
                    for memento in part.mementos:
                        found.add(memento)
                self._asked[keys] = found
            found = self._asked[keys]
        found.is_sid_a_name = self._is_named_by_sid(url)
        return found

    def note_links(self, links: Sequence[str]) -> None:
        """Those of one page, before any of them is looked up."""
        self._named_by_sid.update(map(key_of, chosen_by_sid(links)))
        for link in links:
            self._sid_use.note(link)

    def _is_named_by_sid(self, url: str) -> bool:
        is_open = not self._sid_use.is_session and has_sid(url.encode())
        return is_open or key_of(url) in self._named_by_sid

    def _from_lists(self, url: str, key: str) -> Shortlist | None:
        """A whole list also knows what the archive lacks. An empty one may be a failed search."""
        whole = {prefix: one for prefix, one in self._lists.items() if prefix not in self.unread}
        for found in whole.values():
            if key in found:
                return found[key]
        for prefix, found in whole.items():
            # An index files /docs/ as /docs, which is not under /docs/.
            folder, path = (one.partition("?")[0] for one in (key_of(f"http://{prefix}"), key))
            is_under = path.startswith(f"{folder}/") or path == folder == server_of(url)
            if found and is_under and url.startswith("http"):
                return Shortlist(self.period, is_listed=True)
        return None

    async def beyond(self, url: str, tried: Sequence[Memento]) -> Shortlist:
        """The nearest captures but for those `tried`, and but for any other with the same body."""
        times, digests = {one.time for one in tried}, {one.digest for one in tried} - {""}
        key, found = key_of(url), Shortlist(self.period)
        found.is_sid_a_name = self._is_named_by_sid(url)
        try:
            async for memento in (await self._find(url)).of_url(tried[0].url if tried else url):
                # An index takes the end of newsid=... for a session id too.
                is_new = memento.time not in times and memento.digest not in digests
                if is_new and key_of(memento.url) == key:
                    found.add(memento)
        except ExcludedByArchive as cause:
            found.withheld = str(cause)
        return found

    async def listed(self, start: str) -> list[list[Memento]]:
        """For each URL that the index has beside this one, its good captures, nearest first."""
        found = await self._list(self.prefix_for(start), start)
        for each in found.values():
            each.is_sid_a_name = any(self._is_named_by_sid(one.url) for one in each.mementos)
        return [page for each in found.values() for page in each.pages()]

    @cached_property
    def _prefixes(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for start in self._options.start:
            found.setdefault(server_of(start), set()).add(self.prefix_for(start))
        return found

    async def _list(self, prefix: str, url: str) -> dict[str, Shortlist]:
        service = await self._find(url)
        if prefix not in self._lists and isinstance(service, CdxIndex):
            async with self._listing:
                if prefix not in self._lists:
                    self._lists[prefix] = await self._read_list(service, prefix)
        elif self._cdx_fault and not isinstance(service, CdxIndex):
            self.unread[prefix] = self._cdx_fault
        return self._lists.get(prefix, {})

    async def _read_list(self, service: CdxIndex, prefix: str) -> dict[str, Shortlist]:
        found: dict[str, Shortlist] = {}
        logger.info("Reading the web archive's list of %s", prefix)
        try:
            async for memento in service.under(f"http://{prefix}"):
                if (key := key_of(memento.url)) not in found:
                    found[key] = Shortlist(self.period, is_listed=True)
                found[key].add(memento)
                self._sid_use.note(memento.url)
        except FetchError as error:
            self.unread[prefix] = str(error)
        else:
            logger.info("It lists %s", plural(len(found), "URL"))
        return found

    async def _find(self, url: str) -> Service:
        async with self._finding:
            if self._service is None:
                known = list(dict.fromkeys([url, *self._options.start[:_URLS_TO_TRY]]))
                try:
                    self._service = await self._try_services(known)
                except FetchError as error:
                    message = f"web_archive: cannot use {self._options.web_archive}: {error}"
                    raise NoArchive(message, error.code) from None
            return self._service

    async def _try_services(self, known: Sequence[str]) -> Service:
        services, client = Services.near(self._options.web_archive), self._client
        failures: list[FetchError] = []
        for endpoint, replay in services.cdx.items():
            with _noting(failures):
                index = CdxIndex(client, endpoint, replay, self.period)
                await index.probe(known[0])
                return index
        self._cdx_fault = next(
            (str(one) for one in failures if not isinstance(one, NotAnIndex)), ""
        )
        others: list[Service] = [TimeMaps(client, prefix) for prefix in services.timemaps]
        others += [TimeGate(client, prefix, self.period) for prefix in services.timegates]
        for url in known:
            for service in others:
                with _noting(failures):
                    if [memento async for memento in service.of_url(url)]:
                        client.marks_captures = True  # RFC 7089, 2.1.1
                        return service
        if any(failure.code is Exit.AUTH for failure in failures):
            raise FetchError("it wants a login; put user:password@ in its address", Exit.AUTH)
        cause = f"it has no CDX API ({failures[0]}), and Memento finds no capture of {known[0]}"
        raise FetchError(cause, Exit.SERVER)


@contextmanager
def _noting(failures: list[FetchError]) -> Iterator[None]:
    """An archive that is down or busy must not be taken for one that lacks a service."""
    try:
        yield
    except FetchError as error:
        if isinstance(error, Unavailable) or error.code in (Exit.NETWORK, Exit.CERTIFICATE):
            raise
        failures.append(error)
