"""Each message about damage is followed to the letter."""

import os
import random
import resource
import shlex
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.commands import SITECOPY, rows, run, sitecopy, tree
from tests.origin import PNG, Answer, Origin, page, redirect

LARGE = random.Random(0).randbytes(2 << 20)
PAGES = [f"p{n}" for n in range(30)]


def routes():
    words = {name: random.Random(name).randbytes(900).hex(" ", 4) for name in PAGES}
    return {f"/{name}": page("/", "index.html", text=words[name]) for name in PAGES} | {
        "/": (home := page(*PAGES, "a.mp4", "b.mp4", "old", "q?x=1", images=["i.png"])),
        "/index.html": home,
        "/q?x=1": page(text="asked") + "<script>fetch('/data.json')</script>",
        "/data.json": "[1]",
        "/old": Answer("Moved", status=301, headers=redirect("/p1").headers),
        "/i.png": PNG,
        "/a.mp4": LARGE,
        "/b.mp4": LARGE,
    }


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    origin, folder = Origin(routes(), etags=True), tmp_path_factory.mktemp("made") / "copy"
    copy(origin, folder)
    yield origin, folder
    origin.close()


@pytest.fixture
def site(made, out):
    """The site, of which `out` is a fresh copy."""
    origin, folder = made
    run(["cp", "-a", folder, out])
    origin.routes = routes()
    origin.log.clear()
    return origin


def copy(site, out, *flags, **keywords):
    return sitecopy("copy", site.url(), "--out", out, *flags, **keywords)


def catalog(out):
    return out / ".sitecopy" / "catalog.sqlite"


def originals(out):
    return sorted((out / ".sitecopy" / "bodies").glob("*/*"))


def execute(out, statement, *values):
    with closing(sqlite3.connect(catalog(out))) as db, db:
        return db.execute(statement, values).fetchall()


def overwrite(path, offset, data):
    path.chmod(0o644)
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def spoil_table(out, table):
    ((root,),) = execute(out, "SELECT rootpage FROM sqlite_schema WHERE name = ?", table)
    overwrite(catalog(out), (root - 1) * 4096, b"\xff" * 4096)


def follow(message):
    sitecopy(*shlex.split(message.rpartition("run: sitecopy ")[2].splitlines()[0]))


def size(out):
    return catalog(out).stat().st_size


