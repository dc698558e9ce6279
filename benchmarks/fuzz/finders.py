"""Fuzz the link finders: `python benchmarks/fuzz/finders.py -max_total_time=120`.

Nothing but DocumentError may be raised, each link is a normal URL that can be downloaded, and the
plan's slots lie in order inside the body.
"""

from __future__ import annotations

import atheris
from corpus import URL, parts, run

with atheris.instrument_imports(include=["sitecopy"]):
    from sitecopy.links import formats  # noqa: F401 (to instrument them)
    from sitecopy.links.find import find_links
    from sitecopy.links.js import constructs  # noqa: F401 (to instrument them)
    from sitecopy.links.plan import Plan
    from sitecopy.web import urls
    from sitecopy.web.documents import DocumentError, Role


def check(data: bytes) -> None:
    body, media_type, charset = parts(data)
    flags = data[0] if data else 0
    role = Role.SITEMAP if flags >= 0xF0 else Role.PAGE
    refresh = body[:40].decode("utf-8", "surrogateescape") if flags & 0x40 else ""
    try:
        document = find_links(body, URL, media_type, charset, role=role, refresh=refresh)
    except DocumentError:
        return
    if document is None:
        return
    document.title.encode()
    assert len(set(document.links)) == len(document.links)
    for link in document.links:
        found = urls.split(link.url)
        assert found.scheme in urls.DEFAULT_PORTS and not found.userinfo, link
        assert link.url.isascii() and urls.resolve(link.url) == link.url, link
    if document.plan:
        cuts = Plan.load(document.plan).cuts
        assert list(cuts) == sorted(cuts) and cuts[-1] <= len(body)


if __name__ == "__main__":
    run(check)
