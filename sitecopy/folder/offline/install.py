"""Keeps a folder's support files in step with the copy."""

from __future__ import annotations

import os
from collections.abc import Container, Iterable
from contextlib import suppress
from pathlib import Path

from sitecopy.folder.offline.support import FOLDER, MARK, SupportFile
from sitecopy.store.bodies import DamagedBody
from sitecopy.util import atomic


def install(
    root: Path, files: Iterable[SupportFile], *, afresh: bool = False, keep: Container[str] = ()
) -> None:
    """Write those that have changed, and remove our files that are not among them.

    `afresh` trusts no file that is there. The paths in `keep` are never removed.
    """
    wanted: set[int] = set()  # hashes take less room than paths
    for file in files:
        path = root / file.path
        wanted.add(hash(str(path)))
        if afresh or _is_due(path, file):
            with suppress(DamagedBody):  # which the body's own file reports
                _write(path, file)
    for directory, _, names in os.walk(root / FOLDER, topdown=False):
        for path in (Path(directory, name) for name in names):
            is_unwanted = hash(str(path)) not in wanted and _begins_with(path, MARK)
            if is_unwanted and path.relative_to(root).as_posix() not in keep:
                path.unlink()
        with suppress(OSError):
            os.rmdir(directory)


def _is_due(path: Path, file: SupportFile) -> bool:
    """Missing, or ours and out of date. A file that we did not write stays."""
    return not path.exists() or (not _begins_with(path, file.opening) and _begins_with(path, MARK))


def _write(path: Path, file: SupportFile) -> None:
    content = file.content()
    if not (path.is_file() and path.read_bytes() == content):
        path.parent.mkdir(parents=True, exist_ok=True)
        atomic.write(path, content)


def _begins_with(path: Path, opening: bytes) -> bool:
    try:
        with path.open("rb", buffering=0) as file:
            return file.read(len(opening)) == opening
    except OSError:
        return False
