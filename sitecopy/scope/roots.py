"""The hosts and directories that the start URLs stand for."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

from sitecopy.scope import session_folders
from sitecopy.store.moves import are_twins
from sitecopy.web import urls


class Lookalike(NamedTuple):
    """A URL with a start URL's host but for www, or with its directory in another case."""

    at_home: str
    """The URL as the start URL would spell it."""
    start: str
    start_there: str
    """The start URL as this URL would spell it."""

    @property
    def is_other_host(self) -> bool:
        return urls.split(self.start).host != urls.split(self.start_there).host

    def covers(self, url: str) -> bool:
        return urls.split(url).host in (urls.split(x).host for x in (self.start, self.start_there))


class Roots:
    def __init__(
        self, starts: Iterable[str], *, ignore_case: bool, sees_sessions: bool = False
    ) -> None:
        """`sees_sessions`: a redirect into a session's folder does not narrow the scope."""
        self._sees_sessions = sees_sessions
        self.starts = dict.fromkeys(starts)
        self._ignore_case = ignore_case
        self._ignored_prefix = ""
        self.update({})

    def ignore_www(self) -> None:
        """Take a host with www and without for one, as web archives do."""
        self._ignored_prefix = "www."
        self.update({})

    def add(self, start: str) -> None:
        self.starts[start] = None
        self._add_start(start, start)

    def update(self, moved: Mapping[str, str], sessions: Collection[str] = ()) -> None:
        """`moved` gives, for a start URL that redirects, where it has led.

        `sessions` are the names of folders that the server has made up.
        """
        self._sessions = sessions
        self._wildcards: set[int] = set()
        """The segments at which some directory has one."""
        self._landings: dict[str, dict[str, str]] = {}
        """Where start URLs have led, by host and then by directory in lower case."""
        self._directories: dict[str, dict[tuple[str, int], set[str]]] = {}
        self.places: set[str] = set()
        """The start URLs, and where they have led."""
        for start in self.starts:
            self._add_start(start, moved.get(start, start))

    def _add_start(self, start: str, target: str) -> None:
        old, new = urls.split(start), urls.split(target)
        self.places |= {start, target}
        self._add(new, new.directory)
        self._landings.setdefault(new.host, {}).setdefault(unquote(new.directory).lower(), target)
        if self._sees_sessions and start != target:
            for directory in session_folders.directories(start, target, self._sessions):
                self._add(new, directory)
                if session_folders.ANY in directory:
                    self._wildcards.add(directory.split("/").index(session_folders.ANY))
        if old.authority != new.authority:
            # The old host stays, as an alias.
            same_place = old.path.rstrip("/") == new.path.rstrip("/") or old.path == "/"
            self._add(old, new.directory if same_place else old.directory)

    def rename(self, start: str, name: str) -> None:
        self.starts = {name if url == start else url: None for url in self.starts}
        self.places.discard(start)

    def directory_of(self, url: urls.Parts) -> str:
        """The deepest start directory that a URL is in, or the root."""
        held = self._directories.get(self._name(url.host), {}).get((url.scheme, url.port), ())
        path = url.directory
        while path != "/" and self._fold(path) not in held:
            path = path[: path.rfind("/", 0, -1) + 1] or "/"
        return path

    def has_host(self, host: str) -> bool:
        return self._name(host) in self._directories

    def allow_directory(self, url: urls.Parts) -> bool:
        """False only for a URL that is on a start URL's server and outside its directory."""
        binding = [
            directories
            for (scheme, port), directories in self._directories.get(
                self._name(url.host), {}
            ).items()
            # Between http and https the port says nothing.
            if scheme[0] == url.scheme[0] and (port == url.port or scheme != url.scheme)
        ]
        for reading in self._readings(self._fold(url.directory)) if binding else ():
            for path in _upwards(reading):
                if any(path in directories for directories in binding):
                    return True
        return not binding

    def lookalike(self, url: str, *, by_case: bool) -> Lookalike | None:
        """None for a URL that is in the scope as it is spelt, or that no spelling would be."""
        parts = urls.split(url)
        host, is_ours = parts.host, self.has_host(parts.host)
        if not is_ours:
            host = host.removeprefix("www.") if host.startswith("www.") else f"www.{host}"
        landings = self._landings.get(host)
        if not landings or (is_ours and (not by_case or self.allow_directory(parts))):
            return None
        spelt = next((x for x in _upwards(parts.directory) if unquote(x).lower() in landings), "")
        start = landings[unquote(spelt).lower()] if spelt else next(iter(landings.values()))
        home = urls.split(start)
        if not (parts.origin == home.origin and spelt if is_ours else are_twins(url, start)):
            return None
        own = home.directory if spelt else ""
        at_home = home.origin + own + parts.path.removeprefix(spelt) + parts.query
        there = parts.origin + spelt + home.path.removeprefix(own) + home.query
        return Lookalike(at_home, start, there)

    def _readings(self, directory: str) -> Iterator[str]:
        yield directory
        for place in self._wildcards:
            if len(segments := directory.split("/")) > place + 1:
                segments[place] = session_folders.ANY
                yield "/".join(segments)

    def _add(self, server: urls.Parts, directory: str) -> None:
        servers = self._directories.setdefault(self._name(server.host), {})
        servers.setdefault((server.scheme, server.port), set()).add(self._fold(directory))

    def _name(self, host: str) -> str:
        return host.removeprefix(self._ignored_prefix)

    def _fold(self, directory: str) -> str:
        return unquote(directory).lower() if self._ignore_case else unquote(directory)


def _upwards(directory: str) -> Iterator[str]:
    """The directory, and each above it."""
    while directory:
        yield directory
        directory = directory[: directory.rfind("/", 0, -1) + 1]
