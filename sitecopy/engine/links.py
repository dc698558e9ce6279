"""Applies the spider's rules to a document's links, and makes a Request of each that is new."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

from scrapy import Request
from scrapy.http import Response
from scrapy.link import Link as ScrapyLink
from scrapy.spiders import Rule

from sitecopy.crawl.follow import Follower
from sitecopy.engine.requests import Requests
from sitecopy.frontier.base import Job, Mark
from sitecopy.linkextractors import SiteLinkExtractor
from sitecopy.site.refusal import Refusal
from sitecopy.web import urls
from sitecopy.web.documents import Link, Role

_NO_RULE = Refusal("rules", "no Rule of the spider takes it", "a wider Rule")
_PLAIN_RULE = Rule()

GetResponse = Callable[[], Response]
"""The page with its whole body, which after a 304 has to be read from the store."""


def is_site_rule(rule: Rule) -> bool:
    return isinstance(rule.link_extractor, SiteLinkExtractor)


class LinkRequests:
    """The first rule that takes a link decides what becomes of it, as in any CrawlSpider."""

    def __init__(self, follower: Follower, requests: Requests) -> None:
        self._follower = follower
        self._requests = requests
        self._rules: Sequence[Rule] = ()
        self._takes_all = True
        self._callback_for: Callable[[Rule], Callable[..., Any]] | None = None

    def use_rules(
        self, rules: Sequence[Rule], callback_for: Callable[[Rule], Callable[..., Any]] | None
    ) -> None:
        """With `callback_for`, each page's request gets the callback that this gives its rule."""
        self._rules, self._callback_for = rules, callback_for
        self._takes_all = not rules or (not callback_for and _is_plain(rules[0]))

    def of(
        self,
        page: Job,
        links: Iterable[Link],
        response: GetResponse,
        nofollow: bool = False,
    ) -> Iterator[tuple[Job, Request]]:
        follower = self._follower
        unseen = follower.unseen(page, links)
        if self._takes_all:
            for link in unseen:
                job = follower.admit(page, link, nofollow)
                if not follower.is_dropped(job):
                    yield job, self._requests.for_link(job, page)
            return
        left = list(unseen)
        for rule in self._rules:
            taken = self._select(rule, left, response)
            left = [link for link in left if link not in taken]
            for link, url in taken.items():
                job = follower.admit(page, link._replace(url=url), nofollow)
                if url != link.url:
                    follower.alias(link.url, job)
                if follower.is_dropped(job):
                    continue
                if not rule.follow and link.role is Role.PAGE:
                    job = replace(job, marks=job.marks | Mark.NO_PAGES)
                if request := self._request(rule, job, page, response):
                    yield job, request
                else:
                    follower.refuse(job, _NO_RULE)
        for link in left:
            follower.refuse_link(page, link, _NO_RULE)

    def for_browser(self, page: Job, link: Link) -> Job:
        """The job for something that a page in the browser asks for."""
        if self._takes_all:
            return self._follower.admit(page, link)
        for rule in self._rules:
            if url := _extractor(rule).take(link):
                return self._follower.admit(page, link._replace(url=url))
        return self._follower.refuse_link(page, link, _NO_RULE)

    def _select(self, rule: Rule, links: list[Link], response: GetResponse) -> dict[Link, str]:
        """The links that the rule takes, each with the URL to ask for."""
        taken = _extractor(rule).select(links, response)
        if rule.process_links is _PLAIN_RULE.process_links:
            return taken
        offered = {link: ScrapyLink(url) for link, url in taken.items()}
        process = cast("Callable[[list[ScrapyLink]], Iterable[ScrapyLink]]", rule.process_links)
        kept = {id(link): link for link in process(list(offered.values()))}
        chosen = {link: kept.pop(id(new)) for link, new in offered.items() if id(new) in kept}
        by_url = {url: link for link, url in taken.items()}
        for new in kept.values():  # it made these itself
            chosen[by_url.get(new.url) or Link(new.url, Role.PAGE, relative=True)] = new
        resolved = ((link, urls.resolve(new.url)) for link, new in chosen.items())
        return {link: urls.without_userinfo(url) for link, url in resolved if url}

    def _request(self, rule: Rule, job: Job, page: Job, response: GetResponse) -> Request | None:
        if self._callback_for and job.role is Role.PAGE:
            callbacks = {"callback": self._callback_for(rule), "errback": rule.errback}
            request = self._requests.for_link(job, page, **callbacks)
        else:
            request = self._requests.for_link(job, page)
        if rule.process_request is _PLAIN_RULE.process_request:
            return request
        process = cast("Callable[[Request, Response], Request | None]", rule.process_request)
        return process(request, response())


def _extractor(rule: Rule) -> SiteLinkExtractor:
    return cast("SiteLinkExtractor", rule.link_extractor)


def _is_plain(rule: Rule) -> bool:
    return (
        rule.follow
        and _extractor(rule).takes_all
        and rule.process_links is _PLAIN_RULE.process_links
        and rule.process_request is _PLAIN_RULE.process_request
    )
