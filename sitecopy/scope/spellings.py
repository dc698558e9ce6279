"""What a run knows of its site's other spellings: with or without www, and in another case.

It is kept in the frontier's memo. `middlewares/spellings.py` does the measuring.
"""

from __future__ import annotations

from enum import StrEnum

from sitecopy.config.modes import coverage_of
from sitecopy.frontier.base import Memo
from sitecopy.scope.roots import Lookalike, Roots
from sitecopy.site.snapshot import Site
from sitecopy.store import spellings
from sitecopy.web import urls


class Kinship(StrEnum):
    """What another spelling of a start URL's host or directory has turned out to be."""

    UNTRIED = ""
    STRANGER = "stranger"
    LIKELY = "likely"
    """It has the site's start page."""
    VERY_LIKELY = "very likely"
    """And one more of its pages."""
    SAME = "same"
    """Its URLs are read as the site's own, and are not asked for."""
    PART = "part"
    """It belongs to the site, but does not answer as the start URL's spelling does."""


class Spellings:
    """Knows where a URL may be a second spelling of one in the scope, or of one that is queued."""

    def __init__(self, site: Site, roots: Roots, memo: Memo) -> None:
        self._site = site
        self._roots = roots
        self._memo = memo
        self._options = options = site.run.options
        # A web archive has one index for all spellings.
        self.is_on = coverage_of(options).infers_scope and not options.web_archive
        self.merges = self.is_on and options.aliases
        self._has_claimed_held = False

    def lookalike(self, url: str) -> Lookalike | None:
        if not (self.is_on and self._options.recursive and url.startswith("http")):
            return None
        return self._roots.lookalike(url, by_case=self._options.no_parent)

    def kinship(self, found: Lookalike) -> Kinship:
        return Kinship(self._memo.get_cached(f"kinship {found.start_there}"))

    def note_kinship(self, found: Lookalike, kinship: Kinship) -> None:
        self._memo.set(f"kinship {found.start_there}", kinship)

    def was_kin(self, found: Lookalike) -> bool:
        """Whether an earlier run has found pages of the site under that spelling."""
        merged = spellings.merged(self._site.store, self._site.run.id - 1)
        others = filter(None, (self.lookalike(url) for url, _ in merged))
        return any(other.start_there == found.start_there for other in others)

    def has_own_file(self, url: str) -> bool:
        """Then it goes on being updated, whatever else it may be a spelling of."""
        version = self._site.version(url)
        return bool(version and version.shown_capture and not version.target)

    def may_be_merged(self, url: str) -> bool:
        """Whether it is read as another spelling, or is about to be, here or by another worker."""
        if not self.merges:
            return False
        version = self._site.version(url)
        target = version.target if version and not version.redirect else None
        is_merged = target and spellings.folded(target) == spellings.folded(url)
        return bool(is_merged or self.lookalike(url))

    def claim(self, url: str) -> None:
        """The URL is queued. The first spelling to be, or the one that the copy has, is kept."""
        if not (self.merges and self._roots.has_host(urls.split(url).host)):
            return
        if not self._has_claimed_held:
            self._has_claimed_held = True
            for held in spellings.held_with_capitals(self._site.store, self._site.run.id - 1):
                self._memo.set(_key(held), held)
        if not (self.lookalike(url) or self._memo.get(_key(url))):
            parts = urls.split(url)
            lower = parts.origin + parts.path.lower() + parts.query
            is_held = lower != url and self._site.run.id > 1 and self.has_own_file(lower)
            self._memo.set(_key(url), lower if is_held else url)

    def rival(self, url: str) -> str:
        """The other spelling that has the claim, if there is one."""
        if not self.merges:
            return ""
        if found := self.lookalike(url):
            kinship = self.kinship(found)
            if kinship in (Kinship.UNTRIED, Kinship.STRANGER):
                return ""
            return self._memo.get(_key(found.at_home)) or found.at_home * (kinship is Kinship.SAME)
        first = self._memo.get(_key(url)) if self._roots.has_host(urls.split(url).host) else ""
        return "" if first == url else first

    def ignores_case(self, url: str) -> bool | None:
        """Whether the part of its server that the URL is in does so. None if that is not known."""
        note = self._memo.get(f"case {_section(url)}")
        return note == "ignored" if note else None

    def note_case(self, url: str, *, is_ignored: bool) -> None:
        self._memo.set(f"case {_section(url)}", "ignored" if is_ignored else "heeded")


def _key(url: str) -> str:
    return f"spelling {url.partition(':')[0]} {spellings.folded(url)}"


def _section(url: str) -> str:
    """Each top directory may be another program's."""
    parts = urls.split(url)
    return f"{parts.origin}/{parts.directory.split('/')[1].lower()}"
