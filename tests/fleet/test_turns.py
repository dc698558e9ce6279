"""How Redis deals out URLs and permits, asked directly."""

import asyncio
from contextlib import closing

import pytest

from sitecopy.config.options import Options
from sitecopy.frontier.redis.connection import Connection
from sitecopy.frontier.redis.gate import FleetGate


@pytest.fixture
def workers(redis):
    with (
        closing(Connection(redis.url, "t", "a")) as a,
        closing(Connection(redis.url, "t", "b")) as b,
    ):
        for worker in (a, b):
            worker.run("join", terms="{}", new_round="1", round="", peers=0)
        yield a, b


def test_a_batch_of_leases_is_spread_over_the_hosts(workers):
    hosts = [f"h{n}" for n in range(4)]
    offers = [
        (f"http://{h}/{n}", h, 0, 0, 0, "", "", False, False) for h in hosts for n in range(9)
    ]
    call = {"round": "1", "calls": 0, "marks_that_matter": 0, "rank_bits": 20, "lease": 8}
    jobs = workers[0].run("sync", offers=offers, full=[], **call)["jobs"]
    assert sorted(job[0] for job in jobs) == [f"http://{h}/{n}" for h in hosts for n in (0, 1)]
    jobs = workers[1].run("sync", full=hosts[1:], **call)["jobs"]
    assert [job[0] for job in jobs] == [f"http://h0/{n}" for n in range(2, 9)]


def test_the_least_rank_is_leased_first(workers):
    offers = [(f"http://h/{n}", "h", 0, 0, n << 20, "", "", False, False) for n in (3, 1, 0, 7)]
    call = {"round": "1", "calls": 0, "marks_that_matter": 0, "rank_bits": 20, "lease": 8}
    jobs = workers[0].run("sync", offers=offers, full=[], **call)["jobs"]
    assert [job[0] for job in jobs] == [f"http://h/{n}" for n in (0, 1, 3, 7)]


def test_a_worker_stops_passing_its_permit_on_when_another_is_told_to_wait(workers):
    async def play():
        a, b = (FleetGate(worker, lambda _: Options(connections=1)) for worker in workers)
        first, second, third = (asyncio.create_task(a.enter("host")) for _ in range(3))
        await first
        a.leave("host")
        await second
        b.strained("host", 600)
        await asyncio.sleep(0.06)
        a.leave("host")
        await asyncio.sleep(0.06)
        assert not third.done()
        await a.enter("another host")

    asyncio.run(play())
