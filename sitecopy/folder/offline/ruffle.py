"""Ruffle, the Flash player that the user names: the store's copy of it, and its support files."""

from __future__ import annotations

import hashlib
import html
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from sitecopy.errors import Exit, SitecopyError
from sitecopy.folder.offline import support
from sitecopy.folder.offline.ledger import edition
from sitecopy.folder.offline.support import SupportFile
from sitecopy.util import atomic

DIRECTORY = "ruffle"
"""Its name in the store, and under `support.FOLDER`."""
ENTRY = "ruffle.js"
SCRIPT_PATH = f"{support.FOLDER}/{DIRECTORY}/{ENTRY}"

_PATTERNS = (ENTRY, "core.ruffle.*.js", "*.wasm")
_LICENCES = "LICENSE*"


def check(folder: Path) -> None:
    for pattern in _PATTERNS:
        if not any(path.is_file() for path in folder.glob(pattern)):
            raise SitecopyError(
                f"ruffle: there is no {pattern} in {folder}; name the folder of Ruffle's "
                "self-hosted build, as in the npm package @ruffle-rs/ruffle",
                Exit.USAGE,
            )


def files(folder: Path) -> list[Path]:
    """Those that are needed of a build, or all that a store's `DIRECTORY` has."""
    found = (path for pattern in (*_PATTERNS, _LICENCES) for path in folder.glob(pattern))
    return sorted(path for path in found if path.is_file())


def keep(folder: Path, store: Path) -> None:
    """Make the store's copy the same as `folder`."""
    wanted, kept = files(folder), store / DIRECTORY
    try:
        kept.mkdir(exist_ok=True)
        for path in wanted:
            content, copy = path.read_bytes(), kept / path.name
            if not (copy.is_file() and copy.read_bytes() == content):
                atomic.write(copy, content)
        for path in files(kept):
            if not (folder / path.name).is_file():
                path.unlink()
    except OSError as error:
        message = f"ruffle: cannot copy {error.filename} into {kept}: {error.strerror}"
        raise SitecopyError(message, Exit.FILE) from None


def support_files(store: Path) -> Iterator[SupportFile]:
    for path in files(store / DIRECTORY):
        with path.open("rb") as file:
            fingerprint = f"{edition()} {hashlib.file_digest(file, 'sha256').hexdigest()}"
        name = f"{support.FOLDER}/{DIRECTORY}/{path.name}"
        if path.name == ENTRY:
            yield SupportFile(name, fingerprint, path.read_bytes)
        elif path.suffix == ".js":
            yield SupportFile(name, fingerprint, partial(_adapted, path))
        elif path.suffix == ".wasm":
            yield SupportFile(
                support.wrapper_path(name), fingerprint, partial(_wrapped, name, path)
            )
        else:
            yield SupportFile(f"{name}.html", fingerprint, partial(_licence, path))


def engines(store: Path) -> dict[str, str]:
    """The key of each WebAssembly file's wrapper, by the file's name."""
    names = (path.name for path in files(store / DIRECTORY) if path.suffix == ".wasm")
    return {name: support.key_of(f"{support.FOLDER}/{DIRECTORY}/{name}") for name in names}


def _adapted(path: Path) -> bytes:
    """A movie's links go through this script's `location`."""
    return support.adapted_script(f"file:///{path.name}", "utf-8", path.read_bytes())


def _wrapped(name: str, path: Path) -> bytes:
    return support.wrapper(name, "application/wasm", path.read_bytes(), deflate=True)


def _licence(path: Path) -> bytes:
    return f"<pre>{html.escape(path.read_text('utf-8', 'replace'))}</pre>".encode()
