"""A user's downloader middlewares, handlers and signal receivers act on the copy."""

import gzip
import hashlib

import pytest
from warcio import ArchiveIterator

from tests.commands import rows, sitecopy, why
from tests.origin import PNG, Answer, page, redirect

MINE = {"mine.Mine": 543}
STOCK = "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler"


def packed(text):
    return Answer(gzip.compress(text.encode(), mtime=0), headers={"Content-Encoding": "gzip"})


def warc(project):
    """Each record that holds a body: its headers and its payload as stored, by URL."""
    sitecopy("export", project.out, project.folder / "all.warc.gz")
    with (project.folder / "all.warc.gz").open("rb") as file:
        return {
            record.rec_headers["WARC-Target-URI"]: (record.rec_headers, record.raw_stream.read())
            for record in ArchiveIterator(file, check_digests="raise")
            if record.rec_type in ("response", "resource")
        }


REDACT = """
class Mine:
    def process_response(self, request, response):
        if b"s3cret" not in response.body:
            return response
        return response.replace(body=response.body.replace(b"s3cret", b"[gone]") + b"<hr>")
"""


def test_an_edited_body_is_stored_written_and_marked(serve, project):
    site = serve({"/": page("a"), "/a": packed(page("b", text="s3cret")), "/b": page()}, etags=True)
    project.write(REDACT, DOWNLOADER_MIDDLEWARES=MINE)
    for outcome in ("new", "unchanged"):
        project.crawl(site.url())
        saved = project.files["a.html"]
        assert b"[gone]" in saved and saved.count(b"<hr>") == 1 and "b.html" in project.files
        found = rows(project.out)
        assert found[site.url("/a")]["outcome"] == outcome
        assert [url for url, row in found.items() if row["edited"]] == [site.url("/a")]
    assert [asked.status for asked in site.asked("/b")] == [200, 304]

    records = warc(project)
    headers, payload = records[site.url("/a")]
    assert headers["WARC-Type"] == "resource" and headers["Sitecopy-Edited"]
    assert b"[gone]" in payload
    assert records[site.url("/b")][0]["WARC-Type"] == "response"
    stored = b"".join(path.read_bytes() for path in project.out.rglob("*") if path.is_file())
    assert b"s3cret" not in stored and site.routes["/a"].body not in stored


def test_a_middleware_that_comes_or_goes_acts_on_an_update(serve, project):
    site = serve({"/": page(text="s3cret")}, etags=True)
    project.crawl(site.url())
    project.write(REDACT, DOWNLOADER_MIDDLEWARES=MINE)
    project.crawl(site.url())
    assert site.asked("/")[-1].status == 304
    assert b"s3cret" not in project.files["index.html"]
    project.write("")
    project.crawl(site.url())
    assert b"s3cret" in project.files["index.html"]
    assert rows(project.out)[site.url()]["edited"] is None


def test_a_middleware_gets_decoded_responses_of_the_usual_classes(serve, project):
    long = page(text="word " * 1_200_000)
    routes = {"/": packed(page("long", images=["i.png"])), "/i.png": PNG, "/long": long}
    site = serve(routes, etags=True)
    project.write(
        """
        class Mine:
            def process_response(self, request, response):
                if response.status == 200:
                    title = isinstance(response, HtmlResponse) and response.css("title::text").get()
                    note(response.url, type(response).__name__, title)
                return response
        """,
        DOWNLOADER_MIDDLEWARES=MINE,
    )
    for _ in range(2):
        project.crawl(site.url())
        assert sorted(project.notes) == [
            [site.url(), "HtmlResponse", "Page"],
            [site.url("/i.png"), "Response", False],
            [site.url("/long"), "HtmlResponse", "Page"],
        ]
    assert {row["outcome"] for row in rows(project.out).values()} == {"unchanged"}
    headers, payload = warc(project)[site.url()]
    assert (headers["WARC-Type"], payload) == ("response", routes["/"].body)


def test_a_large_body_is_a_response_that_points_at_its_file(serve, project):
    large = bytes(range(256)) * 40_000
    site = serve({"/": page("kept.bin", "cut.bin"), "/kept.bin": large, "/cut.bin": large + b"x"})
    project.write(
        """
        class Mine:
            def process_response(self, request, response):
                if request.url.endswith(".bin"):
                    note(len(response.body), response.path.stat().st_size // 1000)
                if request.url.endswith("cut.bin"):
                    with open("mine.bin", "wb") as file:
                        file.write(response.path.read_bytes()[:5])
                    return response.replace(path="mine.bin")
                return response.replace(body=response.body)
        """,
        DOWNLOADER_MIDDLEWARES=MINE,
    )
    project.crawl(site.url())
    assert project.notes == [[0, 10240]] * 2
    assert (project.files["kept.bin"], project.files["cut.bin"]) == (large, large[:5])
    assert [url[-7:] for url, row in rows(project.out).items() if row["edited"]] == ["cut.bin"]
    assert (project.folder / "mine.bin").exists()
    assert not list(project.out.glob(".sitecopy/partial/*"))


