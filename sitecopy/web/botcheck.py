"""Recognises a bot check, so that it is reported and never kept as the page."""

from __future__ import annotations

import re

from sitecopy.web.headers import RawHeaders

_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated", "sg-captcha")
_LARGEST_CHALLENGE = 100_000
_TITLE = re.compile(
    rb"<title>\s*(just a moment|attention required|checking your browser|ddos-guard|one moment"
    rb"|making sure you(&#39;|')re not a bot|pardon our interruption|are you (a )?(robot|human)"
    rb"|verify(ing)? (that )?you are (a )?human|human verification|security check|access denied)",
    re.IGNORECASE,
)
_MACHINERY = re.compile(
    rb"captcha|challenge|cf[-_]chl|ddos-guard|turnstile|incapsula", re.IGNORECASE
)


def is_challenge(headers: RawHeaders, body: bytes) -> bool:
    """By a header that says so, or by a challenge's title together with its machinery."""
    if any(headers.get(name) for name in _HEADERS):
        return True
    return len(body) < _LARGEST_CHALLENGE and bool(
        _TITLE.search(body, 0, 4096) and _MACHINERY.search(body)
    )
