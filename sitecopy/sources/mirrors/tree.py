"""A mirror's files. They are only read, and no name or symbolic link leads outside them."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sitecopy.sources.mirrors.responses import PassedOver
from sitecopy.sources.warc.records import Flaw

_PIECE = 1 << 20
_OPENING = 64 << 10
_NEVER_SERVED = re.compile(
    r"\.(?:git|hg|svn|env|ht\w+|listing|DS_Store|sitecopy|_.*)|__MACOSX|hts-cache", re.S
)


class OutsideMirror(OSError):
    def __init__(self) -> None:
        super().__init__(0, "it leads out of the folder")


class MirrorTree:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def file(self, name: str | Path) -> Path:
        """The regular file with this name. Raises OSError."""
        try:
            path = Path(os.path.realpath(self.root / name))
        except ValueError:
            raise FileNotFoundError(0, "no file can have that name") from None
        if not path.is_relative_to(self.root):
            raise OutsideMirror
        if not stat.S_ISREG(path.stat().st_mode):
            raise OSError(0, "it is not a regular file")
        return path

    def has(self, name: str | Path) -> bool:
        with suppress(OSError):
            return os.path.exists(self.root / name) and bool(self.file(name))
        return False

    def opening(self, name: str | Path, size: int = _OPENING) -> bytes:
        """The first bytes of a file; none if it cannot be read."""
        with suppress(OSError), self.file(name).open("rb") as file:
            return file.read(size)
        return b""

    def walk(self, top: str = "", *, is_linked: bool = False) -> Iterator[str | Flaw | PassedOver]:
        """The names below `top`, which is empty or ends in a slash; a directory's files first."""
        directory, below = self.root / top, []
        try:
            real = Path(os.path.realpath(directory))
            if not real.is_relative_to(self.root):
                raise OutsideMirror
            names = sorted(os.listdir(real))
        except OSError as error:
            yield unread(top, error)
            return
        for name in names:
            if _NEVER_SERVED.fullmatch(name):
                yield PassedOver(top + name)
            elif os.path.isdir(real / name):
                below.append(name)
            else:
                yield top + name
        for name in below:
            is_link = (real / name).is_symlink()
            target = Path(os.path.realpath(real / name))
            is_circle = target.is_relative_to(self.root) and real.is_relative_to(target)
            if is_link and (is_linked or is_circle):  # links in links could multiply without end
                yield PassedOver(top + name)
            else:
                yield from self.walk(f"{top}{name}/", is_linked=is_linked or is_link)


def pieces(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(_PIECE), b"")


def unread(name: str, error: OSError) -> Flaw:
    shown = os.fsencode(name[:200]).decode(errors="replace")
    return Flaw("", f"{shown} was not read: {error.strerror}")
