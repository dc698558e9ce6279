"""Files that appear whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress


def draft_of(path: str | os.PathLike[str]) -> str:
    """The same name each time, so that what a kill left behind goes with the next write."""
    directory, name = os.path.split(path)
    return os.path.join(directory, f".{name}.sitecopy-new")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[str]:
    """Gives a free name beside `path`; the file made there takes the place of `path`."""
    draft = draft_of(path)
    with suppress(FileNotFoundError):
        os.unlink(draft)
    try:
        yield draft
        os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise


def write(path: str | os.PathLike[str], data: bytes, mode: int = 0o666) -> None:
    def opener(name: str, flags: int) -> int:
        return os.open(name, flags, mode)

    with replacing(path) as draft, open(draft, "xb", opener=opener) as file:
        file.write(data)
