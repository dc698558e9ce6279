"""sitecopy why"""

from __future__ import annotations

import argparse
import json
from dataclasses import asdict

from sitecopy.cli.parser import Parser
from sitecopy.config.configure import checked_url
from sitecopy.errors import Exit
from sitecopy.frontier import sqlite
from sitecopy.report import listing
from sitecopy.report.gaps import gaps_at
from sitecopy.report.gaps.causes import command_for, own_command
from sitecopy.report.gaps.remedies import Commands
from sitecopy.scope.chain import Scope
from sitecopy.scope.profiles.in_force import Profiles
from sitecopy.site.other_names import OtherNames
from sitecopy.site.snapshot import Site
from sitecopy.store import rejected, runs, servers, visits
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.catalog import Store
from sitecopy.store.records import SAVED, Outcome
from sitecopy.util.text import say
from sitecopy.web import certificates, urls
from sitecopy.web.documents import Link, Role

_VERDICTS = {
    Outcome.REFUSED: "left out",
    Outcome.FAILED: "failed",
    Outcome.GONE: "gone from the site",
    Outcome.REDIRECT: "a redirect",
    Outcome.ALIAS: "another name for a page",
    Outcome.ABSENT: "guessed, and not there",
    Outcome.CHECKED: "read for its links, with no file",
} | dict.fromkeys(SAVED, "saved")
_LABELS = {
    "rule": "Rule",
    "detail": "Reason",
    "referrer": "Linked from",
    "path": "File",
    "edited": "Edited",
    "address": "Server",
}


def add_arguments(parser: Parser) -> None:
    parser.add_folder()
    parser.add_argument("url", metavar="URL")
    parser.add_argument("--json", action="store_true", help="one JSON object")


def run(arguments: argparse.Namespace) -> int:
    with Store.open(arguments.folder) as store:
        site = Site(store, runs.get(store))
        typed = arguments.url
        if typed.startswith("/") and not typed.startswith("//"):
            typed = urls.split(site.run.options.start[0]).origin + typed
        url = site.name_of(urls.without_userinfo(checked_url(typed)))
        facts = _explain(site, OtherNames(site).held_as(url))
        address, chain = _server_of(site, str(facts["url"]))
        facts |= {"address": address or None, "certificates": list(map(asdict, chain))}
        commands = Commands.of(site)
        found = gaps_at(site, str(facts["url"]))
    facts["gaps"] = [
        {"kind": gap.kind.value, "evidence": gap.evidence, "remedy": gap.remedy or None}
        for gap in found
    ]
    remedies = [gap.remedy for gap in found] or [str(facts.get("remedy") or "")]
    own = (own_command(gap, commands) for gap in found)
    lines = list(filter(None, own)) or [command_for(x, commands) for x in remedies if x]
    facts["commands"] = lines = list(dict.fromkeys(lines))
    if arguments.json:
        print(json.dumps(facts))
    else:
        say(f"{facts['url']}: {facts['verdict']}")
        for name, label in _LABELS.items():
            if facts.get(name):
                label = "Leads to" if (name, facts["outcome"]) == ("detail", "redirect") else label
                say(f"  {label + ':':15}{facts[name]}")
        for certificate in chain:
            say(f"  {'Certificate:':15}{certificate}")
        for gap in found:
            evidence = "" if gap.evidence == facts.get("detail") else f": {gap.evidence}"
            say(f"  {'Gap:':15}{gap.kind}{evidence}")
        say(*(f"  {'To include it:':15}{line}" for line in lines))
    return Exit.OTHER if facts["outcome"] == "unknown" else Exit.OK


def _server_of(site: Site, url: str) -> tuple[str, list[certificates.CertificateFacts]]:
    """Where the answer that the copy holds came from or, if it holds none, the one set aside."""
    version, aside = site.version(url), rejected.get(site.store, site.run.id, url)
    capture = (version and (version.redirect or version.capture)) or (aside and aside.capture)
    if not capture:
        return "", []
    server = servers.get(site.store, capture.id)
    try:
        pem = b"".join(site.store.bodies.chunks(server.chain)) if server.chain else b""
    except DamagedBody:  # which verify reports
        pem = b""
    return server.address, certificates.described(pem)


def _explain(site: Site, url: str) -> dict[str, object]:
    visit, job = visits.get(site.store, url), sqlite.waiting(site.store, url)
    if job and not (visit and visit.run == site.run.id and visit.outcome is not Outcome.REFUSED):
        verdict = "not fetched yet; run the same command again to go on"
        found = {"referrer": job.referrer, "path": site.path_for(url)}
        return {"url": url, "outcome": "queued", "verdict": verdict, **found}
    if visit is None:
        # Judged as if the start page had linked to it.
        options = site.run.options
        scope = Scope(options, profiles=Profiles.of(site))
        refusal = scope.judge(Link(url, Role.PAGE, relative=True), 1, options.start[0])
        verdict = "not in the copy; no page that was read links to it"
        facts: dict[str, object] = {"url": url, "outcome": "unknown", "verdict": verdict}
        if refusal:
            facts |= {"rule": refusal.rule, "detail": refusal.reason, "remedy": refusal.remedy}
        return facts
    facts = asdict(listing.row(site, visit))
    facts |= {"verdict": _VERDICTS[visit.outcome], "remedy": visit.remedy or None}
    if visit.outcome in SAVED and not facts["path"]:
        scope = Scope(site.run.options)
        if not scope.keeps(url):
            rule = "accept" if site.run.options.accept else "reject"
            facts |= {
                "verdict": _VERDICTS[Outcome.CHECKED],
                "rule": rule,
                "remedy": f"another {rule} list",
            }
    return facts
