"""The words for each kind of gap. Backticks mark what is shown as code."""

from __future__ import annotations

from typing import NamedTuple

from sitecopy.store.gaps import GapKind as Kind


class Wording(NamedTuple):
    noun: str
    """What is counted. Empty for a gap of the whole run."""
    what: str
    advice: str = ""
    purpose: str = ""
    """What running again is good for, where a gap has no remedy of its own."""
    options: str = ""
    """What to run again with."""


_KEPT = "The copy keeps what it had."
_FILL_IN = "Import more files, or run `sitecopy update` on this folder if the site is still up."
_LOG_IN = (
    "Where a form and a password are not enough, use `sitecopy login`.",
    "To log in",
    "login_url=LOGIN_URL user=USER password=PASSWORD",
)
_AGAIN = "To try again"
_LATER = "When the site is mended"

ANOTHER_ARCHIVE = "Another web archive may have more."

AFTER_ERROR = "Mend the cause first."
"""For a run that the same command would only bring to the same end."""

WORDING = {
    Kind.ACTED: Wording(
        "link",
        "of a kind that seems to change the site",
        "One of that kind was followed, and no more: see what it did to the site.",
    ),
    Kind.STOPPED: Wording("", "the run did not reach its end", purpose="To go on"),
    Kind.SHARD: Wording(
        "", "this is one worker's shard", "Make the copy with `sitecopy merge OUT SHARD...`."
    ),
    Kind.DAMAGED_ARCHIVE: Wording(
        "", "an imported file is cut or damaged", "Import a whole copy of it, if there is one."
    ),
    Kind.PARTLY_ARCHIVED: Wording("URL", "not whole in the archive", _FILL_IN),
    Kind.NOT_ARCHIVED: Wording("URL", "missing from the archive", _FILL_IN),
    Kind.NOTHING_FETCHED: Wording("", "this run could fetch nothing", purpose=_AGAIN),
    Kind.LOGIN_WALL: Wording("URL", "gave a login form in place of the page", *_LOG_IN),
    Kind.NOTICE: Wording("URL", "gave a notice in place of the page", _KEPT, _LATER),
    Kind.EMPTY: Wording("URL", "gave an empty answer", _KEPT, _LATER),
    Kind.PAGE_FOR_FILE: Wording("URL", "gave a web page in place of the file", purpose=_LATER),
    Kind.SAME_ANSWER: Wording(
        "URL", "gave the same answer as others, in place of the content", _KEPT
    ),
    Kind.CONTENT_LOST: Wording(
        "URL", "gave an answer that lacks most of the content", _KEPT, _LATER
    ),
    Kind.UNDECIDED: Wording(
        "URL", "gave a very different answer, to be judged when the run ends", _KEPT, "To go on"
    ),
    Kind.SENT_AWAY: Wording("URL", "redirected to something other than the page", _KEPT, _LATER),
    Kind.NOT_WRITTEN: Wording(
        "URL", "could not be written", "Make room, or mend the permissions.", _AGAIN
    ),
    Kind.NO_ANSWER: Wording(
        "URL", "got no whole answer", "A larger `timeout` or more `tries` may help.", _AGAIN
    ),
    Kind.CERTIFICATE: Wording(
        "URL",
        "had a certificate that is not trusted",
        "",
        "To name its authority",
        "ca_certificate=FILE",
    ),
    Kind.UNAUTHORISED: Wording(
        "URL",
        "asked for a login",
        "`load_cookies` is another way.",
        "To log in",
        "user=USER password=PASSWORD",
    ),
    Kind.FORBIDDEN: Wording("URL", "forbidden", "", "If a login helps", "load_cookies=FILE"),
    Kind.BOT_CHECK: Wording("URL", "met a bot check", "The site's owner can let the crawl in."),
    Kind.BUSY: Wording("URL", "met a busy server", "", "To go more slowly", "connections=1 wait=1"),
    Kind.SERVER_ERROR: Wording("URL", "met an error on the server", purpose=_LATER),
    Kind.FAILED: Wording("URL", "failed", purpose=_AGAIN),
    Kind.ARCHIVE_LIST: Wording(
        "",
        "the web archive's list of the site could not be read in full",
        "Pages that nothing links to may be lacking.",
        _AGAIN,
    ),
    Kind.UNUSED_CREDENTIALS: Wording(
        "",
        "credentials were given and had no effect",
        "The copy shows what a stranger sees.",
        "If that is enough",
        "unset=login",
    ),
    Kind.LOGIN_NEEDED: Wording("URL", "behind a login", *_LOG_IN),
    Kind.ONE_PAGE: Wording("", "the copy has only one page"),
    Kind.SAVED_NOTICE: Wording("page", "saved as the notice that the site gave", purpose=_LATER),
    Kind.OVERRUN: Wording("URL", "sent more than the stated length, and may lack the end"),
    Kind.SITEMAP: Wording(
        "sitemap", "could not be read", "The pages listed there may be lacking.", _AGAIN
    ),
    Kind.LISTING: Wording(
        "FTP listing", "could not be read in full", "Give what it leaves out as start URLs."
    ),
    Kind.NOT_SEARCHED: Wording(
        "file", "saved, but not fully searched for links", "Give what is missing as start URLs."
    ),
    Kind.NO_BASE: Wording("", "the list of URLs has relative links, which were left out"),
    Kind.NEEDS_BROWSER: Wording("page", "seemingly built by scripts"),
    Kind.NOT_RENDERED: Wording("page", "saved without being rendered", purpose=_AGAIN),
    Kind.PARTLY_RENDERED: Wording("page", "rendered only in part"),
    Kind.FROZEN: Wording(
        "page", "frozen, with the scripts off", "`sitecopy serve` shows a page with its scripts."
    ),
    Kind.BLOCKED_REQUEST: Wording("request", "of rendered pages not sent"),
    Kind.NOT_OPENED: Wording("URL", "linked from patched pages and not opened"),
    Kind.HELD_BACK: Wording(
        "link",
        "held back, so as not to change the site",
        "Allow only those that you know to be safe.",
    ),
    Kind.LINKED_FILE: Wording("linked file", "outside the scope"),
    Kind.STREAM: Wording(
        "file",
        "saved without a recording that is only streamed",
        "A player such as VLC can record it.",
    ),
    Kind.VIDEO: Wording("hosted video", "not saved, or not in full", purpose=_AGAIN),
    Kind.ROBOTS: Wording("URL", "left out by robots.txt"),
    Kind.NOFOLLOW: Wording("URL", "left out by nofollow"),
    Kind.LOOP: Wording(
        "URL",
        "cut as part of a loop (traps)",
        "A loop that has no end will leave some, however many are fetched.",
    ),
    Kind.TOO_LARGE: Wording("URL", "left out by max_file_size"),
    Kind.MANY_TILES: Wording("zoomable image", "saved without the finest levels (max_tiles)"),
    Kind.PRIVATE_ADDRESS: Wording("URL", "left out by allow_private"),
    Kind.DROPPED: Wording("URL", "dropped by a middleware or a pipeline"),
    Kind.SKIPPED: Wording("URL", "skipped while the crawl ran", purpose=_AGAIN),
    Kind.SCRIPTS_NOT_RUN: Wording(
        "", "scripts were not run", "Only a browser can tell what they would bring."
    ),
    Kind.GONE: Wording("URL", "gone from the site, which still links there"),
    Kind.BROKEN_LINK: Wording(
        "URL",
        "not found on the site itself",
        "The site sends only an error there, which `content_on_error` would save.",
    ),
}
