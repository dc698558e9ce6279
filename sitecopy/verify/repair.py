"""Mend what verification found: write files again, and plan what the next crawl must fetch."""

from __future__ import annotations

from collections import defaultdict

from sitecopy.folder.edits import Edits
from sitecopy.folder.folder import Folder
from sitecopy.site.snapshot import Site
from sitecopy.store import captures, renderings, servers
from sitecopy.store.records import Capture
from sitecopy.store.renderings import Choice, Rendering, with_repairs
from sitecopy.verify.files import FaultKind, Inspection, saved_files
from sitecopy.web import urls
from sitecopy.web.documents import Link, Role


def repair(site: Site, inspection: Inspection, edits: Edits) -> bool:
    """Do what needs no network. True if a crawl has to fetch something as well."""
    store = site.store
    must_fetch = False
    wanted: defaultdict[str, list[Link]] = defaultdict(list)
    for fault in inspection.faults:
        if fault.kind is FaultKind.DAMAGED_ORIGINAL:
            must_fetch = True
        elif fault.kind is FaultKind.DAMAGED_CERTIFICATES:
            servers.forget_damaged_chains(store)
        elif fault.kind is FaultKind.FAILED_REQUEST:
            # With no URL, the page asked for a file by a name that only the runtime can map.
            links = wanted[fault.path]
            if fault.url.startswith("http") and (url := urls.resolve(fault.url)):
                links.append(Link(urls.without_userinfo(url), Role.ASSET, guess=True))
                must_fetch |= site.path_for(url) is None
    for _, capture, path in saved_files(site):
        if path in wanted:
            _note_wishes(site, capture, wanted[path])
    folder = Folder(site, afresh=True)
    folder.pending.add_all()
    folder.write_pending()
    folder.finish()
    store.commit()
    edits.add(folder.edits)
    return must_fetch


def _note_wishes(site: Site, page: Capture, links: list[Link]) -> None:
    """Every later crawl follows these from the page, as it does the page's own links."""
    document = captures.document(site.store, page)
    if document and document.has_scripts:
        rendering = renderings.get(site.store, page, site.run.id) or Rendering(Choice.PLAIN)
        renderings.put(site.store, page, site.run.id, with_repairs(rendering, links))
