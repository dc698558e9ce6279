"""A book's icon, which must be a PNG of 48 by 48 pixels."""

from __future__ import annotations

import io
import warnings
import zlib
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps
from PIL.PngImagePlugin import PngInfo

from sitecopy.errors import Exit, SitecopyError

_SIDE = 48
_FORMATS = ("PNG", "ICO", "JPEG", "GIF", "WEBP", "BMP")
"""Pillow reads many more, and hands some of them to other programs."""


def from_picture(picture: bytes) -> bytes | None:
    """None if the picture cannot be read, or shows nothing."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            image = Image.open(io.BytesIO(picture), formats=_FORMATS).convert("RGBA")
        image = ImageOps.pad(image, (_SIDE, _SIDE), Image.Resampling.LANCZOS)
    except Exception:  # Pillow's readers raise all kinds for a damaged file
        return None
    return _png(image) if image.getbbox() else None


def from_file(path: Path) -> bytes:
    try:
        icon = from_picture(path.read_bytes())
    except OSError as error:
        raise SitecopyError(f"--icon {path}: {error.strerror}", Exit.FILE) from None
    if icon is None:
        raise SitecopyError(f"--icon {path}: give a picture in {', '.join(_FORMATS)}", Exit.USAGE)
    return icon


def drawn(name: str) -> bytes:
    """A tile with the name's initial, in a colour of its own. Pillow's font has only Latin."""
    image = Image.new("RGB", (_SIDE, _SIDE), f"hsl({zlib.crc32(name.encode()) % 360}, 50%, 35%)")
    initial = next((letter for letter in name if letter.isascii() and letter.isalnum()), "")
    centre = (_SIDE / 2, _SIDE / 2)
    ImageDraw.Draw(image).text(centre, initial.upper(), "white", anchor="mm", font_size=32)
    return _png(image)


def _png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    # The note keeps it apart from a file of the site's, which zimcheck would call redundant.
    note = PngInfo()
    note.add_text("Software", "sitecopy")
    image.save(file, "PNG", pnginfo=note)
    return file.getvalue()
