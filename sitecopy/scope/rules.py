"""The rules that a link is judged by, one small class each. `chain` puts them in order."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from urllib.parse import unquote

from sitecopy.config.memory import as_typed
from sitecopy.config.options import Options
from sitecopy.scope import patterns
from sitecopy.scope.actions import Actions
from sitecopy.scope.profiles.in_force import Profiles
from sitecopy.scope.profiles.model import NONE
from sitecopy.scope.roots import Roots
from sitecopy.site.refusal import Refusal
from sitecopy.web import urls
from sitecopy.web.documents import Link, Role

OUTSIDE = Refusal("no_parent", "it is not under the start directory", "no_parent=false")


@dataclass(slots=True)
class Candidate:
    link: Link
    parts: urls.Parts
    depth: int
    """That of the URL, not of the page that links to it."""
    referrer: str = ""
    nofollow: bool = False
    requisite: bool = False
    """The page needs it in order to display, and `page_requisites` is on."""
    actions: Actions | None = None
    """None unless the crawl is logged in."""
    profiles: Profiles | None = None
    is_redirect: bool = False


class UrlFilter(ABC):
    """One reason to refuse a URL."""

    def __init__(self, options: Options, roots: Roots) -> None:
        self.options = options
        self.roots = roots

    @abstractmethod
    def is_active(self) -> object:
        """False if the options leave the rule nothing to refuse."""

    @abstractmethod
    def check(self, url: Candidate) -> Refusal | None: ...

    def fold(self, text: str) -> str:
        return text.lower() if self.options.ignore_case else text

    def along_with(self, option: str, entry: str) -> str:
        """The remedy that adds to one of the user's lists."""
        return as_typed({option: (*getattr(self.options, option), entry)})

    def without(self, option: str, entry: str) -> str:
        kept = (each for each in getattr(self.options, option) if each.lower() != entry.lower())
        return as_typed({option: tuple(kept)})

    def exempt(self, url: Candidate) -> bool:
        return url.requisite and self.options.requisites_anywhere


class Tags(UrlFilter):
    def is_active(self) -> object:
        return self.options.follow_tags or self.options.ignore_tags

    def check(self, url: Candidate) -> Refusal | None:
        tag, only = url.link.tag, self.options.follow_tags
        if tag and tag in map(str.lower, self.options.ignore_tags):
            return Refusal("ignore_tags", f"it is in a <{tag}>", self.without("ignore_tags", tag))
        if tag and only and tag not in map(str.lower, only):
            return Refusal(
                "follow_tags", f"it is in a <{tag}>", self.along_with("follow_tags", tag)
            )
        return None


class Nofollow(UrlFilter):
    def is_active(self) -> object:
        return self.options.robots

    def check(self, url: Candidate) -> Refusal | None:
        if url.nofollow and not self.exempt(url):
            return Refusal("nofollow", "the page's robots meta tag says nofollow", "robots=false")
        return None


class HttpsOnly(UrlFilter):
    def is_active(self) -> object:
        return self.options.https_only

    def check(self, url: Candidate) -> Refusal | None:
        if url.parts.scheme != "https":
            return Refusal("https_only", "it is not https", "https_only=false")
        return None


class Scheme(UrlFilter):
    def is_active(self) -> object:
        return True

    def check(self, url: Candidate) -> Refusal | None:
        scheme = url.parts.scheme
        if scheme not in urls.DEFAULT_PORTS:
            return Refusal("scheme", f"{scheme}: URLs are never fetched")
        if scheme[0] == "f" and not (self.options.follow_ftp or url.referrer.startswith("ftp")):
            return Refusal("follow_ftp", "it is on an FTP server", "follow_ftp=true")
        return None


class Relative(UrlFilter):
    def is_active(self) -> object:
        return self.options.relative

    def check(self, url: Candidate) -> Refusal | None:
        if not url.link.relative:
            return Refusal("relative", "the link is not written as relative", "relative=false")
        return None


class Domains(UrlFilter):
    def __init__(self, options: Options, roots: Roots) -> None:
        super().__init__(options, roots)
        self._only = [patterns.domain(entry) for entry in options.domains]
        self._never = {entry: patterns.domain(entry) for entry in options.exclude_domains}

    def is_active(self) -> object:
        return self._only or self._never

    def check(self, url: Candidate) -> Refusal | None:
        host = url.parts.host
        if self._only and not patterns.in_domains(host, self._only):
            wider = self.along_with("domains", host)
            return Refusal("domains", f"{host} is not among the domains", wider)
        for given, entry in self._never.items():
            if patterns.in_domains(host, [entry]):
                remedy = self.without("exclude_domains", given)
                return Refusal("exclude_domains", f"{host} is excluded", remedy)
        return None


class ClutterRule(UrlFilter):
    def is_active(self) -> object:
        return self.options.profile != NONE

    def check(self, url: Candidate) -> Refusal | None:
        is_judged = url.link.role is Role.PAGE
        refusal = url.profiles.clutter(url.link.url) if url.profiles and is_judged else None
        if refusal and self.options.no_parent and not self.roots.allow_directory(url.parts):
            return Refusal(refusal.rule, refusal.reason, f"{refusal.remedy} no_parent=false")
        return refusal


