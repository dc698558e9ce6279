"""`render=auto`: learn from a few pages whether others with the same scripts need a browser.

Scripts that a whole site shares act only where they find the elements that they look for, their
hooks. So each hook is tried on a page that has it. If that brings no new URL, the hook is static;
if it does twice, or the page reads data or has to be frozen, all pages with it are rendered.

Where each page also loads a part of the code that is its own, the site is made of components, which
look for nothing. There each class in a page, and each name in the parts that mention the page,
counts as a hook. Besides, pages are rendered until every part that may ask for more has been run.
"""

from __future__ import annotations

import asyncio
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from enum import Enum, auto

from sitecopy.folder.offline.pages import script_elements
from sitecopy.render.hooks import Hook, classes_in, present_in
from sitecopy.render.parts import Part, route_of
from sitecopy.store.renderings import Choice
from sitecopy.web import urls
from sitecopy.web.documents import Document

MOST_HOOKS = 1000

_EVERY_PAGE: Hook = frozenset([frozenset()])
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
    marks: dict[bytes, _Standing] = field(default_factory=dict)
    """The classes of its samples, and the names in the parts that they ran."""
    trying: Counter[Hook | bytes] = field(default_factory=Counter)
    known: set[str] = field(default_factory=set)
    """The URLs of the samples so far."""
    choice: Choice = Choice.PLAIN
    learnt: asyncio.Event = field(default_factory=asyncio.Event)
    parts: set[str] = field(default_factory=set)
    first_parts: Set[str] = frozenset()
    is_split: bool = False
    """Its pages have script files of their own, which their markup does not name."""
    parts_for: dict[str, list[Part]] = field(default_factory=dict)
    """For each route, the parts that mention it."""
    unrun: set[str] = field(default_factory=set)
    """The parts that may ask for more, and that no sample has run."""
    samples: int = 0
    under_way: int = 0

    def open_hooks(self, body: bytes) -> set[Hook | bytes]:
        """Those of a page's hooks that may make it worth rendering."""
        standings = self.standings.items()
        return {*present_in(body, (hook for hook, s in standings if s is not _Standing.STATIC))}

    def open_marks(self, body: bytes, parts: Iterable[Part]) -> set[bytes]:
        marks = classes_in(body).union(*(part.names for part in parts))
        return {mark for mark in marks if self.marks.get(mark) is not _Standing.STATIC}

    def standing(self, hook: Hook | bytes) -> _Standing:
        if isinstance(hook, bytes):
            return self.marks.get(hook, _Standing.UNTRIED)
        return self.standings[hook]

    def set_standing(self, hook: Hook | bytes, standing: _Standing) -> None:
        if isinstance(hook, bytes):
            self.marks[hook] = standing
        else:
            self.standings[hook] = standing

    def is_dynamic(self, hooks: Iterable[Hook | bytes]) -> bool:
        return any(self.standing(hook) is _Standing.DYNAMIC for hook in hooks)

    @property
    def may_be_split(self) -> bool:
        """It takes two samples to see whether the pages have parts of their own."""
        return self.is_split or (self.samples < 2 and len(self.parts) > len(self.first_parts))

    def may_bring_new_code(self) -> bool:
        return bool(self.unrun) if self.is_split else self.may_be_split

    def note(self, lesson: SampleResult) -> None:
        self.samples += 1
        if lesson.choice is Choice.LIVE:
            self.choice = Choice.LIVE
        for hook in lesson.hooks:
            if len(self.standings) < MOST_HOOKS:
                self.standings.setdefault(hook, _Standing.UNTRIED)
        run = set(lesson.parts_run)
        first = self.first_parts = self.first_parts or run
        self.is_split |= bool(first - run and run - first)
        for url, part in {**lesson.parts_run, **lesson.other_parts}.items():
            if url not in self.parts:
                self.parts.add(url)
                if part.may_ask:
                    self.unrun.add(url)
                for route in part.routes:
                    self.parts_for.setdefault(route, []).append(part)


@dataclass(frozen=True, slots=True)
class Sample:
    """A page that is to be rendered, and whose result its family may be waiting for."""

    family: _Family
    hooks: set[Hook | bytes]
    body: bytes
    stated: set[str]
    is_probe: bool
    """Its family is known to work with the runtime, so only what the page loads is in question."""


@dataclass(frozen=True, slots=True)
class SampleResult:
    """What the rendering of a sample showed."""

    choice: Choice
    hooks: Iterable[Hook]
    found: Set[str]
    """The URLs and POSTs that a crawl without a browser would have missed."""
    is_dynamic: bool
    """It read data unprompted, or had to be frozen."""
    parts_run: Mapping[str, Part]
    other_parts: Mapping[str, Part]


class Policy:
    def __init__(self, tabs: int) -> None:
        """`tabs` is how many pages can be rendered at once."""
        self._tabs = tabs
        self._families: dict[str, _Family] = {}
        self._parts_run: set[str] = set()

    async def decide(self, url: str, body: bytes, document: Document) -> Choice | Sample:
        """The choice that a page takes over from its family, unless it must be rendered."""
        family = self._families.setdefault(family_of(url, body, document), _Family())
        route = route_of(urls.split(url).path)
        while True:
            family.unrun -= self._parts_run
            hooks, has_new_code = family.open_hooks(body), family.may_bring_new_code()
            if family.may_be_split:
                hooks |= family.open_marks(body, family.parts_for.get(route, ()))
            if not (hooks or has_new_code):
                return family.choice
            is_dynamic = family.is_dynamic(hooks)
            is_first = not all(family.trying[hook] for hook in hooks)
            room = self._tabs if family.is_split else 1
            if is_dynamic or is_first or (has_new_code and family.under_way < room):
                family.trying.update(hooks)
                family.under_way += 1
                stated = {url, *(link.url for link in document.links)}
                is_probe = family.choice is Choice.LIVE and not is_dynamic
                return Sample(family, hooks, body, stated, is_probe)
            await family.learnt.wait()

    def learn(self, sample: Sample, lesson: SampleResult | None) -> None:
        """There is no `lesson` from a page that the browser failed on."""
        family = sample.family
        family.trying.subtract(sample.hooks)
        family.under_way -= 1
        family.learnt.set()
        family.learnt = asyncio.Event()
        if lesson:
            family.note(lesson)
            self._parts_run.update(lesson.parts_run)
        hooks = family.open_hooks(sample.body)
        if lesson and (lesson.parts_run or family.is_split):
            hooks |= family.open_marks(sample.body, lesson.parts_run.values())
        if family.is_dynamic(hooks):
            return  # whatever it brought, that hook explains it
        is_fruitful = lesson is None or not lesson.found <= family.known
        is_dynamic = lesson is not None and lesson.is_dynamic
        family.known.update(sample.stated, lesson.found if lesson else ())
        if not hooks and (is_dynamic or is_fruitful):
            hooks = {_EVERY_PAGE}  # nothing tells this page from the others
        for hook in hooks:
            is_new = family.standing(hook) is _Standing.UNTRIED
            if is_dynamic or (is_fruitful and not is_new):
                family.set_standing(hook, _Standing.DYNAMIC)
            elif is_fruitful:
                family.set_standing(hook, _Standing.FRUITFUL_ONCE)
            else:
                family.set_standing(hook, _Standing.STATIC)
