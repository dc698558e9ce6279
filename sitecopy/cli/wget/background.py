"""-b: the command returns at once, and the crawl goes on with a log file."""

from __future__ import annotations

import os
import sys
from itertools import chain, count

from sitecopy.cli.wget.model import Call
from sitecopy.errors import Exit, SitecopyError
from sitecopy.util.paths import file_to_write
from sitecopy.util.text import say


def detach(call: Call) -> bool:
    """Forks. Gives True in the process that is to crawl."""
    if sys.platform == "win32":
        raise SitecopyError("cannot honour -b on Windows; use `start /b`", Exit.USAGE)
    log = call.settings.get("LOG_FILE")
    is_log_ours = not (log or call.is_on("quiet"))
    if is_log_ours:
        names = chain(["wget-log"], (f"wget-log.{number}" for number in count(1)))
        log = next(name for name in names if not os.path.lexists(name))
    path = file_to_write(log, "-b") if log else os.devnull
    # What would go to the terminal goes to the log, a failure to start too.
    with open(path, "a" if call.settings.get("LOG_FILE_APPEND") else "w") as file:
        if pid := os.fork():
            print(f"Continuing in background, pid {pid}.")
            if is_log_ours:
                say(f"Output will be written to '{log}'.")
            return False
        os.setsid()
        os.dup2(file.fileno(), sys.stderr.fileno())
    call.settings.pop("LOG_FILE", None)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), sys.stdout.fileno())
    return True
