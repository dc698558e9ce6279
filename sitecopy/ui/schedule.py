"""When a copy is updated by itself, for as long as the interface runs."""

from __future__ import annotations

import json
import shlex
import sys
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime

from cronsim import CronSim

from sitecopy.errors import SitecopyError
from sitecopy.ui.activity import Phase, activity_of
from sitecopy.ui.home import Home, KeptCopy
from sitecopy.ui.invocation import Invocation
from sitecopy.util import atomic

_DAYS = {"daily": "* * *", "weekly": "* * 0", "monthly": "1 * *"}
_NAME = "schedule.json"


@dataclass(frozen=True, slots=True)
class Schedule:
    every: str
    hour: int
    since: float
    """When it was set, or last started a run."""

    def __post_init__(self) -> None:
        if self.every not in _DAYS or self.hour not in range(24):
            raise ValueError(self)

    @property
    def expression(self) -> str:
        return f"0 {self.hour} {_DAYS[self.every]}"

    @property
    def due(self) -> float:
        """In the past, if the interface was closed then."""
        return next(CronSim(self.expression, datetime.fromtimestamp(self.since))).timestamp()

    def cron_line(self, copy: KeptCopy) -> str:
        words = [sys.executable, "-m", "sitecopy", "update", str(copy.folder), "--quiet"]
        return f"{self.expression} {shlex.join(words)}".replace("%", r"\%")  # a line end to cron


def schedule_of(copy: KeptCopy) -> Schedule | None:
    with suppress(OSError, ValueError, TypeError):
        return Schedule(**json.loads((copy.notes / _NAME).read_bytes()))
    return None


def set_schedule(copy: KeptCopy, schedule: Schedule | None) -> None:
    if schedule is None:
        (copy.notes / _NAME).unlink(missing_ok=True)
    else:
        copy.notes.mkdir(exist_ok=True)
        atomic.write(copy.notes / _NAME, json.dumps(asdict(schedule)).encode())


def start_next(home: Home) -> None:
    """Start one update that is due. Many that were missed must not all begin at once."""
    for copy in home.copies():
        schedule = schedule_of(copy)
        if schedule is None or schedule.due > time.time():
            continue
        if activity_of(copy).phase in (Phase.AT_REST, Phase.CRASHED):
            with suppress(OSError, SitecopyError):
                set_schedule(copy, replace(schedule, since=time.time()))
                copy.task("run").start(Invocation.of("update", copy.folder))
                return
