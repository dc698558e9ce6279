"""The folder of a run, without the store, as a zip file with a manifest of its hashes."""

from __future__ import annotations

import os
import tempfile
import zipfile
from itertools import chain, count
from pathlib import Path

from sitecopy.errors import Exit, SitecopyError
from sitecopy.history.restore import restore
from sitecopy.site.snapshot import Site
from sitecopy.store.bodies import file_digest
from sitecopy.web import media

_PACKED = ("image/png", "image/jpeg", "image/webp", "font/woff", "video/", "application/zip")


def write(site: Site, path: Path) -> None:
    """Zips a restored folder, so that nothing that the user added or changed gets in."""
    with tempfile.TemporaryDirectory(prefix=".sitecopy-", dir=path.parent) as root:
        for url, reason in restore(site, Path(root)).failed:
            raise SitecopyError(f"cannot export {url}: {reason}", Exit.FILE)
        manifest, lines = Path(root, _free_name(os.listdir(root))), []
        with zipfile.ZipFile(path, "x", strict_timestamps=False) as archive:
            for directory, folders, names in os.walk(root):
                folders.sort()
                for name in sorted(names):
                    file = os.path.join(directory, name)
                    is_packed = media.from_name(name).startswith(_PACKED)
                    method = zipfile.ZIP_STORED if is_packed else zipfile.ZIP_DEFLATED
                    archive.write(file, os.path.relpath(file, root), method)
                    lines.append(manifest_line(file_digest(file), archive.filelist[-1].filename))
                    os.unlink(file)
            manifest.write_bytes(b"".join(lines))
            archive.write(manifest, manifest.name, zipfile.ZIP_DEFLATED)


def manifest_name(path: Path) -> str:
    """In a zip that `write` made."""
    with zipfile.ZipFile(path) as archive:
        return archive.filelist[-1].filename


def manifest_line(sha256: str, name: str) -> bytes:
    """As sha256sum writes it: a backslash begins a line whose name has escapes."""
    escaped = name.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r")
    mark = "" if escaped == name else "\\"
    return f"{mark}{sha256}  {'./-' if name == '-' else escaped}\n".encode()  # - would be stdin


def _free_name(taken: list[str]) -> str:
    """The site may have a file of the usual name, and the disk may ignore case."""
    folded = set(map(str.casefold, taken))
    names = chain(["manifest-sha256.txt"], (f"manifest-sha256-{n}.txt" for n in count(2)))
    return next(name for name in names if name not in folded)
