"""What a destination puts at the top of a page."""

from __future__ import annotations

import html
import json
from collections.abc import Callable, Mapping
from typing import NamedTuple

from sitecopy.search.answers import script_tag
from sitecopy.site.page import SavedPage
from sitecopy.web.documents import Role

_SENDERS = ("form", "button", "input")


class HeadMarkup(NamedTuple):
    markup: str
    imports: Mapping[str, str] = {}
    """Where modules are, by the beginning of the URL that scripts import them under."""

    @property
    def import_map(self) -> str:
        if not self.imports:
            return ""
        text = json.dumps({"imports": self.imports}).replace("<", "\\u003c").replace("&", "\\u0026")
        return f'<script type="importmap">{text}</script>'


def script(src: str, **data: str) -> str:
    """A script element, with those of the data attributes that have a value."""
    attributes = "".join(f' data-{k}="{html.escape(v)}"' for k, v in data.items() if v)
    return f'<script src="{html.escape(src)}"{attributes}></script>'


def base(page: SavedPage, moved: Callable[[str], str]) -> str:
    """A base element for the relative URLs of the page's scripts, if the page had one."""
    url = page.document.base
    return (
        f'<base href="{html.escape(moved(url))}"/>' if url.startswith(("http:", "https:")) else ""
    )


def forms(
    page: SavedPage,
    targets: Mapping[str, str],
    src: str,
    address: str,
    moved: Callable[[str], str] = str,
) -> str:
    """The script that answers the page's forms. It knows each URL as `moved` gives it."""
    document = page.document
    actions = {
        targets[link.url].partition("#")[0]: moved(link.url)
        for link in document.links
        if link.role is Role.INERT and link.tag in _SENDERS and link.url in targets
    }
    return script_tag(src, address, actions, document.base and moved(document.base))


def flash_player(src: str) -> str:
    """Ruffle, for a page on a server that has it at `src`."""
    settings = 'autoplay:"on",unmuteOverlay:"hidden",splashScreen:false'
    return f"<script>window.RufflePlayer={{config:{{{settings}}}}}</script>{script(src)}"
