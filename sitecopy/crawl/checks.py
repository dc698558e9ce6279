"""Sets a fresh answer against what the copy holds, before it may take that place."""

from __future__ import annotations

from sitecopy.crawl.classify import Result
from sitecopy.crawl.decoding import unpacked
from sitecopy.frontier.base import Job, Mark
from sitecopy.reading import appearance
from sitecopy.reading.appearance import Appearance
from sitecopy.site import doubts
from sitecopy.site.doubts import PageLook
from sitecopy.site.looks import page_of
from sitecopy.site.snapshot import Site
from sitecopy.site.transition import Failure
from sitecopy.store import captures
from sitecopy.store.gaps import Gap, GapKind
from sitecopy.store.records import Capture, Content, Edit, Head, Version
from sitecopy.util.text import shortened
from sitecopy.web import ftp_listing, logins, media, overruns, urls
from sitecopy.web.access.credentials import Credentials
from sitecopy.web.documents import Document, Link, Role

_PROVISIONAL = (202, 204)


class AnswerChecks:
    """Judges one answer at a time. `site.review` judges them together, when the run ends."""

    def __init__(
        self, site: Site, credentials: Credentials | None, *, replaces_files: bool
    ) -> None:
        self._store = site.store
        self._options = options = site.run.options
        self._credentials = credentials
        self._guards_held = replaces_files and not options.accept_changes

    def may_save_error(self, earlier: Version | None) -> bool:
        """Not in place of a good file, even with `content_on_error`."""
        held = earlier.capture if earlier else None
        return not (self._guards_held and held and held.head.status < 300)

    def doubt(self, job: Job, fresh: Result, held: Capture | None) -> Failure | None:
        if held and held.head.status >= 300:
            return None
        if held and self._guards_held and job.role is not Role.SITEMAP:
            return _doubt_about_file(job, fresh, held.content) or self._about_page(job, fresh, held)
        return None if held else self._lapse(job, fresh)

    def lost_links(self, job: Job, document: Document, held: Capture) -> tuple[Link, ...]:
        """The old links, as guesses, of a page that seems to have become another one."""
        old = captures.document(self._store, held) if self._guards_held else None
        if old is None or held.content.media_type not in media.HTML:
            return ()
        if old.title == document.title and not job.is_start:
            return ()
        had = doubts.places(held.url, old)
        kept = had & doubts.places(job.url, document)
        if len(had) < doubts.FEW_LINKS or 4 * len(kept) >= len(had):
            return ()
        return tuple(link._replace(guess=True) for link in old.links if link.role is Role.PAGE)

    def _about_page(self, job: Job, fresh: Result, held: Capture) -> Failure | None:
        new = _page(job.url, fresh)
        if new is None or not doubts.may_be_doubted(new):
            return None
        # What is too large to look at, or damaged, was no form or notice.
        old = page_of(self._store, held) or PageLook(
            held.url, Document(()), Appearance.of(b"<img>")
        )
        return doubts.doubt_about(new, old, renders=self._options.render != "off")

    def _lapse(self, job: Job, fresh: Result) -> Failure | None:
        """One who has logged in meets a login form only at its own address."""
        parsed, credentials = fresh.found and fresh.found.parsed, self._credentials
        if not (credentials and credentials.in_use and parsed and parsed.document.may_be_login):
            return None
        if logins.is_account_url(job.asked_for) or job.asked_for == credentials.login_url:
            return None
        page = _page(job.url, fresh) if self._options.recursive else None
        if page is None or not page.look.is_login_form or self._options.accept_changes:
            return None
        return doubts.doubt(
            GapKind.LOGIN_WALL, "a login form: the login failed or has lapsed", remedy=""
        )


def page_for_file(job: Job, content: Content) -> Gap | None:
    """For a first answer, which has nothing to replace: a page where an image or such is due."""
    if job.role is not Role.ASSET or content.media_type not in media.HTML or job.marks & Mark.GUESS:
        return None
    due = media.from_name(urls.split(job.asked_for).file)
    if due.startswith(("image/", "font/", "audio/", "video/", "text/css", "text/javascript")):
        evidence = f"{content.media_type} where {due} is needed"
        return Gap(GapKind.PAGE_FOR_FILE, job.url, evidence, referrer=job.referrer)
    return None


def unarchived_code(job: Job) -> Gap | None:
    """For a guess that an archive lacks. Unlike a server's 404, that does not show it was wrong."""
    is_code = media.from_name(urls.split(job.url).file) in ("text/css", "text/javascript")
    if not (is_code and job.marks & Mark.GUESS):
        return None
    evidence = f"a script may load it (named in {shortened(job.referrer)})"
    return Gap(GapKind.NOT_ARCHIVED, job.url, evidence, referrer=job.referrer)


def only_beginning(capture: Capture) -> Gap | None:
    if capture.head.edit is not Edit.CUT:
        return None
    return Gap(GapKind.PARTLY_ARCHIVED, capture.url, "the archive has only its beginning")


def unread_listing(capture: Capture) -> Gap | None:
    note = capture.head.headers.get(ftp_listing.UNREAD_HEADER)
    is_ours = capture.url.startswith("ftp")  # a web server could send any header
    return Gap(GapKind.LISTING, capture.url, note) if note and is_ours else None


def overrun(job: Job, head: Head) -> Gap | None:
    """For a body that may go on past its stated length."""
    evidence = overruns.evidence(head.headers)
    return Gap(GapKind.OVERRUN, job.url, evidence, "ignore_length=true") if evidence else None


def _doubt_about_file(job: Job, fresh: Result, held: Content) -> Failure | None:
    assert fresh.found and fresh.reply
    content, status = fresh.found.content, fresh.reply.head.status
    if held.size and (not content.size or status in _PROVISIONAL):
        return doubts.doubt(GapKind.EMPTY, f"an empty or provisional answer ({status})")
    if content.media_type not in media.HTML or held.media_type in media.HTML:
        return None
    # A page that was sent under the wrong type, or as plain text, may become a proper one.
    has_no_type = media.from_name(urls.split(job.url).file) in (*media.HTML, media.BINARY, "")
    if has_no_type and held.media_type == "text/plain" and job.role is not Role.ASSET:
        return None
    return doubts.doubt(
        GapKind.PAGE_FOR_FILE, f"{content.media_type} in place of {held.media_type}"
    )


def _page(url: str, fresh: Result) -> PageLook | None:
    assert fresh.found and fresh.reply
    content, parsed, reply = fresh.found.content, fresh.found.parsed, fresh.reply
    is_page = content.media_type in media.HTML and content.size <= appearance.LARGEST
    if not (is_page and parsed and reply.body):
        return None
    data = b"".join(unpacked(reply.body, content.coding))
    return PageLook(url, parsed.document, Appearance.of(data, reply.head.headers.content_type[1]))
