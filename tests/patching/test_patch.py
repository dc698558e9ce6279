"""`sitecopy patch`, with the real Chromium in a window."""

import os
import shlex
import signal
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from sitecopy.export.login import sign_of_login
from sitecopy.report.gaps.causes import Step
from sitecopy.site import snapshot
from sitecopy.store.catalog import Store
from sitecopy.ui.buttons import button_for
from tests.commands import SITECOPY, gaps, rows, sitecopy, status
from tests.origin import PNG, Answer, Origin, page, redirect
from tests.patching.window import Desk, display  # noqa: F401

pytestmark = pytest.mark.whole_chromium

PASSWORD, SESSION = "correct-horse-77", "f3a9c07be41d58266b90aa17"
HOME = """<!DOCTYPE html><title>Home</title><a href="/private">Private</a>
<a href="/hidden">Hidden</a><a href="/good">Good</a>
<form action="/find"><input name="q"></form><p id="shown"></p>
<button id="get" onclick="show(fetch('/da' + 'ta/' + 6 * 7))">Get</button>
<button id="post" onclick="show(fetch('/search', {method: 'POST', body: 'q=owl'}))">Post</button>
<script>const show = async (r) => { shown.textContent = await (await r).text(); };</script>"""
FORM = """<!DOCTYPE html><title>Log in</title><form method="post" action="/login">
<input name="user"><input type="password" name="word"><button>Log in</button></form>"""
GOOD = page(text="Herons stand for hours in the shallows, and wait for a fish to pass by them.")
CHECK = Answer("<title>Wait</title>", "text/html", headers={"cf-mitigated": "challenge"})


def for_members(answer, otherwise):
    return lambda asked: answer if SESSION in asked.headers.get("Cookie", "") else otherwise


