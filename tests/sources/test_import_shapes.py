"""What the records of various writers become."""

import base64
import gzip
import hashlib
import json
import zipfile

import brotli
import pytest

from sitecopy.site.snapshot import Site
from sitecopy.sources.importing.importer import import_files
from sitecopy.store import posts, runs
from sitecopy.store.catalog import Store
from tests.commands import tree
from tests.origin import PNG, page
from tests.scope.software import WORDPRESS
from tests.sources.warcs import (
    SITE,
    bodies,
    day,
    dump,
    http,
    kinds,
    members,
    record,
    response,
    sha1,
    take,
    text,
)

HOME = response("/", page(text="home"))
WORDS = b"some words\n" * 30


def chunked(data):
    return b"5;x=1\r\n%s\r\n%x\r\n%s\r\n0\r\nTrailer: 1\r\n\r\n" % (
        data[:5],
        len(data) - 5,
        data[5:],
    )


def revisit(url, date, block=None, **fields):
    head = http(kind="text/plain", Content_Length="") if block is None else block
    return record("revisit", url, head, date, **fields)


def test_framings_and_codings(out):
    in_chunks = {"Transfer_Encoding": "chunked", "Content_Length": ""}
    packed = gzip.compress(WORDS)
    records = [
        text("/chunked", chunked(WORDS), **in_chunks),
        text("/unchunked", WORDS, **in_chunks),
        text("/both", chunked(packed), Content_Encoding="gzip", **in_chunks),
        text("/br", brotli.compress(WORDS), Content_Encoding="br"),
        text("/decoded", WORDS, Content_Encoding="gzip", Content_Length=str(len(packed))),
        text("/decoded-br", WORDS, Content_Encoding="br", Content_Length="9999"),
        text(f"<{SITE}/in brackets>", WORDS),
        record("response", "/interim", b"HTTP/1.1 100 Continue\r\n\r\n" + http(WORDS)),
        record("response", "/h2", b"HTTP/2 200\ncontent-type: text/plain\n\n" + WORDS),
        record("resource", "/resource", WORDS, Content_Type="text/plain"),
        record("resource", "ftp://site.test/file", WORDS, Content_Type="text/plain"),
    ]
    others = [
        record("warcinfo", "", b"software: x"),
        record("response", "dns:site.test", b"20200101\nsite.test. A", Content_Type="text/dns"),
        record("resource", "urn:pageinfo:http://site.test/", b"{}"),
        record("resource", "metadata://gnu.org/software/wget/warc/wget.log", b"log"),
        record("metadata", "/", b"outlink: x"),
        record("conversion", "/", b"other"),
    ]
    assert kinds(take(out, [*others, HOME, *records])) == {}
    held = bodies(out)
    assert b"home" in held.pop("/")
    assert list(held.values()) == [WORDS] * len(records)
    assert "/in%20brackets" in held


@pytest.mark.parametrize("pack", [b"".join, members, lambda some: gzip.compress(b"".join(some))])
def test_a_file_is_told_by_its_content_and_a_second_import_changes_nothing(pack, out):
    large = bytes(range(256)) * 20_000
    inner = members([text("/inner", "not of this archive")])
    file = pack(
        [HOME, text("/large", large), response("/a.warc.gz", inner, kind="x/y"), text("/z", "z")]
    )
    assert kinds(take(out, file)) == {}
    assert bodies(out).keys() == {"/", "/large", "/a.warc.gz", "/z"}
    assert bodies(out)["/large"] == large
    before = dump(out), tree(out)
    assert not take(out, file).runs
    assert (dump(out), tree(out)) == before


