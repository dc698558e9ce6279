"""What a run says when it ends."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from itertools import islice

from sitecopy.crawl.closing import Ending
from sitecopy.crawl.tally import Tally
from sitecopy.scope import traps
from sitecopy.store import visits
from sitecopy.store.files import Files
from sitecopy.store.records import Outcome
from sitecopy.store.site import Site
from sitecopy.util.text import format_size, plural, printable

_MOST_LISTED = 10
_LONGEST_URL = 200
_COUNTED = (Outcome.NEW, Outcome.CHANGED, Outcome.UNCHANGED, Outcome.GONE, Outcome.FAILED)


def summary(site: Site, tally: Tally, ending: Ending) -> str:
    return "\n".join(map(printable, _lines(site, tally, ending)))


def _lines(site: Site, tally: Tally, ending: Ending) -> Iterator[str]:
    options = site.run.options
    folder = shlex.quote(options.out)
    cause = "interrupted" if ending.stopped_by == "shutdown" else ending.stopped_by
    verdict = f"Stopped ({cause})" if cause else "Finished"
    yield f"{verdict} after {tally.elapsed:.1f} s; {format_size(tally.transferred)} downloaded."
    if not ending.totals:
        return
    if options.spider:
        found = ending.totals[Outcome.NEW] + ending.totals[Outcome.CHECKED]
        yield f"Checked: {found} found, {ending.totals[Outcome.FAILED]} failed."
    else:
        counts = ", ".join(f"{ending.totals[outcome]} {outcome}" for outcome in _COUNTED)
        yield f"Run {site.run.id}: {counts}."
    if options.writes_folder:
        count, size = Files(site.store).totals()
        yield f"Saved: {plural(count, 'file')} ({format_size(size)}) in {options.out}"
    yield from _failures(site, ending.totals[Outcome.FAILED])
    yield from _refusals(site)
    if ending.totals[Outcome.REFUSED] and options.writes_folder:
        yield f"  To ask about one URL: sitecopy why {folder} URL"
    if tally.script_built_count:
        pages = plural(tally.script_built_count, "page")
        yield f"Built by scripts, it seems ({pages}); add render=auto to render them in a browser:"
        yield from (f"  {url[:_LONGEST_URL]}" for url in tally.script_built)
    if cause:
        yield "The copy is not complete. Run the same command again to go on."
    for label, path in ending.also.items():
        yield f"{label}: {path}"
    if options.frontier and not cause:
        yield "This is one worker's shard. Make the copy with: sitecopy merge OUT SHARD..."
    elif ending.entry:
        yield f"Open: {ending.entry}"


def _failures(site: Site, total: int) -> Iterator[str]:
    if total:
        yield "Failed:"
    for visit in islice(visits.of_run(site.store, site.run.id, Outcome.FAILED), _MOST_LISTED):
        source = f" (linked from {visit.referrer[:_LONGEST_URL]})" if visit.referrer else ""
        yield f"  {visit.url[:_LONGEST_URL]}: {visit.detail}{source}"
    if total > _MOST_LISTED:
        yield f"  and {total - _MOST_LISTED} more"


def _refusals(site: Site) -> Iterator[str]:
    counts = visits.refusals_by_rule(site.store, site.run.id)
    if counts:
        yield "Left out:"
    for rule, total, remedy in counts:
        yield f"  {plural(total, 'URL')} by {rule}" + (f" (to include: {remedy})" if remedy else "")
        if rule == traps.RULE:
            cuts = visits.details_of_rule(site.store, site.run.id, rule)
            yield from (f"    {detail}: {count}" for detail, count in cuts[:_MOST_LISTED])
