"""The directory that is published into. No byte in it that we did not write is ever lost."""

from __future__ import annotations

import hashlib
import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from sitecopy.errors import Exit, SitecopyError
from sitecopy.folder.edits import Edits
from sitecopy.folder.naming import room_below
from sitecopy.publish.listing import LIST, PublishedFiles
from sitecopy.publish.names import OWN
from sitecopy.store import runs
from sitecopy.store.catalog import Store
from sitecopy.util.locks import locked
from sitecopy.util.stamps import digest_of, set_aside

NEW = ".new"
"""Ends the name of our version of a file that the user has edited."""

_DRAFT = ".sitecopy-new"
_CHECKOUT = ".git"
_IN_EVERY_SITE = (OWN, ".", "_redirects", "index.html", "404.html", "robots.txt", "sitemap.xml")


class Draft:
    """A publication while it is written, out of readers' sight."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.hashes: dict[str, str] = {}
        self.edits = Edits()
        """Known once it has taken the last publication's place."""

    @property
    def folds_case(self) -> bool:
        return self.root.with_name(self.root.name.upper()).exists()

    @property
    def longest_path(self) -> int:
        return room_below(self.root) or sys.maxsize

    def write(self, file: str, chunks: Iterable[bytes]) -> None:
        path = self.root / file
        path.parent.mkdir(parents=True, exist_ok=True)
        digest = hashlib.sha256()
        with path.open("xb") as output:
            for chunk in chunks:
                digest.update(chunk)
                output.write(chunk)
        self.hashes[file] = digest.hexdigest()

    def write_text(self, file: str, text: str) -> None:
        self.write(file, [text.encode(errors="replace")])

    def write_all(self, files: Iterable[tuple[str, str]]) -> None:
        for file, text in files:
            self.write_text(file, text)


@contextmanager
def publishing(out: Path, store: Store) -> Iterator[Draft]:
    """What is written to the draft replaces the last publication, unless an error comes first."""
    _check_place(out, store.folder)
    copy = hashlib.sha256(repr(runs.all_runs(store)[0].started).encode()).hexdigest()[:16]
    is_new = not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    with locked(out):
        earlier = _earlier_listing(out)
        if earlier.copy not in ("", copy):
            raise _of_another_copy(out)
        draft = Draft(out / _DRAFT)
        shutil.rmtree(draft.root, ignore_errors=True)
        draft.root.mkdir()
        try:
            yield draft
            _install(draft, out, earlier, copy, store.path)
        finally:
            shutil.rmtree(draft.root, ignore_errors=True)
            if is_new:
                with suppress(OSError):
                    out.rmdir()


def _of_another_copy(out: Path) -> SitecopyError:
    return _refusal(out, "it holds the site of another copy; choose a new directory, or empty it")


def _refusal(out: Path, cause: str) -> SitecopyError:
    return SitecopyError(f"--out {out}: {cause}", Exit.USAGE)


def _check_place(out: Path, copy: Path) -> None:
    if out.resolve().is_relative_to(copy.resolve()):
        raise _refusal(out, "it is inside the copy; choose a directory beside it")
    if copy.resolve().is_relative_to(out.resolve()):
        raise _refusal(out, "it holds the copy, whose store must not be published; choose another")
    if out.is_symlink() and not out.exists():
        raise _refusal(out, "it is a symbolic link that leads nowhere")
    if file := next((path for path in (out, *out.parents) if path.is_file()), None):
        raise _refusal(out, f"{file} is a file, and must be a directory")


def _earlier_listing(out: Path) -> PublishedFiles:
    try:
        return PublishedFiles.read(out)
    except (FileNotFoundError, NotADirectoryError):
        if other := next(_files_in(out), None):
            raise _refusal(
                out, f"it holds files that publish did not write, such as {other}; choose a new one"
            ) from None
        return PublishedFiles()
    except (ValueError, LookupError, TypeError, AttributeError):
        raise _refusal(out, f"its {LIST} is damaged; choose a new directory") from None


def _files_in(root: Path) -> Iterator[str]:
    """A symbolic link counts as a file, and is not followed."""
    for directory, directories, files in os.walk(root):
        here = Path(directory)
        if here == root:
            directories[:] = set(directories) - {_CHECKOUT, _DRAFT}
            files = [name for name in files if name != _CHECKOUT]
        for name in (*files, *(name for name in directories if (here / name).is_symlink())):
            yield (here / name).relative_to(root).as_posix()


def _install(draft: Draft, out: Path, earlier: PublishedFiles, copy: str, store: Path) -> None:
    present = set(_files_in(out)) - {LIST}
    ours = present & earlier.hashes.keys()
    if not earlier.copy and _are_strangers(ours, set(draft.hashes)):
        raise _of_another_copy(out)
    edited = {file for file in ours if earlier.is_edited(out, file)}
    # An edit stays, for it may be the rule that keeps the public out. One to a page that is to go
    # must not keep that page on the web.
    hashes = {file: [digest] for file, digest in draft.hashes.items()}
    moves = {file: file for file in draft.hashes.keys() - edited}
    for file in edited & draft.hashes.keys():
        digest = draft.hashes[file]
        if digest_of(out / file) == digest:
            moves[file] = file
            continue
        draft.edits.left.add(file)
        if digest not in earlier.hashes[file] or f"{file}{NEW}" in ours:
            moves[f"{file}{NEW}"], hashes[f"{file}{NEW}"] = file, [digest]
    _check_way(out, set(hashes), present - ours)
    for file in sorted(edited - draft.edits.left - draft.hashes.keys()):
        draft.edits.set_aside[file] = set_aside(out / file, store)
    # Listed before they are there, so that after a kill they are still known for ours.
    either = {
        file: list(earlier.hashes[file] or [digest_of(out / file) or ""]) for file in ours - edited
    }
    PublishedFiles(
        copy, either | {f: [*new, *either.get(f, ())] for f, new in hashes.items()}
    ).write(out)
    for file in ours - hashes.keys():
        (out / file).unlink(missing_ok=True)
        with suppress(OSError):
            os.removedirs((out / file).parent)
    date = (int(time.time()) - 1) * 10**9  # earlier than any edit can be
    for file, source in moves.items():
        (out / file).parent.mkdir(parents=True, exist_ok=True)
        os.utime(draft.root / source, ns=(date, date))
        (draft.root / source).replace(out / file)
    PublishedFiles(copy, hashes, date).write(out)


def _check_way(out: Path, new: set[str], users: set[str]) -> None:
    directories = {str(parent) for file in new for parent in PurePosixPath(file).parents}
    for file in sorted(users):
        if file in directories or new.intersection((file, *map(str, PurePosixPath(file).parents))):
            raise _refusal(out, f"{file} is in the way, and publish did not write it; move it")


def _are_strangers(earlier: set[str], new: set[str]) -> bool:
    """For a publication that did not note its copy: whether most of its own files would go."""
    own = {file for file in earlier if not file.startswith(_IN_EVERY_SITE)}
    return 2 * len(own - new) > len(own)