def test_revisits_find_their_original_however_they_name_it(out):
    raw = hashlib.sha1(WORDS).digest()
    spellings = [
        sha1(WORDS).lower(),
        f"SHA-1:{raw.hex().upper()}",
        f"sha1:{base64.b64encode(raw).decode()}",
        sha1(WORDS).removeprefix("sha1:"),
    ]
    own = {"WARC_Record_ID": "<urn:x:1>", "WARC_Payload_Digest": sha1(WORDS)}
    original = record("response", "/o", http(WORDS, kind="text/plain", ETag='"1"'), day(1), **own)
    named = {"WARC_Refers_To_Target_URI": f"<{SITE}/o>", "WARC_Refers_To_Date": day(1)}
    sha256 = f"sha256:{hashlib.sha256(WORDS).hexdigest()}"
    revisits = [
        *(revisit(f"/{n}", day(2), WARC_Payload_Digest=one) for n, one in enumerate(spellings)),
        revisit("/by-id", day(2), WARC_Refers_To="<urn:x:1>"),
        revisit("/no-head", day(2), b"", **named),
        revisit("/other-hash", day(2), WARC_Payload_Digest=sha256, **named),
        response("/o", b"", day(2), 304, ETag='"1"'),
    ]
    assert kinds(take(out, [HOME, *revisits])) == {"partly-archived": len(revisits)}
    assert kinds(take(out, [original])) == {}
    assert list(bodies(out).values())[1:] == [WORDS] * len(revisits)
    assert kinds(take(out.with_name("at-once"), [HOME, *revisits], [original])) == {}


def test_a_later_revisit_of_another_body_is_a_gap(out):
    unknown = revisit("/a", day(2), WARC_Payload_Digest=sha1(b"other"))
    changed = response("/b", b"", day(2), 304, ETag='"2"')
    records = [HOME, text("/a", WORDS), text("/b", WORDS, ETag='"1"'), unknown, changed]
    assert kinds(take(out, records)) == {"partly-archived": 2}


def test_ranges_are_joined_and_a_part_is_never_the_file(out):
    def part(url, start, end):
        stated = f"bytes {start}-{end - 1}/{len(WORDS)}"
        return text(url, WORDS[start:end], status=206, Content_Range=stated)

    size = len(WORDS)
    records = [part("/whole", 0, size), part("/hole", 0, 9), part("/hole", 10, size)]
    records += [part("/joined", 100, size), part("/joined", 0, 50), part("/joined", 20, 120)]
    records += [text("/both", WORDS), part("/both", 3, 9)]
    assert kinds(take(out, [HOME, *records])) == {"partly-archived": 1}
    assert bodies(out) | {"/": 0} == {"/": 0, "/whole": WORDS, "/joined": WORDS, "/both": WORDS}


def test_a_beginning_is_kept_with_a_gap_and_never_replaces_the_whole(out):
    def cut(url, date):
        return record(
            "response", url, http(WORDS[:9], kind="text/plain"), date, WARC_Truncated="length"
        )

    short = text("/short", WORDS[:9], Content_Length="999")
    packed = text(
        "/packed", gzip.compress(WORDS)[:-12], Content_Encoding="gzip", Content_Length="999"
    )
    records = [HOME, text("/had", WORDS), cut("/had", day(2)), cut("/new", day(2)), short, packed]
    assert kinds(take(out, records)) == {"partly-archived": 4}
    held = bodies(out)
    assert (held["/had"], held["/new"], held["/short"]) == (WORDS, WORDS[:9], WORDS[:9])
    assert WORDS.startswith(held["/packed"])
    assert kinds(take(out, [text("/new", WORDS, day(1))])) == {"partly-archived": 3}
    assert bodies(out)["/new"] == WORDS


@pytest.mark.parametrize("request_first", [True, False])
def test_other_methods_leave_the_page_alone_and_secrets_stay_out(request_first, out):
    def exchange(number, line, answer, body=""):
        secrets = "Cookie: s=SECRET\r\nAuthorization: Basic SECRET\r\nX-Api-Key: SECRET\r\n"
        block = f"{line} HTTP/1.1\r\n{secrets}Referer: http://u:SECRET@site.test/\r\n\r\n{body}"
        url = "http://u:SECRET@site.test/"
        link = [
            {"WARC_Record_ID": f"<urn:x:{number}>"},
            {"WARC_Concurrent_To": f"<urn:x:{number}>"},
        ]
        if request_first:
            return [
                record("request", url, block.encode(), **link[0]),
                record("response", url, answer, **link[1]),
            ]
        return [
            record("response", url, answer, **link[0]),
            record("request", url, block.encode(), **link[1]),
        ]

    records = [
        *exchange(1, "GET /", http(page(text="home"), Set_Cookie="s=SECRET; Path=/")),
        *exchange(2, "POST /", http('{"a": 1}', kind="application/json"), "q=1&csrf=SECRET"),
        *exchange(3, "POST /", http("welcome"), "log=SECRET&pwd=SECRET"),
        *exchange(4, "HEAD /", http(Content_Length="50")),
        *exchange(5, "OPTIONS /", http(status=204)),
    ]
    imported = take(out, records)
    assert (kinds(imported), imported.reading.left_out.total()) == ({}, 3)
    assert b"home" in bodies(out)["/"]
    with Store.open(out) as store:
        assert [post.body for post in posts.as_of(store, runs.get(store).id)] == [b"q=1&csrf="]
    assert not [
        file for file in out.rglob("*") if file.is_file() and b"SECRET" in file.read_bytes()
    ]


