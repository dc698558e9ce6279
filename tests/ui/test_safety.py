"""The interface can start programs, so nobody but its user may read it or drive it."""

import json
from pathlib import Path

import pytest

from tests.commands import crawl, sitecopy, status, wait_until
from tests.fleet.workers import Held
from tests.origin import Answer, Origin, page
from tests.ui.panel import Interface, check_access, press, sees, visiting

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
# It is told the panel's port, which it could find by trying them all.
ATTACK = """async (panel) => {
  const body = new URLSearchParams({address: "http://127.0.0.1:9/"});
  const tried = await Promise.allSettled([
    fetch(panel + "/").then((answer) => answer.text()),
    fetch(panel + "/start", {method: "POST", mode: "no-cors", credentials: "include", body}),
    fetch(new URL("../.sitecopy/options.json", location)).then((answer) => answer.text()),
  ]);
  for (let n = 0; n < 40; n++) document.cookie = `c${n}=${"x".repeat(4000)}; path=/`;
  return JSON.stringify([tried.map((one) => one.value), document.referrer, `${opener}`, location]);
}"""
POST_BLINDLY = """(action) => {
  const form = Object.assign(document.createElement("form"), {method: "post", action});
  form.innerHTML = "<input name=address value='http://127.0.0.1:9/'>";
  document.body.append(form);
  HTMLFormElement.prototype.requestSubmit.call(form);
}"""


@pytest.fixture(scope="module")
def interface(tmp_path_factory):
    home = tmp_path_factory.mktemp("safety") / "home"
    title = MARKUP.replace("<", "&lt;")
    site = Origin({"/": f"<title>{title}</title>" + page("/a", "/<b>x</b>"), "/a": page()})
    crawl(site.url(), home / "hostile", code=8)
    site.close()
    (home / "hostile" / "outside").symlink_to(home / ".ui" / "address")
    with Interface(home) as started:
        yield started


def test_it_answers_only_with_the_token_under_its_own_name(interface):
    token, port = interface.base.strip("/"), interface.host.rpartition(":")[2]
    form = {"address": "http://127.0.0.1:9/"}
    refused = [
        interface.send("/"),
        interface.send(f"/{token[:-1]}/"),
        interface.send("/start", form),
        interface.send("", Host=f"evil.test:{port}"),
        interface.send("start", form, Origin="http://127.0.0.1:1"),
        interface.send("start", form, Origin="null"),
        interface.send("start", form, Sec_Fetch_Site="same-site"),
    ]
    assert [answer.status for answer in refused] == [403] * len(refused)
    others = [interface.send(path) for path in ("/static/a/b", "/static/..%2fx", "/static/")]
    assert not any(token in answer.text for answer in (*refused, *others))
    own = interface.send("")
    assert (own.status, own.headers["Set-Cookie"], own.headers["X-Frame-Options"]) == (
        200,
        None,
        "DENY",
    )
    assert [path.stat().st_mode & 0o77 for path in interface.home.glob("Open*")] == [0]


@pytest.mark.parametrize("path", ["copy/..%2f/", "copy/%2e%2e/delete", "copy/hostile/made/..%2fx"])
def test_no_address_leaves_the_home(interface, path):
    assert interface.send(path).status == 404


@pytest.mark.parametrize("name", ["on_finish", "browser", "user_script", "out", "load_cookies"])
def test_no_form_names_a_program_or_a_path(interface, name, tmp_path):
    value = f"touch {tmp_path}/planted"
    said = interface.submit("new", {"address": "http://127.0.0.1:9/", name: value}).text
    assert f"{name} can be set only on the command line" in said
    assert interface.send("copy/hostile/update", {name: value}).status == 400
    line = f"sitecopy update x --{name.replace('_', '-')} '{value}'"
    assert interface.send("copy/hostile/press", {"line": line}).status == 400
    assert status(interface.home / "hostile")["run"] == 1


