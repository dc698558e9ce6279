"""Makes a copy usable again after its catalog was damaged, lost or put back from a backup."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sitecopy.config.options import SPECS, Options
from sitecopy.crawl.adoption import parse_stored, take_in
from sitecopy.errors import SitecopyError
from sitecopy.folder import entry_page
from sitecopy.folder.namer import SUPPORT_DIRECTORY, Namer
from sitecopy.folder.naming import Naming
from sitecopy.folder.signs import was_a_copy
from sitecopy.links.find import can_hold_links
from sitecopy.site.snapshot import Site
from sitecopy.store import captures, runs, salvage
from sitecopy.store.bodies import DamagedBody, file_digest
from sitecopy.store.catalog import STORE_NAME, Store, find_store
from sitecopy.store.database import require_sqlite
from sitecopy.store.faults import DamagedCatalog
from sitecopy.store.files import Files
from sitecopy.store.orphans import Orphans
from sitecopy.store.versions import fit_of
from sitecopy.web.documents import Role


@dataclass(frozen=True, slots=True)
class Recovered:
    was_sound: bool
    kept: Path | None
    """The directory that the damaged catalog is in now."""
    files: int
    """Those of the folder that the catalog knows."""
    orphans: int


def recover(folder: Path) -> Recovered:
    """No file of the folder and no large original is changed."""
    require_sqlite()
    path = find_store(folder)
    if path is None and not ((folder / entry_page.NAME).is_file() or was_a_copy(folder)):
        cause = f"it has no {STORE_NAME} store" if folder.is_dir() else "no such folder"
        raise SitecopyError(f"{folder} is not a copy made by sitecopy: {cause}")
    if path:
        with suppress(DamagedCatalog), Store(folder, path, write=True) as store:
            if salvage.is_sound(store):
                files, orphans = _find_orphans(store)
                return Recovered(True, None, files, orphans)
    with salvage.open_draft(folder, path or folder / STORE_NAME) as draft:
        salvage.copy_rows(draft)
        salvage.complete_runs(draft, _default_options(draft))
        site = Site(draft, runs.get(draft))
        _parse_again(site)
        _name_again(site)
        _take_in_named_files(site)
        files, orphans = _find_orphans(draft)
        return Recovered(False, salvage.put_in_place(draft), files, orphans)


def _default_options(store: Store) -> Options:
    is_wget = store.path != store.folder / STORE_NAME
    defaults = {name: spec.wget_default for name, spec in SPECS.items()} if is_wget else {}
    return Options.from_public(defaults | {"out": str(store.folder)})


def _parse_again(site: Site) -> None:
    """A page without its links would make all that it leads to seem gone from the site."""
    store, scripts = site.store, site.run.options.script_links
    for capture in salvage.undocumented(store):
        if can_hold_links(capture.content.media_type, capture.url, Role.PAGE):
            with suppress(DamagedBody):
                if parsed := parse_stored(store.bodies, capture, scripts=scripts):
                    captures.put_document(store, capture, parsed.pack())
    salvage.relink(store)


def _name_again(site: Site) -> None:
    """Where a file's name is lost, the record of its writing may still say whose it is."""
    store, options = site.store, site.run.options
    namer = Namer(store, Naming(options), site.run.id, ours=lambda _: True)
    for file in salvage.take_unnamed_files(store):
        if held := site.final(file.url):
            is_typed = options.adjust_extension and file.url not in site.run.local_names
            fit = fit_of(held.content.media_type) if is_typed else ""
            path = namer.claim(file.path.split("/"), store.url_id(file.url), fit)
            Files(store).put([file._replace(path=path)])


def _take_in_named_files(site: Site) -> None:
    """Where a URL's name was saved and its original was not, the file is all that is left."""
    for url, path in salvage.named_urls(site.store):
        version, file = site.version(url), site.store.folder / path
        is_lost = version is None or not (version.capture or version.target)
        if is_lost and file.is_file() and not file.is_symlink():
            take_in(site, url, path)


def _keep_unexplained(site: Site, orphans: Orphans) -> None:
    """A file that is not what the catalog says may be newer than anything that it holds."""
    files = Files(site.store)
    for url, path in salvage.named_urls(site.store):
        written, held = files.get(url), site.final(url)
        with suppress(FileNotFoundError, IsADirectoryError):
            known = (written and written.sha256, held and held.content.digest)
            if file_digest(site.store.folder / path) not in known:
                orphans.set_aside(path)


def _find_orphans(store: Store) -> tuple[int, int]:
    orphans = Orphans(store)
    orphans.find()
    if last := runs.last(store):
        _keep_unexplained(Site(store, last), orphans)
    store.commit()
    return Files(store).totals().files, orphans.count(outside=SUPPORT_DIRECTORY)
