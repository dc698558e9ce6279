"""A subclass, its rules and its spider middlewares act on the copy as on any CrawlSpider."""

import pytest

from tests.commands import rows, why
from tests.origin import PNG, Answer, page, redirect


def many_pages(count):
    routes = {f"/{n}": page(text=f"Text {n * 7}") for n in range(count)}
    return routes | {"/": page(*range(count))}


def test_a_spider_middleware_drops_items_and_requests(serve, project):
    site = serve(many_pages(600) | {"/0": page("behind"), "/behind": page()})
    project.write(
        """
        class Mine:
            async def process_spider_output(self, response, result):
                async for output in result:
                    name = output.url.rpartition("/")[2]
                    if isinstance(output, Request):
                        if name != "599":
                            yield output
                    elif not (name.isdigit() and int(name) < 400):
                        yield dataclasses.asdict(output)
        """,
        SPIDER_MIDDLEWARES={"mine.Mine": 500},
    )
    project.crawl(site.url())
    assert set(project.files) == {f"{n}.html" for n in ("index", "behind", *range(400, 599))}
    assert not site.asked("/599")
    for target in ("/7", "/599"):
        assert "spider middleware" in why(project.out, site.url(target))["detail"]


def test_a_spider_middleware_changes_and_adds_requests(serve, project):
    site = serve({"/": page("a", "b?track=1"), "/a": page(), "/b": page(), "/added": page()})
    project.write(
        """
        class Mine:
            async def process_spider_output(self, response, result):
                async for output in result:
                    if isinstance(output, Request):
                        output = output.replace(url=output.url.partition("?")[0])
                        output.headers["X-Mine"] = "1"
                    yield output
                if response.url.endswith("/a"):
                    yield Request(response.urljoin("added"))
        """,
        SPIDER_MIDDLEWARES={"mine.Mine": 500},
    )
    project.crawl(site.url())
    assert sorted(site.targets()) == ["/", "/a", "/added", "/b"]
    assert site.asked("/a")[0].headers["X-Mine"] == site.asked("/b")[0].headers["X-Mine"] == "1"
    assert b'href="b.html"' in project.files["index.html"]
    added = rows(project.out)[site.url("/added")]
    assert (added["depth"], added["referrer"]) == (2, site.url("/a"))


def test_a_subclass_with_its_own_start_and_callbacks(serve, project):
    def members(asked):
        is_in = "id=7" in asked.headers.get("Cookie", "")
        return page("more", "/outside", images=["i.png"]) if is_in else Answer(status=403)

    site = serve({"/in/": members, "/in/more": members, "/in/i.png": PNG}, etags=True)
    site.routes |= {"/in/old": redirect("/in/now"), "/in/now": "<title>New</title>"}
    site.routes |= {"/in/form": redirect("/in/thanks", 303), "/in/thanks": "<title>Thanks</title>"}
    project.write(
        """
        class Mine(SitecopySpider):
            name = "mine"

            def __init__(self, base=None, **kwargs):
                super().__init__(**kwargs)
                self.base = base

            async def start(self):
                yield Request(
                    self.base + "/in/", self.first, headers={"X-Key": "k3y"}, cookies={"id": 7}
                )

            async def first(self, response):
                yield {"first": response.css("title::text").get()}
                for target in ("old", "missing", "/outside"):
                    yield response.follow(target, self.title, errback=self.lost, cb_kwargs={"n": 1})
                yield response.follow("form", self.title, method="POST", body="a=1")

            def title(self, response, n=0):
                note(response.url, response.css("title::text").get(), n)

            def lost(self, failure):
                note(failure.request.url, bool(failure.check(IgnoreRequest)))
        """
    )
    for _ in range(2):
        site.log.clear()
        # Both are names of options: the parameter gets `base`, and the callback stays a callback.
        project.crawl(spider="mine", base=site.base, title="Members", code=8)
        assert sorted(project.notes) == [
            [site.url("/in/missing"), True],
            [site.url("/in/now"), "New", 1],
            [site.url("/in/thanks"), "Thanks", 0],
            [site.url("/outside"), True],
        ]
        assert {"first": "Page"} in project.items
        inside = [target for target in site.targets() if target != "/outside"]  # it may be a file
        assert sorted(inside) == sorted([*site.routes, "/in/missing"])
    assert site.asked("/in/")[0].headers["X-Key"] == "k3y"
    assert (site.asked("/in/form")[0].method, site.asked("/in/thanks")[0].method) == ("POST", "GET")
    names = ["i.png", "index.html", "more.html", "now.html", "thanks.html"]
    assert sorted(project.files) == [f"in/{name}" for name in names]
    assert b"in/index.html" in (project.out / "index.html").read_bytes()
    assert b"k3y" not in (project.out / ".sitecopy" / "catalog.sqlite").read_bytes()


def test_a_subclass_with_its_own_start_resumes_and_takes_the_option_too(serve, project):
    site = serve(many_pages(20) | {"/own": page()})
    project.write(
        f"""
        class Mine(SitecopySpider):
            name = "mine"

            async def start(self):
                yield Request({site.url("/own")!r})
        """
    )
    assert "Stopped (max_pages)" in project.crawl(site.url(), "mine", max_pages=9).stdout
    assert "Resuming run 1" in project.crawl(site.url(), "mine").output
    assert len(project.files) == 22 and len(site.asked("/3")) == 1


