"""Kills, Ctrl-C and full disks."""

import os
import random
import re
import resource
import signal
from urllib.parse import unquote

import pytest

from tests.commands import crawl, crawl_command, rows, run, start_crawl, tree, wait_until
from tests.origin import PNG, page, redirect

KILLS = int(os.environ.get("SITECOPY_TEST_KILLS", "3"))


def tangle(size):
    """Pages that link at random, with redirects, clashing names and aliases among them."""
    rng = random.Random(1)
    names = [f"/d{n % 5}/{'pP'[n % 2]}{n // 10}.html" for n in range(size)]
    routes = {"/": page(names[0])}
    for n, name in enumerate(names):
        links = [
            *names[2 * n + 1 : 2 * n + 3],
            *rng.sample(names, 2),
            f"/r{n % 9}",
            f"/same?{n % 4}",
        ]
        routes[name] = page(*links, text=rng.randbytes(500).hex(), images=[f"/i{n % 20}.png"])
    routes |= {f"/r{n}": redirect(names[-n]) for n in range(9)}
    routes |= {f"/same?{n}": page(text="one page") for n in range(4)}
    return routes | {f"/i{n}.png": PNG for n in range(20)}


def slowed(serve, routes):
    site = serve(fallback=lambda asked: site.closing.wait(0.02) or routes.get(asked.target))
    return site


def test_kills_at_random_points_give_the_unbroken_copy(serve, tmp_path):
    routes = tangle(300)
    site = slowed(serve, routes)
    crawl(site.url(), tmp_path / "whole")
    whole, rng = tree(tmp_path / "whole"), random.Random(2)
    for attempt in range(KILLS):
        out, after = tmp_path / str(attempt), rng.randint(1, len(routes))
        site.log.clear()
        with start_crawl(site.url(), out) as process:
            wait_until(lambda after=after: len(site.log) >= after)
            site.closing.wait(rng.random() * 0.3)
            process.kill()
        crawl(site.url(), out)
        assert tree(out) == whole, f"killed after {after} requests"


def hanging_at(site, routes, count):
    """Serve `count` requests, and hold the rest until the site's fallback is replaced."""

    def answer(asked):
        if len(site.log) > count:
            site.closing.wait(170)
        return routes.get(asked.target)

    site.fallback = answer


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stop_leaves_a_browsable_folder_and_the_rest_for_later(serve, out, tmp_path, stop):
    routes, site = tangle(100), serve()
    hanging_at(site, routes, 40)
    with start_crawl(site.url(), out, timeout=0) as process:
        wait_until(lambda: len(site.log) > 40)
        assert "in use by another sitecopy" in crawl(site.url(), out, code=1).stderr
        process.send_signal(stop)
        output = process.communicate(timeout=100)[0]
    assert process.returncode == 130
    assert "To go on:\n      scrapy crawl sitecopy -a out=" in output
    assert "Traceback" not in output
    part = tree(out)
    assert len(part) > 10
    for name, data in part.items():
        for link in re.findall(r'(?:href|src)="(?!http)([^"?]+)', data.decode("latin-1")):
            assert ((out / name).parent / unquote(link)).is_file()

    done = {url.removeprefix(site.base) for url, row in rows(out).items() if row["path"]}
    site.fallback = lambda asked: routes.get(asked.target)
    site.log.clear()
    assert "Run 1:" in crawl(site.url(), out).stdout
    assert not done & set(site.targets())
    crawl(site.url(), tmp_path / "whole")
    assert tree(out) == tree(tmp_path / "whole")


def test_an_interrupted_update_keeps_what_it_had_not_reached(serve, out):
    routes = tangle(20)
    site = serve(fallback=lambda asked: routes.get(asked.target))
    crawl(site.url(), out)
    before = tree(out)
    hanging_at(site, routes, len(site.log) + 4)
    with start_crawl(site.url(), out, delete_gone=True) as process:
        wait_until(lambda: site.busy and len(site.asked("/")) == 2)
        process.terminate()
    assert tree(out) == before


@pytest.mark.parametrize("big", [False, True])
def test_a_full_disk_stops_the_crawl_and_loses_nothing(serve, out, tmp_path, big):
    routes = tangle(30 if big else 400)
    if big:
        routes |= {"/": page("d0/p0.html", "big.bin"), "/big.bin": os.urandom(6 << 20)}
    site = serve(routes, etags=True)
    most = 3 << 20 if big else 400_000

    def shrink_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))

    done = run(crawl_command(site.url(), out), code=3, preexec_fn=shrink_the_disk)
    assert "run the same command again" in done.stderr
    crawl(site.url(), out)
    crawl(site.url(), tmp_path / "whole")
    assert tree(out) == tree(tmp_path / "whole")
