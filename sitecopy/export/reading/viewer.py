"""The script of a single HTML file, with its data: the other pages, and what answers forms."""

from __future__ import annotations

import json
from dataclasses import replace

from sitecopy.export.reading.inline_pages import InlinePages
from sitecopy.export.secrets import secrets_of
from sitecopy.search import forms
from sitecopy.search.index import whole_index
from sitecopy.search.pages import searchable_pages
from sitecopy.search.survey import survey_forms
from sitecopy.site.snapshot import Site
from sitecopy.util import scripts, templates

_SHARED = ("words", "query", "kinds")
_OWN = ("data", "dialog", "controls", "forms", "results", "pages")


def script() -> str:
    return scripts.joined(
        *(f"search/scripts/{name}.js" for name in _SHARED),
        *(f"export/reading/scripts/{name}.js" for name in _OWN),
        settings={"rules": forms.RULES},
    )


def data(
    site: Site, inline: InlinePages, pages: dict[str, str], files: dict[str, str], *, search: bool
) -> str:
    """JSON that is safe in a script element. `pages` has the markup of all but the first."""
    own = {"page-missing": _render("missing", has_pages=bool(pages))}
    index = _index(site, inline) if search else None
    if index:
        own["page-search"] = _render("search")
    hide = secrets_of(site).hide
    results = survey_forms(site).results if inline.has_forms else {}
    answers = {hide(asked): to for asked, url in results.items() if (to := inline.address_of(url))}
    whole = {"pages": pages | own, "files": files, "answers": answers, "index": index}
    return json.dumps(whole, ensure_ascii=False).replace("<", "\\u003c")


def _render(name: str, **values: object) -> str:
    return templates.render(f"export/reading/templates/{name}.html", **values)


def _index(site: Site, inline: InlinePages) -> dict[str, object]:
    secrets = secrets_of(site)
    scrub = secrets.scrub_text
    return whole_index(
        replace(page, title=scrub(page.title), text=scrub(page.text), address=scrub(page.address))
        for page in searchable_pages(site, inline.address_of)
    )
