"""Keeps a folder's support files in step with the copy."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from sitecopy.folder.offline.ledger import LedgerEntry
from sitecopy.folder.offline.support import FOLDER, MARK, PAGE_MARK, SupportFile, key_of
from sitecopy.store.bodies import DamagedBody
from sitecopy.util import atomic


def install(
    root: Path,
    files: Iterable[SupportFile],
    known: Mapping[str, LedgerEntry],
    *,
    afresh: bool = False,
    keep: Callable[[str], bool],
    set_aside: Callable[[str], None],
) -> dict[str, LedgerEntry]:
    """Write those that have changed, and remove our files that are not among them.

    Gives the record of each file; `known` is what the last call gave. `afresh` trusts no file
    that is there. A path that `keep` is true of is never removed, and one that someone else has
    changed is first given to `set_aside`.
    """
    wanted: set[int] = set()  # hashes take less room than paths
    records: dict[str, LedgerEntry] = {}
    for file in files:
        path, key = root / file.path, key_of(file.fingerprint)
        wanted.add(hash(str(path)))
        is_due = afresh or _is_due(path, file)
        record = known.get(file.path)
        if record and record.key == key and not is_due:
            records[file.path] = record
        elif is_due or _is_ours(path):
            with suppress(DamagedBody):  # which the body's own file reports
                content = file.content()
                old = path.read_bytes() if path.is_file() else None
                if old != content:
                    is_same_edition = old is not None and old.startswith(file.opening)
                    if old is not None and (
                        not file.matches(old) if is_same_edition else _is_edited(old, record)
                    ):
                        set_aside(file.path)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    atomic.write(path, content)
                records[file.path] = LedgerEntry(key, hashlib.sha256(content).hexdigest())
    for directory, _, names in os.walk(root / FOLDER, topdown=False):
        for path in (Path(directory, name) for name in names):
            is_unwanted = hash(str(path)) not in wanted and _is_ours(path)
            if is_unwanted and not keep(name := path.relative_to(root).as_posix()):
                set_aside(name) if _is_edited(path.read_bytes(), known.get(name)) else path.unlink()
        with suppress(OSError):
            os.rmdir(directory)
    return records


def _is_ours(path: Path) -> bool:
    return _begins_with(path, PAGE_MARK if path.suffix == ".html" else MARK)


def _is_due(path: Path, file: SupportFile) -> bool:
    """Missing, or ours and out of date. A file that we did not write stays."""
    return not path.exists() or (not _begins_with(path, file.opening) and _is_ours(path))


def _is_edited(data: bytes, record: LedgerEntry | None) -> bool:
    """One of ours with another key than its record's was written by a run that was then killed."""
    if not data.startswith((MARK, PAGE_MARK)):
        return True
    return record is not None and record.key.encode() in data[:64] and not record.matches(data)


def _begins_with(path: Path, opening: bytes) -> bool:
    try:
        with path.open("rb", buffering=0) as file:
            return file.read(len(opening)) == opening
    except OSError:
        return False
