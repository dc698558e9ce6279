"""`render=auto`: learn from a few pages whether others with the same scripts need a browser.

Scripts that a whole site shares act only where they find the elements that they look for, their
hooks. So each hook is tried on a page that has it. If that brings no new URL, the hook is static;
if it does twice, or the page has to be frozen, all pages with it are rendered. A page's marks, and
the way in which it meets the scripts' tests of its address, count as hooks too.

Where each page also loads a part of the code that is its own, the site is made of components, which
look for nothing. There each class in a page, and each name in the parts that mention the page,
counts as a hook. Besides, pages are rendered until every part that may ask for more has been run.
"""

from __future__ import annotations

import asyncio
import posixpath
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from enum import Enum, auto
from urllib.parse import parse_qsl

from sitecopy.links.js.conditions import Condition
from sitecopy.render.hooks import Hook, classes_in, present_in
from sitecopy.render.parts import Part, route_of
from sitecopy.render.traits import PageTraits
from sitecopy.store.renderings import Choice
from sitecopy.web import urls
from sitecopy.web.documents import Document

MOST_HOOKS = 1000
BARREN_SAMPLES = 3
"""So many clear the pages that have only some of the hooks of a fruitful one."""

_EVERY_PAGE: Hook = frozenset([frozenset()])
_Hooks = frozenset[Hook | bytes]


class _Standing(Enum):
    """What is known of the pages that have a certain hook."""

    UNTRIED = auto()
    FRUITFUL_ONCE = auto()
    DYNAMIC = auto()
    STATIC = auto()


@dataclass(frozen=True, slots=True)
class SampleResult:
    """What the rendering of a sample showed."""

    choice: Choice
    hooks: Iterable[Hook] = ()
    found: Set[str] = frozenset()
    """The URLs and POSTs that a crawl without a browser would have missed."""
    links: Set[str] = frozenset()
    """Those of `found` that are pages."""
    is_dynamic: bool = False
    """No other page could do without a rendering of its own, as when this one had to be frozen."""
    conditions: Set[Condition] = frozenset()
    keys: Set[str] = frozenset()
    """Those of the data that it read, which may have an entry for another page."""
    parts_run: Mapping[str, Part] = field(default_factory=dict)
    other_parts: Mapping[str, Part] = field(default_factory=dict)


@dataclass(slots=True)
class _Family:
    standings: dict[Hook, _Standing] = field(
        default_factory=lambda: {_EVERY_PAGE: _Standing.UNTRIED}
    )
    marks: dict[bytes, _Standing] = field(default_factory=dict)
    """Those of its samples; if it is split, also their classes and the names in their parts."""
    conditions: set[Condition] = field(default_factory=set)
    keys: set[str] = field(default_factory=set)
    trying: Counter[object] = field(default_factory=Counter)
    """The hooks and the URLs of the samples under way."""
    known: set[str] = field(default_factory=set)
    """The URLs of the samples so far."""
    fruitful: set[_Hooks] = field(default_factory=set)
    barren: Counter[_Hooks] = field(default_factory=Counter)
    """Both by the hooks of a sample."""
    viewed: set[str] | None = field(default_factory=set)
    """The pages whose scripts link to views of them. None once scripts have brought more."""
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

    def open_hooks(self, page: PageTraits, parts: Iterable[Part] | None) -> _Hooks:
        """Those that may make a page worth rendering. `parts` are its own, in a split site."""
        marks = set(page.marks)
        if self.conditions and not self.is_split:  # whose router names every page
            marks.add(page.meets(self.conditions))
        route = route_of(urls.split(page.url).path)
        if not self.keys.isdisjoint((route, posixpath.basename(route))):
            marks.add(b"named " + route.encode(errors="replace"))
        if parts is not None:
            marks = marks.union(classes_in(page.body), *(part.names for part in parts))
        hooks = (hook for hook, state in self.standings.items() if state is not _Standing.STATIC)
        open_marks = (mark for mark in marks if self.marks.get(mark) is not _Standing.STATIC)
        return frozenset((*present_in(page.body, hooks), *open_marks))

    def standing(self, hook: Hook | bytes) -> _Standing:
        if isinstance(hook, bytes):
            return self.marks.get(hook, _Standing.UNTRIED)
        return self.standings[hook]

    def set_standing(self, hook: Hook | bytes, standing: _Standing) -> None:
        if isinstance(hook, bytes):
            self.marks[hook] = standing
        else:
            self.standings[hook] = standing

    def dynamic(self, hooks: _Hooks) -> _Hooks:
        return frozenset(hook for hook in hooks if self.standing(hook) is _Standing.DYNAMIC)

    def is_like_a_fruitful(self, hooks: _Hooks) -> bool:
        """Whether they include all that could explain what some sample brought."""
        return any(each and each <= hooks for each in map(self.dynamic, self.fruitful))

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
        self.conditions |= lesson.conditions
        self.keys.update(route_of(key) for key in lesson.keys if key)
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

    def note_views(self, url: str, lesson: SampleResult | None) -> None:
        """For a sample that brought something."""
        found = lesson.found - self.known if lesson and not lesson.is_dynamic else set()
        if not (lesson and found and all(u in lesson.links and _is_view(u, url) for u in found)):
            self.viewed = None
        elif self.viewed is not None:
            self.viewed.add(url)