@contextmanager
def start_patch(desk, *arguments):
    process = subprocess.Popen(
        [*SITECOPY, "patch", *map(str, arguments)],
        env=os.environ | desk.environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    with process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def mended(display, chromium, tmp_path_factory):  # noqa: F811
    folder = tmp_path_factory.mktemp("patch")
    cookie = {"Set-Cookie": f"session={SESSION}; HttpOnly"}
    minutes = page("/logout", "/deeper", text=f"The minutes of the club. {PASSWORD}")
    attachment = {"Content-Disposition": "attachment; filename=list.csv"}
    site = Origin(
        {
            "/": HOME,
            "/good": GOOD,
            "/private": for_members(minutes, redirect("/login")),
            "/hidden": for_members(page(text="Only members know of this."), None),
            "/login": lambda asked: redirect("/private", **cookie) if asked.body else FORM,
            "/find?q=owl": redirect("/found/owl"),
            "/found/owl": page("/list", text="One owl", images=["/owl.png"]),
            "/list": Answer("a,b\n", "text/csv", headers=attachment),
            "/owl.png": PNG,
            "/check": lambda _: GOOD if len(site.asked("/check")) == 1 else CHECK,
            "/data/42": Answer("forty-two", "application/octet-stream"),
            "/search": Answer('"an owl"', "application/json"),
        }
    )
    out, desk = folder / "copy", Desk(display, folder / "desk")
    sitecopy("copy", site.url(), "--out", out, code=None)
    before = gaps(out)
    site.routes["/good"] = FORM
    with start_patch(desk, out) as process:
        with desk.window(chromium) as tab:
            in_use = sitecopy("patch", out, code=None)
            for button, text in (("#get", "forty-two"), ("#post", "an owl")):
                tab.click(button)
                tab.get_by_text(text).wait_for()
            tab.fill("[name=q]", "owl")
            tab.press("[name=q]", "Enter")
            tab.wait_for_url("**/found/owl")
            with tab.expect_response("**/list"):
                tab.click("a")
            tab.goto(site.url("/good"))
            tab.goto(site.url("/check"))
            tab.reload()
            tab.goto(site.url("/private"))
            tab.fill("[name=word]", PASSWORD)
            tab.click("button")
            tab.wait_for_url("**/private")
            with tab.expect_popup() as popup:
                tab.evaluate("void open('/hidden')")
            popup.value.get_by_text("Only members").wait_for()
        said = process.communicate(timeout=60)[0]
    assert process.returncode == 0, said
    site.routes["/good"] = GOOD
    # Some tests run the copy again, and they come in any order.
    yield SimpleNamespace(
        site=site,
        out=out,
        desk=desk,
        said=said,
        before=before,
        after=gaps(out),
        status=status(out),
        in_use=in_use,
    )
    site.close()


def held(mended, target):
    with Store.open(mended.out) as store:
        return snapshot.of_run(store, None).read(mended.site.url(target))


def works_from_disk(mended, chromium):
    tab = chromium.new_page()
    tab.goto((mended.out / mended.site.directory / "index.html").as_uri())
    for button, text in (("#get", "forty-two"), ("#post", "an owl")):
        tab.click(button)
        tab.get_by_text(text).wait_for(timeout=5000)
    tab.fill("[name=q]", "owl")
    tab.press("[name=q]", "Enter")
    tab.get_by_text("One owl").wait_for(timeout=5000)
    tab.wait_for_function("document.images[0].naturalWidth === 1")
    tab.close()
    assert held(mended, "/list") == b"a,b\n"
    assert b"minutes" in held(mended, "/private")
    assert b"Only members" in held(mended, "/hidden")
    assert b"Herons" in held(mended, "/good")
    assert b"Herons" in held(mended, "/check")


def test_what_loaded_works_from_disk(mended, chromium):
    assert mended.said.startswith("Added run 2: ")
    works_from_disk(mended, chromium)


def test_closed_gaps_go_and_unopened_links_are_gaps(mended):
    assert {"broken-link", "login-needed"} <= mended.before.keys()
    after = mended.after
    assert not {"broken-link", "login-needed"} & after.keys()
    assert mended.site.url("/deeper") in [one["url"] for one in after["not-opened"]["examples"]]
    assert not mended.status["complete"]


def test_the_login_is_known_and_not_stored(mended, tmp_path):
    sitecopy("export", mended.out, tmp_path / "all.warc")
    files = [tmp_path / "all.warc", *filter(os.path.isfile, mended.out.rglob("*"))]
    everything = b"".join(file.read_bytes() for file in files)
    assert b"The minutes of the club" in files[0].read_bytes()
    assert PASSWORD.encode() not in everything
    assert SESSION.encode() not in everything
    with Store.open(mended.out) as store:
        assert sign_of_login(snapshot.of_run(store, None)) == "run 2 had credentials"


def test_an_update_and_a_prune_keep_the_patch(mended, chromium):
    mended.site.routes["/private"] = page(text="Please tell us your age before you go on. " * 9)
    sitecopy("update", mended.out, "--delete-gone", code=None)
    assert status(mended.out)["totals"]["gone"] == 0
    assert not status(mended.out)["complete"]
    sitecopy("recover", mended.out)
    sitecopy("prune", mended.out, "--keep", 1)
    works_from_disk(mended, chromium)


def test_the_notice_quotes_its_line(mended, chromium):
    url, tab = mended.site.url("/it's;$(id)?a=1&b=2"), chromium.new_page()
    tab.goto(f"{(mended.out / '_sitecopy/missing.html').as_uri()}?{url}")
    assert shlex.split(tab.inner_text("#line")) == ["sitecopy", "patch", ".", url]


def test_an_interrupt_saves_what_has_loaded(mended, chromium):
    mended.site.routes["/late"] = page(text="Late")
    with start_patch(mended.desk, mended.out, mended.site.url("/late")) as process:
        with mended.desk.window(chromium, closes=False):
            pass
        process.send_signal(signal.SIGINT)
        said = process.communicate(timeout=60)[0]
    assert process.returncode == 0, said
    assert mended.site.url("/late") in rows(mended.out)


def test_the_remedy_that_a_person_must_carry_out_is_a_button(mended, chromium, serve, out):
    home = """<!DOCTYPE html><title>Home</title><a href="/guarded">Guarded</a><p id="shown"></p>
    <button onclick="fetch('/bl' + 'ame/' + 6 * 7).then((r) => r.text())
    .then((text) => shown.append(text))">Who</button>"""
    site = serve({"/": home, "/blame/42": Answer("Ann", "text/plain"), "/next": GOOD})
    site.routes["/guarded"] = Answer(CHECK.body, "text/html", 403, CHECK.headers)
    sitecopy("copy", site.url(), "--out", out, "--render", "always", code=None)
    site.routes["/guarded"] = page("/next", text="Welcome, person")
    for kind, path in (
        ("blocked-request", "/"),
        ("bot-check", "/guarded"),
        ("not-opened", "/next"),
    ):
        (step,) = gaps(out)[kind]["steps"]
        button = button_for(Step(**step))
        assert (button.label, button.flags) == ("Fetch it by hand", (site.url(path),))
        with start_patch(mended.desk, *shlex.split(step["command"])[2:]) as process:
            with mended.desk.window(chromium) as tab:
                if path == "/":
                    tab.click("button")
                    tab.get_by_text("Ann").wait_for()
            process.communicate(timeout=60)
        assert kind not in gaps(out)
    assert status(out)["complete"]


def test_each_obstacle_has_a_next_step(mended):
    assert "wait for that to end" in mended.in_use.output
    assert "install Chromium" in sitecopy("patch", mended.out, "--browser", "/no", code=2).output
    bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    assert "on a desktop" in sitecopy("patch", mended.out, env=bare, code=2).output
    down = Origin()
    down.close()
    env = os.environ | mended.desk.environment
    assert "site is up" in sitecopy("patch", mended.out, down.url(), env=env, code=4).output
