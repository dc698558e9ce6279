"""Everything that the report says, apart from its table of URLs. All of it is bounded in size."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sitecopy.report.gaps import GapList
from sitecopy.report.gaps.rules import ScopeRule, scope_rules
from sitecopy.report.patterns import GivenUp, given_up
from sitecopy.report.provenance import Provenance
from sitecopy.site.snapshot import Site
from sitecopy.store import history, links, visits
from sitecopy.store.about import About
from sitecopy.store.catalog import Store
from sitecopy.store.overview import LeftOut, Overview, Share, Transfer
from sitecopy.store.records import Outcome, Run, Visit
from sitecopy.store.visits import RuleCount

REVIEW_PAGE = "review/index.html"
"""In the store's directory, where `sitecopy verify` leaves it."""
MOST_LISTED = 100
MOST_REFERRERS = 20
_MOST_BARS = 8
_MOST_PLACES = 12
_MOST_RUNS = 20
_SPANS = 48
_CHANGES = (Outcome.NEW, Outcome.CHANGED, Outcome.GONE)


class FailedUrl(NamedTuple):
    """A URL that failed, with pages that link to it."""

    visit: Visit
    referrers: list[str]
    """At most one more than MOST_REFERRERS."""


class FaultText(NamedTuple):
    """A fault as verify.json has it, which another version may have written."""

    kind: str
    url: str
    path: str
    detail: str

    @classmethod
    def of(cls, fault: Mapping[str, object]) -> FaultText:
        def text(name: str) -> str:
            return str(fault.get(name) or "")

        return cls(kind=text("kind"), url=text("url"), path=text("path"), detail=text("detail"))


@dataclass(frozen=True, slots=True)
class Verification:
    """The last result of `sitecopy verify`, with the first of its faults."""

    run: int
    time: float
    browser: bool
    total: int
    faults: list[FaultText]

    @classmethod
    def read(cls, path: Path) -> Verification | None:
        """None if `sitecopy verify` has left nothing readable."""
        try:
            found = json.loads(path.read_bytes())
            return cls(
                run=int(found["run"]),
                time=float(found["time"]),
                browser=bool(found["browser"]),
                total=len(found["faults"]),
                faults=[FaultText.of(fault) for fault in found["faults"][:MOST_LISTED]],
            )
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return None


@dataclass(frozen=True, slots=True)
class Facts:
    """What the verdict and the templates are made from, read from the store at one time."""

    folder: Path
    about: About
    provenance: Provenance | None
    run: Run
    runs: list[Run]
    totals: Mapping[str, int]
    gaps: GapList
    transfer: Transfer
    by_type: list[Share]
    by_place: list[Share]
    failed: list[FailedUrl]
    rules: list[RuleCount]
    left_out: list[LeftOut]
    patterns: list[GivenUp]
    scope_rules: list[ScopeRule]
    changes: Mapping[Outcome, list[str]]
    """The first URLs that the run found new, changed and gone. `totals` has their numbers."""
    verification: Verification | None
    review: str
    """The address of the review's page; empty if there is none."""

    @classmethod
    def gather(cls, store: Store, run: Run, overview: Overview, gaps: GapList) -> Facts:
        kept = history.kept_runs(store)[-_MOST_RUNS:]
        failed = list(islice(visits.of_run(store, run.id, Outcome.FAILED), MOST_LISTED))
        linking = links.referrers(store, run.id, [visit.url for visit in failed])
        return cls(
            folder=store.folder,
            about=About.of(store, run),
            provenance=Provenance.of(Site(store, run)),
            run=run,
            runs=kept,
            totals=run.totals if run.ended else visits.totals(store, run.id),
            gaps=gaps,
            transfer=overview.transfer(run.started, _SPANS),
            by_type=overview.by_type(_MOST_BARS),
            by_place=overview.by_place(_MOST_BARS),
            failed=[FailedUrl(visit, _referrers(visit, linking[visit.url])) for visit in failed],
            rules=visits.refusals_by_rule(store, run.id),
            left_out=overview.left_out(_MOST_PLACES),
            patterns=given_up(Site(store, run))[:MOST_LISTED],
            scope_rules=list(scope_rules(Site(store, run), gaps.commands)),
            changes={outcome: _first(store, run.id, outcome) for outcome in _CHANGES},
            verification=Verification.read(store.path / "verify.json"),
            review=REVIEW_PAGE if (store.path / REVIEW_PAGE).is_file() else "",
        )

    def count(self, *outcomes: Outcome) -> int:
        return sum(self.totals.get(outcome, 0) for outcome in outcomes)


def _first(store: Store, run: int, outcome: Outcome) -> list[str]:
    return [visit.url for visit in islice(visits.of_run(store, run, outcome), MOST_LISTED)]


def _referrers(visit: Visit, linking: list[str]) -> list[str]:
    found = dict.fromkeys(filter(None, [visit.referrer, *linking]))
    return list(found)[: MOST_REFERRERS + 1]
