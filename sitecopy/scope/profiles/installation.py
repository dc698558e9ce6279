"""A profile applied to one server: what it says of that server's URLs and documents."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache

from sitecopy.scope.canonical import without_parameters
from sitecopy.scope.profiles import placeholders
from sitecopy.scope.profiles.model import Clutter, ClutterKind, Find, Profile
from sitecopy.site.refusal import Refusal
from sitecopy.web import urls
from sitecopy.web.documents import Link, Role

RULE = "profile"
_ROLES = {ClutterKind.PAGE: Role.PAGE, ClutterKind.FILE: Role.ASSET, ClutterKind.LIST: Role.SITEMAP}


class Installation:
    """Expressions are searched for in a URL's readable path and query."""

    def __init__(self, profile: Profile, server: str, values: Mapping[str, str]) -> None:
        """`server` is a host, with its port if that is not the usual one."""
        self.profile = profile
        self.server = server
        self.values = {name: value.default for name, value in profile.values.items()} | dict(values)
        self._compiled = cache(lambda text: re.compile(placeholders.expression(text, self.values)))

    def clutter(self, url: str) -> Refusal | None:
        target = _target(url)
        if self._search(self.profile.within, target):
            for rule in self.profile.clutter:
                is_spared = rule.unless and self._search(rule.unless, target)
                if not is_spared and self._search(rule.match, target):
                    return Refusal(RULE, self.reason_for(rule), "profile=none")
        return None

    def reason_for(self, rule: Clutter) -> str:
        return f'{self.profile.title}\'s rule "{rule.name}"'

    def is_beside(self, url: str) -> bool:
        """Whether it is a page of the site, even outside the start directory."""
        return bool(self.profile.beside and self._search(self.profile.beside, _target(url)))

    def plain(self, url: str) -> str:
        """The URL to use in place of this one."""
        target = _target(url)
        if not self._search(self.profile.within, target):
            return url
        for rule in self.profile.same:
            if match := self._search(rule.match, target):
                return self._url(rule.url, match.groupdict(), url) or url
        address, mark, query = url.partition("?")
        if not mark:
            return url
        plain = without_parameters(address, mark + query, self.profile.ignore_parameters)
        return urls.resolve(plain) or url

    def lists(self, page: str) -> Iterator[Link]:
        found = filter(None, (self._url(template, {}, page) for template in self.profile.lists))
        return (Link(url, Role.SITEMAP, guess=True) for url in found)

    def finds_for(self, url: str, kind: ClutterKind) -> list[tuple[Find, re.Match[str]]]:
        """The rules that read this document, each with what its `at` has matched."""
        target = _target(url)
        rules = (rule for rule in self.profile.find if rule.read is kind)
        tried = ((rule, self._search(rule.at or self.profile.within, target)) for rule in rules)
        return [(rule, place) for rule, place in tried if place]

    def links(
        self, url: str, kind: ClutterKind, text: Callable[[], str], *, is_html: bool
    ) -> list[Link]:
        """What the rules find in a document, whose `text` is asked for only if one reads it."""
        unescape = html.unescape if is_html else _from_json
        links = []
        for rule, place in self.finds_for(url, kind):
            for match in self._compiled(rule.match).finditer(text()):
                groups = {name: unescape(value) for name, value in match.groupdict("").items()}
                if found := self._url(rule.url, place.groupdict() | groups, url):
                    links.append(Link(found, _ROLES[rule.kind], guess=not rule.required))
        return list(dict.fromkeys(links))

    def has_stand_in(self, url: str) -> bool:
        """Whether a saved page that asks for it is answered from other files."""
        return any(self._search(rule.match, _target(url)) for rule in self.profile.stand_in)

    def stand_ins(self) -> Iterator[dict[str, str]]:
        """As the offline runtime reads them."""
        for rule in self.profile.stand_in:
            yield {
                "server": self.server,
                "match": placeholders.expression(rule.match, self.values).replace("(?P<", "(?<"),
                "url": placeholders.address(rule.url, self.values),
                "separator": rule.separator,
                "shortSeparator": rule.short_separator,
            }

    def _search(self, pattern: str, target: str) -> re.Match[str] | None:
        return self._compiled(pattern).search(target)

    def _url(self, template: str, groups: Mapping[str, str | None], base: str) -> str | None:
        url = urls.resolve(placeholders.address(template, {**self.values, **groups}), base)
        return urls.without_userinfo(url) if url and url.startswith("http") else None


def _target(url: str) -> str:
    parts = urls.split(url)
    return placeholders.readable(parts.path + parts.query)


def _from_json(text: str) -> str:
    """The content of a string in JSON or in a script."""
    with suppress(ValueError):
        text = json.loads(f'"{text}"')
    return text.encode(errors="replace").decode()