def test_what_pages_need_and_the_archive_lacks_is_a_gap_until_it_comes(out):
    home = page("a.html", "dead", "moved", "http://other.test/", images=["http://cdn.test/i.png"])
    records = [
        response("/robots.txt", status=404),
        response("/", home + '<link rel=stylesheet href="s.css">'),
        response("/s.css", "p {background: url(b.png)}", kind="text/css"),
        response("/dead", status=404),
        response("/moved", status=301, Location="/there"),
    ]
    assert kinds(take(out, records)) == {"not-archived": 4, "broken-link": 1}
    rest = [response(url, PNG, kind="image/png") for url in ("/b.png", "http://cdn.test/i.png")]
    rest += [response(url, page(text=url), day(2)) for url in ("/a.html", "/there", "/dead")]
    assert kinds(take(out, rest)) == {}
    assert b'src="../cdn.test/i.png"' in tree(out)["site.test/index.html"]


def test_the_history_follows_the_dates_and_an_error_keeps_the_body(out):
    first = [
        HOME,
        text("/a", "one"),
        text("/b", "b"),
        text("/c", "c"),
        text("/retried", "", status=503),
    ]
    first.append(text("/retried", "at last", day(1, 5)))
    second = [text("/added", "new", day(2)), text("/a", "two", day(2, 1))]
    third = [text("/a", "busy", day(3), status=500), text("/b", "no", day(3), status=404)]
    third.append(text("/c", "", day(3)))
    imported = take(out, third, first, second)
    assert (imported.runs, kinds(imported)) == (
        range(1, 4),
        {"server-error": 1, "gone": 1, "empty": 1},
    )
    assert [bodies(out, run)["/a"] for run in (1, 2, 3)] == [b"one", b"two", b"two"]
    assert "/added" not in bodies(out, 1)
    assert (tree(out)["site.test/b.txt"], tree(out)["site.test/c.txt"]) == (b"b", b"c")
    with Store.open(out) as store:
        assert runs.get(store, 2).started == 1577959200
        assert Site(store, runs.get(store)).final(f"{SITE}/a").head.fetched == 1577959201
    assert "empty" not in kinds(take(out, third, accept_changes=True))
    assert tree(out)["site.test/c.txt"] == b""


def test_older_files_after_newer_ones_go_into_the_history(out):
    new = [text("/a", "new", day(9)), text("/failed", "", day(9), status=500)]
    take(
        out, [response("/", page(text="new"), day(9)), *new, text("/gone", "", day(9), status=404)]
    )
    old = [
        HOME,
        text("/a", "old"),
        text("/failed", "old"),
        text("/only", "old"),
        text("/gone", "old"),
    ]
    imported = take(out, old)
    assert (imported.runs, kinds(imported)) == (range(2, 4), {"server-error": 1})
    assert bodies(out, 2)["/a"] == b"old"
    take(out, [text("/a", "between", day(5)), text("/failed", "between", day(5))])
    files = {name: tree(out)[f"site.test/{name}.txt"] for name in ("a", "failed", "only", "gone")}
    assert files == {"a": b"new", "failed": b"between", "only": b"old", "gone": b"old"}


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_wacz_names_its_start_and_its_names_write_nothing(method, out, tmp_path):
    pages = [
        {"format": "json-pages-1.0"},
        {"url": f"{SITE}/"},
        {"url": f"{SITE}/s#x", "seed": True},
    ]
    listed = [{"path": "archive/a.warc.gz"}, {"path": "archive/lost.warc.gz"}]
    with zipfile.ZipFile(tmp_path / "x.bin", "w", method) as archive:
        archive.writestr("archive/a.warc.gz", members([HOME, response("/s", page("/"))]))
        archive.writestr("../../b.warc", text("/%2e%2e/..%2f..%2fup", "b"))
        archive.writestr("pages/pages.jsonl", "\n".join(map(json.dumps, pages)))
        archive.writestr("datapackage.json", json.dumps({"resources": listed}))
    assert kinds(import_files(out, [tmp_path / "x.bin"])) == {"damaged-archive": 1}
    assert len(bodies(out)) == 3
    assert b"site.test/s.html" in tree(out)["index.html"]
    assert set(tmp_path.glob("*b.warc")) | set(tmp_path.glob("*up*")) == set()


