"""Takes the prints of a page. This runs with parsing, apart from the guards that read them."""

from __future__ import annotations

import re

from sitecopy.scope.loops import (
    filters,
    growth,
    lists,
    markup,
    returns,
    sequences,
    sessions,
    stamps,
)
from sitecopy.scope.loops.markup import Markup
from sitecopy.scope.loops.model import NO_PRINTS, Fingerprints, print_of
from sitecopy.web import urls
from sitecopy.web.documents import Document, Role

_LARGEST_PAGE = 512 << 10
_PARAGRAPH = re.compile(rb"<[pP](?: [^<>]*+)?>([^<>{=]{200,}+)")
_REMEMBERED = 1 << 14
_paragraphs: set[int] = set()


def gather(url: str, body: bytes, document: Document) -> Fingerprints:
    if len(body) > _LARGEST_PAGE:
        return NO_PRINTS
    # Reading the source is costly, so first see whether the URLs allow any kind of loop.
    links, site = document.links, urls.split(url).origin + "/"
    own = [link.url for link in links if link.role <= Role.FRAME and link.url.startswith(site)]
    is_stamped = any(stamps.split(link).stamps for link in (url, *own))
    is_numbered = sequences.may_be_in_sequence(url, len(body), own)
    is_filtered = filters.may_be_filtered(url, own)
    deeper = growth.deeper_links(url, own)
    has_views = len(lists.views_among(url, own)) > 1
    has_way_back = returns.may_carry(url)
    if not (is_stamped or is_filtered or deeper or has_views or has_way_back):
        if not is_numbered:
            return NO_PRINTS
        if paragraph := _new_paragraph(body):
            return Fingerprints(undated=paragraph, sequence=sequences.SequenceKind.NUMBERED)
    charset = document.charset if document.charset.startswith("utf-") else "latin-1"
    source = markup.steady(body.decode(charset, "replace"))
    found: dict[str, str] = {}
    if has_views:
        found["sorters"], found["words"] = lists.prints(url, source, links)
    if has_way_back:
        found["unreturning"] = returns.print_for(url, source, links)
    if is_filtered:
        found["unordered"], found["unechoed"] = filters.prints(url, source, links)
    if is_stamped:
        source = sessions.unstamped(url, source, links)
        found["unstamped"], found["untokened"] = sessions.prints(url, source, links)
    if is_numbered or deeper:
        page = Markup.of(source)
        if is_numbered:
            found["undated"], found["tokens"], found["sequence"] = sequences.prints(
                url, page, links
            )
        if deeper:
            found["unplaced"], found["outline"] = growth.prints(url, page, links)
    return Fingerprints(**found)


def _new_paragraph(body: bytes) -> str:
    """The print of a page's longest paragraph, if this process has not met that, numbers apart.

    Such a page says something new, whatever else it has. Any other gets the whole costly print.
    """
    longest = max(_PARAGRAPH.findall(body), key=len, default=b"").translate(None, b"0123456789")
    if not longest or (key := hash(longest)) in _paragraphs:
        return ""
    if len(_paragraphs) > _REMEMBERED:
        _paragraphs.clear()
    _paragraphs.add(key)
    return print_of(longest.decode("latin-1"))
