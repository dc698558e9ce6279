"""The session ids in a site's URLs. Each visit of an archive's crawler was given a new one."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

from sitecopy.web import tokens, urls
from sitecopy.web.tokens import TokenName

_FIELD = re.compile(r"(?<=[?&;])([\w.-]+)=([^?&;/]*)(?:[&;]|(?=\?)|$)")
_OF_A_PLATFORM = re.compile(tokens.any_name(TokenName.PLATFORM), re.IGNORECASE)
_ID = re.compile("[0-9a-zA-Z]{32}")
_SID = re.compile(rb"\bsid=[0-9a-z]{32}", re.IGNORECASE)
# ASP.NET puts it in a folder of its own: /(S(...))/page.aspx
_FOLDER = re.compile(r"/\((?:(?:[a-z]\(\w{24}\))+|\w{24})\)(?=/[^?]+\.aspx)", re.IGNORECASE)


def without_session(url: str) -> str:
    """Without a platform's session id, or a `sid` of the form that an archive's index drops."""
    if "=" not in url and "(" not in url:
        return url
    parts = urls.split(url)
    rest = parts.path + parts.query
    bare = _FIELD.sub(lambda field: "" if _is_session(field) else field[0], _FOLDER.sub("", rest))
    return url if bare == rest else parts.origin + bare.replace(";?", "?").rstrip("?&;")


def has_sid(text: bytes) -> bool:
    return _SID.search(text) is not None


class SidUse:
    """Whether a site's `sid` is a session id, or names a story or the like.

    A session shows in that one value is on several pages. Until it has, the values are kept
    apart: a page that is saved twice costs less than one that is lost.
    """

    def __init__(self) -> None:
        self.is_session = False
        self._first_page: dict[str, str] = {}
        """By value."""

    def note(self, url: str) -> None:
        """Any URL of the site, from the archive's list or from a page."""
        for value in () if self.is_session else _sids(url):
            page = without_session(url).partition("//")[2].removeprefix("www.")
            if self._first_page.setdefault(value, page) != page:
                self.is_session = True


def chosen_by_sid(links: Iterable[str]) -> list[str]:
    """Those of one page's links in which `sid` names something, whatever it does in the others.

    A visitor has one session, whose value is on more pages than any other. These have several
    other values for one page.
    """
    having: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for link in links:
        for value in _sids(link):
            having[value][without_session(link)] = link
    widest = sorted(having.values(), key=len, reverse=True)
    has_session = len(widest) > 1 and len(widest[0]) > len(widest[1])
    rivals: defaultdict[str, list[str]] = defaultdict(list)
    for pages in widest[has_session:]:
        for bare, link in pages.items():
            rivals[bare].append(link)
    return [link for each in rivals.values() if len(each) > 1 for link in each]


def _sids(url: str) -> list[str]:
    return [field[2] for field in _FIELD.finditer(url) if _is_sid(field)]


def _is_session(field: re.Match[str]) -> bool:
    if field[1].lower() == "cfid":  # ColdFusion's never comes alone
        return "cftoken=" in field.string.lower()
    return _is_sid(field) or bool(_OF_A_PLATFORM.match(field[1]))


def _is_sid(field: re.Match[str]) -> bool:
    return field[1].lower() == "sid" and bool(_ID.fullmatch(field[2]))
