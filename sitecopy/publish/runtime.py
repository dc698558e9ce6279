"""The script that every published page loads, and the tables in which it looks addresses up."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, reduce

from sitecopy.present import served
from sitecopy.publish.addresses import HOSTS, Address, NewAddresses
from sitecopy.publish.layout import SiteTree, is_requisite
from sitecopy.publish.missing import MISSING
from sitecopy.publish.names import OWN
from sitecopy.site.snapshot import Site
from sitecopy.store import history
from sitecopy.web import media, pictures, urls

SCRIPT = f"{OWN}site.js"
SOURCES = (
    "present/pictures.js",
    *(f"publish/{name}.js" for name in ("addresses", "notice", "arrival", "site")),
)

_SIZES = f"{OWN}sizes/"
_SEARCHES = f"{OWN}searches/"
_PER_SHARD = 400


def files(
    site: Site,
    layout: SiteTree,
    addresses: NewAddresses,
    *,
    parameters: list[str],
    reasons: Mapping[str, str],
    searches: Mapping[Address, str],
) -> Iterator[tuple[str, str]]:
    """Each file's name and text.

    `parameters` are those by which the old server chose a page. `searches` gives the search page
    for each address that ends in the name of a search field.
    """
    # What the copy lacks of another host is still there, so each file that it has is listed.
    hosted = [(p.address, p.href) for p in layout.placed.values() if p.address.host]
    moves = _table(addresses, [*hosted, *((m.address, m.href) for m in layout.moves.values())])
    moves |= {f"{_SIZES}{picture}": sizes for picture, sizes in _sizes(layout).items()}
    pages = _table(addresses, _pages(site, layout, addresses))
    for address, href in searches.items():
        pages[f"{_SEARCHES}{address.key}"] = pages[f"{_SEARCHES}{address.bare.key}?"] = [href]
    settings: dict[str, object] = {
        "origin": urls.split(addresses.base).origin,
        "basePath": addresses.base_path,
        "origins": addresses.origins,
        "root": addresses.root,
        "ignored": addresses.ignored,
        "parameters": parameters,
        "reasons": reasons,
        "hosts": HOSTS,
        "own": OWN,
        "missing": MISSING,
        "sizes": _SIZES,
        "searches": _SEARCHES,
    }
    for name, table in (("moves", moves), ("pages", pages)):
        shards = _shards(table)
        settings[name] = {"directory": f"{OWN}{name}/", "count": len(shards)}
        for number, shard in enumerate(shards):
            yield f"{OWN}{name}/{number}.json", json.dumps(shard, separators=(",", ":"))
    yield SCRIPT, served.script(site, SOURCES, settings)


def _table(addresses: NewAddresses, rows: Iterable[tuple[Address, object]]) -> dict[str, object]:
    """By each address as it is written, and by what it means where that key is still free."""
    exact: dict[str, object] = {}
    loose: dict[str, object] = {}
    for address, value in rows:
        exact.setdefault(address.key, value)
        loose.setdefault(addresses.meaning(address), value)
    return loose | exact


def _pages(
    site: Site, layout: SiteTree, addresses: NewAddresses
) -> Iterator[tuple[Address, tuple[str, str]]]:
    """Each address that a reader may open, with the href and the title of what is there."""
    pages = {
        p.href: p for p in layout.placed.values() if p.capture.content.media_type in media.HTML
    }

    @cache
    def entry(href: str) -> tuple[str, str]:
        page = pages.get(href.partition("#")[0])
        facts = history.facts_of(site.store, page.capture.id) if page else None
        return href, addresses.secrets.scrub_text(facts.title)[:200] if facts else ""

    moves = (*layout.moves.values(), *layout.spellings.values())
    opened = (move for move in moves if not (move.address.query and is_requisite(move.media_type)))
    found = [(each.address, each.href) for each in pages.values()]
    found += ((move.address, move.href) for move in opened)
    found += (
        (each.address, each.href)
        for each in layout.placed.values()
        if not (each.address.host or is_requisite(each.capture.content.media_type))
    )
    found += layout.idle_queries.items()
    return ((address, entry(href)) for address, href in found)


def _shards(table: Mapping[str, object]) -> list[list[tuple[str, object]]]:
    shards: list[list[tuple[str, object]]] = [[] for _ in range(0, len(table), _PER_SHARD)]
    for key, value in table.items():
        shards[_hash(key) % len(shards)].append((key, value))
    return shards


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
