"""Logins, proxies and certificates, and that secrets go nowhere else."""

import base64
import hashlib
import re
import select
import socket
import ssl
import threading
from urllib.parse import urlsplit

import pytest

from tests.commands import crawl, crawl_command, follow_step, gaps, run, tree, why
from tests.origin import PNG, Answer, page, redirect

SECRET = "s3cret-w0rd"
BASIC = "Basic " + base64.b64encode(f"ann:{SECRET}".encode()).decode()


def assert_no_secret(out, done):
    written = b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file())
    for secret in (SECRET, BASIC[6:]):
        assert secret.encode() not in written
        assert secret not in done.output


def behind(routes, allowed, challenge='Basic realm="r"'):
    def answer(asked):
        if allowed(asked):
            return routes.get(asked.target)
        return Answer(status=401, headers={"WWW-Authenticate": challenge})

    return answer


@pytest.mark.parametrize("way", ["options", "url", "netrc", "header"])
def test_a_password_goes_to_its_origin_alone(serve, out, tmp_path, monkeypatch, way):
    other = serve(fallback=behind({}, lambda _: False), address="127.0.0.2")
    routes = {"/": page("away", "a", images=[other.url("/i.png")]), "/a": page()}
    routes["/away"] = redirect(other.url("/x"))
    site = serve(fallback=behind(routes, lambda asked: asked.headers["Authorization"] == BASIC))
    start, options = site.url(), {}
    if way == "options":
        options = {"user": "ann", "password": SECRET}
    elif way == "url":
        start = f"http://ann:{SECRET}@{site.host}/"
    elif way == "header":
        options = {"header": f"Authorization: {BASIC}\nX-Api-Key: {SECRET}"}
    else:
        (tmp_path / "netrc").write_text(f"machine 127.0.0.1 login ann password {SECRET}\n")
        monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    done = run([*crawl_command(start, out, **options), "-L", "DEBUG"], code=6)
    assert (out / site.directory / "a.html").exists()
    assert sorted(other.targets()) == ["/i.png", "/x"]
    assert not any(a.headers["Authorization"] or a.headers["X-Api-Key"] for a in other.log)
    assert_no_secret(out, done)


def test_digest(serve, out):
    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    def allowed(asked):
        got = dict(re.findall(r'(\w+)="?([^",]*)', asked.headers["Authorization"] or ""))
        if got.get("uri") != asked.target:
            return False
        proof = (got["nc"], got["cnonce"], "auth", md5("GET", got["uri"]))
        return got["response"] == md5(md5("ann", "r", SECRET), "n", *proof)

    routes = {"/": page("a?x=1", "b%20c"), "/a?x=1": page(), "/b%20c": page()}
    site = serve(fallback=behind(routes, allowed, 'Digest realm="r", nonce="n", qop="auth"'))
    assert "3 new" in crawl(site.url(), out, user="ann", password=SECRET).stdout
    assert "401" in crawl(site.url(), out, user="ann", password="wrong", code=6).stdout


def members_only(serve, other):
    def private(asked):
        if f"id={SECRET}" not in asked.headers.get("Cookie", ""):
            return Answer(status=403)
        body = page("logout", "a?do=SignOut", "blog-outline", images=[other.url("/i.png")])
        return Answer(body, headers={"Set-Cookie": f"id={SECRET}; Path=/; HttpOnly"})

    def login(asked):
        if (asked.method, asked.body) != ("POST", f"password={SECRET}".encode()):
            return Answer(status=403)
        return redirect("/private", 303, **{"Set-Cookie": f"id={SECRET}; Path=/; HttpOnly"})

    return serve({"/private": private, "/login": login, "/blog-outline": page()})


def test_a_login_then_its_cookies(serve, out, tmp_path):
    other = serve({"/i.png": PNG}, address="127.0.0.2")
    site, jar = members_only(serve, other), tmp_path / "cookies.txt"
    start, login = site.url("/private"), site.url("/login")
    refused = crawl(start, out, login_url=login, post_data="no", code=6)
    assert "login failed" in refused.stderr
    assert "Mend the cause" in refused.stdout and "same command" not in refused.stdout
    done = crawl(start, out, login_url=login, post_data=f"password={SECRET}", save_cookies=jar)
    assert f"#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tid\t{SECRET}" in jar.read_text()
    assert jar.stat().st_mode & 0o077 == 0
    assert_no_secret(out, done)

    assert "3 new" in crawl(start, tmp_path / "again", load_cookies=jar).stdout
    assert set(site.targets()) == {"/private", "/login", "/blog-outline"}
    assert why(out, site.url("/logout"))["remedy"] == "follow_logout=true"
    assert not any(asked.headers["Cookie"] for asked in other.log)


