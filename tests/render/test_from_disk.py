"""One rendered crawl of many script-built pages; each must then work from a moved folder."""

import re
import shutil
from collections import Counter
from types import SimpleNamespace

import pytest

from tests.commands import as_sent, crawl, sitecopy, tree
from tests.origin import Origin, page
from tests.render.cases import FROZEN, LIVE, ROUTER
from tests.render.reader import reading, routes, shows, shows_images

CASES = LIVE | {"frozen": FROZEN, "router": ROUTER}
PLAIN = "<!doctype html><p id=p>text</p><script>p.append(' and more')</script>"


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    site = {"/": page("plain.html", *(f"{name}/" for name in CASES)), "/plain.html": PLAIN}
    for name, case in CASES.items():
        site |= routes(name, case)
    origin = Origin(site, etags=True, fallback=lambda a: site.get(a.target.partition("&_=")[0]))
    base = tmp_path_factory.mktemp("rendered")
    done = crawl(origin.url(), base / "copy", render="always")
    moved = base / "moved to 100% é"
    shutil.copytree(base / "copy", moved, ignore=shutil.ignore_patterns(".sitecopy"))
    yield SimpleNamespace(
        origin=origin,
        out=base / "copy",
        site=moved / origin.directory,
        asked=origin.targets(),
        choices=dict(re.findall(r"rendered http://[^/]+/([^/ ]*)/? \((\w+)", done.output)),
    )
    origin.close()


@pytest.mark.parametrize("name", LIVE)
def test_scripts_run(copy, browser, name):
    assert copy.choices[name] == "live"
    with reading(browser, copy.site / name / "index.html") as tab:
        shows(tab, "worked")
        shows_images(tab, LIVE[name].images)


def test_every_srcset_candidate_is_kept(copy, browser):
    with reading(browser, copy.site / "built-urls/index.html", device_scale_factor=2) as tab:
        shows_images(tab, 4)
        assert "n=3" in tab.evaluate("decodeURIComponent(document.images[1].currentSrc)")


def test_a_page_that_cannot_run_is_frozen(copy, browser):
    assert copy.choices["frozen"] == "frozen"
    with reading(browser, copy.site / "frozen/index.html") as tab:
        assert tab.inner_text("body").split() == ["worked", "once"]
        assert tab.evaluate("getComputedStyle(out).color") == "rgb(1, 2, 3)"
        assert tab.input_value("#field") == "typed"
        shows_images(tab, 1)
        tab.click("text=shadowed")
        shows(tab, "inner")


def test_a_page_that_needs_nothing_gets_only_the_policy(copy):
    assert copy.choices["plain.html"] == "plain"
    assert as_sent((copy.site / "plain.html").read_text()) == PLAIN


def test_hash_routes_and_lazy_content(copy, browser):
    with reading(browser, copy.site / "router/index.html") as tab:
        tab.click("text=to one")
        tab.click("text=to two")
        shows(tab, "second route")
        tab.go_back()
        shows(tab, "to two")
        tab.evaluate("end.scrollIntoView()")
        shows(tab, "scrolled in")


@pytest.mark.parametrize("control", ["link", "assign", "push"])
def test_scripts_lead_to_saved_pages(copy, browser, control):
    with reading(browser, copy.site / "router/index.html") as tab:
        tab.click(f"#{control}")
        shows(tab, "the next page")
        assert tab.url.startswith(copy.site.as_uri())


def test_each_file_is_fetched_once(copy):
    assert [target for target, count in Counter(copy.asked).items() if count > 1] == []


def test_rebuild_needs_no_network_or_browser(copy):
    before = tree(copy.out)
    for name in ("_sitecopy", copy.origin.directory):
        shutil.rmtree(copy.out / name)
    copy.origin.log.clear()
    sitecopy("rebuild", copy.out)
    assert tree(copy.out) == before
    assert not copy.origin.log


def test_an_update_renders_and_writes_only_what_changed(copy):
    def stamps():
        return {name: (copy.out / name).stat().st_ctime_ns for name in tree(copy.out)}

    before = stamps()
    done = crawl(copy.origin.url(), copy.out, render="always")
    assert "rendered http" not in done.output
    assert stamps() == before

    copy.origin.routes |= {"/frozen/word.txt": "changed"}
    done = crawl(copy.origin.url(), copy.out, render="always")
    assert re.findall(r"rendered (\S+)", done.output) == [copy.origin.url("/frozen/")]
    assert ">changed<" in (copy.out / copy.origin.directory / "frozen/index.html").read_text()

    done = crawl(copy.origin.url(), copy.out)
    assert " 0 gone" in done.output
