"""The top of the report: whether the copy is complete, and what would make it so."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from sitecopy.errors import Exit
from sitecopy.report.facts import Facts
from sitecopy.report.markup import code, items, text
from sitecopy.store.overview import Cause
from sitecopy.store.records import SAVED, Outcome, RunState
from sitecopy.util.text import plural

_BROKEN_LINK = (404, 410)
_BY_EXIT_CODE: dict[int, str] = {
    Exit.FILE: "could not be written. Make room or mend the permissions, then run again.",
    Exit.NETWORK: "got no whole answer. Run again, perhaps with a larger "
    "<code>timeout</code> or more <code>tries</code>.",
    Exit.CERTIFICATE: "had a certificate that is not trusted. Name its authority with "
    "<code>ca_certificate</code>.",
    Exit.AUTH: "asked for a login. Give <code>user</code> and <code>password</code>, or "
    "<code>load_cookies</code>.",
}
_REBUILD = "<code>sitecopy rebuild</code> writes its files again."
_BY_FAULT = {
    "missing-file": _REBUILD,
    "changed-file": _REBUILD,
    "damaged-original": "Another crawl fetches damaged originals again.",
    "failed-request": "<code>sitecopy verify --repair</code> fetches what pages lack.",
    "content-differs": "<code>sitecopy serve</code> gives pages the origin that they may need.",
}


def verdict(facts: Facts) -> str:
    tone, headline = _headline(facts)
    advice = list(_advice(facts))
    content = items(advice) if advice else "<p>Every link that the crawl found is saved.</p>"
    return f'<section id="verdict" class="{tone}">\n<h2>{headline}</h2>\n{content}\n</section>'


def _headline(facts: Facts) -> tuple[str, str]:
    broken = sum(cause.urls for cause in facts.causes if cause.status in _BROKEN_LINK)
    failed = facts.count(Outcome.FAILED)
    if facts.run.state is not RunState.FINISHED:
        return "bad", "Not complete: the run did not reach its end"
    if not facts.count(*SAVED, Outcome.CHECKED):
        return "bad", "Not complete: this run could fetch nothing"
    if failed > broken:
        return "bad", f"Not complete: {plural(failed, 'URL')} failed"
    if faults := _faults(facts):
        return "bad", f"Not sound: verifying found {plural(faults, 'fault')}"
    if facts.script_built:
        return "warn", "Perhaps not complete: some pages need a browser"
    if broken:
        return "warn", f"Complete, apart from {plural(broken, 'broken link')} on the site"
    return "good", "Complete within its rules" if facts.rules else "Complete"


def _faults(facts: Facts) -> int:
    found = facts.verification
    return found.total if found and found.run == facts.run.id else 0


def _advice(facts: Facts) -> Iterator[str]:
    if facts.run.state is not RunState.FINISHED:
        left = f"<b>{plural(facts.waiting, 'URL')}</b> still to fetch. " if facts.waiting else ""
        yield f"{left}Run the same command again to go on."
    failures: Counter[str] = Counter()
    for cause in facts.causes:
        failures[_remedy(cause)] += cause.urls
    for remedy, count in failures.most_common():
        yield f'<a href="#failed">{plural(count, "URL")}</a> {remedy}'
    if faults := _faults(facts):
        assert facts.verification is not None
        kinds = {fault.kind for fault in facts.verification.faults}
        mending = dict.fromkeys(how for kind, how in _BY_FAULT.items() if kind in kinds)
        yield " ".join([f'<a href="#verify">{plural(faults, "fault")}</a> in the copy.', *mending])
    if facts.script_built:
        yield (
            f"<b>{plural(facts.script_built, 'page')}</b> seemingly built by scripts. "
            "Add <code>render=auto</code> to run them in a browser."
        )
    for rule, total, remedy in facts.rules:
        change = f" To include: {code(remedy)}" if remedy else ""
        link = f'<a href="#rule-{text(rule)}">{plural(total, "URL")}</a>'
        yield f"{link} left out by <b>{text(rule)}</b>.{change}"


def _remedy(cause: Cause) -> str:
    status = cause.status or 0
    if "bot check" in cause.detail:
        return "met a bot check. Ask the site's owner to let the crawl in."
    if status in _BROKEN_LINK:
        return "not found on the site itself. No option brings that back."
    if status in (429, 503):
        return "met a busy server. Try fewer <code>connections</code> or a <code>wait</code>."
    if status == 403:
        return "forbidden. If a login helps, give it with <code>load_cookies</code>."
    if status >= 500:
        return "met an error on the server. Run again later."
    return _BY_EXIT_CODE.get(cause.exit_code, "failed for the reasons listed below.")
