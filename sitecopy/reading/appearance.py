"""What a reader sees of a page, and whether that is a login form or a notice in place of one."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sitecopy.links import charsets
from sitecopy.web import logins, verbs

if TYPE_CHECKING:
    import turbohtml

LARGEST = 2 << 20
"""Bytes. No form or notice is larger, so a larger page is not looked at."""

_SHORT = 1500
_BRIEF = 400
_BARE = 80
_NOTICES = {
    "a parked domain": r"domain(?: name)?(?: \S+)? (?:is |may be |might be )?(?:for sale|parked)"
    r"|domain(?: name)?(?: \S+)? (?:has |is )?expired|buy this domain|parked (?:domain|free)"
    r"|domain parking|(?:account|site) (?:has been |is )?suspended|steht zum verkauf"
    r"|domaine est [àa] vendre|dominio est[áa] (?:a la|en) venta",
    "a maintenance page": r"(?:down|closed|unavailable|offline) for (?:\w+ )?maintenance"
    r"|(?:under|undergoing|performing|scheduled) (?:\w+ )?maintenance|maintenance mode"
    r"|^(?:site )?maintenance$|(?:temporarily|service) unavailable|be (?:right back|back soon)"
    r"|wartungs(?:arbeiten|modus)|en maintenance|en mantenimiento",
    "an error page": r"(?:page|file|404)\W+(?:was )?not found|^not found\b|^(?:error )?404\b"
    r"|(?:could ?n[o']t|can ?n[o']t|can't) (?:be found|find th)|page does ?n[o']t exist"
    r"|internal server error|error establishing a database|^database error|bad gateway"
    r"|^(?:429 )?too many requests$|^rate limit exceeded$"
    r"|seite nicht gefunden|page introuvable|p[áa]gina no encontrada",
    "a server's default page": r"^welcome to nginx|apache2? \w+ default page|^it works!$"
    r"|default web ?site page|^iis windows",
}
_NOTICE = [(name, re.compile(words, re.IGNORECASE)) for name, words in _NOTICES.items()]


def notice_in(text: str) -> str:
    """What kind of notice these words announce, or ""."""
    return next((name for name, words in _NOTICE if words.search(text)), "")


@dataclass(frozen=True, slots=True)
class Appearance:
    """A page without its markup."""

    title: str
    heading: str
    text: str
    """All that is shown."""
    content: str
    """The same without the navigation and the login form."""
    passwords: int
    offers_login: bool
    """It has a form that is posted, or a link to a login's address."""
    offers_logout: bool
    shows_media: bool

    @classmethod
    def of(cls, page: bytes, charset: str = "") -> Appearance:
        import turbohtml  # most runs never get here

        tree = turbohtml.parse(charsets.decode(page, charset).string)
        title, heading = _text_of(tree.select("title")[:1]), _text_of(tree.select("h1")[:1])
        shows_media = bool(tree.select("img, svg, video, audio, iframe, frame, object, embed"))
        for unseen in tree.select("script, style, template, noscript, title"):
            unseen.extract()
        text, fields = _text_of([tree]), tree.select("input[type=password i]")
        actions = [each.attr("href") or each.attr("action") for each in tree.select("a, form")]
        offers_logout = any(verbs.is_logout(action) for action in actions if action)
        offers_login = bool(tree.select("form[method=post i]")) or any(
            logins.URL.search(action.lower()) for action in actions if action
        )
        # Some frameworks put a whole page into one form, which is then no mere login box.
        forms = [form for field in fields if (form := field.closest("form"))]
        boxes = [form for form in forms if len(_text_of([form])) < _BRIEF]
        for frame in [*boxes, *tree.select("nav, header, footer, aside, [role=navigation]")]:
            frame.extract()
        return cls(
            title,
            heading,
            text,
            _text_of([tree]),
            len(fields),
            offers_login,
            offers_logout,
            shows_media,
        )

    @property
    def is_short(self) -> bool:
        return len(self.content) < _BRIEF

    @property
    def is_bare(self) -> bool:
        return len(self.content) < _BARE and not self.shows_media

    @property
    def is_login_form(self) -> bool:
        """True of a page that is there for logging in, and not of one with a login box."""
        if self.passwords > 1 or self.offers_logout or len(self.content) > _SHORT:
            return False
        if not self.passwords:
            return self.offers_login and self.is_short and bool(logins.TITLE.search(self.title))
        is_announced = any(map(logins.HEADING.search, (self.title, self.heading)))
        return is_announced or self.is_bare

    @property
    def notice(self) -> str:
        """What kind of notice the page is, or "" if it has more to say than one."""
        if len(self.content) > _SHORT:
            return ""
        announced = notice_in(self.title) or notice_in(self.heading)
        return announced or (notice_in(self.content) if self.is_short else "")


def _text_of(nodes: list[turbohtml.Element] | list[turbohtml.Document]) -> str:
    return " ".join(" ".join(text for node in nodes for text in node.stripped_strings).split())
