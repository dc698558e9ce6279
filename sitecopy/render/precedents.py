"""Spares a rendered page its trial from disk when pages of its family have passed all that it has.

A page's traits are what could come out differently on `file:`: what its scripts add, ask for and
look for, the code that could tell where it runs, and the form of its address.
"""

from __future__ import annotations

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

from sitecopy.folder.offline.needs import is_script
from sitecopy.folder.offline.scripts import may_need_adapting
from sitecopy.reading.appearance import Appearance
from sitecopy.render.hooks import hooks_of, present_in
from sitecopy.store.bodies import Bodies
from sitecopy.store.records import Capture
from sitecopy.store.renderings import Choice, Rendering, Use
from sitecopy.web import urls
from sitecopy.web.documents import Document, Role

MOST_TRAITS = 20_000
"""Of one family, how many are remembered."""

_WORD = re.compile(r"\w+")
_LETTERS = re.compile(r"[A-Za-z0-9/_-]")
_USES_THE_BROWSER = re.compile(
    rb"(?:window|document|globalThis)(?:\.\w|\[)|self\[|(?:eval|Function|fetch|Worker)\("
    rb"|XMLHttpRequest|import\s*[{*\"'.]"
)


@dataclass(frozen=True, slots=True)
class Case:
    """A page that is to be tried."""

    family: str
    first_choice: Choice
    traits: frozenset[int]
    """Their hashes."""


@dataclass(slots=True)
class _Record:
    passed: set[int] = field(default_factory=set)
    under_way: list[frozenset[int]] = field(default_factory=list)
    has_failed: bool = False
    changed: asyncio.Event = field(default_factory=asyncio.Event)


class Precedents:
    """Once one page of a family has failed, all later ones are tried."""

    def __init__(self, bodies: Bodies) -> None:
        self._bodies = bodies
        self._records: dict[tuple[str, Choice], _Record] = {}
        self._is_sensitive: dict[str, bool] = {}

    def traits(
        self,
        page: Capture,
        document: Document,
        rendering: Rendering,
        held: Mapping[str, Capture],
        selectors: Iterable[str],
    ) -> frozenset[int]:
        """`held` is what the page was given, and `selectors` what its scripts looked for."""
        body = self._bodies.read(page.content)
        traits = [
            *_of_address(page.url),
            *_of_content(body, document, rendering),
            *_of_requests(document, rendering, held),
            *(("hook", hook) for hook in present_in(body, hooks_of(selectors))),
            *(("error", error) for error in rendering.errors),
            *(("code", c.content.digest) for c in held.values() if self._may_differ(c)),
        ]
        return frozenset(map(hash, traits))

    async def choose(
        self, case: Case, rendering: Rendering, trial: Callable[[], Awaitable[Rendering]]
    ) -> Rendering | None:
        """What `trial` gives; None if it is needless. Waits for trials that may show that."""
        record = self._records.setdefault((case.family, case.first_choice), _Record())
        while not record.has_failed:
            if not (untried := case.traits - record.passed):
                return None
            if untried.difference(*record.under_way):
                break
            await record.changed.wait()
        record.under_way.append(case.traits)
        try:
            tried = await trial()
            if tried.choice is not case.first_choice or tried.warnings != rendering.warnings:
                record.has_failed = True
            elif len(record.passed) < MOST_TRAITS:
                record.passed |= case.traits
            return tried
        finally:
            record.under_way.remove(case.traits)
            record.changed.set()
            record.changed = asyncio.Event()

    def _may_differ(self, file: Capture) -> bool:
        """False for a script that only holds a page's text, as a site generator's do."""
        digest = file.content.digest
        if is_script(file) and digest not in self._is_sensitive:
            code = self._bodies.read(file.content)
            is_sensitive = may_need_adapting(code) or bool(_USES_THE_BROWSER.search(code))
            self._is_sensitive[digest] = is_sensitive
        return self._is_sensitive.get(digest, False)


def _of_address(url: str) -> Iterator[tuple[str, object]]:
    """A router may stumble over a query, an escape or a final slash."""
    parts = urls.split(url)
    yield "ends in a slash", parts.path.endswith("/")
    yield from (("sign", sign) for sign in _LETTERS.sub("", parts.path + parts.query))


def _of_content(
    body: bytes, document: Document, rendering: Rendering
) -> Iterator[tuple[str, object]]:
    """What would be lost if the page's scripts failed."""
    assert rendering.seen is not None
    words = _WORD.findall(Appearance.of(body, document.charset).text.casefold())
    stated = {*words, *map("".join, pairwise(words))}  # inline elements are shown with no gap
    shown = set(_WORD.findall(rendering.seen.text.casefold()))
    yield from (("word", word) for word in shown - stated)
    if document.script_built:
        yield "text", rendering.seen.text


def _of_requests(
    document: Document, rendering: Rendering, held: Mapping[str, Capture]
) -> Iterator[tuple[str, object]]:
    stated = {link.url for link in document.links if not link.scripted}
    frames = {link.url for link in document.links if link.role is Role.FRAME}
    for asked in rendering.asked:
        file = held.get(asked.url)
        if asked.use is not Use.DISPLAY or asked.url in frames:
            yield asked.use, asked.url
        elif asked.url not in stated:
            yield "file", "a script" if file and is_script(file) else asked.url
    yield from (("POST", name) for name in rendering.posted)
