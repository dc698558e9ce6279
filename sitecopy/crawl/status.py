"""A job's state for programs to read. Scrapyd calls even a crashed job finished."""

from __future__ import annotations

import json
import os
import re
import time
from contextlib import suppress
from pathlib import Path

from sitecopy import atomic


class Status:
    def __init__(self, output_root: str, job: str) -> None:
        self._facts: dict[str, object] = {
            "state": "running",
            "job": job or None,
            "pid": os.getpid(),
            "started": time.time(),
            **dict.fromkeys(("out", "run", "exit_code", "stopped_by", "error", "totals")),
        }
        name = re.sub(r"[^\w.-]", "_", job)
        self.paths = [Path(output_root).expanduser() / ".jobs" / f"{name}.json"] if job else []

    def write(self, **facts: object) -> None:
        self._facts |= facts
        data = json.dumps(self._facts | {"updated": time.time()}, indent=1).encode()
        for path in self.paths:
            with suppress(OSError):  # a full disk is reported by what it keeps from being saved
                path.parent.mkdir(parents=True, exist_ok=True)
                atomic.write(path, data)
