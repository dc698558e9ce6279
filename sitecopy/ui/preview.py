"""What a short scan has seen of a site: its folders, hosts and patterns."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from sitecopy.config.options import Options
from sitecopy.frontier import sqlite
from sitecopy.scope.chain import Scope
from sitecopy.scope.profiles import installation
from sitecopy.scope.yields import steps
from sitecopy.store import runs, visits
from sitecopy.store.catalog import Store
from sitecopy.store.records import SAVED, Outcome
from sitecopy.web import urls
from sitecopy.web.documents import Link, Role

_MOST = 8
_OF_THE_SCAN = "max_file_size"
_OF_THE_SITE = ("robots", "nofollow", installation.RULE)
"""The rules that the options alone cannot tell."""


@dataclass(frozen=True, slots=True)
class AddressGroup:
    """The addresses in one folder, on one host or of one pattern."""

    label: str
    taken: int
    left: int
    reason: str
    """Why most of those are left out."""

    @property
    def can_be_named(self) -> bool:
        """Whether a list of folders or domains would read the label as it is meant."""
        return self.label != "/" and not re.search(r"[,*?\[\]]", self.label)


@dataclass(frozen=True, slots=True)
class Preview:
    host: str
    addresses: int
    folders: list[AddressGroup]
    hosts: list[AddressGroup]
    patterns: list[AddressGroup]
    refusals: dict[str, str]
    """By URL, why the site itself or its profile keeps it out."""
    failure: str
    """Why nothing could be fetched."""


def read_preview(folder: Path) -> Preview:
    with Store.open(folder) as store:
        start = urls.split(runs.get(store).options.start[0])
        reasons = {job.url: "" for job, _ in sqlite.known(store)}
        met = list(visits.of_run(store, None))
    for visit in met:
        is_left = visit.outcome is Outcome.REFUSED and visit.rule != _OF_THE_SCAN
        reasons[visit.url] = visit.detail if is_left else ""
        if visit.outcome is Outcome.ABSENT:
            del reasons[visit.url]
    own = {url: why for url, why in reasons.items() if urls.split(url).host == start.host}
    causes = (x.detail for x in met if x.outcome in (Outcome.FAILED, Outcome.REFUSED))
    has_pages = any(visit.outcome in SAVED for visit in met)
    return Preview(
        start.host,
        len(reasons),
        _grouped(own, lambda url: _folder(urls.split(url).directory, start.directory)),
        _grouped(reasons, lambda url: urls.split(url).host),
        _grouped(own, lambda url: "/" + steps.pattern_of(url).split("/", 3)[-1]),
        {visit.url: visit.detail for visit in met if visit.rule in _OF_THE_SITE},
        "" if has_pages else next(causes, "it gave no answer in time"),
    )


def refusal_of(url: str, options: Options, preview: Preview | None) -> str:
    """Why the address would be left out if the start page linked to it. Empty if it would not."""
    if url in options.start:
        return ""
    if not options.recursive:
        return "no links are followed"
    refusal = Scope(options).judge(Link(url, Role.PAGE, relative=True), 1, options.start[0])
    return refusal.reason if refusal else preview.refusals.get(url, "") if preview else ""


def _folder(directory: str, start: str) -> str:
    """One step below the start's folder, or below the root."""
    top = start if directory.startswith(start) else "/"
    return unquote(top + directory.removeprefix(top).partition("/")[0]).rstrip("/") or "/"


def _grouped(reasons: dict[str, str], label_of: Callable[[str], str]) -> list[AddressGroup]:
    groups = defaultdict[str, Counter[str]](Counter)
    for url, reason in reasons.items():
        groups[label_of(url)][reason] += 1
    found = []
    for label, counts in sorted(groups.items(), key=lambda group: -group[1].total())[:_MOST]:
        taken = counts.pop("", 0)
        found.append(
            AddressGroup(
                label, taken, counts.total(), max(counts, key=counts.__getitem__, default="")
            )
        )
    return found
