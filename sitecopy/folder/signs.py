"""Tells a folder that sitecopy wrote by its files alone, for when its store is gone."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

_MARKS = (b'<meta name="generator" content="sitecopy">', b" data-sitecopy=", b'"_sitecopy/')
_OPENING = 4096


def was_a_copy(folder: Path) -> bool:
    """Its index.html is our entry page or a page that we rewrote, or it has our support files."""
    with suppress(OSError), (folder / "index.html").open("rb") as page:
        opening = page.read(_OPENING)
        if any(mark in opening for mark in _MARKS):
            return True
    return (folder / "_sitecopy").is_dir()
