"""No command destroys bytes that sitecopy did not write."""

import json
import os
import shutil

import pytest

from sitecopy.util import stamps
from sitecopy.util.locks import locked
from tests.commands import crawl, sitecopy, tree
from tests.origin import page

NOTE = b"<p>MY NOTE</p>"
LARGE = bytes(range(256)) * 8200
BASE = ("--base-url", "https://new.test/")


@pytest.fixture
def origin(serve, out):
    site = {"/": page("a.html", "b.html", "big.bin", "/old/"), "/big.bin": LARGE}
    origin = serve(site | {"/a.html": page(text="First"), "/b.html": page(text="Other")})
    origin.site = out / origin.directory
    crawl(origin.url(), out, exclude_directories="/old")
    return origin


def edit(path):
    path.write_bytes(path.read_bytes() + NOTE)


def set_aside(out):
    return sorted(p.name for p in out.glob(".sitecopy/replaced/*/*") if NOTE in p.read_bytes())


def test_an_update_leaves_an_edit_or_sets_it_aside_and_says_which(origin, out):
    for file in (origin.site / "a.html", origin.site / "b.html", out / "index.html"):
        edit(file)
    origin.routes["/a.html"] = page(text="Second")
    said = sitecopy("update", out).stdout
    (kept,) = out.glob(".sitecopy/replaced/*/a.html")
    assert f"a.html is now {kept}" in said
    assert b"First" in kept.read_bytes()
    assert b"Second" in (origin.site / "a.html").read_bytes()
    assert f"Kept your changes to 2 files: {origin.directory}/b.html, index.html" in said
    assert NOTE in (origin.site / "b.html").read_bytes()
    assert set_aside(out) == ["a.html"]


@pytest.mark.parametrize("command", [("rebuild",), ("verify", "--repair")])
def test_writing_the_folder_again_sets_edits_aside(origin, out, command):
    before = tree(out)
    for file in (origin.site / "a.html", out / "index.html", out / "_sitecopy/missing.html"):
        edit(file)
    assert "Set aside 3 files" in sitecopy(command[0], out, *command[1:]).stdout
    assert (tree(out), set_aside(out)) == (before, ["a.html", "index.html", "missing.html"])


def test_a_file_that_is_to_go_or_to_move_is_set_aside(origin, out):
    edit(origin.site / "a.html")
    edit(origin.site / "b.html")
    origin.routes |= {"/": page("b.html"), "/a.html": None}
    sitecopy("update", out, "--delete-gone")
    assert set_aside(out) == ["a.html"]
    sitecopy("update", out, "--no-host-directories")
    assert set_aside(out) == ["a.html", "b.html"]


def test_a_moved_copy_has_no_edits_and_a_clean_file_is_not_read(origin, out, tmp_path):
    moved = shutil.copytree(out, tmp_path / "moved", copy_function=shutil.copyfile)
    origin.routes["/a.html"] = page(text="Second")
    assert "changes" not in sitecopy("update", moved).stdout
    stamp = stamps.Stamp.of(out / "index.html", "as noted")
    assert stamps.digest_of(out / "index.html", stamp) == "as noted"


def test_an_edit_that_keeps_the_size_and_the_date_is_found_and_spares_the_original(origin, out):
    file = origin.site / "big.bin"
    facts = file.stat()
    with file.open("r+b") as tags:
        tags.write(NOTE)
    os.utime(file, ns=(facts.st_atime_ns, facts.st_mtime_ns))
    assert "Kept your changes to 1 file" in sitecopy("update", out).stdout
    origin.close()
    sitecopy("rebuild", out)
    assert (file.read_bytes(), set_aside(out)) == (LARGE, ["big.bin"])


