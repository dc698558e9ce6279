"""Takes the prints of a page. This runs with parsing, apart from the guards that read them."""

from __future__ import annotations

from sitecopy.scope.loops import filters, markup, returns, sessions, stamps
from sitecopy.scope.loops.model import NO_PRINTS, Fingerprints
from sitecopy.web import urls
from sitecopy.web.documents import Document, Role

_LARGEST_PAGE = 512 << 10


def gather(url: str, body: bytes, document: Document) -> Fingerprints:
    if len(body) > _LARGEST_PAGE:
        return NO_PRINTS
    # Reading the source is costly, so first see whether the URLs allow any kind of loop.
    links, site = document.links, urls.split(url).origin + "/"
    own = [link.url for link in links if link.role <= Role.FRAME and link.url.startswith(site)]
    is_stamped = any(stamps.split(link).stamps for link in (url, *own))
    is_filtered = filters.may_be_filtered(url, own)
    has_way_back = returns.may_carry(url)
    if not (is_stamped or is_filtered or has_way_back):
        return NO_PRINTS
    charset = document.charset if document.charset.startswith("utf-") else "latin-1"
    source = markup.steady(body.decode(charset, "replace"))
    found: dict[str, str] = {}
    if has_way_back:
        found["unreturning"] = returns.print_for(url, source, links)
    if is_filtered:
        found["unordered"], found["unechoed"] = filters.prints(url, source, links)
    if is_stamped:
        source = sessions.unstamped(url, source, links)
        found["unstamped"], found["untokened"] = sessions.prints(url, source, links)
    return Fingerprints(**found)
