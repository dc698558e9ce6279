"""What a gap is, and the table of those that nothing else in the store shows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from sitecopy.errors import Exit
from sitecopy.store.catalog import Store


class GapKind(StrEnum):
    """The causes, gravest first. The values are in the store's format and in JSON output."""

    ACTED = "acted"
    STOPPED = "stopped"
    SHARD = "shard"
    DAMAGED_ARCHIVE = "damaged-archive"

    LOGIN_WALL = "login-wall"
    NOTICE = "notice"
    EMPTY = "empty"
    PAGE_FOR_FILE = "page-for-file"
    SAME_ANSWER = "same-answer"
    CONTENT_LOST = "content-lost"
    SENT_AWAY = "sent-away"
    UNDECIDED = "undecided"
    NOTHING_FETCHED = "nothing-fetched"
    NOT_WRITTEN = "not-written"
    NO_ANSWER = "no-answer"
    CERTIFICATE = "certificate"
    UNAUTHORISED = "unauthorised"
    FORBIDDEN = "forbidden"
    BOT_CHECK = "bot-check"
    BUSY = "busy"
    SERVER_ERROR = "server-error"
    FAILED = "failed"

    PARTLY_ARCHIVED = "partly-archived"
    NOT_ARCHIVED = "not-archived"
    ARCHIVE_LIST = "archive-list"
    UNUSED_CREDENTIALS = "unused-credentials"
    LOGIN_NEEDED = "login-needed"
    ONE_PAGE = "one-page"
    SAVED_NOTICE = "saved-notice"
    OVERRUN = "overrun"
    SITEMAP = "sitemap"
    LISTING = "listing"
    NOT_SEARCHED = "not-searched"
    NO_BASE = "no-base"
    NEEDS_BROWSER = "needs-browser"
    NOT_RENDERED = "not-rendered"
    PARTLY_RENDERED = "partly-rendered"
    FROZEN = "frozen"
    BLOCKED_REQUEST = "blocked-request"

    NOT_OPENED = "not-opened"
    HELD_BACK = "held-back"
    LINKED_FILE = "linked-file"
    STREAM = "stream"
    VIDEO = "video"
    ROBOTS = "robots"
    NOFOLLOW = "nofollow"
    LOOP = "loop"
    TOO_LARGE = "too-large"
    MANY_TILES = "many-tiles"
    PRIVATE_ADDRESS = "private-address"
    DROPPED = "dropped"
    SKIPPED = "skipped"

    SCRIPTS_NOT_RUN = "scripts-not-run"

    GONE = "gone"
    BROKEN_LINK = "broken-link"


DOUBTS = (
    GapKind.LOGIN_WALL,
    GapKind.NOTICE,
    GapKind.EMPTY,
    GapKind.PAGE_FOR_FILE,
    GapKind.SAME_ANSWER,
    GapKind.CONTENT_LOST,
    GapKind.SENT_AWAY,
)
"""The server gave an answer, and the copy did not take it. The URL's visit has one as its rule."""

SKIPPED, EXCLUDED = "skipped", "exclude_patterns"
"""The rules of the visits that `sitecopy steer` has refused. The second is also an option."""


@dataclass(frozen=True, slots=True)
class Gap:
    """One thing that a copy lacks, or holds in a lesser form."""

    kind: GapKind
    url: str
    evidence: str
    remedy: str = ""
    """The option that closes it, as a user would type it. Empty if none does."""
    code: Exit = Exit.OK
    advice: str = ""
    """What to do, where the advice for its kind does not fit. Like `code`, it is not stored."""
    referrer: str = ""
    """The page that links to the URL, or loads it."""


def add(store: Store, run: int, gaps: Iterable[Gap]) -> None:
    for gap in gaps:
        url, referrer = store.url_id(gap.url), store.url_id_or_none(gap.referrer)
        row = (run, url, gap.kind, gap.evidence, gap.remedy, referrer)
        store.db.execute("INSERT OR REPLACE INTO gaps VALUES (?, ?, ?, ?, ?, ?)", row)


def of_run(store: Store, run: int) -> Iterator[Gap]:
    rows = store.db.execute(
        "SELECT kind, u.url, evidence, remedy, coalesce(r.url, '') FROM gaps g "
        "JOIN urls u ON u.id = g.url LEFT JOIN urls r ON r.id = g.referrer "
        "WHERE run = ? ORDER BY g.url",
        (run,),
    )
    return (
        Gap(GapKind(kind), url, evidence, remedy, referrer=referrer)
        for kind, url, evidence, remedy, referrer in rows
    )
