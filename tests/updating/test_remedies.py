"""Each gap prints a whole line, and running that line closes the gap."""

# ruff: noqa: E501 (a row of the table is one line)

import json
import re
import shlex
import shutil
from base64 import b64encode
from dataclasses import dataclass, field
from urllib.parse import parse_qs

import pytest

from sitecopy.config.options import Options
from sitecopy.report.gaps.remedies import Commands, combined, read_remedy
from sitecopy.store.gaps import GapKind
from tests.commands import crawl, follow_step, gaps, headline, run, sitecopy, tree
from tests.origin import PNG, Answer, page, redirect
from tests.render.cases import FROZEN
from tests.render.reader import routes

FORM = "<title>Sign in</title><form method=post><input name=u><input type=password name=p></form>"
DZI = '<Image xmlns="http://schemas.microsoft.com/deepzoom/2008" Format="png" TileSize="256"><Size Width="2" Height="2"/></Image>'
COOKIE = ("--header", "Cookie: s=1")


def story(name, words=80):
    return page("/", text=" ".join(f"{name}{number}" for number in range(words)))


def members_only(asked):
    return story("a") if "s=1" in asked.headers.get("Cookie", "") else redirect("/login")


def log_in(asked):
    if parse_qs(asked.body.decode()).get("p") == ["secret"]:
        return redirect("/a", **{"Set-Cookie": "s=1"})
    return FORM


def guarded(header, value, refusal):
    return lambda asked: story("a") if asked.headers.get(header) == value else refusal


def numbered(asked):
    """A long list whose pages say only that they are empty, up to its last."""
    number = int(asked.target.removeprefix("/list/"))
    return page(str(number + 1), text="No results found.") if number < 2000 else story("last")


SITE = {"/": page("/a", "/b"), "/a": story("a"), "/b": story("b")}
SHELL = '<title>App</title><a href="/a">a</a><a href="/b">b</a><script>let route</script>'
LOGIN = {"/a": members_only, "/login": log_in}
BASIC = "Basic " + b64encode(b"me:secret").decode()


@dataclass
class Case:
    routes: dict = field(default_factory=dict)
    flags: tuple = ()
    is_update: bool = False
    """The site is copied whole before it changes to `routes`."""
    step: str = ""
    """The beginning of the purpose of the line to run. By default the last line."""
    mends: bool = False
    """The site is mended before the line is run."""


def doubt(**answers):
    return Case({f"/{name}": answer for name, answer in answers.items()}, is_update=True)


def passing(answer, *flags):
    return Case({"/a": answer}, ("--tries", 1, "--max-outage", 0, *flags), mends=True)


CASES = {
    "stopped": Case(flags=("--max-pages", 1)),
    "undecided": Case({"/a": story("x"), "/b": story("y")}, ("--max-pages", 2), is_update=True),
    "notice": doubt(a="<h1>Down for maintenance</h1>"),
    "empty": doubt(a=""),
    "content-lost": doubt(a=story("a", 9)),
    "same-answer": Case(dict.fromkeys(("/a", "/b"), story("x")), is_update=True, step="If all"),
    "sent-away": doubt(a=redirect("/b", 301)),
    "login-wall": Case(LOGIN, is_update=True, step="To log in"),
    "login-needed": Case(LOGIN),
    "page-for-file": Case({"/a": story("a") + "<img src=/i.png>", "/i.png": Answer(page(), "text/html")}, mends=True),
    "nothing-fetched": Case({"/": Answer(status=404)}, mends=True),
    "no-answer": passing(Answer(iter([b"half"]), headers={"Content-Length": "99"})),
    "server-error": passing(Answer(status=500)),
    "busy": passing(Answer(status=429)),
    "failed": passing(Answer(status=418)),
    "saved-notice": passing("<title>Down for maintenance</title>Back at noon."),
    "sitemap": Case({"/robots.txt": "Sitemap: ORIGIN/s.xml", "/s.xml": Answer(status=500)}, ("--tries", 1), mends=True),
    "unauthorised": Case({"/a": guarded("Authorization", BASIC, Answer(status=401, headers={"WWW-Authenticate": "Basic"}))}),
    "forbidden": Case({"/a": guarded("Cookie", "s=1", Answer(status=403))}),
    "unused-credentials": Case(flags=("--user", "me", "--password", "secret")),
    "one-page": Case(flags=("--exclude-directories", "/x,/y,/z"), routes={"/": page("/x/a"), "/x/a": story("x")}),
    "robots": Case({"/robots.txt": "User-agent: *\nDisallow: /a"}),
    "nofollow": Case({"/a": '<meta name="robots" content="nofollow">' + page("/c"), "/c": story("c")}),
    "too-large": Case({"/a": story("a", 900), "/b": story("b", 2000)}, ("--max-file-size", "1k")),
    "many-tiles": Case({"/a": page("/i.dzi"), "/i.dzi": DZI, "/i_files/0/0_0.png": PNG, "/i_files/1/0_0.png": PNG}, ("--max-tiles", 1)),
    "linked-file": Case({"/a": page("ELSEWHERE/r.pdf")}),
    "loop": Case({"/a": page("/list/1801")} | {f"/list/{n}": numbered for n in range(1801, 2001)}),
    "held-back": Case({"/a": page("/n/1/delete"), "/n/1/delete": story("n")}, COOKIE),
    "broken-link": Case({"/": SHELL, "/a": Answer(SHELL, "text/html", 404)}),
    "scripts-not-run": Case({"/a": story("a") + "<script>document.write(`<a href=${'b'}>b</a>`)</script>"}),
    "needs-browser": Case({"/a": "<div id=app></div><script>app.append('Built. '.repeat(99))</script>"}),
    "frozen": Case({"/a": page("/frozen/")} | routes("frozen", FROZEN), ("--render", "always")),
    "blocked-request": Case({"/a": "<script>fetch('search', {method: 'POST', body: new URLSearchParams('q=a')})</script>", "/search": "found"}, ("--render", "always")),
    "partly-rendered": Case({"/a": story("a") + "<script>1</script>"}, ("--render", "always", "--render-wait", "#never", "--render-timeout", 3)),
    "not-rendered": passing("<p>text<script>__sitecopyWatch.state = null</script>", "--render", "always"),
}  # fmt: skip