class NoParent(UrlFilter):
    def is_active(self) -> object:
        return self.options.no_parent

    def check(self, url: Candidate) -> Refusal | None:
        if url.requisite or self.roots.allow_directory(url.parts):
            return None
        if url.profiles and url.profiles.is_beside(url.link.url):
            return None
        return OUTSIDE


class Directories(UrlFilter):
    def is_active(self) -> object:
        return self.options.include_directories or self.options.exclude_directories

    def check(self, url: Candidate) -> Refusal | None:
        directory = unquote(url.parts.directory)
        only = self.options.include_directories
        if only and not self._match(directory, only):
            remedy = self.along_with("include_directories", directory)
            return Refusal("include_directories", f"{directory} is not included", remedy)
        if entry := self._match(directory, self.options.exclude_directories):
            remedy = self.without("exclude_directories", entry)
            return Refusal("exclude_directories", f"{directory} is excluded", remedy)
        return None

    def _match(self, directory: str, entries: tuple[str, ...]) -> str:
        directory = self.fold(directory)
        return next((e for e in entries if patterns.in_directory(directory, self.fold(e))), "")


class Regex(UrlFilter):
    def __init__(self, options: Options, roots: Roots) -> None:
        super().__init__(options, roots)
        syntax = options.regex_type
        self._accept = patterns.compile_regex("accept_regex", options.accept_regex, syntax)
        self._reject = patterns.compile_regex("reject_regex", options.reject_regex, syntax)

    def is_active(self) -> object:
        return self.options.accept_regex or self.options.reject_regex

    def check(self, url: Candidate) -> Refusal | None:
        if not self._accept.search(url.link.url):
            reason = f"it does not match {self.options.accept_regex}"
            return Refusal("accept_regex", reason, "accept_regex=''")
        if self.options.reject_regex and self._reject.search(url.link.url):
            reason = f"it matches {self.options.reject_regex}"
            return Refusal("reject_regex", reason, "reject_regex=''")
        return None


class Level(UrlFilter):
    # wget scans documents at the limit, and one level past it, for requisites.
    _REQUISITE_LEVELS = 2

    def is_active(self) -> object:
        return self.options.level or not self.options.recursive

    def check(self, url: Candidate) -> Refusal | None:
        level = self.options.level if self.options.recursive else 0
        if url.depth <= level + url.requisite * self._REQUISITE_LEVELS or self.exempt(url):
            return None
        if url.requisite:
            return Refusal("level", "it is nested too deeply", "requisites_anywhere=true")
        if not self.options.recursive:
            return Refusal("recursive", "links are not followed", "recursive=true")
        reason = f"it is {url.depth} links deep, and the limit is {level}"
        return Refusal("level", reason, f"level={url.depth}")


class FileNameFilter(UrlFilter):
    _PAGE = re.compile(r"^$|\.(htm|.?html)$", re.IGNORECASE)

    def is_active(self) -> object:
        return self.options.accept or self.options.reject

    def check(self, url: Candidate) -> Refusal | None:
        name, options = unquote(url.parts.file), self.options
        leads_on = not options.level or url.depth < options.level or options.page_requisites
        if not name or (leads_on and self._PAGE.search(name)):
            return None
        return self.check_name(name)

    def check_name(self, name: str) -> Refusal | None:
        if self.options.accept and not self._match(name, self.options.accept):
            suffix = name.rpartition(".")[2]
            return Refusal("accept", f"{name} is not accepted", self.along_with("accept", suffix))
        if entry := self._match(name, self.options.reject):
            return Refusal("reject", f"{name} is rejected", self.without("reject", entry))
        return None

    def _match(self, name: str, entries: tuple[str, ...]) -> str:
        return next(
            (e for e in entries if patterns.name_matches(self.fold(name), self.fold(e))), ""
        )


class SpanHosts(UrlFilter):
    def is_active(self) -> object:
        return not self.options.span_hosts

    def check(self, url: Candidate) -> Refusal | None:
        if self.roots.has_host(url.parts.host) or self.exempt(url):
            return None
        return Refusal("span_hosts", f"{url.parts.host} is another host", "span_hosts=true")


class Logout(UrlFilter):
    def is_active(self) -> object:
        return not self.options.follow_logout

    def check(self, url: Candidate) -> Refusal | None:
        is_followed = url.link.role is not Role.ASSET or url.link.guess
        if url.actions and is_followed and url.actions.is_logout(url.link.url):
            return Refusal("logout", "it may end the login", "follow_logout=true")
        return None


class ActionRule(UrlFilter):
    def is_active(self) -> object:
        return True

    def check(self, url: Candidate) -> Refusal | None:
        # What a page states that it needs, any reader's browser would ask for.
        is_followed = url.link.role is Role.PAGE or url.link.guess
        if url.actions is None or not is_followed or url.link.role is Role.SITEMAP:
            return None
        return url.actions.judge(url.link.url, is_redirect=url.is_redirect)
