"""Scrapy's other commands, and the add-on in a project that has spiders of its own."""

import pytest

from tests.commands import SCRAPY, run
from tests.origin import page, redirect


@pytest.fixture
def site(serve):
    routes = {"/": page("a", text="Home"), "/a": page("b", text="Second"), "/b": page()}
    return serve(routes | {"/moved": redirect("/a")})


@pytest.fixture(params=["sitecopy", "mine"])
def spider(request, project, site):
    project.write(
        f"""
        class Mine(SitecopySpider):
            name = "mine"
            start_urls = [{site.url()!r}]
            rules = [Rule(SiteLinkExtractor(), callback="text", follow=True)]

            def text(self, response):
                yield {{"text": response.css("p::text").get()}}
        """
    )
    yield f"--spider={request.param}"
    assert not (project.folder / "mirror").exists()


def test_fetch(site, project, spider):
    assert (
        project.scrapy("fetch", spider, site.url("/moved")).stdout.strip()
        == site.routes["/a"].strip()
    )
    assert site.targets() == ["/moved", "/a"]
    assert "Not found" in project.scrapy("fetch", spider, site.url("/missing")).stdout


def test_parse(site, project, spider):
    shown = project.scrapy("parse", spider, "--nocolour", site.url()).stdout
    assert "'content_type': 'text/html'" in shown and f"<GET {site.url('/a')}>" in shown
    assert site.targets() == ["/"]
    if spider.endswith("mine"):
        shown = project.scrapy("parse", spider, "--nocolour", "--rules", site.url("/a")).stdout
        assert "{'text': 'Second'}" in shown


def test_shell(site, project, spider):
    code = f"[response.css('p::text').get(), fetch({site.url()!r}), response.css('p::text').get()]"
    shown = project.scrapy("shell", spider, site.url("/moved"), "-c", code).stdout
    assert shown.strip() == "['Second', None, 'Home']"
    assert site.targets() == ["/moved", "/a", "/"]


def test_these_commands_in_our_own_project_with_no_spider_named(site):
    assert "Home" in run([*SCRAPY, "fetch", site.url()]).stdout
    assert "200" in run([*SCRAPY, "shell", site.url(), "-c", "response.status"]).stdout


def test_the_addon_leaves_other_spiders_alone(site, project):
    project.write(
        f"""
        from scrapy.core.scheduler import Scheduler

        class Queue(Scheduler):
            pass

        class Other(scrapy.Spider):
            name = "other"
            start_urls = [{site.url("/moved")!r}]

            def parse(self, response):
                values = (repr(self.settings[name]) for name in self.settings)
                note(response.url, [value for value in values if "sitecopy" in value.lower()])
        """,
        SCHEDULER="mine.Queue",
        CONCURRENT_REQUESTS=1,
        ROBOTSTXT_OBEY=True,
    )
    assert project.scrapy("list").stdout.split() == ["other", "sitecopy"]
    assert "Dumping Scrapy stats" in project.scrapy("crawl", "other").output
    ((url, ours),) = project.notes
    assert (url, ours) == (site.url("/a"), ["['mine', 'sitecopy.spiders']"])  # SPIDER_MODULES
    assert site.log[-1].headers["User-Agent"].startswith("Scrapy")

    site.routes["/b"] = None
    project.crawl(site.url(), code=8)
    assert sorted(project.files) == ["a.html", "index.html"]
    assert "unknown option levle" in project.crawl(site.url(), levle=1, code=2).stderr
