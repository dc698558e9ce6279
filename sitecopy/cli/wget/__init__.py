"""sitecopy wget: wget's flags and defaults over the same engine.

docs/reference/wget-and-httrack.md has the rest.
"""

from __future__ import annotations

import argparse
import os

from sitecopy.cli import copy
from sitecopy.cli.parser import Parser
from sitecopy.cli.wget import background, combining, command_line, passwords, usage, wgetrc
from sitecopy.cli.wget.model import ON, Call
from sitecopy.config.configure import read_values
from sitecopy.config.options import SPECS
from sitecopy.errors import Exit, SitecopyError
from sitecopy.util.paths import file_to_write
from sitecopy.util.text import warn


def add_arguments(parser: Parser) -> None:
    usage.describe_flags(parser)
    parser.own_reader = lambda argv: argparse.Namespace(
        line=command_line.read(argv, parser.error), print_help=parser.print_help
    )


def run(arguments: argparse.Namespace) -> int:
    line: command_line.CommandLine = arguments.line
    if line.last("help"):
        arguments.print_help()
        return Exit.OK
    if line.last("version"):
        print(usage.version())
        return Exit.OK
    call = prepare(line)
    passwords.ask(call)
    os.environ.update(call.environment)
    if call.noted.get("--background") == ON and not background.detach(call):
        return Exit.OK
    return copy.crawl(call.values, call.settings)


def prepare(line: command_line.CommandLine) -> Call:
    """What the wgetrc files and the command line ask for, checked."""
    call = Call()
    if line.last("no-config") != "on":
        wgetrc.read_files(call, line.last("config"))
    for flag, value in line.flags:
        apply = wgetrc.execute if "--execute" in flag.names else flag.apply
        apply(call, value)
    defaults = {n: s.wget_default for n, s in SPECS.items() if s.wget_default != s.default}
    call.values = values = defaults | call.values
    values.update(copy.starts(combining.start_urls(call, line.urls)))
    combining.combine(call)
    values["header"] = [*call.headers.values(), *call.values.get("header", ())]
    read_values(values)
    _check(call)
    return call


def _check(call: Call) -> None:
    for refusal in call.refusals.values():
        if not call.may_meet(refusal.where):
            continue
        message = f"cannot honour {refusal.flag}{refusal.where.value}: {refusal.reason}"
        if refusal.stops:
            raise SitecopyError(message, Exit.USAGE)
        warn(f"warning: {message}")
    if call.is_on("no_clobber") and call.is_on("timestamping"):
        raise SitecopyError("-N (--timestamping) and -nc (--no-clobber) cannot go together")
    document = call.values.get("output_document")
    if call.is_on("no_clobber") and document and document != "-" and os.path.exists(document):
        raise SitecopyError(f"{document} is there already; not retrieving it (-nc)")
    if call.is_on("convert_links") and document:
        raise SitecopyError("-k (--convert-links) needs a folder of files, and -O writes one file")
    if log_file := call.settings.get("LOG_FILE"):
        file_to_write(log_file, "-o or -a")
