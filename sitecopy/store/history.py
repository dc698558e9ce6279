"""Questions about more than one run, and about the site as an earlier run left it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from sitecopy.errors import SitecopyError
from sitecopy.store import runs
from sitecopy.store.catalog import Store
from sitecopy.store.records import Run, RunState
from sitecopy.store.versions import LATEST
from sitecopy.web.codings import zstd

_FACTS_ROOM = 1024
_DECODER = json.JSONDecoder()


class ChangeKind(StrEnum):
    """How a URL differs between two runs. The values are keys of `sitecopy diff --json`."""

    ADDED = "added"
    CHANGED = "changed"
    GONE = "gone"


class Change(NamedTuple):
    """One URL that differs between two runs."""

    kind: ChangeKind
    url: str


class PageFacts(NamedTuple):
    """What parsing learnt of a page, apart from its links."""

    title: str
    script_built: bool
    browser_sign: str
    has_scripts: bool
    base: str
    may_have_forms: bool


class PageRow(NamedTuple):
    """A page that a run saved or confirmed."""

    url: str
    capture: int
    facts: PageFacts
    is_rendered: bool


def _as_of(name: str) -> str:
    return (
        f"LEFT JOIN versions {name} ON {name}.url = u.id AND NOT {name}.gone AND {name}.run = "
        f"(SELECT max(run) FROM versions WHERE url = u.id AND run <= :{name}) "
        f"AND ({name}.shown OR {name}.target IS NOT NULL AND {name}.redirect IS NULL) "
        f"LEFT JOIN captures {name}_body ON {name}_body.id = {name}.capture"
    )


# Aliases come and go with a site's session stamps, so a URL counts only if one side shows it.
_CHANGES = f"""
SELECT CASE WHEN old.url IS NULL THEN 'added' WHEN new.url IS NULL THEN 'gone' ELSE 'changed' END
    AS kind, u.url
FROM urls u {_as_of("old")} {_as_of("new")}
WHERE u.id IN (SELECT url FROM versions WHERE run > min(:old, :new) AND run <= max(:old, :new))
    AND (old.shown OR new.shown)
    AND (old.url IS NULL OR new.url IS NULL OR old.target IS NOT new.target
        OR old_body.digest IS NOT new_body.digest OR old_body.media_type IS NOT new_body.media_type)
