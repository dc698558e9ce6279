"""Work a live page's controls, for what they fetch and the links that they show."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from playwright.async_api import Frame

from sitecopy.render.browser import script
from sitecopy.render.effects import commits, only_arranges
from sitecopy.render.gateway import Gateway
from sitecopy.render.tab import Tab
from sitecopy.web import urls
from sitecopy.web.documents import Role

MOST_PRESSES = 1000
MOST_IN_VAIN = 100
"""Both on one page."""
MOST_REPEATS = 25
"""Of one control that keeps bringing more."""
ZOOM_LEVELS = 2
"""How far a map is followed in each direction."""

_VAIN_FOR_CONTROL = 2
_VAIN_FOR_KIND_ON_PAGE = 6
_VAIN_FOR_KIND = 18
_VAIN_FOR_LIST = 3
_VAIN_IN_NEW_LISTS = 12  # a form's builder makes another list for each choice
_NEW_LISTS = "choose"
_ZOOM_SECONDS = 0.35  # a map ignores its controls while it moves


@dataclass(frozen=True, slots=True)
class PageControl:
    id: str
    """Tells it from the page's others, and stays the same when a script builds it anew."""
    kind: str
    """Its tag and classes and those of its parent."""
    name: str
    """Those and its label."""
    selector: str
    """Its tag and classes alone."""
    is_link: bool
    zooms: bool
    is_passive: bool
    """Its role is to show something, as a tab's is; or it is only hovered over or scrolled."""
    invitation: str
    """Its label, if that has a word such as "more" or "show"."""
    repeats: bool
    """It may bring more each time, as "next" does."""
    was_worked: bool
    """Its element was, under another name: this may well fold what that unfolded."""
    menu: str
    """For an option, what tells its list from the page's others."""
    target: str
    """For an option whose value looks like an address, that URL."""

    @property
    def shows(self) -> bool:
        """Whether that is all it does. "Order more" does not."""
        return self.is_passive or bool(self.invitation and not commits(self.invitation))


@dataclass(slots=True)
class Experience:
    """What the controls of one template have brought so far."""

    known: set[int] = field(default_factory=set)
    """Hashes of the answers and links."""
    vain: Counter[str] = field(default_factory=Counter)
    fruitful: set[str] = field(default_factory=set)
    """Both hold kinds as well as names."""

    def is_worth_trying(self, control: PageControl) -> bool:
        if control.name in self.fruitful:
            return True
        if control.kind in self.fruitful:
            return self.vain[control.name] < _VAIN_FOR_KIND
        if control.menu:
            return self.vain[control.kind] < _VAIN_FOR_LIST
        is_inviting = control.repeats or control.zooms
        # Those without a label of their own are told apart only by trying several.
        most = _VAIN_FOR_CONTROL * (1 if control.id.endswith(" 1") else _VAIN_FOR_CONTROL)
        return self.vain[control.name] < most and (
            is_inviting or self.vain[control.kind] < _VAIN_FOR_KIND
        )

    def learn(self, control: PageControl, brought: set[str]) -> None:
        hashes = set(map(hash, brought))
        if hashes <= self.known:
            self.vain.update((control.kind, control.name))
        else:
            self.fruitful |= {control.kind, control.name}
            self.known |= hashes


class Readers(NamedTuple):
    """Each notes links, and gives those that are new."""

    markup: Callable[[str, str], set[str]]
    """For some markup at a URL."""
    popups: Callable[[Iterable[object]], set[str]]


