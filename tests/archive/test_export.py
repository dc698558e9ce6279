import gzip
import io
import json
import random
import sys
import zipfile
from dataclasses import dataclass

import pytest
from warcio.archiveiterator import ArchiveIterator

from sitecopy.config.options import Options
from sitecopy.export import export, warc_path
from sitecopy.export.cdxj import surt
from sitecopy.site.snapshot import Site
from sitecopy.store import captures, runs
from sitecopy.store.catalog import Store
from sitecopy.store.records import Capture, Content, Head, Version
from sitecopy.web import urls
from sitecopy.web.headers import RawHeaders
from tests.archive.tools import fetch, pywb, replay_tool, wacz_validate, watched
from tests.commands import crawl, run, sitecopy, tree
from tests.origin import PNG, Answer, page, redirect


@dataclass
class Record:
    fields: object
    http: object
    payload: bytes

    def __getitem__(self, name):
        return self.fields.get_header(name)


def read(data):
    found = ArchiveIterator(io.BytesIO(data), check_digests="raise")
    return [Record(r.rec_headers, r.http_headers, r.raw_stream.read()) for r in found]


def answers(*paths):
    records = [record for path in paths for record in read(path.read_bytes())]
    return {r["WARC-Target-URI"]: r for r in records if r["WARC-Type"] in ("response", "revisit")}


def warcio_check(*paths):
    return run([sys.executable, "-c", "from warcio.cli import main; main()", "check", "-v", *paths])


