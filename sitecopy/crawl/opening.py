"""The start of a run: its store, its frontier, and whether it takes up an unfinished one."""

from __future__ import annotations

import re
import socket
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from sitecopy.config import ytdlp
from sitecopy.config.configure import Config
from sitecopy.config.memory import ALL
from sitecopy.config.modes import coverage_of
from sitecopy.config.options import Options
from sitecopy.crawl.budget import Allowance, LocalAllowance
from sitecopy.errors import Exit, SitecopyError
from sitecopy.export import warc_path
from sitecopy.folder.folder import Folder
from sitecopy.folder.signs import create_store
from sitecopy.frontier.base import Frontier
from sitecopy.frontier.sqlite import SqliteFrontier
from sitecopy.links.binaries import pdf
from sitecopy.render import requirements
from sitecopy.site.completion import same_scope
from sitecopy.site.recorder import Recorder
from sitecopy.site.snapshot import Site
from sitecopy.store import gaps, runs
from sitecopy.store.cache import make_room
from sitecopy.store.catalog import Store
from sitecopy.store.gaps import Gap, GapKind
from sitecopy.store.records import Run, RunState
from sitecopy.util.locks import InUse
from sitecopy.util.paths import file_to_write
from sitecopy.util.text import plural, shortened
from sitecopy.web.politeness import Gate, LocalGate, RateLimit

if TYPE_CHECKING:
    from sitecopy.frontier.redis import Fleet


@dataclass(frozen=True, slots=True)
class Opening:
    folder: Folder
    recorder: Recorder
    frontier: Frontier
    gate: Gate
    allowance: Allowance
    rate_limit: RateLimit | None
    fleet: Fleet | None
    is_resumed: bool


def check_options(options: Options) -> None:
    """What is needed only later should not be found wanting only then."""
    for name in ("save_cookies", "rejected_log", "output_document", "warc_file"):
        given = getattr(options, name)
        if not given or (given == "-" and name != "warc_file"):
            continue
        path = warc_path(given) if name == "warc_file" else Path(given).expanduser()
        inside_out = Path(options.out) in path.resolve().parents and options.writes_folder
        if path.is_dir() or not inside_out:
            file_to_write(str(path), name)
    if options.warc_file:
        _check_warc(options)
    if options.frontier:
        from sitecopy.frontier.redis import connection

        connection.client_for(options.frontier)
    if options.ruffle:
        from sitecopy.folder.offline import ruffle

        ruffle.check(Path(options.ruffle))
    if options.file_links:
        pdf.require_library()
    if options.video != "off":
        _check_video(options)


def _check_video(options: Options) -> None:
    if not coverage_of(options).knows_players:
        raise SitecopyError(f"video cannot go with layout={options.layout}", Exit.USAGE)
    ytdlp.program()


def _check_warc(options: Options) -> None:
    is_styled = options.warc_header or options.warc_cdx or options.warc_dedup
    is_plain = warc_path(options.warc_file).name.lower().endswith((".warc", ".warc.gz"))
    if (is_styled or not options.warc_digests) and not is_plain:
        raise SitecopyError(
            "warc_header, warc_cdx, warc_dedup and warc_digests need a warc_file that is a WARC",
            Exit.USAGE,
        )
    if options.warc_dedup:
        from sitecopy.export import cdx

        next(cdx.read(options.warc_dedup), None)


def open_store(config: Config, stack: ExitStack) -> tuple[Config, Store]:
    """Takes the folder's lock. The config that comes back names the folder that was chosen."""
    if config.options.render != "off":
        requirements.check(config.options, is_demanded=config.demands_browser)
    if config.out_given or not config.options.frontier:
        store = _open(config.options, stack)
        return _rendering_as_made(config, store), store
    # A worker takes the first of this machine's shards that is free, so a later one resumes it.
    machine = re.sub(r"[^\w.-]", "_", socket.gethostname())
    numbers = count(1)
    while True:
        out = Path(f"{config.options.out}.shards") / f"{machine}-{next(numbers)}"
        options = replace(config.options, out=str(out))
        with suppress(InUse):
            return replace(config, options=options), _open(options, stack)


def _rendering_as_made(config: Config, store: Store) -> Config:
    """The default is for a new copy: one that was made without a browser stays so."""
    options = config.options
    if "render" in config.given or options.crawl_id or config.unset & {"render", ALL}:
        return config
    if {run.options.render for run in runs.all_runs(store)} != {"off"}:
        return config
    return replace(config, options=replace(options, render="off"))


def _open(options: Options, stack: ExitStack) -> Store:
    out = Path(options.out)
    if options.writes_folder:
        return stack.enter_context(create_store(out, options))
    scratch = make_room(out).parent
    folder = stack.enter_context(tempfile.TemporaryDirectory(dir=scratch))
    return stack.enter_context(Store.create(Path(folder)))


def begin_run(config: Config, store: Store) -> Opening:
    options, last = config.options, runs.last(store)
    depth_matters = bool(options.level or not options.recursive)
    frontier: Frontier
    gate: Gate
    allowance: Allowance
    rate_limit: RateLimit | None
    fleet = None
    if options.frontier:
        from sitecopy.frontier import redis

        fleet = redis.Fleet(config, store, depth_matters=depth_matters)
        is_resumed, frontier, gate = fleet.resumed, fleet.frontier, fleet.gate
        allowance, rate_limit = fleet.allowance, fleet.rate_limit
    else:
        is_resumed = _resumes(config, last)
        frontier = SqliteFrontier(store, resume=is_resumed, depth_matters=depth_matters)
        gate = LocalGate(config.for_host)
        allowance = LocalAllowance()
        rate_limit = RateLimit(options.limit_rate) if options.limit_rate else None
    if last and is_resumed and config.has_more_starts:
        options = replace(options, start=last.options.start)
    if options.ruffle and options.writes_folder:
        from sitecopy.folder.offline import ruffle

        ruffle.keep(Path(options.ruffle), store.path)
    elif last and "ruffle" not in config.given:
        options = replace(options, ruffle=last.options.ruffle)
    run = runs.begin(store, options, config.local_names, last.id if last and is_resumed else None)
    if relative := config.relative_links:
        evidence = f"{plural(len(relative), 'link')}, such as {shortened(relative[0])}"
        gaps.add(store, run.id, [Gap(GapKind.NO_BASE, options.start[0], evidence, "base=URL")])
    # The run's own options lack the secrets, which are never stored.
    folder = Folder(Site(store, replace(run, options=options)))
    if last:
        folder.follow_on(last.options, resumed=is_resumed)
    store.commit()
    recorder = Recorder(folder.site, folder, replaces_files=not folder.keeps_downloads)
    return Opening(folder, recorder, frontier, gate, allowance, rate_limit, fleet, is_resumed)


def _resumes(config: Config, last: Run | None) -> bool:
    options = config.options
    if last is None or last.state is RunState.FINISHED or options.restart:
        return False
    if config.has_more_starts and set(options.start) <= set(last.options.start):
        options = replace(options, start=last.options.start)
    return same_scope(last.options, options)
