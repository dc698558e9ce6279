"""Responses that break the rules: whole ones are taken as in Chromium, cut ones never."""

import gzip
import re
import socket
import socketserver
import struct
import subprocess
import threading
from contextlib import suppress
from enum import Enum, auto

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitecopy.web.framing import Framing
from tests.commands import as_sent, crawl, follow_step, gaps, rows, status
from tests.origin import Answer, page


class Then(Enum):
    WAIT = auto()
    CLOSE = auto()
    RESET = auto()


BODY = b"<!doctype html><p>The beginning, " + b"the middle, " * 20 + b"and the end.</p>"
ZIPPED = gzip.compress(BODY)
OK = b"HTTP/1.1 200 OK\r\n"
HTML = b"Content-Type: text/html\r\n"
GZIP = b"Content-Encoding: gzip\r\n"
SIZE = len(BODY)


def counted(head=OK + HTML, body=BODY, length=None):
    return head + b"Content-Length: %s\r\n\r\n" % (length or b"%d" % len(body)) + body


def chunked(size=b"%x\r\n", end=b"\r\n0\r\n\r\n", more=b"", coding=b"chunked"):
    head = OK + HTML + more + b"Transfer-Encoding: %s\r\n\r\n" % coding
    return head + size % SIZE + BODY + end


def moved(rest):
    return b"HTTP/1.1 302 Found\r\nLocation: /plain\r\n" + rest