@pytest.fixture(scope="module")
def warc(story, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "site.warc.gz"
    sitecopy("export", story.folder, path)
    return path


def test_a_run_of_304s_exports_whole_with_its_true_dates(story, warc, tmp_path):
    assert [asked.status for asked in story.origin.asked("/dot.png")] == [200, 304, 304]
    sitecopy("export", story.folder, tmp_path / "first.warc", "--run", 1)
    first, last = answers(tmp_path / "first.warc"), answers(warc)
    dot, big, a = map(story.url, ("/dot.png", "/big.bin", "/a.html"))
    assert (last[dot].http.statusline, last[dot].payload) == ("200 OK", PNG)
    assert last[dot]["WARC-Date"] == first[dot]["WARC-Date"] < last[a]["WARC-Date"]
    assert [first[big].payload, last[big].payload] == story.big
    old = story.url("/old.html")
    assert [each[old].http.get_statuscode() for each in (first, last)] == ["200", "404"]
    assert first.keys() == last.keys()
    later = story.url("/later.html")
    assert [each[later].http.get_statuscode() for each in (first, last)] == ["404", "200"]


def test_records_are_valid_and_hold_what_was_sent(story, warc):
    assert "failed" not in warcio_check(warc).stdout
    records, found = read(warc.read_bytes()), answers(warc)
    assert {record.fields.protocol for record in records} == {"WARC/1.1"}
    assert records[0]["WARC-Type"] == "warcinfo"
    requests = {r["WARC-Concurrent-To"]: r for r in records if r["WARC-Type"] == "request"}
    assert requests.keys() == {record["WARC-Record-ID"] for record in found.values()}
    asked = requests[found[story.url("/data?x=2")]["WARC-Record-ID"]].http
    assert (asked.protocol, asked.statusline) == ("GET", "/data?x=2 HTTP/1.1")
    assert asked.get_header("Host") == story.origin.host

    assert found[story.url("/packed.txt")].payload == story.packed
    assert found[story.url("/moved")].http.get_header("Location") == "/a.html#top"
    chunked = found[story.url("/chunked.txt")]
    assert (chunked.payload, chunked.http.get_header("Transfer-Encoding")) == (b"hello", None)
    assert b'filename="caf\xe9.txt"\r\n' in gzip.decompress(warc.read_bytes())


def test_a_repeated_payload_is_a_revisit(story, warc):
    one, two = (answers(warc)[story.url(name)] for name in ("/one.txt", "/two.txt"))
    assert (two["WARC-Type"], two.payload, one.payload) == ("revisit", b"", story.twice)
    assert two["WARC-Refers-To"] == one["WARC-Record-ID"]
    assert two["WARC-Payload-Digest"] == one["WARC-Payload-Digest"]


def test_the_index_is_the_one_that_an_outside_indexer_makes(warc):
    theirs = run([replay_tool("cdxj-indexer"), "--sort", warc]).stdout

    def entries(text):
        return [(*line.split(" ", 2)[:2], json.loads(line.split(" ", 2)[2])) for line in text]

    ours = warc.with_name("site.cdxj").read_text()
    assert entries(ours.splitlines()) == entries(theirs.splitlines())


def test_keys_are_those_under_which_pywb_looks():
    chance = random.Random(5)
    hosts = ("www.Example.org", "www2.a.b:8080", "10.0.0.7", "bücher.example", "www.org:443")
    hosts += ("[::1]:8080", "a..b.:81", "localhost")
    pieces = [*"/////??&&==aB.+ é%;,'[|~", "%2F", "%2e", "%25", "%20", "%26", "%3F", "%23", "%00"]
    pieces += ["sid=" + "f" * 32, "PHPSESSID=" + "A1" * 16, "cfid=1&cftoken=2", "x.aspx"]
    pieces += ["..", f"(S({'a' * 24}))/", "%FF", "É"]
    texts = (
        f"{chance.choice(('http', 'https'))}://{chance.choice(hosts)}/"
        + "".join(chance.choices(pieces, k=chance.randrange(9)))
        for _ in range(3000)
    )
    given = [urls.resolve(text) for text in texts]
    judge = "import sys, pywb.utils.canonicalize as keys\n"
    judge += "for line in sys.stdin: print(keys.canonicalize(line[:-1]))"
    keys = run([replay_tool("python"), "-c", judge], input="\n".join([*given, ""])).stdout
    assert dict(zip(given, map(surt, given), strict=True)) == dict(
        zip(given, keys.splitlines(), strict=True)
    )


def test_the_keys_of_awkward_urls_are_those_of_pywbs_own_indexer(serve, out, tmp_path):
    targets = (
        "a/",
        "a",
        "A/b//",
        "a/?z=1&a=2",
        "a/?",
        "a/?x=/",
        "a%2F",
        "a/;v=1",
        "%C3%A9/",
        "a/%20",
    )
    site = serve({"/": page(*targets)}, fallback=lambda asked: asked.target)
    crawl(site.url(), out, sitemaps=False, robots=False, warc_file=tmp_path / "x.warc.gz")
    theirs = run([replay_tool("cdx-indexer"), "-j", "-s", tmp_path / "x.warc.gz"]).stdout
    ours = (tmp_path / "x.cdxj").read_text()
    keys = [[line.split()[:2] for line in text.splitlines()] for text in (ours, theirs)]
    assert keys[0] == keys[1]
    assert len(keys[0]) > len(targets)


def test_splitting_gives_whole_files_and_drops_the_parts_of_an_earlier_export(
    story, warc, tmp_path
):
    sitecopy("export", story.folder, tmp_path / "s.warc.gz", "--max-size", "1")
    assert len(list(tmp_path.glob("s-*"))) == len(answers(warc))
    sitecopy("export", story.folder, tmp_path / "s.warc.gz", "--max-size", "1m")
    parts = sorted(tmp_path.glob("s-*"))
    assert [part.name for part in parts] == ["s-00000.warc.gz", "s-00001.warc.gz"]
    assert [read(part.read_bytes())[0]["WARC-Filename"] for part in parts] == [
        p.name for p in parts
    ]
    assert answers(*parts).keys() == answers(warc).keys()


def test_a_wacz_is_valid_and_its_index_leads_to_its_records(story, warc, tmp_path):
    sitecopy("export", story.folder, tmp_path / "site.wacz")
    assert "the passed WACZ is valid" in wacz_validate(tmp_path / "site.wacz")
    with zipfile.ZipFile(tmp_path / "site.wacz") as package:
        assert package.getinfo("archive/data.warc.gz").compress_type == zipfile.ZIP_STORED
        data, index = package.read("archive/data.warc.gz"), package.read("indexes/index.cdx.gz")
        pages = [json.loads(line) for line in package.read("pages/pages.jsonl").splitlines()[1:]]
    entries = [json.loads(line.split(b" ", 2)[2]) for line in gzip.decompress(index).splitlines()]
    assert {entry["url"] for entry in entries} == answers(warc).keys()
    for entry in entries:
        (record,) = read(data[int(entry["offset"]) :][: int(entry["length"])])
        assert record["WARC-Target-URI"] == entry["url"]
    expected = [(story.url(name), "Page") for name in ("/", "/a.html", "/later.html")]
    assert [(entry["url"], entry["title"]) for entry in pages] == expected


def test_a_zip_is_the_folder_of_the_run(story, tmp_path):
    sitecopy("export", story.folder, tmp_path / "site.zip", "--run", 2)
    with zipfile.ZipFile(tmp_path / "site.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert files.pop("manifest-sha256.txt").count(b"\n") == len(files)
    assert files == story.trees[2]
    assert [path.name for path in tmp_path.iterdir()] == ["site.zip"]


@pytest.mark.parametrize("name", ["x.warc.gz", "x.wacz", "x.zip"])
def test_a_damaged_body_fails_the_export_and_spares_the_old_file(own_copy, tmp_path, name):
    for path in (own_copy / ".sitecopy" / "bodies").glob("*/*"):
        path.chmod(0o644)
        path.write_bytes(b"edited")
    (tmp_path / "to").mkdir()
    (tmp_path / "to" / name).write_bytes(b"earlier")
    assert "big.bin" in sitecopy("export", own_copy, tmp_path / "to" / name, code=3).stderr
    assert tree(tmp_path / "to") == {name: b"earlier"}


def test_the_name_must_tell_the_format(story, tmp_path):
    assert ".wacz" in sitecopy("export", story.folder, tmp_path / "x.tar", code=2).stderr
    names = [warc_path(value).name for value in ("a", "a.b", "a.warc.gz", "a.WACZ")]
    assert names == ["a.warc.gz", "a.b.warc.gz", "a.warc.gz", "a.WACZ"]


def test_a_page_that_now_redirects_is_kept_only_if_that_leads_nowhere(serve, out, tmp_path):
    origin = serve({"/": page("a", "b"), "/a": page(text="a"), "/b": page(text="b")})
    crawl(origin.url(), out)
    origin.routes |= {"/a": redirect("/"), "/b": redirect("/missing")}
    crawl(origin.url(), out, code=None, accept_changes=True, warc_file=tmp_path / "x.warc.gz")
    records = read((tmp_path / "x.warc.gz").read_bytes())
    responses = [r for r in records if r["WARC-Type"] == "response"]
    found = [(r["WARC-Target-URI"][-1], r.http.get_statuscode()) for r in responses]
    assert found == [("/", "200"), ("a", "302"), ("b", "200"), ("b", "302"), ("g", "404")]


def test_an_ftp_file_is_a_resource_record(out, tmp_path):
    with Store.create(out) as store:
        site = Site(store, runs.begin(store, Options(start=("ftp://host/a.txt",)), {}))
        key, head = store.bodies.put(b"text"), Head(200, RawHeaders(), 0, protocol="FTP")
        content = Content(key, "", key, 4, "text/plain")
        site.put(
            Version(
                "ftp://host/a.txt",
                captures.add(store, Capture(0, "ftp://host/a.txt", 1, head, content, None)),
            )
        )
        export(site, tmp_path / "x.warc")
    _, record = read((tmp_path / "x.warc").read_bytes())
    assert (record["WARC-Type"], record["Content-Type"]) == ("resource", "text/plain")
    assert (record["WARC-Date"], record.payload) == ("1970-01-01T00:00:00.000000Z", b"text")


def test_pywb_replays_a_plain_site(story, warc, tmp_path, chromium):
    with pywb(tmp_path, [warc], warc.with_name("site.cdxj")) as prefix, watched(chromium) as tab:
        tab.goto(prefix + story.url("/"))
        assert tab.evaluate("document.images[0].naturalWidth") == 1
        tab.click("a[href$=moved]")
        assert "three" in tab.inner_text("p")
        for name, body in (("/two.txt", story.twice), ("/data?x=1&y=%C3%A9", b'{"x": 1}')):
            assert fetch(prefix, f"/c/id_/{story.url(name)}").body == body


def test_pywb_replays_a_rendered_site_from_the_warc_of_its_crawl(serve, out, tmp_path, chromium):
    script = """fetch(["/api", "words?n=1"].join("/")).then((answer) => answer.json()).then(
        (got) => (document.body.innerHTML = `<h1>${got.title}</h1><img src="${got.image}">`))"""
    other = serve({"/dot.png": PNG}, address="127.0.0.2")
    words = json.dumps({"title": "Made by a script", "image": other.url("/dot.png")})
    origin = serve(
        {
            "/": page() + '<script src="app.js"></script>',
            "/app.js": script,
            "/api/words?n=1": Answer(words, "application/json"),
        }
    )
    crawl(origin.url(), out, render="always", warc_file=tmp_path / "app")
    origin.close()
    other.close()
    warc, index = tmp_path / "app.warc.gz", tmp_path / "app.cdxj"
    with pywb(tmp_path, [warc], index) as prefix, watched(chromium) as tab:
        tab.goto(prefix + origin.url())
        assert tab.inner_text("h1") == "Made by a script"
        tab.wait_for_function("() => document.images[0].naturalWidth === 1")


def test_what_is_said_about_a_copy_reaches_the_report_and_the_exports(serve, out, tmp_path):
    site = serve({"/": page(text="Harbour")})
    about = {"title": "Café <b>", "operator": "Town archive", "rights": "Free\r\nrobots: none"}
    crawl(site.url(), out, **about)
    crawl(site.url(), out, operator="County archive")
    report = (out / ".sitecopy" / "report.html").read_text()
    assert "<h1>Café &lt;b&gt;</h1>" in report
    assert "Operator: County archive" in report
    sitecopy("export", out, tmp_path / "a.wacz", "--description", "Before the move")
    with zipfile.ZipFile(tmp_path / "a.wacz") as package:
        facts = json.loads(package.read("datapackage.json"))
        info = read(package.read("archive/data.warc.gz"))[0].payload.decode().splitlines()
    assert (facts["title"], facts["description"]) == ("Café <b>", "Before the move")
    assert (facts["contributors"][0]["title"], facts["rights"]) == (
        "County archive",
        about["rights"],
    )
    expected = {"title: Café <b>", "description: Before the move", "operator: County archive"}
    assert {*expected, "rights: Free robots: none"} <= set(info)
