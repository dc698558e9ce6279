"""--hsts-file: wget's list of the hosts that are to be reached only by https (RFC 6797)."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator

from sitecopy.config import userfiles
from sitecopy.util.text import warn
from sitecopy.web import urls

_ENTRY = re.compile(
    r"(?P<host>[^#\s]+)\s+(?P<port>\d{1,5})\s+(?P<subdomains>[01])"
    r"\s+(?P<made>\d{1,20})\s+(?P<age>\d{1,20})"
)


def upgraded(typed: list[str], path: str) -> list[str]:
    """The URLs, with https where the file asks for it. A file that is not there lists nothing."""
    if not os.path.isfile(os.path.expanduser(path)):
        return typed
    entries = _entries(path)
    in_force = [entry for entry in entries if int(entry["made"]) + int(entry["age"]) > time.time()]
    return [_upgraded(url, in_force) for url in typed]


def _entries(path: str) -> Iterator[re.Match[str]]:
    for number, line in enumerate(userfiles.read_text(path, "--hsts-file").split("\n"), 1):
        if entry := _ENTRY.fullmatch(line := line.strip()):
            yield entry
        elif line and not line.startswith("#"):
            warn(f"{path}, line {number}: ignored: expected a host and four numbers")


def _upgraded(typed: str, entries: list[re.Match[str]]) -> str:
    url = urls.from_user(typed)
    if url is None or not url.startswith("http:"):
        return typed
    parts = urls.split(url)
    port = 0 if parts.port == urls.DEFAULT_PORTS["http"] else parts.port
    for entry in entries:
        host = entry["host"].lower()
        is_below = entry["subdomains"] == "1" and parts.host.endswith(f".{host}")
        if (parts.host == host or is_below) and int(entry["port"]) == port:
            return "https" + url.removeprefix("http")
    return typed
