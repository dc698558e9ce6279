"""The browser under the crawl's control: what it may ask for, when it runs, and when it fails."""

import json
import os
import re
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.commands import as_sent, crawl, crawl_command, run, start_crawl, tree, wait_until, why
from tests.origin import Answer, page, redirect

TEXT = "<p>" + "Words that make this an ordinary page. " * 8


def rendered(output):
    return re.findall(r"(?<!not )rendered http://[^/]+(\S+)", output)


def test_requests_obey_the_crawl_and_none_go_around_it(serve, out):
    other = serve(fallback=lambda _: "secret", address="127.0.0.2")
    with socket.socket(type=socket.SOCK_DGRAM) as stun:
        stun.bind(("127.0.0.1", 0))
        stun.setblocking(False)
        script = f"""
            const there = '{other.host}', get = (...a) => fetch(a.join('')).catch(() => {{}});
            get('http://', there, '/direct'); get('/', 'hop'); get('/', 'private'); get('/', 'fine');
            fetch('/' + 'posted', {{method: 'POST'}}).catch(() => {{}});
            navigator.sendBeacon('/' + 'beacon');
            new WebSocket('ws://' + location.host + '/socket');
            new EventSource('/' + 'events');
            navigator.serviceWorker.register(['/', 'sw'].join(''));
            new Worker(URL.createObjectURL(new Blob([`new WebSocket('ws://${{there}}/w')`])));
            const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:127.0.0.1:{stun.getsockname()[1]}'}}]}});
            peer.createDataChannel('x'); peer.setLocalDescription();"""  # noqa: E501
        origin = serve(
            {
                "/": f"<link rel=preconnect href={other.base}><script>{script}</script>",
                "/robots.txt": "User-agent: *\nDisallow: /private",
                "/hop": redirect(other.url("/hopped")),
                "/fine": Answer("fine", "text/plain"),
            }
        )
        crawl(origin.url(), out, render="always", domains="127.0.0.1", script_links=False)
        with pytest.raises(BlockingIOError):
            stun.recv(1)
    assert not other.log
    assert sorted(origin.targets()) == ["/", "/fine", "/hop"]
    assert why(out, origin.url("/private"))["rule"] == "robots"


def test_auto_renders_only_where_it_adds_something(serve, out):
    site = {
        "/menu.js": "if (box = document.querySelector('div.gallery')) new Image().src = box.title",
        "/rare": f"{TEXT}<div class='wide gallery' title=rare.png></div>"
        "<script src=menu.js></script><script>id = 9</script>",
        "/rare.png": b"png",
        "/data.js": "new Image().src = document.title + '.png'",
    }
    for n in range(6):
        site[f"/static{n}"] = f"{TEXT}{n}<script src=menu.js></script><script>id = {n}</script>"
        site[f"/dynamic{n}"] = f"<title>image{n}</title>{TEXT}<script src=data.js></script>"
        site[f"/image{n}.png"] = b"png"
    site["/static5"] += "<a href=gate>gate</a>"
    site["/"] = page(*(target for target in site if target[-1].isdigit()))
    site["/gate"] = page("rare")
    origin = serve(site)
    pages = rendered(crawl(origin.url(), out, render="auto").output)
    assert sum("static" in target for target in pages) == 1
    assert "/" not in pages
    assert origin.asked("/rare.png")
    assert all(origin.asked(f"/image{n}.png") for n in range(6))
    assert not rendered(crawl(origin.url(), out, render="auto").output)


def test_options_wait_log_in_and_run_a_script(serve, out, tmp_path):
    def guarded(asked):
        known = asked.headers["Cookie"] == "id=c00kie" and asked.headers["X-Token"] == "t0ken"
        return Answer("{}", "application/json", 200 if known else 403)

    script = """
        let ticks = 0;
        setInterval(() => ++ticks == 15 && document.body.append(document.createElement('hr')), 100);
        go = () => fetch(`/api-${innerWidth}-${!!document.querySelector('hr')}`,
                         {headers: {'X-Token': localStorage.token}})"""
    origin = serve({"/": f"<body><script>{script}</script>", "/api-500-true": guarded})
    cookie = {"name": "id", "value": "c00kie", "domain": "127.0.0.1", "path": "/"}
    storage = {"origin": origin.base, "localStorage": [{"name": "token", "value": "t0ken"}]}
    (tmp_path / "state").write_text(json.dumps({"cookies": [cookie], "origins": [storage]}))
    (tmp_path / "user.js").write_text("await go() // a comment")
    options = {"storage_state": tmp_path / "state", "user_script": tmp_path / "user.js"}
    crawl(origin.url(), out, render="auto", render_wait="hr", viewport="500x400", **options)
    assert [asked.status for asked in origin.asked("/api-500-true")] == [200]
    stored = b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file())
    assert b"c00kie" not in stored
    assert b"t0ken" not in stored