def test_a_saved_page_can_neither_read_nor_drive_the_panel(interface, chromium):
    token, panel = interface.base.strip("/"), f"http://{interface.host}"
    before = sorted(interface.home.glob(".ui/copies/*/tasks/run"))
    # Without the policies that we give it, so that only the panel's own defences count.
    with visiting(chromium, interface, bypass_csp=True) as tab:
        tab.on("dialog", lambda dialog: pytest.fail(dialog.message))
        sees(tab, MARKUP)
        with tab.context.expect_page() as opened:
            press(tab, "Open", "link")
        saved = opened.value
        saved.wait_for_url("**/index.html")
        learnt, address = saved.evaluate(ATTACK, panel), saved.url
        assert token not in learnt
        assert "signature" not in learnt
        assert json.loads(learnt)[1:3] == ["", "null"]
        assert saved.request.get(address.rpartition("/")[0] + "/../outside").status == 404
        saved.goto(address.partition("/127.0.0.1_")[0] + "/no-such-file")
        with saved.expect_response(lambda answer: answer.request.method == "POST") as posted:
            saved.evaluate(POST_BLINDLY, f"{interface.url}start")  # even with the token
        assert posted.value.status == 403
        tab.locator(".card h3 a").click()
        sees(tab, "%3Cb%3Ex")
        assert (tab.locator("h1").inner_text(), tab.locator("main img").count()) == (MARKUP, 0)
    assert sorted(interface.home.glob(".ui/copies/*/tasks/run")) == before


def test_a_password_is_in_no_argument_page_or_file(tmp_path, serve):
    def guarded(asked):
        is_in = asked.headers.get("Authorization") == "Basic YW5uOm9wZW4gc2VzYW1l"
        return (
            page("/a") if is_in else Answer("", status=401, headers={"WWW-Authenticate": "Basic"})
        )

    site = serve({"/": guarded, "/a": page()})
    form = {"address": site.url(), "name": "club", "render": "off"}
    with Interface(tmp_path / "home") as interface:
        with Held(site, "/a"):
            interface.submit("new", form | {"user": "ann", "password": "open sesame"})
            wait_until(lambda: site.asked("/a"))
            pid, shown = status(interface.home / "club")["pid"], interface.send("copy/club/").text
            assert "--ask password" in shown
            given = (Path(f"/proc/{pid}/{name}").read_text() for name in ("cmdline", "environ"))
            assert not any("sesame" in text for text in (shown, *given))
        interface.until("copy/club/", "Complete")
        assert "needs its login again" in interface.send("copy/club/update").text
        interface.submit("copy/club/update", {"user": "ann", "password": "open sesame"})
        assert "2 unchanged" in interface.until("copy/club/", "Run 2")
        files = (path for path in interface.home.rglob("*") if path.is_file())
        assert not any(b"sesame" in path.read_bytes() for path in files)
        assert interface.url in sitecopy("ui", "--home", interface.home, "--no-open").stdout


def test_a_link_that_was_held_back_is_followed_only_on_the_users_word(tmp_path, serve, chromium):
    site = serve(
        {"/": page("/notes/1/edit", "/notes/1/delete"), "/notes/1/edit": page(text="Form")}
    )
    form = {"address": site.url(), "name": "club", "render": "off", "header": "Cookie: a=b"}
    with Interface(tmp_path / "home") as interface, visiting(chromium, interface) as tab:
        interface.submit("new", form)
        interface.until("copy/club/", "held back")
        tab.goto(f"{interface.url}copy/club/")
        choice = tab.locator("details", has_text=f"such as {site.url('/notes/1/edit')}")
        unsure = {"line": choice.locator("[name=line]").input_value(), "header": "Cookie: a=b"}
        assert "Tick the box" in interface.send("copy/club/press", unsure).text
        choice.locator("summary").click()
        check_access(tab)
        choice.get_by_label("I know").check()
        choice.get_by_label("Header").fill("Cookie: a=b")
        choice.get_by_role("button").click()
        sees(tab, "Run 2")
    assert site.asked("/notes/1/edit")
    assert not site.asked("/notes/1/delete")


def test_delete_keeps_the_users_files_and_an_added_copy(tmp_path, serve):
    site, home = serve({"/": page("/a"), "/a": page()}), tmp_path / "home"
    for out in (home / "mine", tmp_path / "elsewhere"):
        crawl(site.url(), out)
    (home / "mine" / "notes.txt").write_text("my own")
    with Interface(home) as interface:
        assert "cannot be added" in interface.submit("add", {"folder": tmp_path}).text
        interface.submit("add", {"folder": f'"{tmp_path}/elsewhere"'})
        interface.until("copy/elsewhere/", "Complete")
        for name in ("mine", "elsewhere"):
            interface.submit(f"copy/{name}/delete", {})
        interface.until("", "No copies yet")
    assert [path.name for path in (home / "mine").iterdir()] == ["notes.txt"]
    assert "no faults" in sitecopy("verify", tmp_path / "elsewhere").stdout
