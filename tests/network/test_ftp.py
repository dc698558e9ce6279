"""FTP and FTPS, against pyftpdlib."""

import os
import threading

import pytest
import trustme
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.filesystems import AbstractedFS
from pyftpdlib.handlers import FTPHandler, TLS_FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

from tests.commands import crawl, gaps, run, sitecopy, start_crawl, tree, wait_until, why
from tests.origin import page

FILES = {"pub/a.txt": b"a\r\n", "pub/sub/é #1.bin": os.urandom(3 << 20), "other.txt": b"other"}


@pytest.fixture
def ftp(tmp_path):
    root, servers, stop = tmp_path / "root", [], threading.Event()
    for name, data in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
        os.utime(root / name, (1e9, 1e9))

    def start(base=FTPHandler, without=(), **settings):
        class Handler(base):
            authorizer = DummyAuthorizer()
            auth_failed_timeout = 0

            def pre_process_command(self, line, cmd, arg):
                server.commands.append(line)
                super().pre_process_command(line, cmd, arg)

        Handler.proto_cmds = {k: v for k, v in base.proto_cmds.items() if k not in without}
        Handler.authorizer.add_anonymous(str(root))
        Handler.authorizer.add_user("ann", "pw", str(root))
        for name, value in settings.items():
            setattr(Handler, name, value)
        server = FTPServer(("127.0.0.1", 0), Handler, IOLoop())
        server.commands, server.root = [], root
        server.host = f"127.0.0.1:{server.address[1]}"
        server.directory = server.host.replace(":", "_")

        def loop():
            while not stop.is_set():
                server.ioloop.loop(0.02, blocking=False)
            server.close_all()

        servers.append(threading.Thread(target=loop, daemon=True))
        servers[-1].start()
        return server

    yield start
    stop.set()
    for thread in servers:
        thread.join()


def fetched(server):
    return [line for line in server.commands if line.startswith("RETR")]


def test_a_list_of_urls_and_an_offset(ftp):
    server = ftp()
    (server.root / "list").write_text("other.txt\n")
    done = sitecopy("wget", "-O-", "--start-pos=2", "-i", f"ftp://{server.host}/list")
    assert done.stdout == "her"
    assert "REST 2" in server.commands


@pytest.mark.parametrize("without", [(), ("MLSD", "MLST", "EPSV")], ids=["modern", "old"])
def test_recursion_and_update_by_date(ftp, out, without):
    server = ftp(without=without)
    crawl(f"ftp://{server.host}/pub", out)
    folder = out / server.directory
    assert tree(folder).keys() == {*FILES, "pub/index.html", "pub/sub/index.html"} - {"other.txt"}
    assert (folder / "pub/sub/é #1.bin").read_bytes() == FILES["pub/sub/é #1.bin"]
    assert (folder / "pub/a.txt").stat().st_mtime == 1e9
    assert 'href="sub/index.html"' in (folder / "pub/index.html").read_text()

    server.commands.clear()
    (server.root / "pub/a.txt").write_bytes(b"b\r\n")
    assert "1 changed, 3 unchanged" in crawl(f"ftp://{server.host}/pub", out).stdout
    assert fetched(server) == ["RETR /pub/a.txt"]
    assert (folder / "pub/a.txt").read_bytes() == b"b\r\n"


def test_resume(ftp, out):
    server = ftp()
    url = f"ftp://{server.host}/pub/sub/%C3%A9%20%231.bin"
    with start_crawl(url, out, limit_rate="50k") as process:
        wait_until(
            lambda: any(p.stat().st_size > 9999 for p in out.glob(".sitecopy/partial/[!.]*"))
        )
        process.kill()
    crawl(url, out, unset="limit_rate")
    assert any(line.startswith("REST ") for line in server.commands)
    assert (out / server.directory / "pub/sub/é #1.bin").read_bytes() == FILES["pub/sub/é #1.bin"]
    assert (why(out, url)["address"], why(out, url)["certificates"]) == ("127.0.0.1", [])


