"""Where aiohttp gives up what a browser keeps, or cannot send what a browser sends.

It has no public hook for these, so its version is pinned and this is the only module that
reaches inside it.
"""

from __future__ import annotations

import asyncio
import socket
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, Self

import aiohttp
from aiohttp import http_writer
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from aiohttp.http import HttpProcessingError

from sitecopy.web import servers
from sitecopy.web.access import challenges
from sitecopy.web.framing import Framing
from sitecopy.web.open_files import IdleConnections

Tunnel = Callable[[Sequence[str], int], Awaitable[socket.socket]]
"""Connects to one of a host's addresses, at a port."""

_serialize_as_utf8 = http_writer._serialize_headers


def _serialize_headers(status_line: str, headers: Any) -> bytes:
    """A cookie or an ETag goes back byte for byte. aiohttp drops the bytes that are not UTF-8."""
    checked = _serialize_as_utf8(status_line, headers)
    if all(map(str.isascii, headers.values())):
        return checked
    lines = [status_line, *map(": ".join, headers.items()), "\r\n"]
    return "\r\n".join(lines).encode(errors="surrogateescape")


http_writer._serialize_headers = _serialize_headers


class _Protocol(ResponseHandler):
    """Passes a connection's bytes through a Framing before aiohttp's strict parser sees them."""

    framing: Framing | None = None
    peer = servers.UNKNOWN
    _is_reused = False

    def __init__(self, loop: asyncio.AbstractEventLoop, *, ignores_length: bool) -> None:
        super().__init__(loop)
        self._ignores_length = ignores_length

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.peer = servers.at_end_of(transport)  # once, and while it is still open
        super().connection_made(transport)

    def set_response_params(self, **arguments: Any) -> None:
        self._is_reused = self.framing is not None
        self.framing = Framing(
            expects_body=not arguments.get("skip_payload"), ignores_length=self._ignores_length
        )
        super().set_response_params(**arguments)

    def data_received(self, data: bytes) -> None:
        framing = self.framing
        if framing is None or not data:
            super().data_received(data)
            return
        was_done = framing.is_done
        mended = framing.feed(data)
        if framing.spoils_connection:
            self.force_close()
        if mended:
            super().data_received(mended)
        if framing.fault:
            self._give_up(framing)
        elif was_done and self.transport:
            self.transport.close()  # it may be waiting in the pool

    def connection_lost(self, exc: BaseException | None) -> None:
        framing = self.framing
        if framing and exc is None and self._exception is None:
            if rest := framing.end():
                super().data_received(rest)
        elif framing and framing.ends_with_connection and self._payload:
            # aiohttp would take a broken connection for the body's end.
            self._payload.set_exception(aiohttp.ClientPayloadError("the connection broke"))
        super().connection_lost(exc)

    def _give_up(self, framing: Framing) -> None:
        error: Exception = HttpProcessingError(message=framing.fault)
        if framing.has_head and self._payload:
            self._payload.set_exception(error)
        elif self._is_reused and not framing.has_head:
            # It may be the late end of the last response. aiohttp now tries a new connection.
            error = aiohttp.ServerDisconnectedError()
        self.set_exception(error)
        if self.transport:
            self.transport.close()


class Response(aiohttp.ClientResponse):
    """Knows how its bytes were framed, and who is at the other end of its connection."""

    framing: Framing
    peer: servers.Server

    async def start(self, connection: Connection) -> Self:
        assert isinstance(connection.protocol, _Protocol) and connection.protocol.framing
        self.framing = connection.protocol.framing
        self.peer = connection.protocol.peer
        await super().start(connection)
        return self


def digest_middlewares(
    auth: aiohttp.DigestAuthMiddleware,
) -> tuple[aiohttp.ClientMiddlewareType, ...]:
    """For one request. aiohttp sees a Digest challenge only if that comes first.

    It also keeps the 401's connection while it asks again, which stalls a server that takes one.
    """
    refused: list[aiohttp.ClientResponse] = []

    async def assist(
        request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        while refused:
            refused.pop().release()
        response = await send(request)
        offers = challenges.by_scheme(response.headers.getall("WWW-Authenticate", ()))
        if response.status == 401 and "digest" in offers:
            headers = response.headers.copy()
            headers["WWW-Authenticate"] = offers["digest"]
            response._cache["headers"] = headers
            refused.append(response)
        return response

    return auth, assist


class Connector(aiohttp.TCPConnector):
    """Keeps only as many connections as `idle` allows. aiohttp keeps some for every host."""

    def __init__(
        self,
        idle: IdleConnections,
        tunnel: Tunnel | None,
        *,
        ignores_length: bool = False,
        **arguments: Any,
    ) -> None:
        """With a `tunnel`, that opens every socket."""
        super().__init__(**arguments)
        self._tunnel = tunnel
        self._idle = idle
        protocol: Callable[..., ResponseHandler] = _Protocol
        self._factory = partial(
            protocol, loop=asyncio.get_running_loop(), ignores_length=ignores_length
        )

    async def _wrap_create_connection(
        self, *arguments: Any, addr_infos: list[aiohttp.AddrInfoType], **keywords: Any
    ) -> tuple[asyncio.Transport, ResponseHandler]:
        if self._tunnel is None:
            return await super()._wrap_create_connection(
                *arguments, addr_infos=addr_infos, **keywords
            )
        hosts = [str(info[4][0]) for info in addr_infos]
        opened = await self._tunnel(hosts, keywords["req"].port)
        return await self._wrap_existing_connection(*arguments, sock=opened, **keywords)

    async def _get(self, *arguments: Any) -> aiohttp.connector.Connection | None:
        if connection := await super()._get(*arguments):
            self._idle.discard(connection.protocol)
        return connection

    def _release(self, key: Any, protocol: ResponseHandler, *, should_close: bool = False) -> None:
        should_close = should_close or protocol.should_close
        if should_close and protocol.is_connected():
            protocol.abort()  # `close` keeps a TLS socket open until the server answers
        super()._release(key, protocol, should_close=should_close)
        if protocol.is_connected():
            self._idle.add(protocol, protocol.abort)


async def read(stream: aiohttp.StreamReader, most: int) -> bytes:
    """Like `stream.read`, but what arrived before a cut comes before the error."""
    try:
        return await stream.read(most)
    except (aiohttp.ClientError, HttpProcessingError):
        if not stream._buffer:
            raise
        return stream._read_nowait(most)
