"""One self-contained page on the last run: is the copy complete, and if not, what to change."""

from __future__ import annotations

import json
import shutil
import tempfile
from importlib import resources
from pathlib import Path
from typing import IO

from sitecopy.report.facts import Facts
from sitecopy.report.markup import text
from sitecopy.report.sections import body, site_name
from sitecopy.store import runs
from sitecopy.store.overview import Overview
from sitecopy.store.site import Site
from sitecopy.util import atomic
from sitecopy.web import urls

NAME = "report.html"
_ROWS_IN_MEMORY = 4 << 20


def write_report(site: Site) -> Path:
    """`site` is that of the last run. Each report replaces the one before, and so takes no room."""
    store, run = site.store, runs.get(site.store, site.run.id)
    start = urls.split(run.options.start[0]) if run.options.start else None
    overview = Overview(store, run.id, start.origin + start.directory if start else "://")
    path = store.path / NAME
    # The rows go last, so that the page shows before they load, but the verdict depends on them.
    with tempfile.SpooledTemporaryFile(_ROWS_IN_MEMORY, dir=str(store.path)) as rows:
        _write_rows(overview, rows)
        rows.seek(0)
        facts = Facts.gather(store, run, overview)
        with atomic.replacing(path) as draft, open(draft, "xb") as file:
            file.write(_opening(facts).encode())
            shutil.copyfileobj(rows, file)
            file.write(_closing(site).encode())
    return path


def _write_rows(overview: Overview, file: IO[bytes]) -> None:
    for batch in overview.rows():
        data = _inert(",\n".join(batch))
        file.write(f'<script type="application/json" class="rows">[{data}]</script>\n'.encode())


def _inert(json_text: str) -> str:
    """Nothing in it can end its script element."""
    return json_text.replace("<", "\\u003c")


def _opening(facts: Facts) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta name="color-scheme" content="light dark">\n<link rel="icon" href="data:,">\n'
        f"<title>Report on {text(site_name(facts.run))}, run {facts.run.id}</title>\n"
        f"<style>\n{_resource('report.css')}</style>\n</head>\n<body>\n{body(facts)}\n"
    )


def _closing(site: Site) -> str:
    folder = site.store.folder
    is_inside = site.store.path.parent == folder
    href = "../" if is_inside else folder.as_uri() + "/"
    return (
        f'<script type="application/json" id="folder">{_inert(json.dumps(href))}</script>\n'
        f'<script type="module">\n{_resource("report.js")}</script>\n</body>\n</html>\n'
    )


def _resource(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")
