"""What a frontier holds and promises, wherever it is kept."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Final, Protocol

from sitecopy.web import urls
from sitecopy.web.documents import Role


class Mark:
    """Bits that each say what not to do with a URL. Met twice, it keeps those that both have."""

    NOT_A_PAGE: Final = 1
    """If it turns out to be HTML, do not follow its links."""
    NO_LINKS: Final = 2
    GUESS: Final = 4
    """Failing to fetch it is no error."""
    HIDDEN: Final = 8
    """Give it no file."""
    NOT_A_START: Final = 16
    NO_PAGES: Final = 32
    """Follow only its requisites."""
    REFUSED: Final = 64
    """The filter chain has refused every link to it so far."""
    ONLY_A_FILE: Final = 128
    """If it turns out to be HTML, do not save it."""
    # The next bits are `web.referrers.Tell` and `web.accept.Hint`.
    UNPROVEN: Final = 1 << 15
    """Fetch it only if its host or directory turns out to be a spelling of a start URL's."""
    STRAY: Final = 1 << 16
    """Only pages that brought nothing new link to it."""
    TANGLED: Final = 1 << 17
    """It is another view of such a page."""
    LABEL_TRIED: Final = 1 << 18
    """An earlier link of its pattern said the same."""
    NAMES_TRIED: Final = 1 << 19
    """An earlier one had the same parameters."""

    RANK: Final = 20
    """The bits from this one up are a number, and the jobs with the least go first."""

    MATTERS: Final = NOT_A_PAGE | NO_LINKS | HIDDEN | NO_PAGES | REFUSED | ONLY_A_FILE | UNPROVEN
    """Losing one of these changes what is done with a body that has been fetched already."""


@dataclass(frozen=True, slots=True)
class Job:
    url: str
    depth: int = 0
    role: Role = Role.PAGE
    marks: int = 0
    referrer: str = ""
    chain: tuple[str, ...] = ()
    """The URLs that redirected here, in order."""

    @property
    def host(self) -> str:
        return urls.authority_of(self.url)

    @property
    def asked_for(self) -> str:
        """The URL before any redirect."""
        return self.chain[0] if self.chain else self.url

    @property
    def is_start(self) -> bool:
        """A start URL, or where one redirects."""
        return not self.marks & Mark.NOT_A_START


class Memo(Protocol):
    """Notes that last as long as the run. A missing key reads as ""."""

    def get(self, key: str) -> str: ...

    def get_cached(self, key: str) -> str:
        """For what every page asks. It may miss what others wrote after the last job was leased."""

    def set(self, key: str, value: str) -> None: ...


class Frontier(Protocol):
    """Hands out each URL once, by rank and then depth within a host, until it is acknowledged."""

    memo: Memo
    """Shared by all who work on this run."""

    def offer(self, jobs: Sequence[Job]) -> None:
        """Queue new URLs. A known one takes the lesser depth and the common marks.

        If that lets more of its links be followed, it is handed out once more.
        """

    def repeat(self, job: Job) -> None:
        """Queue a URL even if it is done: a redirect has led back to it."""

    def lease(self, has_room: Callable[[str], bool]) -> Job | None:
        """The next job of a host that `has_room`, taking the hosts in turn."""

    def claim(self, job: Job) -> Job:
        """Lease this URL now, ahead of the queue."""

    def ack(self, job: Job) -> None:
        """The job's body and links are in the store's open transaction."""

    def committed(self) -> None:
        """That transaction is now durable."""

    def queued(self) -> int:
        """About how many jobs wait."""

    def has_work(self) -> bool:
        """Whether any job waits, or is leased by another worker."""

    def close(self, *, finished: bool) -> None: ...
