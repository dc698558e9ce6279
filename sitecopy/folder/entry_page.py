"""The index.html at the top of a copy."""

from __future__ import annotations

import json
from html import escape
from itertools import islice

from sitecopy.folder.compose import reference
from sitecopy.store import runs
from sitecopy.store.site import Site

NAME = "index.html"
_MOST_LISTED = 5000
# The script goes at once; the refresh, which waits for the page to load, is for when it cannot run.
_REFRESH = """<script>location.replace({quoted} + location.hash)</script>
<meta http-equiv="refresh" content="0; url={target}">
"""
_PAGE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta name="generator" content="sitecopy">
{refresh}<title>Offline copy</title>
<style>body {{ font: 1rem/1.6 sans-serif; margin: 2rem; overflow-wrap: anywhere }}</style>
<h1>Offline copy</h1>
<ul>
{items}</ul>
</html>
"""


def start_files(site: Site) -> dict[str, str]:
    """The file of each start URL that this or an earlier run saved, with that URL."""
    earlier = (run for run in runs.all_runs(site.store) if run.id <= site.run.id)
    starts = dict.fromkeys(url for run in earlier for url in run.options.start)
    return {path: url for url in starts if (path := site.path_for(url))}


def entry_page(site: Site) -> bytes | None:
    """Opens the start page at once, or lists several. None if there is nothing to open."""
    files = start_files(site)
    refresh = ""
    if len(files) == 1:
        target = escape(reference("", *files))
        refresh = _REFRESH.format(target=target, quoted=json.dumps(reference("", *files)))
    elif not files:
        saved = ((site.own_path(version), version.url) for version in site.versions())
        files = dict(islice(((path, url) for path, url in saved if path), _MOST_LISTED))
    items = "".join(
        f'<li><a href="{escape(reference("", path))}">{escape(url)}</a></li>\n'
        for path, url in files.items()
    )
    return _PAGE.format(refresh=refresh, items=items).encode() if files else None
