"""A Playwright storage state: the cookies and local storage of a browser that has logged in."""

from __future__ import annotations

import json
import re
from typing import Any

from sitecopy.config import userfiles
from sitecopy.errors import Exit, SitecopyError
from sitecopy.web.access.cookies import Cookies

_LATEST_EXPIRY = 253_402_300_799  # the end of the year 9999; Playwright refuses a later one
_NOT_IN_A_COOKIE = re.compile("[\x00-\x1f\x7f\ud800-\udfff;]")


class _Invalid(Exception):
    """Says what is wrong without quoting the file, which holds secrets."""


def load_storage_state(path: str, jar: Cookies) -> dict[str, Any] | None:
    """Gives the state for the browser, and puts its cookies into the crawl's jar."""
    if not path:
        return None
    try:
        state = _parse(userfiles.read_text(path, "storage_state"))
    except _Invalid as cause:
        message = f"storage_state: {path} is not a Playwright storage state: {cause}"
        raise SitecopyError(message, Exit.USAGE) from None
    for cookie in state["cookies"]:
        jar.add(
            *(cookie["name"], cookie["value"], cookie["domain"], cookie["path"]),
            secure=cookie["secure"],
            expires=cookie["expires"],
            http_only=cookie["httpOnly"],
        )
    return state


def _parse(text: str) -> dict[str, Any]:
    try:
        state = json.loads(text)
    except json.JSONDecodeError as error:
        raise _Invalid(f"line {error.lineno} is not valid JSON") from None
    if not isinstance(state, dict) or not state.keys() & {"cookies", "origins"}:
        raise _Invalid('expected an object with "cookies" or "origins"')
    cookies = [_cookie(one, number) for number, one in enumerate(_objects(state, "cookies"), 1)]
    origins = _objects(state, "origins")
    for number, origin in enumerate(origins, 1):
        origin.setdefault("localStorage", [])
        _require_texts(origin, f"origin {number}", "origin")
        for item in _objects(origin, "localStorage"):
            _require_texts(item, f"an item of origin {number}", "name", "value")
    return {"cookies": cookies, "origins": origins}


def _cookie(given: dict[str, Any], number: int) -> dict[str, Any]:
    cookie = {"path": "/"} | {key: value for key, value in given.items() if value is not None}
    _require_texts(cookie, f"cookie {number}", "name", "value", "domain", "path")
    if _NOT_IN_A_COOKIE.search(cookie["name"] + cookie["value"]):
        raise _Invalid(f"cookie {number} has a semicolon or a control character")
    try:
        expires = float(cookie.get("expires", -1))
    except (ValueError, TypeError, OverflowError):
        raise _Invalid(f'"expires" of cookie {number} is not a number of seconds') from None
    return cookie | {
        "expires": min(expires, _LATEST_EXPIRY) if expires > 0 else -1,
        "secure": bool(cookie.get("secure")),
        "httpOnly": bool(cookie.get("httpOnly")),
    }


def _objects(parent: dict[str, Any], key: str) -> list[dict[str, Any]]:
    found = parent.get(key, [])
    if not isinstance(found, list) or not all(isinstance(one, dict) for one in found):
        raise _Invalid(f'"{key}" is not a list of objects')
    return found


def _require_texts(fields: dict[str, Any], what: str, *keys: str) -> None:
    for key in keys:
        if not isinstance(fields.get(key), str):
            raise _Invalid(f'{what} has no text for "{key}"')
