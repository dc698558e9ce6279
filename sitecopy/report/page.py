"""Writes the report: the templates' sections, then the data for the table of all URLs."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import IO

from sitecopy import __version__
from sitecopy.report.facts import MOST_REFERRERS, Facts
from sitecopy.report.gaps import GapList, all_gaps
from sitecopy.report.verdict import verdict_on
from sitecopy.scope import traps
from sitecopy.site.snapshot import Site
from sitecopy.store import runs
from sitecopy.store.catalog import Store
from sitecopy.store.overview import Overview
from sitecopy.util import atomic, templates
from sitecopy.web import urls

NAME = "report.html"


def write_report(site: Site, gaps: GapList | None = None) -> Path:
    """`site` is that of the last run. Each report replaces the one before, and so takes no room."""
    store, run = site.store, runs.get(site.store, site.run.id)
    start = urls.split(run.options.start[0]) if run.options.start else None
    overview = Overview(store, run.id, start.origin + start.directory if start else "://")
    path = store.path / NAME
    facts = Facts.gather(store, run, overview, gaps or GapList(all_gaps(site, run.state)))
    with atomic.replacing(path) as draft, open(draft, "xb") as file:
        file.write(_before_rows(facts, origin=start.origin if start else "").encode())
        _write_rows(overview, file)  # last, so that the page shows before they load
        file.write(_after_rows(store).encode())
    return path


def _write_rows(overview: Overview, file: IO[bytes]) -> None:
    """SQLite has made the JSON. With no "<" in it, nothing can end its script element."""
    for batch in overview.rows():
        data = ",\n".join(batch).replace("<", "\\u003c")
        file.write(f'<script type="application/json" class="rows">[{data}]</script>\n'.encode())


def _before_rows(facts: Facts, origin: str) -> str:
    return templates.render(
        "report/templates/report.html",
        facts=facts,
        run=facts.run,
        verdict=verdict_on(facts),
        origin=origin,
        quoted_folder=shlex.quote(str(facts.folder)),
        most_referrers=MOST_REFERRERS,
        trap_rule=traps.RULE,
        version=__version__,
    )


def _after_rows(store: Store) -> str:
    is_inside = store.path.parent == store.folder
    href = "../" if is_inside else store.folder.as_uri() + "/"
    return templates.render("report/templates/ending.html", folder_href=href)
