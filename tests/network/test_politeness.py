"""What a server sees. Times are only ever checked from below, which no slow machine can fail."""

import itertools
import time
from email.utils import formatdate

import pytest

from tests.commands import as_sent, crawl, crawl_command, run, tree
from tests.origin import PNG, Answer, page


def wide(serve, count, delay=0.0):
    def leaf(asked):
        site.closing.wait(delay)
        return page(text=asked.target) if asked.target.startswith("/p") else None

    site = serve({"/": page(*(f"p{n}" for n in range(count)))}, fallback=leaf)
    return site


def test_connections_and_an_honest_user_agent(serve, out):
    site = wide(serve, 24, 0.05)
    crawl(site.url(), out, connections=3)
    assert site.most_busy == 3
    assert {asked.headers["User-Agent"].partition("/")[0] for asked in site.log} == {"sitecopy"}


@pytest.mark.parametrize("way", ["wait", "Crawl-delay", "DOWNLOAD_DELAY"])
def test_delays(serve, out, way):
    site, command = wide(serve, 5), []
    if way == "Crawl-delay":
        site.routes["/robots.txt"] = "User-agent: sitecopy\nCrawl-delay: 0.2"
    elif way == "wait":
        command = ["-a", "wait=0.2"]
    else:
        command = ["-s", "DOWNLOAD_DELAY=0.2", "-s", "DOWNLOAD_DELAY_JITTER=0"]
    run([*crawl_command(site.url(), out), *command])
    assert site.log[-1].time - site.log[1].time >= 0.2 * (len(site.log) - 3)


def test_autothrottle_spaces_requests_by_the_servers_latency(serve, out):
    """It aims at a gap of latency / target concurrency, here 0.4 s, and starts from none."""
    site = wide(serve, 6, 0.1)
    site.routes["/"] = lambda _: time.sleep(0.1) or page(*(f"p{n}" for n in range(6)))
    settings = ["ENABLED=1", "START_DELAY=0", "TARGET_CONCURRENCY=0.25"]
    flags = [part for setting in settings for part in ("-s", f"AUTOTHROTTLE_{setting}")]
    run([*crawl_command(site.url(), out, sitemaps=False), *flags, "-s", "DOWNLOAD_DELAY_JITTER=0"])
    times = [asked.time for asked in site.log if asked.target.startswith("/p")]
    assert len(times) == 6
    # Unthrottled, all six go at once. Even one at a time, they would be 0.1 s apart.
    assert times[-1] - site.asked("/")[0].time >= 5 * 0.35


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after(serve, out, as_date):
    answers = itertools.count()

    def busy(_):
        value = formatdate(time.time() + 2, usegmt=True) if as_date else "1"
        return Answer(status=429, headers={"Retry-After": value}) if next(answers) < 2 else "real"

    site = serve({"/": busy})
    crawl(site.url(), out, waitretry=0)
    times = [asked.time for asked in site.asked("/")]
    assert len(times) == 3
    assert all(later - earlier >= 0.99 for earlier, later in itertools.pairwise(times))
    assert as_sent((out / site.directory / "index.html").read_text()) == "real"


def test_tries_back_off_and_a_404_is_final(serve, out):
    site = serve({"/": page("broken", "missing"), "/broken": Answer(status=500)})
    crawl(site.url(), out, code=8)
    first, second, third = (asked.time for asked in site.asked("/broken"))
    assert second - first >= 0.49
    assert third - second >= 0.99
    assert len(site.asked("/missing")) == 1


def test_a_strained_server_gets_fewer_connections_and_loses_no_page(serve, out):
    def leaf(asked):
        refuse = site.busy > 2
        site.closing.wait(0.02)
        return Answer(status=503) if refuse else page(text=asked.target)

    site = wide(serve, 60)
    site.routes |= {f"/p{n}": leaf for n in range(60)}
    crawl(site.url(), out, tries=10, waitretry=0.05)
    assert len(tree(out)) == 62
    assert 0 < sum(asked.status == 503 for asked in site.log) < 30


def test_limit_rate_covers_all_connections_together(serve, out):
    files = {f"/{n}.bin": bytes([n]) * 50_000 for n in range(18)}
    site = serve({"/": page(*files)} | files)
    done = crawl(site.url(), out, limit_rate=600_000)
    assert float(done.stdout.split()[2]) >= 1.4


@pytest.mark.parametrize("limit", [{"quota": 1000}, {"max_pages": 4}, {"max_time": 0.5}])
def test_a_limit_stops_the_run_and_the_next_goes_on(serve, out, limit):
    site = wide(serve, 30, 0.05)
    assert f"Stopped ({next(iter(limit))})" in crawl(site.url(), out, connections=1, **limit).stdout
    assert len(site.targets()) < 20
    assert "Run 1: 31 new" in crawl(site.url(), out).stdout


def test_max_pages_brings_their_requisites(serve, out):
    routes = {f"/{n}": page(n + 1, images=[f"{n}.png"]) for n in range(9)}
    site = serve(routes, fallback=lambda asked: PNG if asked.target.endswith("png") else None)
    crawl(site.url("/0"), out, max_pages=2)
    assert sorted(site.targets()) == ["/0", "/0.png", "/1", "/1.png"]


def test_a_stuck_host_does_not_hold_up_another(serve, out):
    quick = wide(serve, 40)

    def stuck(asked):
        while len(quick.targets()) < 41 and not slow.closing.wait(0.02):
            pass
        return page(text=asked.target)

    slow = serve({"/robots.txt": ""}, fallback=stuck, address="127.0.0.2")
    starts = [slow.url(f"/{n}") for n in range(300)]
    crawl(" ".join([*starts, quick.url()]), out, sitemaps=False, tries=1)
    assert len(tree(out)) == 342
