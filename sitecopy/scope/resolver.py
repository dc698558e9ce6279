"""Name resolution that refuses private addresses, so that what is checked is what is dialled."""

from __future__ import annotations

import asyncio
import socket
from contextlib import suppress

from aiohttp.abc import AbstractResolver, ResolveResult

from sitecopy.crawl.session import Crawl
from sitecopy.scope import addresses
from sitecopy.scope.addresses import Reach
from sitecopy.web import urls


async def lookup(host: str, port: int) -> list[tuple[socket.AddressFamily, str]]:
    found = await asyncio.to_thread(socket.getaddrinfo, host, port, type=socket.SOCK_STREAM)
    return [(family, str(address[0])) for family, _, _, _, address in found]


class AddressGuard(AbstractResolver):
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        named = (*crawl.options.start, crawl.credentials.login_url)
        self._starts = dict.fromkeys(urls.split(url).host for url in named if url)
        self._allowed_literals: set[str] = set()

    async def check_literal(self, host: str) -> None:
        """For a host that needs no resolver, or that only a proxy will resolve."""
        if host not in self._allowed_literals and (reach := addresses.reach_of(host)):
            await self._check(host, reach)
            self._allowed_literals.add(host)

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found = await lookup(host, port)
        if host not in self._crawl.proxies.hosts:
            await self._check(host, addresses.widest(address for _, address in found))
        flags = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV
        return [
            ResolveResult(hostname=host, host=address, port=port, family=kind, proto=0, flags=flags)
            for kind, address in found
        ]

    async def close(self) -> None:
        """There is nothing to release."""

    async def _check(self, host: str, reach: Reach) -> None:
        if host in self._starts:
            self._first_reach(host, reach)
        if reach is Reach.PUBLIC or self._crawl.options.allow_private:
            return
        for start in [host] if host in self._starts else self._starts:
            if await self._reach_of_start(start) >= reach:
                return
        raise addresses.refuse(host, reach)

    def _first_reach(self, host: str, reach: Reach) -> Reach:
        """A start host is where it first resolved to: a later answer may be an attack."""
        memo = self._crawl.frontier.memo
        if not memo.get(f"reach {host}"):
            memo.set(f"reach {host}", reach.name)
        return Reach[memo.get(f"reach {host}")]

    async def _reach_of_start(self, host: str) -> Reach:
        if known := self._crawl.frontier.memo.get(f"reach {host}"):
            return Reach[known]
        reach = addresses.reach_of(host)
        if reach is None:
            with suppress(OSError):
                reach = addresses.widest(address for _, address in await lookup(host, 0))
        return self._first_reach(host, reach or Reach.PUBLIC)
