"""The page that stands for an FTP directory."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape
from urllib.parse import quote

from markupsafe import Markup

from sitecopy.util import templates
from sitecopy.util.text import plural
from sitecopy.web.ftp_entries import FtpEntry, Listing

UNREAD_HEADER = "sitecopy-unread"
"""Holds the `unread_note`, so that a stored listing still tells what it lacks."""
_LONGEST_QUOTE = 120


@dataclass(frozen=True, slots=True)
class _Link:
    """To one file or directory."""

    href: str
    label: Markup


def listing_page(path: str, listing: Listing) -> bytes:
    """The server's bytes come as Latin-1. Lines that could not be read are shown as they are."""
    named = {
        entry.name + ("/" if entry.is_directory else ""): entry
        for entry in listing.entries
        if entry.name not in (".", "..")
    }
    links = [
        _Link(href=_way_back(named[name]) or quote(name, encoding="latin-1"), label=_label(name))
        for name in sorted(named)
    ]
    return templates.render(
        "web/templates/ftp_listing.html",
        path=_label(path),
        entries=links,
        unread=list(map(_label, listing.unread)),
    ).encode()


def unread_note(listing: Listing) -> str:
    """In ASCII. Empty if every line was read."""
    if not listing.unread:
        return ""
    example = ascii(listing.unread[0][:_LONGEST_QUOTE])
    return f"{plural(len(listing.unread), 'line')} gave no name, such as {example}"


def _way_back(entry: FtpEntry) -> str:
    """For a symbolic link such as `debian -> .`, under which the tree would repeat without end."""
    target = entry.target.rstrip("/")
    return f"{target}/" if set(target.split("/")) <= {".", ".."} else ""


def _label(name: str) -> Markup:
    # Stored listings spell quotes as `html.escape` does. Jinja2's spelling would make an update
    # take them for changed.
    return Markup(escape(name.encode("latin-1").decode(errors="replace")))
