"""Finds the URLs that are other names for a saved page.

docs/internals/other-names.md has the rules.
"""

from __future__ import annotations

from sitecopy.frontier.base import Memo
from sitecopy.scope.loops import notes
from sitecopy.scope.loops.filters import FilterGuard
from sitecopy.scope.loops.model import Observation
from sitecopy.scope.loops.returns import ReturnGuard
from sitecopy.scope.loops.sessions import SessionGuard
from sitecopy.site.refusal import Refusal
from sitecopy.web.page_data import is_page_data

RULE = notes.RULE


class Traps:
    """Shows each response to the guards, and asks them about requests."""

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

    def observe(self, seen: Observation) -> str:
        """Gives an earlier URL that the copy holds, if this is shown to be the same page."""
        if is_page_data(seen.url):
            return ""
        if not seen.is_shown:
            self._memo.set(f"hidden {seen.url}", "1")
        restamped, reordered = self._sessions.observe(seen), self._filters.observe(seen)
        returning = self._returns.observe(seen)
        return restamped or reordered or returning

    def judge_request(self, url: str) -> Refusal | None:
        """Refuse another name for a page that has been fetched."""
        if is_page_data(url):
            return None
        other_name = self._sessions.judge(url) or self._filters.judge(url)
        refusal = other_name or self._returns.judge(url)
        return None if refusal and not refusal.same_as and self.spares(url) else refusal

    def spares(self, url: str) -> bool:
        """Whether to fetch a URL that would be cut. One that the copy holds costs no spare one."""
        if self._was_held(url):
            return True
        if self._spare and not self._memo.get(f"spared {url}"):
            if (used := int(self._memo.get("spared") or 0)) >= self._spare:
                return False
            self._memo.set("spared", str(used + 1))
            self._memo.set(f"spared {url}", "1")
        return bool(self._spare)

    def _is_saved(self, url: str) -> bool:
        return not self._memo.get(f"hidden {url}") and self._holds(url)
