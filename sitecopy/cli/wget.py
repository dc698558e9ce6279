"""sitecopy wget: wget's flags and defaults over the same engine. docs/wget.md has the rest."""

from __future__ import annotations

import argparse
import os
import re
import sys
from typing import Any

from sitecopy import __version__
from sitecopy.cli import copy, flags
from sitecopy.cli.flags import Setter, add_flag, assign, constant
from sitecopy.cli.parser import Parser
from sitecopy.config import option_values, userfiles
from sitecopy.config.configure import read_values
from sitecopy.config.options import SPECS
from sitecopy.errors import Exit, SitecopyError
from sitecopy.util.paths import file_to_write

_ALIASES = {
    "input_file": ["-i"],
    "out": ["-P", "--directory-prefix"],
    "recursive": ["-r"],
    "level": ["-l"],
    "no_parent": ["-np"],
    "page_requisites": ["-p"],
    "span_hosts": ["-H"],
    "domains": ["-D"],
    "include_directories": ["-I"],
    "exclude_directories": ["-X"],
    "accept": ["-A"],
    "reject": ["-R"],
    "relative": ["-L"],
    "convert_links": ["-k"],
    "backup_converted": ["-K"],
    "adjust_extension": ["-E", "--html-extension"],
    "no_host_directories": ["-nH"],
    "no_directories": ["-nd"],
    "force_directories": ["-x"],
    "timestamping": ["-N"],
    "no_clobber": ["-nc"],
    "wait": ["-w"],
    "quota": ["-Q"],
    "timeout": ["-T", "--read-timeout", "--connect-timeout", "--dns-timeout"],
    "tries": ["-t"],
    "user_agent": ["-U"],
    "user": ["--http-user", "--ftp-user"],
    "password": ["--http-password", "--ftp-password"],
    "output_document": ["-O"],
    "quiet": ["-q"],
    "verbose": ["-v"],
}
# wgetrc commands that are not named like an option.
_COMMANDS = {
    "dirprefix": "out",
    "reclevel": "level",
    "htmlextension": "adjust_extension",
    "relativeonly": "relative",
    "input": "input_file",
    "dirstruct": "force_directories",
    "httpuser": "user",
    "ftpuser": "user",
    "httppassword": "password",
    "ftppassword": "password",
    "httpproxy": "proxy",
    "httpsproxy": "proxy",
    "readtimeout": "timeout",
} | {name.replace("_", ""): name for name in SPECS}
_NEGATED = {
    "useproxy": "no_proxy",
    "checkcertificate": "no_check_certificate",
    "addhostdir": "no_host_directories",
}
_MIRROR = constant(recursive=True, timestamping=True, level=0)
_LOG = "log settings"


def _log(**settings: object) -> Setter:
    def set_log(values: dict[str, Any], path: str) -> None:
        values.setdefault(_LOG, {}).update(settings, **({"LOG_FILE": path} if path else {}))

    return set_log


def _no(values: dict[str, Any], letters: str) -> None:
    """-n takes letters, so that it can end a cluster such as -mkEpnp."""
    for letter in letters:
        name = next((name for name, short in _ALIASES.items() if f"-n{letter}" in short), None)
        if name is None and letter != "v":
            raise SitecopyError(f"unsupported option -n{letter}", Exit.USAGE)
        values.update({name: True} if name else {"verbose": False})


def _execute(values: dict[str, Any], command: str) -> None:
    """One line of a wgetrc."""
    given, equals, value = (part.strip() for part in command.partition("="))
    name = re.sub("[-_]", "", given.lower())
    if not equals or not (name in _COMMANDS or name in _NEGATED or name in ("mirror", "continue")):
        raise SitecopyError(f"unsupported wgetrc command {given!r}", Exit.USAGE)
    if name in _NEGATED:
        values[_NEGATED[name]] = not _is_yes(given, value)
    elif name == "noproxy":
        os.environ["no_proxy"] = value
    elif name in _COMMANDS:
        assign(_COMMANDS[name])(values, value)
    elif name == "mirror" and _is_yes(given, value):
        _MIRROR(values, "")


def _is_yes(command: str, value: str) -> bool:
    try:
        return option_values.flag(value)
    except ValueError:
        message = f"bad value {value!r} for {command}: expected on or off"
        raise SitecopyError(message, Exit.USAGE) from None


def add_arguments(parser: Parser) -> None:
    parser.usage = "%(prog)s [wget's flags] URL..."
    parser.add_argument("urls", nargs="*", metavar="URL")
    parser.add_argument("-V", "--version", action="version", version=f"sitecopy {__version__}")
    parser.add_argument("--config", metavar="FILE", help="read this in place of ~/.wgetrc")
    parser.add_argument("--no-config", action="store_true", help="read no wgetrc")
    for names, setter, metavar, text in (
        (["-m", "--mirror"], _MIRROR, None, "the same as -r -N -l inf"),
        (["-e", "--execute"], _execute, "COMMAND", "a wgetrc command, such as robots=off"),
        (["-c", "--continue"], constant(), None, "accepted; cut downloads are always resumed"),
        (["-nv"], constant(verbose=False), None, "log only failures and the summary"),
        (["-n"], _no, "LETTERS", argparse.SUPPRESS),
        (["-d", "--debug"], _log(LOG_LEVEL="DEBUG"), None, "log everything"),
        (["-o", "--output-file"], _log(LOG_FILE_APPEND=False), "FILE", "log to FILE"),
        (["-a", "--append-output"], _log(LOG_FILE_APPEND=True), "FILE", "add the log to FILE"),
    ):
        add_flag(parser, names, setter, metavar, text)
    flags.add_options(parser, wget=True, aliases=_ALIASES, without=("layout", "output_root"))


def _configuration(arguments: argparse.Namespace) -> dict[str, Any]:
    path = arguments.config or os.environ.get("WGETRC")
    if not path and os.path.isfile(usual := os.path.expanduser("~/.wgetrc")):
        path = usual
    values: dict[str, Any] = {}
    if path and not arguments.no_config:
        for number, line in enumerate(userfiles.read_text(path, "wgetrc").split("\n"), 1):
            if not line.strip() or line.lstrip().startswith("#"):
                continue
            try:
                _execute(values, line)
            except SitecopyError as error:
                # The file is shared with wget, which knows more commands than we do.
                print(f"sitecopy: {path}, line {number}: ignored: {error}", file=sys.stderr)
            read_values(values, f" ({path}, line {number})")
    return values


def run(arguments: argparse.Namespace) -> int:
    defaults = {n: s.wget_default for n, s in SPECS.items() if s.wget_default != s.default}
    values: dict[str, Any] = defaults | _configuration(arguments) | copy.with_urls(arguments)
    log = values.pop(_LOG, {})

    def is_on(name: str) -> bool:
        return str(values.get(name)).lower() in option_values.TRUE

    if is_on("no_clobber") and is_on("timestamping"):
        raise SitecopyError("-N (--timestamping) and -nc (--no-clobber) cannot go together")
    document = values.get("output_document")
    if is_on("no_clobber") and document and document != "-" and os.path.exists(document):
        raise SitecopyError(f"{document} is there already; not retrieving it (-nc)")
    if is_on("convert_links") and document:
        raise SitecopyError("-k (--convert-links) needs a folder of files, and -O writes one file")
    if log_file := log.get("LOG_FILE"):
        file_to_write(log_file, "-o or -a")
    return copy.crawl(values, log)
