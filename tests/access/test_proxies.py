"""SOCKS proxies, and the proxy variables beside curl."""

import select
import shutil
import socket
import socketserver
import subprocess
import threading
from contextlib import suppress

import pytest

from sitecopy.errors import SitecopyError
from sitecopy.web import urls
from sitecopy.web.access.proxies import Proxies
from tests.commands import crawl, crawl_command, rows, run, sitecopy, tree, why
from tests.origin import PNG, Answer, page

PASSWORD = "p@ss:word"


class _Socks(socketserver.StreamRequestHandler):
    """Versions 4, 4a and 5. Whatever host is asked for, it connects to 127.0.0.1."""

    rbufsize = 0

    def handle(self):
        with suppress(OSError):
            wanted = self._version_5() if self.rfile.read(1) == b"\5" else self._version_4()
            if wanted is None:
                return
            host, port, granted = wanted
            self.server.hosts.append(host)
            with socket.create_connection(("127.0.0.1", port)) as origin:
                self.wfile.write(granted)
                other = {origin: self.connection, self.connection: origin}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    def _counted(self):
        return self.rfile.read(self.rfile.read(1)[0])

    def _ended(self):
        return b"".join(iter(lambda: self.rfile.read(1).strip(b"\0"), b"")).decode()

    def _version_4(self):
        asked, _ = self.rfile.read(7), self._ended()
        host = self._ended() if asked[3:6] == bytes(3) else socket.inet_ntoa(asked[3:])
        return host, int.from_bytes(asked[1:3]), b"\0\x5a" + bytes(6)

    def _version_5(self):
        has_login = 2 in self._counted()
        self.wfile.write(b"\5\2" if has_login else b"\5\0")
        if has_login:
            login = self.rfile.read(1), self._counted(), self._counted()
            self.server.logins.add(login[1:])
            self.wfile.write(b"\1\0" if login[2] == PASSWORD.encode() else b"\1\1")
            if login[2] != PASSWORD.encode():
                return None
        kind = self.rfile.read(4)[3]
        family, size = (socket.AF_INET, 4) if kind == 1 else (socket.AF_INET6, 16)
        is_name = kind == 3
        host = (
            self._counted().decode() if is_name else socket.inet_ntop(family, self.rfile.read(size))
        )
        port = int.from_bytes(self.rfile.read(2))
        if host in ("::1", "closed.onion") or port < 1024:
            self.wfile.write(b"\5\2\0\1" + bytes(6))
            return None
        return host, port, b"\5\0\0\1" + bytes(6)


@pytest.fixture
def socks():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Socks) as server:
        server.daemon_threads, server.block_on_close = True, False
        server.hosts, server.logins = [], set()
        server.address = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("scheme", "told"),
    [("socks4", "127.0.0.1"), ("socks4a", "localhost"), ("socks5", "127.0.0.1")],
)
def test_who_resolves_the_name(serve, out, socks, scheme, told):
    site = serve({"/": page(text="reached")})
    crawl(f"http://localhost:{site.port}/", out, proxy=f"{scheme}://{socks.address}")
    assert set(socks.hosts) == {told} and site.targets() == ["/"]
    assert why(out, "/")["address"] is None  # the connection's is the proxy's


def test_an_onion_site_is_copied_and_rendered_with_a_password(serve, out, socks, monkeypatch):
    site = serve({"/late.png": PNG, "/robots.txt": "User-agent: *\nDisallow: /no"})
    script = f"new Image().src = '//pictures' + '.onion:{site.port}/late' + '.png'"
    site.routes["/"] = page("/no", images=["//closed.onion/a.png"]) + f"<script>{script}</script>"
    monkeypatch.setenv("ALL_PROXY", f"socks5h://ann:p%40ss%3Aword@{socks.address}")
    done = crawl(f"http://site.onion:{site.port}/", out, render="always", code=4)
    assert set(socks.hosts) == {"site.onion", "pictures.onion"}
    assert socks.logins == {(b"ann", PASSWORD.encode())}
    assert site.targets() == ["/", "/late.png"] and site.asked("/robots.txt")
    assert "the SOCKS proxy: connection not allowed" in done.output
    kept = done.output.encode() + b"".join(p.read_bytes() for p in out.rglob("*") if p.is_file())
    assert b"ss:word" not in kept and b"ss%3Aword" not in kept


def test_https_is_verified_inside_the_tunnel(serve, out, socks, authority):
    site = serve({"/": page(text="reached")}, tls=authority.server)
    good, bad = (f"https://{host}:{site.port}/" for host in ("site.test", "other.test"))
    trust = ("--ca-certificate", authority.path)
    sitecopy("wget", "--proxy", f"socks5h://{socks.address}", *trust, "-P", out, good, bad, code=5)
    assert list(tree(out)) == ["index.html"] and site.targets() == ["/"]


