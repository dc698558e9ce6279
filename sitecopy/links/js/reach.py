"""Whether running some code could load a URL, or make a link, that reading it does not give."""

from __future__ import annotations

import re

# Link finding has read such an address already.
_WHOLE_LITERAL = rb"""\s*+\\?(["'`])[^"'`\s+$]*+\1(?!\s*+[+.])"""
_REQUESTS = re.compile(
    rb"\b(?:fetch|XMLHttpRequest|ActiveXObject|WebSocket|EventSource|(?:Shared|service)?Worker"
    rb"|import|importScripts|require|FontFace|pushState|submit|eval|Function"
    rb"|getJSON|getScript|ajax|axios)\b"
    # Any of those, under a name that it computes.
    rb"|\b(?:window|self|top|parent|globalThis|document)\s*+\[(?!\s*+\d)"
)
_COMPUTED_ADDRESS = re.compile(
    rb"(?:\b(?:src|srcset|href|poster|action|location|background(?:Image)?)[\"']?\]?"
    rb"\s*+(?:\+?=(?!=)|:|(?<=[\"']),)|\.(?:data|search|pathname)\s*+\+?=(?!=)"
    rb"|(?:\b(?:open|Audio|navigate|url)|location\s*+\.\s*+(?:assign|replace))\s*+\()"
    rb"(?!%s)|\bsetAttribute(?:NS)?\s*+\((?!\s*+[\"'])" % _WHOLE_LITERAL,
    re.IGNORECASE,
)
_WRITES_MARKUP = re.compile(rb"(?:inner|outer|insertAdjacent)HTML|\bwrite(?:ln)?\b|srcdoc")
_HIDDEN_TEXT = re.compile(
    rb"\b(?:atob|unescape|decodeURI\w*+|fromCharCode|dataset|getAttribute|text|textContent|value)\b"
    rb"|\\x3c|\\u003c",
    re.IGNORECASE,
)


def may_reach_further(code: bytes) -> bool:
    """False for code that only computes, styles, or writes text such as this year's number."""
    if _REQUESTS.search(code) or _COMPUTED_ADDRESS.search(code):
        return True
    return bool(_WRITES_MARKUP.search(code) and _HIDDEN_TEXT.search(code))
