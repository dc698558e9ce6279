"""Builds the parts of one publication, and writes it."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sitecopy.errors import Exit, SitecopyError
from sitecopy.export.login import sign_of_login
from sitecopy.export.secrets import secrets_of
from sitecopy.folder.edits import Edits
from sitecopy.folder.offline import ruffle
from sitecopy.publish import runtime
from sitecopy.publish.addresses import NewAddresses
from sitecopy.publish.directory import Draft, publishing
from sitecopy.publish.documents import PublishedSite
from sitecopy.publish.exclusions import excluded_urls
from sitecopy.publish.extras import Extras
from sitecopy.publish.findings import CaveatKind, Caveats
from sitecopy.publish.forms import Forms
from sitecopy.publish.hosts import REFUSED_BY_NETLIFY, PassedLimit, StaticHost, passed_limits
from sitecopy.publish.layout import SiteTree
from sitecopy.publish.markup import PageEditor
from sitecopy.publish.missing import MissingPages
from sitecopy.publish.names import OWN, NameLimits
from sitecopy.publish.queries import KnownQueries
from sitecopy.publish.rules import Rules
from sitecopy.publish.targets import Targets
from sitecopy.report.gaps import GapList
from sitecopy.scope.profiles.in_force import Profiles
from sitecopy.site.snapshot import Site
from sitecopy.store import posts
from sitecopy.util.templates import render


@dataclass(frozen=True, slots=True)
class Publication:
    """What was written, and what it leaves to do."""

    pages: int
    files: int
    """The site's own, the pages among them."""
    login: str
    """What shows that the copy was made behind a login, or ""."""
    excluded: int
    """How many URLs were kept out."""
    findings: Caveats
    edits: Edits
    limits: list[PassedLimit]


def publish(
    site: Site,
    out: Path,
    base: str,
    *,
    banner: bool,
    search: bool,
    behind_login: bool = False,
    exclude: Sequence[str] = (),
    host: StaticHost | None = None,
) -> Publication:
    """`site` is that of the last run, and `base` as `addresses.base_url` gives it."""
    if (login := sign_of_login(site)) and not behind_login:
        raise SitecopyError(
            f"{site.store.folder} was made behind a login ({login}), so its pages may hold what "
            "the public was never shown. Read them; then give --behind-login, and --exclude for "
            "any that must stay out",
            Exit.USAGE,
        )
    excluded, secrets = excluded_urls(site, exclude), secrets_of(site)
    addresses = NewAddresses.of(site, base, secrets)
    findings = Caveats(GapList.of(site), secrets)
    date = time.strftime("%Y-%m-%d", time.gmtime(site.run.ended or site.run.started))
    with publishing(out, site.store) as draft:
        layout = SiteTree(site, addresses, limits=_name_limits(draft, host), excluded=excluded)
        missing = MissingPages(addresses, Profiles.of(site))
        targets = Targets(site, addresses, layout, findings, missing)
        forms = Forms(site, addresses, layout, findings, search=search)
        notice = render("publish/templates/banner.html", date=date) if banner else ""
        editor = PageEditor(addresses, targets, notice)
        documents = PublishedSite(site, addresses, layout, targets, editor, forms, findings)
        # First, since these take names, and a page must know whether one of them leads to it.
        extras = Extras(addresses, layout, date, forms.search_page)
        draft.write_all(extras.files())
        for placed in layout.files():
            draft.write(placed.file, documents.chunks(placed))
        for file, page in () if host else extras.spellings():
            draft.write(file, [page.encode()] if isinstance(page, str) else documents.chunks(page))
        queries, searches = KnownQueries(site, addresses, layout), forms.searches()
        draft.write_all(extras.leading_on(searches))
        rules = Rules(addresses, layout, queries, host)
        draft.write_all(rules.files().items())
        draft.write_all(
            runtime.files(
                site,
                layout,
                addresses,
                parameters=queries.names,
                reasons=missing.reasons,
                searches=searches,
            )
        )
        for path, content in forms.files():
            draft.write(OWN + path, [secrets.scrub(content)])
        if site.run.options.ruffle:
            for part in ruffle.files(site.store.path / ruffle.DIRECTORY):
                draft.write(f"{OWN}{ruffle.DIRECTORY}/{part.name}", [part.read_bytes()])
        limits = passed_limits(host, draft.root, draft.hashes, rules.redirects.cloudflare_rules)
    # Pages first, since only the first few are shown.
    for move in sorted(rules.served, key=lambda move: move.media_type != "text/html"):
        findings.add(CaveatKind.NEEDS_RULES, move.url, f"leads to {move.href}")
    for move, cause in rules.unserved:
        findings.add(CaveatKind.UNSERVED, move.url, f"{cause}; it is at {move.href}")
    for post in posts.as_of(site.store, site.run.id):
        if addresses.is_on_old_host(post.capture.url):
            findings.add(CaveatKind.POSTS, post.capture.url, "the copy's folder has its answers")
    targets.note_refusals()
    pages, files = len(list(layout.pages())), len(list(layout.files()))
    return Publication(pages, files, login, len(excluded), findings, draft.edits, limits)


def _name_limits(draft: Draft, host: StaticHost | None) -> NameLimits:
    if host is StaticHost.NETLIFY:
        return NameLimits(True, REFUSED_BY_NETLIFY, draft.longest_path)
    return NameLimits(draft.folds_case, "", draft.longest_path)
