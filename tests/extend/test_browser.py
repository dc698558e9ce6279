"""meta["playwright"], page methods and PLAYWRIGHT_* settings work as scrapy-playwright says."""

import pytest

from sitecopy.render.browser import find_browser
from tests.commands import rows
from tests.origin import PNG, Answer, page, redirect

APP = """<!DOCTYPE html><title>App</title><p id="out"></p><button>More</button>
<form method="post" action="search"><input name="q"><input type="submit"></form>
<img src="ad.png"><a href="next">next</a>
<script>
out.textContent = "start " + navigator.language + location.hash;
document.querySelector("button").onclick = async () => {
    const more = document.createElement("h2");
    more.textContent = await (await fetch(["mo", "re.txt"].join(""))).text();
    document.body.append(more);
};
</script>"""
CLICK = '[PageMethod("click", "button"), PageMethod("wait_for_selector", "h2")]'


@pytest.fixture
def site(serve):
    def search(asked):
        return f"<h1>Found {asked.body.decode()}</h1>"

    routes = {"/app": APP, "/more.txt": "Clicked", "/ad.png": PNG, "/next": page()}
    moved = redirect("/app", **{"Set-Cookie": "id=1"})
    return serve(routes | {"/": moved, "/search": search, "/file.pdf": Answer(b"%PDF-1")})


def test_a_request_with_page_methods(site, project):
    project.write(
        f"""
        from scrapy_playwright.page import PageMethod

        class Mine(SitecopySpider):
            name = "mine"

            async def start(self):
                methods = {CLICK} + [PageMethod("evaluate", "innerWidth")]
                meta = {{"playwright": True, "playwright_page_methods": methods}}
                yield Request({site.url()!r}, self.page, meta=meta)
                yield Request({site.url("/file.pdf")!r}, self.file, meta={{"playwright": True}})

            def page(self, response):
                width = response.meta["playwright_page_methods"][-1].result
                note(response.url, response.css("#out::text, h2::text").getall(), width)

            def file(self, response):
                note(response.url, response.body.decode())
        """,
        CONCURRENT_REQUESTS=1,
        PLAYWRIGHT_CONTEXTS={
            "default": {"locale": "de", "viewport": {"width": 500, "height": 400}}
        },
    )
    for _ in range(2):
        site.log.clear()
        project.crawl(spider="mine", connections=1)
        assert sorted(project.notes) == [
            [site.url("/app"), ["start de", "Clicked"], 500],
            [site.url("/file.pdf"), "%PDF-1"],
        ]
        assert sorted(site.targets()) == sorted(site.routes.keys() - {"/search"})
    assert site.asked("/more.txt")[0].headers["Cookie"] == "id=1"
    saved = project.files["app.html"]
    assert b"<h2>Clicked</h2>" in saved and b'<script type="text/plain">' in saved
    assert "browser" in rows(project.out)[site.url("/app")]["edited"]


def test_a_callback_that_keeps_the_page_and_sends_a_form(site, project):
    project.write(
        f"""
        async def prepare(page, request):
            await page.add_init_script("window.mine = 1")

        def is_ad(request):
            return "ad.png" in request.url

        class Mine(SitecopySpider):
            name = "mine"

            async def start(self):
                meta = {{"playwright": True, "playwright_include_page": True}}
                meta["playwright_page_init_callback"] = prepare
                yield Request({site.url("/app#/route")!r}, self.page, meta=meta)

            async def page(self, response):
                page = response.meta["playwright_page"]
                note(await page.evaluate("[mine, location.hash, document.images[0].naturalWidth]"))
                await page.fill("input", "tide")
                await page.click("[type=submit]")
                note(await page.inner_text("h1"))
                await page.close()
        """,
        PLAYWRIGHT_ABORT_REQUEST="mine.is_ad",
    )
    project.crawl(spider="mine")
    assert project.notes == [[[1, "#/route", 0]], ["Found q=tide"]]
    assert site.url("/search") not in rows(project.out)


@pytest.mark.parametrize("render", ["off", "always"])
def test_a_middleware_adds_page_methods(site, project, render):
    project.write(
        f"""
        from scrapy_playwright.page import PageMethod

        class Mine:
            def process_request(self, request):
                request.meta["playwright"] = request.meta.get("playwright") or {render == "off"}
                if request.meta["playwright"] and request.url.endswith("/app"):
                    request.meta["playwright_page_methods"] = {CLICK}
        """,
        DOWNLOADER_MIDDLEWARES={"mine.Mine": 543},
    )
    project.crawl(site.url("/app"), render=render)
    assert b"<h2>Clicked</h2>" in project.files["app.html"]
    assert (project.files["ad.png"], project.files["more.txt"]) == (PNG, b"Clicked")
    assert len(site.asked("/app")) == 1


def test_rendering_obeys_the_settings_with_any_http_handler(serve, project):
    script = "<p>Text</p><script>for (const n of ['a', 'b']) fetch(n + '.json')</script>"
    site = serve({"/": script, "/a.json": "1", "/b.json": "2"})
    project.write(
        """
        def is_b(request):
            return request.url.endswith("b.json")

        async def headers(*, playwright_request, **_):
            return await playwright_request.all_headers() | {"x-mine": "1"}
        """,
        PLAYWRIGHT_ABORT_REQUEST="mine.is_b",
        PLAYWRIGHT_PROCESS_REQUEST_HEADERS="mine.headers",
        DOWNLOAD_HANDLERS={"http": "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler"},
    )
    project.crawl(site.url(), render="always")
    assert site.targets() == ["/", "/a.json"]
    assert site.asked("/a.json")[0].headers["X-Mine"] == "1"


def test_scrapy_playwrights_own_handler(site, project):
    project.write(
        f"""
        from scrapy_playwright.page import PageMethod

        class Mine(SitecopySpider):
            name = "mine"

            async def start(self):
                meta = {{"playwright": True, "playwright_page_methods": {CLICK}}}
                yield Request({site.url("/app")!r}, meta=meta)
        """,
        DOWNLOAD_HANDLERS={"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"},
        PLAYWRIGHT_LAUNCH_OPTIONS={
            "executable_path": find_browser(""),
            "args": ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        },
    )
    project.crawl(spider="mine")
    assert b"<h2>Clicked</h2>" in project.files["app.html"] and "next.html" in project.files
