"""`--exclude`: the pages that stay out of a published site, with the files that only they show."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import chain
from urllib.parse import unquote

from sitecopy.errors import Exit, SitecopyError
from sitecopy.site.snapshot import Site
from sitecopy.store import links
from sitecopy.web import media


def excluded_urls(site: Site, expressions: Sequence[str]) -> frozenset[str]:
    """One that finds nothing is refused, since a slip would publish what was to be kept out."""
    if not expressions:
        return frozenset()
    versions = [version for version in site.versions() if version.capture or version.target]
    excluded: set[str] = set()
    for expression in expressions:
        pattern = _compiled(expression)
        found = {v.url for v in versions if pattern.search(v.url) or pattern.search(unquote(v.url))}
        if not found:
            message = f"--exclude {expression}: no URL of the copy has that; see sitecopy list"
            raise SitecopyError(message, Exit.USAGE)
        excluded |= found
    finals = {version.url: site.final(version.url) for version in versions}
    names = {
        url: (url, *site.leading_to(url))
        for url, final in finals.items()
        if final and final.url == url and final.content.media_type not in media.HTML
    }
    linking = links.referrers(site.store, site.run.id, list(chain(*names.values())))
    shown_by = {
        url: {page for name in own for page in linking[name] if page != name}
        for url, own in names.items()
    }
    while (
        more := {url for url, pages in shown_by.items() if pages and pages <= excluded} - excluded
    ):
        excluded |= more
    return frozenset(
        excluded | {url for url, final in finals.items() if final and final.url in excluded}
    )


def _compiled(expression: str) -> re.Pattern[str]:
    """An address may be pasted as it is, although its "?" would mean something else."""
    if not expression.strip():
        raise SitecopyError("--exclude: the expression is empty", Exit.USAGE)
    try:
        return re.compile(f"{re.compile(expression).pattern}|{re.escape(expression)}")
    except re.error as error:
        message = f"--exclude {expression}: expected an address or a regular expression ({error})"
        raise SitecopyError(message, Exit.USAGE) from None
