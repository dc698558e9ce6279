"""Answers a script's POST with what the site answered to the same request."""

from __future__ import annotations

from collections.abc import Mapping

from sitecopy.replay.addresses import ReplayAddresses
from sitecopy.site.snapshot import Site
from sitecopy.store import posts
from sitecopy.store.records import Capture
from sitecopy.web import urls
from sitecopy.web.posts import Post


def answer_to(
    site: Site, addresses: ReplayAddresses, target: str, asked: Mapping[str, str], body: bytes
) -> Capture | None:
    """`asked` has the request's headers by lower-case name."""
    meant = [addresses.original(target)]
    # A page of another origin that posts to "/path" means its own.
    if source := addresses.original(asked.get("referer", "").removeprefix(addresses.base) or "/"):
        meant.insert(0, urls.resolve(urls.split(source).origin + target))
    for url in filter(None, meant):
        post = Post(url, asked.get("content-type", ""), body)
        for name in (post.name, post.emptied_name):
            if saved := posts.get(site.store, site.run.id, name):
                return saved.capture
    return None