def test_a_callback_that_raises_does_not_lose_its_page(serve, project):
    site = serve({"/": page("a"), "/a": page()})
    project.write(
        """
        class Mine(SitecopySpider):
            name = "mine"

            def parse_start_url(self, response):
                raise ValueError("oops")
        """
    )
    assert "oops" in project.crawl(site.url(), "mine", raises=True).output
    assert sorted(project.files) == ["a.html", "index.html"]


def test_a_start_that_raises_is_no_success(project):
    project.write(
        """
        class Mine(SitecopySpider):
            name = "mine"

            async def start(self):
                raise ValueError("oops")
                yield
        """
    )
    assert "not complete" in project.crawl(spider="mine", code=1, raises=True).stdout.lower()


def test_the_usual_attributes(serve, project):
    other = serve({"/": page()}, address="127.0.0.2")
    site = serve({"/": page("missing", "error", other.url()), "/error": Answer(status=403)})
    project.write(
        f"""
        class Mine(SitecopySpider):
            name = "mine"
            start_urls = [{site.url()!r}]
            allowed_domains = ["127.0.0.1"]
            handle_httpstatus_list = [404]
            rules = [Rule(LinkExtractor(), callback="seen")]

            def seen(self, response):
                note(response.status, response.text)
        """
    )
    project.crawl(spider="mine", span_hosts=True, code=8)
    assert project.notes == [[404, "Not found"]]
    assert why(project.out, other.url())["rule"] == "domains" and not other.log
    project.crawl(spider="mine", span_hosts=True, domains="127.0.0.1,127.0.0.2", code=8)
    assert other.targets() == ["/"]


RULED = {
    "/": '<nav><a href="news/1">n</a></nav><main><a href="docs/1?s=9">d</a></main><img src=i.png>',
    "/news/1": page("2", images=["/n.png"]),
    "/news/2": page(),
    "/docs/1?s=9": page(),
    "/docs/1": page(),
    "/i.png": PNG,
    "/n.png": PNG,
}


@pytest.mark.parametrize(
    ("rule", "fetched"),
    [
        ("SiteLinkExtractor(allow='/news/')", "/news/1 /news/2 /i.png /n.png"),
        ("SiteLinkExtractor(allow='/news/'), follow=False", "/news/1 /i.png /n.png"),
        (r"SiteLinkExtractor(deny=['/news/', r'\.png$'])", "/docs/1?s=9"),
        ("SiteLinkExtractor(restrict_css='main')", "/docs/1?s=9 /i.png"),
        ("SiteLinkExtractor(restrict_xpaths='//nav')", "/news/1 /i.png /n.png"),
        (
            "SiteLinkExtractor(process_value=lambda u: None if 'news' in u else u.split('?')[0])",
            "/docs/1 /i.png",
        ),
        (
            "SiteLinkExtractor(), process_links=lambda links: [l for l in links if '?' in l.url]",
            "/docs/1?s=9",
        ),
        (
            "SiteLinkExtractor(), process_request=lambda r, _: r if 'png' in r.url else None",
            "/i.png",
        ),
        ("LinkExtractor(allow='/docs/')", "/news/1 /news/2 /docs/1?s=9 /i.png /n.png"),
    ],
)
def test_a_rule_narrows_the_crawl_only_with_our_extractor(serve, project, rule, fetched):
    site = serve(RULED, etags=True)
    project.write(f"class Mine(SitecopySpider):\n    name = 'mine'\n    rules = [Rule({rule})]")
    for _ in range(2):
        site.log.clear()
        project.crawl(site.url(), "mine")
        assert sorted(site.targets()) == sorted(["/", *fetched.split()])
    if "/news/1" not in fetched:
        assert why(project.out, site.url("/news/1"))["rule"] == "rules"
    if "/docs/1" in fetched:
        assert b'href="docs/1' in project.files["index.html"]


def test_our_rules_callbacks_get_each_page_also_on_a_resumed_run(serve, project):
    site = serve({"/": page("list"), "/list": page(*(f"item/{n}" for n in range(20)))}, etags=True)
    site.routes |= {f"/item/{n}": page("/never", text=f"Item {n * 7}") for n in range(20)}
    project.write(
        """
        class Mine(SitecopySpider):
            name = "mine"
            rules = [
                Rule(SiteLinkExtractor(allow="/item/"), callback="item", cb_kwargs={"kind": "k"}),
                Rule(SiteLinkExtractor()),
            ]

            def item(self, response, kind):
                note(kind, response.css("p::text").get())
        """
    )
    project.crawl(site.url(), "mine", max_pages=8)
    assert len(project.notes) == 6
    project.crawl(site.url(), "mine")
    assert sorted(project.notes) == sorted(["k", f"Item {n * 7}"] for n in range(20))
    assert sorted(site.targets()) == sorted(site.routes)
    assert len(project.files) == 22


def test_the_extractor_works_in_any_crawlspider(serve, project):
    site = serve({"/": '<link rel=stylesheet href="s.css"><a href="a">a</a>', "/a": page()})
    project.write(
        f"""
        class Mine(scrapy.spiders.CrawlSpider):
            name = "mine"
            start_urls = [{site.url()!r}]
            rules = [Rule(SiteLinkExtractor())]
        """
    )
    project.scrapy("crawl", "mine")
    assert sorted(site.targets()) == ["/", "/a", "/s.css"]
