"""Checks support files of which there is no record, as in a copy that version 0.1.0 made.

The manifest says which files there must be. It and the runtime begin with their own hashes.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from sitecopy.folder.offline.support import FOLDER, MARK, RUNTIME_PATH, key_of

_INDEX = f"{FOLDER}/manifest.js"


def support_paths(folder: Path) -> Iterator[str]:
    if not (folder / RUNTIME_PATH).exists() and not (folder / _INDEX).exists():
        return  # a page that loads the runtime has a broken link
    yield from (RUNTIME_PATH, _INDEX)
    bodies: dict[str, None] = {}
    for _, name in _rows(folder, _INDEX):
        yield (shard := f"{FOLDER}/manifest/{name}.js")
        for _, href, key, flags in _rows(folder, shard):
            if "w" in flags:
                bodies[f"{FOLDER}/bodies/{key[:2]}/{key}.js"] = None
            if "a" in flags and "r" not in flags:
                bodies[f"{FOLDER}/scripts/{key}/{unquote(href).rpartition('/')[2]}"] = None
    yield from bodies


def is_intact(path: str, data: bytes) -> bool:
    key, _, code = data.removeprefix(MARK).partition(b" */ ")
    if not data.startswith(MARK):
        return False
    if path.startswith(f"{FOLDER}/bodies/"):
        return _arguments(data) is not None
    if path.startswith(f"{FOLDER}/scripts/"):
        return True
    return key == key_of(hashlib.sha256(code).hexdigest()).encode()


def _rows(folder: Path, path: str) -> list[Any]:
    try:
        data = (folder / path).read_bytes()
    except OSError:
        return []
    arguments = _arguments(data) if is_intact(path, data) else None
    return list(arguments[0]) if arguments else []


def _arguments(script: bytes) -> list[Any] | None:
    """Of the one call that the file makes."""
    try:
        return list(json.loads(b"[%s]" % script.partition(b"(")[2].removesuffix(b");\n")))
    except ValueError:
        return None
