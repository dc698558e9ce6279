"""What link finding yields. Light to import: it needs no parser."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from sitecopy.web.plugins import Contents, Embed


class Role(IntEnum):
    """Why a document names a URL. The numbers are part of the store's format."""

    PAGE = 0
    """Somewhere to go: an anchor, a refresh, a feed entry, a sitemap's page."""
    FRAME = 1
    """A document shown inside this one."""
    ASSET = 2
    """Anything else that this document needs in order to display."""
    SITEMAP = 3
    """A list of a site's pages."""
    INERT = 4
    """Rewritten like any link but never requested, such as a form's action."""


class Link(NamedTuple):
    url: str
    """As `urls.resolve` gives it, without user name or password."""
    role: Role
    tag: str = ""
    """The HTML element, for follow_tags and ignore_tags; empty where those do not apply."""
    relative: bool = False
    """Written as `x` or `../x`, not as `/x`, `//host/x` or with a scheme."""
    guess: bool = False
    """Inferred, not stated: a failure to fetch it is no error."""
    scripted: bool = False
    """Found in JavaScript."""


class Anchor(NamedTuple):
    """All the links of one page to one URL."""

    url: str
    pattern: str
    sign: str
    """Why it seems to be an action, or ""."""
    is_repeated: bool = False
    """Other rows have a link with its label, as they do for a control and not for a title."""
    is_numbered: bool = False
    """Its label is a number alone, as that of a list's page is."""
    is_own_page: bool = False
    """Its label names the settings or the account."""
    is_logout: bool = False


@dataclass(frozen=True, slots=True)
class Document:
    """A body, parsed once: its links, and what rewriting needs in order not to parse again."""

    links: tuple[Link, ...]
    """Distinct, in the order of first appearance."""
    plan: bytes = b""
    """Where the links stand and what else must change on disk; only `links` reads it."""
    charset: str = "utf-8"
    title: str = ""
    base: str = ""
    """The URL of the base element, if there is one."""
    nofollow: bool = False
    """The robots meta tag says nofollow or none."""
    has_scripts: bool = False
    """An HTML page that runs any script, inline or external."""
    needs_origin: bool = False
    """Uses what a browser refuses on file://: modules, fetch, XHR or workers."""
    script_built: bool = False
    """An HTML page that seems to get its content from scripts."""
    may_draw: bool = True
    """False for a page whose own code names nothing that puts an image on a canvas."""
    may_be_login: bool = False
    """An HTML page that has a field for a password, or a login's title."""
    may_have_forms: bool = True
    """False for a page whose source has no form tag."""
    may_have_handlers: bool = True
    """False for a page that has no attribute such as onclick."""
    may_have_hints: bool = True
    """False for a page that has no link which has a browser connect ahead."""
    browser_sign: str = ""
    """Why its scripts seem to load what only a browser would find."""
    stream: str = ""
    """A recording that it names only by a protocol such as RTSP."""
    referrer_policy: str = ""
    """That of the meta element."""
    link_policies: dict[str, str] = field(default_factory=dict, hash=False)
    """By URL, the referrer policies that single elements state."""
    tiles: int = 0
    """How many the zoomable images that it describes have."""
    tiles_left: int = 0
    """Those of them that are past the limit, and not among its links."""
    transform: str = ""
    """The URL of the XSLT style sheet that a browser shows this XML through."""
    embeds: tuple[Embed, ...] = ()
    """The movies and applets that it plays."""
    contents: Contents | None = None
    """Those of a binary file, which has no `links` and no `plan`."""


class DocumentError(Exception):
    """A document is past a limit of docs/reference/gaps-and-limits.md, which the message names."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
