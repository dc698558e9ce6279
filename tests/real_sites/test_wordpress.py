"""The whole round in the interface, from an empty home to an updated copy of a real WordPress."""

import zipfile

import pytest

from tests.commands import headline, sitecopy, wait_until
from tests.patching.window import Desk, display  # noqa: F401 (a fixture)
from tests.real_sites.wordpress import WordPress
from tests.ui.panel import Interface, check_access, press, sees, visiting

pytestmark = pytest.mark.whole_chromium


def opened(tab, name):
    with tab.context.expect_page() as new:
        press(tab, name, "link")
    return new.value


def search_for(tab, words):
    tab.locator("input[name=s]").first.fill(words)
    tab.keyboard.press("Enter")
    sees(tab, f'Results for "{words}"')


def copy_and_review(tab, blog):
    sees(tab, "No copies yet")
    tab.get_by_label("Address of the site").fill(blog.base)
    tab.keyboard.press("Enter")
    tab.get_by_role("heading", name="Complete").wait_for()
    tab.get_by_label("Search in the copy").fill("lantern dusk")
    tab.keyboard.press("Enter")
    with opened(tab, "The lighthouse") as post:
        wait_until(
            lambda: post.evaluate("document.querySelector('img[alt*=lantern]')?.naturalWidth"), 60
        )
    press(tab, "Review", "link")
    press(tab, "Take the pictures")
    sees(tab, "Looks the same")
    wait_until(
        lambda: tab.evaluate(
            "[...document.images].slice(0, 2).every((image) => image.naturalWidth)"
        ),
        60,
    )
    check_access(tab)


def mend(tab, desk, chromium):
    press(tab, "Result", "link")
    tab.get_by_label("Why is this address missing?").fill("/?s=keeper")
    tab.keyboard.press("Enter")
    sees(tab, "no page that was read links to it")
    press(tab, "Open the live site")
    sees(tab, "A browser window is open")
    with desk.window(chromium) as window:
        search_for(window, "keeper")
    sees(tab, "Added run 2")


def update_and_export(tab, blog):
    blog.write("Tide tables", "<p>High water comes fifty minutes later each morning.</p>")
    press(tab, "Update")
    sees(tab, "Run 3")
    press(tab, "History and export", "link")
    press(tab, "What changed in run 3", "link")
    press(tab, "tide-tables", "link")
    assert tab.locator("ins").all_inner_texts() == ["morning"]
    tab.go_back()
    tab.go_back()
    for button, said in (
        ("Export", "Download"),
        ("Restore run 1", "Restored run 1"),
        ("Make the files", "Can I switch the server off?"),
    ):
        press(tab, button)
        sees(tab, said)
    check_access(tab)
    with tab.expect_download() as download:
        press(tab, "Download", "link")
    with zipfile.ZipFile(download.value.path()) as archive:
        assert any("s=keeper" in name for name in archive.namelist())
    with opened(tab, "Open 127.0.0.1-run-1") as earlier:
        sees(earlier, "later each day")


def test_the_whole_round(tmp_path, chromium, display, monkeypatch):  # noqa: F811
    blog, desk = WordPress(tmp_path / "server"), Desk(display, tmp_path / "desk")
    for name, value in desk.environment.items():
        monkeypatch.setenv(name, value)
    with Interface(tmp_path / "home") as interface, visiting(chromium, interface) as tab:
        with blog.running():
            copy_and_review(tab, blog)
            mend(tab, desk, chromium)
            update_and_export(tab, blog)
        press(tab, "Copies", "link")
        wait_until(lambda: tab.evaluate("document.querySelector('.card img')?.naturalWidth"), 60)
        check_access(tab)
        with opened(tab, "Open") as saved:
            sees(saved, "later each morning")
            search_for(saved, "keeper")
        out = interface.home / "127.0.0.1"
        assert headline(out).startswith("Complete")
        assert "no faults" in sitecopy("verify", out).stdout
        press(tab, "Delete", "link")
        press(tab, "Delete for good")
        sees(tab, "No copies yet")
        assert not out.exists()
