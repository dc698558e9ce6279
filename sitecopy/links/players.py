"""Resolves a plug-in's references as its player would."""

from __future__ import annotations

from sitecopy.links.references import Resolver, Target
from sitecopy.web import media, urls
from sitecopy.web.plugins import Player, Reference, RelativeTo

_NEVER_DATA = ("image/", "audio/", "video/", "font/", "text/css")


def target(reference: Reference, file: str, player: Player) -> Target | None:
    """`file` is the URL of what holds the reference. None if it names nothing to download."""
    bases: dict[int, str] = {
        RelativeTo.FILE: file,
        RelativeTo.ARCHIVE: file,
        RelativeTo.MOVIE: player.movie or player.base,
        RelativeTo.PAGE: player.page,
    }
    text = reference.text.partition("#")[0].strip().encode(errors="replace")
    base = bases.get(reference.anchor, player.base)
    return Resolver(base, "utf-8").target(text) if text else None


def directory(url: str) -> str:
    parts = urls.split(url)
    return parts.origin + parts.directory


def may_be_data(media_type: str) -> bool:
    """Whether a body of this type may be a playlist, a menu or variables."""
    if media_type.startswith(_NEVER_DATA) or media_type.endswith("script"):
        return False
    return media.is_text(media_type) or media_type.endswith(("octet-stream", "urlencoded"))
