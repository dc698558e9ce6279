"""What an answer does to what the copy holds: the one rule for a crawl, an import and a merge.

Nothing here reads or writes a store. A capture whose id is 0 is one that the store lacks.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sitecopy.config.options import Options
from sitecopy.errors import Exit
from sitecopy.site.loss import Loss
from sitecopy.site.refusal import Refusal
from sitecopy.store.bodies import Packed
from sitecopy.store.captures import Parsed
from sitecopy.store.gaps import DOUBTS, Gap, GapKind
from sitecopy.store.records import Capture, Edit, Gone, Head, Outcome, Version, Visit
from sitecopy.store.spool import Body
from sitecopy.web import statuses
from sitecopy.web.documents import Link

ACCEPT = "accept_changes=true"

_GAP_BY_CODE: dict[int, GapKind] = {
    Exit.FILE: GapKind.NOT_WRITTEN,
    Exit.NETWORK: GapKind.NO_ANSWER,
    Exit.CERTIFICATE: GapKind.CERTIFICATE,
    Exit.AUTH: GapKind.UNAUTHORISED,
}
_GAP_BY_STATUS = {
    403: GapKind.FORBIDDEN,
    **dict.fromkeys(statuses.GONE, GapKind.BROKEN_LINK),
    **dict.fromkeys((429, 503), GapKind.BUSY),
}


class Held(NamedTuple):
    """What the copy holds for a URL."""

    version: Version | None = None
    before: Version | None = None
    """The one that the previous run left, against which a body is new, changed or unchanged."""


@dataclass(frozen=True, slots=True)
class Failure:
    """No answer, an error, or an answer that is not fit to be taken."""

    detail: str
    code: Exit = Exit.OK
    gap: str = ""
    """The GapKind, where the exit code and the status do not tell that."""
    remedy: str = ""
    capture: Capture | None = None
    """The response, if it is to be kept in the history."""
    is_guess: bool = False
    """Nothing states that the URL exists, so this matters only if the copy holds a body for it."""
    is_excused: bool = False
    """It matters in no case."""


@dataclass(frozen=True, slots=True)
class Success:
    """A body: a new one, or the held one confirmed."""

    capture: Capture
    is_shown: bool = True
    same_as: str = ""
    """A URL of the copy that gives this very page."""
    validators: str | None = None
    """Those that came with a confirmation, if it was a whole response."""
    is_sitemap: bool = False
    fault: Failure | None = None
    """Why the URL counts as failed, although its body is taken."""
    loss: Loss | None = None


@dataclass(frozen=True, slots=True)
class Redirect:
    target: str
    capture: Capture | None = None
    is_shown: bool = True
    loss: Loss | None = None


@dataclass(frozen=True, slots=True)
class Alias:
    """The URL is another name for `target`, and is not asked for."""

    target: str


@dataclass(frozen=True, slots=True)
class Exists:
    """The URL answers, and no more was asked."""


Answer = Success | Redirect | Failure | Refusal | Alias | Exists


@dataclass(slots=True)
class Record:
    """All that one answer adds to the copy. `transition` gives the first five fields."""

    visit: Visit
    earlier: Version | None = None
    version: Version | None = None
    """None leaves what the copy holds as it is."""
    rejected: Capture | None = None
    """An error or a doubted answer, which goes into the history and not into the folder."""
    waits: bool = False
    """The version is only put aside, until the run's other answers show whether it may stand."""
    body: Body | None = None
    """That of the new capture, unless the store has it already."""
    packed: Packed | None = None
    parsed: Parsed | None = None
    parsed_packed: bytes = b""
    """Empty if the store has `parsed` already."""
    links: Sequence[Link] = ()
    gap: Gap | None = None
    former: Version | None = None
    """The page whose file this one takes, because the site has moved."""
    path: str | None = None
    """The URL's own file, once it is recorded."""

    @property
    def capture(self) -> Capture | None:
        """The body that this answer gave or confirmed."""
        has_body = self.visit.outcome not in (Outcome.REDIRECT, Outcome.GONE)
        return self.version.capture if self.version and has_body else None

    @property
    def nofollow(self) -> bool:
        return self.parsed is not None and self.parsed.document.nofollow


def transition(held: Held, answer: Answer, visit: Visit) -> Record:
    """The URL's next version and its outcome. `visit` says how and when the URL was met."""
    earlier = held.version
    match answer:
        case Success(loss=Loss() as loss) | Redirect(loss=Loss() as loss):
            if doubt := doubt_about(answer):
                return _failure(earlier, doubt, visit)
            record = transition(held, replace(answer, loss=None), visit)
            record.waits = not loss.is_final
            return record
        case Success():
            return _success(held, answer, visit)
        case Redirect(target=target):
            version = earlier or Version(visit.url, shown=False)
            known = version.redirect if version.target == target else None
            is_shown = version.shown or (version.capture is None and answer.is_shown)
            version = Version(
                visit.url, version.capture, known or answer.capture, target, shown=is_shown
            )
            return Record(replace(visit, outcome=Outcome.REDIRECT, detail=target), earlier, version)
        case Failure():
            return _failure(earlier, answer, visit)
        case Refusal(same_as=same_as):
            alias = Version(visit.url, target=same_as, shown=False) if same_as else None
            return Record(refused(visit, answer), earlier, alias)
        case Alias(target=target):
            visit = replace(visit, outcome=Outcome.ALIAS, detail=f"another name for {target}")
            return Record(visit, earlier, replace(earlier or Version(visit.url), target=target))
        case Exists():
            return Record(replace(visit, outcome=Outcome.CHECKED), earlier)


