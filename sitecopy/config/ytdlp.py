"""Finds the program yt-dlp."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path

from sitecopy.errors import Exit, SitecopyError


def program() -> str:
    """Its path. The extra puts it beside Python, which need not be on the PATH."""
    found = shutil.which("yt-dlp") or shutil.which("yt-dlp", path=Path(sys.executable).parent)
    if found is None:
        message = "video=embedded needs the program yt-dlp: pip install 'sitecopy[video]'"
        raise SitecopyError(message, Exit.USAGE)
    return str(Path(found).absolute())
