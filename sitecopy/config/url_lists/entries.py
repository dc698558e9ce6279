"""What the reader of each kind of list gives."""

from __future__ import annotations

import re
from typing import NamedTuple

FILE_NAME = re.compile(r".+\.[A-Za-z][A-Za-z0-9]{0,7}")
WEB_URL = re.compile(r"(?:https?|ftps?)://", re.IGNORECASE)


class ListEntry(NamedTuple):
    place: str
    """Where it stands in the file, such as "line 3"."""
    url: str
    """As typed."""
    local_name: str = ""
    lacks_base: bool = False
    """A page's relative link, which cannot be fetched."""


class ListError(Exception):
    """The file cannot be read, or can be read in two ways. The message gives the fix."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line
