"""Writes the report: the templates' sections, then the data for the table of all URLs."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO

from sitecopy import __version__
from sitecopy.report.facts import MOST_REFERRERS, Facts
from sitecopy.report.gaps import GapList, all_gaps
from sitecopy.report.gaps.causes import own_command
from sitecopy.report.verdict import Grounds, verdict_on
from sitecopy.scope.yields import steering
from sitecopy.site.snapshot import Site
from sitecopy.store import runs
from sitecopy.store.catalog import Store
from sitecopy.store.overview import Overview
from sitecopy.util import atomic, templates
from sitecopy.web import urls

NAME = "report.html"
_BATCH = 2000


def write_report(site: Site, gaps: GapList | None = None) -> Path:
    """`site` is that of the last run. Each report replaces the one before, and so takes no room."""
    store, run = site.store, runs.get(site.store, site.run.id)
    start = urls.split(run.options.start[0]) if run.options.start else None
    overview = Overview(store, run.id, start.origin + start.directory if start else "://")
    path = store.path / NAME
    facts = Facts.gather(store, run, overview, gaps or GapList.of(site, run.state))
    with atomic.replacing(path) as draft, open(draft, "xb") as file:
        file.write(_before_rows(facts, origin=start.origin if start else "").encode())
        # Last, so that the page shows before they load.
        _write_rows("rows", overview.rows(), file)
        _write_rows("gaps", _gap_rows(site, facts.gaps), file)
        file.write(_after_rows(store).encode())
    return path


def _gap_rows(site: Site, gaps: GapList) -> Iterator[list[str]]:
    """Batches of JSON arrays: kind, URL, evidence, the page that links there, and a command."""
    listed = {cause.kind for cause in gaps.causes if cause.subject}
    rows = (
        json.dumps([gap.kind, gap.url, gap.evidence, gap.referrer, own_command(gap, gaps.commands)])
        for gap in (all_gaps(site) if listed else ())
        if gap.kind in listed
    )
    while batch := list(islice(rows, _BATCH)):
        yield batch


def _write_rows(name: str, batches: Iterable[list[str]], file: IO[bytes]) -> None:
    """With no "<" in the JSON, nothing can end its script element."""
    for batch in batches:
        data = ",\n".join(batch).replace("<", "\\u003c")
        file.write(f'<script type="application/json" class="{name}">[{data}]</script>\n'.encode())


def _before_rows(facts: Facts, origin: str) -> str:
    return templates.render(
        "report/templates/report.html",
        facts=facts,
        run=facts.run,
        verdict=verdict_on(
            Grounds(facts.run.id, facts.gaps, facts.scope_rules, facts.verification)
        ),
        origin=origin,
        commands=facts.gaps.commands,
        most_referrers=MOST_REFERRERS,
        loop_rules=steering.RULES,
        version=__version__,
    )


def _after_rows(store: Store) -> str:
    is_inside = store.path.parent == store.folder
    href = "../" if is_inside else store.folder.as_uri() + "/"
    return templates.render("report/templates/ending.html", folder_href=href)