WHOLE = {
    "plain": counted(),
    "blank-line-first": b"\r\n" + counted(),
    "byte-order-mark": b"\xef\xbb\xbf" + counted(),
    "lower-case-protocol": counted(b"http/1.1 200 ok\r\n" + HTML),
    "no-version": counted(b"HTTP 200 OK\r\n" + HTML),
    "version-2": counted(b"HTTP/2 200\r\n" + HTML),
    "version-1.2": counted(b"HTTP/1.2 200 OK\r\n" + HTML),
    "wide-status": counted(b"HTTP/1.1   200   OK\r\n" + HTML),
    "joined-reason": counted(b"HTTP/1.1 200OK\r\n" + HTML),
    "latin-1-reason": counted(b"HTTP/1.1 200 Tr\xe8s bien\r\n" + HTML),
    "two-status-lines": counted(OK + OK + HTML),
    "bare-line-feeds": counted().replace(b"\r\n", b"\n"),
    "continue": b"HTTP/1.1 100 Continue\r\n\r\n" + counted(),
    "early-hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + counted(),
    "space-before-colon": counted(OK + b"Content-Type : text/html\r\n"),
    "folded": counted(OK + b"Content-Type:\r\n text/html\r\n"),
    "indented-first": counted(OK + b" X: y\r\n" + HTML),
    "odd-lines": counted(OK + b"no colon\r\n: no name\r\nA B: c\r\n\xe9: \x01\x7f\r\n" + HTML),
    "upgrade-offered": counted(OK + HTML + b"Upgrade: h2,h2c\r\nConnection: Upgrade\r\n"),
    "two-types": counted(OK + b"Content-Type: text/plain\r\n" + HTML),
    "type-list": counted(OK + b"Content-Type: text/plain, text/html\r\n"),
    "type-without-semicolon": counted(OK + b"Content-Type: text/html charset=utf-8\r\n"),
    "type-in-quotes": counted(OK + b'Content-Type: "text/html"\r\n'),
    "length-twice": counted(OK + HTML + b"Content-Length: %d\r\n" % SIZE),
    "length-list": counted(length=b"%d, %d" % (SIZE, SIZE)),
    "length-padded": counted(length=b"  00%d\t" % SIZE),
    "length-signed": (counted(length=b"+%d" % SIZE), Then.CLOSE),
    "length-negative": (counted(length=b"-1"), Then.CLOSE),
    "length-in-words": (counted(length=b"unknown"), Then.CLOSE),
    "length-empty": (counted(length=b" "), Then.CLOSE),
    "no-length": (OK + HTML + b"Connection: keep-alive\r\n\r\n" + BODY, Then.CLOSE),
    "line-after-body": counted() + b"\r\n",
    "comment-after-body": counted() + b"\n<!-- from the cache -->",
    "answered-twice": counted() + counted(body=b"another"),
    "identity": counted(OK + HTML + b"Transfer-Encoding: identity\r\n"),
    "chunked-twice": chunked(more=b"Transfer-Encoding: chunked\r\n"),
    "chunked-capitals": chunked(coding=b"Chunked"),
    "chunked-and-length": chunked(more=b"Content-Length: 5\r\n"),
    "chunk-padded": chunked(b"00%X  \r\n"),
    "chunk-extension": chunked(b"%x;a=b c\r\n"),
    "chunk-line-feeds": chunked(b"%x\n", b"\n0\n\n"),
    "chunk-trailer": chunked(end=b"\r\n0\r\nodd trailer\r\n\r\n"),
    "bytes-after-chunks": chunked() + b"\r\nmore",
    "gzip-no-trailer": counted(OK + HTML + GZIP, ZIPPED[:-8]),
    "gzip-and-more": counted(OK + HTML + GZIP, ZIPPED + b"\n<!-- 0.2 s -->"),
    "gzip-twice": counted(OK + HTML + GZIP + GZIP, gzip.compress(ZIPPED)),
    "charset-as-coding": counted(OK + HTML + b"Content-Encoding: UTF-8\r\n"),
    "moved-uncounted-body": moved(b"Content-Length: 0\r\n\r\n<p>Moved"),
    "moved-missing-body": moved(b"Content-Length: 99\r\n\r\n"),
    "moved-no-length": moved(b"\r\n"),
    "moved-location-twice": moved(b"Location: /plain\r\nContent-Length: 0\r\n\r\n"),
    "moved-bad-chunks": moved(b"Transfer-Encoding: chunked\r\n\r\n<p>Moved\r\n"),
    "moved-no-blank-line": (moved(b""), Then.CLOSE),
}
CUT = {
    "short-of-length": (counted()[:-9], Then.CLOSE),
    "short-of-length-list": (WHOLE["length-list"][:-9], Then.CLOSE),
    "in-the-head": (OK + HTML, Then.CLOSE),
    "in-a-chunk": (chunked(end=b"")[:-9], Then.CLOSE),
    "after-a-chunk": (chunked(end=b"\r\n"), Then.CLOSE),
    "in-a-padded-size": (chunked(b"00%x\r\n", b"\r\n0"), Then.CLOSE),
    "in-gzip": counted(OK + HTML + GZIP, ZIPPED[:-9]),
    "archive.tar.gz": (OK + GZIP + b"\r\n" + ZIPPED[:-4], Then.CLOSE),
    "reset": (OK + HTML + b"\r\n" + BODY[:-9], Then.RESET),
    "two-lengths": counted(OK + HTML + b"Content-Length: 20\r\n"),
    "chunk-too-long": chunked(end=b"more\r\n0\r\n\r\n"),
}


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(OSError):
            while head := b"".join(iter(lambda: self.rfile.readline().strip(b"\r\n"), b"")):
                name = re.match(rb"GET /(\S*)", head)[1].decode()
                answer = self.server.answers.get(name, counted(b"HTTP/1.1 404 No\r\n", b""))
                answer = answer(head) if callable(answer) else answer
                data, then = answer if isinstance(answer, tuple) else (answer, Then.WAIT)
                self.wfile.write(data)
                if then is Then.RESET:
                    linger = struct.pack("ii", 1, 0)
                    self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
                    self.connection.close()
                if then is not Then.WAIT or b"Connection: close" in head:
                    return


