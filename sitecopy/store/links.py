"""What each capture links to, as an array of URL ids.

There is no index by target: an entry for each link would cost more than all else that is stored
of a page. A question about targets is therefore asked for many at once, and answered in one pass.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from sitecopy.store.catalog import Store
from sitecopy.store.ids import pack_ids, unpack_ids
from sitecopy.store.records import Capture, Edit
from sitecopy.store.versions import LATEST

_IS_PAGE = "c.media_type LIKE '%html%'"
_IS_SHOWN = "v.shown AND v.gone < 2"
# What a player's stand-in links to is built into the pages that show it, as with a style sheet.
_IS_PLAYER = f"EXISTS (SELECT 1 FROM edits WHERE capture = c.id AND kind = '{Edit.VIDEO}')"
_SOURCES = (
    f"SELECT v.url, v.capture, v.target, {_IS_PAGE} AND NOT {_IS_PLAYER}, t.urls FROM versions v "
    "LEFT JOIN captures c ON c.id = v.capture LEFT JOIN targets t ON t.capture = v.capture "
    f"WHERE {LATEST}"
)


_ONE_SOURCE = f"{_SOURCES} AND v.url = :url"


class LinkSource(NamedTuple):
    """A URL's version, with the ids of the URLs that it points at."""

    url: int
    capture: int | None
    target: int | None
    """Where it redirects, or what it is another name for."""
    is_page: bool
    links: Sequence[int]


def put(store: Store, capture: Capture, urls: Iterable[str], known: Iterable[int] = ()) -> None:
    if store.secrets:
        urls = map(store.secrets.hide, urls)
    ids = dict.fromkeys([*known, *map(store.url_id, urls)])
    store.db.execute("INSERT OR REPLACE INTO targets VALUES (?, ?)", (capture.id, pack_ids(ids)))


def add(store: Store, capture: Capture, urls: Iterable[str]) -> None:
    """Note more URLs that the capture's file depends on, such as those of its frozen page."""
    put(store, capture, urls, of_capture(store, capture))


def of_capture(store: Store, capture: Capture) -> Sequence[int]:
    row = store.db.execute("SELECT urls FROM targets WHERE capture = ?", (capture.id,)).fetchone()
    return unpack_ids(row and row[0])


def source(store: Store, run: int, url: int) -> LinkSource | None:
    row = store.db.execute(_ONE_SOURCE, {"run": run, "url": url}).fetchone()
    return row and _source(row)


def sources(store: Store, run: int, where: str = "1") -> Iterator[LinkSource]:
    rows = store.db.execute(f"{_SOURCES} AND {where}", {"run": run})
    return map(_source, rows)


def _source(row: tuple[Any, ...]) -> LinkSource:
    url, capture, target, is_page, ids = row
    return LinkSource(url, capture, target, bool(is_page), unpack_ids(ids))


def urls_of(store: Store, ids: Iterable[int]) -> dict[int, str]:
    """The URLs that have these ids, in the order of their text."""
    query = "SELECT id, url FROM urls WHERE id IN (SELECT value FROM json_each(?)) ORDER BY url"
    return dict(store.db.execute(query, (json.dumps(list(ids)),)))


def referrers(store: Store, run: int, urls: Collection[str]) -> dict[str, list[str]]:
    """For each of `urls`, the documents that link to it."""
    wanted = set(filter(None, map(store.known_id, urls)))
    found: defaultdict[int, list[int]] = defaultdict(list)
    for each in sources(store, run, "c.url = v.url") if wanted else ():
        for target in wanted.intersection(each.links):
            found[target].append(each.url)
    names = urls_of(store, set(found).union(*found.values()))
    named = {names[target]: [names[url] for url in linking] for target, linking in found.items()}
    return {url: named.get(url, []) for url in urls}


def dependents(store: Store, run: int, changed: Iterable[int]) -> Iterator[int]:
    """The URLs whose files may change with those of `changed`. One may come more than once.

    A page depends on what it links to, and through redirects, style sheets and scripts on what
    those lead to. Nothing depends on the links of another page.
    """
    is_changed = bytearray(store.last_url_id() + 1)
    for url in changed:
        is_changed[url] = True
    has_news = any(is_changed)
    while has_news:
        has_news = False
        for each in sources(store, run):
            is_redirected = is_changed[each.target or 0]
            if is_redirected or any(map(is_changed.__getitem__, each.links)):
                yield each.url
                if (is_redirected or not each.is_page) and not is_changed[each.url]:
                    is_changed[each.url] = has_news = True


def without_file(store: Store, run: int) -> Iterator[tuple[str, int]]:
    """The URLs that a run's saved pages link to and that have no file of their own, in their
    order, each with the capture of one such page.
    """
    lacks_file = bytearray([1]) * (store.last_url_id() + 1)
    query = f"SELECT url FROM versions v WHERE capture AND {_IS_SHOWN} AND {LATEST}"
    for (url,) in store.db.execute(query, {"run": run}):
        lacks_file[url] = 0
    pages: dict[int, int] = {}
    for page in sources(store, run, f"c.url = v.url AND {_IS_PAGE} AND {_IS_SHOWN}"):
        for url in filter(lacks_file.__getitem__, page.links):
            pages.setdefault(url, page.capture or 0)
    return ((url, pages[number]) for number, url in urls_of(store, pages).items())
