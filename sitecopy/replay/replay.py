"""What the replay answers to a request. It reads only the store, and never a path that is asked."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from sitecopy.folder.offline import ruffle
from sitecopy.folder.offline.movies import Movies
from sitecopy.links.html.head import parse_refresh
from sitecopy.present import served
from sitecopy.present.films import with_films
from sitecopy.present.rewrite import rewrite
from sitecopy.replay import posts
from sitecopy.replay.addresses import PREFIX, SCRIPT, ReplayAddresses
from sitecopy.replay.documents import ReplayedDocument
from sitecopy.replay.shells import Shells
from sitecopy.scope.canonical import Canonical
from sitecopy.site.other_names import OtherNames
from sitecopy.site.page import SavedPage, saved_page, transformed
from sitecopy.site.snapshot import Site
from sitecopy.store import captures, history
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.records import Capture, Content, Gone, Version
from sitecopy.web import limits, media, pictures, urls

Headers = list[tuple[str, str]]

_MOST_ORIGINS = 1000
_CHUNK = 1 << 20
_RANGE = re.compile(r"bytes=\s*(\d{0,19})-(\d{0,19})\s*", re.ASCII | re.IGNORECASE)
# These describe the first connection, would send a browser to the network, or would outlive the
# replay in a browser that later meets something else on this port.
_NOT_REPLAYED = re.compile(
    r"connection|keep-alive|transfer-encoding|trailer|upgrade|proxy-.*|accept-ranges|vary|age"
    r"|content-(length|encoding|range|md5|digest|security-policy.*)|location|refresh|link|nel"
    r"|report.*|alt-svc|speculation-rules|strict-transport-security|set-cookie2?|clear-site-data"
    r"|cache-control|expires|referrer-policy|x-frame-options|access-control-.*"
    r"|.*[^\w!#$%&'*+.^`|~-].*",
    re.ASCII | re.IGNORECASE | re.DOTALL,
)
_ALWAYS = [
    ("Cache-Control", "no-store"),
    (
        "Content-Security-Policy",
        "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; form-action 'self'",
    ),
    ("X-DNS-Prefetch-Control", "off"),
]
# What a script fetches or runs is left as it came: replay.js deals with the URLs in that.
_ORIGINAL_FOR = ("", "empty", "script", "worker", "sharedworker")


@dataclass(frozen=True, slots=True)
class ReplayResponse:
    """What the replay sends. `body` may be read only once."""

    status: int
    headers: Headers
    length: int = 0
    body: Iterable[bytes] = field(default=())

    @classmethod
    def of(cls, status: int, kind: str, body: bytes, *more: tuple[str, str]) -> ReplayResponse:
        return cls(status, [("Content-Type", kind), *more, *_ALWAYS], len(body), [body])

    @classmethod
    def error(cls, status: int, message: str, *more: tuple[str, str]) -> ReplayResponse:
        body = f"{message}\n".encode(errors="replace")
        no_sniff = ("X-Content-Type-Options", "nosniff")
        return cls.of(status, "text/plain; charset=utf-8", body, no_sniff, *more)

    @classmethod
    def redirect(cls, status: int, location: str) -> ReplayResponse:
        return cls(status, [("Location", location), *_ALWAYS])


class Replay:
    """Answers a browser's requests from one run's captures, and never from the network."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._canonical = Canonical(site.run.options)
        self._other_names = OtherNames(site)
        self._origins = frozenset(history.origins(site.store, _MOST_ORIGINS))
        self._shells = Shells(site)
        self._movies = Movies(site.store, site)
        kept = ruffle.files(site.store.path / ruffle.DIRECTORY) if site.run.options.ruffle else []
        self._ruffle = {f"{PREFIX}{ruffle.DIRECTORY}/{path.name}": path for path in kept}
        starts = site.run.options.start
        first = next(filter(None, map(site.final, starts)), None)
        self.start = first.url if first else starts[0]

    def addresses(self, base: str) -> ReplayAddresses:
        return ReplayAddresses(base, urls.split(self.start).origin, self._origins)

    def answer(
        self, base: str, method: str, target: str, asked: Mapping[str, str], body: bytes = b""
    ) -> ReplayResponse:
        """`base` is the replay's origin, and `asked` the request's headers by lower-case name."""
        addresses = self.addresses(base)
        if target == SCRIPT:
            settings = {"main": addresses.main, "held": sorted(addresses.held)}
            script = served.script(self._site, ["replay/replay.js"], settings)
            return ReplayResponse.of(200, "text/javascript; charset=utf-8", script.encode())
        if path := self._ruffle.get(target):
            return ReplayResponse.of(200, media.from_name(path.name), path.read_bytes())
        if asked.get("sec-fetch-dest") == "serviceworker":
            return ReplayResponse.error(404, "A service worker would outlive the replay.")
        if method == "POST" and (
            posted := posts.answer_to(self._site, addresses, target, asked, body)
        ):
            return self._answer_with(posted, asked, addresses)
        referer = asked.get("referer", "")
        source = referer.startswith(f"{base}/") and addresses.original(referer.removeprefix(base))
        for_source = addresses.seen_from(source or self.start)
        if source and for_source != addresses:
            meant = urls.resolve(urls.split(source).origin + target)
            if meant and self._find(meant):
                return ReplayResponse.redirect(307, addresses.local(meant))
        url = addresses.original(target)
        version = self._find(url) if url else None
        if version is None:
            if target == "/" and self._find(self.start):
                return ReplayResponse.redirect(302, addresses.local(self.start))
            if url and method in ("GET", "HEAD") and (page := self._stand_in(url, asked)):
                return self._answer_with(page, asked, addresses)
            if url and method in ("GET", "HEAD") and (picture := self._other_size(url)):
                return self._answer_with(picture, asked, addresses)
            return ReplayResponse.error(
                404, f"Run {self._site.run.id} does not hold {url or target}"
            )
        final = self._site.final(version.url)
        # A redirect that led nowhere does not hide the page that the copy had before.
        if version.redirect and version.target and not (final and final.url == version.url):
            head = version.redirect.head
            fragment = "".join(head.headers.location.partition("#")[1:])
            return ReplayResponse.redirect(
                head.status, for_source.local(version.target) + _line(fragment)
            )
        capture = version.capture or final
        if capture is None:
            return ReplayResponse.error(404, f"Run {self._site.run.id} does not hold {url}")
        if method not in ("GET", "HEAD", capture.head.method):
            return ReplayResponse.error(405, "A replay can only be read.", ("Allow", "GET, HEAD"))
        return self._answer_with(capture, asked, addresses)

    def _answer_with(
        self, capture: Capture, asked: Mapping[str, str], addresses: ReplayAddresses
    ) -> ReplayResponse:
        try:
            return self._content(capture, asked, addresses.seen_from(capture.url))
        except DamagedBody as error:
            return ReplayResponse.error(500, f"{capture.url}: {error}")

    def _find(self, url: str) -> Version | None:
        url = self._site.name_of(url)
        plain = url if self._canonical.refusal_of_view(url) else self._canonical(url)
        for name in dict.fromkeys((url, plain, self._other_names.held_as(url))):
            version = self._site.version(name)
            if version and version.gone is not Gone.DELETED:
                return version
        return None

    def _stand_in(self, url: str, asked: Mapping[str, str]) -> Capture | None:
        """The page that serves for a URL which the copy lacks."""
        return self._shells.for_url(url) if "text/html" in asked.get("accept", "") else None

    def _other_size(self, url: str) -> Capture | None:
        size = pictures.sized(url)
        saved = self._pictures.get(size.picture) if size.may_differ else None
        return self._site.final(pictures.nearest(size.width, saved)) if saved else None

    @cached_property
    def _pictures(self) -> dict[str, list[tuple[int, str]]]:
        held = ((version.url, self._site.final(version.url)) for version in self._site.versions())
        return pictures.by_picture(
            url for url, one in held if one and one.content.media_type.startswith("image/")
        )

    def _content(
        self, capture: Capture, asked: Mapping[str, str], addresses: ReplayAddresses
    ) -> ReplayResponse:
        content, bodies = capture.content, self._site.store.bodies
        if not bodies.looks_intact(content.payload):
            raise DamagedBody("its stored original is missing or was changed; crawl again")
        headers, status = _headers(capture, addresses), capture.head.status
        if (page := self._for_browser(capture, asked, addresses)) is not None:
            if page.is_made:
                headers = [each for each in headers if each[0].lower() != "content-type"]
                headers.append(("Content-Type", f"{media.XHTML}; charset=utf-8"))
            return ReplayResponse(status, headers, len(page.body), [page.body])
        headers.append(("Accept-Ranges", "bytes"))
        span = _span(capture, asked)
        if span is not None and not span:
            whole = ("Content-Range", f"bytes */{content.size}")
            return ReplayResponse.error(416, "That range is past the end.", whole)
        if span:
            headers.append(("Content-Range", f"bytes {span[0]}-{span[-1]}/{content.size}"))
            return ReplayResponse(206, headers, len(span), self._part(content, span))
        if _accepts(asked.get("accept-encoding", ""), content.coding):
            headers.append(("Content-Encoding", content.coding))
            size = bodies.size(content.payload)
            return ReplayResponse(status, headers, size, bodies.chunks(content.payload))
        return ReplayResponse(status, headers, content.size, bodies.decoded(content))

    def _for_browser(
        self, capture: Capture, asked: Mapping[str, str], addresses: ReplayAddresses
    ) -> SavedPage | None:
        content, store = capture.content, self._site.store
        if asked.get("sec-fetch-dest", "") in _ORIGINAL_FOR or content.size > limits.DOCUMENT_SIZE:
            return None
        parsed = captures.parsed(store, capture)
        if parsed is None or not parsed.document.plan:
            return None
        plays = self._ruffle and self._movies.are_in(parsed.document)
        player = f"{addresses.base}{PREFIX}{ruffle.DIRECTORY}/{ruffle.ENTRY}" if plays else ""
        page = saved_page(store, capture, parsed=parsed)
        if asked["sec-fetch-dest"] != "xslt":
            page = transformed(page, self._site.read)
        page = with_films(page, self._site.final, self._site.read)
        return replace(page, body=rewrite(page, ReplayedDocument(addresses, player, self._site)))

    def _part(self, content: Content, span: range) -> Iterator[bytes]:
        bodies = self._site.store.bodies
        if bodies.is_file(content.payload) and not content.coding:
            with bodies.path(content.payload).open("rb") as file:
                file.seek(span.start)
                for position in span[::_CHUNK]:
                    yield file.read(min(_CHUNK, span.stop - position))
            return
        position = 0
        for chunk in bodies.decoded(content):
            yield chunk[max(0, span.start - position) : span.stop - position]
            position += len(chunk)
            if position >= span.stop:
                return


