"""Workers and Redis come and go, and no URL is lost."""

import signal
import sys

import pytest

from tests.commands import crawl, run, tree, wait_until
from tests.fleet.servers import free_port
from tests.fleet.workers import Held, branching, repeats
from tests.origin import PNG, page


def assert_whole(fleet, origin, names="ab", others=0):
    fleet.merge(names)
    assert len(tree(fleet.folder / "merged")) == len(origin.routes) + 1 + others


def test_a_killed_workers_urls_and_permits_are_taken_and_a_live_ones_are_not(serve, fleet):
    other = serve({"/long.png": PNG}, address="127.0.0.2")
    origin = serve(branching(40))
    origin.routes["/"] = page(*origin.routes, images=[other.url("/long.png")])
    with Held(other, "/long.png") as long_download, Held(origin, "/p30.html") as cut:
        workers = dict(zip("abc", fleet.start(origin, "abc", connections=1), strict=True))
        victim, patient = cut.asker(), long_download.asker()
        workers.pop(victim).kill()
        cut.release()
        wait_until(lambda: len(origin.asked("/p30.html")) == 2)
        assert len(other.asked("/long.png")) == 1 or victim == patient
    assert [worker.end() for worker in workers.values()] == [0, 0]

    before = {file: file.read_bytes() for file in (fleet.folder / victim).rglob("*.sqlite*")}
    assert_whole(fleet, origin, "abc", others=1)
    assert all(file.read_bytes() == data or "-shm" in file.name for file, data in before.items())


def test_a_worker_that_is_stopped_gives_its_urls_back_and_can_return(serve, fleet):
    origin = serve(branching(60))
    mended = origin.routes.pop("/p59.html")
    with Held(origin, "/p2.html") as held:
        worker = fleet.join(origin.url(), "a")
        held.asker()
        refused = fleet.join(origin.url(), "b", level=2)
        assert refused.end() == 2
        assert "was begun with another level" in refused.output
        wait_until(lambda: worker.output.count(" new ") == 60 - 22 and " failed " in worker.output)
        worker.process.send_signal(signal.SIGINT)
        assert worker.end() == 130
    (lane,) = fleet.redis.client.keys("*:queue:*")
    assert fleet.redis.client.xpending(lane, "workers")["pending"] == 0
    assert "no shard saw the crawl end" in fleet.merge(code=1).stderr

    origin.routes["/p59.html"] = mended
    worker = fleet.join(origin.url(), "a")
    assert worker.end() == 0
    assert "Resuming run 1" in worker.output
    assert repeats(origin) == {"/p2.html", "/p59.html"}
    assert_whole(fleet, origin)


@pytest.mark.parametrize("kept", ["nothing", "an earlier state"])
def test_workers_ride_out_a_redis_restart(serve, fleet, kept):
    origin = serve(branching(300, 0.02))
    with Held(origin, "/p60.html"):
        workers = fleet.start(origin)
        wait_until(lambda: len(origin.log) > 30)
        if kept != "nothing":
            fleet.redis.client.save()
        wait_until(lambda: len(origin.log) > 150)
        fleet.redis.kill()
        for worker in workers:
            worker.says("waiting for it")
    fleet.redis.start()
    for worker in workers:
        assert worker.end() == 0
        assert "has lost data" in worker.output
    assert len(repeats(origin)) < 60
    assert_whole(fleet, origin)


def test_losing_redis_and_a_worker_with_its_disk_loses_no_url(serve, fleet):
    origin = serve(branching(120))
    with Held(origin, "/p20.html"):
        survivor, lost = fleet.start(origin)
        wait_until(lambda: len(origin.log) > 80)
        lost.kill()
        fleet.redis.client.flushall()
    assert survivor.end() == 0
    assert_whole(fleet, origin, "a")


def test_ctrl_c_works_while_redis_is_away(serve, fleet):
    origin = serve(branching(60))
    with Held(origin, "/p2.html") as held:
        worker = fleet.join(origin.url(), "a")
        held.asker()
        fleet.redis.kill()
        worker.says("waiting for it")
        worker.process.send_signal(signal.SIGINT)
        assert worker.end() == 130
    fleet.redis.start()
    assert fleet.join(origin.url(), "a").end() == 0
    assert len(origin.asked("/")) == 1
    assert_whole(fleet, origin, "a")


@pytest.mark.parametrize(
    ("url", "code", "words"),
    [
        ("redis://:hunter3@127.0.0.1:{port}", 6, "cannot use Redis at 127.0.0.1"),
        ("redis://:hunter3@127.0.0.1:{closed}", 4, "cannot use Redis at 127.0.0.1"),
        ("redis://:hunter3/x@127.0.0.1:{port}", 2, "bad value for frontier"),
        ("http://:hunter3@127.0.0.1:{port}", 2, "bad value for frontier"),
    ],
)
def test_a_bad_frontier_is_named_without_its_password(serve, redis, out, url, code, words):
    origin, url = serve(), url.format(port=redis.port, closed=free_port())
    done = crawl(origin.url(), out, frontier=url, crawl_id="test", code=code)
    assert words in done.output
    assert "hunter3" not in done.output
    assert origin.log == []


def test_only_a_fleet_needs_the_redis_extra(serve, out):
    origin = serve({"/": page()})
    script = "import sys; sys.modules['redis'] = None; import sitecopy.cli.main as m; m.main()"
    command = [sys.executable, "-c", script, "copy", origin.url(), "--out", out]
    shared = ["--frontier", f"redis://127.0.0.1:{free_port()}", "--crawl-id", "test"]
    assert "sitecopy[redis]" in run([*command, *shared], code=2).output
    run(command)
