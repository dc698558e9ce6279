"""Writes the folder as it was after one run, somewhere else."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from sitecopy.config.modes import layout_of
from sitecopy.errors import Exit, SitecopyError
from sitecopy.folder import entry_page
from sitecopy.folder.writer import Writer
from sitecopy.site.snapshot import Site
from sitecopy.store import history
from sitecopy.store.files import Names
from sitecopy.util import atomic
from sitecopy.util.locks import locked

_BATCH = 1000


@dataclass(slots=True)
class Restored:
    """What a restore wrote, and what it could not."""

    files: int = 0
    size: int = 0
    entry: Path | None = None
    """The file to open."""
    failed: list[tuple[str, str]] = field(default_factory=list)
    """URLs, each with the reason."""


def restore(site: Site, root: Path) -> Restored:
    """`root` must be new or empty, so that nothing is overwritten and no other file mixes in."""
    if not site.run.options.writes_folder:
        raise SitecopyError(f"run {site.run.id} wrote no folder; export it as a WARC instead")
    _check_place(root, site.store.path)
    root.mkdir(parents=True, exist_ok=True)
    with locked(root):
        _check_place(root, site.store.path)  # another command may have come first
        return _write(site, root)


def _write(site: Site, root: Path) -> Restored:
    history.use_names_of(site.store, site.run.id)
    writer, restored = Writer(site, root), Restored()
    urls = (version.url for version in site.versions())
    while some := list(islice(urls, _BATCH)):
        batch = writer.write_all(some)
        restored.files += len(batch.written)
        restored.size += sum(file.size for file in batch.written)
        restored.failed += batch.failed
    if layout_of(site.run.options).has_own_files:
        writer.composer.finish(root)
        restored.entry = _write_entry(site, root)
    return restored


def _check_place(root: Path, store: Path) -> None:
    if root.resolve().is_relative_to(store):
        raise SitecopyError(f"cannot restore into {root}: it is inside the store", Exit.USAGE)
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        cause = "it is not empty" if root.is_dir() else "it is a file"
        raise SitecopyError(f"cannot restore into {root}: {cause}; name a new folder", Exit.FILE)


def _write_entry(site: Site, root: Path) -> Path | None:
    if entry_page.NAME in entry_page.start_files(site):
        return root / entry_page.NAME
    page, name = entry_page.entry_page(site), Names(site.store).unowned(entry_page.NAME)
    if page is None or name is None:
        return None
    atomic.write(root / name, page)
    return root / name
