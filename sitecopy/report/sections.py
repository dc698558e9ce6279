"""The report's body, a function for each section."""

from __future__ import annotations

import shlex

from sitecopy import __version__
from sitecopy.report import charts
from sitecopy.report.facts import MOST_REFERRERS, Facts
from sitecopy.report.markup import code, details, duration, items, note, section, table, text, when
from sitecopy.report.verdict import verdict
from sitecopy.scope import traps
from sitecopy.store.history import Kind
from sitecopy.store.records import Outcome, Run
from sitecopy.store.visits import RuleCount
from sitecopy.util.text import format_size, plural
from sitecopy.web import urls

_COUNTED = (Outcome.NEW, Outcome.CHANGED, Outcome.UNCHANGED, Outcome.GONE, Outcome.FAILED)
_CONTENTS = {
    "failed": "Failed",
    "left-out": "Left out",
    "traps": "Traps",
    "changes": "Changes",
    "verify": "Verification",
    "runs": "Runs",
    "urls": "All URLs",
}
_URLS = """<form class="filters" role="search">
<label>Search <input type="search" id="search" placeholder="URL, title, type or status"></label>
<label>Outcome <select id="outcome"><option value="">all</option></select></label>
<label>Order <select id="order"><option value="">as found</option>
<option value="url">by URL</option><option value="size">largest first</option></select></label>
</form>
<noscript><p>This table needs JavaScript; <code>sitecopy list</code> has its rows.</p></noscript>
{table}
<p class="pages"><span id="count" role="status"></span>
<button type="button" id="previous">Previous</button>
<button type="button" id="next">Next</button></p>"""


def site_name(run: Run) -> str:
    start = run.options.start
    return (start[0] if start else "") + (f" and {len(start) - 1:,} more" if start[1:] else "")


def body(facts: Facts) -> str:
    parts = (_totals, _charts, _failed, _left_out, _traps, _changes, _verification, _runs)
    listing = _URLS.format(table=table(("URL", "Outcome", "#Status", "Type", "#Size"), ()))
    sections = [verdict(facts), *(part(facts) for part in parts), _section("urls", listing)]
    footer = f"<footer>Written by sitecopy {__version__}</footer>"
    return "\n".join([_header(facts), "<main>", *sections, "</main>", footer])


def _section(name: str, content: str) -> str:
    return section(name, _CONTENTS[name], content)


def _command(facts: Facts, name: str, flags: str = "") -> str:
    return code(f"sitecopy {name} {shlex.quote(str(facts.folder))} {flags}".strip())


def _header(facts: Facts) -> str:
    run = facts.run
    took = f" · {duration(run.ended - run.started)}" if run.ended else ""
    links = "".join(f'<a href="#{name}">{label}</a>' for name, label in _CONTENTS.items())
    return (
        f"<header><p>sitecopy · run {run.id} · {when(run.started)}{took}</p>\n"
        f'<h1>{text(site_name(run))}</h1>\n<nav aria-label="Sections">{links}</nav></header>'
    )


def _totals(facts: Facts) -> str:
    tiles = [("in the copy", format_size(sum(share.size for share in facts.by_type)), "")]
    tiles.append(("downloaded", format_size(facts.totals.get("transferred", 0)), ""))
    for outcome in (*_COUNTED, Outcome.REFUSED):
        count = facts.count(outcome)
        label = "left out" if outcome is Outcome.REFUSED else outcome.value
        tiles.append((label, f"{count:,}", outcome.value if count else "zero"))
    cells = "".join(
        f'<div class="{kind}"><dt>{label}</dt><dd>{value}</dd></div>'
        for label, value, kind in tiles
    )
    return f'<dl id="totals">{cells}</dl>'


def _charts(facts: Facts) -> str:
    start = facts.run.options.start
    origin = urls.split(start[0]).origin if start else ""
    figures = (
        charts.transfer_chart(facts.transfer),
        charts.share_chart("Size by type", facts.by_type),
        charts.share_chart("Size by folder", facts.by_place, origin),
    )
    return f'<div id="charts">{"".join(figures)}</div>'


