"""A job's state for programs to read. Scrapyd calls even a crashed job finished."""

from __future__ import annotations

import json
import logging
import os
import re
import socket
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

from sitecopy.util import atomic
from sitecopy.util.paths import user_path

logger = logging.getLogger("sitecopy")

_FAILURES = {0: "", 126: "the program cannot be run", 127: "the program was not found"}
_BEAT_SECONDS = 2.0
_VALID_SECONDS = 10.0


class Status:
    """A killed job cannot say so. Its "running" therefore carries a time, `valid_until`.

    A thread renews that time, so that it holds however long the crawl is busy with one thing.
    """

    def __init__(self, output_root: str, job: str) -> None:
        self._facts: dict[str, object] = {
            "state": "running",
            "job": job or None,
            "host": socket.gethostname(),
            "pid": os.getpid(),
            "started": time.time(),
            **dict.fromkeys(("out", "run", "exit_code", "stopped_by", "error", "totals")),
            "complete": False,
            "changed": None,
            "gaps": None,
            "profiles": None,
            "patterns": None,
            "web_archive": None,
        }
        name = re.sub(r"[^\w.-]", "_", job)
        self.paths: list[Path] = []
        if job:
            root = user_path(output_root, "output_root")
            self.paths.append(root / ".jobs" / f"{name}.json")
        self._writing = threading.Lock()
        self._ended = threading.Event()
        self.write()
        threading.Thread(target=self._beat, name="status", daemon=True).start()

    def write(self, **facts: object) -> None:
        with self._writing:
            if self._ended.is_set() and not facts:
                return  # by now the folder may be another job's
            self._facts |= facts
            if self._facts["state"] != "running":
                self._ended.set()
            now = time.time()
            valid_until = None if self._ended.is_set() else now + _VALID_SECONDS
            self._facts |= {"updated": now, "valid_until": valid_until}
            data = json.dumps(self._facts, indent=1)
            for path in self.paths:
                with suppress(OSError):  # a full disk is reported by what it keeps from being saved
                    path.parent.mkdir(parents=True, exist_ok=True)
                    atomic.write(path, data.encode())

    def hand_over(self, command: str) -> bool:
        """Run `on_finish`, if any. False if it fails, which is logged.

        The shell is given the user's own words alone. What came from the site is on the input.
        """
        if not command:
            return True
        data = json.dumps(self._facts).encode() + b"\n"
        try:
            code = subprocess.run(command, shell=True, input=data).returncode
            problem = _FAILURES.get(code, f"the command ended with exit code {code}")
        except OSError as error:
            problem = f"the command could not be started: {error.strerror}"
        if problem:
            logger.error("on_finish: %s", problem)
        return not problem

    def _beat(self) -> None:
        while not self._ended.wait(_BEAT_SECONDS):
            self.write()
