"""Follows what movies, applets and PDFs name.

A movie is fetched once, but each page that plays it gives its links another meaning, and either
may come first. So the run's memo holds each file's players and its contents, and whichever comes
second brings the links.
"""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from sitecopy.config.modes import coverage_of
from sitecopy.frontier.base import Job, Mark, Memo
from sitecopy.links import players, playlists
from sitecopy.links.binaries.find import PLUGINS, Binary
from sitecopy.links.references import Target
from sitecopy.scope import linked_files
from sitecopy.scope.canonical import Canonical
from sitecopy.site.snapshot import Site
from sitecopy.site.transition import Record
from sitecopy.store import visits
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.gaps import Gap, GapKind
from sitecopy.store.records import SAVED, Capture, Outcome
from sitecopy.web import media, urls
from sitecopy.web.documents import Link, Role
from sitecopy.web.plugins import (
    Contents,
    Embed,
    Player,
    Reference,
    RelativeTo,
    Trust,
    player_from_json,
)

MAX_PLAYERS = 1000
"""For one file."""

_REMEMBERED = 1 << 15
_LOOKED_FOR_IN_ARCHIVES = (RelativeTo.CLASS_PATH, RelativeTo.PAGE)


def kinds_searched(site: Site) -> frozenset[Binary]:
    options = site.run.options
    kinds = PLUGINS if coverage_of(options).looks_inside_plugins else frozenset()
    return kinds | {Binary.PDF} if options.file_links else kinds


@dataclass(slots=True)
class _Walk:
    """The work that one answer leads to."""

    depth: int
    links: dict[Link, None] = field(default_factory=dict)
    loads: deque[tuple[str, Player]] = field(default_factory=deque)
    """Files that a player is found to load, and that are yet to be looked at."""
    gap: Gap | None = None


