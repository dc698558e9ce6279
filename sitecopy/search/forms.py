"""What kinds of form a page has. scripts/kinds.js tells them apart in the same way."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import TYPE_CHECKING

from sitecopy.links import charsets
from sitecopy.links.html.tokens import has_forms
from sitecopy.web import urls

if TYPE_CHECKING:
    import turbohtml

RULES = {
    "typed": "input:is(:not([type]), [type=''], [type=text i], [type=search i])",
    "personal": "textarea, input:is([type=password i], [type=email i], [type=file i])",
    "marked": "[role=search], search",
    "name": r"^(?:q|s|query|keys|keywords?|terms?)$|(?<!re)search|suche|recherche|busca|zoek",
    "siteField": r"^(?:(?:as_)?sitesearch|sites|domains|cx)$",
}
"""Selectors and patterns, which the browser's script is given too."""

_FORM = re.compile(rb"<form[\s>].*?(?:</form|\Z)", re.IGNORECASE | re.DOTALL)
_SUBMIT_BUTTON = "[type=submit i], [type=image i], button:not([type])"
_SEARCH_NAME = re.compile(RULES["name"], re.IGNORECASE)
_SITE_FIELD = re.compile(RULES["siteField"])


class FormKind(StrEnum):
    SEARCH = "search"
    """A box for searching this site."""
    GET = "get"
    """It leads to an address, which may have been saved."""
    OTHER = "other"
    """It sends something to a server."""


@dataclass(frozen=True, slots=True)
class Form:
    kind: FormKind
    action: str
    """Where it is sent, without a query."""
    expects_server: bool
    """False with no action, method or button, as is usual when a script handles it."""
    is_posted: bool
    fields: tuple[str, ...]
    """The names of those that the reader fills in."""
    choices: tuple[tuple[str, str], ...]
    """The value and label of each option, if its only field is a select."""


def forms_of(page: bytes, url: str, charset: str = "", base: str = "") -> list[Form]:
    """Those that are sent to a web address. `base` is the URL of the page's base element."""
    if not has_forms(page):
        return []
    decoded = charsets.decode(page, charset)
    found = []
    for markup in _FORM.findall(decoded.text):
        form = _parse(markup)
        if form is None or form.matches("[method=dialog i]"):
            continue
        written = (form.attr("action") or "").partition("#")[0].strip()
        action = urls.resolve(written, base or url) if written else url
        if action and action.startswith("http"):
            is_own = urls.split(action).host == urls.split(url).host
            found.append(_describe(form, action.partition("?")[0], is_own=is_own))
    return found


@lru_cache(maxsize=16)
def _describe(form: turbohtml.Element, action: str, *, is_own: bool) -> Form:
    is_posted = (form.attr("method") or "").lower() == "post"
    has_action = bool((form.attr("action") or "").partition("#")[0].strip())
    controls = form.select("input:not([type=hidden i], [type=submit i]), select")
    names = tuple(filter(None, (control.attr("name") for control in controls)))
    is_menu = len(names) == 1 and not form.select_one("input:not([type=submit i])")
    options = form.select("option[value]") if is_menu else []
    return Form(
        kind=_kind(form, is_posted=is_posted, is_own=is_own),
        action=action,
        expects_server=has_action or is_posted or form.select_one(_SUBMIT_BUTTON) is not None,
        is_posted=is_posted,
        fields=names,
        choices=tuple((option.attr("value") or "", option.text) for option in options),
    )


@lru_cache(maxsize=16)
def _parse(markup: bytes) -> turbohtml.Element | None:
    """Only the form is parsed, and most pages repeat the forms of the one before."""
    import turbohtml

    return turbohtml.parse(markup.decode(errors="replace"), positions=False).select_one("form")


def _kind(form: turbohtml.Element, *, is_posted: bool, is_own: bool) -> FormKind:
    names = (field.attr("name") or "" for field in form.select("input"))
    if _has_search_field(form) and (is_own or any(map(_SITE_FIELD.search, names))):
        return FormKind.SEARCH
    return FormKind.OTHER if is_posted or form.select_one("[type=password i]") else FormKind.GET


def _has_search_field(form: turbohtml.Element) -> bool:
    typed = form.select(RULES["typed"])
    if len(typed) != 1 or form.select_one(RULES["personal"]):
        return False
    field = typed[0]
    if (field.attr("type") or "").lower() == "search" or field.closest(RULES["marked"]):
        return True
    labels = [field.attr("name"), field.attr("id"), *map(form.attr, ("id", "class"))]
    return any(_SEARCH_NAME.search(label) for label in labels if label)
