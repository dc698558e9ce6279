"""The page that stands for an FTP directory."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from urllib.parse import quote

from markupsafe import Markup

from sitecopy.util import templates


@dataclass(frozen=True, slots=True)
class _Entry:
    """The link to one file or directory."""

    href: str
    label: Markup


def listing_page(path: str, names: Iterable[str]) -> bytes:
    """The server's bytes come as Latin-1, and directories' names end in a slash."""
    entries = [
        _Entry(href=quote(name, encoding="latin-1"), label=_label(name)) for name in sorted(names)
    ]
    page = templates.render("web/templates/ftp_listing.html", path=_label(path), entries=entries)
    return page.encode()


def _label(name: str) -> Markup:
    # Stored listings spell quotes as `html.escape` does. Jinja2's spelling would make an update
    # take them for changed.
    return Markup(escape(name.encode("latin-1").decode(errors="replace")))
