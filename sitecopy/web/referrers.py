"""What a request may say about the page that led to it (W3C, "Referrer Policy")."""

from __future__ import annotations

from typing import Final

from sitecopy.web import urls

_LONGEST = 4096


class Tell:
    """How a policy differs from the browsers' default. The bits travel in a job's marks."""

    NOTHING_AT_HOME: Final = 1 << 8
    NO_PATH_AT_HOME: Final = 1 << 9
    NOTHING_ABROAD: Final = 1 << 10
    PATH_ABROAD: Final = 1 << 11
    DESPITE_DOWNGRADE: Final = 1 << 12


POLICIES = {
    "strict-origin-when-cross-origin": 0,
    "no-referrer": Tell.NOTHING_AT_HOME | Tell.NO_PATH_AT_HOME | Tell.NOTHING_ABROAD,
    "same-origin": Tell.NOTHING_ABROAD,
    "strict-origin": Tell.NO_PATH_AT_HOME,
    "origin": Tell.NO_PATH_AT_HOME | Tell.DESPITE_DOWNGRADE,
    "origin-when-cross-origin": Tell.DESPITE_DOWNGRADE,
    "no-referrer-when-downgrade": Tell.PATH_ABROAD,
    "unsafe-url": Tell.PATH_ABROAD | Tell.DESPITE_DOWNGRADE,
}
_LEGACY = {
    "never": "no-referrer",
    "always": "unsafe-url",
    "default": "strict-origin-when-cross-origin",
    "origin-when-crossorigin": "origin-when-cross-origin",
}


def policy_in_header(values: list[str]) -> str:
    """The last one that is known; empty if none is."""
    words = [word.strip().lower() for value in values for word in value.split(",")]
    return next((word for word in reversed(words) if word in POLICIES), "")


def policy_in_meta(content: str) -> str:
    return content if content in POLICIES else _LEGACY.get(content, "")


def referer(page: str, url: urls.Parts, tell: int) -> str:
    """The Referer header for a request that `page` makes; empty for none."""
    source = urls.split(page)
    if source.origin == url.origin:
        is_silent, has_path = bool(tell & Tell.NOTHING_AT_HOME), not tell & Tell.NO_PATH_AT_HOME
    else:
        is_silent, has_path = bool(tell & Tell.NOTHING_ABROAD), bool(tell & Tell.PATH_ABROAD)
    is_downgrade = (source.scheme, url.scheme) == ("https", "http")
    if is_silent or (is_downgrade and not tell & Tell.DESPITE_DOWNGRADE):
        return ""
    return page if has_path and len(page) <= _LONGEST else source.origin + "/"
