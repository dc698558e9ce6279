"""Ends loops, on the evidence of pages that bring nothing new.

docs/internals/loop-guards.md has the rules.
"""

from __future__ import annotations

from dataclasses import dataclass

from sitecopy.frontier.base import Memo
from sitecopy.scope.loops import notes
from sitecopy.scope.loops.filters import FilterGuard
from sitecopy.scope.loops.growth import GrowthGuard
from sitecopy.scope.loops.lists import ListGuard
from sitecopy.scope.loops.model import Observation
from sitecopy.scope.loops.returns import ReturnGuard
from sitecopy.scope.loops.sequences import SequenceGuard
from sitecopy.scope.loops.sessions import SessionGuard
from sitecopy.site.refusal import Refusal
from sitecopy.web.page_data import is_page_data

RULE = notes.RULE


@dataclass(frozen=True, slots=True)
class LoopSigns:
    """What the pages seen so far say about one more."""

    same_as: str = ""
    """An earlier URL for this very page, which the copy holds."""
    barren: bool = False
    grows: bool = False


NO_SIGNS = LoopSigns()


class Traps:
    """Shows each response to the guards, and asks them about links and requests."""

    def __init__(
        self,
        memo: Memo,
        holds: notes.Holds,
        spare: int = 0,
        was_held: notes.Holds = lambda _: False,
    ) -> None:
        """`spare`: how many of the URLs that would be cut are let through."""
        self._spare = spare
        self._was_held = was_held
        self._memo = memo
        self._holds = holds
        self._sessions = SessionGuard(memo, self._is_saved)
        self._filters = FilterGuard(memo, self._is_saved)
        self._returns = ReturnGuard(memo, self._is_saved)
        self._lists = ListGuard(memo)
        self._sequences = SequenceGuard(memo)
        self._growth = GrowthGuard(memo)

    def observe(self, seen: Observation) -> LoopSigns:
        if is_page_data(seen.url):
            return NO_SIGNS
        if not seen.is_shown:
            self._memo.set(f"hidden {seen.url}", "1")
        restamped, reordered = self._sessions.observe(seen), self._filters.observe(seen)
        returning = self._returns.observe(seen)
        self._lists.observe(seen)
        return LoopSigns(
            same_as=restamped or reordered or returning,
            barren=self._sequences.observe(seen),
            grows=self._growth.observe(seen),
        )

    def judge_link(self, page: str, signs: LoopSigns, link: str) -> Refusal | None:
        """Only a page that brought nothing new ever loses a link."""
        if signs.grows and (refusal := self._growth.judge(page, link)):
            return self._unless_spared(link, refusal)
        return self._unless_spared(link, self._sequences.judge(link)) if signs.barren else None

    def judge_request(self, url: str) -> Refusal | None:
        """Refuse another name for a page that has been fetched, or another view of its rows."""
        if is_page_data(url):
            return None
        other_name = self._sessions.judge(url) or self._filters.judge(url)
        refusal = other_name or self._returns.judge(url) or self._lists.judge(url)
        return self._unless_spared(url, refusal)

    def _unless_spared(self, url: str, refusal: Refusal | None) -> Refusal | None:
        """What the copy holds, or has under another name, uses up none of the spare URLs."""
        if not (self._spare and refusal) or refusal.same_as or self._was_held(url):
            return refusal
        if not self._memo.get(f"spared {url}"):
            if (used := int(self._memo.get("spared") or 0)) >= self._spare:
                return refusal
            self._memo.set("spared", str(used + 1))
            self._memo.set(f"spared {url}", "1")
        return None

    def _is_saved(self, url: str) -> bool:
        return not self._memo.get(f"hidden {url}") and self._holds(url)
