"""Which file each version has. `naming` wishes for a name, and `namer` hands that out."""

from __future__ import annotations

from functools import lru_cache

from sitecopy.config.modes import layout_of
from sitecopy.config.options import Options
from sitecopy.folder.existing import ExistingFiles, updates_tree
from sitecopy.folder.namer import Namer
from sitecopy.folder.naming import Naming
from sitecopy.site.snapshot import Site
from sitecopy.store import captures, visits
from sitecopy.store.files import Files, Names, Pending
from sitecopy.store.records import Capture, Version
from sitecopy.store.versions import fit_of
from sitecopy.web import media


def keeps_downloads(options: Options) -> bool:
    """Whether, as in wget, a second download of a URL gets a numbered name beside the first."""
    return (
        layout_of(options).numbers_downloads
        and not (options.recursive or options.page_requisites or options.force_directories)
        and not (options.timestamping or options.no_clobber or options.continue_files)
    )


class FileNames:
    """Gives the versions of one run their files' names."""

    def __init__(self, site: Site, naming: Naming, existing: ExistingFiles) -> None:
        self._site = site
        self._store = store = site.store
        self._options = options = site.run.options
        self._layout = layout_of(options)
        self._naming = naming
        self._existing = existing
        self.namer = Namer(store, naming, site.run.id)
        self._names, self._files, self._pending = Names(store), Files(store), Pending(store)
        self._wish = lru_cache(maxsize=256)(self._make_wish)
        self._keeps_downloads = keeps_downloads(options)
        self._updates_tree = (
            self._layout.trusts_other_files and updates_tree(options) and not self._keeps_downloads
        )

    def likely_path(self, version: Version, earlier: Version | None, linker: str) -> str | None:
        """The file that `give` will give, unless another URL or file has that name."""
        capture = version.shown_capture
        if capture is None or not self._options.writes_folder:
            return None
        known = self._site.own_path(version) if earlier else None
        return known or "/".join(self._wish_for(version.url, capture, linker))

    def finalise(self) -> None:
        """Make the names of this run independent of the order in which the answers came."""
        run = self._site.run.id
        if not self._names.order_mattered(run) or self._naming.flat:
            return
        self._names.take_back(run)
        self.namer = Namer(self._store, self._naming, run, self._names.was_given)
        for url, _ in self._names.taken_back(run):  # directories go first: more depends on them
            if (version := self._site.version(url)) and (capture := version.shown_capture):
                self.namer.directory(self._wish_for(url, capture)[:-1])
        for url, old in self._names.taken_back(run):
            version = self._site.version(url)
            if version and self.give(version) != old:
                if old:
                    self._files.discard(url, old)
                self._pending.add(url)
                likeness = version.capture and version.capture.likeness
                for other in self._site.alike(likeness) if likeness else [url]:
                    self._pending.touch(other)
        self.namer = Namer(self._store, self._naming, run)

    def twin(self, capture: Capture) -> str | None:
        return None if capture.likeness is None else self._site.twin_path(capture.likeness)

    def give(self, version: Version) -> str | None:
        """The version's own file, named now if need be. None if it has none, or shares one."""
        capture, url = version.shown_capture, version.url
        if capture is None:
            return None
        path = self._site.own_path(version)
        if path is None:
            given = url in self._site.run.local_names
            if capture.url == url and not given and self.twin(capture):
                return None
            typed = self._options.adjust_extension and not given
            path = self._take_over(url, capture) or self.namer.claim(
                self._wish_for(url, capture),
                self._store.url_id(url),
                fit_of(capture.content.media_type) if typed else "",
                "" if self._keeps_downloads else capture.content.digest,
            )
        if self._options.backup_converted and media.is_text(capture.content.media_type):
            replaces = self._updates_tree and self._existing.may_be_of(url, path)
            backup, digest = self._naming.backup(path, url), capture.content.digest
            self.namer.take_over_for_us(path + ".orig", backup, digest, replaces=replaces)
        return path

    def _take_over(self, url: str, capture: Capture) -> str | None:
        """In wget's tree: the name of a file that is there, if the options make it the URL's."""
        if not self._layout.trusts_other_files:
            return None
        name, is_from_here = (
            "/".join(self._wish_for(url, capture)),
            capture.head.edit.began_in_folder,
        )
        if self._existing.is_left_behind(name):
            self._names.release(self._naming.key(name), self._site.run.id)
        if not self._updates_tree or (self._options.backups and not is_from_here):
            return None
        if capture.head.status >= 300 and not self._options.accept_changes:
            return None  # an error that `content_on_error` saves
        paths = [name]
        if url.endswith("/") and url[:-1] in self._site.leading_to(url):
            # wget names /d, which redirects to /d/, after the first.
            paths.insert(0 if self._naming.flat else 1, "/".join(self._wish_for(url[:-1], capture)))
        for path in paths:
            if self._existing.may_be_of(url, path):
                is_lost = not (is_from_here or self._existing.holds(path, capture.content))
                if self.namer.take_over(path, self._store.url_id(url), keep_copy=is_lost):
                    return path
        return None

    def _wish_for(self, url: str, capture: Capture, linker: str = "") -> list[str]:
        headers, media_type = capture.head.headers, capture.content.media_type
        proposed = self._naming.proposed(url, media_type, headers)
        proposed = proposed and headers.filename_in(lambda: self._charset_of_linker(url, linker))
        return self._wish(url, media_type, proposed)

    def _charset_of_linker(self, url: str, linker: str) -> str:
        visit = None if linker else visits.get(self._store, url)
        page = self._site.final(visit.referrer if visit else linker)
        document = page and captures.document(self._store, page)
        return document.charset if document else ""

    def _make_wish(self, url: str, media_type: str, proposed: str) -> list[str]:
        if given := self._site.run.local_names.get(url):
            return self._naming.given(given)
        return self._naming.wish(self._site.moves.at_home(url), media_type, proposed)

    def give_twins(self, earlier: Version, version: Version) -> None:
        """Pages that shared this one's file need one of their own, now that it has changed."""
        likeness = earlier.capture and earlier.capture.likeness
        if likeness:
            for url in self._site.alike(likeness):
                twin = self._site.version(url)
                if twin and url != version.url:
                    if self.give(twin):
                        self._pending.add(url)
                    self._pending.touch(url)
