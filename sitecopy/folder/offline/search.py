"""The folder's search page and the answers to its forms, as support files."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

from sitecopy.folder.offline.ledger import Ledger, LedgerEntry, edition
from sitecopy.folder.offline.support import FOLDER, SupportFile, href_of
from sitecopy.links.binaries import pdf
from sitecopy.search import answers, index
from sitecopy.search.pages import searchable_pages
from sitecopy.search.survey import FormSurvey, survey_forms
from sitecopy.site.snapshot import Site
from sitecopy.store.fingerprint import fingerprint

PAGE_PATH = f"{FOLDER}/{index.PAGE}"

_DIRECTORIES = (f"{FOLDER}/{index.DIRECTORY}/", f"{FOLDER}/{answers.DIRECTORY}/")
_TO_ROOT = "../../"


def stamp(site: Site) -> str:
    """Stands for all that these files are made from."""
    options = site.run.options
    settings = f"{options.search} {options.convert_links} {pdf.has_library()}"
    return f"{edition()} {settings} {fingerprint(site)}"


def records_in(ledger: Ledger) -> dict[str, LedgerEntry]:
    """Those of its records that are of these files."""
    return {path: record for path, record in ledger.files.items() if path.startswith(_DIRECTORIES)}


def are_there(root: Path, ledger: Ledger) -> bool:
    return all((root / path).is_file() for path in records_in(ledger))


def search_files(
    site: Site,
    *,
    has_runtime: bool,
    may_index: bool = True,
    edit: Callable[[index.Page], index.Page] = lambda page: page,
) -> Iterator[SupportFile]:
    """It reads every page. A page that has the runtime may make a form at any time."""
    options = site.run.options
    survey = survey_forms(site) if options.convert_links else FormSurvey()
    is_wanted = options.search == "always" or (options.search == "auto" and survey.needs_search)
    has_search = may_index and is_wanted

    def href(url: str) -> str | None:
        path, fragment = site.place(url)
        return _TO_ROOT + href_of(path) + fragment if path else None

    def hrefs(pages: dict[str, str]) -> dict[str, str]:
        return {asked: found for asked, url in pages.items() if (found := href(url))}

    parts = []
    if survey.has_forms or has_runtime:
        scripted = hrefs({url: url for url in survey.scripted})
        parts.append(answers.form_files(hrefs(survey.results), scripted, has_search=has_search))
    if has_search:
        home = next(filter(None, map(href, options.start)), f"{_TO_ROOT}index.html")
        parts.append(index.search_files(map(edit, searchable_pages(site, href)), home=home))
    for file in chain(*parts):
        yield SupportFile.of(f"{FOLDER}/{file.path}", file.content)
