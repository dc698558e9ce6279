"""A page of a book as a destination.

Kiwix serves a book under a prefix of its own choosing and ignores queries, as a disk does. So the
page is that of the folder, with its runtime, and with the edits that ZIM's tools call for.
"""

from __future__ import annotations

import codecs
import html
import re
from collections.abc import Iterator, Mapping

from sitecopy.export.reading.omissions import Omission, Omissions
from sitecopy.export.zim import quoted_links, sections
from sitecopy.export.zim.holdings import BookSite
from sitecopy.folder.compose import Composer
from sitecopy.folder.destination import Href
from sitecopy.folder.holdings import reference
from sitecopy.folder.offline.destination import OfflineFile
from sitecopy.folder.offline.privacy import POLICY
from sitecopy.folder.offline.support import FOLDER
from sitecopy.folder.offline.view import OfflineView
from sitecopy.links import charsets
from sitecopy.links.html.tokens import Tag
from sitecopy.present import head
from sitecopy.present.head import HeadMarkup
from sitecopy.present.markup import Splice, edited, in_utf_8, set_attribute, tags
from sitecopy.present.rewrite import Destination
from sitecopy.reading import token_fields
from sitecopy.site.page import SavedPage

KIWIX_SCRIPT_PATH = f"{FOLDER}/kiwix.js"

_ON_THE_WEB = re.compile(rb"(?:[a-z][a-z\d+.-]*:)?//", re.IGNORECASE)
_AFTER_FILE = re.compile(rb"([?#])")
_UNLOADABLE = "data:"
"""It fails to load, as the address on the web does under the page's policy."""


class BookComposer(Composer):
    """Adds the files that pages would load from the web to `omissions`."""

    def __init__(self, site: BookSite, omissions: Omissions) -> None:
        super().__init__(site, afresh=True)
        self._omissions = omissions

    def destination(self, view: OfflineView, page: SavedPage, path: str, href: Href) -> Destination:
        return BookPage(view, page, path, href, self._omissions)


class BookPage(OfflineFile):
    def __init__(
        self, view: OfflineView, page: SavedPage, path: str, href: Href, omissions: Omissions
    ) -> None:
        super().__init__(view, page, path, href)
        self._omissions = omissions

    def head(self, page: SavedPage, targets: Mapping[str, str]) -> HeadMarkup:
        top = super().head(page, targets)
        if scripts := top.markup.removeprefix(POLICY):
            src = reference(self.path[: self.path.rfind("/") + 1], KIWIX_SCRIPT_PATH)
            return top._replace(markup=POLICY + head.script(src) + scripts)
        return top

    def finish(self, page: SavedPage, body: bytes, targets: Mapping[str, str]) -> bytes:
        body = super().finish(page, body, targets)
        if not page.is_html:
            return body
        body = without_tokens(in_utf_8(body, page.document.charset))
        found = quoted_links.linking_tags(body, is_xml=page.is_xhtml)
        body = edited(body, [edit for tag, _ in found for edit in self._edits(tag)])
        if page.is_xhtml:
            return body
        body = sections.written_out(_readable_as_utf_8(body, page.document.charset))
        body = _with_drawn_text(body, page)
        return quoted_links.escaped(body)

    def _edits(self, tag: Tag) -> Iterator[Splice]:
        yield from kept_as_page(tag)
        if tag.name == "meta" and tag.keyword("name") == b"robots":
            # It is meant for the web's search engines, and would keep the page out of Kiwix's.
            yield set_attribute(tag, "name", "sitecopy-robots")
        if tag.name not in quoted_links.LINKING:
            return
        if href := tag.attributes.get("href"):
            if tag.get("href"):
                yield from _plainly_spelt(tag, "href")
            elif tag.name in ("a", "area"):
                yield set_attribute(tag, "href", reference("", self.path.rpartition("/")[2]))
            else:
                yield Splice(href.start, href.end, b"")
        if src := tag.attributes.get("src"):
            if tag.keyword("src") in (b"", b"about:blank"):
                yield Splice(src.start, src.end, b"")
            elif _ON_THE_WEB.match(tag.keyword("src")):
                self._omissions.add(Omission.NOT_IN_COPY, tag.get("src").decode("latin-1"))
                if "sitecopy-src" in tag.attributes:
                    yield set_attribute(tag, "src", _UNLOADABLE)
                else:
                    yield Splice(src.start, src.start, f'src="{_UNLOADABLE}" sitecopy-'.encode())
            else:
                yield from _plainly_spelt(tag, "src")


def kept_as_page(tag: Tag) -> Iterator[Splice]:
    """zimwriterfs takes a page with a "refresh" for a redirect: it drops the page, or else fails.

    It minds the word's case, and a browser does not.
    """
    if tag.name == "meta" and tag.keyword("http-equiv") == b"refresh":
        yield set_attribute(tag, "http-equiv", "Refresh")


def without_tokens(page: bytes) -> bytes:
    """A field's token may be too long to be known by its value."""
    fields = ((tag, token_fields.field_of(tag)) for tag, _ in tags(page, ("meta", "input")))
    return edited(
        page,
        [
            set_attribute(tag, field[1], "")
            for tag, field in fields
            if field and field[0].secret(behind_login=False)
        ],
    )


def _plainly_spelt(tag: Tag, name: str) -> Iterator[Splice]:
    """zimcheck reads no character reference, and takes a "../" in the query for a step up."""
    written = tag.get(name)
    file, mark, rest = _AFTER_FILE.split(written + b"#", maxsplit=1)
    rest = (mark + rest)[:-1]
    if mark == b"?":
        rest = rest.replace(b"../", b"..%2F")
    plain = file.replace(b"&", b"%26").replace(b"'", b"%27") + rest
    if plain != written and b":" not in file:
        yield set_attribute(tag, name, plain.decode(errors="replace"))


def _readable_as_utf_8(page: bytes, charset: str) -> bytes:
    """The page with references for its letters, since Kiwix indexes every page as UTF-8.

    It keeps its charset, in which its scripts and style sheets are read too.
    """
    if charset == "utf-8" or page.startswith(codecs.BOM_UTF8):
        return page
    text, codec = charsets.decode(page, charset).text, charsets.query_codec(charset)
    pieces, done = [], 0
    for tag, end in tags(text, quoted_links.RAW_TEXT, text_only=quoted_links.TEXT):
        pieces += [_encoded(text[done : tag.end], "ascii"), _encoded(text[tag.end : end], codec)]
        done = end
    return b"".join([*pieces, _encoded(text[done:], "ascii")])


def _encoded(text: bytes, codec: str) -> bytes:
    return text.decode(errors="replace").encode(codec, "xmlcharrefreplace")


def _with_drawn_text(body: bytes, page: SavedPage) -> bytes:
    """Kiwix's index runs no script, so a page that scripts build also gets the text they drew."""
    seen = page.rendering and page.rendering.seen
    if not (seen and page.document.script_built and page.runs_scripts):
        return body
    text = _encoded(html.escape(seen.text).encode(errors="replace"), "ascii")
    end = body.lower().rfind(b"</body")
    end = len(body) if end < 0 else end
    return body[:end] + b"<noscript>" + text + b"</noscript>" + body[end:]
