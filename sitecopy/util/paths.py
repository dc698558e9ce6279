"""Paths as users type them, checked before anything is made."""

from __future__ import annotations

import errno
import os
from pathlib import Path

from sitecopy.errors import Exit, SitecopyError

_LONGEST_NAME = 255


def user_path(text: str, option: str) -> Path:
    """With `~` expanded. Raises SitecopyError, naming `option`, if no file can have this path."""
    if not text:
        raise SitecopyError(f"{option}: the path is empty", Exit.USAGE)
    shown = text if len(text) <= 200 else f"{text[:60]}..."
    try:
        if b"\0" in os.fsencode(text):
            raise SitecopyError(f"{option}: the path {shown} has a zero byte", Exit.USAGE)
    except UnicodeError:
        raise SitecopyError(f"{option}: the path {shown} is not valid text", Exit.USAGE) from None
    try:
        path = Path(text).expanduser()
    except RuntimeError:
        raise SitecopyError(
            f"{option}: {shown} begins with the home folder of a user who is not known here; "
            f"write ~/{shown[1:].lstrip('/')} for your own, or ./{shown} for that very name",
            Exit.USAGE,
        ) from None
    if cause := _fault(path):
        raise SitecopyError(f"{option}: cannot use {shown}: {cause}", Exit.FILE)
    return path


def _fault(path: Path) -> str:
    try:
        whole = path.absolute()
    except OSError:
        return "the working directory no longer exists; change to another"
    try:
        whole.stat()
    except OSError as error:
        if error.errno in (errno.ENAMETOOLONG, errno.ELOOP):
            return os.strerror(error.errno)
        # The system stops looking at the first folder that is missing.
        if os.name == "posix" and any(len(os.fsencode(n)) > _LONGEST_NAME for n in whole.parts):
            return os.strerror(errno.ENAMETOOLONG)
    return ""


def file_to_write(text: str, option: str) -> Path:
    """As `user_path`, for a file whose folder must be there already."""
    path = user_path(text, option)
    if cause := why_unwritable(path) or ("" if path.parent.is_dir() else "no such folder"):
        raise SitecopyError(f"{option}: cannot write {text}: {cause}", Exit.FILE)
    return path


def why_unwritable(path: Path) -> str:
    """Why no file can be written there, even once its folders are made; or "". Makes nothing."""
    if os.path.isdir(path):
        return os.strerror(errno.EISDIR)
    nearest = next(one for one in (path, *path.absolute().parents) if os.path.exists(one))
    if nearest != path and not nearest.is_dir():
        return os.strerror(errno.ENOTDIR)
    return "" if os.access(nearest, os.W_OK) else os.strerror(errno.EACCES)
