"""The relay's rules. The resolver is a fake, and only this test's loopback servers are reached."""

import asyncio
import socket
from http.client import HTTPConnection
from types import SimpleNamespace

import pytest

from sitecopy.config.options import Options
from sitecopy.errors import FetchError
from sitecopy.frontier.sqlite import SqliteMemo
from sitecopy.handlers.video.relay import Relay
from sitecopy.handlers.video.ytdlp import YtDlp
from sitecopy.scope import resolver
from sitecopy.site.refusal import Refused
from sitecopy.store.catalog import Store
from sitecopy.web import urls
from sitecopy.web.access.credentials import Login
from sitecopy.web.access.proxies import Proxies
from tests.origin import redirect


@pytest.fixture
def relay_for(monkeypatch, out):
    """A relay for a crawl that began on a public address, with host.test placed on loopback."""

    async def lookup(host, port):
        return [(socket.AF_INET, "93.184.216.34" if host == "start.test" else "127.0.0.1")]

    def make(proxy=""):
        proxies = Proxies(proxy, None, is_off=not proxy)
        memo, placed = SqliteMemo(store.db), {"host.test": "127.0.0.1"}
        guard = resolver.AddressGuard(memo, proxies.hosts, allow_private=False, overrides=placed)
        guard.trust("http://start.test/")
        return Relay(Options(), SimpleNamespace(proxies=proxies), guard, None, lambda _: None)

    monkeypatch.setattr(resolver, "lookup", lookup)
    with Store.create(out) as store:
        yield make


def status_through(relay, method, target, *, logs_in=True):
    def ask(proxy):
        login = {"Proxy-Authorization": Login.in_url(proxy).basic} if logs_in else {}
        connection = HTTPConnection("127.0.0.1", urls.split(proxy).port, timeout=10)
        connection.request(method, target, headers=login)
        with connection.getresponse() as response:
            assert method == "CONNECT" or response.will_close
            connection.close()
            return response.status

    async def run():
        async with relay.listening() as proxy:
            return await asyncio.to_thread(ask, proxy)

    return asyncio.run(run())


def test_yt_dlp_cannot_be_redirected_to_a_private_address(relay_for, serve, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    inner = serve({"/": "secret"})
    host, relay = serve({"/v": redirect(inner.url())}), relay_for()

    async def run():
        async with relay.listening() as proxy:
            program = YtDlp(Options(tries=1), lambda *_: None)
            await program.run(f"http://host.test:{host.port}/v", tmp_path, proxy, wants_film=True)

    with pytest.raises(FetchError, match="403"):
        asyncio.run(run())
    assert isinstance(relay.trouble, Refused)
    assert (host.targets(), inner.log) == (["/v"], [])


def test_a_film_is_described_without_being_fetched(relay_for, serve, tmp_path):
    """As a fleet's worker asks, which may not get the film's own job."""
    host = serve({"/v": '<title>T</title><video src="/f.webm"></video>'})

    async def run():
        async with relay_for().listening() as proxy:
            program, url = YtDlp(Options(), lambda *_: None), f"http://host.test:{host.port}/v"
            return await program.run(url, tmp_path, proxy, wants_film=False)

    assert (asyncio.run(run()).extension, host.targets()) == ("webm", ["/v"])


def test_tunnels_and_names_are_judged_too(relay_for, serve):
    inner = serve({"/": "secret"})
    assert status_through(relay_for(), "CONNECT", inner.host) == 403
    assert status_through(relay_for(), "CONNECT", f"lan.test:{inner.port}") == 403
    assert status_through(relay_for(), "GET", f"http://lan.test:{inner.port}/") == 403
    assert status_through(relay_for(), "GET", f"ftp://host.test:{inner.port}/") == 502
    assert status_through(relay_for(), "CONNECT", f"host.test:{inner.port}", logs_in=False) == 407
    assert status_through(relay_for(), "CONNECT", f"host.test:{inner.port}") == 200
    assert inner.log == []


def test_the_users_proxy_is_used_with_its_own_login(relay_for, serve):
    proxy = serve({"http://films.test/v": "film"})
    relay = relay_for(f"http://me:secret@{proxy.host}")
    assert status_through(relay, "GET", "http://films.test/v") == 200
    assert proxy.log[0].headers.get_all("Proxy-Authorization") == [Login("me", "secret").basic]
