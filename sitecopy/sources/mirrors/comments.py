"""The comment that HTTrack puts in each page that it saves."""

from __future__ import annotations

import re
from typing import NamedTuple

from sitecopy.web.headers import parse_date

_COMMENT = re.compile(
    rb"<!-- Mirrored from ([^\r\n]{1,4096}?) by HTTrack Website Copier[^\r\n,]{0,80}"
    rb"(?:, ([^\r\n>]{0,40}) -->)?"
)
_GETS_ONE = re.compile(rb"<(?:html|body)[\s>]", re.IGNORECASE)


class MirrorComment(NamedTuple):
    address: bytes
    """The page's URL, unescaped, and mostly without its scheme."""
    date: float | None


def comment_in(page: bytes) -> MirrorComment | None:
    found = _COMMENT.search(page)
    if found is None:
        return None
    return MirrorComment(found[1], parse_date((found[2] or b"").decode("latin-1")))


def lacks_comment(page: bytes) -> bool:
    """HTTrack saves an error's page as it came, and comments any other that has these tags."""
    is_bare_message = b"<" not in page
    return (is_bare_message or bool(_GETS_ONE.search(page))) and comment_in(page) is None
