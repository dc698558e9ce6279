"""Finds the subcommand and runs it. Only that one's module is imported, to start quickly."""

from __future__ import annotations

import os
import sqlite3
import sys
from importlib import import_module
from typing import NoReturn

from sitecopy import __version__
from sitecopy.cli.parser import Parser
from sitecopy.errors import Exit, SitecopyError, without_logins
from sitecopy.util.text import suggestion, warn

# Each is a module of this package with `add_arguments(parser)` and `run(arguments) -> int`.
COMMANDS = {
    "ui": "Do it all in the browser, with no flags",
    "copy": "Copy a site into a folder",
    "update": "Bring a copy up to date, with the options that it was made with",
    "patch": "Mend a copy by hand: what loads while you browse the site joins it",
    "wget": "The same crawl with wget's flags, defaults and file tree",
    "steer": "Watch a running crawl; skip, exclude, slow down, pause or stop",
    "login": "Log in with a browser, and save the session for a crawl",
    "list": "List the URLs of a copy and their files",
    "why": "Say why a URL is, or is not, in a copy",
    "rebuild": "Write the folder again from the store, with no network",
    "verify": "Check a copy's hashes and links, and try it in a browser; or check a WACZ",
    "serve": "Replay a copy on loopback, as its server sent it",
    "search": "Find the pages of a copy that hold some words",
    "publish": "Write a copy as a site for a static host, under its old addresses",
    "report": "Open the report on the last run",
    "runs": "List the runs of a copy",
    "diff": "Show what changed between two runs",
    "restore": "Write the site as it was after an earlier run",
    "export": "Write a run as a WARC, WACZ, zip, ZIM, Markdown or single HTML file",
    "import": "Make a copy from WARC or WACZ files, an HTTrack project or a folder",
    "prune": "Free the space of older runs",
    "delete": "Delete a copy, but not the files that you added or changed",
    "recover": "Make a copy usable again after damage to its catalog",
    "merge": "Make one copy of the shards that several workers wrote",
}


def _usage() -> str:
    rows = "".join(f"  {name:9}{summary}\n" for name, summary in COMMANDS.items())
    return (
        "usage: sitecopy COMMAND ...\n\n"
        "Copy a website into a folder that opens from disk.\n\n"
        f"commands:\n{rows}\n"
        "Start with: sitecopy ui, or sitecopy copy https://example.org/docs/\n"
        "For a command's options: sitecopy COMMAND --help"
    )


def dispatch(argv: list[str]) -> int:
    if not argv or argv[0] in ("-h", "--help", "help"):
        print(_usage(), file=sys.stdout if argv else sys.stderr)
        return Exit.OK if argv else Exit.USAGE
    name = argv[0]
    if name in ("-V", "--version"):
        print(f"sitecopy {__version__}")
        return Exit.OK
    if name not in COMMANDS:
        hint = (
            f"; did you mean: sitecopy copy {name}" if "." in name else suggestion(name, COMMANDS)
        )
        raise SitecopyError(f"unknown command {name}{hint}", Exit.USAGE)
    command = import_module(f"sitecopy.cli.{name}")
    parser = Parser(prog=f"sitecopy {name}", description=COMMANDS[name] + ".")
    command.add_arguments(parser)
    return int(command.run(parser.parse(argv[1:])))


def main() -> NoReturn:
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code = dispatch(sys.argv[1:])
        sys.stdout.flush()
    except SitecopyError as error:
        code = _fail(str(error), error.code)
    except KeyboardInterrupt:
        code = Exit.INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # the reader has had enough
        code = Exit.OK
    except sqlite3.Error as error:
        code = _fail(f"cannot use the catalog: {error}", Exit.FILE)
    except OSError as error:
        code = _fail(
            f"{error.filename}: {error.strerror}" if error.filename else str(error), Exit.FILE
        )
    sys.exit(code)


def _fail(message: str, code: Exit) -> Exit:
    warn(without_logins(message))
    return code
