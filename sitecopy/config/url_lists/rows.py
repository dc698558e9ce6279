"""The rows of a table as spreadsheets save it, and where its header is."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from sitecopy.config.url_lists import titles
from sitecopy.config.url_lists.entries import WEB_URL, ListError
from sitecopy.config.url_lists.titles import Rank

_DELIMITERS = "\t,;|"
_ROWS_SAMPLED = 100
_MOST_URLS_ABOVE_HEADER = 2
_DECLARATION = re.compile(r'"?sep=(.)"?[\t,; ]*', re.IGNORECASE)
_HYPERLINK = re.compile(r'=HYPERLINK\(\s*"([^"]*)".*\)', re.IGNORECASE | re.DOTALL)
_HOST = re.compile(
    r"(?://)?(?:[^\s/@:]+:[^\s/@]*@)?"
    r"(?:(?:[\w-]+\.)+[^\W\d_][\w-]+\.?|\d+(?:\.\d+){3}|localhost|\[[\da-f:.]+\]|[a-z][\w-]*(?=:\d))"
    r"(?::\d+)?(?:[/?#\s,;]|\Z)",
    re.IGNORECASE,
)


def is_url(cell: str) -> bool:
    """With a scheme or without."""
    return bool(WEB_URL.match(cell) or _HOST.match(cell[:500]))


@dataclass(frozen=True, slots=True)
class TableRow:
    line: int
    last_line: int
    cells: tuple[str, ...]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def has_url(self) -> bool:
        return any(map(is_url, self.cells))

    @property
    def rank(self) -> Rank:
        return max(map(titles.rank, self.cells))


@dataclass(frozen=True, slots=True)
class Shape:
    delimiter: str
    header: TableRow | None
    fit: tuple[bool, Rank, int]
    """The greater, the likelier that this is the file's delimiter."""


def read(lines: Sequence[str], delimiter: str, skip: int = 0) -> Iterator[TableRow]:
    """Without empty rows, comments and the first `skip` lines."""
    is_comment = _comment_pattern(lines, delimiter).match
    source = [line + "\n" for line in (*lines[skip:], "")]
    done = 0
    # Only between two rows is a line a comment; and then a quote in it opens no cell.
    uncommented = (
        "\n" if n == done and is_comment(line) else line for n, line in enumerate(source)
    )
    reader = csv.reader(uncommented, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if reader.line_num > done + 1:  # a stray quote would swallow the rows after it
                record = source[done : reader.line_num]
                list(csv.reader(record, delimiter=delimiter, skipinitialspace=True, strict=True))
            row = TableRow(skip + done + 1, skip + reader.line_num, tuple(map(_clean, cells)))
            done = reader.line_num
            if row.filled:
                yield row
    except csv.Error:
        message = f'a quote in {source[done].strip()[:300]!r} is not closed; close it with "'
        raise ListError(message, skip + done + 1) from None


def _comment_pattern(lines: Sequence[str], delimiter: str) -> re.Pattern[str]:
    """A column may be titled "#", and a title before a URL may begin with one."""
    mark = re.escape(delimiter)
    first = next(filter(re.compile(rf"\s*(?:[^#\s]|#{mark})").match, lines), "")
    is_plain = is_url(first.lstrip('" \t'))
    row = "" if is_plain else rf'(?!\s*\w+://)(?:.*{mark} *(?:"|\w+://))|'
    return re.compile(rf'\s*(?:#(?!{row}{mark})|"?sep=.?"?\W*$)', re.IGNORECASE)


def _clean(cell: str) -> str:
    cell = cell.strip().strip("\u200b")
    return formula[1] if (formula := _HYPERLINK.fullmatch(cell)) else cell


def shape_of(lines: Sequence[str]) -> Shape | None:
    """None for a plain list."""
    top = lines[: 10 * _ROWS_SAMPLED]
    declared = _DECLARATION.fullmatch(next((line for line in top if line.strip()), ""))
    delimiters = declared[1] if declared and declared[1] != '"' else _DELIMITERS
    shapes = filter(None, (_shape(top, delimiter) for delimiter in delimiters))
    return max(shapes, key=lambda shape: shape.fit, default=None)


def _shape(lines: Sequence[str], delimiter: str) -> Shape | None:
    rows: list[TableRow] = []
    with suppress(ListError):  # it is reported when the table is read, if this is one
        rows.extend(islice(read(lines, delimiter), _ROWS_SAMPLED))
    header = _titled_header(rows) or _other_header(rows)
    data = [row for row in rows if row.has_url and row.line > (header.line if header else 0)]
    if header:
        alike = sum(len(row.cells) == len(header.cells) for row in data)
        return Shape(delimiter, header, (len(header.cells) > 1, header.rank, alike))
    # With no header, only URLs in a later column tell a table from a plain list.
    if data and not WEB_URL.search(data[0].filled[0]) and any(map(WEB_URL.match, data[0].cells)):
        return None if is_url(data[0].filled[0]) else Shape(delimiter, None, (True, Rank.NONE, 0))
    return None


def _titled_header(rows: Sequence[TableRow]) -> TableRow | None:
    """The row above the URLs that has a title such as "URL". A heading may name the site."""
    header, urls_above = None, 0
    for row in rows:
        if row.has_url or any(map(WEB_URL.search, row.cells)):
            urls_above += 1
            has_begun = is_url(row.filled[0]) or (header and len(header.filled) > 1)
            if has_begun or urls_above > _MOST_URLS_ABOVE_HEADER:
                break
            continue
        is_titled = row.rank and (row.filled[1:] or not (urls_above or "/" in row.filled[0]))
        # Below a header may come a row that has no URL, such as "Useful links,,".
        is_better = not header or len(row.filled) >= len(header.filled) or row.rank > header.rank
        if is_titled and is_better:
            header = row
    return header


def _other_header(rows: Sequence[TableRow]) -> TableRow | None:
    """Whatever its titles, a row of words directly above the URLs and as wide as theirs."""
    first = next((number for number, row in enumerate(rows) if row.has_url), 0)
    if not first:
        return None
    above = rows[first - 1]
    is_words = len(above.filled) > 1 and not re.search("[/:]", above.cells[0])
    return above if is_words and len(above.cells) == len(rows[first].cells) else None
