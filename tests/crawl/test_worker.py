"""The crawl's second process: either of the two may be killed."""

import os
import signal
import threading
import time
from pathlib import Path

import pytest

from tests.commands import start_crawl, tree, wait_until
from tests.origin import page

PAGES = 30


@pytest.fixture
def held(serve):
    """A site whose large pages, which the second process would parse, wait for `go`."""

    def leaf(asked):
        site.go.wait(120)
        return page("/", text=f"{asked.target} " * 8000)

    leaves = {f"/p{n}": leaf for n in range(PAGES)}
    site = serve({"/": page(*leaves, text="enough to start it " * 60_000)} | leaves)
    site.go = threading.Event()
    yield site
    site.go.set()


def child_of(process):
    """Once it is up, and waits for work on its socket."""
    (child,) = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    wait_until(lambda: is_idle(child))
    return int(child)


def is_idle(pid):
    stat = Path(f"/proc/{pid}/stat")
    before = stat.read_text()
    time.sleep(0.3)
    return stat.read_text() == before


def is_running(pid):
    try:
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def test_it_does_not_outlive_a_killed_crawl(held, out):
    with start_crawl(held.url(), out) as process:
        wait_until(lambda: len(held.targets()) > 1)
        child = child_of(process)
        was_running = is_running(child)
        process.kill()
    assert was_running
    wait_until(lambda: not is_running(child))


def test_the_crawl_does_the_work_of_one_that_was_killed_with_work_in_hand(held, out):
    with start_crawl(held.url(), out) as process:
        wait_until(lambda: len(held.targets()) > 1)
        child = child_of(process)
        os.kill(child, signal.SIGSTOP)
        try:
            held.go.set()
            wait_until(lambda: len(held.targets()) > 12)
        finally:
            os.kill(child, signal.SIGKILL)
        said, _ = process.communicate(timeout=120)
    assert process.returncode == 0, said
    pages = tree(out / held.directory)
    assert len(pages) == PAGES + 1
    assert all(b'href="index.html"' in pages[f"p{n}.html"] for n in range(PAGES))
