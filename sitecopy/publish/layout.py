"""Gives each body its file in the published site, and finds the addresses that lead elsewhere."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from urllib.parse import quote

from sitecopy.publish import names
from sitecopy.publish.addresses import Address, NewAddresses
from sitecopy.publish.names import INDEX, NO_LIMITS, NameLimits
from sitecopy.scope.profiles.in_force import Profiles
from sitecopy.site.snapshot import Site
from sitecopy.store.records import Capture, Gone, Version
from sitecopy.web import media, urls


@dataclass(frozen=True, slots=True)
class Placed:
    """A body and where it is published."""

    capture: Capture
    address: Address
    file: str
    href: str
    """What a link to it says: a path from the host's root."""
    is_at_address: bool
    """Whether a plain server answers its old address with it."""


@dataclass(frozen=True, slots=True)
class Move:
    """An old address that a plain server does not answer with the right file."""

    url: str
    address: Address
    href: str
    """Where it leads: a path from the host's root, or another site's URL."""
    media_type: str
    """Of what is there."""
    is_redirect: bool = False
    """Whether the old server too led from this address to another."""
    is_rare: bool = False
    """For a spelling: whether it is worth no file and no rule of its own."""

    @property
    def escaped_href(self) -> str:
        """With no character that a server's configuration gives a meaning."""
        return quote(self.href, safe="/?&=#%:@+,[]")


def is_requisite(media_type: str) -> bool:
    """Whether pages load files of this type, as opposed to readers opening them."""
    return media_type.startswith(("image/", "font/", "text/css")) or media_type.endswith("script")


def may_be_sitemap(capture: Capture) -> bool:
    is_named_so = "sitemap" in urls.split(capture.url).path.lower()
    kind = capture.content.media_type
    return kind not in media.HTML and (is_named_so or kind.endswith("/xml"))


