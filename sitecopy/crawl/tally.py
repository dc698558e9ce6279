"""Running counts, for the progress display and the limits."""

from __future__ import annotations

from dataclasses import dataclass, field

from sitecopy.util.clock import CLOCK


@dataclass(slots=True)
class Tally:
    started: float = field(default_factory=CLOCK.now)
    done: int = 0
    failed: int = 0
    transferred: int = 0

    @property
    def elapsed(self) -> float:
        return CLOCK.now() - self.started
