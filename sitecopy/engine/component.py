"""What our Scrapy components have in common."""

from __future__ import annotations

from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from sitecopy.crawl.session import Crawl


def crawl_of(crawler: Crawler) -> Crawl:
    crawl = getattr(crawler.spider, "crawl", None)
    if not isinstance(crawl, Crawl):
        raise NotConfigured
    return crawl


class Component:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.crawl = crawl_of(crawler)
        self.options = self.crawl.options

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)
