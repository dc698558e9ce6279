"""The catalog's rows, as values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum

from sitecopy.config.options import Options
from sitecopy.web.headers import RawHeaders
from sitecopy.web.servers import UNKNOWN, Server


class RunState(StrEnum):
    RUNNING = "running"
    """Also what a killed run is left as."""
    STOPPED = "stopped"
    FINISHED = "finished"
    PRUNED = "pruned"
    """Its content is no longer kept; the row stays for its options."""


@dataclass(frozen=True, slots=True)
class Run:
    id: int
    started: float
    ended: float | None
    state: RunState
    exit_code: int | None
    options: Options
    local_names: Mapping[str, str]
    totals: Mapping[str, int]
    """How many URLs had each Outcome, and the bytes `transferred`."""


class Edit(StrEnum):
    """Why a response is not what a server sent."""

    NONE = ""
    CHANGED = "changed by a middleware"
    STAND_IN = "made by a middleware"
    BROWSER = "the DOM that a browser built"
    RECOVERED = "recovered from the folder"
    ADOPTED = "a file that was in the folder"
    FROM_FILE = "made from a file, not captured"
    CONTINUED = "the rest of a file that was in the folder"
    CUT = "only the beginning, as an archive had it"
    TAIL = "only the end, from start_pos"
    REDACTED = "without a password that was typed"
    VIDEO = "made from a hosted video by yt-dlp"

    @property
    def began_in_folder(self) -> bool:
        """The bytes are a server's all the same, though another program fetched them."""
        return self in (Edit.ADOPTED, Edit.CONTINUED)


@dataclass(frozen=True, slots=True)
class Head:
    """A response up to its body, with the request that it answered (secrets left out)."""

    status: int
    headers: RawHeaders
    fetched: float
    reason: str = ""
    protocol: str = "HTTP/1.1"
    method: str = "GET"
    request_headers: bytes = b""
    edit: Edit = Edit.NONE
    server: Server = field(default=UNKNOWN, compare=False)
    """On its way into the store. That of a stored capture is read with `servers.get`."""

    def as_sent(self) -> bytes:
        """The status line, the headers and the empty line. FTP has none."""
        if not self.protocol.startswith("HTTP"):
            return b""
        line = f"{self.protocol} {self.status} {self.reason}\r\n"
        return line.encode("latin-1") + bytes(self.headers) + b"\r\n"


@dataclass(frozen=True, slots=True)
class Content:
    payload: str
    """The SHA-256 of the body as it was sent: its key in the store."""
    coding: str
    """The content codings to undo."""
    digest: str
    """The SHA-256 of the body with those undone; `size` is the length of that."""
    size: int
    media_type: str

    def is_like(self, other: Content | None) -> bool:
        """Whether the two are the same to a reader, however each was coded."""
        return other is not None and (self.digest, self.media_type) == (
            other.digest,
            other.media_type,
        )


@dataclass(frozen=True, slots=True)
class Capture:
    id: int
    url: str
    run: int
    head: Head
    content: Content
    likeness: int | None
    """Equal for captures that are one page under several names."""


class Gone(IntEnum):
    NO = 0
    MARKED = 1
    DELETED = 2
    """Taken out of the folder too."""


@dataclass(frozen=True, slots=True)
class Version:
    """What the copy holds for a URL, from one run until the next that changes it."""

    url: str
    capture: Capture | None = None
    """The last good body. Its URL is another if a redirect's file is named after this one."""
    redirect: Capture | None = None
    target: str | None = None
    """Where the URL leads: by `redirect` or, without one, as another name for that page."""
    gone: Gone = Gone.NO
    shown: bool = True
    """Whether it belongs in the folder; a sitemap, say, does not."""

    @property
    def shown_capture(self) -> Capture | None:
        """The body that belongs in the folder."""
        return self.capture if self.shown and self.gone is not Gone.DELETED else None

    @property
    def identity(self) -> tuple[object, ...]:
        captures = (self.capture and self.capture.id, self.redirect and self.redirect.id)
        return *captures, self.target, self.gone, self.shown


class Outcome(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    GONE = "gone"
    FAILED = "failed"
    REDIRECT = "redirect"
    ALIAS = "alias"
    REFUSED = "refused"
    ABSENT = "absent"
    """A guess that led nowhere, which is no error."""
    CHECKED = "checked"
    """It exists, and `spider` asked for no more."""


SAVED = (Outcome.NEW, Outcome.CHANGED, Outcome.UNCHANGED)


@dataclass(frozen=True, slots=True)
class Visit:
    """What became of a URL in the last run that met it."""

    url: str
    run: int
    outcome: Outcome
    depth: int = 0
    referrer: str = ""
    status: int | None = None
    rule: str = ""
    detail: str = ""
    """Why it failed or was refused, or where it leads: for people, and never read by code."""
    remedy: str = ""
    """The option that would let it in."""
    exit_code: int = 0
    time: float = 0.0
    transferred: int = 0
    validators: str = ""
    """ETag and Last-Modified, a line each, if newer than those of the capture."""
    gap: str = ""
    """The GapKind of a failure, or of an answer that waits for the end of its run."""
