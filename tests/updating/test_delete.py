"""Delete removes only what sitecopy wrote."""

import os
import shutil
import sqlite3
import tarfile
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from sitecopy.cli.main import dispatch
from sitecopy.errors import SitecopyError
from sitecopy.store.catalog import Store
from sitecopy.util.stamps import digest_of, set_aside
from tests.commands import ROOT, tree

FIXTURES = ROOT / "tests/fixtures"


def delete(folder):
    assert dispatch(["delete", str(folder), "--yes"]) == 0


@pytest.fixture
def released(tmp_path):
    with tarfile.open(FIXTURES / "copy-0.1.0.tar.gz") as archive:
        archive.extractall(tmp_path)
    return tmp_path / "copy"


@pytest.fixture
def copy(released, capsys):
    dispatch(["rebuild", str(released)])
    capsys.readouterr()
    return released


def test_a_copy_by_the_first_release_goes_whole(released):
    delete(released)
    assert not released.exists()


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_store_of_each_format_goes(tmp_path, number):
    with zipfile.ZipFile(FIXTURES / f"format-{number}.zip") as archive:
        archive.extractall(tmp_path / "copy")
    delete(tmp_path / "copy")
    assert not (tmp_path / "copy").exists()


def test_the_users_files_stay_and_are_named(copy, capsys):
    for text in ("first", "second"):
        (copy / "page.html").write_text(text)
        set_aside(copy / "page.html", copy / ".sitecopy")
    mine = ["index.html", "notes.txt", "_sitecopy/runtime.js"]
    for path in mine:
        (copy / path).write_text("mine")
    before = tree(copy)
    dispatch(["delete", str(copy)])
    assert tree(copy) == before
    preview = capsys.readouterr().out
    delete(copy)
    said, left = capsys.readouterr().out, tree(copy)
    assert sorted(left.values()) == [b"first", b"mine", b"mine", b"mine", b"second"]
    assert all(path in said and path in preview for path in left)
    assert not (copy / ".sitecopy").exists()


def test_no_link_or_recorded_path_leads_out(copy, tmp_path):
    outside = tmp_path / "outside"
    (copy / "_sitecopy").rename(outside)
    for link in ("_sitecopy", ".sitecopy/review"):
        (copy / link).symlink_to(outside)
    before = tree(outside)
    with closing(sqlite3.connect(copy / ".sitecopy/catalog.sqlite")) as db, db:
        for path in ("../outside/runtime.js", str(outside / "manifest.js")):
            db.execute(
                "INSERT INTO files VALUES (NULL, ?, ?, 1)",
                (path, digest_of(outside / Path(path).name)),
            )
    delete(copy)
    assert tree(outside) == before
    assert os.listdir(copy) == ["_sitecopy"]


def test_a_damaged_catalog_proves_nothing(copy, capsys):
    (copy / ".sitecopy/catalog.sqlite").write_bytes(b"garbage" * 999)
    pages = {path for path in tree(copy) if not path.startswith("_sitecopy/")}
    delete(copy)
    assert set(tree(copy)) == pages
    assert "damaged" in capsys.readouterr().out


def test_it_refuses_a_copy_in_use_and_what_is_no_copy(copy, tmp_path):
    with Store.open(copy, write=True), pytest.raises(SitecopyError, match="in use"):
        delete(copy)
    with pytest.raises(SitecopyError, match="not a copy"):
        delete(tmp_path)
    assert (copy / "index.html").exists()


def test_a_copy_that_saved_nothing_goes(tmp_path):
    Store.create(tmp_path / "copy").close()
    delete(tmp_path / "copy")
    assert not (tmp_path / "copy").exists()


def test_a_second_go_finishes_wherever_the_first_was_stopped(copy, tmp_path, monkeypatch):
    unlink = os.unlink
    total = sum(path.is_file() for path in copy.rglob("*"))
    for allowed in (total // 2, total - 3, total - 1):
        folder = shutil.copytree(copy, tmp_path / "again")
        turns = iter(range(allowed))

        def limited(path, turns=turns, **keywords):
            if next(turns, None) is None:
                raise KeyboardInterrupt
            unlink(path, **keywords)

        with monkeypatch.context() as patch:
            patch.setattr(os, "unlink", limited)
            with pytest.raises(KeyboardInterrupt):
                delete(folder)
        delete(folder)
        assert not folder.exists()
