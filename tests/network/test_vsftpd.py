"""FTP and FTPS against the real vsftpd, which is stricter than most."""

import os
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import ExitStack, contextmanager, suppress
from ftplib import FTP
from pathlib import Path

import pytest

from tests.commands import crawl, gaps, sitecopy, status, tree, wait_until
from tests.fleet.servers import free_port

NAMES = (
    *(".hidden", " leading", "trailing ", "two  spaces", "a -> b", "100% #1;x?", "-l", "[a]*"),
    *("Città/данных", "3 Jan 03  2018 x", "total 4", "empty"),
)
FILES = {name: b"" if name == "empty" else name.encode() for name in NAMES}
FILES["deep/er/large.bin"] = os.urandom(3 << 20)
NOBODY = 65534


@pytest.fixture
def root():
    """Not under `tmp_path`, which the server's user cannot enter."""
    with tempfile.TemporaryDirectory() as name:
        root = Path(name, "root")
        for path, data in FILES.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(data)
        root.parent.chmod(0o755)
        yield root


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@pytest.fixture
def vsftpd(root, authority):
    """Starts one with these settings, as a user with no privileges, and gives its host."""
    program = shutil.which("vsftpd")
    assert program, "the tests need vsftpd on PATH; scripts/test installs it"
    key, user = root.parent / "key.pem", NOBODY if os.geteuid() == 0 else None
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(key)
    key.chmod(0o644)

    def start(**settings):
        port = free_port()
        settings |= {
            "listen": "YES",
            "listen_address": "127.0.0.1",
            "listen_port": port,
            "run_as_launching_user": "YES",
            "seccomp_sandbox": "NO",
            "anonymous_enable": "YES",
            "anon_root": root,
            "rsa_cert_file": key,
        }
        config = root.parent / f"{port}.conf"
        config.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        os.chown(config, user or -1, -1)
        process = stack.enter_context(subprocess.Popen([program, config], user=user))
        stack.callback(process.kill)
        wait_until(lambda: process.poll() is not None or is_listening(port))
        assert process.poll() is None, "vsftpd did not start"
        return f"localhost:{port}"

    with ExitStack() as stack:
        yield start


TLS = dict.fromkeys(
    (
        *("ssl_enable", "allow_anon_ssl", "force_anon_data_ssl", "force_anon_logins_ssl"),
        *("require_ssl_reuse", "strict_ssl_write_shutdown"),
    ),
    "YES",
)


def saved(out):
    return {data for name, data in tree(out).items() if not name.endswith(".html")}


@pytest.mark.parametrize("is_implicit", [False, True], ids=["explicit", "implicit"])
def test_ftps_with_reused_sessions_and_two_connections(vsftpd, out, authority, is_implicit):
    host = vsftpd(**TLS, implicit_ssl="YES" if is_implicit else "NO", max_per_ip=2)
    crawl(f"ftps://{host}/", out, ca_certificate=authority.path, ftps_implicit=is_implicit, tries=2)
    assert saved(out) >= set(FILES.values())
    assert status(out)["complete"]


def test_the_wrong_scheme_is_named(vsftpd, out):
    assert "use ftps://" in crawl(f"ftp://{vsftpd(**TLS)}/", out, code=6).stdout
    assert "does not offer TLS" in crawl(f"ftps://{vsftpd()}/", out, code=4).stdout


def test_what_wget_gets_through_one_connection(vsftpd, root, out, tmp_path):
    banner = root.parent / "banner"
    banner.write_text("2024 was a good year\n\n530 users a day\n")
    host = vsftpd(max_clients=1, banner_file=banner, cmds_denied="EPSV")
    for name in ("[a]*", " leading"):  # wget misreads these
        (root / name).unlink()
    sitecopy("wget", "-m", "-nH", "-P", out, f"ftp://{host}/")
    wget = [
        "wget",
        "-q",
        "-r",
        "-nH",
        "--waitretry=1",
        "-P",
        tmp_path / "wget",
        f"ftp://{vsftpd()}/",
    ]
    subprocess.run(wget, timeout=60)
    assert tree(out) == tree(root)
    assert tree(out).items() >= tree(tmp_path / "wget").items() > {("empty", b"")}


def test_fewer_ports_than_connections(vsftpd, out):
    port = free_port()
    crawl(f"ftp://{vsftpd(pasv_min_port=port, pasv_max_port=port)}/", out, tries=3)
    assert saved(out) >= set(FILES.values())


def test_links_are_followed_and_what_is_closed_is_reported(vsftpd, root, out):
    for name, target in {"self": ".", "deep/up": "..", "file": "-l", "other": "Città"}.items():
        (root / name).symlink_to(target)
    (root / "unlisted").mkdir(0o111)
    (root / "secret").touch(0o000)
    host = vsftpd(cmds_denied="PASV")
    crawl(f"ftp://{host}/", out, code=8)
    files = tree(out / host.replace(":", "_"))
    assert (files["file"], files["other/данных"]) == (FILES["-l"], FILES["Città/данных"])
    assert not any(name.startswith(("self", "deep/up")) for name in files)
    assert {kind: gap["count"] for kind, gap in gaps(out).items()} == {"forbidden": 2}
    (root / "unlisted").rmdir()


@contextmanager
def visitor(host):
    """Someone else's session, once there is room for it."""
    client = FTP(timeout=30)

    def gets_in():
        with suppress(Exception):
            return client.connect("127.0.0.1", int(host.partition(":")[2]))
        return client.close()

    wait_until(gets_in)
    yield client
    client.close()


def test_a_full_server_is_waited_for(vsftpd, out):
    host = vsftpd(max_clients=1)
    with visitor(host) as other:
        crawl(f"ftp://{host}/empty", out, tries=1, code=8)
        assert "busy" in gaps(out)
        threading.Timer(2, other.close).start()
        sitecopy("wget", "-P", out / "wget", f"ftp://{host}/.hidden")
    assert tree(out / "wget") == {".hidden": b".hidden"}


def test_a_session_that_the_server_ended_costs_no_try(vsftpd, out):
    host = vsftpd(idle_session_timeout=1)
    crawl(f"ftp://{host}/Città/", out, wait=1.5, tries=1, robots=False)
    assert FILES["Città/данных"] in saved(out)