def test_a_middlewares_own_response_or_request_is_saved_and_followed(serve, project):
    site = serve({"/": page("made", "old", "again", "failing"), "/new": page("from-new")})
    site.routes |= {"/from-made": page(), "/from-new": page(), "/again": page(text="twice")}
    site.routes["/failing"] = Answer(status=410)
    project.write(
        """
        class Mine:
            seen = set()

            def process_request(self, request):
                if request.url.endswith("/made"):
                    return HtmlResponse(request.url, body=b'<a href="from-made">stand-in</a>')
                if request.url.endswith("/old"):
                    return Request(request.url.replace("/old", "/new"), headers={"X-Mine": "1"})

            def process_response(self, request, response):
                if request.url.endswith("/again") and request.url not in self.seen:
                    self.seen.add(request.url)
                    return Request(request.url, dont_filter=True)
                if response.status == 410:
                    return HtmlResponse(request.url, body=b"<p>rescued")
                return response
        """,
        DOWNLOADER_MIDDLEWARES=MINE,
    )
    project.crawl(site.url())
    names = ["again", "failing", "from-made", "from-new", "index", "made", "new"]
    assert sorted(project.files) == [f"{name}.html" for name in names]
    assert b'href="new.html"' in project.files["index.html"]
    assert not (site.asked("/made") or site.asked("/old")) and len(site.asked("/again")) == 2
    assert [asked.headers["X-Mine"] for asked in site.asked("/new")] == ["1"]
    assert warc(project)[site.url("/made")][0]["WARC-Type"] == "resource"


def test_a_middleware_that_moves_a_request_to_another_host_takes_no_secret_along(serve, project):
    other = serve({"/": page()}, address="127.0.0.2")
    site = serve({"/": page("away")})
    project.write(
        f"""
        class Mine:
            def process_response(self, request, response):
                is_away = request.url.endswith("/away")
                return request.replace(url={other.url()!r}) if is_away else response
        """,
        DOWNLOADER_MIDDLEWARES=MINE,
    )
    project.crawl(site.url(), header="X-Key: k", user="u", password="p", auth_no_challenge=True)
    assert site.asked("/away")[0].headers["X-Key"] == "k"
    (asked,) = other.asked("/")
    assert (asked.headers["X-Key"], asked.headers["Authorization"]) == (None, None)


def test_ignoring_and_raising_cost_one_url_each(serve, project):
    site = serve({"/": page("ignored", "broken", "fine"), "/fine": page()})
    project.write(
        """
        class Mine:
            def process_request(self, request):
                if request.url.endswith("/ignored"):
                    raise IgnoreRequest("not for us")
                if request.url.endswith("/broken"):
                    raise KeyError("oops")
        """,
        DOWNLOADER_MIDDLEWARES=MINE,
    )
    project.crawl(site.url(), code=1)
    assert why(project.out, site.url("/ignored"))["detail"] == "mine.Mine ignored it: not for us"
    assert why(project.out, site.url("/broken"))["outcome"] == "failed"
    assert sorted(project.files) == ["fine.html", "index.html"]


def test_scrapys_own_http_handler_makes_the_same_copy(serve, project):
    tries = []

    def flaky(asked):
        tries.append(asked)
        return page(text="at last") if len(tries) > 1 else Answer(status=503)

    links = ["flaky", "moved", *(f"p{n}" for n in range(12))]
    site = serve({"/": packed(page(*links, images=["i.png"])), "/i.png": PNG}, etags=True)
    site.routes |= {"/flaky": flaky, "/moved": redirect("/p0")}
    site.routes |= {f"/p{n}": page(text=f"Page {n * 7}") for n in range(12)}
    project.write("", DOWNLOAD_HANDLERS={"http": STOCK})
    project.crawl(site.url(), connections=1, wait=0.05)
    theirs = project.files
    assert site.most_busy == 1 and site.log[-1].time - site.log[0].time > 0.045 * len(links)
    assert {asked.headers["User-Agent"][:8] for asked in site.log} == {"sitecopy"}
    assert warc(project)[site.url()][1] == site.routes["/"].body
    project.crawl(site.url())
    assert site.asked("/p3")[-1].status == 304

    project.out = project.folder / "ours"
    project.write("")
    project.crawl(site.url())
    assert project.files == theirs and len(theirs) == 15


