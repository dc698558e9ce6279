"""What a crawl can tell of one answer by itself: that it is a login form, cut short or the like."""

from __future__ import annotations

from sitecopy.config.options import Options
from sitecopy.crawl.classify import Result
from sitecopy.crawl.decoding import unpacked
from sitecopy.frontier.base import Job, Mark
from sitecopy.reading import appearance
from sitecopy.reading.appearance import Appearance
from sitecopy.site.scales import is_accepted
from sitecopy.site.transition import Failure, doubted
from sitecopy.store.gaps import Gap, GapKind
from sitecopy.store.records import Capture, Content, Edit, Head, Version
from sitecopy.util.text import shortened
from sitecopy.web import ftp_listing, limits, logins, media, overruns, urls, video_hosts
from sitecopy.web.access.credentials import Credentials
from sitecopy.web.documents import Document, Role


class AnswerChecks:
    """Judges the answers that have no good body to be weighed against, or are errors."""

    def __init__(
        self, options: Options, credentials: Credentials | None, *, replaces_files: bool
    ) -> None:
        self._options = options
        self._credentials = credentials
        self._replaces_files = replaces_files

    def may_save_error(self, earlier: Version | None) -> bool:
        """Not in place of a good file, even with `content_on_error`."""
        if not (earlier and earlier.capture and earlier.capture.head.status < 300):
            return True
        return not self._replaces_files or is_accepted(self._options, earlier.url)

    def lapse(self, job: Job, fresh: Result) -> Failure | None:
        """For a first answer. One who has logged in meets a login form only at its own address."""
        found, reply, credentials = fresh.found, fresh.reply, self._credentials
        if not (credentials and credentials.in_use and self._options.recursive):
            return None
        if not (reply and reply.body and found and found.parsed):
            return None
        if not found.parsed.document.may_be_login or found.content.size > appearance.LARGEST:
            return None
        if logins.is_account_url(job.asked_for) or job.asked_for == credentials.login_url:
            return None
        data = b"".join(unpacked(reply.body, found.content.coding))
        look = Appearance.of(data, reply.head.headers.content_type[1])
        if not look.is_login_form or is_accepted(self._options, job.url):
            return None
        return doubted(GapKind.LOGIN_WALL, "a login form: the login failed or has lapsed", "")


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


def many_tiles(job: Job, document: Document | None) -> Gap | None:
    if not (document and document.tiles_left):
        return None
    evidence = f"{document.tiles_left:,} of its {document.tiles:,} tiles are left out"
    remedy = f"max_tiles={document.tiles}" if document.tiles <= limits.TILES_AT_MOST else ""
    return Gap(GapKind.MANY_TILES, job.url, evidence, remedy, referrer=job.referrer)


def streamed(job: Job, document: Document | None) -> Gap | None:
    if not (document and document.stream):
        return None
    return Gap(GapKind.STREAM, job.url, f"it names {document.stream}", referrer=job.referrer)


def unplayable(job: Job, content: Content) -> Gap | None:
    if content.media_type != "video/mp2t" or not video_hosts.file_at(job.url):
        return None
    evidence = "it is saved as a stream that VLC plays and browsers do not; ffmpeg converts it"
    return Gap(GapKind.VIDEO, job.url, evidence, referrer=job.referrer)


def overrun(job: Job, head: Head) -> Gap | None:
    """For a body that may go on past its stated length."""
    evidence = overruns.evidence(head.headers)
    return Gap(GapKind.OVERRUN, job.url, evidence, "ignore_length=true") if evidence else None