def _line(value: str) -> str:
    """A stored header's value as text that cannot end its line."""
    return re.sub(
        r"[\x00-\x08\x0a-\x1f\x7f]", " ", value.encode("latin-1").decode(errors="replace")
    )


def _headers(capture: Capture, addresses: ReplayAddresses) -> Headers:
    stored = capture.head.headers
    headers = [(name, _line(value)) for name, value in stored if not _NOT_REPLAYED.fullmatch(name)]
    if not stored.get("content-type"):
        headers.append(("Content-Type", capture.content.media_type))
    value = stored.get("refresh")
    if refresh := parse_refresh(value.encode("latin-1")):
        url = urls.resolve(_line(value[refresh.start : refresh.end]), capture.url)
        if url and urls.split(url).scheme in urls.DEFAULT_PORTS:
            headers.append(("Refresh", f"{refresh.delay}; url={addresses.local(url)}"))
    return [*headers, *_ALWAYS]


def _accepts(accept_encoding: str, coding: str) -> bool:
    offers = (offer.partition(";") for offer in accept_encoding.lower().replace(" ", "").split(","))
    accepted = {name for name, _, weight in offers if not re.fullmatch(r"q=0\.?0*", weight)}
    return bool(coding) and accepted.issuperset(coding.split(","))


def _span(capture: Capture, asked: Mapping[str, str]) -> range | None:
    """The one range that is asked for, empty if it cannot be met (RFC 9110, 14.1.2 and 14.2)."""
    match, stored = _RANGE.fullmatch(asked.get("range", "")), capture.head.headers
    validators = (None, stored.get("etag"), stored.get("last-modified"))
    if match is None or not any(match.groups()) or asked.get("if-range") not in validators:
        return None
    size, (first, last) = capture.content.size, match.groups()
    if not first:
        return range(max(0, size - int(last)), size)
    if last and int(last) < int(first):
        return None
    return range(int(first), min(size, int(last) + 1) if last else size)
