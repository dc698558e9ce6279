"""The gaps of pages whose scripts did not get a browser."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from sitecopy.folder.offline.needs import LARGEST_WRAPPED, is_script
from sitecopy.folder.offline.pages import script_elements
from sitecopy.links.js.reach import may_reach_further
from sitecopy.render.requirements import to_install
from sitecopy.site.snapshot import Site
from sitecopy.store import captures, imports
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.gaps import Gap, GapKind
from sitecopy.store.history import PageRow
from sitecopy.store.records import Capture, Edit
from sitecopy.util.text import shortened
from sitecopy.web.documents import Document, Role

_NO_TEXT = "it has scripts and next to no text"
_REMEDY = "render=auto"
_SCRIPT_URL = re.compile(rb"""["']javascript:([^<>]{0,2000})""", re.IGNORECASE)


def of_unrendered(site: Site, page: PageRow, advice: str) -> Iterator[Gap]:
    """For a page with a plain sign that it needs a browser."""
    evidence = _NO_TEXT if page.facts.script_built else page.facts.browser_sign
    if not evidence or captures.get(site.store, page.capture).head.edit is Edit.BROWSER:
        return
    if site.run.options.render == "off":
        yield Gap(GapKind.NEEDS_BROWSER, page.url, evidence, _REMEDY, advice=advice)
    elif page.facts.script_built:
        cause = "was only browsed by hand" if page.is_rendered else "never reached the browser"
        yield Gap(GapKind.NOT_RENDERED, page.url, f"{evidence}, and {cause}")


def of_unrun_scripts(site: Site, unrendered: Iterable[PageRow]) -> Iterator[Gap]:
    """One gap for the whole copy, at the first page whose scripts could have brought more."""
    options = site.run.options
    wants_requisites = options.writes_folder and (options.recursive or options.page_requisites)
    if not wants_requisites or imports.has_filled(site.store, site.run.id):
        return
    harmless: set[int] = set()
    for page in unrendered:
        capture = captures.get(site.store, page.capture)
        if capture.head.edit is not Edit.BROWSER and capture.url.startswith("http"):
            with suppress(DamagedBody):
                if script := _reaching_script(site, capture, harmless):
                    evidence = f"{script} can load files or make links"
                    advice = to_install(options)
                    yield Gap(GapKind.SCRIPTS_NOT_RUN, page.url, evidence, _REMEDY, advice=advice)
                    return


def _reaching_script(site: Site, page: Capture, harmless: set[int]) -> str:
    """Names it. `harmless` gathers the script files that need not be read again."""
    document = captures.document(site.store, page) or Document(())
    waiting = list(_script_files(site, document))
    while waiting:
        if (file := waiting.pop()).id in harmless:
            continue
        is_huge = file.content.size > LARGEST_WRAPPED
        if is_huge or may_reach_further(site.store.bodies.read(file.content)):
            return f"its script {shortened(file.url)}"
        harmless.add(file.id)
        waiting += _script_files(site, captures.document(site.store, file) or Document(()))
    code = b"\n".join(_inline_code(site.store.bodies.read(page.content), document))
    return "a script in it" if may_reach_further(code) else ""


def _script_files(site: Site, document: Document) -> Iterator[Capture]:
    for link in document.links:
        if link.role is Role.ASSET and (link.tag == "script" or link.scripted):
            file = site.final(link.url)
            if file and (is_script(file) or (link.tag == "script" and not link.scripted)):
                yield file


def _inline_code(body: bytes, document: Document) -> Iterator[bytes]:
    for tag, end in script_elements(body, with_handlers=document.may_have_handlers):
        if tag.name == "script" and b"json" not in tag.keyword("type"):
            yield body[tag.end : end]
        yield from (tag.get(name) for name in tag.attributes if name.startswith("on"))
    yield from _SCRIPT_URL.findall(body)
