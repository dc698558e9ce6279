"""What each answer does to each thing that a copy may hold, with no store and no crawl."""

# ruff: noqa: E501 (a row of the table is one line)
from dataclasses import replace

import pytest

from sitecopy.config.options import Options
from sitecopy.errors import Exit
from sitecopy.site.loss import Loss
from sitecopy.site.refusal import Refusal
from sitecopy.site.transition import (
    Alias,
    Exists,
    Failure,
    Held,
    Redirect,
    Success,
    may_stand,
    transition,
)
from sitecopy.store.gaps import GapKind
from sitecopy.store.records import Capture, Content, Edit, Gone, Head, Outcome, Version, Visit
from sitecopy.web.headers import RawHeaders

URL, OTHER = "http://site.test/a", "http://site.test/b"


def capture(number, text, kind="text/html", status=200, **head):
    head = Head(status, RawHeaders([("Content-Type", kind)]), 1.0, **head)
    return Capture(number, URL, 1, head, Content(text, "", text, len(text), kind), None)


def holding(version):
    return Held(version, version)


def after(held, answer, status=200):
    return transition(held, answer, Visit(URL, 2, Outcome.NEW, status=status, validators="old"))


OLD, NEW, AGAIN = capture(1, "old"), capture(0, "new"), capture(0, "old")
MOVED, MOVED_AGAIN = capture(2, "", status=301), capture(0, "", status=301)
NOTHING, PAGE = Held(), holding(Version(URL, OLD))
HIDDEN = holding(Version(URL, OLD, shown=False))
MARKED, DELETED = (holding(Version(URL, OLD, gone=gone)) for gone in (Gone.MARKED, Gone.DELETED))
REDIRECTING = holding(Version(URL, OLD, MOVED, OTHER))
ERROR = Failure("no", Exit.SERVER)
GUESS = Failure("no", is_guess=True)


@pytest.mark.parametrize(
    ("held", "answer", "status", "outcome", "version"),
    [
        (NOTHING, Success(NEW), 200, "new", Version(URL, NEW)),
        (NOTHING, Success(NEW, is_shown=False), 200, "new", Version(URL, NEW, shown=False)),
        (NOTHING, Success(NEW, is_sitemap=True), 200, "checked", Version(URL, NEW)),
        (PAGE, Success(OLD), 304, "unchanged", Version(URL, OLD)),
        (PAGE, Success(AGAIN), 200, "unchanged", Version(URL, AGAIN)),
        (PAGE, Success(NEW), 200, "changed", Version(URL, NEW)),
        (PAGE, Success(as_text := capture(0, "old", "text/plain")), 200, "changed", Version(URL, as_text)),
        # A file that the folder has is not taken out of it by the way that it was reached.
        (PAGE, Success(OLD, is_shown=False), 304, "unchanged", Version(URL, OLD)),
        (PAGE, Success(OLD, same_as=OTHER), 304, "unchanged", Version(URL, OLD)),
        (HIDDEN, Success(OLD), 304, "unchanged", Version(URL, OLD)),
        (NOTHING, Success(NEW, same_as=OTHER), 200, "alias", Version(URL, NEW, None, OTHER, shown=False)),
        (MARKED, Success(OLD), 200, "new", Version(URL, OLD)),
        (DELETED, Success(OLD), 200, "new", Version(URL, OLD)),
        (REDIRECTING, Success(NEW), 200, "changed", Version(URL, NEW)),
        # A resumed run has recorded it already, and the outcome is still against the run before.
        (Held(Version(URL, OLD)), Success(OLD), 304, "new", Version(URL, OLD)),
        (Held(None, Version(OTHER, OLD)), Success(AGAIN), 200, "unchanged", Version(URL, AGAIN)),
        (NOTHING, Success(ours := capture(0, "x", edit=Edit.ADOPTED)), 200, "unchanged", Version(URL, ours)),
        (NOTHING, Success(NEW, fault=ERROR), 500, "failed", Version(URL, NEW)),
        (NOTHING, Redirect(OTHER, MOVED_AGAIN), 301, "redirect", Version(URL, None, MOVED_AGAIN, OTHER)),
        (NOTHING, Redirect(OTHER, is_shown=False), 301, "redirect", Version(URL, target=OTHER, shown=False)),
        (PAGE, Redirect(OTHER, MOVED_AGAIN), 301, "redirect", Version(URL, OLD, MOVED_AGAIN, OTHER)),
        (MARKED, Redirect(OTHER), 301, "redirect", Version(URL, OLD, target=OTHER)),
        (HIDDEN, Redirect(OTHER), 301, "redirect", Version(URL, OLD, target=OTHER, shown=False)),
        (REDIRECTING, Redirect(OTHER, MOVED_AGAIN), 301, "redirect", REDIRECTING.version),
        (REDIRECTING, Redirect(URL + "/", MOVED_AGAIN), 301, "redirect", Version(URL, OLD, MOVED_AGAIN, URL + "/")),
        (NOTHING, ERROR, 404, "failed", None),
        (NOTHING, GUESS, 404, "absent", None),
        (NOTHING, GUESS, 500, "absent", None),
        (PAGE, ERROR, 500, "failed", None),
        (PAGE, ERROR, None, "failed", None),
        (PAGE, GUESS, 500, "failed", None),
        (PAGE, ERROR, 404, "gone", MARKED.version),
        (PAGE, GUESS, 410, "gone", MARKED.version),
        (DELETED, ERROR, 404, "gone", DELETED.version),
        (PAGE, replace(ERROR, is_excused=True), 404, "absent", None),
        (PAGE, Refusal("level", "too deep"), None, "refused", None),
        (NOTHING, Refusal("traps", "", same_as=OTHER), None, "refused", Version(URL, target=OTHER, shown=False)),
        (PAGE, Alias(OTHER), None, "alias", Version(URL, OLD, target=OTHER)),
        (PAGE, Exists(), 200, "checked", None),
    ],
)  # fmt: skip
def test_the_outcome_and_the_version(held, answer, status, outcome, version):
    record = after(held, answer, status)
    assert (record.visit.outcome, record.version) == (outcome, version)