def test_forms_are_never_submitted(serve, out):
    site = serve({"/": '<form action="go" method="post"><button formaction="b"></form><a ping=p>'})
    crawl(site.url(), out)
    assert site.targets() == ["/"]


def test_certificates_are_verified(serve, out, authority):
    site = serve({"/": page()}, tls=authority.server)
    assert "certificate was not verified" in crawl(site.url(), out, code=5).stdout
    assert not site.log
    assert "1 new" in crawl(site.url(), out, ca_certificate=authority.path).stdout
    assert "1 unchanged" in crawl(site.url(), out, no_check_certificate=True).stdout


def test_a_client_certificate(serve, out, authority, tmp_path):
    authority.configure_trust(authority.server)
    authority.server.verify_mode = ssl.CERT_REQUIRED
    other = serve({"/i.png": PNG}, tls=authority.server)
    site = serve({"/": page(images=[other.url("/i.png")])}, tls=authority.server)
    authority.issue_cert("ann@site.test").private_key_and_cert_chain_pem.write_to_path(
        tmp_path / "me"
    )
    options = {"ca_certificate": authority.path, "certificate": tmp_path / "me", "tries": 1}
    assert "1 new" in crawl(site.url(), out, code=4, **options).stdout
    assert not other.log


def test_a_proxy_from_the_environment(serve, out, monkeypatch):
    direct = serve({"/i.png": PNG}, address="127.0.0.2")
    routes = {"http://site.test/": page("a?x", images=[direct.url("/i.png")])}
    proxy = serve(routes | {"http://site.test/a?x": page()})
    monkeypatch.setenv("http_proxy", f"http://ann:{SECRET}@{proxy.host}")
    monkeypatch.setenv("no_proxy", "127.0.0.2")
    done = crawl("http://site.test/", out, allow_private=True)
    assert "3 new" in done.stdout
    assert {asked.headers["Proxy-Authorization"] for asked in proxy.log} == {BASIC}
    assert [asked.headers["Proxy-Authorization"] for asked in direct.asked("/i.png")] == [None]
    assert_no_secret(out, done)


def test_https_through_a_proxy(serve, out, authority):
    site, tunnels = serve({"/": page()}, tls=authority.server), []

    def tunnel(proxy):
        client, _ = proxy.accept()
        tunnels.append(client.recv(65536).split()[:2])
        with client, socket.create_connection(("127.0.0.1", site.port)) as server:
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while ready := select.select([client, server], [], [], 60)[0]:
                if not (data := ready[0].recv(65536)):
                    break
                (server if ready[0] is client else client).sendall(data)

    with socket.create_server(("127.0.0.1", 0)) as proxy:
        threading.Thread(target=tunnel, args=(proxy,), daemon=True).start()
        address = f"127.0.0.1:{proxy.getsockname()[1]}"
        crawl("https://site.test/", out, proxy=address, ca_certificate=authority.path)
    assert tunnels == [[b"CONNECT", b"site.test:443"]]
    assert "site.test/index.html" in tree(out)


def test_a_public_site_cannot_lead_to_a_private_address(serve, out):
    """The proxy plays the public site; what is refused is a loopback server of the test's own."""
    inner = serve({"/i.png": PNG})
    links = [inner.url("/i.png"), f"http://localhost:{inner.port}/i.png", "jump"]
    routes = {
        "http://site.test/": page(images=links),
        "http://site.test/jump": redirect(inner.url()),
    }
    proxy = serve(routes)
    done = crawl("http://site.test/", out, proxy=proxy.base)
    assert "3 URLs by allow_private" in done.stdout
    assert {urlsplit(asked.target).hostname for asked in proxy.log} == {"site.test"}
    assert not inner.log
    follow_step(out, "private-address", done.stdout)
    assert "private-address" not in gaps(out)


def test_a_page_cannot_have_a_local_file_read(serve, out, tmp_path):
    (secret := tmp_path / "secret.png").write_text(SECRET)
    body = page(secret.as_uri(), "r", images=[secret.as_uri()])
    site = serve({"/": body, "/r": redirect(secret.as_uri())})
    assert_no_secret(out, crawl(site.url(), out, code=7))
