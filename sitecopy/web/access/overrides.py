"""The hosts that the option `resolve` places, in place of DNS."""

from __future__ import annotations

from collections.abc import Iterable


def overrides_of(pairs: Iterable[str]) -> dict[str, str]:
    """By host, the address or the other name to connect to.

    A name goes with its www twin: an old server that redirects to that would otherwise send the
    crawl to the new one.
    """
    split = (pair.split("=") for pair in pairs)
    named = {host.rstrip("."): address.strip("[]") for host, address in split}
    return {_twin(host): address for host, address in named.items()} | named


def _twin(host: str) -> str:
    return host.removeprefix("www.") if host.startswith("www.") else f"www.{host}"
