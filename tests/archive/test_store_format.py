"""Stored copies from every format stay readable, with this program and without it."""

import json
import re
import sqlite3
import zipfile
from contextlib import closing

import pytest

from sitecopy.replay.replay import Replay
from sitecopy.report.gaps import all_gaps
from sitecopy.site.snapshot import Site
from sitecopy.store import links, runs
from sitecopy.store.catalog import FORMAT_VERSION, Store
from sitecopy.web.codings import zstd
from tests.commands import ROOT, crawl, sitecopy, tree
from tests.fixtures.make_failures import FAILURES, ROUTES, START
from tests.fixtures.make_posts import GUARD, POSTED
from tests.fixtures.make_store import LARGE
from tests.render.reader import reading, shows

DESCRIPTION = (ROOT / "docs/internals/store-format.md").read_text()


def unpack(version, out):
    with zipfile.ZipFile(ROOT / "tests" / "fixtures" / f"format-{version}.zip") as archive:
        archive.extractall(out)


def by_name(folder):
    return {path.partition("/")[2]: data for path, data in tree(folder).items()}


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_copy_of_each_format_opens(version, out, tmp_path):
    unpack(version, out)
    sitecopy("rebuild", out)
    now = by_name(out)
    assert b"Second edition" in now["news.html"]
    assert b'<a href="news.html">link</a>\n<a href="news.html">' in now["index.html"]
    assert b"<p>Drawn by script 98</p>" in now["app/index.html"]
    assert (now["notes.txt"], now["large.bin"]) == (b"Notes\n", LARGE)

    sitecopy("restore", out, "--run", 1, "--out", tmp_path / "then")
    assert b"First edition" in by_name(tmp_path / "then")["news.html"]
    changes = json.loads(sitecopy("diff", out, "--json").stdout)
    assert [url.rpartition("/")[2] for url in changes["changed"] + changes["gone"]] == [
        "news",
        "old",
    ]
    for command in (
        ("export", tmp_path / "x.wacz"),
        ("report", "--no-open"),
        ("prune", "--keep=1"),
    ):
        sitecopy(command[0], out, *command[1:])
    sitecopy("restore", out, "--out", tmp_path / "last")
    assert by_name(tmp_path / "last") == now


def test_the_posts_of_format_2_are_renamed_and_lose_their_tokens(out, tmp_path, chromium):
    with zipfile.ZipFile(ROOT / "tests" / "fixtures" / "format-2-posts.zip") as archive:
        archive.extractall(out)
    catalog = out / ".sitecopy" / "catalog.sqlite"
    stored = catalog.read_bytes()
    sitecopy("export", out, tmp_path / "x.warc")
    requests = re.findall(
        rb"POST /api.*?\r\n\r\n(.*?)\r\n", (tmp_path / "x.warc").read_bytes(), re.S
    )
    assert len(requests) == len(POSTED)
    assert GUARD.encode() not in b"".join(requests)
    assert catalog.read_bytes() == stored

    sitecopy("rebuild", out)
    with closing(sqlite3.connect(catalog)) as db:
        assert GUARD not in str(db.execute("SELECT name, body FROM posts").fetchall())
    with reading(chromium, next(out.glob("127*/index.html"))) as tab:
        for number in range(len(POSTED)):
            shows(tab, f"answer {number}.")


def test_the_query_in_the_description_reads_a_run(out):
    unpack(FORMAT_VERSION, out)
    query = re.search(r"```sql\n(.*?)```", DESCRIPTION, re.DOTALL)[1]
    with closing(sqlite3.connect(out / ".sitecopy" / "catalog.sqlite")) as db:
        rows = db.execute(query, {"run": 1}).fetchall()
    bodies = {}
    for url, _, _, sha256, storage, data in rows:
        if storage == "file":
            data = (out / ".sitecopy" / "bodies" / sha256[:2] / sha256).read_bytes()
        bodies[url.split("/", 3)[3]] = zstd.decompress(data) if storage == "zstd" else data
    assert b"First edition" in bodies["news"]
    assert bodies["large.bin"] == LARGE


def test_the_description_and_the_stored_copy_have_every_column(out, tmp_path):
    def columns(store):
        query = "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c"
        return set(store.db.execute(query))

    unpack(FORMAT_VERSION, out)
    with Store.create(tmp_path / "new") as new, Store.open(out) as stored:
        assert columns(new) == columns(stored), "a change of schema needs a new format version"
        sections = dict(re.findall(r"^### (\w+)\n(.*?)(?=^#|\Z)", DESCRIPTION, re.M | re.DOTALL))
        assert [(t, c) for t, c in columns(new) if f"`{c}`" not in sections.get(t, "")] == []


@pytest.fixture(params=[1, 2])
def with_failures(request, out):
    with zipfile.ZipFile(ROOT / "tests" / "fixtures" / f"failures-{request.param}.zip") as archive:
        archive.extractall(out)
    return out


@pytest.mark.parametrize("is_migrated", [False, True], ids=["as it is", "migrated"])
def test_an_old_copys_failures_have_their_kinds_and_its_plans_their_edits(
    with_failures, is_migrated
):
    if is_migrated:
        sitecopy("rebuild", with_failures)
    catalog = (with_failures / ".sitecopy" / "catalog.sqlite").read_bytes()
    with Store.open(with_failures) as store:
        site = Site(store, runs.get(store))
        found = {(gap.kind, gap.url, gap.referrer) for gap in all_gaps(site)}
        linking = links.referrers(store, site.run.id, [START + "a.css"])
        asked = {"sec-fetch-dest": "document"}
        (page,) = Replay(site).answer("http://127.0.0.1:1", "GET", "/strict", asked).body
    assert found == {(kind, START + kind, START) for kind in FAILURES}
    assert linking == {START + "a.css": [START + "strict"]}
    assert page.strip() == b"<link rel=stylesheet href=a.css>"
    assert (with_failures / ".sitecopy" / "catalog.sqlite").read_bytes() == catalog


def test_an_old_copys_page_is_mended_when_its_target_arrives(with_failures, serve):
    sitecopy("rebuild", with_failures)
    proxy = serve(ROUTES | dict.fromkeys((START + kind for kind in FAILURES), "Back"), etags=True)
    assert "5 new, 0 changed, 3 unchanged" in crawl(START, with_failures, proxy=proxy.base).stdout
    assert 'href="forbidden.html"' in (with_failures / "site.test" / "index.html").read_text()
