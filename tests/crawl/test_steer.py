"""`sitecopy steer` watches and changes a crawl that another process runs."""

import asyncio
import json
import time
from dataclasses import replace

import pytest

from sitecopy.cli.main import dispatch
from sitecopy.config.options import Options
from sitecopy.errors import SitecopyError
from sitecopy.frontier.base import Job, Mark
from sitecopy.scope.exclusions import Exclusions, checked, group_of
from sitecopy.store import live
from sitecopy.web.politeness import LocalGate
from tests.commands import (
    follow_step,
    gaps,
    headline,
    rows,
    sitecopy,
    start_crawl,
    status,
    wait_until,
    why,
)
from tests.origin import Answer, page


def story(name, *links):
    return page(*links, text=" ".join(f"{name}{number}" for number in range(60)))


def endless(origin):
    def body():
        while not origin.closing.wait(0.05):
            yield b"x" * 100

    return lambda asked: Answer(body(), "application/zip", headers={"Content-Length": "9999999"})


@pytest.fixture
def steer(out, capsys):
    def give(*flags):
        assert dispatch(["steer", str(out), *flags]) == 0
        return capsys.readouterr().out

    return give


def test_a_crawl_is_steered_and_the_copy_remembers(serve, out, steer):
    tags, notes = ([f"/{name}/{n}" for n in range(20)] for name in ("tag", "note"))
    origin = serve({"/": story("home", "/big.zip", "/dl/a.zip", *notes, *tags)})
    origin.routes |= {path: story(path.replace("/", ""), "/tag/late") for path in tags + notes}
    origin.routes |= {"/big.zip": endless(origin), "/dl/a.zip": endless(origin)}
    tag, note = origin.url("/tag/*"), origin.url("/note/*")
    with start_crawl(origin.url(), out, wait=0.2, sitemaps=False, timeout=1) as crawl:
        try:
            wait_until(lambda: sum(t["received"] > 0 for t in state(out, "transfers")) == 2, 30)
            steer("--pause")
            time.sleep(0.1)
            asked = len(origin.log)
            now = json.loads(steer("--json"))
            assert now["paused"] and now["transfers"][0]["total"] == 9999999
            assert f"{tag}\n" in steer()
            steer("--skip", origin.url("/big.zip"))
            steer("--exclude=/dl/*.zip")
            assert state(out, "transfers") == []
            counts = {group["label"]: group["count"] for group in state(out, "groups")}
            queued = state(out, "queued")
            steer("--exclude", tag)
            wait_until(lambda: state(out, "queued") == queued - counts["/tag/*"], 5)
            assert state(out, "exclusions")[1] == {
                "id": tag,
                "label": "/tag/*",
                "removed": counts["/tag/*"],
            }
            steer("--exclude", note)
            steer("--include", note)
            steer("--skip", origin.url("/note/19"))
            with pytest.raises(SitecopyError, match="neither"):
                steer("--skip", origin.url())
            steer("--wait=0", "--connections", "3", "--limit-rate=1m")
            assert state(out, "pace") == {"wait": 0, "connections": 3, "limit_rate": 1 << 20}
            assert len(origin.log) == asked
            steer("--resume")
            said = crawl.communicate(timeout=30)[0]
        finally:
            crawl.kill()
    assert "Traceback" not in said and live.watch(out) is None
    assert not any(target.startswith("/tag/") for target in origin.targets()[asked:])
    assert set(notes[:19]) <= set(origin.targets()) and "/note/19" not in origin.targets()
    assert gaps(out).keys() == {"skipped"} and not status(out)["complete"]
    assert not headline(out).startswith("Complete")
    assert 'href="note/18.html"' in (out / origin.directory / "index.html").read_text()
    assert tag in json.dumps(why(out, origin.url("/tag/late")))

    origin.routes["/big.zip"] = b"small"
    follow_step(out, "skipped", said)
    assert status(out)["complete"] and not origin.asked("/tag/19")
    remembered = json.loads((out / ".sitecopy/options.json").read_text())["arguments"]
    assert (remembered["wait"], remembered["connections"]) == (0, 3)
    steer("--include", "/tag/*")
    sitecopy("update", out, code=None)
    assert origin.asked("/tag/19") and len(origin.asked("/dl/a.zip")) == 1


