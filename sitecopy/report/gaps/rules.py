"""What the rules of the scope have left out. That is no gap, but the user may want it after all."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from sitecopy.report.gaps.causes import Step
from sitecopy.report.gaps.listing import is_gap_rule
from sitecopy.report.gaps.remedies import Commands, combined, read_remedy
from sitecopy.site.snapshot import Site
from sitecopy.store import visits

_MOST_REMEDIES = 50
_MOST_STARTS = 5


class ScopeRule(NamedTuple):
    """One rule, with the number of URLs that it has refused."""

    rule: str
    total: int
    step: Step | None


def scope_rules(site: Site, commands: Commands) -> Iterator[ScopeRule]:
    for rule, total, _ in visits.refusals_by_rule(site.store, site.run.id):
        if not is_gap_rule(rule):
            yield ScopeRule(rule, total, _step(site, rule, total, commands))


def _step(site: Site, rule: str, total: int, commands: Commands) -> Step | None:
    starts = site.run.options.start
    if rule == "span_hosts" and commands.folder:  # that option alone would copy the whole web
        named = " ".join(starts) if len(starts) <= _MOST_STARTS else "START_URLS"
        return Step("To include another site", commands.again({"start": f"{named} URL"}))
    found = visits.remedies_of_rule(site.store, site.run.id, rule, _MOST_REMEDIES)
    typed = [(changes, count) for remedy, count in found if (changes := read_remedy(remedy))]
    if not typed:
        return Step("To include", found[0][0]) if found else None
    count = sum(count for _, count in typed)
    changes = combined((changes for changes, _ in typed), commands.options)
    return Step("To include" + f" {count:,} of them" * (count < total), commands.again(changes))
