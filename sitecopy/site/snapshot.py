"""The site as the store held it after one run."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from sitecopy.site import resolve
from sitecopy.site.resolve import Place
from sitecopy.store import history, rejected, runs, visits
from sitecopy.store.catalog import Store
from sitecopy.store.gaps import GapKind
from sitecopy.store.history import Change, ChangeKind
from sitecopy.store.moves import Moves
from sitecopy.store.records import Capture, Run, Version
from sitecopy.store.versions import Versions
from sitecopy.web import limits


class Site(Versions):
    """The versions of one run, with where each link leads among them."""

    def __init__(self, store: Store, run: Run) -> None:
        super().__init__(store, run)
        self.moves = Moves(store, run.id)

    def name_of(self, url: str) -> str:
        """What the store calls a URL that a page links to, which may have a secret in it."""
        name = self.store.secrets.hide(url)
        return url if name != url and self.version(url) else name

    def final(self, url: str) -> Capture | None:
        """The last good body along the redirects and aliases that start at `url`."""
        return resolve.final(self, self.name_of(url))

    def end_of(self, url: str) -> str | None:
        """The URL at which those end. None if they go round in a loop."""
        return resolve.end(self, self.name_of(url))

    def place(self, url: str) -> Place:
        return resolve.place(self, self.name_of(url))

    def path_for(self, url: str) -> str | None:
        return self.place(url).path

    def read(self, url: str) -> bytes | None:
        """The body that a link to `url` gives, unless it is too large to hold in memory."""
        capture = self.final(url)
        is_readable = capture is not None and capture.content.size <= limits.DOCUMENT_SIZE
        return self.store.bodies.read(capture.content) if capture and is_readable else None

    def held_before(self, url: str) -> Version | None:
        """The previous run's version with a body, here or at the URL's address before a move."""
        found = (self.before(address) for address in (url, *self.moves.formers(url)))
        return next((version for version in found if version and version.capture), None)


class Answered(Site):
    """The site as a run has heard it: with the answers that wait, which no output shows."""

    def version(self, url: str) -> Version | None:
        held = super().version(url)
        aside = rejected.get(self.store, self.run.id, url)
        visit = aside and visits.get(self.store, url)
        if not (aside and visit and visit.gap == GapKind.UNDECIDED):
            return held
        if aside.target:
            return replace(held or Version(url), redirect=aside.capture, target=aside.target)
        return Version(url, aside.capture, shown=held is None or held.shown)


def of_run(store: Store, number: int | None) -> Site:
    """A run's site, which no crawl or prune beside this reader can alter."""
    store.db.execute("BEGIN")
    return Site(store, history.kept_run(store, number))


def changes(store: Store, old: int, new: int) -> Iterator[Change]:
    """What it takes to get from one run's site to another's, by kind and then by URL."""
    found = history.changed_urls(store, old, new)
    if not history.has_moved(store, old, new):
        return found
    sites = Site(store, runs.get(store, old)), Site(store, runs.get(store, new))
    return iter(sorted(_across_moves(*sites, list(found))))


def _across_moves(old: Site, new: Site, found: list[Change]) -> Iterator[Change]:
    """A page that has moved with its site is one page: changed or not, at its new address."""
    pairs = {url: former for _, url in found if (former := address_in(old, new, url)) != url}
    left = set(pairs.values())
    for change in found:
        if change.url in pairs:
            before, after = old.final(pairs[change.url]), new.final(change.url)
            if not (before and after and before.content.is_like(after.content)):
                yield Change(ChangeKind.CHANGED, change.url)
        elif change.url not in left:
            yield change


def address_in(old: Site, new: Site, url: str) -> str:
    """The address under which `old` held the page that `new` has at `url`."""
    for address in (url, *new.moves.formers(url)):
        if (version := old.version(address)) and version.capture:
            return address
    return url
