"""The directory that zimwriterfs packs. zimcheck allows no empty file in it, and no two alike."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sitecopy.web import media

_MARKUP, _CODE = b"\n<!-- %d -->", b"\n/* %d */"
_COMMENTS = {
    **dict.fromkeys(("html", "htm", "xhtml", "svg", "xml"), _MARKUP),
    **dict.fromkeys(("css", "js", "mjs"), _CODE),
    "m3u8": b"\n# %d",
}
"""For the files that mean something else in another directory, which a redirect would lead to."""


class BookTree:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._first_with: dict[bytes, str] = {}
        self._count = 0

    def add(self, path: str, content: Iterable[bytes]) -> None:
        """A repeated file gets a comment of its own, or becomes a redirect to the first."""
        full, extension = self.root / path, media.extension_of(path)
        full.parent.mkdir(parents=True, exist_ok=True)
        self._count += 1
        digest = hashlib.sha256()
        with full.open("xb") as file:
            for chunk in content:
                file.write(chunk)
                digest.update(chunk)
            if file.tell() == 0:
                file.write(b"\n")
                digest.update(b"\n")
            first = self._first_with.setdefault(digest.digest(), path)
            if first != path and extension in _COMMENTS:
                file.write(_COMMENTS[extension] % self._count)
                return
        if first != path:
            link = self.root.parent / "link"
            with suppress(OSError):  # where there are no symbolic links, it is packed twice
                link.symlink_to(os.path.relpath(self.root / first, full.parent))
                link.replace(full)

    def free_name(self, path: str) -> str:
        """`path`, or a name like it in its directory if the site has a file there."""
        while os.path.lexists(self.root / path):
            stem, extension = os.path.splitext(path)
            path = f"{stem}_{extension}"
        return path
