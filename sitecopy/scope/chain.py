"""The whole policy: wget's filter chain, in wget's order. The first refusal ends it.

"Already seen" comes before it, in the frontier. robots.txt comes after it, in a downloader
middleware, because that rule has to fetch.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from urllib.parse import unquote

from sitecopy.config.options import Options
from sitecopy.scope import linked_files
from sitecopy.scope import rules as r
from sitecopy.scope.actions import Actions
from sitecopy.scope.profiles.in_force import Profiles
from sitecopy.scope.roots import Roots
from sitecopy.site.refusal import Refusal
from sitecopy.web import urls
from sitecopy.web.documents import Link, Role

CHAIN: tuple[type[r.UrlFilter], ...] = (
    r.Tags,
    r.HttpsOnly,
    r.Scheme,
    r.Relative,
    r.Domains,
    r.ClutterRule,  # not one of wget's
    r.NoParent,
    r.Directories,
    r.Regex,
    r.Level,
    r.FileNameFilter,
    r.SpanHosts,
    r.Logout,  # nor are these two
    r.ActionRule,
    r.Nofollow,  # last, so that it is blamed only for what would be fetched without it
)
EVERY_REQUEST = (r.Scheme, r.Domains, r.Logout)
REDIRECTS = (*EVERY_REQUEST, r.ActionRule, r.HttpsOnly, r.Directories, r.Regex, r.FileNameFilter)
SITEMAPS = (*EVERY_REQUEST, r.HttpsOnly, r.SpanHosts)
# A redirect often leads from a name that was asked for to one that nobody could foresee.
_NOT_FOR_REDIRECTS = ("include_directories", "accept_regex", "accept")
# As in wget, a redirect's target is scanned in spite of these.
_NO_BAR_TO_SCANNING = (
    r.Tags,
    r.Relative,
    r.ClutterRule,
    r.Directories,
    r.Regex,
    r.Level,
    r.ActionRule,
)


class Scope:
    """Judges links, redirects and requests by a chain of filters."""

    def __init__(
        self,
        options: Options,
        roots: Roots | None = None,
        chain: Iterable[type[r.UrlFilter]] = CHAIN,
        actions: Callable[[], Actions | None] = lambda: None,
        profiles: Profiles | None = None,
    ) -> None:
        """`actions` gives them while the crawl is logged in."""
        self._profiles = profiles
        self._options = options
        roots = roots or Roots(options.start, ignore_case=options.ignore_case)
        rules = (kind(options, roots) for kind in chain)
        self._chain = [rule for rule in rules if rule.is_active()]
        self._binding = self._only(EVERY_REQUEST)
        self._actions = actions

    def judge(
        self, link: Link, depth: int, referrer: str, nofollow: bool = False
    ) -> Refusal | None:
        rules = self._only(SITEMAPS) if link.role is Role.SITEMAP else self._chain
        return next(self._refusals(rules, link, depth, referrer, nofollow), None)

    def takes_as_file(self, link: Link, depth: int, referrer: str, nofollow: bool = False) -> bool:
        """Whether `linked_files` lets in a link that `judge` refuses."""
        reach = self._options.linked_files
        if reach == "off" or not linked_files.is_file(link):
            return False
        if reach == "host":
            return self._is_only_outside(link, depth, referrer, nofollow)
        if reach not in ("anywhere", linked_files.reach_needed(link.url, referrer)):
            return False
        refusals = self._refusals(self._chain, link, depth, referrer, nofollow)
        return all(refusal.rule in linked_files.LIFTED for refusal in refusals)

    def may_be_document(self, link: Link, depth: int, referrer: str, nofollow: bool) -> bool:
        """Whether to ask the server what a link is to, which `judge` refuses for its directory."""
        options = self._options
        if options.linked_files == "off" or options.web_archive:
            return False
        is_open = linked_files.may_be_file(link)
        return is_open and self._is_only_outside(link, depth, referrer, nofollow)

    def judge_request(self, link: Link, referrer: str) -> Refusal | None:
        """By the rules that bind every request but a start URL."""
        return next(self._refusals(self._binding, link, 0, referrer), None)

    def judge_redirect(self, link: Link, depth: int, source: str) -> Refusal | None:
        kinds = REDIRECTS if self._options.judge_redirects else (*EVERY_REQUEST, r.ActionRule)
        refusals = self._refusals(self._only(kinds), link, depth, source, is_redirect=True)
        return next((found for found in refusals if found.rule not in _NOT_FOR_REDIRECTS), None)

    def scans_redirect(self, link: Link, depth: int, source: str) -> bool:
        """Whether to follow the links of a redirect's target; each is still judged."""
        rules = [rule for rule in self._chain if not isinstance(rule, _NO_BAR_TO_SCANNING)]
        return self._options.judge_redirects or not any(self._refusals(rules, link, depth, source))

    def keeps(self, url: str) -> bool:
        """False for a page that `accept` or `reject` let in only for the sake of its links."""
        for rule in self._chain:
            if isinstance(rule, r.FileNameFilter) and self._options.recursive:
                name = unquote(urls.split(url).file) or self._options.default_page
                return rule.check_name(name) is None
        return True

    def _is_only_outside(self, link: Link, depth: int, referrer: str, nofollow: bool) -> bool:
        refusals = self._refusals(self._chain, link, depth, referrer, nofollow)
        return all(each is r.OUTSIDE for each in refusals) and not linked_files.may_act(link.url)

    def _only(self, kinds: tuple[type[r.UrlFilter], ...]) -> list[r.UrlFilter]:
        return [rule for rule in self._chain if isinstance(rule, kinds)]

    def _refusals(
        self,
        rules: Iterable[r.UrlFilter],
        link: Link,
        depth: int,
        referrer: str,
        nofollow: bool = False,
        *,
        is_redirect: bool = False,
    ) -> filter[Refusal]:
        requisite = self._options.page_requisites and link.role in (Role.ASSET, Role.FRAME)
        parts = urls.split(link.url)
        actions, profiles = self._actions(), self._profiles
        url = r.Candidate(
            link, parts, depth, referrer, nofollow, requisite, actions, profiles, is_redirect
        )
        return filter(None, (rule.check(url) for rule in rules))
