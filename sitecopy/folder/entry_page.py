"""The index.html at the top of a copy."""

from __future__ import annotations

from itertools import islice

from sitecopy.folder.holdings import reference
from sitecopy.site.snapshot import Site
from sitecopy.store import runs
from sitecopy.util import templates

NAME = "index.html"
_MOST_LISTED = 5000


def start_files(site: Site) -> dict[str, str]:
    """The file of each start URL that this or an earlier run saved, with that URL."""
    earlier = (run for run in runs.all_runs(site.store) if run.id <= site.run.id)
    starts = dict.fromkeys(url for run in earlier for url in run.options.start)
    return {path: url for url in starts if (path := site.path_for(url))}


def entry_page(site: Site) -> bytes | None:
    """Opens the start page at once, or lists several. None if there is nothing to open."""
    files = start_files(site)
    opens_at_once = len(files) == 1
    if not files:
        saved = ((site.own_path(version), version.url) for version in site.versions())
        files = dict(islice(((path, url) for path, url in saved if path), _MOST_LISTED))
    if not files:
        return None
    links = {reference("", path): url for path, url in files.items()}
    target = next(iter(links)) if opens_at_once else None
    return templates.render("folder/templates/entry_page.html", links=links, target=target).encode()
