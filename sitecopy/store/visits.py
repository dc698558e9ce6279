"""What became of each URL in the last run that met it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sitecopy.store.catalog import Store
from sitecopy.store.records import Outcome, Visit

_SELECT = (
    "SELECT u.url, run, outcome, depth, coalesce((SELECT url FROM urls WHERE id = referrer), ''), "
    "status, rule, detail, remedy, exit_code, time, transferred, validators, gap "
    "FROM visits v JOIN urls u ON u.id = v.url"
)
_VALUES = f"INTO visits VALUES (?{', ?' * 13})"
_UNLESS_MET = (
    "ON CONFLICT (url) DO UPDATE SET (run, outcome, depth, referrer, status, rule, detail, remedy, "
    "exit_code, time, transferred, gap) = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?14) "
    "WHERE run < excluded.run"
)
_REASON = "iif(outcome IN ('new', 'changed', 'unchanged'), '', outcome || rule || detail)"


class RuleCount(NamedTuple):
    """How many URLs a rule refused."""

    rule: str
    total: int
    remedy: str
    """For one of the URLs."""


class DetailCount(NamedTuple):
    """How many URLs a rule refused for one reason."""

    detail: str
    total: int


def _visit(row: tuple[Any, ...]) -> Visit:
    return Visit(row[0], row[1], Outcome(row[2]), *row[3:])


def _row(store: Store, v: Visit) -> tuple[object, ...]:
    where = (store.url_id(v.url), v.run, v.outcome, v.depth, store.url_id_or_none(v.referrer))
    why = (v.status, v.rule, v.detail, v.remedy, v.exit_code)
    return *where, *why, v.time, v.transferred, v.validators, v.gap


def put(store: Store, visit: Visit) -> None:
    store.db.execute(f"INSERT OR REPLACE {_VALUES}", _row(store, visit))


def put_unless_met(store: Store, visit: Visit) -> None:
    """For a refused link: another link may have let the URL in already."""
    store.db.execute(f"INSERT {_VALUES} {_UNLESS_MET}", _row(store, visit))


def get(store: Store, url: str) -> Visit | None:
    row = store.db.execute(f"{_SELECT} WHERE u.url = ?", (url,)).fetchone()
    return row and _visit(row)


def keep_former(store: Store) -> None:
    """Note why each URL has no file, where that is news, before another run meets it."""
    store.db.execute(
        "INSERT OR REPLACE INTO former_visits SELECT url, run, outcome, rule, detail FROM visits v "
        f"WHERE {_REASON} != coalesce((SELECT {_REASON} FROM former_visits WHERE url = v.url "
        "ORDER BY run DESC LIMIT 1), '')"
    )


def as_of(store: Store, url: str, run: int) -> Visit | None:
    """Of a visit that a later run has replaced, only the outcome and its reason are known."""
    visit = get(store, url)
    if visit is None or visit.run <= run:
        return visit
    row = store.db.execute(
        "SELECT run, outcome, rule, detail FROM former_visits v JOIN urls u ON u.id = v.url "
        "WHERE u.url = ? AND run <= ? ORDER BY run DESC LIMIT 1",
        (url, run),
    ).fetchone()
    return row and Visit(url, row[0], Outcome(row[1]), rule=row[2], detail=row[3])


def of_run(store: Store, run: int | None, *outcomes: Outcome) -> Iterator[Visit]:
    """In the order of discovery. None stands for any run, no outcomes for any outcome."""
    which = f"AND outcome IN ({', '.join('?' * len(outcomes))})" if outcomes else ""
    rows = store.db.execute(
        f"{_SELECT} WHERE run = coalesce(?, run) {which} ORDER BY v.url", (run, *outcomes)
    )
    return map(_visit, rows)


def with_gap(store: Store, run: int, kind: str) -> Iterator[Visit]:
    rows = store.db.execute(f"{_SELECT} WHERE run = ? AND gap = ? ORDER BY v.url", (run, kind))
    return map(_visit, rows)


def refused_by(store: Store, run: int, rules: Sequence[str]) -> Iterator[Visit]:
    rows = store.db.execute(
        f"{_SELECT} WHERE run = ? AND outcome = 'refused' "
        f"AND rule IN ({', '.join('?' * len(rules))}) ORDER BY v.url",
        (run, *rules),
    )
    return map(_visit, rows)


def left_by_earlier(store: Store, run: int, rule: str) -> Iterator[Visit]:
    """What a rule refused before this run, and no run has met since."""
    query = f"{_SELECT} WHERE run < ? AND outcome = 'refused' AND rule = ? ORDER BY v.url"
    return map(_visit, store.db.execute(query, (run, rule)))


def answered_ids(store: Store, run: int) -> Iterator[int]:
    """The ids of the URLs that a resumed run will not ask for again."""
    query = "SELECT url FROM visits WHERE run = ? AND outcome NOT IN ('failed', 'refused')"
    return (url for (url,) in store.db.execute(query, (run,)))


def unmet(store: Store, run: int) -> list[str]:
    """The URLs that the copy holds and to which nothing in this run led, though a link should."""
    rows = store.db.execute(
        "SELECT u.url FROM visits v JOIN urls u ON u.id = v.url "
        "WHERE v.run < ? AND EXISTS (SELECT 1 FROM versions WHERE url = v.url) "
        "AND NOT EXISTS (SELECT 1 FROM patches WHERE url = v.url)",
        (run,),
    )
    return [url for (url,) in rows]


def totals(store: Store, run: int) -> dict[str, int]:
    rows = store.db.execute(
        "SELECT outcome, count(*), sum(transferred) FROM visits WHERE run = ? GROUP BY outcome",
        (run,),
    ).fetchall()
    counts = {outcome.value: 0 for outcome in Outcome} | {name: count for name, count, _ in rows}
    return counts | {"transferred": sum(row[2] for row in rows)}


def capture_times(store: Store, run: int) -> tuple[float, float] | None:
    """When the oldest and the newest of the bodies that the run saved or confirmed were fetched."""
    first, last = store.db.execute(
        "SELECT min(fetched), max(fetched) FROM visits v JOIN captures c ON c.id = (SELECT capture "
        "FROM versions WHERE url = v.url AND run <= v.run ORDER BY run DESC LIMIT 1) "
        "WHERE v.run = ? AND outcome IN ('new', 'changed', 'unchanged')",
        (run,),
    ).fetchone()
    return None if first is None else (first, last)


def refusals_by_rule(store: Store, run: int) -> list[RuleCount]:
    rows = store.db.execute(
        "SELECT rule, count(*), min(remedy) FROM visits WHERE run = ? AND outcome = 'refused' "
        "GROUP BY rule ORDER BY 2 DESC, 1",
        (run,),
    )
    return [RuleCount(rule, total, remedy) for rule, total, remedy in rows]


def details_of_rule(store: Store, run: int, rule: str) -> list[DetailCount]:
    rows = store.db.execute(
        "SELECT detail, count(*) FROM visits WHERE run = ? AND rule = ? AND outcome = 'refused' "
        "GROUP BY 1 ORDER BY 2 DESC, 1",
        (run, rule),
    )
    return [DetailCount(detail, total) for detail, total in rows]


def remedies_of_rule(store: Store, run: int, rule: str, most: int) -> list[tuple[str, int]]:
    """The commonest, each with its number of URLs."""
    return store.db.execute(
        "SELECT remedy, count(*) FROM visits WHERE run = ? AND rule = ? AND outcome = 'refused' "
        "AND remedy != '' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?",
        (run, rule, most),
    ).fetchall()