@pytest.mark.parametrize("held", [PAGE, HIDDEN, MARKED, DELETED, REDIRECTING])
@pytest.mark.parametrize("status", [None, 200, 301, 403, 404, 410, 500])
def test_only_a_body_takes_the_place_of_a_body(held, status):
    rejected = Failure("a login form", Exit.AUTH, "login-wall", capture=NEW)
    for answer in (
        ERROR,
        GUESS,
        rejected,
        Redirect(OTHER),
        Alias(OTHER),
        Exists(),
        Refusal("", ""),
    ):
        assert (after(held, answer, status).version or held.version).capture is OLD
    assert after(held, rejected, status).rejected is NEW


@pytest.mark.parametrize(
    ("failure", "status", "gap", "rule"),
    [
        (Failure("", Exit.NETWORK), None, "no-answer", ""),
        (Failure("", Exit.CERTIFICATE), None, "certificate", ""),
        (Failure("", Exit.FILE), 200, "not-written", ""),
        (Failure("", Exit.AUTH), 401, "unauthorised", ""),
        (Failure("", Exit.PROTOCOL), None, "failed", ""),
        (ERROR, 403, "forbidden", ""),
        (ERROR, 404, "broken-link", ""),
        (ERROR, 429, "busy", ""),
        (ERROR, 503, "busy", ""),
        (ERROR, 502, "server-error", ""),
        (Failure("", Exit.SERVER, "bot-check"), 403, "bot-check", ""),
        (Failure("", Exit.SERVER, "notice"), 200, "notice", "notice"),
        # The words of a message may come from the site.
        (Failure("418 blocked by a bot check", Exit.SERVER), 418, "failed", ""),
    ],
)
def test_the_kind_of_a_failure(failure, status, gap, rule):
    visit = after(NOTHING, failure, status).visit
    assert (visit.gap, visit.rule, visit.exit_code) == (gap, rule, failure.code)


@pytest.mark.parametrize(
    ("answer", "validators"),
    [
        (Success(NEW), ""),
        (Success(OLD), "old"),
        (Success(OLD, validators="new"), "new"),
        (ERROR, "old"),
    ],
)
def test_the_validators_to_send_next(answer, validators):
    assert after(PAGE, answer).visit.validators == validators


@pytest.mark.parametrize(
    ("held", "head", "options", "stands"),
    [
        (OLD, {"fetched": 2.0}, {}, True),
        (replace(OLD, url=OTHER), {}, {}, False),
        (capture(1, "old", status=500), {"status": 200}, {}, False),
        (OLD, {"edit": Edit.CHANGED}, {}, False),
        (OLD, {"headers": RawHeaders([("Content-Type", "text/html; charset=koi8-r")])}, {}, False),
        (OLD, {"fetched": 2.0}, {"save_headers": True}, False),
        (OLD, {}, {"save_headers": True}, True),
        (OLD, {"fetched": 2.0}, {"web_archive": "2020"}, False),
    ],
)
def test_when_the_held_capture_stands_for_an_equal_body(held, head, options, stands):
    assert may_stand(held, URL, replace(held.head, **head), Options(**options)) is stands


@pytest.mark.parametrize(
    ("loss", "fate"),
    [
        (None, "taken"),
        (Loss(800, 5, 10, 10), "waits"),
        (Loss(800, 5, 800, 800), "waits"),
        (Loss(800, 5, 900, 900, GapKind.LOGIN_WALL, is_evident=True), "login-wall"),
        (Loss(800, 5, 10, 10, is_final=True), "content-lost"),
        (Loss(800, 5, 400, 400, is_final=True), "taken"),
        (Loss(800, 5, 900, 9, is_final=True), "content-lost"),  # the rest came to other pages too
        (Loss(800, 5, 900, 900, GapKind.SAME_ANSWER, is_final=True), "same-answer"),
        (Loss(6, 2, 0, 0, is_final=True), "taken"),  # a counter, say
        (Loss(6, 0, 1, 1, is_final=True), "taken"),  # "Open until five" is now "Closed"
        (Loss(6, 0, 0, 0, is_final=True), "content-lost"),
    ],
)
@pytest.mark.parametrize("answer", [Success(NEW), Redirect(OTHER, MOVED_AGAIN)])
def test_an_answer_that_loses_most_of_the_content(answer, loss, fate):
    record = after(PAGE, replace(answer, loss=loss))
    assert ("waits" if record.waits else record.visit.gap or "taken") == fate
    is_doubted = fate not in ("waits", "taken")
    assert (record.version is None, record.rejected is answer.capture) == (is_doubted, is_doubted)
