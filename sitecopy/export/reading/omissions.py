"""What an export for reading lacks of the copy, for the command to say."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from enum import Enum

from sitecopy.util.text import plural, shortened

_EXAMPLES = 3


class Omission(Enum):
    """A noun, and what is said of those things."""

    NOT_RENDERED = (
        "page",
        "built by scripts, with little or no text. To include: copy with --render auto "
        "--freeze always",
    )
    TEXT_ONLY = (
        "page",
        "built by scripts, as plain text. For the markup: copy with --freeze always",
    )
    TEXT_LOST = ("page", "with text that the export lacks. A .html or .zip export has it all")
    LINKED = ("file", "linked on the web, for want of room. To include: a larger --max-size")
    NO_SEARCH = ("site", "with no search, for want of room. To include: a larger --max-size")
    NO_LANGUAGE = ("site", "whose pages do not say their language. To name it: --language CODE")
    NOT_IN_COPY = ("file", "that pages show, and the copy lacks")


class Omissions:
    def __init__(self) -> None:
        self.urls = defaultdict[Omission, dict[str, None]](dict)

    def add(self, kind: Omission, url: str) -> None:
        self.urls[kind][url] = None

    def extend(self, other: Omissions) -> None:
        for kind, found in other.urls.items():
            self.urls[kind] |= found

    def lines(self) -> Iterator[str]:
        for kind, found in self.urls.items():
            noun, statement = kind.value
            yield f"  {plural(len(found), noun)} {statement}"
            yield from (f"    {shortened(url)}" for url in list(found)[:_EXAMPLES])
