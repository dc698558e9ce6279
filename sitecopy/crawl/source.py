"""Whether a run asks the site itself, or a web archive."""

from __future__ import annotations

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from sitecopy.config import web_archives
from sitecopy.config.configure import Config
from sitecopy.config.modes import layout_of
from sitecopy.config.options import Options
from sitecopy.errors import Exit, SitecopyError
from sitecopy.store import runs
from sitecopy.store.catalog import Store
from sitecopy.web import urls

logger = logging.getLogger("sitecopy")


def check(options: Options) -> None:
    """What can be told before the folder is made."""
    if options.web_archive or not Path(options.out).exists():
        _check(options)


def with_source_of_copy(config: Config, store: Store) -> Config:
    """A copy from an archive stays one: whoever has the domain now must not overwrite it."""
    options = config.options
    past = (run.options for run in reversed(runs.all_runs(store)))
    last = next((earlier for earlier in past if _is_same_site(options, earlier)), None)
    changes: dict[str, Any] = {}
    is_open = "web_archive" not in config.given and layout_of(options).has_own_files
    if is_open and last and last.web_archive:
        changes = {"web_archive": last.web_archive}
        changes["at"] = options.at if "at" in config.given else last.at
        logger.info("This copy is from a web archive. To ask the live site: web_archive=none")
    options = replace(options, **changes)
    _check(options)
    if not options.web_archive:
        return config
    gentle: dict[str, Any] = web_archives.gentle_defaults(options.web_archive, config.given)
    return replace(config, options=replace(options, **gentle))


def _is_same_site(options: Options, last: Options) -> bool:
    now, before = (
        {urls.split(url).host.removeprefix("www.") for url in each.start}
        for each in (options, last)
    )
    return bool(now & before) or not now


def _check(options: Options) -> None:
    if options.at and not options.web_archive:
        example = f"web_archive=https://{web_archives.WAYBACK}/"
        raise SitecopyError(f"at needs a web archive to copy from, such as {example}", Exit.USAGE)
    for name in ("login_url", "post_data", "post_file", "start_pos"):
        if options.web_archive and getattr(options, name):
            raise SitecopyError(f"{name} cannot go with web_archive", Exit.USAGE)