class Interaction:
    """Tries one page's controls, the newest first: what a menu shows is tried while it is open."""

    def __init__(self, tab: Tab, gateway: Gateway, experience: Experience, read: Readers) -> None:
        self.routes: set[str] = set()
        """The other pages that controls led to without a load."""
        self.brought_by: dict[str, str] = {}
        """For each URL that a control showed or fetched, that control's selector."""
        self.is_cut_short = False
        self._tab = tab
        self._gateway = gateway
        self._experience = experience
        self._read = read
        self._frame = tab.page.main_frame
        self._present: dict[str, PageControl] = {}
        self._waiting: list[PageControl] = []
        self._met: set[str] = set()
        self._vain = Counter[str]()
        self._repeated = Counter[str]()
        self._fruitful: set[str] = set()
        """The kinds that have brought this page something."""
        self._at_first: set[str] = set()
        self._loading_menus: set[str] = set()
        self._presses = 0
        self._in_vain = 0
        self._zoomed = 0
        self._home = ""

    @property
    def has_combinations(self) -> bool:
        """Several lists fetch something, and what they fetch may depend on each other."""
        return len(self._loading_menus) > 1

    async def run(self, frame: Frame) -> None:
        """Tries the controls of one frame."""
        self._gateway.is_provoked = True
        self._frame, self._waiting, self._met = frame, [], set()
        self._vain.clear()
        view = await frame.evaluate(script("controls"))
        self._home = _path_of(view["url"])
        self._read.popups(view["opened"])
        self._take(view)
        self._at_first = set(self._present)
        while self._waiting:
            control = self._waiting.pop()
            if control.id not in self._present:
                self._met.discard(control.id)  # it may come back
            elif self._is_worth_trying(control):
                if self._presses >= MOST_PRESSES or self._in_vain >= MOST_IN_VAIN:
                    self.is_cut_short |= control.kind in self._experience.fruitful
                    continue
                is_repeat = control.id in self._repeated
                brought = await (self._zoom(control) if control.zooms else self._try(control))
                if brought:
                    self._fruitful.add(control.kind)
                if brought or not is_repeat:
                    self._experience.learn(control, brought)
                    self._in_vain += not brought
                    self._vain[control.kind] += not brought
                    is_new_list = control.menu and control.id not in self._at_first
                    self._vain[_NEW_LISTS] += bool(is_new_list and not brought)

    def _is_worth_trying(self, control: PageControl) -> bool:
        is_barren = not (control.repeats or control.kind in self._fruitful)
        is_spent = is_barren and self._vain[control.kind] >= _VAIN_FOR_KIND_ON_PAGE
        if is_barren and control.menu and control.id not in self._at_first:
            is_spent |= self._vain[_NEW_LISTS] >= _VAIN_IN_NEW_LISTS
        return not is_spent and self._experience.is_worth_trying(control)

    async def _try(self, control: PageControl) -> set[str]:
        """One that may bring more is put back, to be pressed again after what it has shown."""
        routes, below = len(self.routes), len(self._waiting)
        fetched, linked = await self._work(control)
        if control.menu:
            if fetched and control.id in self._at_first:
                self._loading_menus.add(control.menu)
        elif control.is_link and len(self.routes) > routes:
            pass  # it would only lead there again
        elif (fetched or (linked and control.repeats)) and control.id in self._present:
            self._repeated[control.id] += 1
            if self._repeated[control.id] < MOST_REPEATS:
                self._waiting.insert(below, control)
            else:
                self.is_cut_short = True
        return fetched | linked

    async def _zoom(self, control: PageControl) -> set[str]:
        """The second of a pair first has to undo what the first did."""
        brought: set[str] = set()
        levels, self._zoomed = self._zoomed + ZOOM_LEVELS, 0
        while self._zoomed < levels and control.id in self._present:
            self._zoomed += 1
            brought.update(*await self._work(control))
        return brought

    async def _work(self, control: PageControl) -> tuple[set[str], set[str]]:
        """Gives the answers and the links that are new to this page."""
        gateway = self._gateway
        before, asked, wanted = gateway.haul(), set(gateway.uses), set(gateway.links)
        self._presses += 1
        gateway.is_showing = control.shows
        gateway.choice = (urls.resolve(control.target) or "") if control.menu else None
        try:
            view = await self._frame.evaluate("id => __sitecopyWatch.controls.work(id)", control.id)
            if control.zooms:
                await asyncio.sleep(_ZOOM_SECONDS)
            if view is None or control.zooms or self._tab.is_loading:
                view = await self._look()
            # A form that a list would submit is not sent, but the page that its option names is.
            named = [control.target] if view["forms"] and control.target else []
            linked = self._read.popups([*view["opened"], *named])
        finally:
            gateway.is_showing, gateway.choice = False, None
        linked |= self._read.markup(view["markup"], view["base"])
        for name, reference in () if named else view["forms"]:
            if not only_arranges(name) and (url := urls.resolve(reference)):
                gateway.note_unsent_page(url, "a form that a list submits")
        self.brought_by |= dict.fromkeys(
            linked | (self._gateway.uses.keys() - asked), control.selector
        )
        left_for = {u for u in gateway.links.keys() - wanted if gateway.links[u].role is Role.PAGE}
        fetched = gateway.haul() - before - left_for
        linked |= left_for
        if _path_of(view["url"]) != self._home:
            linked |= {view["url"]} - self.routes
            self.routes.add(view["url"])
            view = await self._go_back()
        self._take(view)
        return fetched, linked

    async def _go_back(self) -> dict[str, Any]:
        """The page that a control led to is rendered in its own turn."""
        await self._frame.evaluate("window.navigation?.canGoBack && history.back()")
        view = await self._look()
        return view if _path_of(view["url"]) == self._home else view | {"controls": []}

    async def _look(self) -> dict[str, Any]:
        await self._tab.finish_loading()
        return dict(await self._frame.evaluate("__sitecopyWatch.controls.look()"))

    def _take(self, view: dict[str, Any]) -> None:
        self._present = {found["id"]: PageControl(**found) for found in view["controls"]}
        new = [control for control in self._present.values() if control.id not in self._met]
        self._met.update(self._present)
        # The last is taken first. A zoom takes a map's markers out of sight, so it waits.
        new.sort(key=lambda control: (control.zooms, control.was_worked, not control.repeats))
        self._waiting += reversed(new)


def _path_of(url: str) -> str:
    return urls.split(urls.resolve(url) or url).path
