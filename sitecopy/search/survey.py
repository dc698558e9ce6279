"""What a site's forms need once the server is gone, and which saved pages can answer them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from sitecopy.links.html.tokens import has_forms
from sitecopy.search.forms import Form, FormKind, forms_of
from sitecopy.search.menus import menu_answers
from sitecopy.search.pages import saved_pages
from sitecopy.site.snapshot import Site
from sitecopy.store import captures, history, renderings
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.records import Capture, Edit
from sitecopy.store.renderings import Choice
from sitecopy.web import limits, media, urls
from sitecopy.web.documents import Role

_READS_QUERY = re.compile(rb"location\.search|URLSearchParams|searchParams|getQueryParam")
_NEAR = 200
_STATIC_PAGE = (".html", ".htm", ".xhtml")


@dataclass(slots=True)
class FormSurvey:
    has_forms: bool = False
    needs_search: bool = False
    """The site has a search box that only its server can answer."""
    results: dict[str, str] = field(default_factory=dict)
    """For each URL that a GET form may ask for, the URL of the saved page that answers it."""
    scripted: set[str] = field(default_factory=set)
    """The actions whose page reads the query with its own script, as Sphinx's search page does."""


def survey_forms(site: Site) -> FormSurvey:
    survey, reader = FormSurvey(), _ScriptReader(site)
    actions: set[str] = set()
    searched_by_server: set[str] = set()
    menus: set[Form] = set()

    def may_have_forms(page: Capture) -> bool:
        facts = history.facts_of(site.store, page.id)
        return facts is None or facts.may_have_forms

    for page in saved_pages(site, may_have_forms):
        if not has_forms(page.body):
            continue
        survey.has_forms = True
        facts = history.facts_of(site.store, page.capture.id)
        for form in forms_of(
            page.body, page.capture.url, page.charset, facts.base if facts else ""
        ):
            if not form.is_posted:
                actions.add(form.action)
                if form.choices:
                    menus.add(form)
            if reader.answers(form):
                survey.scripted.add(form.action)
            elif form.kind is FormKind.SEARCH and (
                form.expects_server or not _runs_scripts(site, page.capture)
            ):
                searched_by_server.add(form.action)
    survey.needs_search = bool(searched_by_server)
    survey.scripted -= searched_by_server
    survey.results = menu_answers(site, menus) | {url: url for url in _asked_by(site, actions)}
    return survey


def _asked_by(site: Site, actions: set[str]) -> Iterator[str]:
    for version in site.versions() if actions else ():
        if version.url.partition("?")[0] in actions and site.final(version.url):
            yield version.url


def _runs_scripts(site: Site, page: Capture) -> bool:
    facts = history.facts_of(site.store, page.id)
    if not (facts and facts.has_scripts) or page.head.edit is Edit.BROWSER:
        return False
    rendering = renderings.get(site.store, page, site.run.id)
    return rendering is None or rendering.choice is not Choice.FROZEN


class _ScriptReader:
    """Tells whether the page at a form's action answers the form by itself."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self.answers = lru_cache(maxsize=256)(self._answers)
        self._of_file = lru_cache(maxsize=256)(self._read_file)

    def _answers(self, form: Form) -> bool:
        """Trackers read the query too, so the page must be a plain file or the field be named."""
        action, fields = form.action, form.fields
        page = None if form.is_posted else self._site.final(action)
        if page is None or page.content.media_type not in media.HTML:
            return False
        if page.url.rstrip("/") != action.rstrip("/") and not action.endswith(_STATIC_PAGE):
            return False
        document = captures.document(self._site.store, page)
        if not (document and _runs_scripts(self._site, page)):
            return False
        if (
            form.kind is FormKind.SEARCH
            and urls.split(action).path == "/"
            and not document.script_built
        ):
            return False  # a blog's front page, whose tracker may well note the words
        scripts = (
            link.url
            for link in document.links
            if link.role is Role.ASSET and (link.tag == "script" or link.scripted)
        )
        places = [*self._read(page), *(place for url in scripts for place in self._of_file(url))]
        if action.endswith(_STATIC_PAGE):
            return bool(places)
        names = "|".join(map(re.escape, fields))
        named = re.compile(rf"""(?:\(|== ?)(["'`])(?:{names})\1|[?&](?:{names})=""".encode())
        return bool(fields) and any(map(named.search, places))

    def _read_file(self, url: str) -> list[bytes]:
        script = self._site.final(url)
        return self._read(script) if script and "script" in script.content.media_type else []

    def _read(self, capture: Capture) -> list[bytes]:
        """The code around each place that reads the query."""
        if capture.content.size > limits.DOCUMENT_SIZE:
            return []
        try:
            code = self._site.store.bodies.read(capture.content)
        except DamagedBody:
            return []
        found = _READS_QUERY.finditer(code)
        return [code[max(0, each.start() - _NEAR) : each.end() + _NEAR] for each in found]
