"""The top of the report: whether the copy is complete, and what would make it so."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from sitecopy.report.facts import Verification
from sitecopy.report.gaps import GapList
from sitecopy.report.gaps.causes import Step, with_referrer
from sitecopy.report.gaps.rules import ScopeRule
from sitecopy.util.text import plural

_REBUILD = ("To write its files again", "rebuild")
_BY_FAULT = {
    "missing-file": _REBUILD,
    "changed-file": _REBUILD,
    "damaged-original": ("To fetch damaged originals again", "verify", "--repair"),
    "failed-request": ("To fetch what pages lack", "verify", "--browser", "--repair"),
    "content-differs": ("To give pages the origin that they may need", "serve"),
}


class Tone(StrEnum):
    """The verdict's colour, as a class of report.css."""

    GOOD = "good"
    WARN = "warn"
    BAD = "bad"


@dataclass(frozen=True, slots=True)
class Advice:
    """One line under the headline, in plain text. templates/verdict.html marks it up."""

    text: str
    """Our own words, never a site's. What stands between backticks is shown as code."""
    subject: str = ""
    """Opens the line: "3 URLs"."""
    anchor: str = ""
    """What the subject links to: a section, or a view of the table of URLs."""
    steps: Sequence[Step] = ()
    examples: Sequence[tuple[str, str]] = ()
    """URLs, with their evidence."""
    gap: str = ""
    rule: str = ""
    """The kind of gap, or else the rule of the scope, that it is about."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """The answer to "is this copy complete?". With no advice, every link found is saved."""

    tone: Tone
    headline: str
    advice: tuple[Advice, ...]


class Grounds(NamedTuple):
    """All that a verdict goes by."""

    run: int
    gaps: GapList
    scope_rules: Sequence[ScopeRule]
    verification: Verification | None


def verdict_on(facts: Grounds) -> Verdict:
    advice, gaps = tuple(_advice(facts)), facts.gaps
    if (faults := _faults(facts)) and not gaps.is_grave:
        return Verdict(Tone.BAD, f"Not sound: verifying found {plural(faults, 'fault')}", advice)
    tone = Tone.BAD if gaps.is_grave else Tone.GOOD if gaps.is_complete else Tone.WARN
    return Verdict(tone, gaps.headline(), advice)


def _faults(facts: Grounds) -> int:
    found = facts.verification
    return found.total if found and found.run == facts.run else 0


def _advice(facts: Grounds) -> Iterator[Advice]:
    for cause in facts.gaps.causes:
        what = cause.what if cause.subject else cause.what[0].upper() + cause.what[1:]
        yield Advice(
            f"{what}. {cause.advice}",
            subject=cause.subject,
            anchor=f"urls?gap={cause.kind}" if cause.subject else "",
            steps=list(cause.steps()),
            examples=[(gap.url, with_referrer(gap)) for gap in cause.examples],
            gap=cause.kind,
        )
    if faults := _faults(facts):
        assert facts.verification is not None
        kinds = {fault.kind for fault in facts.verification.faults}
        mending = dict.fromkeys(how for kind, how in _BY_FAULT.items() if kind in kinds)
        steps = [Step(purpose, facts.gaps.commands.other(*words)) for purpose, *words in mending]
        yield Advice("in the copy.", plural(faults, "fault"), "verify", steps)
    for rule, total, step in facts.scope_rules:
        steps = [step] if step else []
        yield Advice(
            f"left out by {rule}.", plural(total, "URL"), f"urls?rule={rule}", steps, rule=rule
        )