def state(out, key):
    return (live.watch(out) or {}).get(key) or []


def test_a_pause_uses_no_time_and_can_be_stopped(serve, out, steer):
    origin = serve({"/": story("home", "/a", "/b/1"), "/a": story("a"), "/b/1": story("b")})
    with start_crawl(origin.url(), out, wait=30, max_time=2) as crawl:
        try:
            wait_until(lambda: live.watch(out), 30)
            steer("--pause")
            steer("--exclude", "/b/*")
            steer("--wait", "0")
            time.sleep(2)
            assert state(out, "phase") == "crawling"
            steer("--stop")
            crawl.communicate(timeout=30)
        finally:
            crawl.kill()
    assert status(out)["stopped_by"] == "shutdown"
    left = out / ".sitecopy" / "live"
    left.mkdir(exist_ok=True)
    (left / "1.order").write_text('{"session": "", "kind": "stop", "subject": "", "pace": null}')
    (left / "state.json").write_text('{"session": "", "state": {"paused": false}}')
    (left / "lock").touch()
    assert live.watch(out) is None
    with pytest.raises(SitecopyError, match="no crawl is running"):
        steer("--pause")
    sitecopy("update", out)
    assert (status(out)["run"], origin.targets()) == (1, ["/", "/a"])


def test_what_only_an_excluded_page_leads_to_is_not_gone(serve, out):
    origin = serve({"/": story("home", "/a"), "/a": story("a"), "/list/2": story("list", "/a")})
    sitecopy("copy", origin.url(), "--out", out)
    origin.routes["/"] = story("home", "/list/2")
    sitecopy("update", out, "--exclude-patterns", "/list/*", "--delete-gone", code=None)
    assert (out / origin.directory / "a.html").exists()
    assert "gone" not in json.dumps(rows(out)[origin.url("/a")].get("outcome"))


@pytest.mark.parametrize(
    "path",
    [
        *("/tag/x", "/tag/x/", "/", "/a.html", "/index.php?title=A&action=edit", "/?17"),
        *("/a,b/c?d,e=1", "/a/b/c/d/e/f/g.png", "/2020/01/x/", "/a;s=1?b[]=2", "/%C3%A9/x?=1"),
    ],
)
def test_a_listed_pattern_excludes_its_url(path):
    url = f"https://example.org{path}"
    pattern = group_of(url)
    assert checked(pattern) == pattern and "," not in pattern
    exclusions = Exclusions([pattern])
    assert exclusions.refuse(Job(url, marks=Mark.NOT_A_START))
    assert not exclusions.refuse(Job(url))
    assert not exclusions.refuse(Job("https://example.org/other/x", marks=Mark.NOT_A_START))


@pytest.mark.parametrize("typed", ["", "tag", "host:", "/tag/x", "/a?b=c", "http://", "x://y/*"])
def test_what_is_no_pattern_is_refused(typed):
    with pytest.raises(SitecopyError):
        checked(typed)


@pytest.mark.parametrize("asked_by", ["set_crawl_delay", "strained", None])
def test_a_new_pace_leaves_what_the_server_asked_for(asked_by):
    async def enters():
        gate = LocalGate(lambda host: replace(Options(), wait=60))
        await gate.enter("h")
        if asked_by:
            getattr(gate, asked_by)("h", 60)
        second = asyncio.ensure_future(gate.enter("h"))
        await asyncio.sleep(0)
        gate.retune(lambda host: Options())
        return bool((await asyncio.wait([second], timeout=0.05))[0])

    assert asyncio.run(enters()) == (asked_by is None)
