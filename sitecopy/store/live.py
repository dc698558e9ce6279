"""The files through which another process watches and steers a running crawl.

The crawl holds a lock on one of them. The system drops that with the process, so what a killed
crawl or a stranger has left there shows no crawl, and the next run clears it away unread.
"""

from __future__ import annotations

import json
import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from sitecopy.errors import Exit, SitecopyError
from sitecopy.store.catalog import find_store
from sitecopy.util import atomic

_DIRECTORY, _LOCK, _STATE, _WATCHED = "live", "lock", "state.json", "watched"
_ORDER, _RECEIPT = ".order", ".receipt"
_WATCHED_SECONDS = 10.0
_PATIENCE = 20.0
_DAMAGE = (OSError, ValueError, LookupError, TypeError, RuntimeError, SitecopyError)


class OrderKind(StrEnum):
    SKIP = "skip"
    EXCLUDE = "exclude"
    INCLUDE = "include"
    PACE = "pace"
    PAUSE = "pause"
    RESUME = "resume"
    STOP = "stop"


@dataclass(frozen=True, slots=True)
class CrawlOrder:
    kind: OrderKind
    subject: str = ""
    """A URL or a pattern."""
    pace: dict[str, str] | None = None
    """By option, its value as typed."""


@dataclass(frozen=True, slots=True)
class Receipt:
    """What came of an order."""

    sentence: str
    is_done: bool = True


class NotRunning(SitecopyError):
    def __init__(self, folder: Path) -> None:
        super().__init__(f"no crawl is running in {folder}", Exit.OTHER)


def watch(folder: Path) -> dict[str, Any] | None:
    """The state of the crawl that is running in `folder`, which learns that it is watched."""
    with suppress(*_DAMAGE):
        if directory := _of_running_crawl(folder):
            state = dict(_read(directory / _STATE)["state"])
            with suppress(OSError):  # another user may only look
                (directory / _WATCHED).touch()
            return state
    return None


def give(folder: Path, order: CrawlOrder) -> Receipt:
    """Waits until the crawl has carried the order out. Raises NotRunning."""
    try:
        directory = _of_running_crawl(folder)
        session = directory and _read(directory / _STATE)["session"]
    except _DAMAGE:
        directory = None
    if directory is None:
        raise NotRunning(folder)
    path = directory / f"{time.time_ns():020}-{secrets.token_hex(4)}{_ORDER}"
    receipt, end = path.with_suffix(_RECEIPT), time.monotonic() + _PATIENCE
    try:
        atomic.write(path, json.dumps({"session": session, **asdict(order)}).encode())
        while time.monotonic() < end:
            is_running = _is_locked(directory / _LOCK)
            if receipt.exists():
                return Receipt(**_read(receipt))
            if not is_running:
                raise NotRunning(folder)
            time.sleep(0.02)
        path.unlink()
    except FileNotFoundError:
        if not _is_locked(directory / _LOCK):
            raise NotRunning(folder) from None
        return Receipt("The crawl has taken the order, and is still carrying it out.")
    finally:
        for each in (path, receipt):
            each.unlink(missing_ok=True)
    return Receipt("the crawl is too busy to take an order; try again", is_done=False)


class LiveFiles:
    """The crawl's side. Only the holder of the store's lock may make one."""

    def __init__(self, store: Path) -> None:
        from filelock import FileLock

        self._directory = directory = store / _DIRECTORY
        self._session = secrets.token_hex(8)
        if directory.is_symlink() or not directory.is_dir():
            directory.unlink(missing_ok=True)
        else:
            shutil.rmtree(directory)
        directory.mkdir()
        self._lock = FileLock(directory / _LOCK, timeout=5, thread_local=False)
        self._lock.acquire()

    def is_watched(self) -> bool:
        with suppress(OSError):
            return time.time() - os.stat(self._directory / _WATCHED).st_mtime < _WATCHED_SECONDS
        return False

    def show(self, state: dict[str, Any]) -> None:
        self._write(_STATE, {"session": self._session, "state": state})

    def orders(self) -> Iterator[tuple[str, CrawlOrder]]:
        """Takes each in its turn, with the name for its receipt."""
        names: list[str] = []
        with suppress(OSError):
            names = sorted(name for name in os.listdir(self._directory) if name.endswith(_ORDER))
        for name in names:
            try:
                fields = _read(self._directory / name)
                (self._directory / name).unlink()
                order = CrawlOrder(
                    OrderKind(fields["kind"]), str(fields["subject"]), dict(fields["pace"] or {})
                )
                is_ours = fields["session"] == self._session
            except _DAMAGE:
                continue
            if is_ours:
                yield name.removesuffix(_ORDER), order

    def answer(self, name: str, receipt: Receipt) -> None:
        self._write(name + _RECEIPT, asdict(receipt))

    def close(self) -> None:
        """A receipt stays for whoever waits for it."""
        self._lock.release()
        with suppress(OSError):
            for name in (_STATE, _WATCHED, _LOCK):
                (self._directory / name).unlink(missing_ok=True)
            self._directory.rmdir()

    def _write(self, name: str, fields: dict[str, Any]) -> None:
        with suppress(OSError):  # a full disk is reported by what it keeps from being saved
            atomic.write(self._directory / name, json.dumps(fields).encode())


def _of_running_crawl(folder: Path) -> Path | None:
    store = find_store(Path(folder).expanduser().resolve())
    return store / _DIRECTORY if store and _is_locked(store / _DIRECTORY / _LOCK) else None


def _read(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes()))


def _is_locked(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            if sys.platform == "win32":
                file.read(1)  # which fails for the byte that is locked
            else:
                import fcntl

                # Shared, so that two who watch do not take each other for the crawl.
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, PermissionError if sys.platform == "win32" else BlockingIOError)
    return False
