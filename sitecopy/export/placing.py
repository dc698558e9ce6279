"""Puts an export's files in place: whole, one command at a time, and over nobody else's bytes."""

from __future__ import annotations

import filecmp
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from sitecopy.folder.edits import Edits
from sitecopy.util import atomic
from sitecopy.util.locks import locked


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Gives an empty directory beside `path`, which no other export to it can have meanwhile."""
    # A WARC shares its index with the compressed one of its name.
    directory = Path(atomic.draft_of(path.with_name(path.name.removesuffix(".gz") + ".d")))
    directory.mkdir(parents=True, exist_ok=True)
    with locked(directory, path):
        try:
            for leftover in directory.iterdir():
                shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
            yield directory
        finally:
            shutil.rmtree(directory, ignore_errors=True)


class ExportFiles:
    """The store keeps the size and date of each file that was exported from it."""

    def __init__(self, store: Path, edits: Edits) -> None:
        self._notes = store / "exports"
        self._edits = edits

    def place(self, drafts: Iterable[Path], directory: Path) -> list[Path]:
        placed = []
        for draft in drafts:
            path = directory / draft.name
            if os.path.lexists(path) and not (self.is_ours(path) or _is_same(path, draft)):
                self.set_aside(path)
            draft.replace(path)
            placed.append(path)
            with suppress(OSError):  # a copy on read-only media can be exported all the same
                self._notes.mkdir(exist_ok=True)
                self._note_of(path).write_text(_facts(path))
        return placed

    def is_ours(self, path: Path) -> bool:
        with suppress(OSError, ValueError):
            return self._note_of(path).read_text() == _facts(path)
        return False

    def set_aside(self, path: Path) -> None:
        if path.is_dir() and not path.is_symlink():
            return  # which `replace` then refuses
        suffix = "".join(path.suffixes[-2:] if path.suffix == ".gz" else path.suffixes[-1:])
        stem = path.name.removesuffix(suffix)
        names = (path.with_name(f"{stem}.kept-{number}{suffix}") for number in count(1))
        kept = next(name for name in names if not os.path.lexists(name))
        self._edits.set_aside[str(path)] = path.rename(kept)

    def _note_of(self, path: Path) -> Path:
        whole = path.parent.resolve() / path.name
        return self._notes / hashlib.sha256(os.fsencode(whole)).hexdigest()[:24]


def _facts(path: Path) -> str:
    facts = path.lstat()
    return f"{facts.st_size} {facts.st_mtime_ns}"


def _is_same(path: Path, draft: Path) -> bool:
    return not path.is_symlink() and filecmp.cmp(path, draft, shallow=False)
