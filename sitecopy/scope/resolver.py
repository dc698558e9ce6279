"""Name resolution that refuses private addresses, so that what is checked is what is dialled."""

from __future__ import annotations

import asyncio
import re
import socket
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from types import MappingProxyType

from aiohttp.abc import AbstractResolver, ResolveResult

from sitecopy.errors import Exit, FetchError
from sitecopy.frontier.base import Memo
from sitecopy.scope import addresses
from sitecopy.scope.addresses import Reach
from sitecopy.web import urls

_IP_ADDRESS = re.compile(r"[\d.]+|.*:.*")


async def lookup(host: str, port: int) -> list[tuple[socket.AddressFamily, str]]:
    found = await asyncio.to_thread(socket.getaddrinfo, host, port, type=socket.SOCK_STREAM)
    return [(family, str(address[0])) for family, _, _, _, address in found]


class AddressGuard(AbstractResolver):
    """Refuses a host that is more private than the hosts that the user named."""

    def __init__(
        self,
        memo: Memo,
        proxy_hosts: Collection[str],
        *,
        allow_private: bool,
        ip_version: str = "any",
        is_name_hidden: Callable[[str], bool] = lambda url: False,
        overrides: Mapping[str, str] = MappingProxyType({}),
    ) -> None:
        """`is_name_hidden`: whether a URL's host is for a proxy to look up, and never for us.

        `overrides` gives what the user has named to be looked up in place of a host.
        """
        self._overrides = overrides
        self._is_name_hidden = is_name_hidden
        self._hidden: set[str] = set()
        self._memo = memo
        self._proxy_hosts = proxy_hosts
        self._allow_private = allow_private
        self._ip_version = ip_version
        self._starts: dict[str, None] = {}
        self._allowed_literals: set[str] = set()

    def trust(self, start_url: str) -> None:
        self._starts[urls.split(start_url).host] = None
        if self._is_name_hidden(start_url):
            self._hidden.add(urls.split(start_url).host)

    def is_placed(self, host: str) -> bool:
        """Whether the user has said where the host is."""
        return host.rstrip(".") in self._overrides

    def trusting_only(self, url: str) -> AddressGuard:
        """A guard that knows nothing of the start URLs, and so never looks up their hosts."""
        guard = AddressGuard(
            self._memo,
            self._proxy_hosts,
            allow_private=self._allow_private,
            ip_version=self._ip_version,
            is_name_hidden=self._is_name_hidden,
            overrides=self._overrides,
        )
        guard.trust(url)
        return guard

    async def check_literal(self, host: str) -> None:
        """For a host that needs no resolver, or that only a proxy will resolve."""
        if host not in self._allowed_literals and (reach := addresses.reach_of(host)):
            if _IP_ADDRESS.fullmatch(host):
                self._of_version([(socket.AF_INET6 if ":" in host else socket.AF_INET, host)])
            await self._check(host, reach)
            self._allowed_literals.add(host)

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        placed = self._overrides.get(host.rstrip("."))
        found = self._of_version(await lookup(placed or host, port))
        if not (placed or host in self._proxy_hosts):
            await self._check(host, addresses.widest(address for _, address in found))
        flags = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV
        return [
            ResolveResult(hostname=host, host=address, port=port, family=kind, proto=0, flags=flags)
            for kind, address in found
        ]

    async def close(self) -> None:
        """There is nothing to release."""

    def _of_version(
        self, found: list[tuple[socket.AddressFamily, str]]
    ) -> list[tuple[socket.AddressFamily, str]]:
        """Those that `ip_version` allows, in the order that it prefers."""
        version = self._ip_version
        if version == "any":
            return found
        family = socket.AF_INET if version.endswith("4") else socket.AF_INET6
        wanted = [entry for entry in found if entry[0] == family]
        if version.startswith("prefer"):
            return wanted + [entry for entry in found if entry[0] != family]
        if not wanted:
            raise FetchError(f"the host has no IPv{version} address", Exit.NETWORK)
        return wanted

    async def _check(self, host: str, reach: Reach) -> None:
        if host in self._starts:
            self._first_reach(host, reach)
        if reach is Reach.PUBLIC or self._allow_private:
            return
        for start in [host] if host in self._starts else list(self._starts):
            if await self._reach_of_start(start) >= reach:
                return
        raise addresses.refuse(host, reach)

    def _first_reach(self, host: str, reach: Reach) -> Reach:
        """A start host is where it first resolved to: a later answer may be an attack."""
        memo = self._memo
        if not memo.get(f"reach {host}"):
            memo.set(f"reach {host}", reach.name)
        return Reach[memo.get(f"reach {host}")]

    async def _reach_of_start(self, host: str) -> Reach:
        if known := self._memo.get(f"reach {host}"):
            return Reach[known]
        name = self._overrides.get(host.rstrip("."), host)
        reach = addresses.reach_of(name)
        if reach is None and host not in self._hidden:
            with suppress(OSError):
                reach = addresses.widest(address for _, address in await lookup(name, 0))
        return self._first_reach(host, reach or Reach.PUBLIC)