class PluginLinks:
    """Adds to a record the links that come of plug-ins, and a gap where a file was not searched."""

    def __init__(self, site: Site, memo: Memo) -> None:
        self._site = site
        self._options = site.run.options
        self._memo = memo
        self._kinds = kinds_searched(site)
        self._follows_plugins = self._kinds >= PLUGINS
        self._canonical = Canonical(self._options)
        # It only saves work, so it need not outlast the process.
        self._followed: dict[tuple[str, Player], int] = {}

    def add_to(self, record: Record, job: Job, read: Callable[[Capture], bytes]) -> None:
        if not self._kinds or job.marks & Mark.NO_LINKS or record.visit.outcome is Outcome.REDIRECT:
            return
        document = record.parsed.document if record.parsed else None
        capture, walk = record.capture, _Walk(job.depth)
        is_page = capture is not None and capture.content.media_type in media.HTML
        if document and document.contents:
            if document.contents.kind in self._kinds:
                self._binary(walk, job, document.contents)
        elif self._follows_plugins and (
            not is_page or job.role is not Role.PAGE or job.marks & Mark.GUESS
        ):
            self._data(walk, job, capture, read)
        is_stray = is_page and job.marks & Mark.NOT_A_PAGE
        if document and document.embeds and self._follows_plugins and not is_stray:
            record.links = list(_without_archived(record.links, document.embeds))
            known = {link.url for link in record.links}
            for embed in document.embeds:
                self._embed(walk, job.url, embed, known)
        while walk.loads:
            self._load(walk, *walk.loads.popleft())
        if walk.links:
            record.links = (*record.links, *walk.links)
        record.gap = record.gap or walk.gap

    def _embed(self, walk: _Walk, page: str, embed: Embed, known: set[str]) -> None:
        player = embed.player
        if player.movie and not player.movie.endswith("/"):
            if player.movie not in known:
                walk.links[Link(player.movie, Role.ASSET, embed.tag, guess=True)] = None
            walk.loads.append((player.movie, player))
        if player.archives:
            # The class waits until it is known what the archives hold.
            waiting = self._waiting(player)
            waiting += [each for each in embed.references if each not in waiting]
            self._memo.set(f"waiting for {json.dumps(player)}", json.dumps(waiting))
            walk.loads += ((url, player) for url in player.archives)
        self._follow(walk, page, embed.references, player, tag=embed.tag)

    def _binary(self, walk: _Walk, job: Job, contents: Contents) -> None:
        if contents.kind == Binary.PDF:
            self._follow(walk, job.url, contents.references, _alone(job.url), is_played=False)
        elif not self._arrived(walk, job, contents, self._players_of(job)):
            if contents.kind == Binary.ARCHIVE and job.role is Role.PAGE and not job.is_start:
                # A library that is offered for download needs classes that no site has.
                needed = [each for each in contents.references if each.anchor == RelativeTo.ARCHIVE]
                self._follow(walk, job.url, needed, _alone(job.url), is_played=False)
                return
            doubted = [_doubted(reference) for reference in contents.references]
            for player in _likely_players(job, contents):
                self._follow(walk, job.url, doubted, player)
        if contents.problem:
            walk.gap = Gap(GapKind.NOT_SEARCHED, job.url, contents.problem)

    def _data(
        self, walk: _Walk, job: Job, capture: Capture | None, read: Callable[[Capture], bytes]
    ) -> None:
        """Also for a failure, since an applet may be waiting to learn what an archive holds."""
        if capture and not players.may_be_data(capture.content.media_type):
            return
        if capture is None and (version := self._site.version(job.url)):
            capture = version.capture  # the copy keeps it
        if found := self._players_of(job):
            contents = _of_data(capture, read) if capture else Contents()
            self._arrived(walk, job, contents, found)
            if contents.problem:
                walk.gap = Gap(GapKind.NOT_SEARCHED, job.url, contents.problem)

    def _arrived(self, walk: _Walk, job: Job, contents: Contents, found: list[Player]) -> bool:
        """Whether any player is known to load the file."""
        for url in (*job.chain, job.url):
            self._memo.set(f"contents of {url}", json.dumps([job.url, contents]))
        for player in found:
            is_moved = player.movie in job.chain
            self._play(
                walk, job.url, contents, player._replace(movie=job.url) if is_moved else player
            )
        return bool(found)

    def _load(self, walk: _Walk, url: str, player: Player) -> None:
        url = self._canonical(url)
        if self._followed.get((url, player), walk.depth + 1) <= walk.depth:
            return
        if len(self._followed) > _REMEMBERED:
            self._followed.clear()
        self._followed[url, player] = walk.depth
        if not self._note_player(url, player):
            evidence = f"more than {MAX_PLAYERS:,} directories' pages load it"
            walk.gap = Gap(GapKind.NOT_SEARCHED, url, evidence)
        elif held := self._contents(url) or self._saved_data(url):
            file, contents = held
            is_root = url == player.movie  # which may have been redirected
            self._play(walk, file, contents, player._replace(movie=file) if is_root else player)

    def _play(self, walk: _Walk, file: str, contents: Contents, player: Player) -> None:
        self._follow(walk, file, contents.references, player)
        if player.archives and contents.kind != Binary.CLASS:  # it may be the last of them
            for url, archive in self._archives(player) or ():
                self._follow(walk, url, archive.references, player)
            self._follow(walk, player.page, self._waiting(player), player)

    def _follow(
        self,
        walk: _Walk,
        file: str,
        references: Iterable[Reference],
        player: Player,
        *,
        tag: str = "",
        is_played: bool = True,
    ) -> None:
        archives = self._archives(player)
        held = {name for _, archive in archives or () for name in archive.names}
        for reference in references:
            is_resource = not reference.is_page and reference.anchor in _LOOKED_FOR_IN_ARCHIVES
            if is_resource and (archives is None or reference.text.lstrip("/") in held):
                continue
            if target := players.target(reference, file, player):
                link = self._link(reference, target, file, player)
                walk.links[link._replace(tag=tag)] = None
                if is_played and _may_lead_on(link):
                    walk.loads.append((link.url, player))

    def _link(self, reference: Reference, target: Target, file: str, player: Player) -> Link:
        role = Role.PAGE if reference.is_page else Role.ASSET
        link = Link(
            target.url, role, relative=target.relative, guess=reference.trust < Trust.STATED
        )
        if reference.trust >= Trust.GIVEN or _is_near(target.url, file, player):
            return link
        # A requisite may come from any host. As a page, it is fetched only within the scope.
        plain = link._replace(role=Role.PAGE, guess=False)
        is_missed = reference.trust == Trust.LISTED and linked_files.is_file(plain)
        return plain._replace(guess=self._options.span_hosts or not is_missed)

    def _archives(self, player: Player) -> list[tuple[str, Contents]] | None:
        """The applet's own and those that their manifests add; None while one is still to come."""
        wanted, found = list(player.archives), []
        for url in wanted:
            if (held := self._contents(self._canonical(url))) is None:
                return None
            found.append(held)
            file, contents = held
            for reference in contents.references:
                is_archive = reference.anchor == RelativeTo.ARCHIVE
                if is_archive and (target := players.target(reference, file, player)):
                    is_new = target.url not in wanted and _is_near(target.url, file, player)
                    wanted += [target.url] if is_new else []
        return found

    def _waiting(self, player: Player) -> list[Reference]:
        noted = self._memo.get(f"waiting for {json.dumps(player)}")
        return [Reference(*fields) for fields in json.loads(noted or "[]")]

    def _contents(self, url: str) -> tuple[str, Contents] | None:
        """With the URL that they came from, after redirects."""
        if not (noted := self._memo.get(f"contents of {url}")):
            return None
        file, fields = json.loads(noted)
        return file, Contents.from_json(fields)

    def _saved_data(self, url: str) -> tuple[str, Contents] | None:
        """For a playlist that this run saved before it was known to be one."""
        site = self._site
        capture = site.final(url)
        if capture is None or not players.may_be_data(capture.content.media_type):
            return None
        visit = visits.get(site.store, capture.url)
        if visit and visit.run == site.run.id and visit.outcome in SAVED:
            with suppress(DamagedBody):
                return capture.url, _of_data(capture, lambda c: site.store.bodies.read(c.content))
        return None

    def _note_player(self, url: str, player: Player) -> bool:
        """False if the file has too many."""
        memo, text = self._memo, json.dumps(player)
        if not memo.get(f"{text} plays {url}"):
            count = int(memo.get(f"players of {url}") or 0)
            if count >= MAX_PLAYERS:
                return False
            memo.set(f"player {count} of {url}", text)
            memo.set(f"players of {url}", str(count + 1))
            memo.set(f"{text} plays {url}", "yes")
        return True

    def _players_of(self, job: Job) -> list[Player]:
        memo = self._memo
        return [
            player_from_json(json.loads(memo.get(f"player {number} of {url}")))
            for url in (*job.chain, job.url)
            for number in range(int(memo.get(f"players of {url}") or 0))
        ]


