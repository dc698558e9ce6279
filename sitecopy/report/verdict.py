"""The top of the report: whether the copy is complete, and what would make it so."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from sitecopy.report.facts import Facts
from sitecopy.report.gaps import is_gap_rule
from sitecopy.store.gaps import Gap, GapKind
from sitecopy.store.visits import RuleCount
from sitecopy.util.text import plural

_REBUILD = "`sitecopy rebuild` writes its files again."
_BY_FAULT = {
    "missing-file": _REBUILD,
    "changed-file": _REBUILD,
    "damaged-original": "Another crawl fetches damaged originals again.",
    "failed-request": "`sitecopy verify --repair` fetches what pages lack.",
    "content-differs": "`sitecopy serve` gives pages the origin that they may need.",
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
    """The id of the section that the subject links to."""
    remedy: str = ""
    """The option that would include the subject."""
    remedy_label: str = "To include"
    examples: Sequence[Gap] = ()


@dataclass(frozen=True, slots=True)
class Verdict:
    """The answer to "is this copy complete?". With no advice, every link found is saved."""

    tone: Tone
    headline: str
    advice: tuple[Advice, ...]


def verdict_on(facts: Facts) -> Verdict:
    advice, gaps = tuple(_advice(facts)), facts.gaps
    if (faults := _faults(facts)) and not gaps.is_grave:
        return Verdict(Tone.BAD, f"Not sound: verifying found {plural(faults, 'fault')}", advice)
    tone = Tone.BAD if gaps.is_grave else Tone.GOOD if gaps.is_complete else Tone.WARN
    return Verdict(tone, gaps.headline(has_rules=bool(_scope_rules(facts))), advice)


def _faults(facts: Facts) -> int:
    found = facts.verification
    return found.total if found and found.run == facts.run.id else 0


def _scope_rules(facts: Facts) -> list[RuleCount]:
    return [refused for refused in facts.rules if not is_gap_rule(refused.rule)]


def _advice(facts: Facts) -> Iterator[Advice]:
    for cause in facts.gaps.causes:
        what = cause.what if cause.subject else cause.what[0].upper() + cause.what[1:]
        yield Advice(
            f"{what}. {cause.advice}",
            subject=cause.subject,
            anchor="failed" if cause.code and cause.kind is not GapKind.GONE else "",
            remedy=cause.remedy,
            remedy_label=cause.remedy_label,
            examples=cause.examples,
        )
    if faults := _faults(facts):
        assert facts.verification is not None
        kinds = {fault.kind for fault in facts.verification.faults}
        mending = dict.fromkeys(how for kind, how in _BY_FAULT.items() if kind in kinds)
        text = " ".join(["in the copy.", *mending])
        yield Advice(text, subject=plural(faults, "fault"), anchor="verify")
    for refused in _scope_rules(facts):
        yield Advice(
            f"left out by {refused.rule}.",
            subject=plural(refused.total, "URL"),
            anchor=f"rule-{refused.rule}",
            remedy=refused.remedy,
        )
