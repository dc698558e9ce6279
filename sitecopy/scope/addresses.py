"""Keeps a crawl that began on a public address away from private ones."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache

from sitecopy.site.refusal import Refusal, Refused

_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")


class Reach(IntEnum):
    """A crawl may go wherever its start URLs are, and to anything less guarded."""

    PUBLIC = 0
    PRIVATE = 1
    LINK_LOCAL = 2
    """Where cloud machines keep their credentials."""


@lru_cache(maxsize=1024)
def reach_of(host: str) -> Reach | None:
    """None for a name that only a resolver can place."""
    try:
        address = ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return Reach.PRIVATE if f".{host}".rstrip(".").endswith(".localhost") else None
    if isinstance(address, ipaddress.IPv6Address):
        if address in _NAT64:
            address = ipaddress.IPv4Address(address.packed[-4:])
        else:
            address = address.ipv4_mapped or address.sixtofour or address
    if address.is_link_local:
        return Reach.LINK_LOCAL
    return Reach.PUBLIC if address.is_global and not address.is_multicast else Reach.PRIVATE


def widest(addresses: Iterable[str]) -> Reach:
    return max((reach_of(address) or Reach.PUBLIC for address in addresses), default=Reach.PUBLIC)


def refuse(host: str, reach: Reach) -> Refused:
    kind = "a link-local" if reach is Reach.LINK_LOCAL else "a loopback or private"
    reason = f"{host} is {kind} address, and the crawl did not start on one"
    return Refused(Refusal("allow_private", reason, "allow_private=true"))