TESTED_BELOW = {"certificate", "no-base", "not-written"}
TESTED_WITH_THEIR_CAUSE = {
    "acted",
    "overrun",
    "private-address",
    "archive-list",
    "video",
    "skipped",
}
BY_HAND = {"bot-check", "not-opened"}
"""tests/patching presses their remedies."""
NO_COMMAND_HELPS = {
    *("shard", "damaged-archive", "partly-archived", "not-archived", "listing"),
    "stream",
    *("not-searched", "dropped", "gone"),
}


def test_no_kind_is_forgotten():
    assert set(GapKind) == {
        *CASES,
        *TESTED_BELOW,
        *TESTED_WITH_THEIR_CAUSE,
        *NO_COMMAND_HELPS,
        *BY_HAND,
    }


@pytest.mark.parametrize("kind", CASES)
def test_the_printed_line_closes_the_gap(serve, tmp_path, kind):
    case, origin, out = CASES[kind], serve(SITE), tmp_path / "it's a $copy"
    elsewhere = serve({"/r.pdf": "%PDF"}, address="127.0.0.2")
    if case.is_update:
        sitecopy("copy", origin.url(), "--out", out)
    for path, answer in case.routes.items():
        if isinstance(answer, str):
            answer = answer.replace("ORIGIN", origin.url("")).replace(
                "ELSEWHERE", elsewhere.url("")
            )
        origin.routes[path] = answer
    said = sitecopy("copy", origin.url(), "--out", out, *case.flags, code=None).stdout
    if case.mends:
        origin.routes = SITE | {"/a": story("a") + "<img src=/i.png>", "/i.png": PNG}
    (jar := tmp_path / "jar").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\ts\t1\n")
    filled = {"LOGIN_URL": origin.url("/login"), "USER": "me", "PASSWORD": "secret", "FILE": jar}
    follow_step(out, kind, said, case.step, HEADER=COOKIE[1], **filled)
    assert not {kind, "stopped"} & gaps(out).keys()
    assert headline(out).startswith("Complete") or kind in ("one-page", "frozen")


def test_an_authority_that_is_not_known(serve, out, authority):
    said = sitecopy("copy", serve(SITE, tls=authority.server).url(), "--out", out, code=5).stdout
    follow_step(out, "certificate", said, FILE=authority.path)
    assert headline(out) == "Complete"


def test_a_list_with_relative_links(serve, out, tmp_path):
    origin = serve(SITE | {"/c": story("c")})
    (listed := tmp_path / "list.html").write_text(page(origin.url(), "c"))
    said = sitecopy("copy", "-i", listed, "--force-html", "--out", out).stdout
    follow_step(out, "no-base", said, URL=origin.url())
    assert headline(out) == "Complete"
    assert f"{origin.directory}/c.html" in tree(out)


def test_a_file_that_could_not_be_written(serve, out):
    origin = serve(SITE)
    sitecopy("copy", origin.url(), "--out", out)
    (file := out / origin.directory / "a.html").unlink()
    (file / "in the way").mkdir(parents=True)
    said = sitecopy("update", out, code=3).stdout
    shutil.rmtree(file)
    follow_step(out, "not-written", said)
    assert headline(out) == "Complete"


