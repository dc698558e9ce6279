"""CSV and TSV: one column holds the URLs, and one may hold local names."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sitecopy.config.url_lists import plain, rows, titles
from sitecopy.config.url_lists.entries import FILE_NAME, WEB_URL, ListEntry, ListError
from sitecopy.config.url_lists.rows import TableRow, is_url
from sitecopy.config.url_lists.titles import Rank

_BROWSERS_OWN = re.compile(
    r"(?:javascript|place|about|data|blob|file|mailto|tel|view-source|chrome|edge|brave|opera|"
    r"vivaldi|[a-z]+-extension):",
    re.IGNORECASE,
)


def entries(lines: Sequence[str]) -> list[ListEntry] | None:
    """None if the lines are a plain list."""
    shape = rows.shape_of(lines)
    if shape is None:
        return None
    header = shape.header
    if header and len(header.cells) == 1:
        return _titled_list(lines, header)
    data = list(rows.read(lines, shape.delimiter, header.last_line if header else 0))
    data = [row for row in data if not header or row.filled != header.filled]  # joined files
    if not data:
        return []
    column = _url_column(header, data)
    data = [row for row in data if _has_entry(row, column)]
    if shape.delimiter != "\t" and data:
        width = len((header or data[0]).cells)
        for row in data:
            _check_width(row, width, column, shape.delimiter)
    names = _name_column(header, data, column) if header else None
    return [
        ListEntry(f"line {row.line}", row.cell(column), "" if names is None else row.cell(names))
        for row in data
    ]


def _titled_list(lines: Sequence[str], header: TableRow) -> list[ListEntry]:
    """A plain list under a title, or columns that only spaces set apart."""
    found = plain.entries(lines, header.last_line)
    first, *others = header.cells[0].split(None, 1)
    found = [entry for entry in found if entry.url != first]
    if others and titles.rank(first) >= Rank.SYNONYM and not _is_for_names(others[0]):
        return [entry._replace(local_name="") for entry in found]
    return found


def _is_for_names(title: str) -> bool:
    return titles.is_local_name(title) or titles.may_be_local_name(title)


def _url_column(header: TableRow | None, data: Sequence[TableRow]) -> int:
    """By its title among those that hold URLs. A page's title can look like a host name."""
    top = header or data[0]
    columns = range(len(top.cells))
    ranks = [titles.rank(title) if header else Rank.NONE for title in top.cells]
    found = [
        column
        for column in columns
        if any(WEB_URL.match(row.cell(column)) for row in data)
        or (ranks[column] >= Rank.PART and any(is_url(row.cell(column)) for row in data))
    ]
    found = found or [column for column in columns if any(is_url(r.cell(column)) for r in data)]
    found = found or list(columns)
    best = max(ranks[column] for column in found)
    found = [column for column in found if ranks[column] == best]
    if found[1:]:
        which = " and ".join(repr(top.cell(column)) for column in found)
        fix = (
            "title that one URL, and no other" if header else "add a header row that titles it URL"
        )
        raise ListError(f"cannot tell which column to copy, of {which}; {fix}", top.line)
    return found[0]


def _has_entry(row: TableRow, column: int) -> bool:
    cell = row.cell(column)
    if _BROWSERS_OWN.match(cell):
        return False
    if not cell:
        if len(row.cells) <= column and (stray := next(filter(WEB_URL.match, row.cells), "")):
            raise ListError(f"{stray!r} is not in column {column + 1}; move it there", row.line)
        return False
    if not is_url(cell):
        raise ListError(
            f"{cell[:300]!r} in column {column + 1} is not a URL; write it in full, with http:// "
            "or https://, or empty the cell",
            row.line,
        )
    if re.search(r"\n|\s(?:https?|ftps?)://", cell):
        raise ListError(f"{cell[:300]!r} is more than one URL; give each its own row", row.line)
    return True


def _check_width(row: TableRow, width: int, column: int, delimiter: str) -> None:
    """A cell too many may be the end of the URL, cut off at a comma that was not quoted."""
    if any(row.cells[width:]):
        raise ListError(
            f"the row has more than {width} cells, so the URL may be {row.cell(column)!r} or go on "
            f"after that; put double quotes around each cell that has a {delimiter!r} in it",
            row.line,
        )


def _name_column(header: TableRow, data: Sequence[TableRow], url_column: int) -> int | None:
    for column, title in enumerate(header.cells):
        if column != url_column and titles.is_local_name(title):
            return column
    # The form of a plain list, under a header.
    if len(header.filled) == 2 and titles.may_be_local_name(header.cell(url_column + 1)):
        names = [name for row in data if (name := row.cell(url_column + 1))]
        if all(FILE_NAME.fullmatch(name) and not name.startswith("/") for name in names):
            return url_column + 1
    return None
