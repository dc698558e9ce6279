"""A site's moves between http and https, or to or from www."""

from __future__ import annotations

from sitecopy.store.catalog import Store
from sitecopy.web import urls


def are_twins(one: str, other: str) -> bool:
    """Whether two URLs' origins differ only as those of one site before and after a move."""
    a, b = urls.split(one), urls.split(other)
    is_web = a.scheme.startswith("http") and b.scheme.startswith("http")
    same_name = a.host.removeprefix("www.") == b.host.removeprefix("www.")
    same_server = a.port == b.port or a.scheme != b.scheme
    return is_web and same_name and same_server and a.origin != b.origin


class Moves:
    """The moves up to one run. Most sites have none, and then every answer is immediate."""

    def __init__(self, store: Store, run: int) -> None:
        self._db = store.db
        self._run = run
        self._homes: dict[str, str] = {}
        self._formers: dict[str, list[str]] = {}
        query = "SELECT origin, former FROM moves WHERE run <= ? ORDER BY run"
        for origin, former in store.db.execute(query, (run,)):
            self._learn(origin, former)

    def add(self, origin: str, former: str) -> None:
        row = (self._run, origin, former)
        self._db.execute("INSERT OR REPLACE INTO moves VALUES (?, ?, ?)", row)
        self._learn(origin, former)

    def at_home(self, url: str) -> str:
        """The URL on the origin that the site was first copied from, which names its files."""
        if not self._homes:
            return url
        origin = urls.split(url).origin
        return self._homes.get(origin, origin) + url.removeprefix(origin)

    def formers(self, url: str) -> list[str]:
        """The addresses that the URL had before, the latest first."""
        if not self._formers:
            return []
        origin = urls.split(url).origin
        return [former + url.removeprefix(origin) for former in self._formers.get(origin, ())]

    def _learn(self, origin: str, former: str) -> None:
        self._homes[origin] = self._homes.get(former, former)
        earlier = [other for other in self._formers.pop(former, []) if other != origin]
        self._formers[origin] = [former, *earlier]
