"""Large, cut, coded, stalled and endless bodies."""

import gzip
import itertools
import os
import random
import re
import socket
import subprocess
import threading

import brotli
import pytest

from sitecopy.web.codings import zstd
from tests.commands import ROOT, as_sent, crawl, crawl_command, rows, start_crawl, wait_until
from tests.origin import PNG, Answer, page

DATA = random.Random(0).randbytes(3 << 20)


def ranged(data, etag='"1"', most=None, if_range=True):
    """Answers ranges, and breaks off after `most` bytes."""

    def answer(asked):
        wanted = re.fullmatch(r"bytes=(\d+)-", asked.headers.get("Range", ""))
        first = (
            int(wanted[1]) if wanted and (asked.headers["If-Range"] == etag or not if_range) else 0
        )
        headers = {"ETag": etag, "Content-Length": str(len(data) - first)}
        if first:
            headers["Content-Range"] = f"bytes {first}-{len(data) - 1}/{len(data)}"
        return Answer([data[first:][:most]], "image/png", 206 if first else 200, headers)

    return answer


def test_a_download_that_keeps_breaking_is_resumed_within_the_run(serve, out):
    site = serve({"/a.png": ranged(DATA, most=500_000)})
    crawl(site.url("/a.png"), out, waitretry=0)
    assert (out / site.directory / "a.png").read_bytes() == DATA
    starts = [asked.headers["Range"] for asked in site.asked("/a.png")]
    assert starts == [None, *(f"bytes={n}-" for n in range(500_000, len(DATA), 500_000))]
    assert not list((out / ".sitecopy" / "partial").iterdir())


def refusing_ranges(asked):
    return Answer("no", "text/html", 416) if asked.headers["Range"] else DATA


@pytest.mark.parametrize(
    ("later", "expected", "statuses"),
    [
        (ranged(DATA), DATA, [206]),
        (ranged(DATA[::-1], '"2"'), DATA[::-1], [200]),
        (ranged(DATA[::-1], '"2"', if_range=False), DATA[::-1], [206, 200]),
        (refusing_ranges, DATA, [416, 200]),
    ],
    ids=["same", "changed", "changed-and-if-range-ignored", "416"],
)
def test_resuming_in_the_next_run(serve, out, later, expected, statuses):
    site = serve({"/a.png": ranged(DATA, most=1 << 20)})
    crawl(site.url("/a.png"), out, tries=1, code=4)
    assert not (out / site.directory / "a.png").exists()
    site.routes["/a.png"] = later
    crawl(site.url("/a.png"), out)
    assert [asked.status for asked in site.asked("/a.png")[1:]] == statuses
    assert (out / site.directory / "a.png").read_bytes() == expected


def test_resuming_after_a_kill(serve, out):
    def stall():
        yield DATA[: 2 << 20]
        site.closing.wait(170)

    headers = {"ETag": '"1"', "Content-Length": str(len(DATA))}
    site = serve({"/a.png": Answer(stall(), headers=headers)})
    with start_crawl(site.url("/a.png"), out) as process:
        wait_until(
            lambda: any(p.stat().st_size > 9999 for p in out.glob(".sitecopy/partial/[!.]*"))
        )
        process.kill()
    site.routes["/a.png"] = ranged(DATA)
    crawl(site.url("/a.png"), out)
    assert site.asked("/a.png")[-1].status == 206
    assert (out / site.directory / "a.png").read_bytes() == DATA


def test_a_large_file_takes_little_memory_and_its_space_once(serve, out):
    size = 100 * len(DATA)
    site = serve(
        {"/a.bin": Answer(itertools.repeat(DATA, 100), headers={"Content-Length": str(size)})}
    )
    with subprocess.Popen(crawl_command(site.url("/a.bin"), out), cwd=ROOT) as process:
        most = 0
        while process.poll() is None:
            with open(f"/proc/{process.pid}/status") as status:
                most = max([most, *map(int, re.findall(r"VmHWM:\s*(\d+)", status.read()))])
            site.closing.wait(0.02)
    assert process.returncode == 0
    assert 0 < most < 200_000
    assert (out / site.directory / "a.bin").stat().st_size == size
    assert (out / ".sitecopy" / "catalog.sqlite").stat().st_size < 1 << 20
    assert len(list((out / ".sitecopy").glob("bodies/*/*"))) == 1