@pytest.fixture
def raw():
    """Serves bytes by name, and a start page that links to them. Gives its URL."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler) as server:
        server.daemon_threads, server.block_on_close = True, False
        server.socket.listen(64)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()

        def start(answers):
            server.answers = {"": counted(body=page(*answers).encode())} | answers
            return f"http://127.0.0.1:{server.server_address[1]}/"

        yield start
        server.shutdown()


def saved(out):
    return {path.stem: as_sent(path.read_bytes()) for path in out.glob("127.*/*.html")}


def test_what_chromium_reads_whole_is_saved_whole(raw, out, chromium):
    url = raw(WHOLE)
    tab = chromium.new_page()
    tab.goto(url)
    read = """names => Promise.all(names.map(name =>
        fetch(name).then(answer => answer.text()).catch(String)))"""
    in_chromium = dict(zip(WHOLE, tab.evaluate(read, list(WHOLE)), strict=True))
    tab.close()
    assert in_chromium == dict.fromkeys(WHOLE, BODY.decode())
    crawl(url, out, tries=1, timeout=170, traps=False)
    pages, listed = saved(out), rows(out)
    for name in WHOLE:
        if name.startswith("moved"):
            assert listed[url + name]["outcome"] == "redirect", name
        else:
            assert pages[name] == BODY, name
    assert status(out)["complete"]


def test_a_cut_body_is_not_saved(raw, out):
    url = raw(CUT)
    crawl(url, out, tries=1, code=4)
    listed = rows(out)
    assert {name: listed[url + name]["outcome"] for name in CUT} == dict.fromkeys(CUT, "failed")


def test_a_body_that_runs_past_its_length_is_saved_as_wget_does_and_is_a_gap(raw, out):
    short = counted(OK + HTML + b'ETag: "1"\r\n', length=b"%d" % (SIZE - 9))
    unchanged = b"HTTP/1.1 304 Not Modified\r\n\r\n"
    url = raw(
        {
            "short": lambda head: unchanged if b"If-None-Match" in head else short,
            "ended": counted(body=BODY + b"</html>") + b"Warning: no such session",
            "named-twice": counted(OK + HTML + GZIP + GZIP, ZIPPED),
        }
    )
    by_wget = subprocess.run(["wget", "-qO-", url + "short"], capture_output=True, check=True)
    for _ in range(2):
        said = crawl(url, out).stdout
        assert [gap["url"] for gap in gaps(out)["overrun"]["examples"]] == [url + "short"]
    assert saved(out)["short"] == by_wget.stdout
    assert saved(out)["named-twice"] == BODY
    assert gaps(out)["overrun"]["remedy"] == "ignore_length=true"
    follow_step(out, "overrun", said, code=0)
    assert saved(out)["short"] == BODY and "overrun" not in gaps(out)


@pytest.mark.parametrize("scheme", [b"Basic", b"Digest"])
def test_a_challenge_with_no_length_is_answered_without_waiting_for_its_end(raw, out, scheme):
    challenge = b'HTTP/1.1 401 No\r\nWWW-Authenticate: %s realm="r", nonce="n"\r\n\r\n' % scheme
    url = raw({"in": lambda head: counted() if b"Authorization: " + scheme in head else challenge})
    crawl(url + "in", out, user="ann", password="pw", timeout=0)
    assert saved(out)["in"] == BODY


def test_what_is_badly_compressed_is_asked_for_uncompressed(raw, out):
    def unless_plain(body):
        return lambda head: counted(OK + HTML + GZIP, body) if b"gzip" in head else counted()

    bodies = {"unfinished": ZIPPED[:-12], "bad-checksum": ZIPPED[:-8] + bytes(8), "unpacked": BODY}
    crawl(raw({name: unless_plain(body) for name, body in bodies.items()}), out, waitretry=0)
    assert [saved(out)[name] for name in bodies] == [BODY] * 3


def test_tls_that_is_closed_without_notice_ends_a_body_of_no_length(serve, out, authority):
    site = serve({"/old": Answer([BODY])}, tls=authority.server)
    crawl(site.url("/old"), out, ca_certificate=authority.path, tries=1)
    assert saved(out)["old"] == BODY


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.sampled_from([*WHOLE.values(), *CUT.values()]), st.integers(1, 40))
def test_how_the_bytes_are_split_changes_nothing(answer, step):
    def framed(step):
        framing = Framing(expects_body=True)
        given = b"".join(framing.feed(data[at : at + step]) for at in range(0, len(data), step))
        head, _, body = (given + framing.end()).partition(b"\r\n\r\n")
        content = re.sub(rb"[0-9a-f]+\r\n(.*?)\r\n", rb"\1", body) if b"chunked" in head else body
        return head, framing.fault or content, framing.is_done

    data = answer[0] if isinstance(answer, tuple) else answer
    assert framed(step) == framed(len(data))
