"""Which hosts the window may ask. Nothing is connected to."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from sitecopy.scope import resolver
from sitecopy.sources.browsing.patcher import _Notes
from sitecopy.sources.browsing.tap import Tap
from sitecopy.sources.browsing.traffic import Traffic
from sitecopy.web.access.proxies import Proxies

PLACES = {"public.test": "93.184.216.34", "inner.test": "127.0.0.1"}


@pytest.mark.parametrize(
    ("start", "host", "step"),
    [
        ("public.test", "public.test", "Fetch.continueRequest"),
        ("public.test", "inner.test", "Fetch.failRequest"),
        ("inner.test", "inner.test", "Fetch.continueRequest"),
    ],
)
def test_a_public_site_cannot_lead_to_a_private_address(monkeypatch, start, host, step):
    sent = []

    async def lookup(name, _):
        return [(socket.AF_INET, PLACES[name])]

    async def send(method, _):
        sent.append(method)

    async def server_addr():
        return {"ipAddress": PLACES[host]}

    async def visit():
        await tap._paused({"requestId": "1", "request": {"url": f"http://{host}/"}})
        rebound = SimpleNamespace(url=f"http://{start}/again", server_addr=server_addr)
        await tap.check_server(rebound)

    monkeypatch.setattr(resolver, "lookup", lookup)
    guard, traffic = resolver.AddressGuard(_Notes(), (), allow_private=False), Traffic(None)
    guard.trust(f"http://{start}/")
    tap = Tap(SimpleNamespace(send=send), traffic, guard, Proxies("", None, is_off=True))
    with ThreadPoolExecutor() as pool:  # another module's Playwright may have this thread's loop
        pool.submit(asyncio.run, visit()).result()
    assert sent == [step]
    assert (f"http://{start}/again" in traffic.private) == (step == "Fetch.failRequest")