@pytest.mark.parametrize(
    ("agent", "found"), [("Wget/1.21", {"not-archived": 1}), ("Chrome/120", {})]
)
def test_a_file_that_a_script_names_is_lacking_unless_a_browser_has_looked(agent, found, out):
    script = '<script>var files = {late: "/js/late.js", tried: "/js/no.js", name: "a.js"}</script>'
    asked = record("request", "/", f"GET / HTTP/1.1\r\nUser-Agent: {agent}\r\n\r\n".encode())
    records = [
        asked,
        response("/", page(text="Words of a page. " * 40) + script),
        response("/js/no.js", status=404),
    ]
    assert kinds(take(out, records)) == found


def test_many_captures_of_one_url_and_a_change_of_type(out):
    ticks = [text("/tick", str(n), day(1, n)) for n in range(40)]
    records = [HOME, *ticks, response("/x", page(text="x")), text("/x", "plain", day(2))]
    assert kinds(take(out, records)) == {}
    assert {bodies(out, run)["/tick"] for run in range(1, 41)} == {b"%d" % n for n in range(40)}
    assert [name for name in tree(out) if "/x" in name] == ["site.test/x.txt"]


def test_an_import_that_stopped_while_writing_files_is_finished_by_the_next(out, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("sitecopy.folder.folder.Folder.take", interrupt)
        take(out, [HOME])
    assert kinds(take(out, [HOME])) == {}
    assert b"home" in tree(out)["site.test/index.html"]


def test_a_post_is_not_taken_for_the_request_of_an_earlier_response(out):
    asked = record("request", "/", b"POST / HTTP/1.1\r\n\r\nq=1", WARC_Record_ID="<urn:x:1>")
    answer = record("response", "/", http("posted"), WARC_Concurrent_To="<urn:x:1>")
    assert take(out, [HOME, asked, answer]).runs == range(1, 2)
    assert b"home" in bodies(out)["/"]


def test_what_a_movie_loads_is_needed_too(out):
    action = b"part.swf\0_level1\0"
    tag = b"\x83" + len(action).to_bytes(2, "little") + action + b"\0"
    content = b"\0\0\x0c\x01\0" + (12 << 6 | len(tag)).to_bytes(2, "little") + tag + b"\0\0"
    movie = b"FWS\x06" + (8 + len(content)).to_bytes(4, "little") + content
    records = [
        response("/", page(text="home") + '<embed src="m.swf">'),
        response("/m.swf", movie, kind="application/x-shockwave-flash"),
    ]
    causes = {cause.kind: cause for cause in take(out, records).gaps.causes}
    assert [gap.url for gap in causes["not-archived"].examples] == [f"{SITE}/part.swf"]


def test_a_profile_knows_other_names_and_clutter_as_in_a_crawl(out):
    links = ("a/?replytocom=1", "b/?replytocom=2", "a/?p=3", "xmlrpc.php", "down/")
    first = [
        response("/", WORDPRESS + page(*links)),
        response("/a/", page(text="a")),
        response("/xmlrpc.php", status=405),
        response("/down/", status=500),
    ]
    causes = take(out, first).gaps.causes
    lacking = {gap.url.removeprefix(SITE) for cause in causes for gap in cause.examples}
    assert lacking == {"/b/", "/a/?p=3", "/down/"}
    later = [response(url, page(text=url), day(2)) for url in ("/b/", "/a/?p=3", "/down/")]
    assert take(out, later).gaps.is_complete
    home = (out / "site.test/index.html").read_text()
    assert ' href="a/index.html"' in home and ' href="b/index.html"' in home
