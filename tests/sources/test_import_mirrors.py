"""Projects that the real httrack made, and trees that the real wget made."""

import gzip
import os
import random
import shutil
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from sitecopy.errors import SitecopyError
from sitecopy.site.snapshot import Site
from sitecopy.sources.importing.importer import import_files
from sitecopy.sources.mirrors import cache
from sitecopy.sources.warc.records import Flaw
from sitecopy.sources.warc.streams import Damage
from sitecopy.store import runs
from sitecopy.store.catalog import Store
from sitecopy.store.records import Edit
from tests.commands import run, sitecopy, tree, wait_until
from tests.origin import PNG, Answer, Origin, page, redirect
from tests.sources.warcs import kinds

HTTRACK = ["httrack", "-q", "-n", "-%c0", "-A0", "-%!", "-R0"]
LINKS = ("dir", "moved", "about", "p.php?a=1&amp;b=x%20y", "caf%C3%A9.html", "%7Eann/", "empty.txt")
PAGES = {
    "/dir/": "burrow",
    "/about": "aardvark",
    "/p.php?a=1&b=x%20y": "quokka",
    "/caf%C3%A9.html": "coffee",
    "/%7Eann/": "tilde",
}


def html(*links, text="", images=()):
    return Answer(
        f"<html><head></head>{page(*links, text=text, images=images)}</html>", "text/html"
    )


def take(source, out, **keywords):
    with ThreadPoolExecutor() as pool:  # Playwright may have an event loop running in this thread
        return pool.submit(import_files, out, [source], **keywords).result()


