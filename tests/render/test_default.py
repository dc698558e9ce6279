"""When the browser is used without being asked for, and what a copy says when it was not."""

import json
import os
import subprocess
import sys

import pytest

from sitecopy.links.js.reach import may_reach_further
from tests.commands import crawl_command, follow_step, gaps, headline, run, sitecopy
from tests.origin import PNG, Answer, page

pytestmark = pytest.mark.whole_chromium

TEXT = "<p>" + "Words that make this an ordinary page. " * 8
MENU = "for (const n of [1, 2]) document.write('<a href=\"p' + n + '.html\">' + n + '</a>')"
SITE = {
    "/": f"{TEXT}<a href=about>about</a><script src=menu.js></script>",
    "/menu.js": Answer(MENU, "text/javascript"),
    "/about": page(text="About"),
    "/p1.html": page(text="One"),
    "/p2.html": page(text="Two"),
}
NOT_RUN = "Perhaps not complete: scripts were not run"


def copy(origin, out, *flags, **keywords):
    return sitecopy("copy", origin.url(), "--out", out, *flags, by_default=True, **keywords)


def test_a_new_copy_is_rendered_and_so_is_its_update(serve, out, monkeypatch):
    origin = serve(SITE)
    run(crawl_command(origin.url(), out), by_default=True)
    assert origin.asked("/p2.html")
    assert headline(out) == "Complete"

    origin.routes["/menu.js"] = Answer(MENU.replace("2", "2, 3"), "text/javascript")
    origin.routes["/p3.html"] = page(text="Three")
    with monkeypatch.context() as machine:
        machine.setenv("PATH", "")
        machine.setenv("PLAYWRIGHT_BROWSERS_PATH", str(out / "none"))
        sitecopy("update", out)
    assert not origin.asked("/p3.html")
    sitecopy("update", out)
    assert origin.asked("/p3.html")


def test_a_copy_made_without_a_browser_says_so_and_stays_so(serve, out, monkeypatch):
    origin = serve(SITE)
    with monkeypatch.context() as machine:
        machine.setenv("PATH", "")
        machine.setenv("PLAYWRIGHT_BROWSERS_PATH", str(out / "none"))
        assert "first run playwright install chromium" in copy(origin, out).stdout
    said = sitecopy("update", out).stdout
    assert "install" not in said
    assert (headline(out), origin.asked("/p1.html")) == (NOT_RUN, [])
    follow_step(out, "scripts-not-run", said, code=0)
    assert (headline(out), len(origin.asked("/p1.html"))) == ("Complete", 1)


@pytest.mark.parametrize("program", ["false", "/no/such/browser"])
def test_a_default_browser_that_cannot_start_stops_nothing(serve, out, program):
    origin = serve(SITE)
    assert NOT_RUN in copy(origin, out, "--browser", program).stdout
    assert origin.asked("/about")
    assert "install Chromium" in gaps(out)["scripts-not-run"]["examples"][0]["evidence"]


def test_wget_runs_no_scripts_and_says_so(serve, tmp_path):
    origin = serve(SITE)
    assert NOT_RUN in sitecopy("wget", "-r", "-P", tmp_path, origin.url()).stderr
    assert not origin.asked("/p1.html")
    assert NOT_RUN not in sitecopy("wget", "-P", tmp_path / "one", origin.url()).stderr


def test_a_site_without_scripts_does_not_import_the_browser(serve, out):
    origin = serve({"/": "<iframe src=a></iframe>", "/a": page(text="A")})
    command = [sys.executable, "-X", "importtime", "-m", "sitecopy", "copy", origin.url()]
    done = subprocess.run([*command, "--out", os.fspath(out)], capture_output=True, text=True)
    assert "sitecopy.render.stored" in done.stderr
    assert "playwright" not in done.stderr
    assert "Complete." in done.stdout


@pytest.mark.parametrize(
    "code",
    [
        MENU,
        "fetch('rows.html').then(r => r.text()).then(show)",
        "picture.src = 'photos/' + n + '.jpg'",
        "picture['src'] = names[n]",
        "picture.setAttribute('src', next)",
        "picture.setAttribute(name, next)",
        "document.write('<img src=' + name + '>')",
        'document.write("<img src=\\"" + name + "\\">")',
        "box.innerHTML = `<a href='/p/${id}'>`",
        "box.innerHTML = atob(hidden)",
        "box.style.background = 'url(' + name + ')'",
        "Object.assign(link, {href: 'p' + n})",
        "window.open('issues/' + year + '.html')",
        "location = menu.value",
        "location.search = '?page=' + n",
        "top.location.replace(target)",
        "window['fe' + 'tch'](x)",
        "eval(packed)",
        "import(name)",
    ],
)
def test_code_that_may_reach_further(code):
    assert may_reach_further(code.encode())


