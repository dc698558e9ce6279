"""One URL a line, each with an optional local name, or with a title after a mark such as |."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from itertools import islice

from sitecopy.config.url_lists.entries import FILE_NAME, WEB_URL, ListEntry, ListError
from sitecopy.web import limits

_ENDS_A_URL = re.compile(r"/\Z|\.[A-Za-z][A-Za-z0-9]{0,7}\Z|\A([^/]*//)?[^/]*\Z")
_TITLED = re.compile(r"([^\s\"]+)\s+(?:[-|–—:·•»]|::|--|[-=]>)(?:\s+(.*))?")
_LAST_WORD = re.compile(r"([,;|])([^\W\d_]+)[:!?]?\Z")


def entries(lines: Sequence[str], skip: int = 0) -> list[ListEntry]:
    """Without blank lines, comments and the first `skip` lines."""
    rows = []
    for number, line in enumerate(lines[skip:], skip + 1):
        line = line.strip().strip(",;\u200b").strip()
        if not line or line.startswith("#") or re.fullmatch('"?sep=.?"?', line, re.IGNORECASE):
            continue
        if titled := _TITLED.fullmatch(line):
            # A tab without a title has its own address for one.
            url, title = titled[1], titled[2] or ""
            line, name = f"{url}\t{title}", title if WEB_URL.match(title) and title != url else ""
        else:
            url, name = _columns(line)
        if url and not url.startswith("#"):
            rows.append((number, line, url, name))
    separators = {line[len(url)] for _, line, url, name in rows if name}
    for number, line, url, name in rows:
        if WEB_URL.match(name):
            raise ListError(f"{line!r} has two URLs; give each a line of its own", number)
        if "\t" not in line and not line.startswith('"'):
            _check_end(number, url, name, separators)
    return [ListEntry(f"line {number}", url, name) for number, _, url, name in rows]


def _check_end(number: int, url: str, name: str, separators: set[str]) -> None:
    """In `/post,My first post` the comma may be the URL's own, or begin a title."""
    last = _LAST_WORD.search(url[-200:])
    if last is None or FILE_NAME.fullmatch(name):
        return
    if name or (last[1] in separators and last[2][0].isupper()):
        raise ListError(
            f"cannot tell whether {last[0]!r} is part of the URL {url!r}. If it is, put the URL "
            f"in double quotes; if not, begin the file with a header, such as URL{last[1]}Title",
            number,
        )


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
        return bool(FILE_NAME.fullmatch(after)) and not re.match(r"\d+ ", after)
    if _ENDS_A_URL.search(before):
        return True
    in_a_list = re.search("[,;]", before) or ("/" in after and before[-1].isdigit())
    return bool(FILE_NAME.fullmatch(after)) and not in_a_list
