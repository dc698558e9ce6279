"""The script that every published page loads, and the table in which it looks addresses up."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import reduce

from sitecopy.present import served
from sitecopy.publish.addresses import HOSTS, NewAddresses
from sitecopy.publish.layout import SiteTree
from sitecopy.publish.names import OWN
from sitecopy.site.snapshot import Site
from sitecopy.web import urls

SCRIPT = f"{OWN}site.js"

_MOVES = f"{OWN}moves/"
_PER_SHARD = 400


def files(site: Site, layout: SiteTree, addresses: NewAddresses) -> Iterator[tuple[str, str]]:
    """Each file's name and text."""
    # What the copy lacks of another host is still there, so each file that it has is listed.
    table = {p.address.key: p.href for p in layout.placed.values() if p.address.host}
    table |= {key: move.href for key, move in layout.moves.items()}
    shards: list[list[tuple[str, str]]] = [[] for _ in range(0, len(table), _PER_SHARD)]
    for key, href in table.items():
        shards[_hash(key) % len(shards)].append((key, href))
    for number, shard in enumerate(shards):
        yield f"{_MOVES}{number}.json", json.dumps(shard, separators=(",", ":"))
    settings = {
        "origin": urls.split(addresses.base).origin,
        "basePath": addresses.base_path,
        "origins": addresses.origins,
        "root": addresses.root,
        "hosts": HOSTS,
        "moves": _MOVES,
        "shards": len(shards),
        "own": OWN,
    }
    yield SCRIPT, served.script(site, "publish/site.js", settings)


def _hash(key: str) -> int:
    return reduce(lambda total, character: (total * 31 + ord(character)) & 0xFFFFFFFF, key, 0)
