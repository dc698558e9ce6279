"""The folder that holds the copies, and the interface's own notes on each."""

from __future__ import annotations

import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from urllib.parse import unquote

from sitecopy.errors import Exit, SitecopyError
from sitecopy.store.catalog import STORE_NAME, find_store
from sitecopy.ui.tasks import Task
from sitecopy.util import atomic
from sitecopy.web import urls

EXPORTS, PUBLISHED, RESTORED = "Exports", "Published", "Restored"

_NEW_NAME = re.compile(r"\w(?:[\w .,()+-]{0,58}[\w)])?")
_ADDED = "added"


@dataclass(frozen=True, slots=True)
class KeptCopy:
    """A copy that the interface lists. Its folder may be yet to be made."""

    name: str
    folder: Path
    notes: Path
    is_added: bool
    """It lies outside the home, so the interface never deletes it."""

    @property
    def store(self) -> Path:
        return self.folder / STORE_NAME

    def task(self, slot: str) -> Task:
        return Task(self.notes / "tasks" / slot)

    def tasks(self) -> list[Task]:
        return [Task(path) for path in sorted(self.notes.glob("tasks/*"))]

    def forget(self) -> None:
        shutil.rmtree(self.notes, ignore_errors=True)


class Home:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.own = root / ".ui"
        self._notes = self.own / "copies"
        try:
            root.mkdir(parents=True, exist_ok=True)
            self.own.mkdir(0o700, exist_ok=True)
            self._notes.mkdir(exist_ok=True)
        except OSError as error:
            cause = "it is a file" if root.is_file() else error.strerror
            raise SitecopyError(f"cannot keep copies in {root}: {cause}", Exit.FILE) from None

    def copies(self) -> list[KeptCopy]:
        names = sorted({*os.listdir(self.root), *os.listdir(self._notes)})
        return list(filter(None, map(self.find, names)))

    def find(self, name: str) -> KeptCopy | None:
        if not name or name.startswith(".") or not name.isprintable() or re.search(r"[/\\]", name):
            return None
        copy = self._at(name)
        with suppress(OSError):
            place = os.fsdecode((copy.notes / _ADDED).read_bytes())
            return KeptCopy(name, Path(place), copy.notes, is_added=True)
        if os.path.isdir(copy.store):
            return copy
        first, last = copy.task("run"), copy.task("delete")
        is_unmade = (first.is_running or first.error) and not last.started
        return copy if is_unmade or last.is_running else None

    def new(self, wish: str, *, is_typed: bool = False) -> KeptCopy:
        """A copy under a name that nothing has. A name that the user typed is never altered."""
        if is_typed and not _NEW_NAME.fullmatch(wish):
            raise SitecopyError("A name may have letters, digits, spaces, dots and hyphens.")
        if is_typed and self._is_taken(wish):
            raise SitecopyError(f"The name {wish} is taken. Choose another.")
        stem = wish if is_typed else plain_name(wish)
        names = chain([stem], (f"{stem}-{number}" for number in count(2)))
        copy = self._at(next(name for name in names if not self._is_taken(name)))
        copy.forget()
        copy.notes.mkdir()
        return copy

    def add(self, folder: Path) -> KeptCopy:
        """List a copy that was made elsewhere, where it lies."""
        folder = folder.resolve()
        if find_store(folder) != folder / STORE_NAME:
            cause = "sitecopy has made no copy there" if folder.is_dir() else "it does not exist"
            raise SitecopyError(f"{folder} cannot be added: {cause}.")
        if known := next((x for x in self.copies() if x.folder.resolve() == folder), None):
            return known
        copy = self.new(folder.name)
        atomic.write(copy.notes / _ADDED, os.fsencode(folder))
        return KeptCopy(copy.name, folder, copy.notes, is_added=True)

    def _at(self, name: str) -> KeptCopy:
        folder = self.root / name
        return KeptCopy(name, folder, self._notes / name, is_added=os.path.islink(folder))

    def _is_taken(self, name: str) -> bool:
        is_reserved = name.capitalize() in (EXPORTS, PUBLISHED, RESTORED)
        return is_reserved or os.path.lexists(self.root / name) or self.find(name) is not None


def plain_name(wish: str) -> str:
    return re.sub(r"[^\w.]+", "-", wish)[:50].strip("-.") or "copy"


def name_for(url: str) -> str:
    parts = urls.split(url)
    return plain_name(parts.host.removeprefix("www.") + unquote(parts.directory))
