"""Recordings that a document names by a protocol which only a media player speaks."""

from __future__ import annotations

import re
from collections.abc import Iterable
from urllib.parse import unquote

from sitecopy.web import urls
from sitecopy.web.documents import Link, Role

ADDRESS = re.compile(rb"\s*(?:rtsp|rtmp|pnm|mms)[a-z]{0,2}://([^/:?\s]+)", re.IGNORECASE)


def first_lacking(named: Iterable[tuple[bytes, Role]], links: Iterable[Link], own_url: str) -> str:
    """One that the document plays, or links to on its own site, and does not offer as a file."""
    site = "." + urls.split(own_url).host.removeprefix("www.")
    streams = [
        text.strip()[:300].decode(errors="replace")
        for text, role in named
        if (found := ADDRESS.match(text))
        and (role is not Role.PAGE or f".{found[1].decode('latin-1').lower()}".endswith(site))
    ]
    # A recording is often given twice, for players behind a firewall.
    files = {_name(link.url) for link in links} if streams else set()
    return next((stream for stream in streams if _name(stream) not in files), "")


def _name(address: str) -> str:
    return unquote(address.partition("?")[0].rpartition("/")[2]).lower() or address