@pytest.fixture
def certificates(tmp_path):
    """ca.pem, and the server's s.pem, in `tmp_path`."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        tmp_path / "s.pem"
    )


def test_ftps_with_a_login(ftp, out, tmp_path, certificates):
    required = {"tls_control_required": True, "tls_data_required": True}
    server = ftp(TLS_FTPHandler, certfile=str(tmp_path / "s.pem"), **required)
    url, trust = f"ftps://{server.host}/", {"ca_certificate": tmp_path / "ca.pem"}
    crawl(url, out, code=5)
    crawl(url, out, user="ann", password="wrong", code=6, **trust)
    crawl(url, out, user="ann", password="pw", **trust)
    assert FILES.items() <= tree(out / server.directory).items()
    for path in ("", "pub/a.txt"):  # by a new session and by a used one, which resume their TLS
        facts = why(out, url + path)
        assert facts["address"] == "127.0.0.1"
        assert facts["certificates"][0]["pem"] in (tmp_path / "s.pem").read_text()


class ImplicitTls(TLS_FTPHandler):
    """Greets only once the client has begun TLS."""

    def handle(self):
        self.secure_connection(self.ssl_context)

    def handle_ssl_established(self):
        super().handle()


def test_ftps_implicit(ftp, out, tmp_path, certificates):
    server = ftp(ImplicitTls, certfile=str(tmp_path / "s.pem"), tls_data_required=True)
    url, trust = f"ftps://{server.host}/", {"ca_certificate": tmp_path / "ca.pem"}
    crawl(url, out, timeout=0.5, tries=1, code=4, **trust)  # each side waits for the other
    assert server.commands == []

    crawl(url, out, ftps_implicit=True, **trust)
    assert FILES.items() <= tree(out / server.directory).items()
    assert not any(line.startswith("AUTH") for line in server.commands)
    assert why(out, url)["certificates"][0]["pem"] in (tmp_path / "s.pem").read_text()


def test_a_line_that_cannot_be_read_is_a_gap_and_deletes_nothing(ftp, out):
    class Garbling(AbstractedFS):
        is_on = False

        def format_list(self, *arguments):
            for line in super().format_list(*arguments):
                yield b"<b>?? other.txt\r\n" if self.is_on and b"other" in line else line

    server = ftp(without=("MLSD",), abstracted_fs=Garbling)
    crawl(f"ftp://{server.host}/", out)
    Garbling.is_on = True
    for _ in range(2):  # the second time, the listing is unchanged
        crawl(f"ftp://{server.host}/", out, delete_gone=True)
        assert "<b>?? other.txt" in gaps(out)["listing"]["examples"][0]["evidence"]
    files = tree(out / server.directory)
    assert FILES.items() <= files.items() and b"&lt;b&gt;?? other.txt" in files["index.html"]


def test_a_limit_that_is_told_at_the_login(ftp, out):
    class OneAtATime(FTPHandler):
        sessions = []  # noqa: RUF012

        def ftp_PASS(self, line):
            if self.sessions:
                return self.respond("530 Sorry, the maximum number of clients (1) are connected.")
            self.sessions.append(self)
            return super().ftp_PASS(line)

    server = ftp(OneAtATime)
    crawl(f"ftp://{server.host}/", out, tries=1)
    assert FILES.items() <= tree(out / server.directory).items()
    assert sum(line.startswith("PASS") for line in server.commands) > 1


@pytest.mark.parametrize("without", [(), ("REST",)])
def test_start_pos(ftp, out, without):
    sitecopy("wget", "--start-pos=2", "-P", out, f"ftp://{ftp(without=without).host}/other.txt")
    assert tree(out) == {"other.txt": b"her"}


def test_follow_ftp(ftp, serve, out):
    server = ftp()
    targets = ("other.txt", "none.txt", "x%0D%0ADELE%20other.txt")
    site = serve({"/": page(*(f"ftp://{server.host}/{target}" for target in targets))})
    assert "3 URLs by follow_ftp" in crawl(site.url(), out).stdout
    assert "2 failed" in crawl(site.url(), out, follow_ftp=True, code=8).stdout
    assert (out / server.directory / "other.txt").read_bytes() == b"other"
    assert not any(line.startswith("DELE") for line in server.commands)


def test_wget_writes_no_listings(ftp, out):
    server = ftp()
    sitecopy("wget", "-m", "-nH", "-P", out, f"ftp://{server.host}/")
    assert tree(out) == FILES


def test_a_mirror_that_wget_began_is_finished(ftp, out):
    server = ftp()
    arguments = ["-m", "-c", "-nH", "-P", out, f"ftp://{server.host}/"]
    run(["wget", "-r", "-nH", "-P", out, f"ftp://{server.host}/"])
    os.truncate(out / "pub/sub/é #1.bin", 1 << 20)
    server.commands.clear()
    sitecopy("wget", *arguments)
    assert tree(out) == FILES
    transfers = [line for line in server.commands if line.startswith(("REST", "RETR"))]
    assert [line[:4] for line in transfers] == ["REST", "RETR"]
    assert transfers[0] == f"REST {1 << 20}"
    server.commands.clear()
    sitecopy("wget", *arguments)
    assert not [line for line in server.commands if line.startswith("RETR")]


def test_the_first_directory_is_listed_without_a_change_to_it(ftp, out):
    def change(self, path):
        if path == self.fs.root:
            return self.respond("550 Not allowed.")
        return FTPHandler.ftp_CWD(self, path)

    server = ftp(ftp_CWD=change)
    sitecopy("wget", "-r", "-nH", "-P", out, f"ftp://{server.host}/")
    assert tree(out) == FILES


def test_a_server_that_takes_the_flag_of_list_for_a_file(ftp, out):
    def process(self, line, cmd, arg):
        FTPHandler.pre_process_command(self, line, cmd, "./-a" if arg == "-a" else arg)

    server = ftp(without=["MLSD"], pre_process_command=process)
    (server.root / "-a").write_bytes(b"a file")
    sitecopy("wget", "-r", "-nH", "-P", out, f"ftp://{server.host}/")
    assert tree(out) == FILES | {"-a": b"a file"}