@pytest.mark.parametrize(
    ("proxy", "start", "code", "cause"),
    [
        ("socks5h://ann:wrong@{socks}", "http://{site}/", 6, "check proxy_user"),
        ("socks5h://127.0.0.1:{closed}", "http://{site}/", 4, "the proxy: cannot connect"),
        ("socks5://{socks}", "http://site.onion/", 4, "needs a socks5h:// proxy"),
        ("socks5h://{socks}", "ftp://{site}/", 4, "FTP cannot go through a SOCKS proxy"),
    ],
)
def test_nothing_goes_round_the_proxy(serve, out, socks, proxy, start, code, cause):
    site = serve(fallback=page())
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = proxy.format(socks=socks.address, closed=closed.getsockname()[1])
        start = start.format(site=site.host)
        crawl(start, out, proxy=proxy, tries=1, code=code)
    assert cause in rows(out)[start]["detail"]
    assert not site.log and not socks.hosts


def test_a_handler_that_cannot_use_it_fetches_nothing(serve, out, socks):
    site = serve(fallback=page())
    handlers = '{"http": "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler"}'
    command = crawl_command(site.url(), out, proxy=f"socks5h://{socks.address}")
    done = run([*command, "-s", f"DOWNLOAD_HANDLERS={handlers}"], code=4)
    assert "cannot go through a SOCKS proxy" in done.output and not site.log


def test_the_login_window_goes_through_it(serve, socks, tmp_path, monkeypatch):
    site = serve({"/": Answer(page(), headers={"Set-Cookie": "session=1"})})
    browser = tmp_path / "browser"
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))))
    only_loopback = "--host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'"
    browser.write_text(f'#!/bin/sh\nexec {chromium} --headless {only_loopback} "$@"\n')
    browser.chmod(0o755)
    monkeypatch.setenv("all_proxy", f"socks5h://{socks.address}")
    flags = ("--save", tmp_path / "session.json", "--browser", browser)
    sitecopy("login", f"http://site.onion:{site.port}/", *flags, input="\n")
    assert "site.onion" in socks.hosts and "/" in site.targets()


def chosen(url):
    return Proxies("", None, is_off=False).for_url(urls.split(url))


@pytest.mark.parametrize(
    "variables",
    [
        *("http_proxy=A", "HTTP_PROXY=A", "https_proxy=A", "all_proxy=A", "ALL_PROXY=A"),
        *("http_proxy=A|all_proxy=B", "all_proxy=A|ALL_PROXY=B", "http_proxy=|all_proxy=B"),
        *(
            f"http_proxy=A|{no_proxy}"
            for no_proxy in (
                *("no_proxy=*", "NO_PROXY=localhost", "no_proxy=x.test|NO_PROXY=*"),
                *("no_proxy=.localhost", "no_proxy=host", "no_proxy=x.test , A.Localhost."),
                *("no_proxy=127.0.0.1", "no_proxy=127.0.0.0/8", "no_proxy=127.0.1.0/24,0.0.1,,"),
            )
        ),
    ],
)
def test_the_variables_choose_as_in_curl(serve, monkeypatch, variables):
    servers = {name: serve(fallback=name) for name in ("A", "B", "direct")}
    for name, _, value in (pair.partition("=") for pair in variables.split("|")):
        monkeypatch.setenv(name, servers[value].host if value in servers else value)
    by_address = {server.base: name for name, server in servers.items()} | {None: "direct"}
    for host in ("localhost", "a.localhost", "127.0.0.1"):
        url = f"http://{host}:{servers['direct'].port}/"
        by_curl = subprocess.run(["curl", "-qs", url], capture_output=True, text=True, check=True)
        assert by_address[chosen(url)] == by_curl.stdout, url


@pytest.mark.parametrize(
    ("no_proxy", "direct", "proxied"),
    [
        ("a.test:8080", "http://a.test:8080/", "http://a.test/"),
        ("*.a.test", "https://b.a.test/", "https://ba.test/"),
        ("::1", "http://[::1]/", "http://[::2]/"),
        ("[::1]:81", "http://[::1]:81/", "http://[::1]/"),
        ("fd00::/8 10.0.0.0/33", "http://[fd00::5]/", "http://10.0.0.1/"),
    ],
)
def test_more_forms_of_no_proxy(monkeypatch, no_proxy, direct, proxied):
    monkeypatch.setenv("all_proxy", "SOCKS5H://gate.test/")
    monkeypatch.setenv("no_proxy", no_proxy)
    assert (chosen(direct), chosen(proxied)) == (None, "socks5h://gate.test:1080")


@pytest.mark.parametrize("address", ["ftp://a:secret@b", "socks5://", "socks5://a:secr%C3%A9t@b"])
def test_a_proxy_that_cannot_be_used_is_an_error_that_names_its_variable(monkeypatch, address):
    monkeypatch.setenv("HTTPS_PROXY", address)
    with pytest.raises(SitecopyError, match=r"^\$HTTPS_PROXY") as raised:
        chosen("https://a.test/")
    assert "secr" not in str(raised.value)


def test_capital_http_proxy_is_not_passed_over_in_silence(serve, out, monkeypatch):
    site = serve({"/": page()})
    monkeypatch.setenv("HTTP_PROXY", serve().host)
    assert "set $http_proxy" in sitecopy("copy", site.url(), "--out", out).output
    assert site.targets() == ["/"]
