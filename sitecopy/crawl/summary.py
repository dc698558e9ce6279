"""What a run says when it ends."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from sitecopy.crawl.closing import Ending
from sitecopy.crawl.tally import Tally
from sitecopy.report.gaps import GapList, is_gap_rule
from sitecopy.report.gaps.browser import render_command
from sitecopy.store import visits
from sitecopy.store.files import Files
from sitecopy.store.gaps import GapKind
from sitecopy.store.records import Outcome
from sitecopy.store.site import Site
from sitecopy.util.text import format_size, plural, printable

_COUNTED = (Outcome.NEW, Outcome.CHANGED, Outcome.UNCHANGED, Outcome.GONE)


def summary(site: Site, tally: Tally, ending: Ending) -> str:
    return "\n".join(map(printable, _lines(site, tally, ending)))


def _lines(site: Site, tally: Tally, ending: Ending) -> Iterator[str]:
    options = site.run.options
    cause = "interrupted" if ending.stopped_by == "shutdown" else ending.stopped_by
    verdict = f"Stopped ({cause})" if cause else "Finished"
    yield f"{verdict} after {tally.elapsed:.1f} s; {format_size(tally.transferred)} downloaded."
    if ending.gaps is None:
        return
    yield _counts(site, ending, ending.gaps)
    if options.writes_folder:
        count, size = Files(site.store).totals()
        yield f"Saved: {plural(count, 'file')} ({format_size(size)}) in {options.out}"
    counts = visits.refusals_by_rule(site.store, site.run.id)
    rules = [each for each in counts if not is_gap_rule(each.rule)]
    if not (ending.code and ending.gaps.is_complete):  # an error after the crawl has its own line
        yield from ending.gaps.lines(has_rules=bool(rules))
    if any(cause.kind is GapKind.NEEDS_BROWSER for cause in ending.gaps.causes):
        yield f"To run those pages in a browser: {render_command(options)}"
    if rules:
        yield "Left out:"
    for rule, total, remedy in rules:
        yield f"  {plural(total, 'URL')} by {rule}" + (f" (to include: {remedy})" if remedy else "")
    if counts and options.writes_folder:
        yield f"To ask about one URL: sitecopy why {shlex.quote(options.out)} URL"
    for label, path in ending.also.items():
        yield f"{label}: {path}"
    if ending.entry and (cause or not options.frontier):
        yield f"Open: {ending.entry}"


def _counts(site: Site, ending: Ending, gaps: GapList) -> str:
    totals = ending.totals
    # A page that is gone while the site still links to it sets the exit code, as a failure does.
    gone = sum(cause.count for cause in gaps.causes if cause.kind is GapKind.GONE)
    failed = f"{totals[Outcome.FAILED] + gone} failed" + (f" ({gone} of them gone)" if gone else "")
    if site.run.options.spider:
        return f"Checked: {totals[Outcome.NEW] + totals[Outcome.CHECKED]} found, {failed}."
    counts = ", ".join(f"{totals[outcome]} {outcome}" for outcome in _COUNTED)
    return f"Run {site.run.id}: {counts}, {failed}."
