"""What the screens say of a copy at rest. It is read from the store once, and then kept."""

from __future__ import annotations

import json
import os
import sqlite3
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from sitecopy import __version__
from sitecopy.errors import SitecopyError
from sitecopy.folder.entry_page import start_files
from sitecopy.report.facts import Verification
from sitecopy.report.gaps import GapList
from sitecopy.report.gaps.causes import Step
from sitecopy.report.gaps.rules import scope_rules
from sitecopy.report.verdict import Advice, Grounds, Tone, Verdict, verdict_on
from sitecopy.site.snapshot import Site
from sitecopy.store import history, runs
from sitecopy.store.about import About
from sitecopy.store.catalog import CATALOG_NAME, Store
from sitecopy.store.faults import DamagedCatalog
from sitecopy.store.files import Files
from sitecopy.ui.home import KeptCopy
from sitecopy.ui.invocation import Invocation
from sitecopy.ui.later import Later
from sitecopy.ui.tasks import sentence
from sitecopy.util import atomic

_MADE_FROM = (CATALOG_NAME, "status.json", "report.html", "verify.json", "options.json")


@dataclass(frozen=True, slots=True)
class RunLine:
    number: int
    started: float
    state: str
    totals: dict[str, int]


@dataclass(frozen=True, slots=True)
class Summary:
    stamp: str
    verdict: Verdict
    title: str = ""
    start: str = ""
    entry: str = ""
    """The file of the start page, if the copy has that."""
    files: int = 0
    size: int = 0
    runs: tuple[RunLine, ...] = ()
    needs: tuple[str, ...] = ()
    """The secrets that an update must be given again."""

    @classmethod
    def from_json(cls, data: bytes) -> Summary:
        facts = json.loads(data)
        said = facts["verdict"]
        advice = tuple(
            Advice(**each | {"steps": [Step(*step) for step in each["steps"]]})
            for each in said["advice"]
        )
        verdict = Verdict(Tone(said["tone"]), said["headline"], advice)
        lines = tuple(RunLine(**each) for each in facts["runs"])
        return cls(**facts | {"verdict": verdict, "runs": lines, "needs": tuple(facts["needs"])})


class Summaries:
    def __init__(self, later: Later) -> None:
        self._later = later
        self._known: dict[Path, Summary] = {}

    def last(self, copy: KeptCopy) -> Summary | None:
        """However old it is."""
        if not (kept := copy.notes / "summary.json").exists():
            self._known.pop(copy.notes, None)  # a new copy may have a deleted one's name
        elif copy.notes not in self._known:
            with suppress(OSError, ValueError, LookupError, TypeError):
                self._known[copy.notes] = Summary.from_json(kept.read_bytes())
        return self._known.get(copy.notes)

    def current(self, copy: KeptCopy) -> Summary | None:
        """None while it is being read."""
        stamp, last = stamp_of(copy), self.last(copy)
        if last and last.stamp == stamp:
            return last
        reading = self._later.begin(stamp, lambda: self._renew(copy, stamp))
        return reading.result() if reading.done() else None

    def _renew(self, copy: KeptCopy, stamp: str) -> Summary:
        try:
            with Store.open(copy.folder) as store:
                summary = _read(Site(store, runs.get(store)), stamp)
        except (SitecopyError, OSError, sqlite3.Error) as error:
            return _unreadable(copy, stamp, error)
        with suppress(OSError):
            copy.notes.mkdir(exist_ok=True)
            atomic.write(copy.notes / "summary.json", json.dumps(asdict(summary)).encode())
        self._known[copy.notes] = summary
        return summary


def stamp_of(copy: KeptCopy) -> str:
    """Changes whenever a command has changed the copy."""
    times = []
    for name in _MADE_FROM:
        with suppress(OSError):
            times.append(os.stat(copy.store / name).st_mtime_ns)
    return f"{__version__} {copy.folder} {times}"


def _read(site: Site, stamp: str) -> Summary:
    store, run, gaps = site.store, site.run, GapList.of(site)
    rules = list(scope_rules(site, gaps.commands))
    verification = Verification.read(store.path / "verify.json")
    entry, url = next(iter(start_files(site).items()), ("", ""))
    front = site.final(url) if url else None
    files, size = Files(store).totals()
    lines = (RunLine(x.id, x.started, x.state, dict(x.totals)) for x in history.kept_runs(store))
    summary = Summary(stamp, verdict_on(Grounds(run.id, gaps, rules, verification)))
    return replace(
        summary,
        title=About.of(store, run).title or (history.title(store, front.id) if front else ""),
        start=next(iter(run.options.start), ""),
        entry=entry,
        files=files,
        size=size,
        runs=tuple(lines),
        needs=gaps.commands.secrets,
    )


def _unreadable(copy: KeptCopy, stamp: str, error: Exception) -> Summary:
    is_damaged = isinstance(error, DamagedCatalog)
    steps = [Step("To recover it", Invocation.of("recover", copy.folder).shown)] * is_damaged
    advice = Advice(sentence(str(error)).replace("`", ""), steps=steps)
    return Summary(stamp, Verdict(Tone.BAD, "This copy cannot be read", (advice,)))