@pytest.mark.parametrize(
    "code",
    [
        "document.write(new Date().getFullYear())",
        "year.innerHTML = new Date().getFullYear()",
        "menu.classList.toggle('open'); return false",
        "document.title += location.href",
        "if (link.href == location.href) link.className = 'here'",
        "this.src = 'on.gif'",
        "window.open('help.html', 'help')",
        "document.write('<a href=\"a.html\">a</a>')",
        "history.back(); window.print()",
        "sum.value = a.value * b.value",
    ],
)
def test_code_that_cannot(code):
    assert not may_reach_further(code.encode())


def test_counters_and_widgets_are_told_nothing_and_are_no_gaps(serve, out):
    other = serve({"/robots.txt": "User-agent: *\nDisallow: /closed"}, address="127.0.0.2")
    down = serve(address="127.0.0.3")
    down.close()
    code = f"""const [other, down] = {json.dumps([other.base, down.base])};
        const add = src => document.head.append(Object.assign(document.createElement('script'), {{src}}));
        const post = (url, read) => fetch(url, {{method: 'POST', body: 'a=1'}}).then(read, () => {{}});
        add(down + '/tag.js'); add(other + '/closed.js'); add(other + '/gone.js');
        new Image().src = other + '/tr?dl=' + encodeURIComponent(location.href);
        document.body.appendChild(new Image(1, 1)).src = down + '/sync?id=7';
        post(other + '/ping', r => r.text()); post('/api/' + 'e', r => r.ok);
        post('/stats/' + 'track', r => r.text());
        new WebSocket(other.replace('http', 'ws') + '/chat');
        new Image().src = '/mine/' + 'excluded.png';
        more.onclick = () => fetch('/clicked/' + 7)"""  # noqa: E501
    markup = f"{TEXT}<button id=more>Bouton</button><script>{code}</script>"
    origin = serve({"/": markup, "/mine/excluded.png": PNG})
    copy(origin, out, "--exclude-directories=/mine", "--waitretry=0", "--no-script-links")
    assert gaps(out) == {}
    assert (origin.targets(), other.targets()) == (["/"], ["/gone.js"])


def test_what_a_page_reads_or_shows_is_a_gap_wherever_it_is_from(serve, out):
    other = serve({"/photo?w=9": Answer("Oops", status=500)}, address="127.0.0.2")
    code = f"""const other = '{other.base}';
        const post = url => fetch(url, {{method: 'POST', body: 'a=1'}}).then(r => r.json());
        post('/api/' + 'e'); post(other + '/search');
        document.body.appendChild(new Image()).src = other + '/photo?w=9'"""
    origin = serve({"/": f"{TEXT}<script>{code}</script>"})
    copy(origin, out, "--tries=1", "--waitretry=0", "--no-script-links")
    assert {kind: gap["count"] for kind, gap in gaps(out).items()} == {
        "failed": 1,
        "blocked-request": 2,
    }


def test_a_script_changes_nothing_in_the_name_of_a_user_who_is_logged_in(serve, out):
    code = """for (const path of ['logout', 'notes/7/delete', 'inbox/mark-read', 'me'])
        fetch('/' + path); new Image().src = '/session/sign' + 'out'"""
    origin = serve({"/": f"{TEXT}<script>{code}</script>", "/me": Answer("{}", "application/json")})
    copy(origin, out, "--header", "Cookie: id=c00kie", "--no-script-links")
    assert sorted(origin.targets()) == ["/", "/me"]
    assert gaps(out)["blocked-request"]["remedy"] == "render=auto"


def test_a_picture_under_another_name_freezes_nothing(serve, out):
    origin = serve({"/": f"{TEXT}<img src=i.png?utm_id=1><script>1</script>", "/i.png": PNG})
    copy(origin, out, "--strip-query=utm_*")
    assert (origin.targets(), gaps(out)) == (["/", "/i.png"], {})
