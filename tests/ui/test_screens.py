"""The screens in a real browser, with the troubles that a user may meet."""

import json
import os
import signal

import pytest

from tests.commands import gaps, headline, sitecopy, status, wait_until
from tests.fleet.servers import free_port
from tests.fleet.workers import Held
from tests.origin import page
from tests.ui.panel import Interface, check_access, press, sees, visiting


@pytest.fixture
def interface(tmp_path, monkeypatch):
    """A browser for each crawl costs seconds, and the settings reach the crawls that it starts."""
    (tmp_path / "quick.py").write_text("SITECOPY_RENDER = 'off'\nSITECOPY_TRIES = 1\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("SCRAPY_SETTINGS_MODULE", "quick")
    with Interface(tmp_path / "home") as started:
        yield started


def story(name):
    return page("/", text=" ".join(f"{name}{number}" for number in range(60)))


def test_a_new_copy_in_full_and_a_doubted_answer(interface, chromium, serve):
    routes = {
        "/a": story("tide"),
        "/b": story("wind"),
        "/old/x": story("old"),
        "/secret": story("s"),
    }
    site = serve({"/": page(*routes), **routes, "/robots.txt": "User-agent: *\nDisallow: /secret"})
    with visiting(chromium, interface) as tab:
        press(tab, "More choices", "link")
        tab.get_by_label("Address", exact=True).fill(site.url())
        tab.keyboard.press("Enter")
        tab.get_by_label("Leave out /old").check()
        for address, answer in (
            ("/old/y", "is excluded"),
            ("/secret", "robots"),
            ("/c", "be copied"),
        ):
            tab.get_by_label("Would this address").fill(address)
            tab.keyboard.press("Enter")
            tab.locator("#testing [role=status]", has_text=answer).wait_for()
        tab.reload()
        assert tab.get_by_label("Leave out /old").is_checked()
        tab.get_by_text("All other options").click()
        tab.get_by_label("Search the options").fill("copy's title")
        assert tab.locator(".option:visible").count() == 1
        tab.get_by_label("Title").fill("--Harbour")
        check_access(tab)
        press(tab, "Start copying")

        sees(tab, "Not complete: 1 URL left out by robots.txt")
        assert tab.locator("h1").inner_text() == "--Harbour"
        tab.get_by_label("Why is this address missing?").fill("/old/x")
        tab.keyboard.press("Enter")
        sees(tab, "/old/ is excluded")
        check_access(tab)
        site.routes["/a"] = page("/", text="Please subscribe")
        press(tab, "Include")
        sees(tab, "lacks most of the content")
        assert site.asked("/secret")
        press(tab, "Compare them", "link")
        tab.get_by_role("link", name="Compare", exact=True).click()
        assert "tide7" in tab.locator("del").last.inner_text()
        assert tab.locator("ins").last.inner_text() == "Please subscribe"
        check_access(tab)
        press(tab, "Accept")
        sees(tab, "Complete within its rules")

        press(tab, "Options", "link")
        tab.get_by_label("Exclude directories").fill("")
        press(tab, "Update with these")
        tab.get_by_role("heading", name="Complete", exact=True).wait_for()
        tab.go_back()
        sees(tab, "The copy remembers these")


def test_a_crawl_is_steered_and_outlives_the_interface(interface, chromium, serve):
    tags = {f"/tag/{number}": story(f"t{number}x") for number in range(30)}
    site = serve({"/": page("/big.zip", "/a", *tags, text="Ahoy"), "/a": story("a"), **tags})
    site.routes["/big.zip"], out = "never sent", interface.home / "club"
    with Held(site, "/big.zip"):
        interface.submit("new", {"address": site.url(), "name": "club", "connections": "1"})
        wait_until(lambda: site.asked("/big.zip"))
        interface.process.send_signal(signal.SIGINT)
        interface.process.wait(30)
        with Interface(interface.home) as again, visiting(chromium, again) as tab:
            press(tab, "Watch", "link")
            with tab.context.expect_page() as opened:
                press(tab, "Browse it so far", "link")
            sees(opened.value, "Ahoy")
            opened.value.close()
            press(tab, "Pause")
            tab.get_by_role("heading", name="Paused").wait_for()
            row = tab.locator("#queue tr", has_text="/tag/*").first
            assert row.locator(".number").inner_text() == "30"
            check_access(tab)
            for order in ("Exclude /tag/", "Undo /tag/", "Exclude /tag/", "Skip http"):
                with tab.expect_navigation():
                    press(tab, order)
                tab.mouse.move(0, 0)
            tab.get_by_label("Requests at once").fill("2")
            with tab.expect_navigation():
                press(tab, "Set the pace")
            press(tab, "Resume")
            sees(tab, "What the copy lacks")
    assert not [target for target in site.targets() if target.startswith("/tag/")]
    assert [gap["examples"][0]["url"] for gap in gaps(out).values()] == [site.url("/big.zip")]
    sitecopy("update", out)
    assert headline(out) == "Complete within its rules"


def test_each_trouble_gets_a_sentence_and_a_next_step(interface, chromium, serve):
    site = serve({"/": page("/a"), "/a": story("a")})
    with visiting(chromium, interface) as tab:
        sees(tab, "No copies yet")
        for typed, said in (
            ("harbour society", "is not a web address"),
            (f"http://127.0.0.1:{free_port()}/", "Nothing could be copied"),
        ):
            tab.get_by_label("Address of the site").fill(typed)
            tab.keyboard.press("Enter")
            sees(tab, said)
            check_access(tab)
        tab.get_by_label("Address", exact=True).fill(site.url())
        with Held(site, "/a"):
            tab.keyboard.press("Enter")
            wait_until(lambda: site.asked("/a"))
            (out,) = (path.parent for path in interface.home.glob("*/.sitecopy"))
            os.kill(status(out)["pid"], signal.SIGKILL)
            sees(tab, "the run stopped unexpectedly")
        sitecopy("update", out, "--min-free-space", "900t", code=3)
        tab.reload()
        sees(tab, "the disk is nearly full")
        (out / ".sitecopy" / "catalog.sqlite").write_bytes(b"")
        tab.reload()
        sees(tab, "This copy cannot be read")
        tab.get_by_role("button", name="Recover it").wait_for()


def test_a_list_an_import_and_a_missed_schedule(interface, chromium, serve, tmp_path):
    site = serve({"/a": story("a"), "/b": story("b"), "/": page()})
    listed = f"{site.url('/a')} | A tab\r\n{site.url('/b')}"
    interface.submit("new", {"kind": "list", "addresses": listed, "extent": "page", "name": "tabs"})
    assert "2 new" in interface.until("copy/tabs/", "Run 1")
    sitecopy("export", interface.home / "tabs", tmp_path / "old.warc.gz")
    with visiting(chromium, interface) as tab:
        tab.goto(f"{interface.url}new?kind=import")
        tab.get_by_label("A WARC or WACZ file").set_input_files(tmp_path / "old.warc.gz")
        press(tab, "Import")
        sees(tab, "2 new")
    interface.until("copy/tabs/history", "only while this interface")
    assert "0 4 * * *" in interface.submit("copy/tabs/schedule", {"every": "daily", "hour": 4}).text
    interface.process.send_signal(signal.SIGINT)
    interface.process.wait(30)
    kept = interface.home / ".ui/copies/tabs/schedule.json"
    kept.write_text(json.dumps(json.loads(kept.read_text()) | {"since": 1e9}))
    with Interface(interface.home) as again:
        assert "2 unchanged" in again.until("copy/tabs/", "Run 2")
    assert json.loads(kept.read_text())["since"] > 1e9
    assert not list(interface.home.rglob("old.warc.gz"))
