"""`render=auto`: learn from a few pages whether others with the same scripts need a browser."""

from __future__ import annotations

import asyncio
import hashlib
import re
from dataclasses import dataclass, field

from sitecopy import urls
from sitecopy.links.model import Document
from sitecopy.store.renderings import Choice, Rendering, Use
from sitecopy.views.offline.pages import script_elements

SAMPLES = 2
"""The first shows what all of a family's pages load, and the second whether they differ."""

_LITERAL = re.compile(rb""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|\d+|\s+""")
_DATA_ATTRIBUTE = re.compile(rb" data-([a-z][a-z-]*+)=")


def family_of(url: str, body: bytes, document: Document) -> str:
    """Equal for pages that run the same code, and give it the same kinds of data."""
    traits = {urls.split(url).origin.encode(), *_DATA_ATTRIBUTE.findall(body)}
    for tag, end in script_elements(body):
        if tag.name != "script":
            continue
        if "src" in tag.attributes:
            source = urls.resolve(tag.get("src").decode("latin-1"), document.base or url) or ""
            traits.add(source.encode())
        elif b"json" not in tag.keyword("type"):
            traits.add(_LITERAL.sub(b"", body[tag.end : end]))
    return hashlib.sha256(b"\0".join(sorted(traits))).hexdigest()


@dataclass(slots=True)
class _Family:
    started: int = 0
    finished: int = 0
    found: set[str] = field(default_factory=set)
    """The URLs that only the browser found on the last sample."""
    known: set[str] = field(default_factory=set)
    """Those, and all its other URLs."""
    is_dynamic: bool = False
    choice: Choice = Choice.PLAIN
    decided: asyncio.Event = field(default_factory=asyncio.Event)


class Policy:
    def __init__(self) -> None:
        self._families: dict[str, _Family] = {}

    async def inherited(self, name: str) -> Choice | None:
        """The choice that a page takes over from its family, or None if it must be rendered.

        After None, `learn` must be called: other pages may be waiting for it.
        """
        family = self._families.setdefault(name, _Family())
        if family.started < SAMPLES:
            family.started += 1
            return None
        await family.decided.wait()
        return None if family.is_dynamic else family.choice

    def learn(self, name: str, url: str, document: Document, rendering: Rendering | None) -> None:
        """There is no `rendering` for a page that the browser failed on."""
        family = self._families[name]
        if family.decided.is_set():
            return
        family.finished += 1
        if rendering is None:
            family.is_dynamic = True  # nothing is known, so each page gets its own chance
        else:
            found = {link.url for link in rendering.links if not link.guess}
            known = {url, *found, *(link.url for link in document.links)}
            family.is_dynamic = (
                rendering.choice is Choice.FROZEN
                or any(asked.use is not Use.DISPLAY for asked in rendering.asked)
                or (family.finished > 1 and not (found <= family.known and family.found <= known))
            )
            family.found, family.known = found, known
            if rendering.choice is Choice.LIVE:
                family.choice = Choice.LIVE
        if family.is_dynamic or family.finished >= SAMPLES:
            family.found, family.known = set(), set()
            family.decided.set()
