"""The --warc-* flags, with the real wget as the other reader and writer of a CDX."""

import pytest
from warcio import ArchiveIterator

from tests.commands import SITECOPY, run, sitecopy

OURS = [*SITECOPY, "wget"]


def answers(path):
    """The headers of the response and revisit records, by URL."""
    with open(path, "rb") as file:
        kept = ("response", "revisit")
        records = ArchiveIterator(file, check_digests="raise")
        found = [record.rec_headers for record in records if record.rec_type in kept]
    return {header["WARC-Target-URI"]: header for header in found}


@pytest.mark.parametrize(("first", "second"), [(["wget"], OURS), (OURS, ["wget"])])
def test_a_cdx_of_one_program_spares_the_other_its_bodies(serve, tmp_path, first, second):
    site = serve({"/a": "same", "/twin": "same", "/b": "old"})
    urls = [site.url(path) for path in ("/a", "/twin", "/b")]
    run([*first, "--warc-file=one", "--warc-cdx", "--delete-after", *urls], cwd=tmp_path)
    site.routes["/b"] = "new"
    run([*second, "--warc-file=two", "--warc-dedup=one.cdx", *urls], cwd=tmp_path)
    one, two = answers(tmp_path / "one.warc.gz"), answers(tmp_path / "two.warc.gz")
    _, same, changed = urls  # of two URLs with one body, wget remembers only the last
    assert (two[same]["WARC-Type"], two[changed]["WARC-Type"]) == ("revisit", "response")
    assert two[same]["WARC-Refers-To"] == one[same]["WARC-Record-ID"]
    assert two[same]["WARC-Payload-Digest"] == one[same]["WARC-Payload-Digest"]
    with open(tmp_path / "one.warc.gz", "rb") as file:
        url, *_, offset, _, _ = (tmp_path / "one.cdx").read_text().splitlines()[-1].split()
        file.seek(int(offset))
        assert next(ArchiveIterator(file)).rec_headers["WARC-Target-URI"] == url


def test_a_plain_warc_has_its_headers_and_no_earlier_download(serve, tmp_path):
    site = serve({"/a": "A", "/b": "B"})
    sitecopy("wget", site.url("/a"), cwd=tmp_path)
    flags = "--warc-file=w --no-warc-compression --no-warc-digests --no-warc-keep-log"
    headers = ["--warc-header=operator: Zoë", "--warc-header", "job: 7", "--warc-tempdir=."]
    sitecopy("wget", *flags.split(), *headers, site.url("/b"), site.url("/c"), cwd=tmp_path, code=8)
    data = (tmp_path / "w.warc").read_bytes()
    assert "\r\noperator: Zoë\r\njob: 7\r\n".encode() in data
    assert b"-Digest" not in data
    assert answers(tmp_path / "w.warc").keys() == {site.url("/b"), site.url("/c")}


def test_a_bad_cdx_stops_the_crawl_before_it_asks(serve, tmp_path):
    site = serve({"/": "A"})
    (tmp_path / "x.cdx").write_text("")
    done = sitecopy("wget", "--warc-file=w", "--warc-dedup=x.cdx", site.url(), cwd=tmp_path, code=2)
    assert "x.cdx must begin with a CDX line" in done.stderr
    assert not site.log
