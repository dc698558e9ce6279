"""What is known about one request, apart from its response."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING

from sitecopy.crawl.decoding import unpacked
from sitecopy.folder.existing import ExistingFile
from sitecopy.frontier.base import Job
from sitecopy.store.bodies import Bodies, DamagedBody
from sitecopy.store.records import Capture, Head, Version, Visit
from sitecopy.store.spool import Body

if TYPE_CHECKING:
    from aiohttp import DigestAuthMiddleware


class Purpose(Enum):
    COPY = auto()
    """Its response becomes part of the copy."""
    ROBOTS = auto()
    LOGIN = auto()
    LIST = auto()
    """It fetches the list of start URLs."""
    RENDER = auto()
    """It opens a page that has been fetched already in the browser."""
    SCRIPT_POST = auto()
    """A rendered page's script makes it, and its response is stored under its URL and body."""
    RECHECK = auto()
    """It looks at a page again, to see whether one of its links has changed it."""
    COMPARE = auto()
    """Its answer is set against that of another name for the URL."""
    GLANCE = auto()
    """Only its status and its headers are wanted."""
    OTHER = auto()
    """It is sent and not stored: a user's POST, or a request that never meets the scheduler."""


@dataclass(frozen=True, slots=True)
class Reply:
    """A response in the store's terms."""

    head: Head
    body: Body | None
    """None if it was not wanted."""


def read_body(bodies: Bodies, reply: Reply | None, capture: Capture) -> bytes:
    """A capture that is not yet in the store has its body in the `reply`."""
    if reply and reply.body and not capture.id:
        return b"".join(unpacked(reply.body, capture.content.coding))
    with suppress(DamagedBody):
        return bodies.read(capture.content)
    return b""


@dataclass(slots=True, eq=False)
class Exchange:
    """The state that all the tries of one request share. It holds no body."""

    job: Job
    purpose: Purpose = Purpose.COPY
    earlier: Version | None = None
    """What the copy held for the URL when the request was made."""
    former: Version | None = None
    """Without that: what it holds under the address that the URL had before its site moved."""
    existing: ExistingFile | None = None
    """The file in the folder that the answer is set against, in place of `earlier`."""
    last_visit: Visit | None = None
    is_repeat: bool = False
    """This run has dealt with the URL already, and a callback asks for it again."""
    is_for_browser: bool = False
    """A page that is being rendered waits for it."""
    is_anonymous: bool = False
    """It carries no credentials, and the cookies that it is given are not kept."""
    wants_server: bool = False
    """The store's word is not enough, because the user's request is not like ours."""
    is_download: bool = False
    """The server has sent the body, even if the store had it already."""
    is_steered: bool = False
    """It may be refused for what its pattern has yielded."""
    transferred: int = 0
    failures: int = 0
    outages: int = 0
    """How often it has waited for its host to come back."""
    progressed: bool = False
    """The last try added to a download that can be resumed."""
    is_probed: bool = False
    """It has been sent as a HEAD, to see whether the body is needed."""
    wants_uncompressed: bool = False
    """A try gave a body whose compression could not be undone."""
    sent_as: str = ""
    """The job's URL with its secrets, if it has any."""
    challenged: bool = False
    digest_auth: DigestAuthMiddleware | None = None
    given_cookie: bytes | None = None
    """The Cookie header that the request came with, before the jar's were added."""

    @property
    def job_of_copy(self) -> Job | None:
        """None for a request that only serves the crawl."""
        return self.job if self.purpose is Purpose.COPY else None
