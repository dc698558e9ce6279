"""The table of runs."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping
from typing import Any

from sitecopy.config.options import Options
from sitecopy.errors import SitecopyError
from sitecopy.store import visits
from sitecopy.store.catalog import Store
from sitecopy.store.records import Run, RunState

_SELECT = "SELECT id, started, ended, state, exit_code, options, local_names, totals FROM runs"


def _run(row: tuple[Any, ...]) -> Run:
    number, started, ended, state, exit_code, options, local_names, totals = row
    return Run(
        number,
        started,
        ended,
        RunState(state),
        exit_code,
        Options.from_public(json.loads(options)),
        json.loads(local_names),
        json.loads(totals),
    )


def all_runs(store: Store) -> list[Run]:
    return [_run(row) for row in store.db.execute(f"{_SELECT} ORDER BY id")]


def last(store: Store) -> Run | None:
    row = store.db.execute(f"{_SELECT} ORDER BY id DESC LIMIT 1").fetchone()
    return row and _run(row)


def get(store: Store, number: int | None = None) -> Run:
    """The run with this number, by default the last."""
    if number is None:
        run = last(store)
    else:
        row = store.db.execute(f"{_SELECT} WHERE id = ?", (min(number, 1 << 62),)).fetchone()
        run = row and _run(row)
    if run is None:
        low, high = store.db.execute("SELECT min(id), max(id) FROM runs").fetchone()
        held = f"no run {number}; it has runs {low} to {high}" if low else "no run yet"
        raise SitecopyError(f"{store.folder} has {held}")
    return run


def begin(
    store: Store, options: Options, local_names: Mapping[str, str], resume: int | None = None
) -> Run:
    """Start a new run, or take up the one numbered `resume` again."""
    store.db.execute("UPDATE runs SET state = 'stopped' WHERE state = 'running'")
    if resume is None:
        visits.keep_former(store)
    store.db.execute(
        "INSERT INTO runs (id, started, state, options, local_names) VALUES (?, ?, 'running', ?, ?)"
        " ON CONFLICT (id) DO UPDATE SET state = 'running', ended = NULL, exit_code = NULL, "
        "options = json_patch(options, excluded.options)",
        (resume, time.time(), json.dumps(options.public()), json.dumps(dict(local_names))),
    )
    return get(store)


def set_options(store: Store, number: int, options: Options) -> None:
    query = "UPDATE runs SET options = json_patch(options, ?) WHERE id = ?"
    store.db.execute(query, (json.dumps(options.public()), number))


def note_credentials(store: Store, number: int) -> None:
    """The secrets are not kept, but whoever publishes the copy must know that there were some."""
    query = "UPDATE runs SET options = json_set(options, '$.had_credentials', 1) WHERE id = ?"
    store.db.execute(query, (number,))


def had_credentials(store: Store, number: int) -> bool:
    query = "SELECT json_extract(options, '$.had_credentials') FROM runs WHERE id = ?"
    return bool(store.db.execute(query, (number,)).fetchone()[0])


def end(
    store: Store, number: int, state: RunState, exit_code: int, totals: Mapping[str, int]
) -> None:
    store.db.execute(
        "UPDATE runs SET ended = ?, state = ?, exit_code = ?, totals = ? WHERE id = ?",
        (time.time(), state, exit_code, json.dumps(dict(totals)), number),
    )
