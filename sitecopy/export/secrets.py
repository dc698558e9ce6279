"""The secrets that must stay out of what is made of a copy for other people."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress

from sitecopy.export.login import sign_of_login
from sitecopy.links import charsets
from sitecopy.reading import token_fields as named
from sitecopy.reading.token_fields import Named
from sitecopy.site.snapshot import Site
from sitecopy.store import renderings
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.records import Capture
from sitecopy.web import limits, media, tokens
from sitecopy.web.access.secrets import Secret, Secrets
from sitecopy.web.tokens import TokenName

_LEAST_PAGES = 3
_OF_A_VISITOR = (TokenName.SESSION, TokenName.NONCE, TokenName.TOKEN, TokenName.KEY)


def secrets_of(site: Site) -> Secrets:
    """Those that the crawl knew, and those that the stored pages give away. It reads them all."""
    secrets, behind_login = Secrets(), bool(sign_of_login(site))
    secrets.take_from(site.store.secrets)
    pages = 0
    pages_with_name = Counter[str]()
    pages_with_value = defaultdict[str, Counter[str]](Counter)
    for version in site.versions():
        for capture in filter(None, (version.capture, version.redirect)):
            _add_cookies(secrets, capture)
            found = set(_named_in(site, capture))
            for each in found:
                if (secret := each.secret(behind_login=behind_login)) is not None:
                    secrets.add(each.value, secret, each.name)
            if behind_login and capture.content.media_type in media.HTML:
                pages += 1
                doubtful = {
                    each[:2] for each in found if tokens.kind_of(each.name) in _OF_A_VISITOR
                }
                pages_with_name.update({name for name, _ in doubtful})
                for name, value in doubtful:
                    pages_with_value[name][value] += 1
    # The site's data differs from page to page. What belongs to the visitor does not.
    for name, values in pages_with_value.items():
        value, count = values.most_common(1)[0]
        if count >= min(_LEAST_PAGES, pages) and 2 * count > pages_with_name[name]:
            secrets.add(value, Secret.TOKEN)
    return secrets


def _add_cookies(secrets: Secrets, capture: Capture) -> None:
    """Only a crawl with no login has stored any. The others are for counting, or a preference."""
    for name, value in capture.head.headers:
        if name.lower() == "set-cookie":
            cookie = value.partition("=")[0].strip()
            if tokens.kind_of(cookie) or "sess" in cookie.lower() or "httponly" in value.lower():
                secrets.add_cookie(value, capture.url)


def _named_in(site: Site, capture: Capture) -> Iterator[Named]:
    yield from named.in_code(capture.url.encode())
    content, bodies = capture.content, site.store.bodies
    is_page = content.media_type in media.HTML
    is_code = content.media_type.endswith(("json", "script"))
    if not (is_page or is_code) or content.size > limits.DOCUMENT_SIZE:
        return
    with suppress(DamagedBody):  # what cannot be read is not handed on either
        body = bodies.read(content)
        if is_code:
            yield from named.in_code(body)
            return
        yield from named.in_page(charsets.decode(body, capture.head.headers.content_type[1]).text)
        rendering = renderings.get(site.store, capture, site.run.id)
        if rendering and rendering.frozen:
            yield from named.in_page(b"".join(bodies.chunks(rendering.frozen)))
