"""Small pieces of HTML. Text from a site gets into the page only through `text`."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from html import escape

from sitecopy.util.text import printable

_LONGEST = 500


def text(value: object) -> str:
    plain = str(value)
    return escape(printable(plain if len(plain) <= _LONGEST else plain[:_LONGEST] + "…"))


def code(value: object) -> str:
    return f"<code>{text(value)}</code>"


def when(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(seconds))


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.2f} s" if seconds < 1 else f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def section(name: str, heading: str, content: str) -> str:
    return f'<section id="{name}">\n<h2>{heading}</h2>\n{content}\n</section>'


def note(content: str) -> str:
    return f'<p class="note">{content}</p>'


def details(summary: str, content: str, *, is_open: bool = False) -> str:
    return f"<details{' open' * is_open}><summary>{summary}</summary>\n{content}</details>"


def items(contents: Iterable[str]) -> str:
    return "<ul>" + "".join(f"<li>{content}</li>" for content in contents) + "</ul>"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Cells are HTML. A heading that begins with # is that of a column of numbers."""
    labels = [heading.removeprefix("#") for heading in headings]
    kinds = [' class="number"' * heading.startswith("#") for heading in headings]
    head = "".join(f'<th scope="col"{k}>{n}</th>' for k, n in zip(kinds, labels, strict=True))
    openings = [f'<td{k} data-label="{n}">' for k, n in zip(kinds, labels, strict=True)]
    lines = (
        "<tr>" + "".join(f"{td}{cell}</td>" for td, cell in zip(openings, row, strict=True))
        for row in rows
    )
    body = "</tr>\n".join([*lines, ""])
    return f"<table><thead><tr>{head}</tr></thead>\n<tbody>\n{body}</tbody></table>"
