"""Memento (RFC 7089), for an archive that has no CDX API. It cannot list a site's pages."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable, Iterator
from email.utils import formatdate

from sitecopy.config.web_archives import Period
from sitecopy.errors import Exit, FetchError
from sitecopy.sources.web_archive import addresses
from sitecopy.sources.web_archive.client import MOST_HOPS, ArchiveClient, head_only
from sitecopy.sources.web_archive.heads import WebLink, web_links
from sitecopy.sources.web_archive.mementos import Memento, key_of, server_of
from sitecopy.web import urls
from sitecopy.web.headers import parse_date
from sitecopy.web.statuses import GONE

_MOST_PAGES = 1000
_LINK_FORMAT = "application/link-format"


class TimeMaps:
    """Lists a URL's captures from the TimeMap at a prefix."""

    def __init__(self, client: ArchiveClient, prefix: str) -> None:
        self._client = client
        self._prefix = prefix

    def of_url(self, url: str) -> AsyncIterator[Memento]:
        return _read_timemap(self._client, self._prefix + url, url)


class TimeGate:
    """Asks for the capture nearest to a date, and takes the others that the answer points to."""

    def __init__(self, client: ArchiveClient, prefix: str, period: Period) -> None:
        self._client = client
        self._prefix = prefix
        self._headers = {"Accept-Datetime": formatdate(period.last, usegmt=True)}

    async def of_url(self, url: str) -> AsyncIterator[Memento]:
        address = self._prefix + url
        timemaps: list[str] = []
        for _ in range(MOST_HOPS):
            head = await self._client.search(address, head_only, self._headers)
            links = list(web_links(", ".join(head.headers.get_all("link"))))
            timemaps += _timemaps(links, address)
            for memento in _mementos(links, address, url):
                yield memento
            if time := parse_date(head.headers.get("memento-datetime")):
                own = urls.resolve(head.headers.get("content-location"), address) or address
                if addresses.is_archived_at(own, self._prefix, url):
                    yield _memento(own, time, url)
                break
            _check(head.status)
            onward = urls.resolve(head.headers.location, address) or address
            if onward == address or not addresses.is_archived_at(onward, self._prefix, url):
                break
            address = addresses.raw_address(onward)
            if time := addresses.time_in(address):
                yield _memento(address, time, url)
                break
        for timemap in timemaps[:1]:
            async for memento in _read_timemap(self._client, timemap, url):
                yield memento


def _check(status: int) -> None:
    if status >= 400 and status not in GONE:
        code = Exit.AUTH if status == 401 else Exit.SERVER
        raise FetchError(f"the web archive's index answered {status}", code)


async def _read_timemap(client: ArchiveClient, first: str, url: str) -> AsyncIterator[Memento]:
    """The captures that a TimeMap lists. A long one comes in pages, which link to each other."""
    pages = [first]
    for page in pages:
        answer = await client.text(page)
        _check(answer.head.status)
        links = list(web_links(answer.text)) if answer.head.status == 200 else []
        for memento in _mementos(links, answer.url, url):
            yield memento
        pages += [more for more in _timemaps(links, answer.url) if more not in pages]
        if len(pages) > _MOST_PAGES:
            raise FetchError("the web archive's TimeMap has no end", Exit.PROTOCOL)


def _timemaps(links: Iterable[WebLink], base: str) -> Iterator[str]:
    for link in links:
        is_onward = "timemap" in link.relations or link.relations == {"next"}
        is_readable = link.parameters.get("type", _LINK_FORMAT) == _LINK_FORMAT
        target = urls.resolve(link.target, base) if is_onward and is_readable else None
        if target and target.startswith("http") and server_of(target) == server_of(base):
            yield target


def _mementos(links: Iterable[WebLink], base: str, url: str) -> Iterator[Memento]:
    for link in links:
        time = parse_date(link.parameters.get("datetime", ""))
        address = urls.resolve(link.target, base) if "memento" in link.relations else None
        if time and address and addresses.is_archived_at(address, base, url):
            memento = _memento(address, time, url)
            if key_of(memento.url) == key_of(url):  # pywb also offers what is merely similar
                yield memento


def _memento(address: str, time: float, url: str) -> Memento:
    original = urls.resolve(addresses.original_in(address) or url) or url
    return Memento(urls.without_userinfo(original), time, addresses.raw_address(address))
