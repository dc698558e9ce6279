"""Tells whether a person has logged in, and keeps what did it out of the copy."""

from __future__ import annotations

import html
import json
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import parse_qsl, quote, quote_plus

from sitecopy.crawl.concealment import Concealment
from sitecopy.frontier.base import Job
from sitecopy.links.find import find_links
from sitecopy.reading import appearance
from sitecopy.reading.appearance import Appearance
from sitecopy.sources.browsing.traffic import Loaded, Traffic
from sitecopy.sources.importing.intake import names_password
from sitecopy.web import media, tokens
from sitecopy.web.documents import DocumentError, Link

_SHORTEST_SOUGHT = 6
"""A shorter password counts only as the whole of a field: any text might have it by chance."""


class TypedLogin:
    def __init__(self, traffic: Traffic) -> None:
        self._traffic = traffic
        self._passwords = set(traffic.typed.values())
        spelt = {
            spelling.encode(errors="replace")
            for word in (each.encode(errors="replace").decode() for each in self._passwords)
            if len(word) >= _SHORTEST_SOUGHT
            for spelling in (
                *(word, html.escape(word), json.dumps(word)[1:-1]),
                *(quote(word, safe=""), quote_plus(word)),
            )
        }
        for one in traffic.loaded if spelt else ():
            if one.fetched < traffic.first_typed:  # what the site said before is its own word
                body = traffic.body_of(one)
                spelt = {each for each in spelt if each not in body}
        self._spellings = sorted(spelt, key=len, reverse=True)

    def is_in(self, url: str) -> bool:
        values = {value for _, value in parse_qsl(url.partition("?")[2])}
        return bool(values & self._passwords) or self.without(url.encode()) != url.encode()

    def is_sent_by(self, loaded: Loaded) -> bool:
        if post := loaded.post:
            fields = post.fields or ()
            if any(names_password(one.name) or one.value in self._passwords for one in fields):
                return True
            if self.without(post.body) != post.body:
                return True
        return self.is_in(loaded.url)

    def without(self, data: bytes) -> bytes:
        for spelling in self._spellings:
            data = data.replace(spelling, b"redacted")
        return data

    def has_happened(self) -> bool:
        """A login by a link or through another site shows only in the offer of a logout."""
        return bool(self._passwords) or any(
            one.asked.get("authorization")
            or self.is_sent_by(one)
            or ((look := look_of(self._traffic, one)) and look.offers_logout)
            for one in self._traffic.loaded
        )

    def teach(self, concealment: Concealment) -> None:
        """All the secrets are learnt before any URL is named."""
        traffic = self._traffic
        concealment.note_cookies(sorted(traffic.cookies), "")
        for one in traffic.loaded:
            concealment.note_sent(
                (name, value)
                for name, value in one.asked
                if name.lower() == "authorization" or tokens.kind_of(name) in tokens.CERTAIN
            )
            concealment.name_of(one.url)
            if one.headers.content_type[0] in media.HTML:
                body = traffic.body_of(one)
                concealment.note_page(Job(one.url, 1), body, _links_of(body, one.url))


def _links_of(page: bytes, url: str) -> Sequence[Link]:
    with suppress(DocumentError):
        if document := find_links(page, url, "text/html"):
            return document.links
    return ()


def look_of(traffic: Traffic, loaded: Loaded) -> Appearance | None:
    kind, charset = loaded.headers.content_type
    if kind not in media.HTML or not 0 < loaded.span[1] <= appearance.LARGEST:
        return None
    return Appearance.of(traffic.body_of(loaded), charset)
