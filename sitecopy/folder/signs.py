"""Tells a folder that sitecopy wrote by its files alone, for when its store is gone."""

from __future__ import annotations

import shlex
from contextlib import suppress
from pathlib import Path

from sitecopy.config.modes import layout_of
from sitecopy.config.options import Options
from sitecopy.errors import Exit, SitecopyError
from sitecopy.store.cache import make_room
from sitecopy.store.catalog import STORE_NAME, Store, find_store

_MARKS = (b'<meta name="generator" content="sitecopy">', b" data-sitecopy=", b'"_sitecopy/')
_OPENING = 4096


def was_a_copy(folder: Path) -> bool:
    """Its index.html is our entry page or a page that we rewrote, or it has our support files."""
    with suppress(OSError), (folder / "index.html").open("rb") as page:
        opening = page.read(_OPENING)
        if any(mark in opening for mark in _MARKS):
            return True
    return (folder / "_sitecopy").is_dir()


def create_store(folder: Path, options: Options) -> Store:
    """The folder's store, opened for writing. A copy that has lost its own is refused."""
    if not layout_of(options).has_own_files:
        return Store.create(folder, make_room(folder))
    if find_store(folder) != folder / STORE_NAME and was_a_copy(folder):
        raise SitecopyError(
            f"{folder} holds a copy that has lost its {STORE_NAME} store. Put that back, or "
            f"run `sitecopy recover {shlex.quote(str(folder))}` and then this again; or "
            "name a new folder",
            Exit.FILE,
        )
    return Store.create(folder)
