"""The options for rendering, read into the form that the browser needs."""

from __future__ import annotations

import hashlib
import json
import re
from dataclasses import dataclass

from sitecopy import __version__
from sitecopy.config import userfiles
from sitecopy.config.modes import coverage_of
from sitecopy.config.options import Options

_SECONDS = re.compile(r"(\d+(?:\.\d*)?|\.\d+)(m?s)?")


@dataclass(frozen=True, slots=True)
class Setup:
    """How each page is to be rendered."""

    timeout: float
    seconds: float = 0.0
    selector: str = ""
    user_script: str = ""
    viewport: tuple[int, int] = (1280, 720)
    interact: bool = True
    posts: str = "off"
    freeze: str = "auto"
    is_logged_in: bool = False
    is_wary: bool = False
    """We are logged in, and the user has not asked for scripts to be run in their name."""
    is_paced: bool = False
    """The user's limits may keep any request waiting."""
    knows_players: bool = False
    """A hosted video player is noted for the crawl, and not loaded."""

    @classmethod
    def of(cls, options: Options) -> Setup:
        wait = _SECONDS.fullmatch(options.render_wait)
        script = options.user_script and userfiles.read_text(options.user_script, "user_script")
        return cls(
            options.render_timeout,
            float(wait[1]) / (1000 if wait[2] == "ms" else 1) if wait else 0.0,
            "" if wait else options.render_wait,
            script,
            options.viewport,
            interact=options.interact,
            posts=options.posts,
            freeze=options.freeze,
            is_paced=bool(options.wait or options.limit_rate or options.web_archive),
            knows_players=coverage_of(options).knows_players,
        )

    def must_freeze(self, url: str) -> bool:
        if self.freeze in ("auto", "never", "always"):
            return self.freeze == "always"
        return re.search(self.freeze, url) is not None

    @property
    def recipe(self) -> str:
        """Differs between set-ups that may render a page differently."""
        parts = (__version__, self.seconds, self.selector, self.user_script, self.viewport)
        conduct = (self.interact, self.posts, self.freeze, self.is_logged_in, self.is_wary)
        return hashlib.sha256(json.dumps([*parts, *conduct]).encode()).hexdigest()[:16]


def more_time(seconds: float) -> str:
    """The remedy for a page that needed more than this."""
    return f"render_timeout={4 * seconds:g}"
