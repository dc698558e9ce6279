"""Scrapy's settings keep their meaning."""

from tests.commands import crawl_command, run
from tests.origin import page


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
