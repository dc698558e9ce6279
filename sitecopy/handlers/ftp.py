"""FTP and FTPS. Answers take HTTP's shape, so that nothing else needs to know."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import format_datetime
from functools import partial
from typing import Any
from urllib.parse import unquote

from aioftp.errors import InvalidCommand, StatusCodeError
from scrapy import Request

from sitecopy.crawl.exchange import Exchange, Reply
from sitecopy.errors import Exit, FetchError, TransientError
from sitecopy.handlers.base import StreamingHandler
from sitecopy.handlers.failures import connection_failure
from sitecopy.handlers.ftp_client import FtpClient, FtpRefusal, Unreadable
from sitecopy.handlers.ftp_pool import Pool
from sitecopy.handlers.tails import skipping, tail_head
from sitecopy.scope import addresses
from sitecopy.store.records import Head
from sitecopy.store.spool import Body, Spool
from sitecopy.web import ftp_listing, urls
from sitecopy.web.access.credentials import Login
from sitecopy.web.headers import RawHeaders
from sitecopy.web.servers import UNKNOWN, Server

_ANONYMOUS = Login("anonymous", "sitecopy@")
_IMPLICIT_TLS_PORT = 990
_WANTS_TLS = re.compile(r"\b(encrypt|ssl|tls)", re.IGNORECASE)


class _ConnectionLost(TransientError):
    """The server has ended the session."""


def _head(status: int, *pairs: tuple[str, str]) -> Head:
    return Head(status, RawHeaders(pair for pair in pairs if pair[1]), time.time(), protocol="FTP")


def _http_date(stamp: str | None) -> str:
    with suppress(ValueError):
        date = datetime.strptime((stamp or "")[:14], "%Y%m%d%H%M%S").replace(tzinfo=UTC)
        return format_datetime(date, usegmt=True)
    return ""


def _answer_for(refusal: FtpRefusal, url: urls.Parts) -> Reply:
    """Raises FetchError where HTTP has no like answer."""
    if refusal.is_busy:
        # With the header it is tried again whatever `retry_on_http_error` says.
        return Reply(_head(503, ("Retry-After", "0")), Body.of(str(refusal).encode()))
    message = f"the FTP server answered {refusal}"
    if url.scheme == "ftp" and refusal.code[:2] == "53" and _WANTS_TLS.search(str(refusal)):
        raise FetchError(f"{message}; use ftps://", Exit.AUTH)
    if refusal.code == "530":
        return Reply(_head(401), None)
    is_passing = refusal.code.startswith("4") or refusal.ends_session
    raise (TransientError if is_passing else FetchError)(message, Exit.SERVER)


def _sent_by(server: Server, reply: Reply) -> Reply:
    return Reply(replace(reply.head, server=server), reply.body)


def _is_no_try(error: BaseException, pool: Pool, is_reused: bool) -> bool:
    """Whether our other sessions caused it, or the server ended one that was idle or old."""
    if not isinstance(error, FtpRefusal):
        return is_reused and isinstance(error, _ConnectionLost)
    return pool.narrow(error) if error.lacks_port else is_reused and error.ends_session


class FtpHandler(StreamingHandler):
    """Downloads ftp and ftps URLs, and keeps its connections for a moment to use them again."""

    def __init__(self, *collaborators: Any) -> None:
        super().__init__(*collaborators)
        self._pools: dict[str, Pool] = {}

    async def close(self) -> None:
        for pool in self._pools.values():
            pool.close()

    async def transfer(self, request: Request, exchange: Exchange, spool: Spool) -> Reply:
        url = urls.split(exchange.job.url)
        self.access.proxies.refuse_socks(url, "FTP")
        path = unquote(url.path.partition(";type=")[0], "latin-1")
        if any(character in path for character in "\r\n\0"):
            raise FetchError("an FTP path cannot hold a line break")
        if url.origin not in self._pools:
            self._pools[url.origin] = Pool(url.origin, self.transport.idle)
        pool, server = self._pools[url.origin], UNKNOWN
        try:
            while True:
                with self._network():
                    client, is_reused = await pool.take(partial(self._connect, url))
                had, server = exchange.transferred, client.peer
                try:
                    if path.endswith("/"):
                        reply = await self._list(client, path)
                    else:
                        reply = await self._fetch(client, path, request, exchange, spool)
                except BaseException as error:
                    pool.drop(client)
                    if exchange.transferred > had or not _is_no_try(error, pool, is_reused):
                        raise
                else:
                    pool.give_back(client)
                    return _sent_by(server, reply)
        except FtpRefusal as refusal:
            return _sent_by(server, _answer_for(refusal, url))

    @contextmanager
    def _network(self) -> Iterator[None]:
        """Tells the network's OSErrors from the disk's."""
        try:
            yield
        except (ConnectionResetError, BrokenPipeError):
            raise _ConnectionLost("the connection was lost", Exit.NETWORK) from None
        except OSError as error:
            raise connection_failure(error, self.options) from None
        except InvalidCommand:
            raise FetchError("an FTP login cannot hold a line break", Exit.AUTH) from None
        except (ValueError, IndexError, StatusCodeError):
            raise FetchError("malformed FTP response", Exit.PROTOCOL) from None

    async def _connect(self, url: urls.Parts) -> FtpClient:
        access, options = self.access, self.options
        host, port, secure = url.host.strip("[]"), url.port, url.scheme == "ftps"
        if addresses.reach_of(host) is not None:
            await self.guard.check_literal(url.host)
            found = [host]
        else:
            found = [result["host"] for result in await self.guard.resolve(host, port)]
        tls = access.tls.context(trusted=access.credentials.trusts(url)) if secure else None
        is_implicit = secure and (options.ftps_implicit or port == _IMPLICIT_TLS_PORT)
        port = _IMPLICIT_TLS_PORT if is_implicit and port == 21 else port
        client = FtpClient(timeout=options.timeout, connect_timeout=options.connect_timeout)
        try:
            await client.open(found, port, host, tls, is_implicit=is_implicit)
            await client.log_in(access.credentials.login(url) or _ANONYMOUS)
        except BaseException:
            client.close()
            raise
        return client

    async def _list(self, client: FtpClient, path: str) -> Reply:
        try:
            with self._network():
                if not await client.enter(path):
                    return Reply(_head(404), None)
                listing = await client.listing()
        except Unreadable:
            return Reply(_head(403), None)
        unread = (ftp_listing.UNREAD_HEADER, ftp_listing.unread_note(listing))
        head = _head(200, ("Content-Type", "text/html; charset=utf-8"), unread)
        return Reply(head, Body.of(ftp_listing.listing_page(path, listing)))

    async def _fetch(
        self, client: FtpClient, path: str, request: Request, exchange: Exchange, spool: Spool
    ) -> Reply:
        sent = time.monotonic()
        to_directory = Reply(_head(301, ("Location", request.url + "/")), None)
        with self._network():
            if (place := await client.locate(path)) is None:
                return Reply(_head(404), None)
            size = await client.ask(f"SIZE {place}")
            if size is None and await client.enter(path):
                return to_directory
            date = _http_date(await client.ask(f"MDTM {place}"))
        # Date and size together stand in for an entity tag, which gives updates and resuming.
        tag = f'"{date} {size}"' if date else ""
        head = _head(200, ("Content-Length", size or ""), ("Last-Modified", date), ("ETag", tag))
        self.headers_received(request, head, sent)
        if tag and request.headers.get("If-None-Match") == tag.encode():
            return Reply(_head(304), None)
        if size is not None and not self.wants_body(exchange, head):
            return Reply(head, None)

        had = spool.size if spool.head and spool.head.headers.get("etag") == tag else 0
        if skipped := self.start_pos(exchange):
            head = tail_head(head, skipped)
            if head.headers.content_length == 0:
                return Reply(head, None)
        existing = exchange.existing if size is not None and not had else None
        begun = existing.usable_part(head) if existing else 0
        with self._network():
            try:
                offset = await client.begin(f"RETR {place}", skipped or had or begun)
            except FtpRefusal as refusal:
                if refusal.code != "550":
                    raise
                spool.discard()
                if size is None:
                    return Reply(_head(404), None)
                # It exists, since it has a size. Some servers give one for a directory.
                return to_directory if await client.enter(path) else Reply(_head(403), None)
        if had and offset == had and not skipped:
            await spool.resume(offset)
        elif existing and offset:
            await spool.begin_with(head, existing.path, offset)
        else:
            spool.begin(head)
        await self._receive_file(client, request, spool, max(0, skipped - offset))
        if head.headers.content_length not in (None, spool.size):
            raise TransientError("the transfer was cut short", Exit.NETWORK)
        return Reply(head, await spool.finish())

    async def _receive_file(
        self, client: FtpClient, request: Request, spool: Spool, skip: int
    ) -> None:
        async def read(most: int) -> bytes:
            with self._network():
                return await client.read(most)

        await self.receive(request, spool, skipping(read, skip))
        try:
            with self._network():
                await client.finish()
        except FtpRefusal as refusal:
            raise TransientError(f"the transfer ended with {refusal}", Exit.SERVER) from None
