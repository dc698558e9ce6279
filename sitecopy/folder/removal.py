"""Takes a copy away, and leaves whatever sitecopy did not write.

Only paths that a walk of the folder finds are touched. The catalog goes last, so that what a kill
interrupts can be done again.
"""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path, PurePosixPath

from sitecopy.errors import SitecopyError
from sitecopy.folder import entry_page
from sitecopy.folder.namer import SUPPORT_DIRECTORY
from sitecopy.folder.offline.ledger import Ledger
from sitecopy.folder.offline.support import MARK, PAGE_MARK
from sitecopy.store.authorship import Authorship, read_authorship
from sitecopy.store.cache import cache_store
from sitecopy.store.catalog import CATALOG_NAME, STORE_NAME, find_store
from sitecopy.util import atomic
from sitecopy.util.locks import InUse, locked
from sitecopy.util.stamps import digest_of

_RESCUED = "Kept files"
_LAST_TO_GO = (CATALOG_NAME, f"{CATALOG_NAME}-wal", f"{CATALOG_NAME}-shm", "lock")
_ENTRY_MARK = b'<meta name="generator" content="sitecopy">'
_SLACK = 2
"""Seconds by which a run's last file may be newer than its status."""


@dataclass(slots=True)
class Removal:
    """Paths are relative to the folder."""

    folder: Path
    store: Path
    is_damaged: bool = False
    files: list[str] = field(default_factory=list)
    directories: list[str] = field(default_factory=list)
    """Each before its parent."""
    kept: list[str] = field(default_factory=list)
    """A directory that stays whole stands for its contents, and ends in a slash."""
    rescued: dict[Path, str] = field(default_factory=dict)
    """The files that were set aside in the store, each with its new place."""

    def carry_out(self) -> None:
        for source, path in self.rescued.items():
            (self.folder / path).parent.mkdir(exist_ok=True)
            shutil.move(source, self.folder / path)
        for path in self.files:
            (self.folder / path).unlink(missing_ok=True)
        for path in self.directories:
            with suppress(OSError):  # something has been put there
                (self.folder / path).rmdir()
        for name in (*(set(os.listdir(self.store)) - set(_LAST_TO_GO)), *_LAST_TO_GO[:-1]):
            if _is_directory(self.store / name):
                shutil.rmtree(self.store / name)
            else:
                (self.store / name).unlink(missing_ok=True)


def delete_copy(folder: Path, *, dry_run: bool) -> Removal:
    store = _store_of(folder)
    folder = folder.resolve()
    with _alone(folder, store):
        removal = _Survey(folder, store).removal
        if dry_run:
            return removal
        removal.carry_out()
    (store / "lock").unlink(missing_ok=True)  # Windows cannot while it is held
    store.rmdir()
    with suppress(OSError):  # it is not empty, or its parent is not ours to change
        folder.rmdir()
    return removal


def _store_of(folder: Path) -> Path:
    for path in (folder, folder / STORE_NAME):
        if path.is_symlink():
            raise SitecopyError(f"{path} is a symbolic link, which delete does not follow")
    if not folder.is_dir():
        raise SitecopyError(f"{folder} is not a copy made by sitecopy: no such folder")
    folder = folder.resolve()
    if store := find_store(folder):
        return store
    for store in (folder / STORE_NAME, cache_store(folder)):
        if _is_directory(store) and set(os.listdir(store)) <= set(_LAST_TO_GO):
            return store  # hardly begun, or all but deleted
    raise SitecopyError(f"{folder} is not a copy made by sitecopy: it has no {STORE_NAME} store")


@contextmanager
def _alone(folder: Path, store: Path) -> Iterator[None]:
    """A writer's locks, without opening a catalog that may be damaged."""
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        stack.enter_context(locked(folder))
        if not (store / "lock").is_symlink():
            try:
                stack.enter_context(FileLock(store / "lock", timeout=0))
            except Timeout:
                raise InUse.of(folder) from None
        yield


def _is_directory(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _files_under(path: Path) -> Iterator[Path]:
    if _is_directory(path):
        for child in sorted(path.iterdir()):
            yield from _files_under(child)
    elif os.path.lexists(path):
        yield path


class _Survey:
    """Sorts what is in the folder into ours and the user's."""

    def __init__(self, folder: Path, store: Path) -> None:
        known = read_authorship(store / CATALOG_NAME)
        self.removal = Removal(folder, store, is_damaged=known is None)
        self._folder = folder
        self._known = known = known or Authorship()
        self._ledger = ledger = Ledger.read(store)
        for path, entry in ledger.files.items() if ledger else ():
            known.digests[path].add(str(entry.sha256))
        paths = [PurePosixPath(str(path)) for path in (*known.digests, *known.unrecorded)]
        parents = {
            parent for path in {path.parent for path in paths} for parent in (path, *path.parents)
        }
        self._directories = set(map(str, parents)) | known.unrecorded
        self._ended = 0.0
        with suppress(OSError):
            self._ended = (store / "status.json").lstat().st_mtime + _SLACK
        self.removal.kept = self._sort("")
        self._plan_rescue()

    def _sort(self, directory: str) -> list[str]:
        """Notes what goes from a directory, and gives what stays."""
        kept, removal = list[str](), self.removal
        for name in sorted(os.listdir(self._folder / directory)):
            path = directory + name
            if self._folder / path == removal.store:
                continue
            if not _is_directory(self._folder / path):
                (removal.files if self._is_ours(path) else kept).append(path)
            elif path in self._directories or path.partition("/")[0] == SUPPORT_DIRECTORY:
                if not (inside := self._sort(path + "/")):
                    removal.directories.append(path)
                kept += inside
            else:
                kept.append(path + "/")
        return kept

    def _is_ours(self, path: str) -> bool:
        known, full = self._known, self._folder / path
        facts = full.lstat()
        if not stat.S_ISREG(facts.st_mode) or path in known.found_there:
            return False
        if full.name == atomic.draft_of(full.name[1:].rpartition(".")[0]):
            return True
        with suppress(PermissionError):
            digests = known.digests.get(path)
            if digests and digest_of(full, known.stamps.get(path)) in digests:
                return True
            # A killed run, like the first release, leaves files whose hash is not on record.
            if path in known.unrecorded and facts.st_ctime <= self._ended:
                return True
            return facts.st_mtime <= self._ended and self._is_marked(path)
        return False

    def _is_marked(self, path: str) -> bool:
        is_support = self._ledger is None and path.startswith(SUPPORT_DIRECTORY + "/")
        if not (is_support or (path == entry_page.NAME and path in self._known.unrecorded)):
            return False
        with (self._folder / path).open("rb") as file:
            opening = file.read(4096)
        return opening.startswith((MARK, PAGE_MARK)) if is_support else _ENTRY_MARK in opening

    def _plan_rescue(self) -> None:
        rooms = (self._folder / name for name in _numbered(_RESCUED))
        room = next(path for path in rooms if _is_directory(path) or not os.path.lexists(path))
        taken = {name.casefold() for name in os.listdir(room)} if room.exists() else set()
        for source in _files_under(self.removal.store / "replaced"):
            name = next(name for name in _numbered(source.name) if name.casefold() not in taken)
            taken.add(name.casefold())
            self.removal.rescued[source] = f"{room.name}/{name}"


def _numbered(name: str) -> Iterator[str]:
    yield name
    stem, extension = os.path.splitext(name)
    yield from (f"{stem[:200]} {number}{extension}" for number in count(2))
