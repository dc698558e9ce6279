"""Finds the key to an account that a site puts in links, for readers that keep no cookies."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from sitecopy.web import tokens, urls
from sitecopy.web.documents import Link
from sitecopy.web.tokens import TokenName

_LEAST_LENGTH = 16
_TO_SUBSCRIBE = re.compile(r"(?<![a-z])(?:atom|rss2?|feeds?|ics|ical)(?![a-z])", re.IGNORECASE)


class _Parameter(NamedTuple):
    name: str
    is_of_feed: bool


class AccountKeys:
    """An account has one key. A parameter that has had several values on one page names data."""

    def __init__(self) -> None:
        self._of_data: set[_Parameter] = set()

    def among(self, page: str, links: Iterable[Link]) -> Iterator[str]:
        """The keys in the links of a page that was sent to someone who is logged in."""
        origin, values = urls.split(page).origin, defaultdict[_Parameter, set[str]](set)
        for url in (link.url for link in links if link.url.startswith(f"{origin}/")):
            for name, value in tokens.parameters(url):
                if len(value) >= _LEAST_LENGTH and _is_one_draw(value):
                    is_of_feed = bool(_TO_SUBSCRIBE.search(url, len(origin)))
                    if is_of_feed or _is_named_key(name):
                        values[_Parameter(name, is_of_feed)].add(value)
        self._of_data.update(each for each, found in values.items() if len(found) > 1)
        for each in values.keys() - self._of_data:
            yield from (value for value in values[each] if value not in unquote(page))


def _is_one_draw(value: str) -> bool:
    return bool(re.fullmatch(r"[\w+/=-]+", value)) and tokens.looks_random(value)


def _is_named_key(name: str) -> bool:
    return tokens.kind_of(name) is TokenName.KEY or name.lower().endswith("key")
