"""Answers the requests for hosted players and for their films' files. None reaches the host."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from sitecopy.crawl.control import Control, Stopped
from sitecopy.crawl.exchange import Exchange, Purpose, Reply
from sitecopy.crawl.players import PlayerLinks
from sitecopy.crawl.tally import Tally
from sitecopy.engine.meta import exchange_of
from sitecopy.engine.parts import parts_of
from sitecopy.engine.refusals import RequestRefused, Settled
from sitecopy.engine.responses import CACHED, Originals
from sitecopy.engine.transport import Transport
from sitecopy.errors import Exit, FetchError
from sitecopy.frontier.base import Mark
from sitecopy.handlers.video.downloads import FilmDownload, media_type
from sitecopy.handlers.video.relay import Relay
from sitecopy.handlers.video.ytdlp import YtDlp
from sitecopy.items import Resource
from sitecopy.present import films
from sitecopy.site.refusal import Refusal, Refused
from sitecopy.site.snapshot import Site
from sitecopy.site.transition import Failure
from sitecopy.store.gaps import GapKind
from sitecopy.store.records import Capture, Edit, Head
from sitecopy.store.spool import Partials
from sitecopy.web import video_hosts
from sitecopy.web.headers import RawHeaders
from sitecopy.web.video_hosts import FILM, HostedPlayer

_DIRECTORY = "video"


class VideoMiddleware:
    """The answer is what the store holds, or else what yt-dlp fetches, or else a refusal.

    It comes before the other middlewares, so no credentials are added and no robots.txt is asked.
    """

    def __init__(
        self,
        site: Site,
        control: Control,
        players: PlayerLinks,
        transport: Transport,
        originals: Originals,
        partials: Partials,
        tally: Tally,
        program: YtDlp,
        new_relay: Callable[[Callable[[int], None]], Relay],
    ) -> None:
        self._site = site
        self._control = control
        self._players = players
        self._transport = transport
        self._originals = originals
        self._partials = partials
        self._tally = tally
        self._program = program
        self._new_relay = new_relay
        self._directory = site.store.path / _DIRECTORY
        self._turn = asyncio.Lock()
        self._is_in_fleet = bool(site.run.options.frontier)
        self._tried: set[tuple[str, bool]] = set()
        """The players that this run has asked about, each with whether it wanted the film."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        parts = parts_of(crawler)
        options, crawl = parts.options, parts.crawl
        if not crawl.follower.players.are_known:
            raise NotConfigured
        archive = options.web_archive
        guard = crawl.guard.trusting_only(archive) if archive else crawl.guard
        middleware = cls(
            crawl.site,
            crawl.control,
            crawl.follower.players,
            parts.transport,
            parts.originals,
            crawl.partials,
            crawl.tally,
            YtDlp(options, crawl.room.check_for),
            partial(Relay, options, crawl.access, guard, parts.transport.rate_limit),
        )
        crawler.signals.connect(middleware.tidy, signals.item_scraped)
        return middleware

    async def process_request(self, request: Request) -> Response | None:
        exchange = exchange_of(request)
        job = exchange.job
        if exchange.purpose is not Purpose.COPY or job.is_start or job.marks & Mark.REFUSED:
            return None
        if (player := _player_of(job.url)) is None:
            return None
        held = exchange.earlier.capture if exchange.earlier else None
        if held and self._stands(held):
            response = Response(job.url, 304, flags=[CACHED])
            return self._originals.stand_for(request, response, None)
        options = self._site.run.options
        if player.is_list:
            reason = f"it plays a list or a channel on {player.service}, which is not saved"
            raise RequestRefused(Refusal(GapKind.VIDEO, reason))
        if options.video == "off" or options.spider:
            reason = f"it is a {player.service} player"
            raise RequestRefused(Refusal(GapKind.VIDEO, reason, "video=embedded"))
        try:
            return await self._transport.relay(request, partial(self._fetch, player))
        except FetchError as error:
            raise Settled(Failure(str(error), error.code, GapKind.VIDEO)) from None
        except OSError as error:
            self._control.halt("error", self._control.disk_error(error))
            raise Stopped from None

    def tidy(self, item: object) -> None:
        """Remove from a download what the store has taken."""
        player = _player_of(item.url) if isinstance(item, Resource) else None
        if player is None or self._control.broken:
            return
        download = FilmDownload(self._directory, player.url)
        with self._control.guard():
            left = [url for url in download.urls() if not self._holds(url)]
            if download.file(player.url) and not any(map(_is_film, left)):
                self._site.store.commit()
                if not left:
                    download.discard()
                elif film := download.film():  # in a fleet, the rest may be other workers' jobs
                    film.unlink()

    def _holds(self, url: str) -> bool:
        held = self._site.final(url)
        return held is not None and self._stands(held)

    def _stands(self, held: Capture) -> bool:
        """False for a damaged file, and for the host's own player, which an older copy may hold."""
        bodies = self._site.store.bodies
        if not bodies.looks_intact(held.content.payload):
            return False
        is_file = video_hosts.file_at(held.url) is not None
        return is_file or films.film_in(bodies.read(held.content)) is not None

    async def _fetch(self, player: HostedPlayer, request: Request) -> Response:
        exchange = exchange_of(request)
        url, download = exchange.job.url, FilmDownload(self._directory, player.url)
        if download.file(url) is None:
            # In a fleet, another worker may get the film's own job, and would fetch it again.
            wants_film = _is_film(url) or (url == player.url and not self._is_in_fleet)
            async with self._turn:
                tried = {(player.url, True), (player.url, wants_film)}
                if download.file(url) is None and self._tried.isdisjoint(tried):
                    self._tried.add((player.url, wants_film))
                    await self._run(download, exchange, wants_film=wants_film)
        if (path := download.file(url)) is None:
            raise FetchError(f"yt-dlp could not get this file from {player.service}", Exit.SERVER)
        self._program.check_size(path.stat().st_size, is_whole=True)
        body = await asyncio.to_thread(self._partials.share_in, path)
        pairs = [("Content-Type", media_type(path)), ("Content-Length", str(body.size))]
        head = Head(200, RawHeaders(pairs), time.time(), "OK", edit=Edit.VIDEO)
        return self._originals.present(request, Reply(head, body))

    async def _run(self, download: FilmDownload, exchange: Exchange, *, wants_film: bool) -> None:
        def count(size: int) -> None:
            exchange.transferred += size
            self._tally.transferred += size

        download.begin()
        address, relay = self._players.address_of(download.player), self._new_relay(count)
        try:
            async with relay.listening() as proxy:
                facts = await self._program.run(
                    address, download.place, proxy, wants_film=wants_film
                )
            if wants_film and download.film() is None:
                raise FetchError("yt-dlp found no film there", Exit.SERVER)
            download.finish(facts)
        except FetchError as error:
            if not any(download.place.glob(f"{FILM}.*")) or error.code is Exit.PROTOCOL:
                download.discard()  # otherwise the next run goes on from there
            raise relay.trouble or error from None
        except Refused:
            download.discard()
            raise


def _player_of(url: str) -> HostedPlayer | None:
    """For a player's plain address, or that of one of its film's files."""
    file = video_hosts.file_at(url)
    player = video_hosts.player_at(file.player if file else url)
    return player if player and (file or player.url == url) else None


def _is_film(url: str) -> bool:
    file = video_hosts.file_at(url)
    return file is not None and file.name.startswith(FILM)
