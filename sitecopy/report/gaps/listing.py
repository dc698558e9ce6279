"""Gathers a run's gaps, and groups them by cause."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

from sitecopy.errors import Exit, worst
from sitecopy.report.gaps.pages import of_pages
from sitecopy.report.gaps.urls import BY_RULE, of_urls
from sitecopy.report.gaps.whole import of_whole
from sitecopy.report.gaps.wording import ANOTHER_ARCHIVE, WORDING
from sitecopy.site.snapshot import Site
from sitecopy.store import gaps
from sitecopy.store.gaps import DOUBTS, Gap, GapKind
from sitecopy.store.records import RunState
from sitecopy.util.text import plural, shortened

EXAMPLES = 3

_ORDER = list(GapKind)
_LACKING = (GapKind.NOT_ARCHIVED, GapKind.PARTLY_ARCHIVED)
_SITES_OWN = (GapKind.GONE, GapKind.BROKEN_LINK)
_FAILURES = _ORDER[_ORDER.index(GapKind.NOT_WRITTEN) : _ORDER.index(GapKind.FAILED) + 1]


def all_gaps(site: Site, state: RunState | None = None, error: str = "") -> Iterator[Gap]:
    """`site` is that of the last run. The rest is for one whose end is not yet in the store."""
    yield from of_whole(site, state or site.run.state, error)
    for gap in chain(of_urls(site), gaps.of_run(site.store, site.run.id)):
        is_from_web = gap.kind in _LACKING and site.run.options.web_archive
        yield replace(gap, advice=ANOTHER_ARCHIVE) if is_from_web else gap
    hide, scrub = site.store.secrets.hide, site.store.secrets.scrub_text
    for gap in of_pages(site):  # a rendering has its URLs as the page's scripts made them
        yield replace(gap, url=hide(gap.url), evidence=scrub(gap.evidence))


def is_gap_rule(rule: str) -> bool:
    """Whether what this rule refuses is in the list of gaps."""
    return rule in BY_RULE


@dataclass(slots=True)
class Cause:
    """The gaps of one kind."""

    kind: GapKind
    count: int = 0
    examples: list[Gap] = field(default_factory=list)
    remedies: Counter[str] = field(default_factory=Counter)
    code: Exit = Exit.OK

    def add(self, gap: Gap) -> None:
        self.count += 1
        self.code = worst((self.code, gap.code))
        if gap.remedy:
            self.remedies[gap.remedy] += 1
        shown = [example.evidence for example in self.examples]
        if len(shown) < EXAMPLES:
            self.examples.append(gap)
        elif gap.evidence not in shown and len(set(shown)) < EXAMPLES:
            # Examples that differ say more than three of a sort.
            self.examples[max(range(EXAMPLES), key=lambda i: (shown.count(shown[i]), i))] = gap

    @property
    def subject(self) -> str:
        """Such as "3 URLs". Empty for a gap of the whole run."""
        noun = WORDING[self.kind].noun
        return noun and plural(self.count, noun)

    @property
    def what(self) -> str:
        return WORDING[self.kind].what

    @property
    def statement(self) -> str:
        return f"{self.subject} {self.what}".strip()

    @property
    def advice(self) -> str:
        return self.examples[0].advice or WORDING[self.kind].advice

    @property
    def remedy(self) -> str:
        """The options that close the most of these gaps."""
        return ", ".join(remedy for remedy, _ in self.remedies.most_common(EXAMPLES))

    @property
    def remedy_label(self) -> str:
        return "If the change is real" if self.kind in DOUBTS else "To include"

    def lines(self) -> Iterator[str]:
        advice = self.advice.replace("`", "")
        remedy = self.remedy and f"{self.remedy_label}: {self.remedy}"
        statement = self.statement[0].upper() + self.statement[1:]
        yield " ".join(filter(None, (f"  {statement}.", advice, remedy)))
        for gap in self.examples:
            yield f"    {shortened(gap.url)}: {gap.evidence}"


class GapList:
    """What the summary, the report, status.json, verify and the exit code all go by."""

    def __init__(self, found: Iterable[Gap]) -> None:
        causes: dict[GapKind, Cause] = {}
        for gap in found:
            if gap.kind not in causes:
                causes[gap.kind] = Cause(gap.kind)
            causes[gap.kind].add(gap)
        self.causes = [causes[kind] for kind in GapKind if kind in causes]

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

    def headline(self, *, has_rules: bool = False) -> str:
        """`has_rules`: the scope rules have left out URLs that are no part of the site."""
        if not self.causes:
            return "Complete within its rules" if has_rules else "Complete"
        first = self.causes[0]
        if first.kind in _SITES_OWN:
            broken = sum(cause.count for cause in self.causes)
            return f"All saved but {plural(broken, 'broken link')} on the site"
        if first.kind in _FAILURES:
            failures = (*_FAILURES, GapKind.BROKEN_LINK)
            failed = sum(cause.count for cause in self.causes if cause.kind in failures)
            return f"Not complete: {plural(failed, 'URL')} failed"
        return f"Not complete: {first.statement}"

    def lines(self, *, has_rules: bool = False) -> Iterator[str]:
        yield f"{self.headline(has_rules=has_rules)}."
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
                "examples": [
                    {"url": gap.url, "evidence": gap.evidence, "referrer": gap.referrer or None}
                    for gap in cause.examples
                ],
            }
            for cause in self.causes
        ]
