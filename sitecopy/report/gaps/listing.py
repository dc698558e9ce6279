"""Gathers a run's gaps, and groups them by cause."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from sitecopy.errors import Exit, worst
from sitecopy.report.gaps.causes import Cause
from sitecopy.report.gaps.pages import is_dispensable, of_pages
from sitecopy.report.gaps.remedies import Commands
from sitecopy.report.gaps.urls import BY_RULE, of_urls
from sitecopy.report.gaps.whole import of_whole
from sitecopy.report.gaps.wording import ANOTHER_ARCHIVE
from sitecopy.site.snapshot import Site
from sitecopy.store import gaps, visits
from sitecopy.store.gaps import Gap, GapKind
from sitecopy.store.records import RunState
from sitecopy.util.text import plural

_ORDER = list(GapKind)
_LACKING = (GapKind.NOT_ARCHIVED, GapKind.PARTLY_ARCHIVED)
_SITES_OWN = (GapKind.GONE, GapKind.BROKEN_LINK)
_FAILURES = _ORDER[_ORDER.index(GapKind.NOT_WRITTEN) : _ORDER.index(GapKind.FAILED) + 1]


def all_gaps(site: Site, state: RunState | None = None, error: str = "") -> Iterator[Gap]:
    """`site` is that of the last run. The rest is for one whose end is not yet in the store."""
    yield from of_whole(site, state or site.run.state, error)
    yield from _of_parts(site, of_pages(site))


def gaps_at(site: Site, url: str) -> list[Gap]:
    """Quick in a large copy too. Unrun scripts count at any page, not only at the first."""
    found = chain(of_whole(site, site.run.state, ""), _of_parts(site, of_pages(site, url)))
    return [gap for gap in found if gap.url == url]


def _of_parts(site: Site, of_saved: Iterable[Gap]) -> Iterator[Gap]:
    for gap in chain(of_urls(site), gaps.of_run(site.store, site.run.id)):
        if is_dispensable(site, gap):
            continue
        is_from_web = gap.kind in _LACKING and site.run.options.web_archive
        yield replace(gap, advice=ANOTHER_ARCHIVE) if is_from_web else gap
    hide, scrub = site.store.secrets.hide, site.store.secrets.scrub_text
    for gap in of_saved:  # a rendering has its URLs as the page's scripts made them
        yield replace(gap, url=hide(gap.url), evidence=scrub(gap.evidence))


def is_gap_rule(rule: str) -> bool:
    """Whether what this rule refuses is in the list of gaps."""
    return rule in BY_RULE


class GapList:
    """What the summary, the report, status.json, verify and the exit code all go by."""

    def __init__(
        self, found: Iterable[Gap], commands: Commands, *, has_rules: bool = False
    ) -> None:
        """`has_rules`: the scope's rules have left out URLs that are no part of the site."""
        self.commands = commands
        self._has_rules = has_rules
        causes: dict[GapKind, Cause] = {}
        for gap in found:
            if gap.kind not in causes:
                causes[gap.kind] = Cause(gap.kind, commands)
            causes[gap.kind].add(gap)
        self.causes = [causes[kind] for kind in GapKind if kind in causes]

    @classmethod
    def of(
        cls, site: Site, state: RunState | None = None, error: str = "", spider: str = ""
    ) -> GapList:
        """The arguments are those of `all_gaps`, and the spider if `scrapy crawl` has run one."""
        rules = visits.refusals_by_rule(site.store, site.run.id)
        has_rules = not all(is_gap_rule(each.rule) for each in rules)
        return cls(all_gaps(site, state, error), Commands.of(site, spider), has_rules=has_rules)

    @property
    def is_complete(self) -> bool:
        return not self.causes

    @property
    def exit_code(self) -> Exit:
        return worst(cause.code for cause in self.causes)

    @property
    def is_grave(self) -> bool:
        """Whether something went wrong, as opposed to being left out or saved in a lesser form."""
        return any(_ORDER.index(c.kind) <= _ORDER.index(GapKind.FAILED) for c in self.causes)

    def headline(self) -> str:
        within = " within its rules" if self._has_rules else ""
        if not self.causes:
            return f"Complete{within}"
        first = self.causes[0]
        if first.kind in _SITES_OWN:
            broken = sum(cause.count for cause in self.causes)
            return f"All saved{within} but {plural(broken, 'broken link')} on the site"
        if first.kind is GapKind.SCRIPTS_NOT_RUN:
            return f"Perhaps not complete: {first.statement}"
        if first.kind in _FAILURES:
            failures = (*_FAILURES, GapKind.BROKEN_LINK)
            failed = sum(cause.count for cause in self.causes if cause.kind in failures)
            return f"Not complete: {plural(failed, 'URL')} failed"
        return f"Not complete: {first.statement}"

    def lines(self) -> Iterator[str]:
        yield f"{self.headline()}."
        for cause in self.causes:
            yield from cause.lines()

    def as_json(self) -> list[dict[str, object]]:
        return [
            {
                "kind": cause.kind.value,
                "count": cause.count,
                "summary": cause.statement,
                "advice": cause.advice.replace("`", "") or None,
                "remedy": cause.remedy or None,
                "steps": [step._asdict() for step in cause.steps()],
                "examples": [
                    {"url": gap.url, "evidence": gap.evidence, "referrer": gap.referrer or None}
                    for gap in cause.examples
                ],
            }
            for cause in self.causes
        ]
