"""The sums and rows of the report on the last run. SQLite does the work, in flat memory."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from sitecopy.store import history
from sitecopy.store.catalog import Store

_HELD = (
    "FROM versions v JOIN captures c ON c.id = v.capture JOIN urls u ON u.id = v.url "
    "WHERE v.run = (SELECT max(run) FROM versions WHERE url = v.url) AND v.shown AND v.gone < 2 "
    "AND (v.target IS NULL OR c.url != v.url)"
)
_ROWS = """
SELECT json_array(u.url, CASE WHEN v.run = :run THEN v.outcome ELSE 'kept' END,
    CASE WHEN v.status = 304 THEN c.status ELSE v.status END, c.media_type, c.size, f.path,
    CASE WHEN v.rule != '' THEN v.rule || ': ' || v.detail ELSE v.detail END,
    CASE WHEN c.media_type LIKE '%html%' THEN
        (SELECT read_page(data) FROM documents WHERE capture = c.id) END,
    CASE WHEN v.outcome IN ('refused', 'failed', 'gone') THEN
        (SELECT url FROM urls WHERE id = v.referrer) END,
    CASE WHEN v.outcome = 'refused' THEN v.rule END)
FROM visits v JOIN urls u ON u.id = v.url LEFT JOIN files f ON f.url = v.url
LEFT JOIN captures c ON c.id =
    (SELECT capture FROM versions WHERE url = v.url ORDER BY run DESC LIMIT 1)
WHERE v.run = :run AND v.outcome != 'absent' OR f.url IS NOT NULL
ORDER BY v.url
"""
_BATCH = 2000
_LONGEST_TITLE = 200


class Share(NamedTuple):
    """The part of the copy that has one media type, or lies in one place."""

    name: str
    urls: int
    size: int


class LeftOut(NamedTuple):
    """The URLs that one rule refused in one place."""

    rule: str
    place: str
    """A host and directory, or for a trap the pattern that was cut."""
    urls: int
    referrer: str
    """A page that links to one of them."""


class Transfer(NamedTuple):
    """Bytes that came in each of a row of equal spans of time."""

    seconds: float
    sizes: list[int]


class Overview:
    """Questions about the last run. It only reads."""

    def __init__(self, store: Store, run: int, root: str) -> None:
        """`root` is the start URL's directory."""
        self._db = store.db
        self._given = {"run": run}
        # A URL's host and first directory or, under `root`, its first directory below that.
        place = re.compile(rf"(?:{re.escape(root)}|[^/]*//[^/]*/)(?:[^/?]*/)?").match
        self._db.create_function("place_of", 1, lambda url: (place(url) or [url])[0])

    def by_type(self, most: int) -> list[Share]:
        """The largest first, and all after `most` as one share without a name."""
        return self._shares(f"SELECT c.media_type AS place, c.size {_HELD}", most)

    def by_place(self, most: int) -> list[Share]:
        return self._shares(f"SELECT place_of(u.url) AS place, c.size {_HELD}", most)

    def left_out(self, most: int) -> list[LeftOut]:
        """For each rule, the `most` places that lose the most URLs to it."""
        rows = self._db.execute(
            "SELECT rule, name, urls, coalesce((SELECT url FROM urls WHERE id = referrer), '') "
            "FROM (SELECT *, row_number() OVER "
            "(PARTITION BY rule ORDER BY urls DESC, name) AS rank FROM ("
            "SELECT rule, place_of(u.url) AS name, count(*) AS urls, "
            "min(referrer) AS referrer FROM visits v JOIN urls u ON u.id = v.url "
            "WHERE run = :run AND outcome = 'refused' GROUP BY 2, 1)) WHERE rank <= :most",
            self._given | {"most": most},
        )
        return [LeftOut(*row) for row in rows]

    def transfer(self, began: float, spans: int) -> Transfer:
        where = "FROM visits WHERE run = :run AND transferred AND time >= :began"
        given = self._given | {"began": began, "spans": spans}
        (last,) = self._db.execute(f"SELECT max(time) {where}", given).fetchone()
        seconds = max((last or began) - began, 0.001) / spans
        sums = dict(
            self._db.execute(
                "SELECT min(CAST((time - :began) / :seconds AS INTEGER), :spans - 1), "
                f"sum(transferred) {where} GROUP BY 1",
                given | {"seconds": seconds},
            )
        )
        return Transfer(seconds, [sums.get(span, 0) for span in range(spans)])

    def rows(self) -> Iterator[list[str]]:
        """Batches of JSON arrays: URL, outcome, status, type, size, file, note, title, the page
        that links to a URL which was not saved, and the rule that refused it.
        """
        self._db.create_function("read_page", 1, self._read_page)
        cursor = self._db.execute(_ROWS, self._given)
        while batch := cursor.fetchmany(_BATCH):
            yield [row for (row,) in batch]

    def _shares(self, query: str, most: int) -> list[Share]:
        rows = self._db.execute(
            f"SELECT place, count(*), sum(size) FROM ({query}) GROUP BY 1 ORDER BY 3 DESC, 1",
            self._given,
        )
        shares = [Share(name, urls, size) for name, urls, size in rows.fetchmany(most)]
        urls = size = 0
        for _, more_urls, more_size in rows:
            urls += more_urls
            size += more_size
        return [*shares, Share("", urls, size)] if urls else shares

    def _read_page(self, document: bytes) -> str:
        facts = history.page_facts(document)
        return facts.title[:_LONGEST_TITLE].encode(errors="replace").decode()
