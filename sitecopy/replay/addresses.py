"""Where each original URL is in the replay. replay.js does the same in the browser."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from sitecopy.web import urls

PREFIX = "/_sitecopy/"
SCRIPT = f"{PREFIX}replay.js"
_ELSEWHERE = re.compile(rf"{PREFIX}(https?|ftps?)/([^/?@\\]+)(/.*)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class ReplayAddresses:
    """Translates between the site's URLs and those under which the replay serves them."""

    base: str
    """The replay's own origin."""
    main: str
    """The origin whose URLs keep their paths. Others are under /_sitecopy/SCHEME/HOST/."""
    held: frozenset[str]
    """The origins from which the copy holds anything."""

    def local(self, url: str) -> str:
        parts = urls.split(url)
        prefix = "" if parts.origin == self.main else f"{PREFIX}{parts.scheme}/{parts.authority}"
        return self.base + prefix + parts.path + parts.query

    def seen_from(self, url: str) -> ReplayAddresses:
        """In a document from another origin a bare path means that origin, so none is given."""
        return self if urls.split(url).origin == self.main else replace(self, main="")

    def original(self, target: str) -> str | None:
        """The URL that a request's path and query stand for."""
        if match := _ELSEWHERE.fullmatch(target):
            return urls.resolve(match.expand(r"\1://\2\3"))
        return urls.resolve(self.main + target) if target.startswith("/") else None
