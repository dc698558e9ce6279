"""The files of a book: those of the folder, without any secret."""

from __future__ import annotations

import base64
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from sitecopy.errors import Exit, SitecopyError
from sitecopy.export.reading.omissions import Omissions
from sitecopy.export.zim import sections
from sitecopy.export.zim.holdings import BookSite
from sitecopy.export.zim.pages import KIWIX_SCRIPT_PATH, BookComposer, kept_as_page, without_tokens
from sitecopy.folder.entry_page import entry_page
from sitecopy.folder.offline import search, support
from sitecopy.links.html.head import opening_end
from sitecopy.present.markup import edited, tags
from sitecopy.search.index import Page
from sitecopy.store.records import Capture
from sitecopy.util import scripts
from sitecopy.web import media
from sitecopy.web.access.secrets import Secrets

BookFile = tuple[str, Iterable[bytes]]
"""A path, and the content in pieces."""

_UNINDEXED = b'<meta name="robots" content="noindex">'
_PACKED = re.compile(rb'"type":"([^";]*)[^"]*",("deflated":true,)?"base64":"([^"]*)')
"""A body in a wrapper of the runtime, as `support.wrapper` writes it."""
_LAST_WORD = re.compile(rb"""[\w%\\="'-]{0,4096}""")


def site_files(site: BookSite, omissions: Omissions) -> Iterator[BookFile]:
    """The site's own files, and then those that its pages need."""
    composer, secrets = BookComposer(site, omissions), site.secrets
    for version in site.versions():
        if version.capture and (path := site.own_path(version)):
            yield path, _content(site, composer, version.capture, path)

    def scrubbed(page: Page) -> Page:
        # Before the words are split and folded, after which a secret could not be recognised.
        scrub = secrets.scrub_text
        return replace(
            page, title=scrub(page.title), text=scrub(page.text), address=scrub(page.address)
        )

    yield KIWIX_SCRIPT_PATH, [scripts.joined("export/zim/kiwix.js").encode()]
    searching = search.search_files(site, has_runtime=True, edit=scrubbed)
    for file in chain(composer.support_files(), searching):
        content = file.content()
        if file.path in (support.MISSING_PATH, support.FRAME_PATH):
            content = _unindexed(content)
        if file.path == support.MISSING_PATH:
            content = sections.written_out(content)
        if secrets and file.path.endswith((".js", ".html")):
            content = secrets.scrub(_PACKED.sub(lambda body: _repacked(body, secrets), content))
        yield file.path, [content]


def list_of_starts(site: BookSite) -> bytes:
    """The main page of a book that has no single front page."""
    page = site.secrets.scrub(entry_page(site) or b"")
    return edited(page, [edit for tag, _ in tags(page, ("meta",)) for edit in kept_as_page(tag)])


def _content(
    site: BookSite, composer: BookComposer, capture: Capture, path: str
) -> Iterator[bytes]:
    try:
        if (composed := composer.compose(capture, path)) is not None:
            yield site.secrets.scrub(composed)
        elif site.secrets and media.is_text(capture.content.media_type):
            yield from scrubbed_chunks(site.store.bodies.decoded(capture.content), site.secrets)
        else:
            yield from site.store.bodies.decoded(capture.content)
    except (SitecopyError, ValueError) as error:
        raise SitecopyError(f"cannot export {capture.url}: {error}", Exit.FILE) from None


def scrubbed_chunks(chunks: Iterable[bytes], secrets: Secrets) -> Iterator[bytes]:
    """A secret may lie across two chunks, so the last word of each waits for the next."""
    rest = b""
    for chunk in chunks:
        text = rest + chunk
        word = _LAST_WORD.match(text[::-1])
        cut = len(text) - (word.end() if word else 0)
        yield secrets.scrub(text[:cut])
        rest = text[cut:]
    yield secrets.scrub(rest)


def _repacked(found: re.Match[bytes], secrets: Secrets) -> bytes:
    media_type, is_deflated = found[1].decode("latin-1"), bool(found[2])
    if not media.is_text(media_type):
        return found[0]
    body = base64.b64decode(found[3])
    body = zlib.decompress(body) if is_deflated else body
    body = secrets.scrub(without_tokens(body) if media_type in media.HTML else body)
    opening = found[0].removesuffix(found[3])
    return opening + base64.b64encode(zlib.compress(body) if is_deflated else body)


def _unindexed(page: bytes) -> bytes:
    at = opening_end(page)
    return page[:at] + _UNINDEXED + page[at:]
