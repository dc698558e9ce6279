"""Text files that people type or export: any common encoding, any line ending."""

from __future__ import annotations

import csv
import re
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sitecopy.errors import Exit, SitecopyError
from sitecopy.web import limits
from sitecopy.web.text import decode

_ENDS_A_URL = re.compile(r"/\Z|\.[A-Za-z][A-Za-z0-9]{0,7}\Z|\A([^/]*//)?[^/]*\Z")
_FILE_NAME = re.compile(r".+\.[A-Za-z][A-Za-z0-9]{0,7}")
_COLUMN_TITLE = re.compile(r"(urls?|links?|address|sep=)", re.IGNORECASE)


class ListEntry(NamedTuple):
    """One line of a list of URLs."""

    line_number: int
    url: str
    """As typed."""
    local_name: str
    """Empty if the line gives none."""


def read_bytes(path: str, option: str) -> bytes:
    try:
        return sys.stdin.buffer.read() if path == "-" else Path(path).expanduser().read_bytes()
    except OSError as error:
        raise SitecopyError(f"{option}: cannot read {path}: {error.strerror}", Exit.FILE) from None


def read_text(path: str, option: str) -> str:
    """The file's text, with every line ending as "\\n"."""
    text = decode(read_bytes(path, option))
    if "\0" in text:
        raise SitecopyError(
            f"{option}: {path} has zero bytes, as UTF-32 and UTF-16 without a byte order mark do; "
            "save it as UTF-8",
            Exit.USAGE,
        )
    return re.sub(r"\r\n?", "\n", text).rstrip("\x1a")


def url_list(text: str) -> Iterator[ListEntry]:
    """The entries, without blank lines, comments and a row of column titles."""
    first = True
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip().strip(",;\u200b").strip()
        if not line or line.startswith("#"):
            continue
        url, name = _columns(line)
        if url and not url.startswith("#") and not (first and _COLUMN_TITLE.fullmatch(url)):
            first = False
            yield ListEntry(number, url, name)


def _columns(line: str) -> tuple[str, str]:
    """The line's URL and its local name."""
    if len(line) > limits.URL_LENGTH:
        return line, ""
    if line.startswith('"'):
        after = re.match(r'"[^"]*" *([\t,;])', line)
        cells = next(
            csv.reader([line], delimiter=after[1] if after else " ", skipinitialspace=True)
        )
        return cells[0].strip(), cells[1].strip() if len(cells) > 1 else ""
    line = re.sub(r"\s+#.*", "", line)
    if quoted := re.fullmatch(r'(\S+?)[\s,;]+"(.*)"', line):
        return quoted[1], quoted[2]
    word = line.split(None, 1)[0]
    for separator in islice(re.finditer("[,;]", "" if "\t" in line else word), 8):
        url, name = line[: separator.start()], line[separator.end() :].split(separator[0])[0]
        if _is_local_name(url, name):
            return url, name.strip()
    return word.rstrip(",;"), line[len(word) :].strip().lstrip(",;").split("\t")[0].strip()


def _is_local_name(before: str, after: str) -> bool:
    """Commas and semicolons are legal in URLs: /w_3,c_4/b.png, /0,15,00.html, ?x=1,2."""
    if re.search("[=?&,;]", after):
        return False
    if "?" in before:
        return bool(_FILE_NAME.fullmatch(after)) and not re.match(r"\d+ ", after)
    if _ENDS_A_URL.search(before):
        return True
    in_a_list = re.search("[,;]", before) or ("/" in after and before[-1].isdigit())
    return bool(_FILE_NAME.fullmatch(after)) and not in_a_list
