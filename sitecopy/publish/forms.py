"""The published site's search page, and what becomes of its forms.

The scripts that answer forms are given each URL as it is under the new base, so that no page has
to name the old host.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from urllib.parse import parse_qsl, quote, unquote

from sitecopy.present import head
from sitecopy.publish.addresses import Address, NewAddresses
from sitecopy.publish.findings import CaveatKind, Caveats
from sitecopy.publish.layout import Placed, SiteTree
from sitecopy.publish.names import OWN
from sitecopy.scope.profiles.in_force import Profiles
from sitecopy.search import answers, forms, index
from sitecopy.search.files import File
from sitecopy.search.pages import searchable_pages
from sitecopy.search.survey import survey_forms
from sitecopy.site.page import SavedPage
from sitecopy.site.snapshot import Site
from sitecopy.web import urls


class Forms:
    """Show it every page with `markup`; then `files` has what those pages load."""

    def __init__(
        self,
        site: Site,
        addresses: NewAddresses,
        layout: SiteTree,
        findings: Caveats,
        *,
        search: bool,
    ) -> None:
        self._site = site
        self._addresses = addresses
        self._layout = layout
        self._findings = findings
        self.search_page = f"{addresses.base_path}{OWN}{index.PAGE}" if search else ""
        self._survey = survey_forms(site)
        self._scripted = {layout.href(action) for action in self._survey.scripted}
        profiles = Profiles.of(site).at(addresses.start)
        self._searches = {url: None for each in profiles for url in each.searches(addresses.start)}
        self._answered = {
            (url.partition("?")[0], name)
            for url in self._hrefs(self._survey.results)
            for name, _ in parse_qsl(urls.split(url).query[1:])
        }

    def markup(self, placed: Placed, page: SavedPage, targets: Mapping[str, str]) -> str:
        """The script for a page's head. `targets` is what its links are rewritten to."""
        url, document, addresses = page.capture.url, page.document, self._addresses
        if not (document.may_have_forms or document.has_scripts):
            return ""
        for form in forms.forms_of(page.body, url, document.charset, document.base):
            if fault := self._fault(form):
                self._findings.add(CaveatKind.DEAD_FORMS, form.action, f"{fault}, on {url}")
            if form.kind is forms.FormKind.SEARCH and form.action not in self._survey.scripted:
                self._searches.update(dict.fromkeys(_search_addresses(form)))
        src = f"{addresses.base_path}{OWN}{answers.SCRIPT}"
        return head.forms(page, targets, src, f"{addresses.base}{placed.address}", self._new_url)

    def answers_itself(self, placed: Placed) -> bool:
        """Whether the page's own script reads a form's query."""
        return placed.href in self._scripted

    def searches(self) -> dict[Address, str]:
        """The search page, by each address of the old search that ends in the name of its field."""
        found = map(self._addresses.address, self._searches if self.search_page else ())
        return {address: self.search_page for address in found if not address.host}

    def files(self) -> Iterator[File]:
        addresses = self._addresses
        results = self._hrefs(self._survey.results)
        scripted = self._hrefs({url: url for url in self._survey.scripted})
        yield from answers.form_files(
            {self._new_url(url): href for url, href in results.items()},
            {self._new_url(url): href for url, href in scripted.items()},
            has_search=bool(self.search_page),
            own_origins={urls.split(addresses.base).origin, *addresses.origins},
        )
        if self.search_page:
            yield from index.search_files(self._searched(), home=addresses.base_path)

    def _fault(self, form: forms.Form) -> str:
        """Why the form no longer does what it did, or ""."""
        if form.action in self._survey.scripted or not form.expects_server:
            return ""
        if not self._addresses.is_on_old_host(form.action):
            return ""
        if form.kind is forms.FormKind.SEARCH:
            return "" if self.search_page else "a search, and there is no search page"
        if form.kind is forms.FormKind.OTHER:
            return "it sends something to the server"
        is_answered = any((form.action, name) in self._answered for name in form.fields)
        is_link = not form.fields and self._layout.href(form.action)
        return "" if is_answered or is_link else "none of its results was saved"

    def _hrefs(self, pages: Mapping[str, str]) -> dict[str, str]:
        return {url: href for url, page in pages.items() if (href := self._layout.href(page))}

    def _new_url(self, url: str) -> str:
        address = self._addresses.address(url)
        return url if address.host else f"{self._addresses.base}{address}"

    def _searched(self) -> Iterator[index.Page]:
        own = (placed for placed in self._layout.files() if not placed.address.host)
        hrefs = {placed.capture.url: placed.href for placed in own}
        scrub = self._addresses.secrets.scrub_text
        for page in searchable_pages(self._site, hrefs.get):
            address = unquote(f"/{self._addresses.address(page.address)}")
            yield replace(page, address=address, title=scrub(page.title), text=scrub(page.text))


def _search_addresses(form: forms.Form) -> Iterator[str]:
    for name in form.fields:
        if len(form.fields) == 1 or re.search(forms.RULES["name"], name, re.IGNORECASE):
            yield f"{form.action}?{quote(name, safe='')}"
