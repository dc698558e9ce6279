"""The patterns of URLs that a run has given up, with how many of each it fetched and left."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import NamedTuple

from sitecopy.scope.yields import steering
from sitecopy.scope.yields.steps import pattern_of
from sitecopy.site.snapshot import Site
from sitecopy.store import visits
from sitecopy.store.records import Outcome


class GivenUp(NamedTuple):
    """The URLs that one rule has refused for one reason."""

    rule: str
    reason: str
    fetched: int
    left: int


def given_up(site: Site) -> list[GivenUp]:
    """Those with the most URLs left come first."""
    store, run = site.store, site.run.id
    left = defaultdict[tuple[str, str], Counter[str]](Counter)
    for visit in visits.refused_by(store, run, steering.RULES):
        left[visit.rule, visit.detail][pattern_of(visit.url)] += 1
    met = visits.of_run(store, run) if left else ()
    fetched = Counter(pattern_of(each.url) for each in met if each.outcome is not Outcome.REFUSED)
    found = (
        GivenUp(rule, reason, sum(map(fetched.__getitem__, patterns)), patterns.total())
        for (rule, reason), patterns in left.items()
    )
    return sorted(found, key=lambda each: (-each.left, each.reason))
