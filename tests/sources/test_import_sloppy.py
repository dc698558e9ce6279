"""Records whose writer miscounted or left out the scheme, and packages inside packages."""

import gzip
import io
import json
import random
import struct
import tracemalloc
import zipfile
import zlib

import pytest

from sitecopy.sources.importing.intake import target_of
from sitecopy.sources.warc import containers
from sitecopy.sources.warc.records import Flaw, WarcRecord
from sitecopy.sources.warc.sections import BoundedReader, InflatedSection
from sitecopy.sources.warc.streams import UnpackLimit
from tests.origin import page
from tests.sources.warcs import (
    SITE,
    bodies,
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
BODIES = (b"plain end", b"line end\n", b"two of them\r\n\r\n", b"return\r", b"x", b"")
ERRORS = (-2, -1, 0, 1, 2, 4)
PACKINGS = {
    "plain": b"".join,
    "members": members,
    "whole": lambda records: gzip.compress(b"".join(records)),
}
STORED, DEFLATED = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED


def miscounted(url, body, error, proof):
    kind, fields = "response", {}
    block = http(body, kind="text/plain", Content_Length=proof == "length" and str(len(body)))
    if proof == "chunks":
        chunk = b"%x\r\n%s\r\n" % (len(body), body) if body else b""
        block = http(
            chunk + b"0\r\n\r\n", 200, "text/plain", Content_Length="", Transfer_Encoding="chunked"
        )
    elif proof == "resource":
        kind, block, fields = "resource", body, {"Content_Type": "text/plain"}
    if proof in ("payload", "chunks", "resource"):
        fields["WARC_Payload_Digest"] = sha1(body)
    length = str(max(0, len(block) + error))
    return record(kind, url, block, digests=proof == "block", Content_Length=length, **fields)


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_length_that_is_a_little_off_is_corrected_by_whatever_confirms_it(out, packing):
    cases = {
        f"/{proof}/{error}/{number}": (body, error, proof)
        for proof in ("block", "payload", "length", "chunks", "resource")
        for error in ERRORS
        for number, body in enumerate(BODIES)
    }
    records = [miscounted(url, *case) for url, case in cases.items()]
    last = miscounted("/last", b"the end", 1, "payload")
    imported = take(out, PACKINGS[packing]([HOME, *records, last]))
    found = bodies(out)
    assert {url: found.get(url) for url in cases} == {url: case[0] for url, case in cases.items()}
    assert (found["/last"], kinds(imported)) == (b"the end", {})


def test_with_nothing_to_confirm_it_a_block_grows_only_under_gzips_checksum(tmp_path):
    records = [HOME, *(miscounted(f"/{n}", b"some words", n, "") for n in (-1, 1))]
    assert kinds(take(tmp_path / "packed", members(records))) == {}
    assert bodies(tmp_path / "packed")["/-1"] == bodies(tmp_path / "packed")["/1"] == b"some words"
    assert "damaged-archive" in kinds(take(tmp_path / "plain", b"".join(records)))
    assert bodies(tmp_path / "plain").keys() == {"/", "/1"}


@pytest.mark.parametrize("packing", ["plain", "members"])
def test_a_byte_lost_or_gained_in_the_middle_is_still_damage(out, packing):
    records = [
        miscounted(f"/{proof}{len(hurt)}", b"some words", 0, proof).replace(b"some", hurt)
        for proof in ("block", "payload", "length")
        for hurt in (b"som", b"somme")
    ]
    imported = take(out, PACKINGS[packing]([HOME, *records]))
    assert kinds(imported)["partly-archived"] == 6
    assert bodies(out).keys() <= {"/", "/length3"}  # which is kept as a beginning


def test_a_short_closing_takes_nothing_from_a_body(out):
    records = [miscounted(f"/{proof}", b"line\r\n", 0, proof)[:-2] for proof in ("", "length")]
    assert kinds(take(out, b"".join([HOME, *records]))) == {}
    assert bodies(out)["/"] == bodies(out)["/length"] == b"line\r\n"


@pytest.mark.parametrize(
    ("stated", "url"),
    [
        ("old.test", "http://old.test/"),
        ("<www.old.test/a?u=http://b>", "http://www.old.test/a?u=http://b"),
        ("//old.test/a", "http://old.test/a"),
        ("old.test:8080/a", "http://old.test:8080/a"),
        ("old.test:443/a", "https://old.test/a"),
        *((other, None) for other in ("dns:old.test", "urn:a.b/c", "mailto:a@old.test", "/a.html")),
    ],
)
def test_an_address_with_no_scheme(stated, url):
    assert target_of(stated) == url


def test_a_crawlers_file_is_no_site_and_a_response_with_no_host_is_a_gap(out):
    log = record("resource", "crawl.log", b"...", Content_Type="text/plain")
    assert kinds(take(out, [response("site.test/", page()), log])) == {}
    assert bodies(out).keys() == {"/"}
    assert "damaged-archive" in kinds(take(out, [response("a b", page())]))


def zipped(files, method=STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def part(records, first, method=STORED, **marks):
    pages = json.dumps({"url": SITE + first, **marks})
    return zipped({"archive/a.warc.gz": members(records), "pages/pages.jsonl": pages}, method)


def found_in(tmp_path, data):
    (file := tmp_path / "file.wacz").write_bytes(data)
    urls, flaws = [], []
    for one in containers.contents(file):
        if isinstance(one, WarcRecord) and not one.finish():
            urls.append(one.get("warc-target-uri").removeprefix(SITE))
        elif isinstance(one, Flaw):
            flaws.append(one.evidence)
    return urls, " ".join(flaws)


FIRST, SECOND = part([HOME], "/", seed=True), part([text("/b", "b")], "/b")


@pytest.mark.parametrize("method", [STORED, DEFLATED])
def test_a_wacz_of_wacz_files(out, method):
    deep = zipped({"c.wacz": part([text("/c", "c")], "/c", DEFLATED)}, method)
    files = {"1.wacz": SECOND, "0.wacz": FIRST, "more.zip": deep, "a.docx": zipped({"a.xml": "a"})}
    imported = take(out, zipped(files, method))
    assert (bodies(out).keys(), kinds(imported)) == ({"/", "/b", "/c"}, {})
    assert imported.reading.seeds == [f"{SITE}/"]


def test_a_part_that_is_cut_or_absent_is_named(tmp_path):
    package = json.dumps({"resources": [{"path": "2.wacz"}]})
    files = {"0.wacz": FIRST[:-30], "1.wacz": SECOND, "datapackage.json": package}
    urls, flaws = found_in(tmp_path, zipped(files))
    assert urls == ["/", "/b"]
    assert "in 0.wacz" in flaws and "it lists 2.wacz" in flaws


def test_a_cut_download_is_not_taken_for_its_last_whole_part(tmp_path):
    whole = zipped({"0.wacz": FIRST, "1.wacz": SECOND, "2.wacz": part([text("/c", "c")], "/c")})
    urls, flaws = found_in(tmp_path, whole[: whole.index(b"2.wacz") + 20])
    assert urls == ["/", "/b"] and flaws


def test_nested_bombs_cost_little_and_the_rest_is_read(tmp_path):
    deep = FIRST
    for _ in range(9):
        deep = zipped({"in.wacz": deep}, DEFLATED)
    size = 40 << 20
    end = struct.pack("<4s4H2LH", b"PK\5\6", 0, 0, 1, 1, size, 4, 0)
    with zipfile.ZipFile(file := io.BytesIO(), "w", DEFLATED) as archive:
        for name, megabytes, last in (("zeros.wacz", 130, b""), ("directory.wacz", 40, end)):
            with archive.open(name, "w") as member:
                member.writelines([b"PK\3\4", *[bytes(1 << 20)] * megabytes, last])
        archive.writestr("deep.wacz", deep)
        archive.writestr("1.wacz", SECOND)
    tracemalloc.start()
    try:
        urls, flaws = found_in(tmp_path, file.getvalue())
        assert tracemalloc.get_traced_memory()[1] < 30 << 20
    finally:
        tracemalloc.stop()
    assert urls == ["/b"]
    assert all(f"{name}.wacz" in flaws for name in ("zeros", "directory", "deep"))


def test_a_packed_member_is_read_at_any_place():
    chance = random.Random(1)
    data = b"".join(chance.randbytes(chance.choice((9, 9000))) * 20 for _ in range(40))
    packed = zlib.compress(data, 1, wbits=-15)
    file = BoundedReader(InflatedSection(io.BytesIO(packed), len(data), UnpackLimit(0)))
    for _ in range(200):
        at, size = chance.randrange(len(data) + 9), chance.choice((1, 9000, 600_000))
        file.seek(at)
        assert file.read(size) == data[at : at + size]
