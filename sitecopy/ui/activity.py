"""What is happening to a copy now, from its status file and from the commands that we started."""

from __future__ import annotations

import json
import time
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sitecopy.ui.home import KeptCopy
from sitecopy.ui.tasks import Task, sentence


class Phase(StrEnum):
    STARTING = "Starting"
    RUNNING = "Copying"
    IMPORTING = "Importing"
    REPAIRING = "Repairing"
    PATCHING = "Mending by hand"
    DELETING = "Deleting"

    AT_REST = "At rest"
    CRASHED = "Stopped unexpectedly"
    UNMADE = "Could not start"
    MISSING = "Folder not found"


_BY_COMMAND = {
    "copy": Phase.STARTING,
    "update": Phase.STARTING,
    "import": Phase.IMPORTING,
    "patch": Phase.PATCHING,
}


@dataclass(frozen=True, slots=True)
class Activity:
    phase: Phase
    task: Task
    """The last one that may write to the copy."""
    error: str = ""
    is_disk_full: bool = False

    @property
    def is_busy(self) -> bool:
        return self.phase not in (Phase.AT_REST, Phase.CRASHED, Phase.UNMADE, Phase.MISSING)


def activity_of(copy: KeptCopy) -> Activity:
    task = copy.task("run")  # first, so that a run cannot end between the two looks
    status = _status(copy)
    is_of_task = bool(task.started) and status.get("pid") == task.pid
    says_running = status.get("state") == "running"
    if (deletion := copy.task("delete")).is_running:
        return Activity(Phase.DELETING, task)
    if task.is_running:
        phase = _BY_COMMAND.get(task.command, Phase.REPAIRING)
        return Activity(Phase.RUNNING if is_of_task and phase is Phase.STARTING else phase, task)
    if says_running and not is_of_task and _time(status, "valid_until") > time.time():
        return Activity(Phase.RUNNING, task)
    if not copy.store.is_dir():
        return Activity(Phase.MISSING if copy.is_added else Phase.UNMADE, task, task.error)
    if says_running:
        return Activity(Phase.CRASHED, task)
    last = max(task, deletion, key=lambda one: one.started)
    if last.error and last.started > _time(status, "updated"):
        return Activity(Phase.AT_REST, task, last.error)
    error = sentence(str(status["error"])) if status.get("error") else ""
    return Activity(Phase.AT_REST, task, error, status.get("stopped_by") == "min_free_space")


def _status(copy: KeptCopy) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        if isinstance(found := json.loads((copy.store / "status.json").read_bytes()), dict):
            return found
    return {}


def _time(status: dict[str, Any], name: str) -> float:
    value = status.get(name)
    return value if isinstance(value, float) else 0.0
