"""The hosts and directories that the start URLs stand for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from urllib.parse import unquote

from sitecopy.web import urls


class Roots:
    def __init__(self, starts: Iterable[str], *, ignore_case: bool) -> None:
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

    def update(self, moved: Mapping[str, str]) -> None:
        """`moved` gives, for a start URL that redirects, where it has led."""
        self._directories: dict[str, dict[tuple[str, int], set[str]]] = {}
        self.places: set[str] = set()
        """The start URLs, and where they have led."""
        for start in self.starts:
            self._add_start(start, moved.get(start, start))

    def _add_start(self, start: str, target: str) -> None:
        old, new = urls.split(start), urls.split(target)
        self.places |= {start, target}
        self._add(new, new.directory)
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
        path = self._fold(url.directory)
        while binding and path:
            if any(path in directories for directories in binding):
                return True
            path = path[: path.rfind("/", 0, -1) + 1]
        return not binding

    def _add(self, server: urls.Parts, directory: str) -> None:
        servers = self._directories.setdefault(self._name(server.host), {})
        servers.setdefault((server.scheme, server.port), set()).add(self._fold(directory))

    def _name(self, host: str) -> str:
        return host.removeprefix(self._ignored_prefix)

    def _fold(self, directory: str) -> str:
        return unquote(directory).lower() if self._ignore_case else unquote(directory)
