"""What a new user comes to the report for, done in a browser."""

import re
import shlex
from collections import Counter

from tests.archive.tools import watched
from tests.commands import headline, rows, sitecopy, status
from tests.origin import page


def story(name):
    return page("/", text=" ".join(f"{name}w{number}" for number in range(60)))


def report(out):
    return (out / ".sitecopy" / "report.html").as_uri()


def paste(tab, button):
    """Presses a Copy button, and runs what that has put on the clipboard."""
    button.click()
    tab.wait_for_selector("text=Copied")
    tab.focus("#search")
    tab.keyboard.press("Control+V")
    program, *words = shlex.split(tab.input_value("#search"))
    assert program == "sitecopy"
    sitecopy(*words, code=None)


def test_a_gap_opens_its_whole_list_and_its_button_mends_the_copy(serve, tmp_path, chromium):
    out, closed = tmp_path / "my copy", [f"/closed/%D1%8F{number}" for number in range(120)]
    site = {
        "/robots.txt": "User-agent: *\nDisallow: /closed/",
        "/": page("/a"),
        "/a": page(*closed),
    }
    origin = serve(site | {name: story(name) for name in closed})
    sitecopy("copy", origin.url(), "--out", out)
    with watched(chromium) as tab:
        tab.goto(report(out))
        assert "/closed/я0" in tab.inner_text("#verdict")
        tab.click("#verdict a:text('120 URLs')")
        tab.wait_for_selector("#count:text('1 to 100 of 120')")
        tab.locator("text=Next").last.click()
        last = tab.inner_text("#urls tbody tr:last-child")
        assert "/closed/я119" in last
        assert f"Linked from {origin.url('/a')}" in last
        assert tab.locator(".count").all_inner_texts() == ["101 to 120 of 120"] * 2
        paste(tab, tab.locator("#verdict button"))
        assert not tab.errors
    assert headline(out) == "Complete"


def test_back_returns_to_the_same_view(serve, out, chromium):
    names = [f"/n{number}" for number in range(130)]
    origin = serve({"/": page(*names)} | {name: story(name) for name in names})
    sitecopy("copy", origin.url(), "--out", out)
    with watched(chromium) as tab:
        tab.goto(report(out))
        tab.fill("#search", "/n")
        tab.select_option("#order", "url")
        tab.locator("text=Next").first.click()
        view = tab.inner_text("#urls")
        tab.click("#urls tbody a >> nth=0")
        tab.wait_for_url(re.compile(r"/n\d+\.html$"))
        tab.go_back()
        tab.wait_for_selector("#count:text('101 to 130 of 130')")
        assert (tab.input_value("#search"), tab.inner_text("#urls")) == ("/n", view)


def test_a_doubted_answer_is_shown_with_the_kept_one_and_accepted_alone(serve, out, chromium):
    origin = serve({"/": page("/a", "/b"), "/a": story("a"), "/b": story("b")})
    sitecopy("copy", origin.url(), "--out", out)
    origin.routes |= {"/a": page("/", text="Kiinni tänään"), "/b": page("/", text="Virhe")}
    sitecopy("update", out, code=8)
    with watched(chromium) as tab:
        tab.goto(report(out))
        tab.click("#verdict a:text('2 URLs')")
        row = tab.locator("#urls tbody tr", has_text='now "Virhe"')
        assert 'it had "bw0 bw1' in row.inner_text()
        paste(tab, row.locator("button"))
    outcomes = {url[-1]: row["outcome"] for url, row in rows(out).items()}
    assert outcomes == {"/": "unchanged", "a": "failed", "b": "changed"}


def test_the_totals_the_changes_and_the_list_agree(serve, out, chromium):
    names = ["/same", "/edited", "/unlinked", "/dead", "/private/x"]
    origin = serve({"/": page(*names)} | {name: story(name) for name in names})
    sitecopy("copy", origin.url(), "--out", out)
    origin.routes["/"] = page("/same", "/edited", "/dead", "/added", "/private/x")
    origin.routes |= {"/edited": story("/edited") + "More.", "/dead": None, "/added": story("n")}
    for flags in ((), ("--exclude-directories", "/private"), ()):
        said = sitecopy("update", out, *flags, code=8).stdout
        listed = Counter(row["outcome"] for row in rows(out).values())
        totals = status(out)["totals"]
        with watched(chromium) as tab:
            tab.goto(report(out))
            shown, changes = tab.inner_text("#totals").split(), tab.inner_text("#changes")
        for outcome in ("new", "changed", "unchanged", "gone", "failed"):
            count = listed[outcome]
            assert f" {count} {outcome}" in said
            assert totals[outcome] == int(shown[shown.index(outcome) + 1]) == count
            if outcome in ("new", "changed", "gone"):
                assert re.findall(rf"^{outcome} (\d+) URL", changes, re.M) == [str(count)] * (
                    count > 0
                )
    assert headline(out) == "All saved within its rules but 1 broken link on the site"


def test_with_the_site_down_it_does_not_say_that_nothing_changed(serve, out, chromium):
    origin = serve({"/": page("/a"), "/a": story("a")})
    sitecopy("copy", origin.url(), "--out", out)
    origin.close()
    sitecopy("update", out, "--tries", 1, "--max-outage", 0, code=4)
    with watched(chromium) as tab:
        tab.goto(report(out))
        assert "cannot tell what has changed" in tab.inner_text("#changes")


def test_a_rebuild_makes_the_copy_sound_again(serve, out, chromium):
    origin = serve({"/": page("/a"), "/a": story("a")})
    sitecopy("copy", origin.url(), "--out", out)
    (out / origin.directory / "a.html").unlink()
    sitecopy("verify", out, code=1)
    assert headline(out).startswith("Not sound")
    with watched(chromium) as tab:
        tab.goto(report(out))
        paste(tab, tab.locator("#verdict button"))
    assert headline(out) == "Complete"