SIGNALS = """
import hashlib

class Mine:
    @classmethod
    def from_crawler(cls, crawler):
        self = cls()
        self.stats, self.digests = crawler.stats, {}
        for name in ("request_scheduled", "headers_received", "bytes_received", "spider_closed"):
            crawler.signals.connect(getattr(self, name), getattr(signals, name))
        return self

    def request_scheduled(self, request, spider):
        note("scheduled", request.url)
        if "unwanted" in request.url:
            raise IgnoreRequest

    def headers_received(self, headers, body_length, request, spider):
        note("headers", request.url, headers["Content-Type"].decode(), body_length)
        if "by-head" in request.url:
            raise StopDownload(fail=False)

    def bytes_received(self, data, request, spider):
        self.digests.setdefault(request.url, hashlib.sha256()).update(data)
        if "by-bytes" in request.url:
            raise StopDownload

    def spider_closed(self):
        for url, digest in self.digests.items():
            note("bytes", url, digest.hexdigest())
        note("stats", {k: v for k, v in self.stats.get_stats().items() if "downloader/" in k})
"""


@pytest.mark.parametrize("handlers", [{}, {"http": STOCK}], ids=["ours", "stock"])
def test_signals_and_statistics(serve, project, handlers):
    large = bytes(range(256)) * 24_000
    site = serve({"/": page("large.bin", "unwanted", "by-head", "by-bytes"), "/large.bin": large})
    site.routes |= {"/by-head": page(), "/by-bytes": page()}
    project.write(SIGNALS, EXTENSIONS={"mine.Mine": 0}, DOWNLOAD_HANDLERS=handlers)
    project.crawl(site.url(), sitemaps=False)
    notes = project.notes
    scheduled = [note[1].removeprefix(site.base) for note in notes if note[0] == "scheduled"]
    assert scheduled == ["/", "/large.bin", "/unwanted", "/by-head", "/by-bytes"]
    url = site.url("/large.bin")
    assert ["headers", url, "application/octet-stream", len(large)] in notes
    assert ["bytes", url, hashlib.sha256(large).hexdigest()] in notes
    stats = notes[-1][1]
    assert stats["downloader/request_count"] == stats["downloader/request_method_count/GET"] == 5
    assert stats["downloader/response_status_count/404"] == 1
    assert len(large) < stats["downloader/response_bytes"] < len(large) + 5000
    assert stats["downloader/request_bytes"] > 0 and stats["downloader/exception_count"] == 1
    assert sorted(project.files) == ["index.html", "large.bin"] and not site.asked("/unwanted")
    for target in ("/unwanted", "/by-head", "/by-bytes"):
        assert "an extension" in why(project.out, site.url(target))["detail"]


RULES = "sitecopy.middlewares.rules.RulesMiddleware"
FILTERS = {"level": 1, "reject": "zip", "exclude_directories": "/docs/no", "ignore_tags": "img"}


@pytest.fixture
def filtered(serve):
    other = serve({"/": page()}, address="127.0.0.2")
    links = ("/up", "a.zip", "no/x", "deep", other.url())
    site = serve({"/docs/": page(*links, images=["i.png"]), "/docs/deep": page("deeper")})
    site.fallback = lambda asked: None if asked.target.endswith((".txt", ".xml")) else page()
    return site, other


def test_without_the_rules_middleware_no_filter_applies(filtered, project):
    site, other = filtered
    project.crawl(site.url("/docs/"), **FILTERS)
    assert (sorted(site.targets()), other.targets()) == (["/docs/", "/docs/deep", "/up"], [])
    assert [asked.method for asked in site.asked("/up")] == ["HEAD"]  # it might be a document
    site.log.clear()
    project.write("", DOWNLOADER_MIDDLEWARES={RULES: None})
    project.crawl(site.url("/docs/"), **FILTERS)
    assert (len(site.targets()), other.targets()) == (7, ["/"])


def test_a_subclass_of_the_rules_middleware_has_the_last_word(filtered, project):
    site, other = filtered
    project.write(
        """
        from sitecopy.middlewares.rules import RulesMiddleware

        class Mine(RulesMiddleware):
            def process_request(self, request):
                if request.url.endswith("/deep"):
                    raise IgnoreRequest
                if not request.url.endswith(("/up", ".zip")):
                    super().process_request(request)
        """,
        DOWNLOADER_MIDDLEWARES={RULES: None, "mine.Mine": 50},
    )
    project.crawl(site.url("/docs/"), **FILTERS)
    assert (sorted(site.targets()), other.targets()) == (["/docs/", "/docs/a.zip", "/up"], [])
    assert why(project.out, site.url("/docs/i.png"))["rule"] == "ignore_tags"
    assert why(project.out, other.url())["rule"] == "span_hosts"
