"""Links to a part of a page, such as one post of a topic, and the pages that show those parts."""

from __future__ import annotations

from collections.abc import Callable

from sitecopy.frontier.base import Memo
from sitecopy.scope.profiles.in_force import Profiles


class Excerpts:
    """An excerpt leads only to a page that this run has seen to show it."""

    def __init__(self, profiles: Profiles, memo: Memo) -> None:
        self._profiles = profiles
        self._memo = memo

    def is_one(self, url: str) -> bool:
        return bool(self._profiles.excerpt_named(url))

    def note(self, page: str, source: Callable[[], str]) -> None:
        """The first page that shows an excerpt stands for it."""
        for name in self._shown(page, source):
            if not self._memo.get(f"excerpt {name}"):
                self._memo.set(f"excerpt {name}", page)

    def page_of(self, url: str) -> str:
        """The other URL under which the page is known, if the URL names an excerpt of one."""
        name = self._profiles.excerpt_named(url)
        page = name and self._memo.get(f"excerpt {name}")
        return "" if page == url else page

    def is_shown(self, url: str, page: str, source: str) -> bool:
        return self._profiles.excerpt_named(url) in self._shown(page, lambda: source)

    def _shown(self, page: str, source: Callable[[], str]) -> set[str]:
        installations = self._profiles.at(page)
        return {name for each in installations for name in each.excerpts_shown(page, source)}