DAMAGE = {
    "missing": lambda out: catalog(out).unlink(),
    "empty": lambda out: os.truncate(catalog(out), 0),
    "garbage": lambda out: catalog(out).write_bytes(LARGE[:50_000]),
    "truncated": lambda out: os.truncate(catalog(out), size(out) * 3 // 4),
    "bodies": lambda out: spoil_table(out, "bodies"),
    "documents": lambda out: spoil_table(out, "documents"),
    "names": lambda out: spoil_table(out, "names"),
    "versions": lambda out: spoil_table(out, "versions"),
    "garbled": lambda out: execute(out, "UPDATE documents SET data = x'00'"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_recover_and_a_crawl_leave_the_folder_whole(site, out, damage):
    before, stored = tree(out), originals(out)
    DAMAGE[damage](out)
    damaged = catalog(out).read_bytes() if catalog(out).exists() else None
    follow(copy(site, out, code=3).stderr)
    assert tree(out) == before
    if damage not in ("missing", "garbled"):
        assert (out / ".sitecopy" / "damaged-1" / "catalog.sqlite").read_bytes() == damaged

    del site.routes["/p2"], site.routes["/q?x=1"]
    site.routes["/p3"] = Answer(status=500)
    site.routes["/p5"] = Answer(status=202)
    site.routes["/p4"] = page(text=random.Random(4).randbytes(900).hex(" ", 4) + " edited")
    copy(site, out, "--tries=1", code=8)
    after = tree(out)
    assert after.keys() == before.keys()
    changed = [name for name in before if before[name] != after[name] and name.endswith("html")]
    assert changed == [f"{site.directory}/p4.html"]
    sitecopy("prune", out, "--keep=1")
    assert originals(out) == stored
    sitecopy("verify", out)


def test_every_command_names_the_step(site, out, tmp_path):
    spoil_table(out, "runs")
    for name, *arguments in [
        ("list",),
        ("why", site.url()),
        ("runs",),
        ("verify",),
        ("rebuild",),
        ("prune", "--keep=1"),
        ("export", tmp_path / "a.warc"),
    ]:
        assert f"run: sitecopy recover {out}" in sitecopy(name, out, *arguments, code=3).stderr
    sitecopy("recover", out)
    assert rows(out)[site.url("/p7")]["path"] == f"{site.directory}/p7.html"
    assert "nothing to recover" in sitecopy("recover", out).stdout


@pytest.mark.parametrize("left", [None, Answer("<title>Myynnissä</title>Osta.", "text/html")])
def test_a_site_that_is_gone_costs_a_recovered_folder_nothing(site, out, left):
    before = tree(out)
    shutil.rmtree(out / ".sitecopy")
    sitecopy("recover", out)
    site.routes = dict.fromkeys(site.routes, left)
    copy(site, out, code=8)
    sitecopy("rebuild", out)
    assert tree(out).keys() == before.keys()
    assert all(tree(out)[name] == data for name, data in before.items() if "_sitecopy" not in name)


def test_a_lost_version_does_not_turn_a_page_back(site, out):
    site.routes["/p1"] = page("/", text="The second edition")
    copy(site, out, "--accept-changes")
    execute(out, "DELETE FROM versions WHERE run = 2")
    spoil_table(out, "visits")
    sitecopy("recover", out)
    sitecopy("rebuild", out)
    assert "second edition" in (out / site.directory / "p1.html").read_text()


def test_recover_leaves_other_folders_alone(tmp_path):
    assert "not a copy" in sitecopy("recover", tmp_path, code=1).stderr
    assert list(tmp_path.iterdir()) == []


def test_prune_keeps_originals_that_an_older_catalog_does_not_know(site, out):
    older = catalog(out).read_bytes()
    site.routes["/a.mp4"] = LARGE[::-1]
    copy(site, out)
    catalog(out).write_bytes(older)
    assert "Leaving 1 file" in sitecopy("prune", out, "--keep=1").stdout
    assert len(originals(out)) == 2


def test_an_update_fetches_damaged_small_bodies_and_no_others(site, out, tmp_path):
    damage = (
        "UPDATE bodies SET data = {} WHERE sha256 = "
        "(SELECT payload FROM captures c JOIN urls u ON u.id = c.url WHERE u.url = ?)"
    )
    for target, data in {"/p1": "zeroblob(length(data))", "/i.png": "NULL", "/old": "'x'"}.items():
        execute(out, damage.format(data), site.url(target))
    assert "crawl again" in sitecopy("export", out, tmp_path / "a.warc", code=3).stderr
    copy(site, out)
    assert {asked.target for asked in site.log if asked.status == 200} == {"/p1", "/i.png"}
    sitecopy("export", out, tmp_path / "a.warc")


def test_a_large_body_with_its_old_size_and_date_is_fetched_again(site, out, tmp_path):
    (original,) = originals(out)
    stat = original.stat()
    overwrite(original, 99, b"rot")
    os.utime(original, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert "crawl again" in sitecopy("export", out, tmp_path / "a.warc", code=3).stderr
    copy(site, out, "--connections=1")
    sitecopy("verify", out)
    assert (out / site.directory / "b.mp4").read_bytes() == LARGE


def no_room():
    """No file may grow to the 32 KiB that SQLite needs in order to share a catalog."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))


@pytest.mark.parametrize("has_log", [False, True])
def test_without_room_readers_work_and_writers_say_why_not(site, out, tmp_path, has_log):
    if has_log:  # as a kill leaves it, once the shared memory is gone
        with closing(sqlite3.connect(catalog(out))) as db:
            db.executescript("UPDATE visits SET detail = 'from the log'")
            run(["cp", "-a", out, out := tmp_path / "killed"])
        os.unlink(f"{catalog(out)}-shm")
    for name, *arguments in [("list",), ("runs",), ("verify",), ("why", site.url())]:
        done = run([*SITECOPY, name, out, *arguments, "--json"], preexec_fn=no_room)
    assert ("from the log" in done.stdout) == has_log
    assert "disk is full" in sitecopy("prune", out, "--keep=1", code=3, preexec_fn=no_room).stderr
    assert "disk is full" in copy(site, out, code=3, preexec_fn=no_room).stderr
    sitecopy("verify", out)
