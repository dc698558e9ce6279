"""The one walk along redirects and aliases, and what is found on it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from sitecopy.store.records import Capture, Version
from sitecopy.store.versions import Versions


class Place(NamedTuple):
    """What a link opens in the folder."""

    path: str | None
    fragment: str = ""
    """The "#fragment" that a redirect on the way gave it."""


def walk(site: Versions, url: str) -> Iterator[Version]:
    """The version of `url`, and of each URL that it leads on to. A loop is gone round once."""
    seen: set[str] = set()
    onward: str | None = url
    while onward and onward not in seen and (version := site.version(onward)):
        seen.add(onward)
        yield version
        onward = version.target


def end(site: Versions, url: str) -> str | None:
    """The URL at which the walk ends, whether or not the copy holds it. None for a loop."""
    passed = list(walk(site, url))
    if not (passed and passed[-1].target):
        return passed[-1].url if passed else url
    last = passed[-1].target
    return None if any(version.url == last for version in passed) else last


def final(site: Versions, url: str) -> Capture | None:
    """The last good body on the walk."""
    found = None
    for version in walk(site, url):
        found = version.capture or found
    return found


def place(site: Versions, url: str) -> Place:
    """The last file on the walk."""
    path, fragment = None, ""
    for version in walk(site, url):
        if capture := version.shown_capture:
            own = site.own_path(version)
            if own and capture.url != version.url:  # a redirect's file, named after this URL
                path = own
                break
            path = (
                own or (capture.likeness is not None and site.twin_path(capture.likeness)) or path
            )
        if version.target and version.redirect:
            fragment = (
                "".join(version.redirect.head.headers.location.partition("#")[1:]) or fragment
            )
    return Place(path, fragment and quote(fragment, safe="#%/?=&:@!$+;"))
