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
from sitecopy.web import pictures, urls

SCRIPT = f"{OWN}site.js"

_MOVES = f"{OWN}moves/"
_SIZES = f"{OWN}sizes/"
_PER_SHARD = 400


def files(site: Site, layout: SiteTree, addresses: NewAddresses) -> Iterator[tuple[str, str]]:
    """Each file's name and text."""
    # What the copy lacks of another host is still there, so each file that it has is listed.
    table: dict[str, object] = {
        p.address.key: p.href for p in layout.placed.values() if p.address.host
    }
    table |= {key: move.href for key, move in layout.moves.items()}
    table |= {f"{_SIZES}{picture}": sizes for picture, sizes in _sizes(layout).items()}
    shards: list[list[tuple[str, object]]] = [[] for _ in range(0, len(table), _PER_SHARD)]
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
        "sizes": _SIZES,
    }
    yield SCRIPT, served.script(site, ["present/pictures.js", "publish/site.js"], settings)


def _sizes(layout: SiteTree) -> dict[str, list[tuple[int, str]]]:
    """Of the pictures that a script may ask for in another size."""
    kinds = {url: placed.capture.content.media_type for url, placed in layout.placed.items()}
    kinds |= {move.url: move.media_type for move in layout.moves.values()}
    found = pictures.by_picture(url for url, kind in kinds.items() if kind.startswith("image/"))
    return {name: sizes for name, sizes in found.items() if [name] != _bare(sizes)}


def _bare(sizes: list[tuple[int, str]]) -> list[str]:
    return [url.partition("://")[2] for _, url in sizes]


def _hash(key: str) -> int:
    return reduce(lambda total, character: (total * 31 + ord(character)) & 0xFFFFFFFF, key, 0)
