"""What a run says when it ends."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from itertools import islice

from sitecopy.crawl.closing import Ending
from sitecopy.crawl.tally import Tally
from sitecopy.report.gaps import GapList
from sitecopy.report.gaps.remedies import Commands
from sitecopy.report.gaps.rules import scope_rules
from sitecopy.report.patterns import given_up
from sitecopy.report.provenance import Provenance
from sitecopy.scope import actions
from sitecopy.scope.profiles import installation
from sitecopy.scope.profiles.in_force import Profiles
from sitecopy.scope.profiles.model import AUTO
from sitecopy.site.snapshot import Site
from sitecopy.store import visits
from sitecopy.store.files import Files
from sitecopy.store.gaps import GapKind
from sitecopy.store.records import Outcome
from sitecopy.store.visits import RuleCount
from sitecopy.util.text import format_size, plural, printable

_MOST_DETAILS = {installation.RULE: 100, actions.RULE: 30, actions.TRIPWIRE_RULE: 30}
_MOST_PROFILES = _MOST_PATTERNS = 10
_COUNTED = (Outcome.NEW, Outcome.CHANGED, Outcome.UNCHANGED, Outcome.GONE)


def summary(site: Site, tally: Tally, ending: Ending) -> str:
    return "\n".join(map(printable, _lines(site, tally, ending)))


def _lines(site: Site, tally: Tally, ending: Ending) -> Iterator[str]:
    options = site.run.options
    cause = "interrupted" if ending.stopped_by == "shutdown" else ending.stopped_by
    verdict = f"Stopped ({cause})" if cause else "Finished"
    yield f"{verdict} after {tally.elapsed:.1f} s; {format_size(tally.transferred)} downloaded."
    if ending.gaps is None:
        yield from ending.edits.lines()
        return
    yield _counts(site, ending, ending.gaps)
    if options.writes_folder:
        count, size = Files(site.store).totals()
        yield f"Saved: {plural(count, 'file')} ({format_size(size)}) in {options.out}"
    if origin := Provenance.of(site):
        yield f"Source: {origin}"
    yield from _profiles(site)
    counts = visits.refusals_by_rule(site.store, site.run.id)
    if not (ending.code and ending.gaps.is_complete):  # an error after the crawl has its own line
        yield from ending.gaps.lines()
    yield from _refusals(site, counts, ending.gaps.commands)
    if counts and options.writes_folder:
        yield f"  To ask about one URL: sitecopy why {shlex.quote(options.out)} URL"
    yield from ending.edits.lines()
    for label, path in ending.also.items():
        yield f"{label}: {path}"
    if ending.entry and (cause or not options.frontier):
        yield f"Open: {ending.entry}"


def _refusals(site: Site, counts: list[RuleCount], commands: Commands) -> Iterator[str]:
    """The steps for what is a gap stand with that gap."""
    steps = {each.rule: each.step for each in scope_rules(site, commands)}
    patterns = given_up(site)
    if counts:
        yield "Left out:"
    for rule, total, _ in counts:
        yield f"  {plural(total, 'URL')} by {rule}"
        for each in islice((each for each in patterns if each.rule == rule), _MOST_PATTERNS):
            yield f"    {each.reason}: {each.fetched:,} fetched, {each.left:,} left"
        if most := _MOST_DETAILS.get(rule):
            cuts = visits.details_of_rule(site.store, site.run.id, rule)
            yield from (f"    {detail}: {count}" for detail, count in cuts[:most])
        if step := steps.get(rule):
            yield from step.lines()


def profile_facts(site: Site) -> list[dict[str, object]]:
    """For status.json."""
    cuts = visits.details_of_rule(site.store, site.run.id, installation.RULE)
    return [
        {
            "name": each.profile.name,
            "title": each.profile.title,
            "server": each.server,
            "left_out": {
                rule.name: total
                for rule in each.profile.clutter
                for detail, total in cuts
                if detail == each.reason_for(rule)
            },
        }
        for each in Profiles.of(site)
    ]


def _profiles(site: Site) -> Iterator[str]:
    how = "recognised on" if site.run.options.profile == AUTO else "for"
    for each in islice(Profiles.of(site), _MOST_PROFILES):
        yield f"Profile: {each.profile.name} ({each.profile.title}), {how} {each.server}"


def _counts(site: Site, ending: Ending, gaps: GapList) -> str:
    totals = ending.totals
    # A page that is gone while the site still links to it sets the exit code, as a failure does.
    gone = sum(cause.count for cause in gaps.causes if cause.kind is GapKind.GONE)
    failed = f"{totals[Outcome.FAILED]} failed"
    if site.run.options.spider:
        found = totals[Outcome.NEW] + totals[Outcome.CHECKED]
        return f"Checked: {found} found, {totals[Outcome.FAILED] + gone} failed."
    counts = ", ".join(f"{totals[outcome]} {outcome}" for outcome in _COUNTED)
    return f"Run {site.run.id}: {counts}{f' ({gone} still linked)' if gone else ''}, {failed}."
