"""Tells a cookie that changes how a site looks, such as its language, from one that lets us in."""

from __future__ import annotations

import re
from enum import Enum, auto
from urllib.parse import unquote

from sitecopy.web import urls

_PASS = re.compile(
    r"sess|sid\b|auth|token|log(?:ged)?_?in|[cx]srf|consent|agree|accept|terms|disclaim|gdpr"
    r"|verif|adult|over_?\d|(?<![a-z])age|access|clearance"
)
_PREFERENCE = re.compile(r"lang|locale|culture|i18n|currency|country|theme|skin|mobile")
_CHOICE = re.compile(r"(?!(?:yes|true|ok|on)\Z)[a-z][\w-]{1,15}")


class Leads(Enum):
    """Where the answer to a link takes the reader."""

    NOWHERE = auto()
    """It is no redirect."""
    BACK = auto()
    """To a page that can be had without this link."""
    ONWARD = auto()
    """To a place that may be open only to those who come this way."""


def is_switch(set_cookie: str, url: str, leads: Leads, sent: str) -> bool:
    """Whether the answer to a link to `url` sets a preference. `sent` is our Cookie header."""
    name, _, value = set_cookie.partition(";")[0].lower().partition("=")
    name, value = name.strip(), value.strip(' "')
    if _PASS.search(name):
        return False
    if leads is Leads.BACK:
        return True
    if leads is Leads.ONWARD and f"; {name}=" not in f"; {sent.lower()}":
        return False
    parts = urls.split(url)
    words = re.split(r"[/?&=;]", unquote(parts.path + parts.query).lower())
    return bool(_PREFERENCE.search(name) or (_CHOICE.fullmatch(value) and value in words))
