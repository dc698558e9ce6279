"""What each origin's robots.txt allows (RFC 9309)."""

from __future__ import annotations

from dataclasses import dataclass

from protego import Protego

from sitecopy.errors import Exit, FetchError
from sitecopy.site.refusal import Refusal
from sitecopy.web import limits, urls


@dataclass(frozen=True, slots=True)
class _Entry:
    rules: Protego | None = None
    """None allows everything."""
    error: FetchError | None = None


class Robots:
    def __init__(self, agent: str) -> None:
        self._agent = agent
        self._entries: dict[str, _Entry] = {}

    def knows(self, origin: str) -> bool:
        return origin in self._entries

    def learn(self, origin: str, body: bytes) -> float:
        """Gives the Crawl-delay."""
        text = body[: limits.ROBOTS_SIZE].decode("utf-8-sig", "replace")
        rules = Protego.parse(text) if text.strip() else None
        self._entries[origin] = _Entry(rules)
        delay = rules and rules.crawl_delay(self._agent)
        return min(delay, limits.RETRY_AFTER) if delay and delay > 0 else 0.0

    def unreachable(self, origin: str, cause: str, code: Exit) -> None:
        """Section 2.3.1.4: then nothing is allowed."""
        message = f"not requested, because robots.txt is unreachable ({cause}); see robots_errors"
        self._entries[origin] = _Entry(error=FetchError(message, code))

    def judge(self, url: str) -> Refusal | None:
        entry = self._entries[urls.split(url).origin]
        if entry.error:
            raise FetchError(str(entry.error), entry.error.code)
        if entry.rules and not entry.rules.can_fetch(url, self._agent):
            return Refusal("robots", "robots.txt disallows it", "robots=false")
        return None

    def sitemaps(self, origin: str) -> list[str]:
        rules = self._entries.get(origin, _Entry()).rules
        found = (urls.resolve(text, origin) for text in rules.sitemaps) if rules else ()
        return [urls.without_userinfo(url) for url in found if url and url.startswith("http")]
