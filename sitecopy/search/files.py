"""Files for a browser. Data comes as scripts, which is all that a page can load from file:."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from sitecopy.util import atomic, scripts

_CALL = b"receive("
_END = b");\n"


class File(NamedTuple):
    path: str
    """Under the directory that holds `search/` and `forms/`."""
    content: bytes


def data_file(path: str, data: object) -> File:
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return File(path, _CALL + text.encode(errors="replace") + _END)


def read_data(path: Path) -> Any:
    """What `data_file` was given. A comment may stand before it."""
    return json.loads(path.read_bytes().partition(_CALL)[2].removesuffix(_END))


def script(*names: str, **constants: object) -> str:
    """Files from scripts/ as one script."""
    return scripts.joined(*(f"search/scripts/{name}.js" for name in names), **constants)


def write_files(directory: Path, files: Iterable[File]) -> None:
    for file in files:
        path = directory / file.path
        path.parent.mkdir(parents=True, exist_ok=True)
        atomic.write(path, file.content)
