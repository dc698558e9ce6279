"""Tells what kind of mirror a path is."""

from __future__ import annotations

import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sitecopy.errors import Exit, SitecopyError
from sitecopy.sources.mirrors import cache, layout
from sitecopy.sources.mirrors.folder import PlainFolder
from sitecopy.sources.mirrors.httrack import NEW_CACHE, OLD_CACHE, HttrackProject
from sitecopy.sources.mirrors.responses import Finding
from sitecopy.sources.mirrors.tree import MirrorTree
from sitecopy.store.catalog import find_store

_CUT = (
    "HTTrack's cache has no end. If the project's files hold more than it does, import them "
    "into another folder with --base-url."
)
_UNUSED = "HTTrack's cache is damaged, so the project was read as a plain folder."


@dataclass(frozen=True, slots=True)
class Mirror:
    path: Path
    findings: Iterable[Finding]
    note: str = ""
    """What the user should know of the way in which it is read."""


def folder_of(path: Path) -> Path | None:
    """The folder that an import of `path` reads, if it reads one."""
    path = path.resolve()
    directory = path if path.is_dir() else path.parent
    if directory.name == "hts-cache":
        return directory.parent
    return path if path.is_dir() else None


def open_mirror(path: Path, base_url: str | None) -> Mirror | None:
    """None for what is neither a folder nor a cache of HTTrack's."""
    folder = folder_of(path)
    if folder is None:
        is_cache = path.is_file() and cache.is_cache(path)
        return Mirror(path, HttrackProject(path, None)) if is_cache else None
    if not path.exists():
        return None
    if find_store(folder):
        raise SitecopyError(
            f"cannot import {path}: it is a copy already; `sitecopy merge` joins copies", Exit.USAGE
        )
    tree = MirrorTree(folder)
    names = [NEW_CACHE, OLD_CACHE]
    if path.is_file() and path.name != "new.zip":
        names = [f"hts-cache/{path.name}"]
    caches = [tree.file(name) for name in names if tree.has(name)]
    caches = [file for file in caches if _has_entries(file)]
    is_whole = bool(caches) and zipfile.is_zipfile(caches[0])
    if is_whole or (caches and not base_url):
        return Mirror(
            folder, HttrackProject(caches[0], tree, *caches[1:]), "" if is_whole else _CUT
        )
    if not any(isinstance(name, str) for name in tree.walk()):
        raise SitecopyError(f"cannot import {path}: it has no files of a site", Exit.FILE)
    base_url = base_url or layout.stated_base(tree)
    if base_url is None:
        raise SitecopyError(
            f"cannot import {path}: it has no cache of HTTrack's that can be read, so say which "
            "address its files had, with --base-url URL",
            Exit.USAGE,
        )
    return Mirror(folder, PlainFolder(tree, base_url), _UNUSED if tree.has(names[0]) else "")


def _has_entries(file: Path) -> bool:
    return any(isinstance(found, cache.CacheEntry) for found in cache.entries(file))
