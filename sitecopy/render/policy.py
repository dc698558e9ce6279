"""`render=auto`: learn from a few pages whether others with the same scripts need a browser.

Scripts that a whole site shares act only where they find the elements that they look for, their
hooks. So each hook is tried on a page that has it. If that brings no new URL, the hook is static;
if it does twice, or the page reads data or has to be frozen, all pages with it are rendered.
"""

from __future__ import annotations

import asyncio
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache, partial

from sitecopy.folder.offline.pages import script_elements
from sitecopy.store.renderings import Choice, Rendering, Use
from sitecopy.web import urls
from sitecopy.web.documents import Document

Hook = frozenset[frozenset[bytes]]
"""One selector: for each of its alternatives, the ids, classes and custom elements named."""
MOST_HOOKS = 1000

_EVERY_PAGE: Hook = frozenset([frozenset()])
_NEGATION = re.compile(r":not\([^)]*\)|\[[^\]]*\]")
_NAME = re.compile(rb"(?:(?<=[.#])|(?<![\w:-])(?=\w+-))[\w-]+")
_BEFORE_NAME = re.compile(rb"""(?:\b(?:id|class)\s*=\s*(?:["'][^"'<>]*)?|<)\Z""", re.IGNORECASE)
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


def hooks_of(selectors: Iterable[str]) -> set[Hook]:
    """What a page must have for each of these selectors to match. Tag names are too common."""
    hooks = set()
    for selector in selectors:
        parts = _NEGATION.sub("", selector).encode(errors="replace").split(b",")
        hooks.add(frozenset(names for part in parts if (names := frozenset(_NAME.findall(part)))))
    return hooks - {frozenset()}


def _has(body: bytes, name: bytes) -> bool:
    """Whether an element has this id or class, or is this custom element."""
    start = 0
    while (at := body.find(name, start)) >= 0:
        start = at + len(name)
        is_word = body[start : start + 1] in b"\"' \t\r\n>" and body[at - 1] in b"\"' \t\r\n=<"
        if is_word and _BEFORE_NAME.search(body, max(0, at - 300), at):
            return True
    return False


def _data_of(rendering: Rendering) -> set[str]:
    return {*rendering.posted, *(a.url for a in rendering.asked if a.use is not Use.DISPLAY)}


class _Standing(Enum):
    """What is known of the pages that have a certain hook."""

    UNTRIED = auto()
    FRUITFUL_ONCE = auto()
    DYNAMIC = auto()
    STATIC = auto()


@dataclass(slots=True)
class _Family:
    standings: dict[Hook, _Standing] = field(
        default_factory=lambda: {_EVERY_PAGE: _Standing.UNTRIED}
    )
    trying: Counter[Hook] = field(default_factory=Counter)
    known: set[str] = field(default_factory=set)
    """The URLs of the samples so far."""
    choice: Choice = Choice.PLAIN
    learnt: asyncio.Event = field(default_factory=asyncio.Event)

    def open_hooks(self, body: bytes) -> set[Hook]:
        """Those of a page's hooks that may make it worth rendering."""
        has = cache(partial(_has, body))
        return {
            hook
            for hook, standing in self.standings.items()
            if standing is not _Standing.STATIC and any(all(map(has, names)) for names in hook)
        }

    def is_dynamic(self, hooks: set[Hook]) -> bool:
        return any(self.standings[hook] is _Standing.DYNAMIC for hook in hooks)


@dataclass(frozen=True, slots=True)
class Sample:
    """A page that must be rendered. Other pages may wait until `Policy.learn` has seen it."""

    family: _Family
    hooks: set[Hook]
    body: bytes
    stated: set[str]
    is_probe: bool
    """Its family is known to work with the runtime, so only what the page loads is in question."""


class Policy:
    def __init__(self) -> None:
        self._families: dict[str, _Family] = {}

    async def decide(self, url: str, body: bytes, document: Document) -> Choice | Sample:
        """The choice that a page takes over from its family, unless it must be rendered."""
        family = self._families.setdefault(family_of(url, body, document), _Family())
        while hooks := family.open_hooks(body):
            if family.is_dynamic(hooks) or not any(family.trying[hook] for hook in hooks):
                family.trying.update(hooks)
                stated = {url, *(link.url for link in document.links)}
                is_probe = family.choice is Choice.LIVE and not family.is_dynamic(hooks)
                return Sample(family, hooks, body, stated, is_probe)
            await family.learnt.wait()
        return family.choice

    def learn(
        self,
        sample: Sample,
        rendering: Rendering | None,
        selectors: Iterable[str],
        on_demand: Set[str],
    ) -> None:
        """There is no `rendering` for a page that the browser failed on.

        `on_demand` is what only its controls asked for. That is often the same on every page, as
        a search index is, so it counts as new URLs do and not as data.
        """
        family = sample.family
        family.trying.subtract(sample.hooks)
        family.learnt.set()
        family.learnt = asyncio.Event()
        if rendering and rendering.choice is Choice.LIVE:
            family.choice = Choice.LIVE
        for hook in hooks_of(selectors):
            if len(family.standings) < MOST_HOOKS:
                family.standings.setdefault(hook, _Standing.UNTRIED)
        hooks = family.open_hooks(sample.body)
        if family.is_dynamic(hooks):
            return  # whatever it brought, that hook explains it
        links = rendering.links if rendering else ()
        found = {link.url for link in links if not link.guess} | set(on_demand)
        is_fruitful = rendering is None or not found <= family.known
        is_dynamic = rendering is not None and (
            rendering.choice is Choice.FROZEN or not _data_of(rendering) <= on_demand
        )
        family.known |= found | sample.stated
        for hook in hooks:
            is_new = family.standings[hook] is _Standing.UNTRIED
            if is_dynamic or (is_fruitful and not is_new):
                family.standings[hook] = _Standing.DYNAMIC
            elif is_fruitful:
                family.standings[hook] = _Standing.FRUITFUL_ONCE
            else:
                family.standings[hook] = _Standing.STATIC
