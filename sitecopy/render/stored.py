"""What the browser is told about a URL, made from what the crawl stored."""

from __future__ import annotations

import re

from sitecopy.folder.offline.needs import LARGEST_WRAPPED
from sitecopy.render.responses import BrowserResponse
from sitecopy.site.snapshot import Site
from sitecopy.store.records import Capture, Outcome, Version, Visit
from sitecopy.web import statuses, urls
from sitecopy.web.documents import Document
from sitecopy.web.headers import RawHeaders

# These describe the transfer, or do not bind the saved page either. A stored cookie may have
# been blanked, and the crawl's own jar has the real one.
_DROPPED = re.compile(
    r"content-(?:encoding|length|type|range|disposition|security-policy.*)|transfer-encoding"
    r"|connection|location|refresh|set-cookie|clear-site-data|x-frame-options|nel|report.*"
)
_SOUND = re.compile(r"[\w-]+:[ -~]*", re.ASCII)


def outline(site: Site, visit: Visit, version: Version | None) -> BrowserResponse | None:
    """The answer without its body; None if there was none."""
    if visit.outcome is Outcome.REFUSED:
        return None
    if visit.outcome is Outcome.REDIRECT and version and (target := version.target):
        headers = _headers(version.redirect) if version.redirect else {}
        return BrowserResponse(302, headers | {"location": target}, location=target)
    # After a passing failure the page is given the body that the copy will go on holding.
    capture = None
    if version and visit.status not in statuses.GONE:
        capture = (site.final(version.target) if version.target else None) or version.capture
    if capture is None:
        return BrowserResponse(visit.status) if visit.status and visit.status >= 400 else None
    return for_capture(capture)


def for_capture(capture: Capture) -> BrowserResponse:
    return BrowserResponse(200, _headers(capture), capture=capture)


def with_body(site: Site, answer: BrowserResponse) -> BrowserResponse | None:
    if answer.capture is None:
        return answer
    if answer.capture.content.size > LARGEST_WRAPPED:
        return None
    body = site.store.bodies.read(answer.capture.content)
    return BrowserResponse(answer.status, answer.headers, body, answer.capture)


def for_page(capture: Capture, document: Document, body: bytes) -> BrowserResponse:
    """The browser reads the page in the charset that the saved page will declare."""
    content_type = f"{capture.content.media_type}; charset={document.charset}"
    return BrowserResponse(200, _headers(capture) | {"content-type": content_type}, body, capture)


def direct(url: str, status: int, headers: RawHeaders, body: bytes) -> BrowserResponse:
    """For a response that is not stored."""
    kept = _sound(headers)
    if _SOUND.fullmatch(f"a:{headers.get('content-type')}"):
        kept["content-type"] = headers.get("content-type") or "text/html"
    location = urls.resolve(headers.location, url) if headers.location else None
    if location and 300 <= status < 400:
        return BrowserResponse(302, kept | {"location": location}, location=location)
    return BrowserResponse(status, kept, body)


def _sound(headers: RawHeaders) -> dict[str, str]:
    return {
        name.lower(): value
        for name, value in headers
        if _SOUND.fullmatch(f"{name}:{value}") and not _DROPPED.fullmatch(name.lower())
    }


def _headers(capture: Capture) -> dict[str, str]:
    kept = _sound(capture.head.headers)
    charset = capture.head.headers.content_type[1]
    content_type = capture.content.media_type + (f"; charset={charset}" if charset else "")
    return kept | ({"content-type": content_type} if _SOUND.fullmatch(f"a:{content_type}") else {})