"""


def kept_runs(store: Store) -> list[Run]:
    return [run for run in runs.all_runs(store) if run.state is not RunState.PRUNED]


def kept_run(store: Store, number: int | None = None) -> Run:
    """The run with this number, by default the last, if the store still has its content."""
    if number is None:
        return runs.get(store)
    known = {run.id: run for run in runs.all_runs(store)}
    kept = [run.id for run in known.values() if run.state is not RunState.PRUNED]
    if number in kept:
        return known[number]
    cause = f"run {number} was pruned" if number in known else f"there is no run {number}"
    held = f"runs {kept[0]} to {kept[-1]}" if kept[1:] else f"only run {runs.get(store).id}"
    raise SitecopyError(f"{cause}; {store.folder} has {held}")


def changed_urls(store: Store, old: int, new: int) -> Iterator[Change]:
    """The URLs whose versions differ between two runs, by kind and then by URL."""
    rows = store.db.execute(f"{_CHANGES} ORDER BY 1, 2", {"old": old, "new": new})
    return (Change(ChangeKind(kind), url) for kind, url in rows)


def has_moved(store: Store, old: int, new: int) -> bool:
    query = "SELECT 1 FROM moves WHERE run > ? AND run <= ?"
    return bool(store.db.execute(query, (old, new)).fetchone())


def use_names_of(store: Store, run: int) -> None:
    """Let this connection see the file names of a run, though other options have replaced them."""
    store.db.execute("DROP TABLE IF EXISTS temp.names")
    if not store.db.execute("SELECT 1 FROM former_names WHERE until > ?", (run,)).fetchone():
        return
    # SQLite looks for a table in `temp` first.
    store.db.execute(
        "CREATE TEMP TABLE names AS "
        "SELECT path, wish, url, fit, run FROM main.names WHERE run <= ?1 UNION ALL "
        "SELECT path, wish, url, fit, run FROM former_names WHERE run <= ?1 AND until > ?1",
        (run,),
    )
    store.db.execute("CREATE INDEX temp.names_then_by_url ON names (url, wish)")


def origins(store: Store, most: int) -> list[str]:
    """Those from which any run has stored something, found with one index search each."""
    found: list[str] = []
    after = ""
    while len(found) < most:
        row = store.db.execute(
            "SELECT url FROM urls u WHERE url > ? "
            "AND EXISTS (SELECT 1 FROM versions WHERE url = u.id) ORDER BY url LIMIT 1",
            (after,),
        ).fetchone()
        if row is None:
            break
        found.append("/".join(row[0].split("/", 3)[:3]))
        after = found[-1] + "/\x7f"
    return found


def saved_pages(store: Store, run: int, *, rendered_and: str = "") -> Iterator[PageRow]:
    """Of the last run, in the order of discovery. With a URL, only it and the rendered ones."""
    chosen = (
        "AND v.url IN (SELECT id FROM urls WHERE url = :url UNION SELECT url FROM versions "
        "WHERE capture IN (SELECT capture FROM renderings))"
    )
    rows = store.db.execute(
        "SELECT u.url, c.id, d.data, EXISTS (SELECT 1 FROM renderings WHERE capture = c.id) "
        "FROM visits v CROSS JOIN captures c ON c.id = "
        "(SELECT capture FROM versions WHERE url = v.url ORDER BY run DESC LIMIT 1) "
        "CROSS JOIN documents d ON d.capture = c.id CROSS JOIN urls u ON u.id = v.url "
        "WHERE v.run = :run AND v.outcome IN ('new', 'changed', 'unchanged') "
        f"AND c.media_type LIKE '%html%' {chosen if rendered_and else ''} ORDER BY v.url",
        {"run": run, "url": rendered_and},
    )
    for url, capture, data, is_rendered in rows:
        yield PageRow(url, capture, page_facts(data), bool(is_rendered))


def pages_under(store: Store, run: int, directory: str, *, met_only: bool) -> list[str]:
    """The first URLs there that hold a page after a run and, if `met_only`, were met in it."""
    rows = store.db.execute(
        "SELECT u.url FROM urls u CROSS JOIN versions v ON v.url = u.id "
        "CROSS JOIN captures c ON c.id = v.capture WHERE u.url >= :first AND u.url < :last "
        f"AND {LATEST} AND c.media_type LIKE '%html%' AND (NOT :met_only OR EXISTS (SELECT 1 FROM "
        "visits WHERE url = u.id AND run = :run AND outcome IN ('new', 'changed', 'unchanged'))) "
        "ORDER BY u.url LIMIT 100",
        {"run": run, "first": directory, "last": directory + "\x7f", "met_only": met_only},
    )
    return [url for (url,) in rows]


def waiting(store: Store) -> int:
    """How many URLs a stopped run did not get to."""
    return int(store.db.execute("SELECT count(*) FROM frontier WHERE state != 2").fetchone()[0])


def title(store: Store, capture: int) -> str:
    facts = facts_of(store, capture)
    return facts.title if facts else ""


def facts_of(store: Store, capture: int) -> PageFacts | None:
    row = store.db.execute("SELECT data FROM documents WHERE capture = ?", (capture,)).fetchone()
    return page_facts(row[0]) if row else None


def page_facts(document: bytes) -> PageFacts:
    """From a row of `documents`, without the cost of reading the links that follow."""
    start = zstd.ZstdDecompressor().decompress(document, _FACTS_ROOM)
    try:
        facts, _ = _DECODER.raw_decode(start.decode("latin-1"), 1)
    except ValueError:
        facts, _ = _DECODER.raw_decode(zstd.decompress(document).decode("latin-1"), 1)
    return PageFacts(
        title=facts["title"],
        script_built=facts["script_built"],
        browser_sign=facts.get("browser_sign", ""),
        has_scripts=facts["has_scripts"],
        base=facts["base"],
        may_have_forms=facts.get("may_have_forms", True),
    )
