"""Runs a command for the interface: python -m sitecopy.cli.detached DIRECTORY COMMAND ...

It holds a lock in the directory while it lives, and leaves its exit code there. So an interface
that is started later can tell what has become of it.
"""

from __future__ import annotations

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from sitecopy.cli.main import main
from sitecopy.util import atomic


def run() -> None:
    directory = Path(sys.argv.pop(1))
    # A shell has its background jobs ignore this, and their children inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with FileLock(directory / "lock"):
        atomic.write(directory / "pid", str(os.getpid()).encode())
        try:
            main()
        except SystemExit as ending:
            with suppress(OSError):
                sys.stdout.flush()
                code = int(ending.code) if isinstance(ending.code, int) else 1
                atomic.write(directory / "code", str(code).encode())


if __name__ == "__main__":
    run()
