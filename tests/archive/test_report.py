import json
import os
import shlex
import sys
from dataclasses import replace
from html import escape

import pytest

from sitecopy.store import runs, visits
from sitecopy.store.catalog import Store
from sitecopy.store.records import Outcome, RunState, Visit
from tests.archive.tools import private_crawl, watched
from tests.commands import sitecopy
from tests.origin import Answer, Origin, page

MARKUP = '</script><img src=x onerror="window.ran=1"><!--<script>\'&'


def report_of(folder):
    return "file://" + sitecopy("report", folder, "--no-open").stdout.strip()


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    """A copy with something for each section."""

    def endless(asked):
        if asked.target.startswith("/docs/loop/"):
            return page("more/")
        return None

    links = ("titled", "missing", "broken", "loop/", "/blog/2020/a", "/blog/b", "it's&(x)%3Cb%3E")
    origin = Origin(
        {
            "/docs/": page(*links, "https://elsewhere.example/wiki/x"),
            "/docs/titled": f"<title>{escape(MARKUP)}</title><a href=missing>x</a>",
            "/docs/broken": Answer("no", status=500),
        },
        fallback=endless,
    )
    folder = tmp_path_factory.mktemp("troubled") / "copy"
    origin.said = private_crawl(origin.url("/docs/"), folder, tries=1).output
    origin.close()
    return origin, folder


def test_a_crawl_leaves_a_report_and_names_it(troubled):
    origin, folder = troubled
    path = folder / ".sitecopy" / "report.html"
    assert str(path) in origin.said
    assert origin.url("/docs/missing") in path.read_text()


def test_it_says_what_is_missing_and_what_to_change(troubled, chromium):
    origin, folder = troubled
    with watched(chromium) as tab:
        tab.goto(report_of(folder))
        verdict = tab.inner_text("#verdict")
        assert "Not complete: 3 URLs failed" in verdict
        assert "1 URL met an error on the server" in verdict
        assert "2 URLs left out by no_parent." in verdict
        assert f"To include: sitecopy update {folder} --parent" in verdict
        missing = tab.locator("#failed tr", has_text="/docs/missing").inner_text()
        assert "404" in missing
        assert origin.url("/docs/titled") in missing
        left_out = " ".join(tab.inner_text("#left-out").split())
        assert f"{origin.url('/blog/')} 2 {origin.url('/docs/')}" in left_out
        assert "--span-hosts" not in verdict
        assert "/docs/*/*" in tab.inner_text("#traps")
        assert tab.locator("#charts rect").count() > 0
        assert "text/html" in tab.inner_text("#charts")
        assert (tab.errors, tab.requests) == ([], [tab.url])


def test_markup_from_a_site_stays_text(troubled, chromium):
    origin, folder = troubled
    fault = {"kind": MARKUP, "url": MARKUP, "path": None, "detail": MARKUP}
    found = {"run": 1, "time": 0, "browser": True, "checked": 1, "faults": [fault]}
    (folder / ".sitecopy" / "verify.json").write_text(json.dumps(found))
    with Store.open(folder, write=True) as store:
        visit = visits.get(store, origin.url("/docs/broken"))
        visits.put(store, replace(visit, detail=MARKUP))
        store.commit()
    with watched(chromium) as tab:
        tab.goto(report_of(folder))
        counts = [tab.inner_text(name).count(MARKUP) for name in ("#failed", "#verify", "#urls")]
        assert counts == [1, 3, 2]
        assert tab.evaluate("[window.ran, document.images.length]") == [None, 0]


def test_it_works_by_keyboard_in_the_dark_on_a_narrow_screen(troubled, chromium):
    narrow = {"width": 320, "height": 600}
    with watched(chromium, viewport=narrow, color_scheme="dark") as tab:
        tab.goto(report_of(troubled[1]))
        assert tab.evaluate("document.documentElement.scrollWidth") <= 320
        assert tab.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(17, 21, 28)"
        for key in [*["Tab"] * 7, "Enter", "Tab"]:  # to "All URLs", and from there to the search
            tab.keyboard.press(key)
        tab.keyboard.type("TITLED 200")
        assert tab.inner_text("#count") == "1 to 1 of 1"
        for key in [*["Tab"] * 7, "Enter"]:  # past the other filters and the pager
            tab.keyboard.press(key)
        tab.wait_for_url("**/titled.html")


def test_changes_since_the_last_run(story, own_copy, chromium):
    with watched(chromium) as tab:
        tab.goto(report_of(own_copy))
        assert story.url("/a.html") in tab.inner_text("#changes")
        assert story.url("/big.bin") not in tab.inner_text("#changes")
        assert tab.locator("#runs tbody tr").count() == 3


def test_a_stopped_run_with_100_000_urls(own_copy, chromium):
    with Store.open(own_copy, write=True) as store:
        for number in range(100_000):
            url = f"https://host{number % 300}.example/page/{number}.html"
            visits.put(store, Visit(url, 3, Outcome.REFUSED, rule="span_hosts"))
        runs.end(store, 3, RunState.STOPPED, 130, visits.totals(store, 3))
        store.commit()
    with watched(chromium) as tab:
        tab.goto(report_of(own_copy))
        assert "did not reach its end" in tab.inner_text("#verdict")
        assert tab.evaluate("document.querySelectorAll('*').length") < 3000
        tab.select_option("#outcome", "refused")
        tab.click("text=Next")
        assert tab.inner_text("#count") == "101 to 200 of 100,000"
        tab.fill("#search", "/99999.html")
        assert tab.inner_text("#urls td >> nth=0").startswith("https://host99.example/page/99999")


def test_a_remedy_that_quotes_a_site_stays_text(own_copy, chromium):
    remedy = "accept=" + shlex.quote(f"`{MARKUP}`")
    with Store.open(own_copy, write=True) as store:
        url = "https://elsewhere.example/x"
        visits.put(store, Visit(url, 3, Outcome.REFUSED, rule=MARKUP, remedy=remedy))
        store.commit()
    with watched(chromium) as tab:
        tab.goto(report_of(own_copy))
        assert f"left out by {MARKUP}." in tab.inner_text("#verdict")
        command = shlex.split(tab.inner_text("#verdict .command >> nth=-1"))
        assert command[-2:] == ["--accept", f"`{MARKUP}`"]
        assert tab.evaluate("[window.ran, document.images.length]") == [None, 0]


def test_the_command_opens_it_in_the_users_browser(own_copy, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text(f"#!{sys.executable}\nimport sys\nprint('opened', sys.argv[1])\n")
    browser.chmod(0o755)
    (own_copy / ".sitecopy" / "verify.json").write_text("[damaged")
    said = sitecopy("report", own_copy, env=os.environ | {"BROWSER": str(browser)}).stdout
    path = own_copy / ".sitecopy" / "report.html"
    assert said == f"{path}\nopened {path.as_uri()}\n"
