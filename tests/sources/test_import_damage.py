"""A cut or damaged file gives what can be read, nothing wrong, and a gap."""

import gzip
import io
import random
import tarfile
import zipfile
import zlib

import pytest

from sitecopy.errors import SitecopyError
from sitecopy.sources.warc.records import Flaw, records
from sitecopy.sources.warc.streams import Stream, UnpackLimit
from tests.commands import sitecopy, tree
from tests.origin import page
from tests.sources.warcs import (
    bodies,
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

CONTENT = {f"/{n}": random.Random(n).randbytes(600).hex().encode() for n in range(8)}
RECORDS = [response("/", page(text="home")), *(text(url, body) for url, body in CONTENT.items())]
PACKINGS = {
    "plain": RECORDS,
    "members": [gzip.compress(one, mtime=0) for one in RECORDS],
}


def read(data):
    """The blocks of the sound records, and how many flaws there are."""
    blocks, flaws = [], 0
    for found in records(Stream(io.BytesIO(data), UnpackLimit(len(data)))):
        if isinstance(found, Flaw):
            flaws += 1
        else:
            block = b"".join(iter(found.read, b""))
            blocks += [] if found.finish() else [block]
    return blocks, flaws


@pytest.mark.parametrize("packing", PACKINGS)
def test_damage_anywhere_costs_only_the_records_that_it_touches(packing):
    parts, chance = PACKINGS[packing], random.Random(1)
    blocks, _ = read(b"".join(parts))
    assert len(blocks) == len(parts)
    for _ in range(600):
        index = chance.randrange(len(parts))
        part = parts[index]
        at = chance.randrange(1, len(part) - 4)
        noise = chance.randbytes(chance.choice((1, 30)))
        hurt = chance.choice(
            (
                part[:at],
                part[at:],
                part[:at] + noise + part[at + len(noise) :],
                part[:at] + part[at + 40 :],
            )
        )
        found, flaws = read(b"".join([*parts[:index], hurt, *parts[index + 1 :]]))
        others = blocks[:index] + blocks[index + 1 :]
        assert found == blocks or (found == others and flaws), (index, at, hurt)


def test_one_member_gives_all_before_its_cut_or_damage():
    whole, (blocks, _) = gzip.compress(b"".join(RECORDS)), read(b"".join(RECORDS))
    for at in range(len(whole) // 2, len(whole), 97):
        for hurt in (whole[:at], whole[:at] + b"\xff" * 20 + whole[at + 20 :]):
            found, flaws = read(hurt)
            assert flaws and len(found) >= 3 and set(found) <= set(blocks)


def test_a_whole_copy_closes_the_gap_of_a_cut_one(out):
    whole = members(RECORDS)
    assert kinds(take(out, whole[:-200])) == {"damaged-archive": 1, "partly-archived": 1}
    assert bodies(out).keys() == {"/", *CONTENT} - {"/7"}
    before = dump(out)
    assert "damaged-archive" in kinds(take(out, whole[:-200]))
    assert dump(out) == before
    assert "damaged-archive" in kinds(take(out, [text("/other", "file")]))
    assert kinds(take(out, whole)) == {}
    assert tree(out)["site.test/7.txt"] == CONTENT["/7"]


def test_a_body_that_fails_its_digest_is_not_saved(out):
    wrong = record(
        "response", "/a", http("wrong"), digests=False, WARC_Payload_Digest=sha1(b"right")
    )
    assert kinds(take(out, [RECORDS[0], wrong])) == {"partly-archived": 1}
    assert "/a" not in bodies(out)


def test_a_cut_wacz_gives_its_records(out):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("archive/data.warc.gz", members(RECORDS))
    assert "damaged-archive" in kinds(take(out, file.getvalue()[:-300]))
    assert len(bodies(out)) == len(RECORDS) - 1


def test_bombs_are_refused_and_the_rest_is_read(out):
    size, packer = 140 << 20, zlib.compressobj(1, wbits=31)
    start = record(
        "resource", "/bomb", b"", digests=False, Content_Type="x/y", Content_Length=str(size)
    )
    zeros = gzip.compress(bytes(1 << 20))
    bomb = packer.compress(start[:-4]) + b"".join(
        packer.compress(bytes(1 << 20)) for _ in range(140)
    )
    coded = response("/coded", zeros * 140, kind="x/y", Content_Encoding="gzip")
    found = kinds(take(out, bomb + packer.flush() + members([coded, *RECORDS])))
    assert found == {"damaged-archive": 1, "failed": 1, "partly-archived": 1}
    assert sum(file.stat().st_size for file in out.rglob("*")) < 5 << 20
    assert len(bodies(out)) == len(RECORDS)


def test_the_command_names_what_it_cannot_read(out, tmp_path):
    (cut := tmp_path / "cut.warc.gz").write_bytes(members(RECORDS)[:-200])
    (other := tmp_path / "index.cdx").write_text(" CDX a b")
    for file, cause in ((other, "it holds no WARC record"), (tmp_path / "none", "no such file")):
        assert f"{file}: {cause}" in sitecopy("import", cut, file, "--out", out, code=3).stderr
    assert not out.exists()
    said = sitecopy("import", cut, "--out", out, code=3).stdout
    assert "Not complete: an imported file is cut or damaged." in said
    assert "cut.warc.gz: after record 8, it is cut short" in said
    assert "cut or damaged" in sitecopy("verify", out).stdout


def test_other_formats_are_named_under_gzip_too(out):
    warc, arc = members(RECORDS), b"filedesc://a.arc 0.0.0.0 20050101000000 text/plain 0\n"
    tar = tarfile.TarInfo("a.warc.gz").tobuf() + warc
    for data, cause in ((arc, "an ARC file"), (tar, "a tar file")):
        for packed in (data, gzip.compress(data)):
            with pytest.raises(SitecopyError, match=cause):
                take(out, packed)
    with pytest.raises(SitecopyError, match="gzipped twice"):
        take(out, gzip.compress(warc))
    assert not out.exists()