def _rest(total: int, shown: int, where: str = "in the table of all URLs") -> str:
    return note(f"And {total - shown:,} more, {where}.") if total > shown else ""


def _failed(facts: Facts) -> str:
    if not facts.failed:
        return _section("failed", note("Nothing failed."))
    rows = ((text(v.url), text(v.detail), _referrers(pages)) for v, pages in facts.failed)
    content = table(("URL", "Why", "Linked from"), rows)
    return _section("failed", content + _rest(facts.count(Outcome.FAILED), len(facts.failed)))


def _referrers(pages: list[str]) -> str:
    if len(pages) <= 3:
        return "<br>".join(map(text, pages)) or "the start URLs"
    others = f"{len(pages) - 1}{' or' * (len(pages) > MOST_REFERRERS)} more"
    return text(pages[0]) + details(others, items(map(text, pages[1:])))


def _places(facts: Facts, rule: RuleCount, heading: str) -> str:
    places = [place for place in facts.left_out if place.rule == rule.rule]
    rows = ((text(p.place), f"{p.urls:,}", code(p.remedy) if p.remedy else "") for p in places)
    rest = _rest(rule.total, sum(place.urls for place in places))
    return table((heading, "#URLs", "To include them"), rows) + rest


def _left_out(facts: Facts) -> str:
    parts = [
        f'<h3 id="rule-{text(rule.rule)}">{text(rule.rule)} '
        f"<small>{plural(rule.total, 'URL')}</small></h3>" + _places(facts, rule, "Host and folder")
        for rule in facts.rules
        if rule.rule != traps.RULE
    ]
    return _section("left-out", "\n".join(parts) or note("No rule left anything out."))


def _traps(facts: Facts) -> str:
    for rule in facts.rules:
        if rule.rule == traps.RULE:
            cuts = f'<div id="rule-{traps.RULE}">{_places(facts, rule, "What was cut")}</div>'
            return _section("traps", cuts)
    return _section("traps", note("No endless sequence of pages was cut."))


def _changes(facts: Facts) -> str:
    changes = facts.changes
    if changes is None:
        return _section("changes", note("There is no earlier run to compare with."))
    if not changes.counts:
        return _section("changes", note(f"Nothing has changed since run {changes.since}."))
    lister = "which <code>sitecopy diff</code> lists"
    lists = (
        details(
            f'<span class="tag {kind}">{kind}</span> {plural(count, "URL")}',
            items(map(text, changes.first[kind])) + _rest(count, len(changes.first[kind]), lister),
            is_open=count <= 10,
        )
        for kind in Kind
        if (count := changes.counts[kind])
    )
    hint = f"Since run {changes.since}. For one page's text: {_command(facts, 'diff', '--url URL')}"
    return _section("changes", note(hint) + "\n".join(lists))


def _verification(facts: Facts) -> str:
    found, command = facts.verification, _command(facts, "verify", "--browser")
    if found is None:
        return _section("verify", note(f"Not verified yet. To check the copy: {command}"))
    how = "in a browser" if found.browser else "without a browser"
    result = plural(found.total, "fault") if found.total else "no faults"
    content = f"<p>Run {found.run} was verified {how} on {when(found.time)}: {result}.</p>"
    if found.run != facts.run.id:
        content += note(f"That was before this run. To check again: {command}")
    if found.faults:
        rows = ((text(f.url or f.path), text(f.kind), text(f.detail)) for f in found.faults)
        content += table(("Where", "Fault", "Detail"), rows)
    rest = _rest(found.total, len(found.faults), "which <code>sitecopy verify</code> lists")
    return _section("verify", content + rest)


def _runs(facts: Facts) -> str:
    counted = [f"#{outcome.capitalize()}" for outcome in _COUNTED]
    rows = (
        (
            f"{run.id} · {when(run.started)}",
            run.state,
            *(f"{run.totals.get(outcome, 0):,}" for outcome in _COUNTED),
            format_size(run.totals.get("transferred", 0)),
        )
        for run in reversed(facts.runs)
    )
    return _section("runs", table(("Run", "State", *counted, "#Downloaded"), rows))
