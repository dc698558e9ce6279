"""wgetrc files, and the commands in them, which -e takes too."""

from __future__ import annotations

import os
import re

from sitecopy.cli.wget import setters
from sitecopy.cli.wget.command_line import SPELLINGS
from sitecopy.cli.wget.model import Call, Flag, Spelling
from sitecopy.cli.wget.table import FLAGS
from sitecopy.config import userfiles
from sitecopy.config.configure import read_values
from sitecopy.config.options import SPECS
from sitecopy.errors import Exit, SitecopyError
from sitecopy.util.text import warn

_SYSTEM_FILE = "/etc/wgetrc"
_VARIABLES = ("http_proxy", "https_proxy", "ftp_proxy", "no_proxy")


def _key(name: str) -> str:
    return re.sub("[-_]", "", name.lower())


_COMMANDS = {
    **{_key(name): Spelling(Flag((), setters.option(name), "VALUE")) for name in SPECS},
    **{_key(name): spelling for name, spelling in SPELLINGS.items() if name.startswith("--")},
    **{_key(name): Spelling(flag) for flag in FLAGS for name in flag.commands},
    **{_key(name): Spelling(Flag((), setters.environment(name), "VALUE")) for name in _VARIABLES},
    "alwaysrest": SPELLINGS["--continue"],
    "addhostdir": SPELLINGS["--host-directories"],
}
for _name in ("help", "nohelp", "version", "noversion", "config", "execute"):
    del _COMMANDS[_name]


def execute(call: Call, command: str) -> None:
    name, equals, value = (part.strip() for part in command.partition("="))
    spelling = _COMMANDS.get(_key(name))
    if not equals or spelling is None:
        raise SitecopyError(f"unsupported wgetrc command {name!r}", Exit.USAGE)
    try:
        value = spelling.value(value)
    except ValueError:
        message = f"bad value {value!r} for {name}: expected on or off"
        raise SitecopyError(message, Exit.USAGE) from None
    spelling.flag.apply(call, value)


def read_files(call: Call, chosen: str) -> None:
    """The file that --config names, or else the system's and then the user's."""
    for path in [chosen] if chosen else _usual_files():
        for number, line in enumerate(userfiles.read_text(path, "wgetrc").split("\n"), 1):
            if line.strip() and not line.lstrip().startswith("#"):
                _read_line(call, line, f"{path}, line {number}")


def _usual_files() -> list[str]:
    """The system's and the user's wgetrc. One that a variable names must be there."""
    usual = {"SYSTEM_WGETRC": _SYSTEM_FILE, "WGETRC": os.path.expanduser("~/.wgetrc")}
    return [
        os.environ.get(variable) or path
        for variable, path in usual.items()
        if os.environ.get(variable) or (os.path.isfile(path) and os.access(path, os.R_OK))
    ]


def _read_line(call: Call, line: str, where: str) -> None:
    name, equals, _ = (part.strip() for part in line.partition("="))
    if not equals or _key(name) not in _COMMANDS:
        # The file is shared with wget, and a newer one may know more commands than we do.
        warn(f"{where}: ignored: unsupported wgetrc command {name!r}")
        return
    try:
        execute(call, line)
    except SitecopyError as error:
        raise SitecopyError(f"{error} ({where})", error.code) from None
    read_values(call.values, f" ({where})")