def test_after_scrapy_crawl_the_line_is_in_that_form(serve, out):
    origin = serve(SITE | CASES["robots"].routes)
    said = crawl(origin.url(), out).stdout
    assert follow_step(out, "robots", said).startswith("scrapy crawl sitecopy -a out=")
    assert headline(out) == "Complete"


def test_wgets_layout_remembers_nothing_so_it_is_told_what_to_add(serve, out):
    origin = serve(SITE | {"/robots.txt": "User-agent: *\nDisallow: /b"})
    command = ("wget", "-m", "-P", out, origin.url())
    sitecopy(*command)
    origin.routes["/a"] = story("a", 9)
    said = sitecopy(*command, code=8).stderr
    added = shlex.split(" ".join(re.findall("the same command with (.*)", said)))
    assert added == ["--accept-changes-at", origin.url("/a"), "--no-robots"]
    assert "Complete." in sitecopy(*command, *added).stderr


def test_the_line_for_a_loop_that_has_no_end_ends(serve, out):
    def endless(asked):
        number = re.fullmatch(r"/list/(\d+)", asked.target)
        return number and page(str(int(number[1]) + 1), text="No results found.")

    origin = serve({"/": page("/list/1801")}, fallback=endless)
    said = sitecopy("copy", origin.url(), "--out", out).stdout
    line = gaps(out)["loop"]["steps"][0]["command"]
    assert line in said
    assert line.endswith(" --past-traps 1000")
    before = len(tree(out))
    sitecopy("update", out, "--past-traps", 30)
    assert (len(tree(out)), list(gaps(out))) == (before + 30, ["loop"])
    sitecopy("update", out)
    assert len(tree(out)) == before + 30


def test_one_url_and_one_pattern_can_be_accepted(serve, out):
    names = ["/news/1", "/news/2", "/%D1%8F", "/z"]
    origin = serve({"/": page(*names)} | {name: story(name[-1] * 2) for name in names})
    sitecopy("copy", origin.url(), "--out", out)
    origin.routes |= {name: page("/", text=f"Shorter {name}") for name in names}
    for accepted, left in [("/news/*", names[2:]), (origin.url("/я"), names[3:])]:
        sitecopy("update", out, "--accept-changes-at", accepted, code=8)
        listed = sitecopy("list", out, "--gap", "all", "--json").stdout
        assert [gap["url"] for gap in json.loads(listed)] == list(map(origin.url, left))
    assert sum(b"Shorter" in body for body in tree(out).values()) == 3
    shown = sitecopy("diff", out, "--url", "/z").stdout
    assert re.search(r"not taken.*^-zz0 zz1.*^\+Shorter /z", shown, re.S | re.M)


def test_a_rules_line_covers_all_that_it_left_out(serve, out):
    names = ["/x/a", "/y/a"]
    origin = serve(SITE | {"/b": page(*names)} | {name: story(name[1]) for name in names})
    said = sitecopy("copy", origin.url(), "--out", out, "--exclude-directories", "/x,/y,/z").stdout
    assert headline(out) == "Complete within its rules"
    [line] = re.findall(r"^ +(sitecopy update .*)", said, re.M)
    assert line.endswith("--exclude-directories /z")
    sitecopy(*shlex.split(line)[1:])
    assert headline(out) == "Complete"


@pytest.mark.parametrize(
    ("remedies", "present", "together"),
    [
        (["level=3", "level=10"], {}, {"level": "10"}),
        (["max_file_size=99", "max_file_size=0"], {}, {"max_file_size": "0"}),
        (["linked_files=anywhere", "linked_files=site"], {}, {"linked_files": "anywhere"}),
        (["accept=a,b", "accept=a,c"], {"accept": ("a",)}, {"accept": "a,b,c"}),
        (["reject=a", "reject=b"], {"reject": ("a", "b")}, {"reject": ""}),
        (["follow_actions='/b$'"], {"follow_actions": "/a$"}, {"follow_actions": "/a$|/b$"}),
    ],
)
def test_remedies_combine(remedies, present, together):
    assert combined(map(read_remedy, remedies), Options(**present)) == together


@pytest.mark.parametrize("text", ["$(touch x)", "`id`", "a'b\"c", "-x; y", "a b", "*"])
def test_a_sites_text_is_one_word_to_the_shell(text, tmp_path):
    line = Commands(Options(), "/a copy").again({"follow_actions": text})
    script = 'sitecopy() { printf "%s\\n" "$@"; }; ' + line
    words = run(["/bin/sh", "-c", script], cwd=tmp_path).stdout.splitlines()
    assert "=".join(words) == f"update=/a copy=--follow-actions={text}"
