"""A host that stops answering is waited for. A broken URL is not."""

import signal

import pytest

from tests.commands import crawl, rows, sitecopy, start_crawl, tree, wait_until
from tests.origin import Answer, page

PAGES = 40
QUICK = {"waitretry": 0.02, "sitemaps": False, "connections": 2}


class Flaky:
    """A site that goes down at its tenth page, until the pages it had given are asked for again."""

    def __init__(self, serve, fault, probes=2):
        self.fault, self.probes, self.given = fault, probes, set()
        self.site = serve({"/robots.txt": ""}, fallback=self.answer)

    def answer(self, asked):
        if len(self.given) >= 10 and self.probes:
            self.probes -= asked.target in self.given
            if self.fault == "silence":
                self.site.closing.wait(30)
            if isinstance(self.fault, int):
                return Answer(status=self.fault)
            raise ConnectionResetError
        self.given.add(asked.target)
        links = [f"p{n}" for n in range(PAGES)] if asked.target == "/" else []
        return page(*links, text=asked.target)


@pytest.mark.parametrize("fault", ["closed", "silence", 502, 503, 504])
def test_every_page_arrives_after_an_outage(serve, out, fault):
    flaky = Flaky(serve, fault)
    done = crawl(flaky.site.url(), out, timeout=0.5, **QUICK)
    assert "is back after" in done.output
    assert len(tree(out)) == PAGES + 2


def test_refused_connections_are_waited_out(serve, out):
    def leaf(asked):
        if asked.target == "/5":
            site.close()
        body = page(int(asked.target[1:]) + 1) if asked.target != "/9" else "last"
        return Answer(body, headers={"Connection": "close"})

    site = serve({"/robots.txt": ""}, fallback=leaf)
    with start_crawl(site.url("/0"), out, **QUICK) as process:
        assert any("is down (cannot connect" in line for line in process.stdout)
        again = serve(fallback=leaf, port=site.port)
        process.communicate(timeout=60)
    assert process.returncode == 0
    assert "/9" in again.targets()


def test_a_host_that_never_comes_back_ends_the_run_and_the_next_fetches_the_rest(serve, out):
    flaky = Flaky(serve, "closed", probes=1000)
    done = crawl(flaky.site.url(), out, code=4, max_outage=0.3, **QUICK)
    assert "down for more than max_outage" in done.output
    outcomes = [row["outcome"] for row in rows(out, "--all").values()]
    assert outcomes.count("failed") == PAGES + 1 - len(flaky.given)
    assert len(set(flaky.site.targets())) < 20
    flaky.probes = 0
    crawl(flaky.site.url(), out, **QUICK)
    assert len(tree(out)) == PAGES + 2


def test_broken_urls_and_a_host_that_never_answered_are_not_waited_for(serve, out):
    site = serve({"/": page(*"abcdefgh"), "/robots.txt": ""}, fallback=Answer(status=502))
    assert "is down" not in crawl(site.url(), out, code=8, **QUICK).output
    assert [len(site.asked(f"/{name}")) for name in "abcdefgh"] == [3] * 8
    dead = serve({"/robots.txt": ""}, fallback=Answer(status=503))
    assert "is down" not in crawl(dead.url(), out, code=8, **QUICK).output
    assert dead.targets() == ["/"] * 3


def test_one_try_is_one_request_under_wget(serve, out):
    flaky = Flaky(serve, 503, probes=1000)
    flags = ("-r", "--tries=1", "--retry-on-http-error=503", "--waitretry=0", "-P", out)
    sitecopy("wget", *flags, flaky.site.url(), code=8)
    assert len(flaky.site.targets()) == len(set(flaky.site.targets())) == PAGES + 1


def test_ctrl_c_and_max_time_end_the_wait_and_leave_the_queue(serve, out):
    flaky = Flaky(serve, 502, probes=1000)
    with start_crawl(flaky.site.url(), out, max_outage=3600, **QUICK) as process:
        wait_until(lambda: flaky.probes < 999)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[0]
    assert process.returncode == 130
    flaky.given.clear()
    done = crawl(flaky.site.url(), out, max_outage=3600, max_time=1.5, **QUICK)
    assert "Stopped (max_time)" in done.stdout
    flaky.probes = 0
    assert f"Run 1: {PAGES + 1} new" in crawl(flaky.site.url(), out, **QUICK).stdout
