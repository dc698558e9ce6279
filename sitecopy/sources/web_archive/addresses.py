"""An archive's URLs: where its index may be, and how it names a capture."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from sitecopy.sources.web_archive.mementos import server_of
from sitecopy.web import urls

_REPLAY = re.compile(r"(https?://[^?]*?/)(\d{14})(?:[a-z]{2}_)?/(https?|ftp):/+(.*)", re.DOTALL)
_AFTER_PREFIX = re.compile(r"/(?:\*|\d{4,14}(?:[a-z]{2}_|\*)?(?=/(?:https?:|www\.))|https?:).*")
_WAYBACK_CDX = "cdx/search/cdx"
_SERVICE = re.compile(
    rf"(.*?/)({_WAYBACK_CDX}|cdx/search|timemap(?:/(?:link|json|cdxj?))?|timegate|cdx|index)/"
)


@dataclass(frozen=True, slots=True)
class Services:
    """The places to look for an index, likeliest first."""

    cdx: dict[str, str]
    """For each endpoint, the prefix of its replay URLs."""
    timemaps: list[str]
    timegates: list[str]

    @classmethod
    def near(cls, typed: str) -> Services:
        parts = urls.split(typed)
        given = parts.origin + _AFTER_PREFIX.sub("", parts.path).rstrip("/") + "/"
        service = _SERVICE.fullmatch(given)
        base, name = (service[1], service[2]) if service else (given, "")
        root = base.removesuffix("web/") if base.endswith("/web/") else base
        cdx = {f"{base}cdx": base, root + _WAYBACK_CDX: f"{root}web/"}
        if name.startswith("cdx/") or root != base or parts.host.endswith("archive.org"):
            cdx = dict(reversed(cdx.items()))
        if name == "index":
            cdx = {given[:-1]: base} | cdx
        timemaps = [given] if "timemap" in given else []
        timemaps += [f"{base}timemap/link/", f"{base}timemap/", f"{root}web/timemap/link/", given]
        timegates = [given, f"{base}timegate/"]
        return cls(cdx, list(dict.fromkeys(timemaps)), list(dict.fromkeys(timegates)))


def read_stamp(stamp: str) -> float:
    """From 14 digits, or from the first of them. Raises ValueError."""
    whole = stamp[:14] + "00000101000000"[len(stamp) :]
    # Some crawls of 2000 have an extra "00" before the month or the day, and so no seconds.
    for at in (4, 6):
        if whole[at : at + 2] == "00":
            with suppress(ValueError):
                return _seconds(f"{whole[:at]}{whole[at + 2 :]}00")
            whole = f"{whole[:at]}01{whole[at + 2 :]}"
    return _seconds(whole)


def _seconds(stamp: str) -> float:
    return datetime.fromisoformat(f"{stamp[:8]}T{stamp[8:]}").replace(tzinfo=UTC).timestamp()


def write_stamp(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y%m%d%H%M%S}"


def raw_address(address: str) -> str:
    """The form of a replay URL that gives the bytes as they were captured."""
    match = _REPLAY.fullmatch(address)
    return f"{match[1]}{match[2]}id_/{match[3]}://{match[4]}" if match else address


def original_in(address: str) -> str | None:
    """The URL inside a replay URL."""
    match = _REPLAY.fullmatch(address)
    return match and f"{match[3]}://{match[4]}"


def time_in(address: str) -> float | None:
    match = _REPLAY.fullmatch(address)
    try:
        return read_stamp(match[2]) if match else None
    except ValueError:
        return None


def is_archived_at(address: str, archive: str, original: str) -> bool:
    """Whether `address` is on this archive, or is another archive's copy of `original`."""
    if not address.startswith(("http://", "https://")):
        return False
    if server_of(address) == server_of(archive):
        return True
    return original_in(address) is not None and server_of(address) != server_of(original)
