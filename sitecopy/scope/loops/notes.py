"""What the guards have learnt in this run, kept in the frontier's memo."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Generic, TypeVar

from sitecopy.frontier.base import Memo
from sitecopy.site.refusal import Refusal

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

RULE = "traps"

Holds = Callable[[str], bool]
"""Whether the copy has a file for a URL."""

_Note = TypeVar("_Note", bound="DataclassInstance")


def cut(reason: str, same_as: str = "") -> Refusal:
    return Refusal(RULE, reason, "past_traps=1000", same_as=same_as)


class Notes(Generic[_Note]):
    """Frozen dataclasses of one kind, by key. Their fields are plain values, or tuples of them."""

    def __init__(self, memo: Memo, topic: str, kind: type[_Note]) -> None:
        self._memo = memo
        self._topic = topic
        self._kind = kind

    def get(self, key: str) -> _Note:
        """A note that was never made has its fields' defaults."""
        text = self._memo.get(f"{self._topic} {key}")
        if not text:
            return self._kind()
        fields = json.loads(text).items()
        return self._kind(**{k: tuple(v) if isinstance(v, list) else v for k, v in fields})

    def put(self, key: str, note: _Note) -> None:
        self._memo.set(f"{self._topic} {key}", json.dumps(vars(note)))


class AliasLeads:
    """Pages that look alike may still lead to different things, which only fetching those shows."""

    def __init__(self, memo: Memo, topic: str) -> None:
        self._memo = memo
        self._topic = topic

    def watch(self, links: Iterable[str], loop: str) -> None:
        for link in links:
            self._memo.set(f"{self._topic} {link}", loop)

    def news_for(self, url: str, content: str) -> str:
        """The loop that led to `url`, if it has not led to such content before."""
        loop = self._memo.get_cached(f"{self._topic} {url}")
        key = f"{self._topic}-found {loop} {content}"
        if not loop or self._memo.get(key):
            return ""
        self._memo.set(key, "1")
        return loop
