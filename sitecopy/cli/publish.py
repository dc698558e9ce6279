"""sitecopy publish"""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from sitecopy.cli.parser import Parser, path_for
from sitecopy.errors import Exit
from sitecopy.publish import rules
from sitecopy.publish.addresses import base_url
from sitecopy.publish.directory import NEW
from sitecopy.publish.hosts import StaticHost
from sitecopy.publish.publisher import Publication, publish
from sitecopy.site import snapshot
from sitecopy.store.catalog import Store
from sitecopy.util.text import plural, say

_RULES = {
    "nginx": rules.NGINX,
    "apache": rules.APACHE,
    "netlify": rules.REDIRECTS,
    "cloudflare": rules.REDIRECTS,
}


def add_arguments(parser: Parser) -> None:
    parser.add_folder()
    parser.add_argument(
        "--out",
        required=True,
        type=path_for("--out"),
        metavar="SITE",
        help="a new or empty directory, or that of an earlier publication",
    )
    parser.add_argument(
        "--base-url", required=True, metavar="URL", help="where SITE will be on the web"
    )
    parser.add_argument(
        "--host",
        choices=[host.value for host in StaticHost],
        help="fit the names and the rules to this host; by default the site suits any plain server",
    )
    parser.add_argument(
        "--banner", action="store_true", help="say on each page when the site was archived"
    )
    parser.add_argument("--no-search", action="store_true", help="write no search page")
    parser.add_argument(
        "--behind-login", action="store_true", help="publish a copy that was made behind a login"
    )
    parser.add_argument(
        "--exclude",
        action="append",
        default=[],
        metavar="EXPRESSION",
        help="keep out the URLs in which this address or regular expression is found, and the "
        "files that only they link to; can be repeated",
    )
    parser.add_argument("--json", action="store_true", help="print the answer, with every URL")


def run(arguments: argparse.Namespace) -> int:
    base, out = base_url(arguments.base_url), Path(arguments.out)
    with Store.open(arguments.folder) as store:
        site = snapshot.of_run(store, None)
        done = publish(
            site,
            out,
            base,
            banner=arguments.banner,
            search=not arguments.no_search,
            behind_login=arguments.behind_login,
            exclude=arguments.exclude,
            host=arguments.host and StaticHost(arguments.host),
        )
    if arguments.json:
        print(json.dumps(_as_json(done, out, base), indent=1))
    else:
        say(*_lines(done, out, base, arguments.host))
    return Exit.OK


def _lines(done: Publication, out: Path, base: str, host: str | None) -> Iterator[str]:
    counts = f"{plural(done.pages, 'page')} and {plural(done.files - done.pages, 'other file')}"
    yield f"Published {counts} in {out}, for {base}"
    if done.excluded:
        yield f"Kept out {plural(done.excluded, 'URL')} by --exclude"
    yield from done.edits.lines()
    if done.edits.left:
        yield f"  Where publish now has another version, that is beside it as NAME{NEW}."
    if host:
        yield f"Rules: {_RULES[host]}"
    else:
        yield (
            f"Rules: {rules.NGINX} (nginx), {rules.APACHE} (Apache), "
            f"{rules.REDIRECTS} (Netlify, Cloudflare Pages)"
        )
    yield from (f"  {limit.text}" for limit in done.limits)
    yield f"Can I switch the server off? {done.findings.answer}"
    yield from done.findings.lines()


def _as_json(done: Publication, out: Path, base: str) -> dict[str, object]:
    findings = done.findings
    return {
        "out": str(out),
        "base_url": base,
        "pages": done.pages,
        "files": done.files,
        "rules": _RULES,
        "host_limits": [{"host": host.value, "summary": text} for host, text in done.limits],
        "behind_login": bool(done.login),
        "excluded": done.excluded,
        "edited": sorted(done.edits.left),
        "set_aside": {file: str(kept) for file, kept in done.edits.set_aside.items()},
        "can_switch_off": findings.can_switch_off,
        "needs_rules": findings.needs_rules,
        "answer": findings.answer,
        "gaps": findings.gaps.as_json(),
        "findings": findings.as_json(),
    }
