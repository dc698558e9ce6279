"""What the guards have learnt in this run, kept in the frontier's memo."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Generic, TypeVar

from sitecopy.frontier.base import Memo
from sitecopy.site.refusal import Refusal

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

RULE = "traps"
REMEDY = "past_traps=1000"
Holds = Callable[[str], bool]
"""Whether the copy has a file for a URL."""

_Note = TypeVar("_Note", bound="DataclassInstance")


def cut(reason: str, same_as: str = "") -> Refusal:
    return Refusal(RULE, reason, REMEDY, same_as=same_as)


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
