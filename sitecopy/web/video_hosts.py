"""Knows hosted video players by their addresses, and names the files that are saved in their place.

The copy holds a film as a small page at the player's plain address. That page links to the film,
its poster and its subtitles, each at the same address with a query of ours.
"""

from __future__ import annotations

import re
import tomllib
import uuid
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

from sitecopy.web import urls

FILM, POSTER, SUBTITLES = "film", "poster", "subtitles"
"""How the names of a film's files begin."""

_FILE_QUERY = "?sitecopy-video="
_FILE_NAME = re.compile(rf"(?:{FILM}|{POSTER}|{SUBTITLES}\.[\w-]+)\.\w+", re.ASCII)
_BASE_58 = "123456789abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ"


class HostedPlayer(NamedTuple):
    """A player, whichever way its address is spelt."""

    service: str
    url: str
    """The one address under which the copy knows it."""
    address: str
    """The address to ask its host for."""
    is_list: bool = False
    """It plays a playlist or a channel, and no one film."""


class FilmFile(NamedTuple):
    """A film, a poster or subtitles."""

    player: str
    name: str

    @property
    def url(self) -> str:
        return self.player + _FILE_QUERY + self.name


@dataclass(frozen=True, slots=True)
class _Service:
    name: str
    hosts: tuple[str, ...]
    """Each with a dot before it."""
    home: str
    path: str
    secrets: tuple[str, ...]
    lists: tuple[re.Pattern[str], ...]
    shapes: tuple[re.Pattern[str], ...]

    def player_at(self, url: str, parts: urls.Parts) -> HostedPlayer | None:
        if self.hosts and not f".{parts.host}".rstrip(".").endswith(self.hosts):
            return None
        target = parts.path + parts.query
        if any(shape.fullmatch(target) for shape in self.lists):
            return HostedPlayer(self.name, url, url, is_list=True)
        match = next(filter(None, (shape.fullmatch(target) for shape in self.shapes)), None)
        if not (film := match and _id_of(match)):
            return None
        port = parts.authority.removeprefix(parts.host)
        place = (self.home or parts.host) + port + self.path.format(id=film)
        kept = urlencode([pair for pair in parse_qsl(parts.query[1:]) if pair[0] in self.secrets])
        plain = f"{parts.scheme if port else 'https'}://{place}"
        return HostedPlayer(self.name, plain, f"{parts.scheme}://{place}{'?' * bool(kept)}{kept}")


def player_at(url: str) -> HostedPlayer | None:
    """The player that this URL is a spelling of, if any."""
    if not (url.startswith("http") and _any_shape().search(url)) or file_at(url):
        return None
    parts = urls.split(url)
    return next(filter(None, (each.player_at(url, parts) for each in _services())), None)


def file_at(url: str) -> FilmFile | None:
    """The file of a film that this URL names, if any."""
    plain, _, name = url.partition(_FILE_QUERY)
    player = player_at(plain) if name and _FILE_NAME.fullmatch(name) else None
    return FilmFile(plain, name) if player and player.url == plain else None


def _id_of(match: re.Match[str]) -> str | None:
    """None for 22 letters that spell no random UUID, and so may be a word."""
    if not (short := match.groupdict().get("short_uuid")):
        return match["id"]
    number = sum(_BASE_58.index(digit) * 58**place for place, digit in enumerate(short[::-1]))
    found = uuid.UUID(int=number % (1 << 128))
    return str(found) if found.int == number and found.version == 4 else None


@cache
def _services() -> list[_Service]:
    text = resources.files("sitecopy.web").joinpath("video_hosts.toml").read_text("utf-8")
    return [
        _Service(
            entry["name"],
            tuple(f".{host}" for host in entry.get("hosts", ())),
            entry.get("home", ""),
            entry["path"],
            tuple(entry.get("secrets", ())),
            tuple(re.compile(shape, re.ASCII) for shape in entry["lists"]),
            tuple(re.compile(shape, re.ASCII) for shape in entry["shapes"]),
        )
        for entry in tomllib.loads(text)["player"]
    ]


@cache
def _any_shape() -> re.Pattern[str]:
    """A quick test, since every link of a site comes this way and nearly all fail it."""
    signs: list[str] = []
    for each in _services():
        shapes = (re.sub(r"\?P<\w+>", "", x.pattern) for x in (*each.lists, *each.shapes))
        signs += [re.escape(host[1:]) for host in each.hosts] or shapes
    return re.compile("|".join(signs), re.ASCII)
