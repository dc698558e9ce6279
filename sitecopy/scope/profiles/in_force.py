"""The profiles that a run goes by."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from sitecopy.config.options import Options
from sitecopy.scope import patterns
from sitecopy.scope.profiles import files
from sitecopy.scope.profiles.installation import Installation
from sitecopy.site.refusal import Refusal
from sitecopy.site.snapshot import Site
from sitecopy.store import profiles
from sitecopy.store.profiles import Recognised
from sitecopy.web import urls


class Profiles:
    """Asks the installations on a URL's server about it, unless the user's options decide."""

    def __init__(
        self, options: Options, *, may_leave_directory: bool = True, sees_pages: bool = False
    ) -> None:
        """`sees_pages`: the installations are shown each page before its links, as in a crawl."""
        self._sees_pages = sees_pages
        self._by_server: dict[str, dict[str, Installation]] = {}
        self._merges = options.aliases
        self._may_leave_directory = may_leave_directory
        wanted, syntax = options.accept_regex, options.regex_type
        self._wanted = patterns.compile_regex("accept_regex", wanted, syntax) if wanted else None

    @classmethod
    def of(cls, site: Site) -> Profiles:
        """Those that the site's run went by."""
        found = cls(site.run.options)
        found.add(profiles.of_run(site.store, site.run.id))
        return found

    def add(self, recognised: Iterable[Recognised]) -> None:
        for each in recognised:
            if each.source or each.name in files.shipped():
                profile = files.named(each.name, each.source)
                installation = Installation(
                    profile, each.server, each.values, sees_pages=self._sees_pages
                )
                self._by_server.setdefault(each.server, {})[each.name] = installation

    def __iter__(self) -> Iterator[Installation]:
        return (each for on_server in self._by_server.values() for each in on_server.values())

    def at(self, url: str) -> Iterable[Installation]:
        return self._by_server.get(urls.authority_of(url), {}).values() if self._by_server else ()

    def clutter(self, url: str, *, is_disallowed: bool = False) -> Refusal | None:
        for installation in self.at(url):
            refusal = installation.clutter(url, is_disallowed=is_disallowed)
            if refusal and not self._is_wanted(url):
                return refusal
        return None

    def is_beside(self, url: str) -> bool:
        return self._may_leave_directory and any(each.is_beside(url) for each in self.at(url))

    def plain(self, url: str) -> str:
        for installation in self.at(url):
            if self._merges and not self._is_wanted(url):
                url = installation.plain(url)
        return url

    def spellings(self, url: str) -> Iterator[tuple[str, bool]]:
        return (other for each in self.at(url) for other in each.spellings(url).items())

    def excerpt_named(self, url: str) -> str:
        named = next(filter(None, (each.excerpt_named(url) for each in self.at(url))), "")
        return named if named and self._merges and not self._is_wanted(url) else ""

    def title_of_plain(self, url: str) -> str:
        """That of the profile which gives the URL another name."""
        return next((each.profile.title for each in self.at(url) if each.plain(url) != url), "")

    def _is_wanted(self, url: str) -> bool:
        return bool(self._wanted and self._wanted.search(url))