def test_a_hung_page_costs_one_page_and_a_slow_one_is_reported(serve, out):
    hung = "<p>plain text<script>for (;;);</script>"
    origin = serve({"/": page("hung", "slow"), "/hung": hung, "/slow": "<script>x = 1</script>"})
    done = crawl(origin.url(), out, render="always", render_timeout=4, render_wait="#never")
    assert f"not rendered {origin.url('/hung')}" in done.output
    assert "timed out waiting for #never" in done.output
    assert as_sent((out / origin.directory / "hung.html").read_text()) == hung


def descendants(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    for child in (int(word) for task in tasks for word in task.read_text().split()):
        yield child
        yield from descendants(child)


def stalling_site(serve):
    """Its start page waits for /stall, which answers only from the second time on."""

    def stall(_):
        if len(origin.asked("/stall")) == 1:
            origin.closing.wait(origin.stall)
        return Answer("data", "text/plain")

    origin = serve(
        {
            "/": "<script>fetch(['/', 'stall'].join(''))</script><a href=gate>next</a>",
            "/stall": stall,
            "/later": "<script>fetch(['/', 'found'].join(''))</script>",
            "/found": Answer("found", "text/plain"),
            "/gate": page(),
        }
    )
    origin.stall = 60
    return origin


def test_a_crashed_browser_is_started_again(serve, out):
    origin, crashed = stalling_site(serve), []
    origin.stall = 3
    origin.routes["/gate"] = lambda _: wait_until(lambda: crashed) or page("later")
    with start_crawl(origin.url(), out, render="always") as process:
        wait_until(lambda: origin.asked("/stall"))
        for pid in list(descendants(process.pid)):  # the first may be a script that started it
            with suppress(OSError):
                if b"--remote-debugging-pipe" in Path(f"/proc/{pid}/cmdline").read_bytes():
                    os.kill(pid, signal.SIGKILL)
        for line in process.stdout:
            if "not rendered" in line:
                break
        crashed.append(True)
        output = process.communicate(timeout=120)[0]
    assert "Traceback" not in output
    assert process.returncode == 0, output
    assert origin.asked("/found")


def test_for_an_ordinary_user_pages_run_in_the_sandbox(serve, out):
    statuses = []

    def inspect(_):
        for pid in list(descendants(os.getpid())):
            with suppress(OSError):
                if b"--type=renderer" in (line := Path(f"/proc/{pid}/cmdline").read_bytes()):
                    statuses.append(line.decode() + Path(f"/proc/{pid}/status").read_text())
        return Answer("data", "text/plain")

    origin = serve({"/": "<script>fetch(['/', 'now'].join(''))</script>", "/now": inspect})
    as_user = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
    run([*as_user, *crawl_command(origin.url(), out, render="always")])
    # The tests' own browser may be among the processes, without a sandbox.
    assert any("--no-sandbox" not in status and "Seccomp:\t2" in status for status in statuses)


def test_a_page_cut_off_by_ctrl_c_is_rendered_on_resume(serve, out):
    origin = stalling_site(serve)
    with start_crawl(origin.url(), out, render="always") as process:
        wait_until(lambda: origin.asked("/stall"))
        process.send_signal(signal.SIGINT)
        output = process.communicate(timeout=50)[0]
    assert (process.returncode, "Traceback" in output) == (130, False), output
    assert rendered(crawl(origin.url(), out, render="always").output) == ["/"]
    assert b"data" in tree(out).values()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"browser": "/no/such/browser"}, "playwright install chromium"),
        ({"browser": "false"}, "cannot start the browser"),
        ({"render_wait": "p[["}, "neither a number of seconds nor a CSS selector"),
        ({"storage_state": __file__}, "not a Playwright storage state"),
    ],
)
def test_bad_set_up_fails_before_any_request(serve, out, options, message):
    origin = serve({"/": page()})
    assert message in crawl(origin.url(), out, render="auto", code=2, **options).output
    assert not origin.log


def test_without_the_extra_the_message_says_what_to_install(serve, out):
    origin = serve({"/": page()})
    program = "import sys; sys.modules['playwright'] = None; import sitecopy.__main__"
    command = [sys.executable, "-c", program, "copy", origin.url(), "--out", out, "--render=auto"]
    assert "sitecopy[render]" in run(command, code=2).stderr
    assert not out.exists()
