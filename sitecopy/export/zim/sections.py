"""Writes out the tags that HTML lets a page omit, by which kiwix-serve places its toolbar."""

from __future__ import annotations

import re

from sitecopy.links.html.head import opening_end
from sitecopy.links.html.tokens import COMMENT, REST_OF_TAG, text_end

_FLAGS = re.DOTALL | re.IGNORECASE
_CONTAINERS = b"title|script|style|noscript|noframes|template"
_OF_THE_HEAD = re.compile(
    rb"\s+|%s|<(?:(?P<text>%s)|meta|link|base)(?=[\s/>])%s|</(?:%s)\s*>"
    % (COMMENT, _CONTAINERS, REST_OF_TAG, _CONTAINERS),
    _FLAGS,
)
_HEAD_END = re.compile(rb"</head\s*>", _FLAGS)
_BODY = re.compile(rb"<(?:body|frameset)[\s>]", _FLAGS)


def written_out(page: bytes) -> bytes:
    """The page with `</head>` and `<body>` where a browser would assume them."""
    head_end, has_body = _HEAD_END.search(page), _BODY.search(page)
    if head_end and has_body:
        return page
    at = _past_head_content(page, opening_end(page))
    if head_end and head_end.start() == at:
        at = _past_head_content(page, head_end.end())
    missing = (b"" if head_end else b"</head>") + (b"" if has_body else b"<body>")
    return page[:at] + missing + page[at:]


def _past_head_content(page: bytes, at: int) -> int:
    while found := _OF_THE_HEAD.match(page, at):
        at = found.end()
        if found["text"]:
            at = text_end(found["text"].lower().decode(), page, at, len(page))
    return at