def test_content_codings(serve, out):
    text, tar = page("leaf").encode(), gzip.compress(b"tar" * 999)
    coded = {"gzip": gzip.compress(text), "br": brotli.compress(text), "zstd": zstd.compress(text)}
    routes = {"/leaf": page()}
    for name, body in coded.items():
        routes[f"/{name}"] = Answer(body, headers={"Content-Encoding": name})
        routes[f"/cut-{name}"] = Answer([body[:-10]], headers={"Content-Encoding": name})
    as_gzip = {"Content-Encoding": "gzip"}
    routes["/a.tar.gz"] = Answer(tar, "application/x-tar", headers=as_gzip)
    routes["/twice.tar.gz"] = Answer(gzip.compress(tar), "application/gzip", headers=as_gzip)
    routes["/big.bin"] = Answer(gzip.compress(DATA, 1), headers=as_gzip)
    site = serve({"/": page(*routes)} | routes)
    crawl(site.url(), out, waitretry=0, code=4)
    folder, listed = out / site.directory, rows(out)
    for name in coded:
        assert 'href="leaf.html"' in (folder / f"{name}.html").read_text()
        assert "truncated" in listed[site.url(f"/cut-{name}")]["detail"]
        assert len(site.asked(f"/cut-{name}")) == 3
    assert (folder / "a.tar.gz").read_bytes() == (folder / "twice.tar.gz").read_bytes() == tar
    assert (folder / "big.bin").read_bytes() == DATA


def test_past_a_limit_one_url_fails_and_the_crawl_goes_on(serve, out):
    def stall():
        yield b"x"
        site.closing.wait(170)

    def steady():
        for _ in range(30):
            site.closing.wait(0.1)
            yield b"x"

    bomb = zstd.compress(bytes(1 << 20)) * 400
    failures = {
        "/stall": (Answer(stall()), "timed out"),
        "/bomb": (Answer(bomb, headers={"Content-Encoding": "zstd"}), "decompresses to more"),
        "/endless.bin": (Answer(itertools.repeat(DATA, 1000)), "endless"),
        "/events": (Answer(stall(), "text/event-stream"), "live stream"),
        "/header": (Answer(headers={"X": "x" * 200_000}), "headers are too long"),
        "/" + "u" * 20_000: (None, "URL is longer"),
    }
    fine = {
        "/steady": Answer(steady()),
        "/long-header": Answer("ok", headers={"X": "x" * 20_000}),
        "/" + "v" * 5000: "ok",
    }
    site = serve({target: answer for target, (answer, _) in failures.items()} | fine)
    site.routes["/"] = page(*site.routes)
    crawl(site.url(), out, timeout=2, tries=1, max_stream_size="20m", code=4)
    listed = rows(out)
    for target, (_, reason) in failures.items():
        assert reason in listed[site.url(target)]["detail"]
    assert [listed[site.url(target)]["outcome"] for target in fine] == ["new"] * 3


def test_max_file_size(serve, out):
    site = serve(
        {
            "/": page("a.bin", "b.bin", "i.png"),
            "/a.bin": DATA,
            "/b.bin": Answer([DATA]),
            "/i.png": PNG,
        }
    )
    assert "2 URLs by max_file_size" in crawl(site.url(), out, max_file_size="1m").stdout
    assert sorted(os.listdir(out / site.directory)) == ["i.png", "index.html"]


@pytest.mark.parametrize(
    ("head", "code"),
    [
        (b"HTTP/1.0 200 OK\nContent-Type: text/html\n\n", 0),
        (b"HTTP/1.1 200\r\nBad Name: x\r\nX: a\r\n b\r\nConnection: close\r\n\r\n", 0),
        (b"HTTP/1.1 200 OK\r\nX: \xff\xfe\r\nno colon\r\nContent-Length: 9\r\n\r\n", 0),
        (b"SSH-2.0-server\r\n\r\n", 7),
    ],
)
def test_odd_servers(out, head, code):
    with socket.create_server(("127.0.0.1", 0)) as server:

        def answer():
            connection, _ = server.accept()
            with connection:
                connection.recv(65536)
                connection.sendall(head + b"<p>ok</p>")

        threading.Thread(target=answer, daemon=True).start()
        port = server.getsockname()[1]
        crawl(f"127.0.0.1:{port}", out, robots=False, sitemaps=False, tries=1, code=code)
    assert code or as_sent((out / f"127.0.0.1_{port}" / "index.html").read_text()) == "<p>ok</p>"