def _without_archived(links: Iterable[Link], embeds: Iterable[Embed]) -> Iterator[Link]:
    """Without the classes of applets that have archives."""
    targets = (
        players.target(reference, "", embed.player)
        for embed in embeds
        for reference in embed.references
        if embed.player.archives and reference.anchor == RelativeTo.CLASS_PATH
    )
    waiting = {target.url for target in targets if target}
    return (link for link in links if not (link.guess and link.url in waiting))


def _of_data(capture: Capture, read: Callable[[Capture], bytes]) -> Contents:
    content = capture.content
    if content.size > playlists.MAX_SIZE:
        return playlists.TOO_LARGE if media.is_text(content.media_type) else Contents()
    return playlists.read(read(capture), content.media_type)


def _may_lead_on(link: Link) -> bool:
    """Whether the file may turn out to be a movie, a class or a list."""
    kind = media.from_name(urls.split(link.url).file)
    if link.role is Role.PAGE:  # only a program, which may answer with a playlist
        return link.guess and kind == media.BINARY
    return not kind.startswith(("image/", "audio/", "video/"))


def _is_near(url: str, file: str, player: Player) -> bool:
    own = (file, player.page, player.base, player.movie or file)
    return urls.split(url).host in {urls.split(each).host for each in own}


def _alone(url: str) -> Player:
    return Player(players.directory(url), players.directory(url), url)


def _likely_players(job: Job, contents: Contents) -> Iterator[Player]:
    """For a file that no page is known to embed."""
    own = players.directory(job.url)
    if contents.kind == Binary.MOVIE:
        yield _alone(job.url)
        if job.referrer and (job.role is not Role.PAGE or job.marks & Mark.GUESS):
            page = players.directory(job.referrer)  # a script there may play it
            yield Player(page, page, job.url)
    elif contents.kind == Binary.CLASS:
        package = "".join(contents.names).rpartition("/")[0]
        base = own.removesuffix(f"/{package}/").rstrip("/") + "/"
        yield Player(base, base)
    else:
        yield Player(own, own, archives=(job.url,))


def _doubted(reference: Reference) -> Reference:
    """Where the page is not known, a relative link that leads nowhere is not the site's fault."""
    is_sure = reference.anchor == RelativeTo.FILE or "://" in reference.text
    return reference if is_sure else reference._replace(trust=min(reference.trust, Trust.LISTED))
