"""Where each link of a published document points, and which ones still need another server."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from sitecopy.publish.addresses import NewAddresses
from sitecopy.publish.findings import CaveatKind, Caveats
from sitecopy.publish.layout import SiteTree
from sitecopy.publish.missing import Absence, MissingPages
from sitecopy.report.gaps import is_gap_rule
from sitecopy.scope import actions
from sitecopy.site.snapshot import Site
from sitecopy.store import visits
from sitecopy.store.records import Gone, Outcome
from sitecopy.web import statuses, urls
from sitecopy.web.documents import Link, Role

_CLUTTER_RULES = ("profile", "logout", actions.RULE, actions.TRIPWIRE_RULE)
"""What these rules refuse is the software's machinery, and no content."""


_CHOSEN_RULES = (
    *("reject", "reject_regex", "exclude_directories", "exclude_domains", "ignore_tags"),
    *("accept", "accept_regex", "include_directories", "follow_tags"),
)
"""By these the user has said what is not wanted."""


_BOUNDARY_RULES = ("no_parent", "span_hosts", "domains")
"""What these refuse is another site on the old host, which may well stay."""


class Targets:
    """A link to a page that the copy lacks leads to a notice, and is noted.

    A file that pages load keeps pointing at the server that has it. The old software's machinery
    does not: nobody will copy that, and the old host's name may pass to a stranger.
    """

    def __init__(
        self,
        site: Site,
        addresses: NewAddresses,
        layout: SiteTree,
        findings: Caveats,
        missing: MissingPages,
    ) -> None:
        self._missing = missing
        self._notice = lru_cache(maxsize=1 << 15)(self._find_notice)
        self._site = site
        self._addresses = addresses
        self._layout = layout
        self._findings = findings
        self._fate = lru_cache(maxsize=1 << 15)(self._find_fate)
        self._old_site = _old_site_pattern(addresses)

    def of_page(self, links: Sequence[Link], page: str) -> dict[str, str]:
        """By URL. A URL has one target in a page, so one that is also loaded gets no notice."""
        found = {link.url: self.of(link, page) for link in links}
        clicked = {x.url for x in links if x.role is Role.PAGE and x.tag in ("a", "area")}
        clicked -= {x.url for x in links if x.role in (Role.ASSET, Role.FRAME)}
        return found | {url: href for url in clicked if (href := self._notice(url))}

    def of(self, link: Link, page: str) -> str:
        """A path from the new host's root, or a whole URL."""
        url = link.url
        if href := self._layout.href(url):
            return href
        is_loaded = link.role in (Role.ASSET, Role.FRAME)
        if not self._addresses.is_on_old_host(url):
            if is_loaded and not link.guess:
                self._findings.add(CaveatKind.OTHER_HOSTS, url, f"loaded by {page}")
            return self._addresses.secrets.hide(url)
        rule = None if link.role is Role.INERT else self._fate(url)
        if rule is None:
            return self.on_new_site(url)
        if rule in _CHOSEN_RULES:
            self._findings.add(CaveatKind.EXCLUDED, url, f"left out by {rule}")
            return self.on_new_site(url)
        is_clutter = rule in _CLUTTER_RULES and not is_loaded
        if not link.guess:
            kind = CaveatKind.CLUTTER if is_clutter else CaveatKind.OLD_LINKS
            evidence = f"{'loaded by' if is_loaded else 'linked from'} {page}"
            evidence += f"; left out by {rule}" if rule else ""
            self._findings.add(CaveatKind.OLD_FILES if is_loaded else kind, url, evidence)
        return self.on_new_site(url) if is_clutter else self._addresses.secrets.hide(url)

    def on_new_site(self, url: str) -> str:
        """The same, for a URL that must not name the old site even if the copy lacks it."""
        address = self._addresses.address(url)
        own = "" if address.host else f"{self._addresses.base_path}{address}"
        return self._layout.href(url) or own or self._addresses.secrets.hide(url)

    def note_refusals(self) -> None:
        """Add the old host's URLs that only a sitemap or a script names, and a rule left out."""
        for visit in visits.of_run(self._site.store, self._site.run.id, Outcome.REFUSED):
            is_content = visit.rule not in _CLUTTER_RULES and not is_gap_rule(visit.rule)
            is_lacking = self._addresses.is_on_old_host(visit.url) and not self._layout.href(
                visit.url
            )
            if is_content and is_lacking and not self._findings.has(visit.url):
                kind = CaveatKind.EXCLUDED if visit.rule in _CHOSEN_RULES else CaveatKind.OLD_LINKS
                self._findings.add(kind, visit.url, f"left out by {visit.rule}")

    def in_text(self, text: bytes) -> bytes:
        """With the new base for the old one in every whole URL, as JSON may escape it too."""
        base = self._addresses.base.removesuffix("/").encode()
        return self._old_site.sub(lambda match: base.replace(b"/", match[1]), text)

    def _find_notice(self, url: str) -> str | None:
        address = self._addresses.address(url)
        if address.host or self._layout.href(url):
            return None
        rule = self._fate(url)
        if rule in _BOUNDARY_RULES:
            return None
        why: str = Absence.UNSAVED
        if rule is None:
            why = Absence.ABSENT
        elif rule in _CHOSEN_RULES:
            why = Absence.EXCLUDED
        elif rule in _CLUTTER_RULES:
            visit = visits.get(self._site.store, self._site.end_of(url) or url)
            why = self._missing.reason_of_clutter(visit.detail if visit else "")
        return self._missing.href(address, why)

    def _find_fate(self, url: str) -> str | None:
        """The rule that left a URL out, if any. None if it is not to be had anywhere."""
        if self._site.name_of(url) in self._layout.excluded:
            return None
        url = self._site.end_of(url) or url
        version = self._site.version(url)
        visit = visits.get(self._site.store, url)
        if version and version.gone is not Gone.NO:
            return None
        if visit and (visit.outcome is Outcome.ABSENT or visit.status in statuses.GONE):
            return None
        return visit.rule if visit else ""


def _old_site_pattern(addresses: NewAddresses) -> re.Pattern[bytes]:
    """The group is a slash, as the text spells it."""

    def path(text: str) -> str:
        return re.escape(text.removesuffix("/")).replace("/", r"\\?/")

    end = r"(?![\w:@%-]|\.\w)"
    hosts = "|".join({re.escape(urls.split(origin).authority) for origin in addresses.origins})
    # A site may be published in a directory of its own host.
    done = f"(?!{path(addresses.base)}{end})"
    start = r"(?:https?:|(?<![\w:/\\]))(\\?/)\\?/"
    return re.compile(f"{done}{start}(?:{hosts}){path(addresses.root)}{end}".encode(), re.I)