@dataclass(frozen=True, slots=True)
class Sample:
    """A page that is to be rendered, and whose result its family may be waiting for."""

    family: _Family
    page: PageTraits
    hooks: _Hooks
    stated: set[str]
    is_probe: bool
    """Its scripts are known to work with the runtime, so only what it loads is in question."""

    @property
    def tried(self) -> list[object]:
        return [*self.hooks, self.page.url]


class Policy:
    def __init__(self, tabs: int) -> None:
        """`tabs` is how many pages can be rendered at once."""
        self._tabs = tabs
        self._families: dict[str, _Family] = {}
        self._parts_run: set[str] = set()
        self._proven: set[str] = set()
        """The script files of the samples that work with the runtime."""

    async def decide(self, page: PageTraits, document: Document) -> Choice | Sample:
        """The choice that a page takes over from its family, unless it must be rendered."""
        family = self._families.get(page.family) or _Family()
        self._families[page.family] = family
        route, plain = route_of(urls.split(page.url).path), page.url.partition("?")[0]
        while True:
            family.unrun -= self._parts_run
            parts = family.parts_for.get(route, ()) if family.may_be_split else None
            # Until the first sample is done, nothing is known that a page could be searched for.
            is_early = family.under_way and not family.samples and not family.fruitful
            hooks = frozenset() if is_early else family.open_hooks(page, parts)
            has_new_code, dynamic = family.may_bring_new_code(), family.dynamic(hooks)
            is_like = family.is_like_a_fruitful(hooks)
            is_view = plain != page.url and family.viewed is not None
            is_cleared = (is_view and plain in (family.viewed or ())) or (
                not is_like and family.barren[dynamic] >= BARREN_SAMPLES
            )
            if is_cleared:
                hooks, is_like = hooks - dynamic, False
            if not (hooks or has_new_code or is_early):
                return family.choice
            is_first = not all(family.trying[hook] for hook in hooks)
            has_room = family.under_way < (self._tabs if family.is_split else 1)
            is_wanted = is_like or is_first or (has_new_code and has_room)
            if is_wanted and not (is_view and family.trying[plain]):
                stated = {page.url, *(link.url for link in document.links)}
                is_proven = family.choice is Choice.LIVE or bool(page.script_files & self._proven)
                sample = Sample(family, page, hooks, stated, is_proven and not dynamic)
                family.trying.update(sample.tried)
                family.under_way += 1
                return sample
            await family.learnt.wait()

    def learn(self, sample: Sample, lesson: SampleResult | None) -> None:
        """There is no `lesson` from a page that the browser failed on."""
        family = sample.family
        family.trying -= Counter(sample.tried)
        family.under_way -= 1
        family.learnt.set()
        family.learnt = asyncio.Event()
        if lesson:
            family.note(lesson)
            self._parts_run.update(lesson.parts_run)
            if lesson.choice is Choice.LIVE:
                self._proven |= sample.page.script_files
        has_parts = lesson and (lesson.parts_run or family.is_split)
        parts = lesson.parts_run.values() if lesson and has_parts else None
        hooks = family.open_hooks(sample.page, parts)
        is_dynamic = lesson is not None and lesson.is_dynamic
        is_fruitful = lesson is None or is_dynamic or not lesson.found <= family.known
        dynamic = family.dynamic(hooks)
        if is_fruitful:
            hooks = hooks or frozenset([_EVERY_PAGE])  # nothing tells this page from the others
            family.note_views(sample.page.url, lesson)
            if len(family.fruitful) < MOST_HOOKS:
                family.fruitful.add(dynamic or hooks)
        else:
            family.barren[dynamic] += 1
        if is_fruitful and dynamic:
            if family.viewed is not None:  # a view is let off only what is dynamic
                for hook in hooks - dynamic:
                    family.set_standing(hook, _Standing.DYNAMIC)
            return  # whatever it brought, those hooks explain it
        family.known.update(sample.stated, lesson.found if lesson else ())
        for hook in hooks - dynamic:
            is_new = family.standing(hook) is _Standing.UNTRIED
            if is_dynamic or (is_fruitful and not is_new):
                family.set_standing(hook, _Standing.DYNAMIC)
            elif is_fruitful:
                family.set_standing(hook, _Standing.FRUITFUL_ONCE)
            else:
                family.set_standing(hook, _Standing.STATIC)


def _is_view(link: str, page: str) -> bool:
    """Whether it only sorts or filters the page. A number may stand for a further part of it."""
    path, _, query = link.partition("?")
    own, _, own_query = page.partition("?")
    added = set(parse_qsl(query)) - set(parse_qsl(own_query))
    return path == own and all(
        value == "1" or not any(map(str.isdigit, value)) for _, value in added
    )
