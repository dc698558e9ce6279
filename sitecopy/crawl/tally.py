"""Running counts, for the progress display and the limits."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

_SCRIPT_BUILT_LISTED = 5


@dataclass(slots=True)
class Tally:
    started: float = field(default_factory=time.monotonic)
    done: int = 0
    failed: int = 0
    transferred: int = 0
    script_built: list[str] = field(default_factory=list)
    """The first few pages that seem to need a browser."""
    script_built_count: int = 0

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    def note_script_built(self, url: str) -> None:
        self.script_built_count += 1
        if len(self.script_built) < _SCRIPT_BUILT_LISTED:
            self.script_built.append(url)
