"""Pages with their styles and images, in one HTML file.

The first page is the file's own markup, so it shows with no script. The others are data, and
the viewer puts one in its place when a link leads there.
"""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import turbohtml
from turbohtml import E

from sitecopy.errors import Exit, SitecopyError
from sitecopy.export.reading import viewer
from sitecopy.export.reading.contents import TableOfContents
from sitecopy.export.reading.embedded import EmbeddedFiles, TooLarge
from sitecopy.export.reading.inline_pages import InlinePages
from sitecopy.export.reading.omissions import Omission, Omissions
from sitecopy.reading.main_text import title_of
from sitecopy.site.snapshot import Site
from sitecopy.store.records import Capture
from sitecopy.util import templates
from sitecopy.util.text import format_size, plural, shortened

MAX_SIZE = 25_000_000
"""About what mail services take."""

# The site's scripts do not run, its forms are not sent, and nothing is fetched.
_POLICY = (
    "default-src data:; style-src data: 'unsafe-inline'; form-action 'none'; script-src '{script}'"
)
_CORNER = (
    "all: initial; position: fixed; right: 0; bottom: 0; z-index: 2147483647; padding: 4px 8px;"
    " font: 12px sans-serif; color: #fff; background: #444; cursor: pointer"
)


def write(
    site: Site, contents: TableOfContents, pages: Sequence[Capture], path: Path, max_size: int
) -> Omissions:
    """Writes the file, without linked files if need be. If that is too large, writes nothing."""
    room = max_size or MAX_SIZE
    with suppress(TooLarge):
        return _write(site, contents, pages, path, room, largest_attachment=room // 5)
    try:
        return _write(site, contents, pages, path, room, largest_attachment=0)
    except TooLarge as error:
        sizes = (f"{shortened(f.url)} ({format_size(f.content.size)})" for f in error.largest[:3])
        problem = (
            f"{path.name}: with {plural(len(pages), 'page')} it would be over {format_size(room)}"
        )
        among = f", with files such as {', '.join(sizes)}" if error.largest else ""
        remedy = "Choose pages with --page, give a larger --max-size, or export a .zip"
        raise SitecopyError(f"{problem}{among}. {remedy}", Exit.FILE) from None


def _write(
    site: Site,
    contents: TableOfContents,
    pages: Sequence[Capture],
    path: Path,
    room: int,
    *,
    largest_attachment: int,
) -> Omissions:
    omissions = Omissions()
    files = EmbeddedFiles(site, room, omissions)
    inline = InlinePages(site, contents, pages, files, omissions, largest_attachment)
    first = inline.tree(pages[0])
    titles, others, size = [title_of(first)], {}, 0
    for number, page in enumerate(pages[1:], 2):
        tree = inline.tree(page)
        titles.append(title_of(tree))
        _add_to_body(tree, _contents_link())
        others[f"page-{number}"] = markup = tree.html
        files.check(size := size + len(markup))
    if others:
        listed = list(zip(titles, pages, strict=True))
        others["page-0"] = templates.render("export/reading/templates/contents.html", pages=listed)
        _add_to_body(first, _contents_link())
        _add_to_body(first, E.noscript(E.p("Open this file in a browser to see its other pages.")))
    script = viewer.script() if others or inline.has_controls else ""
    _start_head(first, pages[0], script)
    text = files.expand(first.html)
    if script:
        needed = files.needed_by("".join(others.values()))
        for search in (bool(others) and inline.has_fields, False):  # the index is first to go
            data = viewer.data(site, inline, others, needed, search=search)
            end = f'<script type="application/json">{data}</script><script>{script}</script>'
            if not search or len(f"{text}{end}".encode(errors="replace")) <= room:
                break
            omissions.add(Omission.NO_SEARCH, pages[0].url)
        text += end
    whole = text.encode(errors="replace")
    files.check(len(whole))
    path.write_bytes(whole)
    return omissions


def _contents_link() -> turbohtml.Element:
    return E.a({"href": "#page-0", "style": _CORNER}, "All pages")


def _add_to_body(tree: turbohtml.Document, element: turbohtml.Element) -> None:
    if body := tree.select_one("body"):
        body.append(element)


def _start_head(tree: turbohtml.Document, page: Capture, script: str) -> None:
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = _POLICY.format(script=f"sha256-{digest}" if script else "none")
    head = tree.select_one("head")
    assert head is not None  # the parser makes one
    head.insert(0, E.link({"rel": "canonical", "href": page.url}))
    head.insert(0, E.meta({"http-equiv": "Content-Security-Policy", "content": policy}))
    head.insert(0, E.meta({"charset": "utf-8"}))
