"""The top of the report: whether the copy is complete, and what would make it so."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from sitecopy.errors import Exit
from sitecopy.report.facts import Facts
from sitecopy.store.overview import Cause
from sitecopy.store.records import SAVED, Outcome, RunState
from sitecopy.util.text import plural

_BROKEN_LINK = (404, 410)
_BY_EXIT_CODE: dict[int, str] = {
    Exit.FILE: "could not be written. Make room or mend the permissions, then run again.",
    Exit.NETWORK: "got no whole answer. Run again, perhaps with a larger `timeout` or more "
    "`tries`.",
    Exit.CERTIFICATE: "had a certificate that is not trusted. Name its authority with "
    "`ca_certificate`.",
    Exit.AUTH: "asked for a login. Give `user` and `password`, or `load_cookies`.",
}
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
    rule: str = ""
    """Ends the sentence."""
    remedy: str = ""
    """The option that would include the subject."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """The answer to "is this copy complete?". With no advice, every link found is saved."""

    tone: Tone
    headline: str
    advice: tuple[Advice, ...]


def verdict_on(facts: Facts) -> Verdict:
    advice = tuple(_advice(facts))
    broken = sum(cause.urls for cause in facts.causes if cause.status in _BROKEN_LINK)
    failed = facts.count(Outcome.FAILED)
    if facts.run.state is not RunState.FINISHED:
        return Verdict(Tone.BAD, "Not complete: the run did not reach its end", advice)
    if not facts.count(*SAVED, Outcome.CHECKED):
        return Verdict(Tone.BAD, "Not complete: this run could fetch nothing", advice)
    if failed > broken:
        return Verdict(Tone.BAD, f"Not complete: {plural(failed, 'URL')} failed", advice)
    if faults := _faults(facts):
        return Verdict(Tone.BAD, f"Not sound: verifying found {plural(faults, 'fault')}", advice)
    if facts.script_built:
        return Verdict(Tone.WARN, "Perhaps not complete: some pages need a browser", advice)
    if broken:
        headline = f"Complete, apart from {plural(broken, 'broken link')} on the site"
        return Verdict(Tone.WARN, headline, advice)
    return Verdict(Tone.GOOD, "Complete within its rules" if facts.rules else "Complete", advice)


def _faults(facts: Facts) -> int:
    found = facts.verification
    return found.total if found and found.run == facts.run.id else 0


def _advice(facts: Facts) -> Iterator[Advice]:
    if facts.run.state is not RunState.FINISHED:
        again = "Run the same command again to go on."
        if facts.waiting:
            yield Advice(f"still to fetch. {again}", subject=plural(facts.waiting, "URL"))
        else:
            yield Advice(again)
    failures: Counter[str] = Counter()
    for cause in facts.causes:
        failures[_remedy(cause)] += cause.urls
    for remedy, count in failures.most_common():
        yield Advice(remedy, subject=plural(count, "URL"), anchor="failed")
    if faults := _faults(facts):
        assert facts.verification is not None
        kinds = {fault.kind for fault in facts.verification.faults}
        mending = dict.fromkeys(how for kind, how in _BY_FAULT.items() if kind in kinds)
        text = " ".join(["in the copy.", *mending])
        yield Advice(text, subject=plural(faults, "fault"), anchor="verify")
    if facts.script_built:
        yield Advice(
            "seemingly built by scripts. Add `render=auto` to run them in a browser.",
            subject=plural(facts.script_built, "page"),
        )
    for refused in facts.rules:
        yield Advice(
            "left out by",
            subject=plural(refused.total, "URL"),
            anchor=f"rule-{refused.rule}",
            rule=refused.rule,
            remedy=refused.remedy,
        )


def _remedy(cause: Cause) -> str:
    status = cause.status or 0
    if "bot check" in cause.detail:
        return "met a bot check. Ask the site's owner to let the crawl in."
    if status in _BROKEN_LINK:
        return "not found on the site itself. No option brings that back."
    if status in (429, 503):
        return "met a busy server. Try fewer `connections` or a `wait`."
    if status == 403:
        return "forbidden. If a login helps, give it with `load_cookies`."
    if status >= 500:
        return "met an error on the server. Run again later."
    return _BY_EXIT_CODE.get(cause.exit_code, "failed for the reasons listed below.")