def doubt_about(answer: Success | Redirect) -> Failure | None:
    """An answer that loses most of what was there, and brings little, does not replace it."""
    loss = answer.loss
    if loss is None or not (loss.is_evident or loss.is_final) or loss.is_made_up_for:
        return None
    return replace(doubted(loss.kind, loss.evidence), capture=answer.capture)


def gap_for(loss: Loss | None, url: str, referrer: str = "") -> Gap | None:
    """For what scripts have fetched or shown, which has no version and cannot wait."""
    if loss is None or loss.is_made_up_for:
        return None
    return Gap(loss.kind, url, loss.evidence, ACCEPT, referrer=referrer)


def doubted(kind: GapKind, evidence: str, remedy: str = ACCEPT) -> Failure:
    """The failure of an answer that the server gave, and that the copy does not take."""
    return Failure(evidence, Exit.AUTH if kind is GapKind.LOGIN_WALL else Exit.SERVER, kind, remedy)


def may_stand(held: Capture, url: str, head: Head, options: Options) -> bool:
    """Whether the held capture can stand for a response with this head, given an equal body."""
    return held.url == url and (
        held.head == head
        or (
            held.head.status < 300
            and held.head.edit is head.edit
            and held.head.headers.content_type == head.headers.content_type
            and not options.save_headers  # they are a part of the file
            and not (options.web_archive and held.head.fetched != head.fetched)
        )
    )


def outcome_of(capture: Capture, before: Version | None) -> Outcome:
    """New, changed or unchanged, against what the previous run left."""
    if not (before and before.capture) or before.gone:
        return Outcome.UNCHANGED if capture.head.edit is Edit.ADOPTED else Outcome.NEW
    return Outcome.UNCHANGED if before.capture.content.is_like(capture.content) else Outcome.CHANGED


def failed(visit: Visit, failure: Failure) -> Visit:
    """The visit as a failure, with the kind of its gap."""
    status = visit.status or 0
    gap = failure.gap or _GAP_BY_CODE.get(failure.code) or _GAP_BY_STATUS.get(status)
    return replace(
        visit,
        outcome=Outcome.FAILED,
        gap=gap or (GapKind.SERVER_ERROR if status >= 500 else GapKind.FAILED),
        rule=gap if gap and gap in (*DOUBTS, GapKind.PARTLY_ARCHIVED) else "",
        detail=failure.detail,
        remedy=failure.remedy,
        exit_code=failure.code,
    )


def refused(visit: Visit, refusal: Refusal) -> Visit:
    rule, reason, remedy = refusal.rule, refusal.reason, refusal.remedy
    return replace(visit, outcome=Outcome.REFUSED, rule=rule, detail=reason, remedy=remedy)


def _success(held: Held, answer: Success, visit: Visit) -> Record:
    earlier, capture = held.version, answer.capture
    validators = "" if not capture.id else answer.validators
    if validators not in (None, visit.validators):
        visit = replace(visit, validators=validators or "")
    was_shown = bool(earlier and earlier.capture and earlier.shown)
    if answer.same_as and not was_shown:
        version = Version(visit.url, capture, target=answer.same_as, shown=False)
        visit = replace(visit, outcome=Outcome.ALIAS, detail=f"the same page as {answer.same_as}")
    else:
        version = Version(visit.url, capture, shown=was_shown or answer.is_shown)
        outcome = Outcome.CHECKED if answer.is_sitemap else outcome_of(capture, held.before)
        visit = visit if visit.outcome is outcome else replace(visit, outcome=outcome)
    return Record(failed(visit, answer.fault) if answer.fault else visit, earlier, version)


def _failure(earlier: Version | None, answer: Failure, visit: Visit) -> Record:
    """The copy keeps the body that it has, whatever the failure."""
    record = Record(failed(visit, answer), earlier, rejected=answer.capture)
    has_body = earlier is not None and earlier.capture is not None
    if answer.is_excused or (answer.is_guess and not has_body):
        record.visit = replace(record.visit, outcome=Outcome.ABSENT, exit_code=Exit.OK, gap="")
    elif earlier and has_body and visit.status in statuses.GONE:
        record.visit = replace(record.visit, outcome=Outcome.GONE, gap=GapKind.GONE)
        record.version = replace(earlier, gone=max(earlier.gone, Gone.MARKED))
    return record
