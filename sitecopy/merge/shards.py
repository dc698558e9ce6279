"""Which shards belong together, and what they say of each URL."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from sitecopy.errors import Exit, SitecopyError
from sitecopy.frontier import sqlite
from sitecopy.frontier.base import Job
from sitecopy.site.completion import same_scope
from sitecopy.site.snapshot import Site
from sitecopy.store import merge, runs, shard
from sitecopy.store.records import Outcome, Visit

_TROUBLES = (Outcome.ABSENT, Outcome.FAILED, Outcome.GONE)


@dataclass(frozen=True, slots=True)
class Shards:
    """The shards of one round of a shared crawl."""

    sites: Sequence[Site]
    """Each as of its last run, the newest first."""
    left_out: Sequence[Path]
    """Those that took no part in the newest round."""


class Account(NamedTuple):
    """One shard's word on a URL."""

    visit: Visit
    site: Site
    requested: bool
    """False if the shard only judged a link to it."""


class Accounts(NamedTuple):
    """What all the shards say of one URL."""

    url: str
    best_first: list[Account]
    offer: Job | None
    """The job of least depth that any worker queued for the URL."""
    is_missing: bool
    """It was queued, and none of the shards dealt with it."""


def open_shards(folders: Iterable[Path], stack: ExitStack) -> Shards:
    stores = [merge.open_shard(folder, stack) for folder in dict.fromkeys(folders)]
    sites = [Site(store, run) for store in stores if (run := runs.last(store))]
    if not sites:
        raise SitecopyError("there is nothing to merge: no shard has a run yet")
    sites.sort(key=lambda site: site.run.started, reverse=True)
    newest = sites[0]
    for site in sites:
        if not same_scope(site.run.options, newest.run.options):
            raise SitecopyError(
                f"{site.store.folder} and {newest.store.folder} are not shards of one crawl: "
                "their start URLs or scope options differ",
                Exit.USAGE,
            )
    round = shard.membership(newest.store).round
    sites = [site for site in sites if shard.membership(site.store).round == round]
    used = {site.store for site in sites}
    return Shards(sites, [store.folder for store in stores if store not in used])


def accounts(sites: Sequence[Site]) -> Iterator[Accounts]:
    """Every URL that any shard met or queued, in the order of their text."""
    streams = [stream(site) for site in sites for stream in (_visits, _journal)]
    by_url = attrgetter("record.url")
    for url, group in groupby(heapq.merge(*streams, key=by_url), by_url):
        mentions = list(group)
        done = {mention.site for mention in mentions if mention.is_done}
        found = [
            Account(record, site, requested=site in done or _was_sent(record))
            for site, record, _ in mentions
            if isinstance(record, Visit)
        ]
        jobs = (mention.record for mention in mentions if isinstance(mention.record, Job))
        offer = min(jobs, key=lambda job: job.depth, default=None)
        is_missing = bool(offer) and not (done or any(account.requested for account in found))
        yield Accounts(url, sorted(found, key=_worth, reverse=True), offer, is_missing)


class _ShardEntry(NamedTuple):
    """A URL in one shard's visits, or in its journal of jobs."""

    site: Site
    record: Visit | Job
    is_done: bool = False


def _visits(site: Site) -> Iterator[_ShardEntry]:
    return (_ShardEntry(site, visit) for visit in merge.visits_by_url(site))


def _journal(site: Site) -> Iterator[_ShardEntry]:
    return (_ShardEntry(site, job, done) for job, done in sqlite.known(site.store, by_url=True))


def _was_sent(visit: Visit) -> bool:
    return visit.status is not None or visit.outcome not in (Outcome.REFUSED, Outcome.ALIAS)


def _worth(account: Account) -> tuple[object, ...]:
    """An answer beats a failure, which beats a refusal. Of two answers the later one counts."""
    visit = account.visit
    if not account.requested:
        return 0, visit.outcome is Outcome.ALIAS, -visit.depth
    if visit.outcome is Outcome.REFUSED:
        return 1, visit.time
    if visit.outcome in _TROUBLES:
        return 2, _TROUBLES.index(visit.outcome), visit.time
    return 3, visit.time
