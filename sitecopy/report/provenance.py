"""Says that a copy came from a web archive, and how far its dates spread."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime

from sitecopy.site.snapshot import Site
from sitecopy.store import visits
from sitecopy.util.text import plural


@dataclass(frozen=True, slots=True)
class Provenance:
    archive: str
    at: str
    dates: tuple[datetime, ...]
    """Of the oldest and the newest capture. Empty if the run got none."""

    @classmethod
    def of(cls, site: Site) -> Provenance | None:
        """None for a run that asked the site itself."""
        options = site.run.options
        if not options.web_archive:
            return None
        times = visits.capture_times(site.store, site.run.id) or ()
        dates = tuple(datetime.fromtimestamp(time, UTC) for time in times)
        return cls(options.web_archive, options.at, dates)

    def __str__(self) -> str:
        wanted = f"nearest to {self.at}" if self.at else "the newest captures"
        source = f"the web archive {self.archive} ({wanted})"
        if not self.dates:
            return source
        first, last = (date.date() for date in self.dates)
        if first == last:
            return f"{source}, captured on {first}"
        return f"{source}, captured from {first} to {last} ({plural((last - first).days, 'day')})"

    def as_json(self) -> dict[str, str | None]:
        times = [f"{date:%Y-%m-%dT%H:%M:%SZ}" for date in self.dates]
        first, last = times or (None, None)
        return {"address": self.archive, "at": self.at or None, "first": first, "last": last}
