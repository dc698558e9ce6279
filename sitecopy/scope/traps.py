"""Ends loops, on the evidence of pages that say nothing new. docs/loops.md has the reasoning."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sitecopy.frontier.base import Memo
from sitecopy.scope import evidence, stamps
from sitecopy.scope.evidence import Prints
from sitecopy.scope.refusal import Refusal
from sitecopy.web import urls

RULE = "traps"
PATIENCE = {"empty": 120, "identical": 500, "dated": 1000, "numbered": 5000}
"""How many pages of one pattern in a row may say nothing new, by what such a page looks like."""

_REMEMBERED_PRINTS = 24
_MOST_EVIDENT_STAMPS = 20
_REMEDY = "traps=false"


@dataclass(frozen=True, slots=True)
class LoopSigns:
    """What the pages seen so far say about one more."""

    same_as: str = ""
    """An earlier URL for this very page, with other stamps."""
    barren: bool = False
    grows: bool = False


NO_SIGNS = LoopSigns()


class Traps:
    def __init__(self, memo: Memo) -> None:
        self._memo = memo

    def observe(self, url: str, prints: Prints, digest: str, links: Iterable[str]) -> LoopSigns:
        return LoopSigns(
            self._observe_stamps(url, prints.unstamped, digest, links),
            bool(prints.undated) and self._observe_sequence(url, prints),
            bool(prints.unplaced) and self._observe_growth(url, prints),
        )

    def judge_link(self, page: str, signs: LoopSigns, link: str) -> Refusal | None:
        """Only a page that said nothing new ever loses a link."""
        if signs.grows and evidence.extends(page, link):
            parts = urls.split(page)
            start = parts.origin + "/".join(parts.path.split("/")[:3])
            return Refusal(RULE, f"{start}… grows while its page stays the same", _REMEDY)
        if signs.barren and "*" in (pattern := evidence.pattern(link)):
            left, _ = self._load(f"sequence {pattern}", (1, []))
            if left <= 0:
                return Refusal(RULE, f"{pattern} goes on with nothing new", _REMEDY)
        return None

    def judge_request(self, url: str) -> Refusal | None:
        """Refuse a page that we have, under a new stamp."""
        form, found = stamps.split(url)
        if not found:
            return None
        first, _, _, fetched, differed = self._load(f"form {form}", ("", "", {}, 0, False))
        if first in ("", url):
            return None
        host = urls.split(url).host
        minted = all(self._memo.get(f"minted {host} {stamp.name}") for stamp in found)
        evident = fetched >= _MOST_EVIDENT_STAMPS and all(stamp.is_evident for stamp in found)
        if (minted and not differed) or evident:
            names = ", ".join(sorted({stamp.name or "the query" for stamp in found}))
            reason = f"{host} stamps its links with a session or clock ({names})"
            return Refusal(RULE, reason.replace("(/)", "(in the path)"), _REMEDY, same_as=first)
        return None

    def _observe_stamps(self, url: str, unstamped: str, digest: str, links: Iterable[str]) -> str:
        form, found = stamps.split(url)
        if not (found or unstamped):
            return ""
        values = {name: value for link in links for name, value in stamps.split(link).stamps}
        mine = unstamped or digest
        first, theirs, earlier, fetched, differed = self._load(
            f"form {form}", (url, mine, values, 0, False)
        )
        self._save(f"form {form}", first, theirs, earlier, fetched + 1, differed or mine != theirs)
        if first == url or mine != theirs:
            return ""
        # The same page, with other values in its links: the server makes them up each time.
        for name, value in values.items():
            if earlier.get(name, value) != value:
                self._memo.set(f"minted {urls.split(url).host} {name}", "1")
        return str(first) if unstamped else ""

    def _observe_sequence(self, url: str, prints: Prints) -> bool:
        key = f"sequence {evidence.pattern(url)}"
        left, recent = self._load(key, (0, []))
        if prints.undated in recent:
            self._save(key, min(left, PATIENCE[prints.sequence]) - 1, recent)
            return True
        self._save(key, max(PATIENCE.values()), [prints.undated, *recent][:_REMEMBERED_PRINTS])
        return False

    def _observe_growth(self, url: str, prints: Prints) -> bool:
        # A loop shows as one page at many depths, or as very many copies of it at a few.
        depths, pages = self._count_depths(prints.unplaced, url)
        if depths > 12 or (depths >= 3 and pages > 200):
            return True
        depths, pages = self._count_depths(prints.outline, url)
        return depths > 40 or (depths >= 7 and pages > 500)

    def _count_depths(self, page_print: str, url: str) -> tuple[int, int]:
        depths, pages = self._load(f"growth {page_print}", ([], 0))
        depths = sorted({*depths, evidence.nesting(url)})
        self._save(f"growth {page_print}", depths, pages + 1)
        return len(depths), pages + 1

    def _load(self, key: str, default: tuple[Any, ...]) -> Any:
        value = self._memo.get(key)
        return json.loads(value) if value else default

    def _save(self, key: str, *values: object) -> None:
        self._memo.set(key, json.dumps(values))
