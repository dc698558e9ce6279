"""Weighs an answer against the body that it would replace. `transition` draws the conclusion."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from urllib.parse import unquote

from sitecopy.config.options import Options
from sitecopy.reading import appearance, content
from sitecopy.reading.appearance import Appearance
from sitecopy.reading.content import Frame, Runs, Substance, less
from sitecopy.site.contents import SiteContents, is_read, substance_of
from sitecopy.site.looks import look_at
from sitecopy.site.loss import SLIGHT, Loss, all_lost, are_alike, differ, loss_between
from sitecopy.site.snapshot import Site
from sitecopy.store import patches, renderings
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.gaps import GapKind
from sitecopy.store.records import Capture, Gone, Version
from sitecopy.store.renderings import Rendering
from sitecopy.util.text import format_size
from sitecopy.web import media, urls

_PROVISIONAL = (202, 204)
_CODE = ("text/css", "text/javascript", "application/javascript", "application/x-javascript")
_WORDS_FOR_CODE = 60
"""Code is no content itself, and a new theme may have much less of it."""


def is_accepted(options: Options, url: str) -> bool:
    """Whether the user has said that whatever the URL gives now is to be taken."""
    parts = urls.split(url)
    names = unquote(url), unquote(parts.path + parts.query)
    wanted = (".*".join(map(re.escape, unquote(e).split("*"))) for e in options.accept_changes_at)
    return options.accept_changes or any(re.fullmatch(e, name) for e in wanted for name in names)


class Scales:
    """Gives the Loss that an answer would mean, or None if it would mean none."""

    def __init__(self, site: Site, *, is_on: bool) -> None:
        self._site = site
        self._store = site.store
        self._is_on = is_on
        self.is_by_hand = False
        """The answers are those that a person is shown."""
        self._suspects: set[str] = set()
        """The digests of the answers that have meant a loss."""

    @cached_property
    def before(self) -> SiteContents:
        return SiteContents(self._site)

    def at_stake(self, url: str, held: Version | None) -> Capture | None:
        """The held body, unless nothing would be lost with it."""
        if not (self._is_on and held and held.capture) or held.gone is Gone.DELETED:
            return None
        if held.capture.head.status >= 300 or (held.target and not held.shown):
            return None  # an error that `content_on_error` saved; an alias
        return None if is_accepted(self._site.run.options, url) else held.capture

    def of_redirect(self, url: str, held: Version | None) -> Loss | None:
        """All is lost, until the run's end shows what is at the redirect's end."""
        old = self.at_stake(url, held)
        is_own = old and old.url == url and held and not held.target
        return all_lost(GapKind.SENT_AWAY, is_evident=False) if is_own else None

    def of_body(
        self, held: Version | None, new: Capture, read: Callable[[], bytes] | None = None
    ) -> Loss | None:
        """As far as one answer tells. `read` gives its body, if the store lacks that."""
        old, digest = self.at_stake(new.url, held), new.content.digest
        if held is None and digest in self._suspects:  # it shares their fate
            return None if is_accepted(self._site.run.options, new.url) else Loss(0, 0, 0, 0)
        loss = self._weigh(old, new, read) if old and not old.content.is_like(new.content) else None
        if loss and old and loss.lost and self._is_patch_at_stake(old):
            loss = replace(loss, is_evident=True)  # however much a wall has to say
        if loss:
            self._suspects.add(digest)
        return loss

    def _is_patch_at_stake(self, old: Capture) -> bool:
        """Whether only a person has been shown this body, and a crawl now brings another."""
        return not self.is_by_hand and patches.has(self._store, old.url, old.run)

    def _weigh(self, old: Capture, new: Capture, read: Callable[[], bytes] | None) -> Loss | None:
        if loss := _by_head(old, new):
            return loss
        try:
            body = (
                (read or (lambda: self._store.bodies.read(new.content)))() if is_read(new) else b""
            )
        except DamagedBody:
            return None  # which the one who has brought it finds out
        frame = self.before.frame_around(old)
        now = substance_of(new, body)
        loss = self.between(old, new, now, frame)
        if loss is None and self.front_page_for(old, frame.outside(now.runs)):
            return Loss(0, 0, 0, 0)  # that may have the text, but only as a list has
        is_page = new.content.media_type in media.HTML and len(body) <= appearance.LARGEST
        if loss and is_page and body:
            look = Appearance.of(body, new.head.headers.content_type[1])
            return self.with_sign(loss, look)
        return loss

    def between(
        self, old: Capture, new: Capture, now: Substance, after: Frame, moved: Runs | None = None
    ) -> Loss | None:
        """`now` is the content of `new`, and `moved` that of the pages which it leads on to."""
        try:
            then = self.before.of(old)
        except DamagedBody:
            # The folder may have all that is left of it, so only a sign can speak against the new.
            return Loss(1, 0, now.runs.total(), now.runs.total())
        had, has = (then.with_code(), now.with_code()) if then.is_bare else (then.runs, now.runs)
        has = has | self._rendered(new) if now.is_bare else has
        before = self.before.frame_around(old)
        loss = loss_between(had, has | (moved & had) if moved else has, before, after)
        if loss is None or self._is_stopgap(old):
            return None
        if old.content.media_type in _CODE:
            loss = replace(loss, lost=min(loss.lost, _WORDS_FOR_CODE))
        was = _described(old, then, before.outside(less(had, has)) or had)
        came = _described(new, now, after.outside(less(has, had)) or less(has, had))
        kind = loss.kind if has or had.total() <= SLIGHT else GapKind.EMPTY
        return replace(loss, kind=kind, evidence=self._both(was, came))

    def front_page_for(self, old: Capture, came: Runs) -> str | None:
        """The start page's URL, if that page has come in place of another."""
        front = next(filter(None, map(self._site.final, self._site.run.options.start[:1])), None)
        if front is None or front.url == old.url or not came:
            return None
        shown = self.before.own(front)
        return front.url if are_alike(came, shown) and differ(self.before.own(old), shown) else None

    def of_rendering(self, page: Capture, old: Rendering, new: Rendering) -> Loss | None:
        """For a page whose bytes are as they were, and whose scripts now show something else."""
        if not (old.seen and new.seen and self.at_stake(page.url, Version(page.url, page))):
            return None
        then, now = content.of_text(old.seen.text), content.of_text(new.seen.text)
        frame = self.before.frame_around(page)
        if loss := loss_between(then.runs, now.runs, frame, frame):
            was = _described(page, then, less(then.runs, now.runs))
            came = _described(page, now, less(now.runs, then.runs))
            return replace(loss, evidence=f"in the browser {self._both(was, came)}")
        return None

    def _both(self, was: str, came: str) -> str:
        return self._store.secrets.scrub_text(f"it had {was}; now {came}")

    def with_sign(self, loss: Loss, look: Appearance) -> Loss:
        """A page's words may add suspicion, once most of the old content is gone."""
        if look.is_login_form:
            kind, what = GapKind.LOGIN_WALL, "a login form"
        elif look.notice:
            kind, what = GapKind.NOTICE, f"it looks like {look.notice}"
        else:
            return loss
        evidence = f"{what}: {loss.evidence}" if loss.evidence else what
        return replace(loss, kind=kind, evidence=evidence, is_evident=True)

    def _is_stopgap(self, capture: Capture) -> bool:
        """Whether the copy holds a mere notice or form, for want of anything better."""
        look = look_at(self._store, capture)
        return look is not None and look.is_short and bool(look.notice or look.is_login_form)

    def _rendered(self, capture: Capture) -> Runs:
        """What a browser has seen in a page."""
        rendering = renderings.get(self._store, capture, self._site.run.id) if capture.id else None
        return content.of_text(rendering.seen.text).runs if rendering and rendering.seen else Runs()


def _by_head(old: Capture, new: Capture) -> Loss | None:
    """Of an answer that is no version of the held body at all."""
    was, now, status = old.content, new.content, new.head.status
    if was.size and (not now.size or status in _PROVISIONAL):
        kind, came = GapKind.EMPTY, f"an empty or provisional answer ({status})"
    elif now.media_type in media.HTML and not _may_be_page(old):
        kind, came = GapKind.PAGE_FOR_FILE, now.media_type
    else:
        return None
    evidence = f"it had {format_size(was.size)} of {was.media_type}; now {came}"
    return all_lost(kind, evidence)


def _may_be_page(capture: Capture) -> bool:
    """A page that was sent as plain text may become a proper one."""
    kind, named = capture.content.media_type, media.from_name(urls.split(capture.url).file)
    return kind in media.HTML or (kind == "text/plain" and named in (*media.HTML, media.BINARY, ""))


def _described(capture: Capture, found: Substance, runs: Runs) -> str:
    if not is_read(capture):
        return f"{format_size(capture.content.size)} of {capture.content.media_type}"
    if excerpt := found.excerpt(runs):
        return f'"{excerpt}"'
    return "files or links, and no text of its own" if runs else "nothing of its own"
