"""Logins from a netrc file.

The standard library's parser opens the file itself, so it stumbles on a byte order mark; some
versions also take a comment after a blank line for an error, and its messages quote passwords.
"""

from __future__ import annotations

import os
import re

from sitecopy.config import userfiles
from sitecopy.errors import Exit, SitecopyError

DEFAULT = "default"
"""The name of the entry for any machine."""

_STATEMENT = re.compile(
    r"""\s*+(?:
        \#[^\n]*
      | macdef\s(?:[^\n]|\n(?![ \t]*\n))*
      | (?P<default>default)(?!\S)
      | (?P<key>machine|login|user|password|account|port)\s++
        (?:"(?P<quoted>(?:[^"\\]|\\.)*)"|(?P<bare>(?:[^ \t\n\\]|\\.)+))
      | (?P<stray>\S)
    )""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)


def read() -> dict[str, tuple[str, str]]:
    """The user and password by host, from $NETRC or ~/.netrc."""
    path = os.environ.get("NETRC") or os.path.expanduser("~/.netrc")
    if os.path.isdir(path) or not os.access(path, os.R_OK):
        return {}
    return parse(userfiles.read_text(path, "netrc"), path)


def parse(text: str, path: str) -> dict[str, tuple[str, str]]:
    entries: dict[str, dict[str, str]] = {}
    entry: dict[str, str] | None = None
    for statement in _STATEMENT.finditer(text.rstrip()):
        key = (statement["key"] or "").lower()
        value = re.sub(r"\\(.)", r"\1", statement["quoted"] or statement["bare"] or "")
        if key == "machine" and re.search(r"\S\s+\S", value):
            # No-break spaces, as in text pasted from a web page, would make a line one host name.
            raise _malformed(text, statement, path)
        if key == "machine" or statement["default"]:
            entry = {}
            entries.setdefault(value.lower() if key else DEFAULT, entry)  # the first one counts
        elif key and entry is not None:
            entry["login" if key == "user" else key] = value
        elif key or statement["stray"]:
            raise _malformed(text, statement, path)
    return {host: (e.get("login", ""), e.get("password", "")) for host, e in entries.items()}


def _malformed(text: str, statement: re.Match[str], path: str) -> SitecopyError:
    line = text.count("\n", 0, statement.end()) + 1
    return SitecopyError(
        f"{path}, line {line}: expected `machine HOST login USER password PASSWORD`, with ordinary "
        "spaces between the words and quotes around a value that has spaces; mend it or set "
        "netrc=false",
        Exit.USAGE,
    )
