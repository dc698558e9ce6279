"""Commands that run as processes of their own, so that they outlast the interface."""

from __future__ import annotations

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from sitecopy.errors import SitecopyError
from sitecopy.ui.invocation import Invocation
from sitecopy.ui.later import PATIENCE, until
from sitecopy.util import atomic

_RUNNER = "sitecopy.cli.detached"
_LOCK, _PID, _CODE = "lock", "pid", "code"
"""What that keeps in the task's directory."""
_TIME_TO_BEGIN = 60
_TAIL = 8192
_ERROR = re.compile(r"^(?:sitecopy: |[\d: -]+ ERROR )(.*)", re.MULTILINE)
_children: list[subprocess.Popen[bytes]] = []


class Task:
    """The last command that was run in one directory, which holds all that is known of it.

    `is_running` stays as it was found. A screen that saw a command both running and ended would
    show neither its result nor that it is waiting.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.started, self.shown, self.command = 0.0, "", ""
        with suppress(OSError, ValueError, LookupError, TypeError):
            facts = json.loads((directory / "task.json").read_bytes())
            self.shown, self.command = str(facts["shown"]), str(facts["command"])
            self.started = float(facts["started"])
        self.is_running = self._is_alive()

    def start(self, invocation: Invocation) -> Task:
        if self._is_alive():
            raise SitecopyError("That is under way already. Wait until it has ended.")
        if any("\0" in word for word in invocation.words):
            raise SitecopyError("What was typed has a zero byte in it.")
        directory = self.directory
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(0o700, parents=True)
        with (directory / "out").open("wb") as out, (directory / "err").open("wb") as err:
            facts = {"shown": invocation.shown, "command": invocation.words[0]}
            record = json.dumps(facts | {"started": time.time()}).encode()
            atomic.write(directory / "task.json", record)
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", _RUNNER, directory, *invocation.words],
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=err,
                env=os.environ | {"PYTHONIOENCODING": "utf-8"},
                start_new_session=True,
            )
        assert process.stdin is not None
        with suppress(BrokenPipeError), process.stdin:
            process.stdin.write("".join(f"{line}\n" for line in invocation.secrets).encode())
        _children[:] = [process, *(child for child in _children if child.poll() is None)]
        return Task(directory)

    async def after(self, seconds: float = PATIENCE) -> Task:
        """As it is when it has ended, or when that time has passed."""
        await until(lambda: not self._is_alive(), seconds)
        return Task(self.directory)

    def _is_alive(self) -> bool:
        if not self.started or (self.directory / _CODE).exists():
            return False
        if not self.pid:
            has_failed = bool(self._tail("err"))
            return not has_failed and time.time() < self.started + _TIME_TO_BEGIN
        try:
            with FileLock(self.directory / _LOCK, timeout=0):
                return False
        except Timeout:
            return True

    @property
    def pid(self) -> int | None:
        return self._number(_PID)

    @property
    def code(self) -> int | None:
        """None while it runs, and if it was killed."""
        return self._number(_CODE)

    @property
    def output(self) -> str:
        return self._tail("out").strip()

    @property
    def error(self) -> str:
        """Why it failed, as a sentence. Empty if it has not, or has only found gaps."""
        if not self.started or self.is_running or self.code == 0:
            return ""
        if said := _ERROR.findall(self._tail("err")):
            return sentence(said[-1])
        return "" if self.code is not None else "It was stopped before it could finish."

    def json(self) -> object:
        """What a command with --json has printed. None if it has failed."""
        with suppress(OSError, ValueError):
            return json.loads((self.directory / "out").read_bytes())
        return None

    def interrupt(self) -> None:
        """The lock proves that the number is still that of this task's process."""
        if self._is_alive() and (pid := self.pid):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGINT)

    def _number(self, name: str) -> int | None:
        with suppress(OSError, ValueError):
            return int((self.directory / name).read_text())
        return None

    def _tail(self, name: str) -> str:
        with suppress(OSError), (self.directory / name).open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
            return file.read().decode(errors="replace")
        return ""


def sentence(message: str) -> str:
    """One that begins with a name, such as an option's or a host's, keeps its spelling."""
    is_word = re.match(r"[a-z]+ ", message)
    text = message[:1].upper() + message[1:] if is_word else message
    return text if text.endswith((".", "?")) else f"{text}."
