"""The loopback proxy that all of yt-dlp's connections go through.

So the crawl's own rules hold for whatever it follows: the private-address rule, `resolve`, the
user's proxy and the limit on the rate.
"""

from __future__ import annotations

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from sitecopy.config.access import Access
from sitecopy.config.options import Options
from sitecopy.errors import Exit, FetchError
from sitecopy.handlers.failures import connection_failure
from sitecopy.scope.resolver import AddressGuard
from sitecopy.site.refusal import Refused
from sitecopy.web import urls
from sitecopy.web.access.credentials import Login
from sitecopy.web.access.proxies import is_socks
from sitecopy.web.politeness import RateLimit

_Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]
_CHUNK = 1 << 16
_OF_ONE_HOP = ("proxy-", "connection:", "keep-alive:")
_LAST = "Connection: close"
"""Both ends are told so, since only a connection's first request is judged."""
_MOST_HEADERS = 1000


class Relay:
    """An HTTP proxy for one run of the program. It does not look into what it carries."""

    def __init__(
        self,
        options: Options,
        access: Access,
        guard: AddressGuard,
        rate_limit: RateLimit | None,
        count: Callable[[int], None],
    ) -> None:
        """`count` is told the size of each piece that a server sends."""
        self.trouble: Refused | FetchError | None = None
        """Why a connection was not made, which the program cannot know."""
        self._options = options
        self._access = access
        self._guard = guard
        self._rate_limit = rate_limit
        self._count = count
        self._login = Login("sitecopy", secrets.token_hex(16))
        self._tasks: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[str]:
        """Gives the proxy's URL."""
        server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        try:
            port = server.sockets[0].getsockname()[1]
            yield f"http://{self._login.user}:{self._login.password}@127.0.0.1:{port}"
        finally:
            server.close()
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._tasks.add(task := asyncio.ensure_future(self._serve(reader, writer)))
        task.add_done_callback(self._tasks.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            head = await _read_head(reader)
            expected = f"proxy-authorization: {self._login.basic}".lower()
            if expected in map(str.lower, head):
                server = await self._connect(head, writer)
                await self._carry((reader, writer), server, is_tunnel=head[0].startswith("CONNECT"))
            else:
                writer.write(_answer("407 Proxy Authentication Required"))
        except (Refused, FetchError) as error:
            if not isinstance(self.trouble, Refused):
                self.trouble = error
            writer.write(_answer("403 Forbidden" if isinstance(error, Refused) else "502 Failed"))
        except (OSError, EOFError, ValueError, asyncio.LimitOverrunError):
            pass  # the program sees the connection end, and reports that
        finally:
            writer.close()

    async def _connect(self, head: list[str], client: asyncio.StreamWriter) -> _Streams:
        """The connection to the server, with the request's head passed on."""
        method, target, version = head[0].split(" ")
        is_tunnel = method == "CONNECT"
        url = urls.resolve(f"https://{target}/" if is_tunnel else target)
        if url is None or not (is_tunnel or url.startswith("http:")):
            raise FetchError(f"{target[:200]} is no web address", Exit.PROTOCOL)
        parts = urls.split(url)
        await self._guard.check_literal(parts.host)
        proxy = self._access.proxies.for_url(parts) or ""
        try:
            async with asyncio.timeout(
                self._options.connect_timeout or self._options.timeout or None
            ):
                server = await self._dial(parts, proxy)
        except OSError as error:
            failure = connection_failure(error, self._options)
            where = "the proxy" if proxy else parts.host
            raise FetchError(f"{where}: {failure}", failure.code) from None
        lines = _onward(head[1:])
        if proxy and not is_socks(proxy):
            target = f"{parts.host}:{parts.port}" if is_tunnel else url
            if login := self._access.proxies.login_of(proxy):
                lines.append(f"Proxy-Authorization: {login.basic}")
        elif is_tunnel:
            client.write(_as_head("HTTP/1.1 200 Connection established"))
            return server
        else:
            target = parts.path + parts.query
        if not is_tunnel:
            lines.append(_LAST)
        server[1].write(_as_head(f"{method} {target} {version}", *lines))
        return server

    async def _dial(self, url: urls.Parts, proxy: str) -> _Streams:
        if is_socks(proxy):
            from sitecopy.handlers.socks import Tunnels  # slow to import, and seldom used

            tunnels = Tunnels(proxy, self._guard, self._options, None)
            found = await tunnels.resolve(url.host.strip("[]"), url.port)
            opened = await tunnels.open([each["host"] for each in found], url.port)
            return await asyncio.open_connection(sock=opened)
        hop = urls.split(proxy) if proxy else url
        tls = self._access.tls.context(trusted=False) if proxy.startswith("https") else None
        name, failure = hop.host.strip("[]"), OSError("the host has no address")
        for each in await self._guard.resolve(name, hop.port):
            try:
                return await asyncio.open_connection(
                    each["host"], hop.port, ssl=tls, server_hostname=name if tls else None
                )
            except OSError as error:
                failure = error
        raise failure

    async def _carry(self, client: _Streams, server: _Streams, *, is_tunnel: bool) -> None:
        async def send() -> None:
            with suppress(OSError):
                while data := await client[0].read(_CHUNK):
                    server[1].write(data)
                    await server[1].drain()
            server[1].close()

        sending, limit = asyncio.ensure_future(send()), self._rate_limit
        try:
            if not is_tunnel:
                client[1].write(_as_head(*_onward(await _read_head(server[0])), _LAST))
            while data := await server[0].read(limit.chunk if limit else _CHUNK):
                self._count(len(data))
                if limit:
                    await limit.pay(len(data))
                client[1].write(data)
                await client[1].drain()
        finally:
            sending.cancel()
            server[1].close()


async def _read_head(stream: asyncio.StreamReader) -> list[str]:
    lines: list[str] = []
    while line := (await stream.readuntil()).rstrip(b"\r\n"):
        lines.append(line.decode("latin-1"))
        if len(lines) > _MOST_HEADERS:
            raise ValueError("too many headers")
    return lines


def _onward(lines: list[str]) -> list[str]:
    return [line for line in lines if not line.lower().startswith(_OF_ONE_HOP)]


def _as_head(*lines: str) -> bytes:
    return "\r\n".join((*lines, "", "")).encode("latin-1")


def _answer(status: str) -> bytes:
    return _as_head(f"HTTP/1.1 {status}", "Content-Length: 0", _LAST)
