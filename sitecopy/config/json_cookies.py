"""Cookies as the JSON of Playwright, Puppeteer, Selenium and browser extensions."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from sitecopy.config import option_values
from sitecopy.web import urls
from sitecopy.web.access.cookies import Cookies

_LATEST_EXPIRY = 253_402_300_799  # the end of the year 9999; Playwright refuses a later one
_NOT_IN_A_COOKIE = re.compile("[\x00-\x1f\x7f\ud800-\udfff;]")
# Each field under its other names, in lower case. Those with "raw" are Cookie Quick Manager's.
_FIELDS = {
    "name raw": "name",
    "content raw": "value",
    "host raw": "domain",
    "host": "domain",
    "path raw": "path",
    "expires raw": "expires",
    "expirationdate": "expires",
    "expiry": "expires",
    "send for raw": "secure",
    "issecure": "secure",
    "http only raw": "httponly",
    "ishttponly": "httponly",
    "this domain only raw": "hostonly",
}


class Invalid(Exception):
    """Says what is wrong without quoting the file, which holds secrets."""


@dataclass(frozen=True, slots=True)
class JsonCookie:
    name: str
    value: str = field(repr=False)
    domain: str
    """With a leading dot if it covers subdomains."""
    path: str
    expires: float
    """In seconds since 1970, or -1 for the session."""
    secure: bool
    http_only: bool

    def add_to(self, jar: Cookies) -> None:
        jar.add(
            self.name,
            self.value,
            self.domain,
            self.path,
            secure=self.secure,
            expires=self.expires,
            http_only=self.http_only,
        )


def loads(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise Invalid(f"line {error.lineno} is not valid JSON") from None
    except (RecursionError, ValueError):
        raise Invalid("its JSON is nested too deeply, or has an endless number") from None


def parse(text: str) -> list[JsonCookie]:
    """A list of cookies, an object that has one as "cookies", or one cookie alone."""
    found = loads(text)
    if isinstance(found, list):
        found = {"cookies": found}
    elif "cookies" not in found and "origins" not in found:
        if not {"name", "value"} <= _fields(found).keys():
            raise Invalid('expected a list of cookies, each with "name", "value" and "domain"')
        found = {"cookies": [found]}
    return [cookie(one, number) for number, one in enumerate(objects(found, "cookies"), 1)]


def objects(parent: dict[str, Any], key: str) -> list[dict[str, Any]]:
    found = parent.get(key, [])
    if not isinstance(found, list) or not all(isinstance(one, dict) for one in found):
        raise Invalid(f'"{key}" is not a list of objects')
    return found


def require_texts(fields: dict[str, Any], what: str, *keys: str) -> None:
    for key in keys:
        if not isinstance(fields.get(key), str):
            raise Invalid(f'{what} has no text for "{key}"')


def cookie(given: dict[str, Any], number: int) -> JsonCookie:
    fields, what = _fields(given), f"cookie {number}"
    fields["path"] = fields.get("path") or "/"
    if type(fields.get("value")) is int:
        fields["value"] = str(fields["value"])
    if not fields.get("domain") and isinstance(fields.get("url"), str):
        url = urls.from_user(fields["url"]) or "http://"
        fields = {"secure": url.startswith("https:")} | fields | {"domain": urls.split(url).host}
    require_texts(fields, what, "name", "value", "domain", "path")
    if _NOT_IN_A_COOKIE.search(fields["name"] + fields["value"] + fields["path"]):
        raise Invalid(f"{what} has a semicolon or a control character")
    return JsonCookie(
        name=fields["name"],
        value=fields["value"],
        domain=_domain(fields, what),
        path=fields["path"],
        expires=-1 if _flag(fields, "session", what) else _expiry(fields.get("expires"), what),
        secure=_flag(fields, "secure", what),
        http_only=_flag(fields, "httponly", what),
    )


def _fields(given: dict[str, Any]) -> dict[str, Any]:
    fields = {key.lower().replace("_", ""): v for key, v in given.items() if v is not None}
    return fields | {ours: fields[theirs] for theirs, ours in _FIELDS.items() if theirs in fields}


def _domain(fields: dict[str, Any], what: str) -> str:
    """`hostOnly` decides where it is given, and otherwise the leading dot."""
    given = re.sub(r"^\w+://", "", fields["domain"].strip())
    url = urls.resolve(f"http://{given.lstrip('.')}")
    if url is None:
        raise Invalid(f'"domain" of {what} is not a host name')
    is_wide = not _flag(fields, "hostonly", what) if "hostonly" in fields else given[0] == "."
    host = urls.split(url).host
    return f".{host}" if is_wide else host


def _flag(fields: dict[str, Any], key: str, what: str) -> bool:
    try:
        return option_values.flag(fields.get(key) or False)
    except ValueError:
        raise Invalid(f'"{key}" of {what} is neither true nor false') from None


def _expiry(given: Any, what: str) -> float:
    if not given or str(given).lower() == "session":
        return -1
    try:
        seconds = float(given)
    except (ValueError, TypeError, OverflowError):
        seconds = _date(str(given), what)
    if seconds > _LATEST_EXPIRY:
        seconds /= 1000  # JavaScript counts milliseconds
    return min(seconds, _LATEST_EXPIRY) if seconds > 0 else -1


def _date(text: str, what: str) -> float:
    for read in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            date = read(text)
            return max(1, date.replace(tzinfo=date.tzinfo or UTC).timestamp())
    raise Invalid(f'"expires" of {what} is not a number of seconds or an ISO date')
