"""Which pages play Flash, and which saved files their movies load."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from sitecopy.folder.holdings import Holdings
from sitecopy.folder.offline.needs import is_script
from sitecopy.links import players, playlists
from sitecopy.store import captures
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.catalog import Store
from sitecopy.store.records import Capture
from sitecopy.web import media
from sitecopy.web.documents import Document, Role
from sitecopy.web.plugins import Embed, Player, Reference, RelativeTo

_BY_THE_MOVIE = (RelativeTo.FILE, RelativeTo.MOVIE)


class Movies:
    """Reads the store alone. `loaded` and `moves` grow with each page that is given to `add`."""

    def __init__(self, store: Store, holdings: Holdings) -> None:
        self.loaded: set[str] = set()
        """The final URLs of the bodies that a player must be able to read."""
        self.moves: dict[str, str] = {}
        """Ruffle resolves all against the base. Where it asks in vain, and what Flash would get."""
        self._store = store
        self._holdings = holdings
        self._seen: set[tuple[str, Player]] = set()
        self._of_script = lru_cache(maxsize=4096)(self._read_script)
        self._references = lru_cache(maxsize=256)(self._read_references)

    def are_in(self, document: Document) -> bool:
        return any(self._embeds(document))

    def add(self, page: Capture, document: Document) -> None:
        here = players.directory(document.base or page.url)
        for embed in self._embeds(document):
            player = embed.player
            if player.base == player.page:  # a script file was read for only one of its pages
                player = player._replace(page=here, base=here)
            movie = self._holdings.final(player.movie)
            player = player._replace(movie=movie.url) if movie else player
            own = Reference(embed.player.movie)
            self._load(page.url, (own, *embed.references), player)

    def _embeds(self, document: Document) -> Iterator[Embed]:
        yield from (embed for embed in document.embeds if embed.player.movie)
        for link in document.links:
            is_code = link.role is Role.ASSET and (link.tag == "script" or link.scripted)
            if is_code and (script := self._holdings.final(link.url)) and is_script(script):
                yield from self._of_script(script.id)

    def _read_script(self, number: int) -> list[Embed]:
        document = captures.document(self._store, captures.get(self._store, number))
        return [embed for embed in document.embeds if embed.player.movie] if document else []

    def _load(self, page: str, given: tuple[Reference, ...], player: Player) -> None:
        pending = [(page, given)]
        while pending:
            file, references = pending.pop()
            for reference in references:
                target = players.target(reference, file, player)
                held = self._holdings.final(target.url) if target else None
                if held is None or (reference.is_page and held.content.media_type in media.HTML):
                    continue
                self.loaded.add(held.url)
                if reference.anchor in _BY_THE_MOVIE:
                    asked = players.target(reference._replace(anchor=RelativeTo.BASE), file, player)
                    if asked and self._holdings.final(asked.url) is None:
                        self.moves[asked.url] = held.url
                if (held.url, player) not in self._seen:
                    self._seen.add((held.url, player))
                    pending.append((held.url, self._references(held.id)))

    def _read_references(self, number: int) -> tuple[Reference, ...]:
        capture = captures.get(self._store, number)
        document, content = captures.document(self._store, capture), capture.content
        if document and document.contents:
            return document.contents.references
        if players.may_be_data(content.media_type) and content.size <= playlists.MAX_SIZE:
            with suppress(DamagedBody):  # which the body's own file reports
                return playlists.read(
                    self._store.bodies.read(content), content.media_type
                ).references
        return ()
