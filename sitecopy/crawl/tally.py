"""Running counts, for the progress display and the limits."""

from __future__ import annotations

import time
from dataclasses import dataclass, field


@dataclass(slots=True)
class Tally:
    started: float = field(default_factory=time.monotonic)
    done: int = 0
    failed: int = 0
    transferred: int = 0

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started