def test_hard_links_are_a_choice_that_can_be_taken_back(origin, out):
    file = origin.site / "big.bin"
    (original,) = out.glob(".sitecopy/bodies/*/*")
    file.unlink()
    sitecopy("update", out, "--hard-links")
    can_clone = os.system(f"cp --reflink=always {original} {out}.probe 2>/dev/null") == 0
    assert file.samefile(original) != can_clone
    sitecopy("update", out, "--unset", "hard_links")
    assert not file.samefile(original)
    assert file.read_bytes() == LARGE


@pytest.mark.parametrize("name", ["site.md", "site.warc.gz"])
def test_an_export_replaces_only_its_own_file(origin, out, tmp_path, name):
    file = tmp_path / "exports" / name
    for _ in range(2):
        assert "Set aside" not in sitecopy("export", out, file).stdout
    edit(file)
    assert "Set aside 1 file" in sitecopy("export", out, file).stdout
    assert [path.name for path in file.parent.iterdir() if NOTE in path.read_bytes()] == [
        name.replace(".", ".kept-1.", 1)
    ]


def test_publishing_again_keeps_edits_in_force_but_not_a_page_that_must_go(origin, out, tmp_path):
    site = tmp_path / "site"
    publish = ("publish", out, "--out", site, *BASE)
    sitecopy(*publish)
    for name in (".htaccess", "a.html", "b.html"):
        edit(site / name)
    origin.routes["/a.html"] = page(text="Second")
    sitecopy("update", out)
    for _ in range(2):
        answer = json.loads(sitecopy(*publish, "--exclude", "b.html", "--json").stdout)
        assert answer["edited"] == [".htaccess", "a.html"]
        assert [name for name, data in sorted(tree(site).items()) if NOTE in data] == answer[
            "edited"
        ]
        assert b"Second" in (site / "a.html.new").read_bytes()
        assert set_aside(out) == ["b.html"]
    (site / "a.html").unlink()
    sitecopy(*publish)
    assert b"Second" in (site / "a.html").read_bytes()
    assert not (site / "a.html.new").exists()


@pytest.mark.parametrize("is_by_release", [False, True])
def test_publish_refuses_the_site_of_another_copy(origin, serve, out, tmp_path, is_by_release):
    site, other = tmp_path / "site", tmp_path / "other"
    sitecopy("publish", out, "--out", site, *BASE)
    listing = site / "_sitecopy/published.json"
    if is_by_release:
        listing.write_text(json.dumps({"files": json.loads(listing.read_text())["files"]}))
    before = tree(site)
    crawl(serve({"/": page("wiki.html"), "/wiki.html": page()}).url(), other)
    assert "another copy" in sitecopy("publish", other, "--out", site, *BASE, code=2).stderr
    assert tree(site) == before
    edit(site / ".htaccess")
    assert "Kept your changes to 1 file" in sitecopy("publish", out, "--out", site, *BASE).stdout


def test_two_commands_never_write_to_one_place(origin, out, tmp_path):
    place, draft = tmp_path / "place", tmp_path / ".site.zip.d.sitecopy-new"
    place.mkdir()
    draft.mkdir()
    with locked(place), locked(draft):
        for command in (
            ("publish", out, "--out", place, *BASE),
            ("restore", out, "--out", place),
            ("copy", origin.url(), "--out", place),
            ("wget", "-P", place, origin.url()),
            ("export", out, tmp_path / "site.zip"),
        ):
            assert "in use by another sitecopy" in sitecopy(*command, code=1).stderr
    assert tree(place) == {}


@pytest.mark.parametrize("flags", [(), ("--no-host-directories",)])
def test_a_folder_that_lost_its_store_is_refused_and_then_recovered(serve, out, flags):
    origin = serve({"/": page("a.html"), "/a.html": page(text="First")})
    copy = ("copy", origin.url(), "--out", out, *flags)
    sitecopy(*copy)
    before = tree(out)
    shutil.rmtree(out / ".sitecopy")
    assert "sitecopy recover" in sitecopy(*copy, code=3).stderr
    assert not (out / ".sitecopy").exists()
    sitecopy("recover", out)
    sitecopy(*copy)
    assert tree(out) == before