def final(out, url):
    """The capture that a URL leads to, and its body."""
    with Store.open(out) as store:
        capture = Site(store, runs.get(store)).final(url)
        return capture, capture and store.bodies.read(capture.content)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A site on two hosts, and a project of it."""
    other = Origin({"/far.png": PNG}, address="127.0.0.2", etags=True)
    routes = {path: html("/", text=text) for path, text in PAGES.items()}
    home = html(*LINKS, "missing", images=["i.png", other.url("/far.png")])
    routes |= {
        "/": Answer(home.body + '<link rel=stylesheet href="s.css?v=1">', "text/html"),
        "/dir": redirect("/dir/", 301),
        "/dir/": html("inner.html", text="burrow"),
        "/dir/inner.html": html("../"),
        "/moved": redirect("/new.html", 301),
        "/new.html": html(),
        "/caf%c3%a9.html": routes["/caf%C3%A9.html"],
        "/~ann/": routes["/%7Eann/"],
        "/empty.txt": "",
        "/s.css?v=1": Answer("p {background: url(/bg.png)}", "text/css"),
        "/i.png": PNG,
        "/bg.png": PNG + b"2",
    }
    plain = routes["/about"]
    coded = Answer(
        gzip.compress(plain.body.encode()), "text/html", 200, {"Content-Encoding": "gzip"}
    )
    routes["/about"] = lambda asked: (
        coded if "gzip" in asked.headers.get("Accept-Encoding", "") else plain
    )
    site = Origin(routes, etags=True)
    folder, began = tmp_path_factory.mktemp("made"), time.time()
    run([*HTTRACK, site.url(), "-O", folder / "project"], env=os.environ | {"TZ": "JST-9"})
    yield SimpleNamespace(site=site, other=other, project=folder / "project", began=began)
    site.close()
    other.close()


@pytest.fixture
def project(made, tmp_path):
    """Moved, and with the dates of its files lost."""
    return shutil.copytree(made.project, tmp_path / "moved", copy_function=shutil.copy)


def assert_has_the_site(out, made):
    for path, text in PAGES.items():
        assert text.encode() in final(out, made.site.url(path))[1], path
    assert final(out, made.site.url("/bg.png"))[1] == PNG + b"2"
    assert final(out, made.other.url("/far.png"))[1] == PNG


def test_a_moved_project_becomes_a_copy_that_every_command_reads(made, project, tmp_path, chromium):
    site, before, out = made.site, tree(project), tmp_path / "moved-sitecopy"
    said = sitecopy("import", ".", cwd=project).stdout
    assert "1 URL not found on the site itself" in said and "/missing: 404" in said
    assert tree(project) == before
    assert_has_the_site(out, made)
    capture, _ = final(out, site.url("/moved"))
    assert (capture.url, capture.head.edit) == (site.url("/new.html"), Edit.NONE)
    assert made.began - 1 <= capture.head.fetched <= time.time()
    assert not take(project / "hts-cache" / "new.zip", out).runs

    tab = chromium.new_page()
    tab.goto((out / site.directory / "index.html").as_uri())
    assert tab.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 2
    tab.locator("a").nth(LINKS.index("%7Eann/")).click()
    assert "tilde" in tab.content()
    tab.close()

    assert "p.php" in sitecopy("search", out, "quokka").stdout
    sitecopy("publish", out, "--out", tmp_path / "site", "--base-url", "https://new.test/")
    assert b"burrow" in tree(tmp_path / "site")["dir/index.html"]
    sitecopy("export", out, tmp_path / "x.warc")
    warc = (tmp_path / "x.warc").read_bytes()
    assert b"HTTP/1.1 301" in warc and b"Sitecopy-Edited" not in warc and b"X-Save" not in warc
    site.log.clear()
    sitecopy("update", out, "--render=off", code=None)
    answers = {asked.target: asked.status for asked in site.log}
    assert [answers[path] for path in ("/", "/i.png", "/s.css?v=1", "/dir/")] == [304] * 4


def test_an_updated_project_keeps_what_the_update_lost(made, project, out, monkeypatch):
    site = made.site
    monkeypatch.setitem(site.routes, "/dir/inner.html", html(text="renewed"))
    monkeypatch.setitem(site.routes, "/i.png", PNG[:-1] + b"!")
    monkeypatch.setitem(site.routes, "/p.php?a=1&b=x%20y", Answer("no", status=404))
    run([*HTTRACK, "--update", site.url()], cwd=project)
    assert len(take(project, out).runs) == 2
    assert b"renewed" in final(out, site.url("/dir/inner.html"))[1]
    assert final(out, site.url("/i.png"))[1] == PNG[:-1] + b"!"
    assert b"quokka" in final(out, site.url("/p.php?a=1&b=x%20y"))[1]
    with Store.open(out) as store:  # its earlier file is overwritten, so it is not made up
        assert Site(store, runs.get(store, 1)).final(site.url("/i.png")) is None


def test_a_killed_project_gives_what_it_has_and_is_not_complete(serve, tmp_path, out):
    release = threading.Event()
    routes = {"/": html("a.html"), "/a.html": html("b.html", text="aardvark")}
    site = serve(routes | {"/b.html": lambda _: release.wait(60) and ""})
    command = [*HTTRACK, site.url(), "-O", tmp_path / "project"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        zipped = tmp_path / "project" / "hts-cache" / "new.zip"
        wait_until(lambda: zipped.exists() and b"X-Fil: /a.html" in zipped.read_bytes())
        process.send_signal(signal.SIGKILL)
    release.set()
    assert kinds(take(tmp_path / "project", out))["damaged-archive"] == 1
    assert b"a.html" in final(out, site.url())[1]


def test_a_cut_cache_is_a_gap_until_the_whole_one_is_imported(made, project, out):
    zipped = project / "hts-cache" / "new.zip"
    whole = zipped.read_bytes()
    zipped.write_bytes(whole[: len(whole) // 3])
    imported = take(project, out)
    assert "damaged-archive" in kinds(imported) and "--base-url" in imported.reading.notes[0]
    assert final(out, made.site.url("/bg.png"))[0].head.edit is Edit.FROM_FILE  # by the log
    zipped.write_bytes(whole)
    assert "damaged-archive" not in kinds(take(project, out))
    assert final(out, made.site.url("/bg.png"))[0].head.edit is Edit.NONE
    assert_has_the_site(out, made)


def test_damage_to_a_cache_never_gives_a_wrong_body(made, tmp_path):
    def read(path):
        bodies, is_damaged = [], False
        for entry in cache.entries(path):
            try:
                if isinstance(entry, Flaw):
                    raise Damage(entry.evidence)
                bodies.append(b"".join(entry.body()))
            except Damage:
                is_damaged = True
        return bodies, is_damaged

    zipped, chance = made.project / "hts-cache" / "new.zip", random.Random(1)
    whole, (sound, _) = zipped.read_bytes(), read(zipped)
    for _ in range(300):
        at = chance.randrange(whole.index(b"PK\1\2"))
        rest = chance.choice([b"", chance.randbytes(3) + whole[at + 3 :], whole[at + 9 :]])
        (tmp_path / "new.zip").write_bytes(whole[:at] + rest)
        bodies, is_damaged = read(tmp_path / "new.zip")
        assert set(bodies) <= set(sound)
        assert is_damaged or bodies == sound
        assert not rest or len(bodies) >= len(sound) - 2


@pytest.mark.parametrize("way", ["climbs", "absolute", "link", "missing", "short"])
def test_a_file_that_cannot_be_had_is_a_gap(made, project, tmp_path, out, way):
    (secret := tmp_path / "secret").write_bytes(b"s" * len(PNG))
    name, zipped = f"{made.site.directory}/i.png", project / "hts-cache" / "new.zip"
    (project / name).unlink()
    if way == "link":
        (project / name).symlink_to(secret)
    elif way == "short":
        (project / name).write_bytes(PNG[:20])
    elif way != "missing":
        save_as(zipped, name, "../secret" if way == "climbs" else str(secret))
    imported = take(project, out)
    assert kinds(imported)["partly-archived"] == 1
    assert bool(imported.reading.flaws) == (way not in ("missing", "short"))
    assert final(out, made.site.url("/i.png"))[1] == (PNG[:20] if way == "short" else None)


def save_as(zipped, name, other):
    data, old, new = zipped.read_bytes(), f"X-Save: {name}".encode(), f"X-Save: {other}".encode()
    at = data.rindex(b"PK\3\4", 0, data.index(old)) + 28
    length = int.from_bytes(data[at : at + 2], "little") + len(new) - len(old)
    zipped.write_bytes(data[:at] + length.to_bytes(2, "little") + data[at + 2 :].replace(old, new))


def test_a_file_is_found_by_the_path_that_it_had_on_another_machine(made, project, out):
    name = f"{made.site.directory}/i.png"
    save_as(project / "hts-cache" / "new.zip", name, f"C:\\My Web Sites\\x/{name}")
    assert "partly-archived" not in kinds(take(project, out))
    assert final(out, made.site.url("/i.png"))[1] == PNG


@pytest.mark.parametrize("has_logs", [True, False])
def test_a_project_with_no_zip_is_read_as_a_folder(made, project, out, has_logs):
    (project / "hts-cache" / "new.zip").rename(project / "hts-cache" / "new.dat")
    if not has_logs:
        shutil.rmtree(project / "hts-cache")
    assert kinds(take(project, out)) == ({"not-archived": 1} if has_logs else {})
    capture, body = final(out, made.site.url("/p.php?a=1&b=x%20y"))
    assert b"quokka" in body and capture.head.edit is Edit.FROM_FILE
    assert final(out, made.site.url("/about"))[0].url == made.site.url("/about")
    assert final(out, made.other.url("/far.png"))[1] == PNG


def test_without_its_logs_a_projects_error_pages_are_in_doubt(serve, tmp_path, out):
    failing = Answer(html("/", text="Przepraszamy").body, "text/html", 500)
    routes = {"/a.html": html(), "/part.html": Answer("<p>A part", "text/html"), "/b.html": failing}
    routes["/c.html"] = Answer("File not found.", "text/html", 404)
    site, project = serve({"/": html(*routes)} | routes), tmp_path / "project"
    run([*HTTRACK, site.url(), "-O", project])
    shutil.rmtree(project / "hts-cache")
    (cause,) = take(project, out).gaps.causes
    assert cause.kind == "saved-notice"
    assert {gap.url for gap in cause.examples} == {site.url("/b.html"), site.url("/c.html")}
    assert b"Przepraszamy" in final(out, site.url("/b.html"))[1]
    assert take(project, tmp_path / "accepted", accept_changes=True).gaps.is_complete


@pytest.mark.parametrize("flags", ["", "-k", "-E", "-k -E", "-k -K", "-k -K -E"])
def test_a_tree_of_wget(made, tmp_path, out, flags):
    site, folder = made.site, tmp_path / "tree"
    command = ["wget", "--no-config", "--no-proxy", "-q", "-r", "-p", "-H", "-P", folder]
    run([*command, *flags.split(), site.url()], code=8)
    before = tree(folder)
    imported = take(folder, out, base_url=site.url())
    assert tree(folder) == before
    # With no extension to tell them apart, wget gives up the page /dir for the directory.
    lost = set() if "-E" in flags else {"/dir/"}
    assert kinds(imported) == {"not-archived": 1 + len(lost)}
    unlinked = {"/about", "/%7Eann/", "/dir/"}  # conversion has left no trace of these spellings
    for path in PAGES.keys() - lost - (unlinked if flags in ("-k", "-k -E") else set()):
        assert PAGES[path].encode() in final(out, site.url(path))[1], path
    assert final(out, made.other.url("/far.png"))[1] == PNG
    assert not [name for name in tree(out) if "orig" in name]
    is_as_sent = final(out, site.url())[1].decode() == site.routes["/"].body
    assert is_as_sent == ("-K" in flags or "-k" not in flags)


def test_a_plain_folder_gives_only_its_own_files_and_marks_them(tmp_path, out):
    folder = tmp_path / "www"
    for name, text in {
        "index.html": page("a.html", "list.php?id=2", "leak.txt", "sub", images=["i.png?v=2"]),
        "a.html": page("index.html", text="größer"),
        "list.php": page(),
        "sub/index.html": page(),
        "i.png": "image",
        "main.c": "patched",
        "main.c.orig": "unpatched",
        ".git/config": "secret",
        "../outside/secret.txt": "secret",
        os.fsdecode(b"caf\xe9 #1%.txt"): "old name",
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    (folder / "leak.txt").symlink_to("../outside/secret.txt")
    (folder / "far").symlink_to("../outside")
    (folder / "sub" / "loop").symlink_to("..")
    os.mkfifo(folder / "pipe")
    base = "https://site.test/docs"
    said = sitecopy("import", folder, "--base-url", base, "--out", out, code=3).stdout
    assert "leak.txt was not read: it leads out of the folder" in said
    assert "2 URLs missing from the archive" in said and "list.php?id=2" in said
    assert "größer" in (out / "site.test/docs/a.html").read_text()
    assert final(out, f"{base}/caf%E9%20%231%25.txt")[1] == b"old name"
    assert final(out, f"{base}/main.c")[1] == b"patched"
    sitecopy("export", out, tmp_path / "x.warc")
    warc = (tmp_path / "x.warc").read_bytes()
    assert b"secret" not in warc and warc.count(b"WARC-Type: resource") == 8
    assert warc.count(b"Edited: made from a file, not captured") == warc.count(b"WARC-Target-URI")
    assert f"Location: {base}/i.png".encode() in warc


def test_what_is_refused_touches_nothing(tmp_path, out):
    (folder := tmp_path / "www").mkdir()
    (folder / "index.html").write_text(page())
    with pytest.raises(SitecopyError, match="--base-url"):
        take(folder, out)
    for place in (folder / "copy", folder, tmp_path):
        with pytest.raises(SitecopyError, match="overlaps"):
            take(folder, place, base_url="http://site.test/")
    assert list(tree(tmp_path)) == ["www/index.html"] and not out.exists()
