"""The folder of a run, without the store, as a zip file."""

from __future__ import annotations

import os
import tempfile
import zipfile
from pathlib import Path

from sitecopy.errors import Exit, SitecopyError
from sitecopy.history.restore import restore
from sitecopy.site.snapshot import Site
from sitecopy.web import media

_PACKED = ("image/png", "image/jpeg", "image/webp", "font/woff", "video/", "application/zip")


def write(site: Site, path: Path) -> None:
    """Zips a restored folder, so that nothing that the user added or changed gets in."""
    with tempfile.TemporaryDirectory(prefix=".sitecopy-", dir=path.parent) as root:
        for url, reason in restore(site, Path(root)).failed:
            raise SitecopyError(f"cannot export {url}: {reason}", Exit.FILE)
        with zipfile.ZipFile(path, "x", strict_timestamps=False) as archive:
            for directory, folders, names in os.walk(root):
                folders.sort()
                for name in sorted(names):
                    file = os.path.join(directory, name)
                    is_packed = media.from_name(name).startswith(_PACKED)
                    method = zipfile.ZIP_STORED if is_packed else zipfile.ZIP_DEFLATED
                    archive.write(file, os.path.relpath(file, root), method)
                    os.unlink(file)
