"""HTTP on aiohttp: streams to disk, keeps the raw headers, and resumes with Range."""

from __future__ import annotations

import asyncio
import re
import ssl
import time
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from functools import partial
from typing import Any

import aiohttp
from scrapy import Request
from yarl import URL

from sitecopy.crawl.exchange import Exchange, Reply
from sitecopy.engine.meta import exchange_of
from sitecopy.errors import Exit, FetchError, TransientError
from sitecopy.handlers import leniency, tails
from sitecopy.handlers.base import StreamingHandler
from sitecopy.handlers.failures import connection_failure, silence
from sitecopy.store.records import Head
from sitecopy.store.spool import Body, Spool, validator
from sitecopy.web import limits, overruns, urls
from sitecopy.web.access.proxies import is_socks
from sitecopy.web.access.redaction import RECORDED_HEADERS
from sitecopy.web.headers import RawHeaders
from sitecopy.web.servers import UNKNOWN, Server

_CONTENT_RANGE = re.compile(r"bytes[ =](\d{1,18})-(\d{1,18})/(\d{1,18}|\*)")
_BODY_PATIENCE = 1.0
"""Seconds of silence after which we do without a body that may never come or end."""


class HttpHandler(StreamingHandler):
    """Downloads http and https URLs, with no browser."""

    def __init__(self, *collaborators: Any) -> None:
        super().__init__(*collaborators)
        self._sessions: dict[str, aiohttp.ClientSession] = {}
        """By their SOCKS proxy, which is "" for none."""

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def transfer(self, request: Request, exchange: Exchange, spool: Spool) -> Reply:
        try:
            reply = await self._send(request, exchange, spool)
            if reply is None:
                if spool.head is None or spool.head.edit:
                    exchange.existing = None
                spool.discard()
                reply = await self._send(request, exchange, spool)
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, TimeoutError) as error:
            raise self._translate(error) from None
        if reply is None:
            raise FetchError("the server sends only a part of the file", Exit.PROTOCOL)
        return reply

    def open(
        self,
        method: str,
        url: urls.Parts,
        headers: Mapping[str, str],
        proxy: str,
        *,
        is_trusted: bool,
        **more: Any,
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        """Only a server that `is_trusted` is shown the client certificate. `more` is aiohttp's."""
        secure = url.scheme == "https" or proxy.startswith("https")
        return self._client(proxy if is_socks(proxy) else "").request(
            method,
            _exact(url),
            headers=headers,
            allow_redirects=False,
            proxy=None if is_socks(proxy) else proxy or None,
            ssl=self.access.tls.context(trusted=is_trusted) if secure else True,
            **more,
        )

    async def _send(self, request: Request, exchange: Exchange, spool: Spool) -> Reply | None:
        """None if a range was answered in a way that cannot be used."""
        access, parts = self.access, urls.split(exchange.sent_as or exchange.job.url)
        await self.guard.check_literal(parts.host)
        headers = self.transport.default_headers(exchange)
        for name, values in request.headers.items():
            if values:
                headers[name.decode("latin-1")] = _header_text(b", ".join(values))
        if start := self.start_pos(exchange):
            headers |= {"Range": f"bytes={start}-", "Accept-Encoding": "identity"}
        elif spool.head and request.method == "GET":
            headers["Range"] = f"bytes={spool.size}-"
            headers["If-Range"] = _header_text(validator(spool.head.headers).encode("latin-1"))
        elif exchange.existing and exchange.existing.continues:
            headers["Accept-Encoding"] = "identity"
            if exchange.existing.offset:
                headers["Range"] = f"bytes={exchange.existing.offset}-"
        proxy = self._proxy_for(request, parts)
        digest = exchange.digest_auth
        sent = time.monotonic()
        async with self.open(
            request.method,
            parts,
            headers,
            proxy,
            is_trusted=access.credentials.trusts(parts),
            data=request.body or None,
            middlewares=leniency.digest_middlewares(digest) if digest else (),
        ) as response:
            assert isinstance(response, leniency.Response)
            server = _origin_server(response.peer, parts, proxy)
            head = head_of(response, request.method, server)
            self.headers_received(request, head, sent)
            if start and (head.status == 416 or 200 <= head.status < 300):
                return await self._tail(request, exchange, response, head, spool)
            if exchange.existing and not spool.head and exchange.existing.stands(head):
                return Reply(head, None)
            if head.status == 416 and (spool.head or exchange.existing):
                return None
            if not 200 <= head.status < 300:
                return Reply(head, await self._small_body(request, response, head))
            if head.status == 206:
                return await self._rest(request, response, head, spool)
            if not self.wants_body(exchange, head):
                return Reply(head, None)
            spool.begin(head)
            await self.receive(request, spool, partial(leniency.read, response.content))
            body = await spool.finish()
            if overruns.may_cut(head.headers, body.data, response.framing.surplus):
                head = replace(head, headers=overruns.marked(head.headers))
            return Reply(head, body)

    async def _rest(
        self, request: Request, response: aiohttp.ClientResponse, head: Head, spool: Spool
    ) -> Reply | None:
        match = _CONTENT_RANGE.fullmatch(head.headers.get("content-range").strip())
        if match is None:
            return None
        first, total = int(match[1]), None if match[3] == "*" else int(match[3])
        existing = None if spool.head else exchange_of(request).existing
        if existing and first:
            is_coded = head.headers.get("content-encoding") not in ("", "identity")
            if first > existing.size or total is None or is_coded or existing.is_older(head):
                return None
            await spool.begin_with(_as_whole(head, total), existing.path, first)
        elif spool.head is None or first == 0:
            if first or total is None:
                return None
            spool.begin(_as_whole(head, total))
        elif first <= spool.size and _same_file(spool.head.headers, head.headers, total):
            await spool.resume(first)
        else:
            return None
        assert spool.head is not None
        whole = replace(spool.head, request_headers=head.request_headers, server=head.server)
        await self.receive(request, spool, partial(leniency.read, response.content))
        expected = total or whole.headers.content_length or spool.size
        if spool.size > expected:
            return None
        if spool.size < expected:
            raise TransientError("the server sent only a part of the file", Exit.NETWORK)
        return Reply(whole, await spool.finish())

    async def _tail(
        self,
        request: Request,
        exchange: Exchange,
        response: aiohttp.ClientResponse,
        head: Head,
        spool: Spool,
    ) -> Reply | None:
        """For `start_pos`. A file that ends before that gives no body."""
        start, first = self.start_pos(exchange), 0
        if head.status == 206:
            match = _CONTENT_RANGE.fullmatch(head.headers.get("content-range").strip())
            if not match or int(match[1]) > start or match[3] not in ("*", str(int(match[2]) + 1)):
                return None
            first = int(match[1])
        head = tails.tail_head(head, start - first)
        if head.status == 416 or not self.wants_body(exchange, head):
            return Reply(head, None)
        spool.begin(head)
        read = tails.skipping(partial(leniency.read, response.content), start - first)
        await self.receive(request, spool, read)
        return Reply(head, await spool.finish() if spool.size else None)

    async def _small_body(self, request: Request, response: leniency.Response, head: Head) -> Body:
        """That of an error or a redirect, which matters too little to fail for."""
        data = b""
        leads_on = head.status < 400 or head.status in (401, 407)
        is_wanted = self.options.content_on_error
        may_not_end = response.framing.ends_with_connection and not is_wanted
        patience = _BODY_PATIENCE if leads_on or may_not_end else None
        most = limits.TEXT_IN_MEMORY if is_wanted else limits.ERROR_BODY
        try:
            while len(data) < most and not response.content.at_eof():
                async with asyncio.timeout(patience):
                    chunk = await leniency.read(response.content, most)
                if chunk:
                    data += chunk
                    self.bytes_received(request, head, chunk, partial(Body.of, data))
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, TimeoutError):
            pass
        return Body.of(data)

    def _proxy_for(self, request: Request, url: urls.Parts) -> str:
        proxies, given = self.access.proxies, request.meta.get("proxy")
        if is_socks(given):
            return proxies.checked(str(given), 'meta["proxy"]')
        return given or proxies.for_url(url) or ""

    def _client(self, socks: str) -> aiohttp.ClientSession:
        if socks not in self._sessions:
            self._sessions[socks] = self._new_client(socks)
        return self._sessions[socks]

    def _new_client(self, socks: str) -> aiohttp.ClientSession:
        quiet = self.options.timeout or None
        bind = self.crawler.settings.get("DOWNLOAD_BIND_ADDRESS")
        bind = (bind, 0) if isinstance(bind, str) else bind
        tunnels = None
        if socks:
            from sitecopy.handlers.socks import Tunnels  # slow to import, and seldom used

            tunnels = Tunnels(socks, self.guard, self.options, bind)
        return aiohttp.ClientSession(
            connector=leniency.Connector(
                self.transport.idle,
                tunnels.open if tunnels else None,
                ignores_length=self.options.ignore_length,
                limit=0,
                resolver=tunnels or self.guard,
                ttl_dns_cache=300,
                use_dns_cache=self.crawler.settings.getbool("DNSCACHE_ENABLED"),
                local_addr=bind,
            ),
            timeout=aiohttp.ClientTimeout(
                total=None, connect=self.options.connect_timeout or quiet, sock_read=quiet
            ),
            response_class=leniency.Response,
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            read_bufsize=1 << 16 if self.options.limit_rate else 1 << 20,
            max_line_size=limits.HEADER_LENGTH,
            max_field_size=limits.HEADER_LENGTH,
            max_headers=limits.HEADER_COUNT,
        )

    def _translate(self, error: Exception) -> FetchError:
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            return connection_failure(error.certificate_error, self.options)
        if isinstance(error, TimeoutError):
            return silence(self.options)
        if isinstance(error, aiohttp.ClientConnectorError):
            failure = connection_failure(error.os_error, self.options)
            if isinstance(error, aiohttp.ClientProxyConnectionError):
                return type(failure)(f"the proxy: {failure}", failure.code)
            return failure
        if isinstance(error, aiohttp.ClientHttpProxyError):
            code = Exit.AUTH if error.status == 407 else Exit.NETWORK
            return FetchError(f"the proxy answered {error.status}", code)
        if isinstance(error, aiohttp.ClientResponseError | aiohttp.http.HttpProcessingError):
            cause = " ".join(error.message.split())[:120]
            if "Got more than" in cause or "Too many headers" in cause:
                cause = "its headers are too long or too many"
            return FetchError(f"malformed response: {cause}", Exit.PROTOCOL)
        if isinstance(error, aiohttp.InvalidURL):
            return FetchError("the URL cannot be requested")
        if isinstance(error, aiohttp.ClientPayloadError):
            return TransientError("the transfer was cut short", Exit.NETWORK)
        if isinstance(error.__cause__, ssl.SSLError):
            return connection_failure(error.__cause__, self.options)
        return TransientError("the server closed the connection", Exit.NETWORK)


