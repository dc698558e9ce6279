"""The link extractor of the spider's own Rule."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from scrapy.http import HtmlResponse, Response, XmlResponse
from scrapy.link import Link as ScrapyLink
from scrapy.utils.misc import arg_to_iter
from scrapy.utils.response import get_base_url

from sitecopy.links.find import find_links
from sitecopy.web import media, urls
from sitecopy.web.documents import Link, Role
from sitecopy.web.headers import RawHeaders

_Patterns = str | re.Pattern[str] | Iterable[str | re.Pattern[str]]


def _compiled(patterns: _Patterns) -> list[re.Pattern[str]]:
    several = [patterns] if isinstance(patterns, str | re.Pattern) else patterns
    return [re.compile(pattern) for pattern in several]


class SiteLinkExtractor:
    """Finds every link that sitecopy knows of: in HTML, CSS, scripts, feeds and sitemaps.

    The arguments mean what they do to Scrapy's LinkExtractor. `allow`, `restrict_css` and
    `restrict_xpaths` choose among pages only, so that a page keeps the files that it needs in
    order to display. `deny` and `process_value` apply to those files too.
    """

    def __init__(
        self,
        allow: _Patterns = (),
        deny: _Patterns = (),
        *,
        restrict_xpaths: str | Iterable[str] = (),
        restrict_css: str | Iterable[str] = (),
        process_value: Callable[[str], str | None] | None = None,
    ) -> None:
        self.allow_res: list[re.Pattern[str]] = _compiled(allow)
        self.deny_res: list[re.Pattern[str]] = _compiled(deny)
        self.restrict_xpaths: tuple[str, ...] = tuple(arg_to_iter(restrict_xpaths))
        self.restrict_css: tuple[str, ...] = tuple(arg_to_iter(restrict_css))
        self.process_value = process_value

    @property
    def takes_all(self) -> bool:
        narrows = self.allow_res or self.deny_res or self.restrict_xpaths or self.restrict_css
        return type(self) is SiteLinkExtractor and not (narrows or self.process_value)

    def matches(self, url: str) -> bool:
        is_allowed = not self.allow_res or any(allow.search(url) for allow in self.allow_res)
        return is_allowed and not self._is_denied(url)

    def extract_links(self, response: Response) -> list[ScrapyLink]:
        """For use outside sitecopy's spider, which has parsed the document already."""
        stated = (response.headers.get("Content-Type") or b"").decode("latin-1")
        media_type, charset = RawHeaders([("Content-Type", stated)]).content_type
        url = urls.resolve(response.url) or response.url
        media_type = media.sniff(media_type, urls.split(url).file, response.body[:512])
        document = find_links(response.body, url, media_type, charset or None)
        links = [link for link in document.links if link.role is not Role.INERT] if document else []
        taken = self.select(links, lambda: response)
        return [ScrapyLink(url) for url in dict.fromkeys(taken.values())]

    def select(self, links: Iterable[Link], response: Callable[[], Response]) -> dict[Link, str]:
        """The links to follow, each with the URL to ask for."""
        if self.restrict_css or self.restrict_xpaths:
            inside = self._urls_in_regions(response())
            links = (link for link in links if link.role is not Role.PAGE or link.url in inside)
        return {link: url for link in links if (url := self.take(link))}

    def take(self, link: Link) -> str | None:
        """The URL to ask for, wherever in its page the link stands; None to leave it out."""
        url: str | None = link.url
        if self.process_value:
            value = self.process_value(link.url)
            url = None if value is None else urls.resolve(value, link.url)
        if url is None:
            return None
        is_taken = self.matches(url) if link.role is Role.PAGE else not self._is_denied(url)
        return urls.without_userinfo(url) if is_taken else None

    def _is_denied(self, url: str) -> bool:
        return any(deny.search(url) for deny in self.deny_res)

    def _urls_in_regions(self, response: Response) -> set[str]:
        if not isinstance(response, HtmlResponse | XmlResponse):
            return set()
        regions = [region for query in self.restrict_css for region in response.css(query)]
        regions += [region for query in self.restrict_xpaths for region in response.xpath(query)]
        markup = "".join(region.get() for region in regions)
        base = urls.resolve(get_base_url(response)) or response.url
        # In the page's own charset, on which the spelling of a link's query depends.
        charset = "utf-8" if response.encoding.startswith("utf") else response.encoding
        document = find_links(
            markup.encode(charset, "xmlcharrefreplace"), base, "text/html", charset
        )
        return {link.url for link in document.links} if document else set()
