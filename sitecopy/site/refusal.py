"""The one reason that `why`, the log and the report all print."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Refusal:
    rule: str
    reason: str
    remedy: str = ""
    """The option that would let the URL in."""
    same_as: str = ""
    """A URL that the copy holds and that this one is another name for."""


class Refused(Exception):
    """Ends a request that a rule does not allow."""

    def __init__(self, refusal: Refusal) -> None:
        super().__init__(refusal.reason)
        self.refusal = refusal