def _exact(url: urls.Parts) -> URL:
    """The request target byte for byte. As a query, yarl would drop a bare "?"."""
    return URL.build(
        scheme=url.scheme, authority=url.authority, path=url.path + url.query, encoded=True
    )


def _header_text(value: bytes) -> str:
    return value.decode("utf-8", "surrogateescape")  # which `leniency` sends as these bytes


def _origin_server(peer: Server, url: urls.Parts, proxy: str) -> Server:
    """Through a proxy the address is the proxy's, and so is any TLS but that in a tunnel."""
    if not proxy:
        return peer
    return replace(peer, address="") if url.scheme == "https" else UNKNOWN


def head_of(response: aiohttp.ClientResponse, method: str, server: Server = UNKNOWN) -> Head:
    pairs = [
        (name.decode("latin-1"), value.decode("latin-1")) for name, value in response.raw_headers
    ]
    asked = "".join(
        f"{name}: {value}\r\n"
        for name, value in response.request_info.headers.items()
        if RECORDED_HEADERS.fullmatch(name)
    )
    version = response.version or aiohttp.HttpVersion11
    reason = (response.reason or "").encode(errors="surrogateescape").decode("latin-1")
    protocol = f"HTTP/{version.major}.{version.minor}"
    return Head(
        response.status,
        RawHeaders(pairs),
        time.time(),
        reason,
        protocol,
        method,
        asked.encode(errors="surrogateescape"),
        server=server,
    )


def _as_whole(head: Head, total: int) -> Head:
    headers = head.headers.without("content-range").without("content-length")
    pairs = [*headers.without("transfer-encoding"), ("Content-Length", str(total))]
    return replace(head, status=200, reason="OK", headers=RawHeaders(pairs))


def _same_file(old: RawHeaders, new: RawHeaders, total: int | None) -> bool:
    """Some servers honour Range and ignore If-Range."""
    if old.content_encoding != new.content_encoding:
        return False
    if None not in (total, old.content_length) and total != old.content_length:
        return False
    return all(new.get(name) in ("", old.get(name)) for name in ("etag", "last-modified"))
