"""The private-address guard, with a fake resolver. Nothing here opens a connection."""

import asyncio
import socket

import pytest

from sitecopy.frontier.sqlite import SqliteMemo
from sitecopy.scope import resolver
from sitecopy.site.refusal import Refused
from sitecopy.store.catalog import Store

PUBLIC = "93.184.216.34"


@pytest.fixture
def allowed(monkeypatch, out):
    def ask(dns, *hosts, allow_private=False):
        async def lookup(host, port):
            answer = dns[host].pop(0) if isinstance(dns[host], list) else dns[host]
            return [(socket.AF_INET, address) for address in answer.split()]

        async def allows(guard, host):
            try:
                return bool(await guard.resolve(host))
            except Refused:
                return False

        monkeypatch.setattr(resolver, "lookup", lookup)
        with Store.create(out) as store:
            guard = resolver.AddressGuard(SqliteMemo(store.db), (), allow_private=allow_private)
            guard.trust("http://start.test/")
            return [asyncio.run(allows(guard, host)) for host in hosts]

    return ask


def test_a_public_start_keeps_to_public_addresses(allowed):
    dns = {"start.test": PUBLIC, "cdn": PUBLIC, "lan": "10.0.0.1", "mixed": f"{PUBLIC} 127.0.0.1"}
    assert allowed(dns, "cdn", "lan", "mixed") == [True, False, False]
    assert allowed(dns, "lan", allow_private=True) == [True]


def test_a_start_host_cannot_turn_private_later(allowed):
    assert allowed({"start.test": [PUBLIC, "127.0.0.1"]}, "start.test", "start.test") == [
        True,
        False,
    ]


def test_a_private_start_allows_private_but_not_link_local(allowed):
    dns = {"start.test": "192.168.0.2", "lan": "10.0.0.1", "link": "169.254.1.1"}
    assert allowed(dns, "start.test", "lan", "link") == [True, True, False]
