"""The item: one row for each resource, without its body."""

from __future__ import annotations

from dataclasses import InitVar, dataclass

from sitecopy.crawl.examine import Result
from sitecopy.crawl.exchange import Exchange
from sitecopy.crawl.record import Recorded


@dataclass
class Resource:
    """The fields are what feeds export. The save pipeline fills in all but `url`."""

    source: InitVar[tuple[Exchange, Result]]
    url: str
    outcome: str = ""
    status: int | None = None
    content_type: str | None = None
    size: int | None = None
    sha256: str | None = None
    path: str | None = None
    depth: int = 0
    referrer: str | None = None
    detail: str | None = None

    def __post_init__(self, source: tuple[Exchange, Result]) -> None:
        self.exchange, self.result = source
        self.recorded: Recorded | None = None
        """None until it is saved, and if the crawl stopped before that."""
