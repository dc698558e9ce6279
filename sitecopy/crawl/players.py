"""Gives all the spellings of a hosted player one job."""

from __future__ import annotations

from sitecopy.config.modes import coverage_of
from sitecopy.config.options import Options
from sitecopy.frontier.base import Memo
from sitecopy.web import video_hosts
from sitecopy.web.documents import Link, Role


class PlayerLinks:
    """Says which URL stands for a player, and remembers how its host is to be asked for it."""

    def __init__(self, options: Options, memo: Memo) -> None:
        self.are_known = coverage_of(options).knows_players
        self._memo = memo

    def plain(self, url: str) -> str | None:
        """For a player or a file of its film, the URL to queue. No other rule may respell it."""
        if not self.are_known:
            return None
        if player := video_hosts.player_at(url):
            if len(player.address) > len(self._memo.get(f"player {player.url}")):
                self._memo.set(f"player {player.url}", player.address)  # one with a key is longer
            return player.url
        return url if video_hosts.file_at(url) else None

    def address_of(self, player: str) -> str:
        return self._memo.get(f"player {player}") or player


def as_shown(link: Link) -> Link:
    """A link to a player is no guess where a page would show it, however lazily."""
    is_shown = link.role is Role.FRAME or (link.role is Role.ASSET and not link.scripted)
    return link._replace(role=Role.FRAME, guess=False) if is_shown else link
