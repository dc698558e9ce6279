"""Remembers the referrer policies of recent documents, for the requests that they lead to."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from sitecopy.web import referrers
from sitecopy.web.documents import Document
from sitecopy.web.headers import RawHeaders

_REMEMBERED = 4096


class _Policies(NamedTuple):
    usual: str
    by_url: Mapping[str, str]


class ReferrerPolicies:
    """An element's policy counts before the meta element's, and that before the header's."""

    def __init__(self) -> None:
        self._pages: dict[str, _Policies] = {}

    def note(self, url: str, headers: RawHeaders, document: Document) -> None:
        stated = headers.get_all("referrer-policy")
        usual = document.referrer_policy or referrers.policy_in_header(stated)
        if usual or document.link_policies:
            self._pages[url] = _Policies(usual, document.link_policies)
            if len(self._pages) > _REMEMBERED:
                del self._pages[next(iter(self._pages))]

    def marks(self, page: str, url: str) -> int:
        """For the job of a link from `page` to `url`."""
        if (policies := self._pages.get(page)) is None:
            return 0
        return referrers.POLICIES.get(policies.by_url.get(url, policies.usual), 0)
