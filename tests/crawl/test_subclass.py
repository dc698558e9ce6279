"""The spider is a CrawlSpider, and Scrapy's settings keep their meaning."""

import json

from tests.commands import ROOT, SCRAPY, crawl_command, run, tree
from tests.origin import page, redirect


def test_the_manuals_subclass_gets_whole_pages_also_on_an_update(serve, out, tmp_path):
    example = (ROOT / "docs" / "extending.md").read_text().split("```python\n")[1].split("```")[0]
    (tmp_path / "titles.py").write_text(example)
    routes = {"/": page("news/a", "news/old", "other"), "/other": page(), "/news/a": page()}
    site = serve(
        routes | {"/news/old": redirect("/news/b"), "/news/b": "<title>B</title>"}, etags=True
    )
    feed = tmp_path / "items.jsonl"
    arguments = ["-a", f"start={site.url()}", "-a", f"out={out}", "-O", feed]
    for _ in range(2):
        site.log.clear()
        run([*SCRAPY, "runspider", tmp_path / "titles.py", *arguments])
        items = [json.loads(line) for line in feed.read_text().splitlines()]
        titles = {item["url"]: item["title"] for item in items if "title" in item}
        assert titles == {site.url("/news/a"): "Page", site.url("/news/b"): "B"}
        assert sorted(site.targets()) == sorted(site.routes)
        assert len(tree(out)) == 5


def test_scrapy_settings(serve, out):
    site = serve({f"/{n}": page(n + 1, text=f"Text {n * 7}") for n in range(50)})
    settings = {
        "USER_AGENT": "mine",
        "CLOSESPIDER_PAGECOUNT": 6,
        "AUTOTHROTTLE_ENABLED": True,
        "AUTOTHROTTLE_START_DELAY": 0.05,
        "DEFAULT_REQUEST_HEADERS": '{"Accept-Language": "de"}',
        "SITECOPY_SITEMAPS": False,
    }
    flags = [part for name, value in settings.items() for part in ("-s", f"{name}={value}")]
    assert (
        "Stopped (closespider_pagecount)"
        in run([*crawl_command(site.url("/0"), out), *flags]).stdout
    )
    assert 5 <= len(site.targets()) <= 7
    assert not site.asked("/sitemap.xml")
    assert {(a.headers["User-Agent"], a.headers["Accept-Language"]) for a in site.log} == {
        ("mine", "de")
    }
