"""Takes the secrets of someone who is logged in out of a response's headers."""

from __future__ import annotations

import re

from sitecopy.web import tokens
from sitecopy.web.access.secrets import Secrets
from sitecopy.web.headers import RawHeaders
from sitecopy.web.tokens import TokenName

# Only these of a request's headers are stored with its response. Any other may hold a secret.
RECORDED_HEADERS = re.compile(
    "host|accept(-.*)?|user-agent|referer|cache-control|if-none-match|if-modified-since"
    "|content-(type|length)",
    re.IGNORECASE,
)
_USERINFO = re.compile(r"(?<=//)[^/?#\s<>]*@")


def redacted(headers: RawHeaders, secrets: Secrets | None = None) -> RawHeaders:
    """Without the values of cookies, and without a login or a secret that any header repeats."""
    pairs = tuple((name, _redacted(name, value)) for name, value in headers)
    if secrets:
        pairs = tuple((name, secrets.scrub_text(value)) for name, value in pairs)
    return headers if pairs == headers.pairs else RawHeaders(pairs)


def _redacted(name: str, value: str) -> str:
    if name.lower() == "set-cookie":
        return re.sub("=[^;]*", "=", value, count=1)
    if tokens.kind_of(name) is TokenName.FORGERY:
        return ""
    return _USERINFO.sub("", value) if "@" in value else value