class SiteTree:
    """A body is at its old address wherever a server that knows only file names can serve it.

    The layout depends on the store and the arguments alone.
    """

    def __init__(
        self,
        site: Site,
        addresses: NewAddresses,
        *,
        limits: NameLimits = NO_LIMITS,
        excluded: frozenset[str] = frozenset(),
    ) -> None:
        self._site = site
        self._addresses = addresses
        self._limits = limits
        self.excluded = excluded
        self._directories: set[str] = set()
        self._files: dict[str, Placed | None] = {}
        self.placed: dict[str, Placed] = {}
        """By URL. Several may share a file."""
        self.moves: dict[str, Move] = {}
        """By the key of the address."""
        self.spellings: dict[str, Move] = {}
        """The same, for the addresses that no link has, and that a profile knows a page by."""
        self.idle_queries: dict[Address, str] = {}
        """The href for each address whose query changed nothing, or led back to its own path."""
        self.href = lru_cache(maxsize=1 << 15)(self._href)
        """What a link to a URL says, or None if the published site lacks it."""
        versions = [v for v in site.versions() if v.gone < Gone.DELETED and v.url not in excluded]
        bodies = self._bodies(versions)
        for capture, address in bodies:
            self._add_directories(self._own_file(address, capture) or self._directory(address))
        for capture, address in bodies:
            self.placed[capture.url] = self._place(capture, address)
        self._find_moves(versions)
        self._find_spellings()

    def files(self) -> Iterator[Placed]:
        return filter(None, self._files.values())

    def pages(self) -> Iterator[Placed]:
        """The site's own, each file once."""
        own = (placed for placed in self.files() if not placed.address.host)
        return (placed for placed in own if placed.capture.content.media_type in media.HTML)

    def claim(self, file: str) -> bool:
        """Take a name for a file of ours, if it is free."""
        key = self._key(file)
        if key in self._files or key in self._directories:
            return False
        if any(parent in self._files for parent in _parents(key)):
            return False
        self._add_directories(file)
        self._files[key] = None
        return True

    def page_file(self, address: Address) -> str | None:
        """The file with which a plain server would answer this address as a page."""
        name = self._name(address)
        if name is None:
            return None
        return name if self._is_file(name, "text/html") else _index_of(name)

    def has_page_at(self, address: Address) -> bool:
        """Whether a plain server answers this address with a page: the site's, or one of ours."""
        file = self.page_file(address)
        if file is None or self._key(file) not in self._files:
            return False
        placed = self._files[self._key(file)]
        return placed is None or placed.capture.content.media_type == "text/html"

    def served_at(self, address: Address) -> Placed | None:
        """The body with which a plain server answers this address."""
        name = self._name(address)
        if name is None:
            return None
        return self._files.get(self._key(name)) or self._files.get(self._key(_index_of(name)))

    def _bodies(self, versions: list[Version]) -> list[tuple[Capture, Address]]:
        """Those with the best right to a name come first."""
        found = {}
        for version in versions:
            if version.capture and (version.shown or may_be_sitemap(version.capture)):
                capture = self._site.final(version.url) if version.target else version.capture
                assert capture is not None
                found[capture.url] = capture, self._addresses.address(capture.url)

        def rank(url: str) -> tuple[bool, bool, bool]:
            address, is_main = found[url][1], urls.split(url).origin == self._addresses.origins[0]
            return bool(address.query), not is_main, address.path[-1:] not in "/"

        return [found[url] for url in sorted(found, key=rank)]

    def _place(self, capture: Capture, address: Address) -> Placed:
        base, kind = self._addresses.base_path, capture.content.media_type
        there = self.served_at(address)
        if there and there.is_at_address and there.capture.content.is_like(capture.content):
            return Placed(capture, address, there.file, f"{base}{address}", is_at_address=True)
        file = self._own_file(address, capture)
        if file and self.claim(file):
            placed = Placed(capture, address, file, f"{base}{address}", is_at_address=True)
        else:
            directory, name = self._directory(address), names.segments(address.path)[-1]
            file = f"{directory}index.{media.usual_extension(kind) or 'bin'}"
            if name or address.query or kind == "text/html" or not self.claim(file):
                identity = capture.url
                while not self.claim(file := directory + names.made_up(name, identity, kind)):
                    identity += "#"
            href = base + quote(file) + address.query  # which its scripts may read
            placed = Placed(capture, address, file, href, is_at_address=False)
        self._files[self._key(file)] = placed
        return placed

    def _own_file(self, address: Address, capture: Capture) -> str | None:
        """The file under which a plain server would serve this body at its address."""
        kind = capture.content.media_type
        # A server ignores the query. For style.css?ver=1 that does no harm, but every other
        # list.json?page=N would get this one's data.
        if address.query and media.is_text(kind) and not is_requisite(kind):
            return None
        if kind == "text/html":
            return self.page_file(address)
        name = self._name(address)
        return name if name and self._is_file(name, kind) else None

    def _find_moves(self, versions: list[Version]) -> None:
        answered = {placed.address.key for placed in self.placed.values() if placed.is_at_address}
        redirects = [version.url for version in versions if version.url not in self.placed]
        for url in (*self.placed, *redirects):
            address = self._addresses.address(url)
            if address.key not in answered and (move := self._move(url, address)):
                self.moves.setdefault(address.key, move)
            elif address.query and url not in self.placed and (href := self.href(url)):
                self.idle_queries[address] = href
        front, start = Address(""), self._addresses.start
        if not self.served_at(front) and (move := self._move(start, front)):
            root = urls.split(start).origin + self._addresses.root
            self.moves.setdefault(front.key, Move(root, front, move.href, move.media_type))

    def _find_spellings(self) -> None:
        profiles, addresses = Profiles.of(self._site), self._addresses
        saved = [
            Move(url, placed.address, placed.href, placed.capture.content.media_type)
            for url, placed in self.placed.items()
        ]
        saved += (move for move in self.moves.values() if move.is_redirect)
        taken = {move.address.key for move in saved} | self.moves.keys()
        pages = (move for move in saved if move.media_type in media.HTML and not move.address.host)
        for page in pages:
            for url, is_rare in profiles.spellings(page.url):
                address = addresses.address(url)
                if not (address.host or address.key in taken or url in self.excluded):
                    move = Move(url, address, page.href, page.media_type, is_rare=is_rare)
                    self.spellings.setdefault(address.key, move)

    def _move(self, url: str, address: Address) -> Move | None:
        if (placed := self._final(url)) is None:
            away = self._leads_away(url)
            return Move(url, address, away, "text/html", is_redirect=True) if away else None
        there = self.served_at(address)
        if there and there.file == placed.file:
            return None
        kind = placed.capture.content.media_type
        return Move(url, address, self.href(url) or "", kind, is_redirect=url not in self.placed)

    def _leads_away(self, url: str) -> str | None:
        """The other site that a URL redirects to."""
        end = self._site.end_of(url)
        if end is None or end == self._site.name_of(url) or self._addresses.is_on_old_host(end):
            return None
        return self._addresses.secrets.hide(end) if end.startswith(("http:", "https:")) else None

    def _final(self, url: str) -> Placed | None:
        if url in self.placed:
            return self.placed[url]
        capture = self._site.final(url)
        return self.placed.get(capture.url) if capture else None

    def _href(self, url: str) -> str | None:
        if url in self.placed:
            return self.placed[url].href
        if placed := self._final(url):
            return placed.href + self._site.place(url)[1]
        return self._leads_away(url)

    def _name(self, address: Address) -> str | None:
        """The path that a server looks for on its disk, unless no such path may be there."""
        *directories, name = names.segments(address.path)
        path = "".join(f"{directory}/" for directory in directories)
        if self._directory(address) != address.host + path or (
            name and not self._limits.allow(name)
        ):
            return None
        whole = address.host + path + name
        return whole if len(_index_of(whole)) <= self._limits.longest_path else None

    def _directory(self, address: Address) -> str:
        limits = replace(self._limits, longest_path=self._limits.longest_path - len(address.host))
        return address.host + names.directory(names.segments(address.path)[:-1], limits)

    def _is_file(self, name: str, media_type: str) -> bool:
        is_free = self._key(name) not in self._directories
        return is_free and names.serves_as(name.rpartition("/")[2], media_type)

    def _add_directories(self, path: str) -> None:
        self._directories.update(_parents(self._key(path)))

    def _key(self, path: str) -> str:
        return names.folded(path) if self._limits.folds_case else path


def _index_of(name: str) -> str:
    return f"{name.removesuffix('/')}/{INDEX}" if name else INDEX


def _parents(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path
