"""Recognises a bot check, so that it is reported and never kept as the page."""

from __future__ import annotations

import re

from sitecopy.web.headers import RawHeaders

_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated", "sg-captcha")
_LARGEST_CHALLENGE = 100_000
_LARGEST_UNTITLED = 32_000
_MOST_WORDS = 300
_MOST_OWN_LINKS = 5

# These stand on a vendor's challenge alone, unlike the scripts that it adds to every page.
_SIGNATURES = (
    b"_cf_chl_opt",
    b"cf-browser-verification",
    b"anubis_challenge",
    b"/ddos-guard/js-challenge",
    b"gokuProps",
    b"_Incapsula_Resource?CWUDNSAI",
    b"_Incapsula_Resource?SWUDNSAI",
    b"captcha-delivery.com/c.js",
    b"captcha-delivery.com/i.js",
    b"sucuri_cloudproxy_js",
)
_TITLE = re.compile(
    rb"<title[^<>]{0,80}>\s{0,80}(just a moment|attention required|ddos-guard|one moment(, please)?"
    rb"|checking your browser( before [^<]{0,80})?|making sure you(&#39;|&#x27;|')re not a bot"
    rb"|pardon our interruption|are you (a )?(robot|human)|human verification|security check"
    rb"|verify(ing)? (that )?you are (a )?human|access (to this page has been )?denied)"
    rb"([\s.!?]|\xe2\x80\xa6|&hellip;){0,80}([|-] [^<]{0,80})?</title",
    re.IGNORECASE,
)
_MACHINERY = re.compile(
    rb"captcha|challenge(?!-platform/(scripts|h/./scripts))|cf[-_]chl|cf-error-details"
    rb"|ddos-guard|turnstile|incapsula|reeseSkip|/anubis/",
    re.IGNORECASE,
)
_PIECE = re.compile(rb"<(script|style)\b.*?(?:</\1|\Z)|<[^<>]*>", re.IGNORECASE | re.DOTALL)
_CODE = re.compile(rb"<(?:script|iframe|form|div|input|img|link|body)\b", re.IGNORECASE)
_OWN_LINK = re.compile(rb"""<a\s[^<>]{0,200}?href=(?!["']?(?:https?:|//|#|mailto:))""", re.I)
_FIELD = re.compile(rb"<(?:textarea|select|input)\b", re.IGNORECASE)
_NOT_FOR_WRITING = re.compile(rb"hidden|submit|button|checkbox|captcha", re.IGNORECASE)


def is_challenge(headers: RawHeaders, body: bytes) -> bool:
    """By a header that says so, or by a page that has a challenge's code and little else."""
    if any(headers.get(name) for name in _HEADERS):
        return True
    if len(body) >= _LARGEST_CHALLENGE:
        return False
    has_title = _TITLE.search(body, 0, 4096)
    may_be_signed = len(body) <= _LARGEST_UNTITLED and (b"<script" in body or b"<iframe" in body)
    if not (has_title or (may_be_signed and any(signature in body for signature in _SIGNATURES))):
        return False
    pieces = [piece[0] for piece in _PIECE.finditer(body)]
    if _has_content(pieces, _PIECE.sub(b" ", body)):
        return False
    # An article may quote a challenge's code, but only as text.
    code = b"".join(filter(_CODE.match, pieces))
    if any(signature in code for signature in _SIGNATURES):
        return True
    return bool(has_title and _MACHINERY.search(code))


def _has_content(tags: list[bytes], text: bytes) -> bool:
    """Whether there is something to read, somewhere to go, or a form to fill in."""
    return (
        len(text.split()) > _MOST_WORDS
        or sum(bool(_OWN_LINK.match(tag)) for tag in tags) > _MOST_OWN_LINKS
        or any(_FIELD.match(tag) and not _NOT_FOR_WRITING.search(tag) for tag in tags)
    )
