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
from sitecopy.scope.profiles.model import Clutter, ClutterKind, Find, OtherSpelling, Profile
from sitecopy.site.refusal import Refusal
from sitecopy.web import urls
from sitecopy.web.documents import Link, Role

RULE = "profile"
_REMEMBERED_PATHS = 1 << 15
_ROLES = {ClutterKind.PAGE: Role.PAGE, ClutterKind.FILE: Role.ASSET, ClutterKind.LIST: Role.SITEMAP}


class Installation:
    """Expressions are searched for in a URL's readable path and query."""

    def __init__(
        self, profile: Profile, server: str, values: Mapping[str, str], *, sees_pages: bool = False
    ) -> None:
        """`server` is a host, with its port if that is not the usual one.

        Unless it `sees_pages`, through `read`, it takes all that is `shared` for the software's.
        """
        self._own_paths: dict[str, None] | None = {} if sees_pages else None
        self.profile = profile
        self.server = server
        self.values = dict(values)
        for name, value in profile.values.items():
            self.values.setdefault(name, placeholders.address(value.default, self.values))
        self._compiled = cache(lambda text: re.compile(placeholders.expression(text, self.values)))

    def read(self, url: str, source: Callable[[], str], *, needs_sign: bool) -> None:
        """Note the paths of a page that the software has made, where a path alone cannot tell."""
        profile, paths = self.profile, self._own_paths
        if paths is None or not (profile.shared and self._search(profile.shared, _target(url))):
            return
        if needs_sign and not any(self._search(sign, source()) for sign in profile.signs):
            return
        stated = filter(None, (self._search(each, source()) for each in profile.own_address))
        addresses = (urls.resolve(html.unescape(match["url"] or ""), url) for match in stated)
        for address in filter(None, (url, *addresses)):
            paths[_path(address)] = None
            if len(paths) > _REMEMBERED_PATHS:
                del paths[next(iter(paths))]

    def owns(self, url: str) -> bool:
        """Whether the URL is the software's. The profile has no say about any other."""
        profile, target = self.profile, _target(url)
        if (profile.within or not profile.shared) and self._search(profile.within, target):
            return True
        is_shared = bool(profile.shared and self._search(profile.shared, target))
        return is_shared and (self._own_paths is None or _path(url) in self._own_paths)

    def clutter(self, url: str, *, is_disallowed: bool = False) -> Refusal | None:
        """`is_disallowed`: by robots.txt."""
        target = _target(url)
        for rule in self.profile.clutter if self.owns(url) else ():
            applies = rule.if_disallowed == is_disallowed and self._search(rule.match, target)
            if applies and not (rule.unless and self._search(rule.unless, target)):
                remedy = "robots=false" if is_disallowed else "profile=none"
                return Refusal(RULE, self.reason_for(rule), remedy)
        return None

    def excerpt_named(self, url: str) -> str:
        """The name of the part of a page that the URL stands for, if it stands for one."""
        for index, rule in enumerate(self.profile.excerpt):
            if (match := self._search(rule.match, _target(url))) and self.owns(url):
                return self._excerpt(index, match)
        return ""

    def excerpts_shown(self, url: str, source: Callable[[], str]) -> Iterator[str]:
        for index, rule in enumerate(self.profile.excerpt):
            if self._search(rule.at, _target(url)):
                for match in self._compiled(rule.shown).finditer(source()):
                    yield self._excerpt(index, match)

    def reason_for(self, rule: Clutter) -> str:
        return f'{self.profile.title}\'s rule "{rule.name}"'

    def is_beside(self, url: str) -> bool:
        """Whether it is a page of the site, even outside the start directory."""
        return bool(self.profile.beside and self._search(self.profile.beside, _target(url)))

    def plain(self, url: str) -> str:
        """The URL to use in place of this one."""
        target = _target(url)
        if not self.owns(url):
            return url
        for rule in self.profile.same:
            if match := self._search(rule.match, target):
                return self._url(rule.url, match.groupdict(), url) or url
        address, mark, query = url.partition("?")
        if not mark:
            return url
        plain = without_parameters(address, mark + query, self.profile.ignore_parameters)
        return urls.resolve(plain) or url

    def spellings(self, url: str) -> dict[str, bool]:
        """The page's other URLs, each with whether it is rare, as all are that take two rules."""
        found = {url: False}
        for rule in self.profile.spelling if self.owns(url) else ():
            for known in list(found):
                match = self._search(rule.match, _target(known))
                if match and (other := self._url(rule.url, _respelt(rule, match), url)):
                    found.setdefault(other, rule.rare or known != url)
        del found[url]
        return found

    def searches(self, page: str) -> Iterator[str]:
        """The addresses of the software's search, each ending in the name of its field."""
        return filter(None, (self._url(each, {}, page) for each in self.profile.searches))

    def lists(self, page: str) -> Iterator[Link]:
        found = filter(None, (self._url(template, {}, page) for template in self.profile.lists))
        return (Link(url, Role.SITEMAP, guess=True) for url in found)

    def finds_for(self, url: str, kind: ClutterKind) -> list[tuple[Find, re.Match[str]]]:
        """The rules that read this document, each with what its `at` has matched."""
        target = _target(url)
        rules = (rule for rule in self.profile.find if rule.read is kind)
        tried = (
            (rule, self._search(rule.at, target)) for rule in rules if rule.at or self.owns(url)
        )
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

    def _excerpt(self, index: int, match: re.Match[str]) -> str:
        return f"{self.server} {self.profile.title} {index} {match['id']}"

    def _search(self, pattern: str, target: str) -> re.Match[str] | None:
        return self._compiled(pattern).search(target)

    def _url(self, template: str, groups: Mapping[str, str | None], base: str) -> str | None:
        url = urls.resolve(placeholders.address(template, {**self.values, **groups}), base)
        return urls.without_userinfo(url) if url and url.startswith("http") else None


def _respelt(rule: OtherSpelling, match: re.Match[str]) -> dict[str, str]:
    groups = match.groupdict("")
    if rule.spaces:
        groups = {name: text.replace("_", " ") for name, text in groups.items()}
    if rule.lower_first:
        groups = {name: text[:1].lower() + text[1:] for name, text in groups.items()}
    return groups


def _target(url: str) -> str:
    parts = urls.split(url)
    return placeholders.readable(parts.path + parts.query)


def _path(url: str) -> str:
    return placeholders.readable(urls.split(url).path)


def _from_json(text: str) -> str:
    """The content of a string in JSON or in a script."""
    with suppress(ValueError):
        text = json.loads(f'"{text}"')
    return text.encode(errors="replace").decode()
