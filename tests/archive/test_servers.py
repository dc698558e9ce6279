"""The address and the certificates that are kept with each capture."""

import gzip
import select
import shutil
import socket
import socketserver
import ssl
import threading
from types import SimpleNamespace

import pytest
import trustme

from sitecopy.store.catalog import Store
from sitecopy.web import certificates, servers
from tests.archive.tools import private_crawl
from tests.commands import crawl, sitecopy, why
from tests.origin import Answer, Origin, page, redirect

ADDRESS = "127.0.0.3"
FILE = bytes(range(256)) * 400
TARGETS = ("/", "/a", "/twin", "/old", "/missing", "/cut.bin")


def tls_of(authority, name):
    certificate, context = authority.issue_cert(name), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    return context, [pem.bytes().decode() for pem in certificate.cert_chain_pems]


def cut_once(asked):
    if "Range" not in asked.headers:
        return Answer(iter([FILE[:1000]]), headers={"ETag": '"1"', "Content-Length": len(FILE)})
    rest = {"ETag": '"1"', "Content-Range": f"bytes 1000-{len(FILE) - 1}/{len(FILE)}"}
    return Answer(FILE[1000:], status=206, headers=rest)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    base, root = tmp_path_factory.mktemp("servers"), trustme.CA()
    root.cert_pem.write_to_path(base / "ca.pem")
    tls, chain = tls_of(root.create_child_ca(), ADDRESS)
    routes = {"/": page(*TARGETS), "/a": page(text="a"), "/twin": page(text="a")}
    origin = Origin(
        routes | {"/old": redirect("/a"), "/cut.bin": cut_once}, address=ADDRESS, tls=tls
    )
    private_crawl(origin.url(), base / "copy", ca_certificate=base / "ca.pem", waitretry=0)
    assert len(chain) == 2 and [asked.status for asked in origin.asked("/cut.bin")] == [200, 206]
    yield SimpleNamespace(
        origin=origin, folder=base / "copy", chain=chain, root=root, trust=base / "ca.pem"
    )
    origin.close()


@pytest.fixture
def own(site, out):
    return shutil.copytree(site.folder, out)


def seen(folder, url):
    facts = why(folder, url)
    return facts["address"], [one["pem"] for one in facts["certificates"]]


def assert_all_known(folder, site):
    with Store.open(folder) as store:
        query = "SELECT address, certificates FROM captures LEFT JOIN servers ON capture = id"
        rows = store.db.execute(query).fetchall()
        ((address, key),) = set(rows)
        assert len(rows) >= len(TARGETS) and address == ADDRESS
        assert b"".join(store.bodies.chunks(key)).decode() == "".join(site.chain)


def test_each_capture_has_them_on_reused_connections_and_after_a_resume(site):
    assert_all_known(site.folder, site)
    assert seen(site.folder, "/missing") == seen(site.folder, "/old") == (ADDRESS, site.chain)
    said = sitecopy("why", site.folder, "/a").stdout
    assert f"Server:        {ADDRESS}\n" in said and said.count("issued by") == 2


def test_they_outlive_prune_recover_and_merge(site, own, tmp_path):
    sitecopy("prune", own, "--keep", 1)
    sitecopy("merge", tmp_path / "merged", own, code=None)
    assert_all_known(tmp_path / "merged", site)
    with Store.open(own, write=True) as store:
        store.db.execute("UPDATE documents SET data = x'00'")
        store.commit()
    sitecopy("recover", own, code=None)
    assert (own / ".sitecopy/damaged-1").exists()
    assert_all_known(own, site)
    sitecopy("verify", own)


def test_they_go_out_with_each_warc_and_come_back(site, tmp_path):
    sitecopy("export", site.folder, tmp_path / "a.warc.gz", "--max-size", 1)
    parts = sorted(tmp_path.glob("a-*.warc.gz"))
    assert len(parts) >= len(TARGETS)
    for part in parts:
        text = gzip.decompress(part.read_bytes()).decode("latin-1")
        assert text.count(f"WARC-IP-Address: {ADDRESS}\r\n") == 2  # the response and its request
        assert text.count("".join(site.chain)) == 1
    assert "urn:" not in (tmp_path / "a.cdxj").read_text()
    sitecopy("import", *parts, "--out", tmp_path / "back", code=None)
    assert_all_known(tmp_path / "back", site)


def test_damaged_certificates_are_a_fault_and_cost_no_page(own, tmp_path):
    with Store.open(own, write=True) as store:
        store.db.execute(
            "UPDATE bodies SET data = x'00' WHERE sha256 IN (SELECT certificates FROM servers)"
        )
        store.commit()
    assert "damaged-certificates" in sitecopy("verify", own, code=1).stdout
    assert "verify --repair" in sitecopy("export", own, tmp_path / "a.wacz", code=3).stderr
    sitecopy("merge", tmp_path / "merged", own, code=None)
    assert seen(own, "/a") == seen(tmp_path / "merged", "/a") == (ADDRESS, [])
    sitecopy("verify", own, "--repair")
    sitecopy("export", own, tmp_path / "a.wacz")


class _Proxy(socketserver.BaseRequestHandler):
    """Speaks TLS itself. It tunnels to the one site, and answers anything else with a page."""

    def handle(self):
        with self.server.tls.wrap_socket(self.request, server_side=True) as client:
            if not client.recv(65536).startswith(b"CONNECT"):
                head = b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\n"
                client.sendall(head + b"hi")
                return
            with socket.create_connection((ADDRESS, self.server.site_port)) as origin:
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                other = {client: origin, origin: client}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)


def test_nothing_of_a_proxy_passes_for_the_sites(site, out):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Proxy) as proxy:
        proxy.daemon_threads, proxy.block_on_close = True, False
        proxy.tls, proxy.site_port = tls_of(site.root, "127.0.0.1")[0], site.origin.port
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        starts = site.origin.url("/a"), "http://site.test/plain"
        address = f"https://127.0.0.1:{proxy.server_address[1]}"
        crawl(" ".join(starts), out, proxy=address, ca_certificate=site.trust, recursive=False)
        proxy.shutdown()
    assert seen(out, starts[0]) == (None, site.chain)
    assert why(out, starts[1])["verdict"] == "saved" and seen(out, starts[1]) == (None, [])


@pytest.mark.parametrize(
    ("stated", "kept"),
    [("192.0.2.7", "192.0.2.7"), ("[2001:DB8::0:1]", "2001:db8::1"), ("<b>", ""), ("", "")],
)
def test_an_archives_word_is_taken_only_if_it_is_an_address(stated, kept):
    assert servers.as_stated(stated, servers.CHAIN_URN + "../x") == servers.Server(kept)


def test_a_certificate_that_cannot_be_read_is_still_shown():
    (facts,) = certificates.described(ssl.DER_cert_to_PEM_cert(b"odd").encode())
    assert str(facts).startswith("unreadable; SHA-256 ")
