"""The rules for asking a web archive's index, on a clock that jumps and with no socket."""

import asyncio
import io
import selectors
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from sitecopy.config.options import Options
from sitecopy.config.web_archives import index_pause
from sitecopy.sources.web_archive.addresses import read_stamp, write_stamp
from sitecopy.sources.web_archive.cdx import read_batch, spell_key
from sitecopy.sources.web_archive.client import ArchiveClient, head_only
from sitecopy.sources.web_archive.index import ArchiveIndex
from sitecopy.sources.web_archive.session_ids import chosen_by_sid, without_session
from sitecopy.store.records import Head
from sitecopy.web import politeness
from sitecopy.web.headers import RawHeaders
from sitecopy.web.outages import Outages
from tests.archive.wayback import Shot, Wayback
from tests.origin import Answer

ARCHIVE, SITE = "http://archive.test/web/", "http://gone.test"
A, B, C = (letter * 32 for letter in "abc")


class Clock(selectors.SelectSelector):
    """For an event loop: a wait takes no time, and moves the clock on."""

    now = 1000.0

    def select(self, timeout=None):
        assert timeout is not None, "nothing is left to wait for"
        self.now += timeout
        return []

    def close(self):
        """It outlives each loop."""


class Bench:
    """The real client, gate and index. `answer` is given each query of the index."""

    def __init__(self, clock, answer, **options):
        self.clock, self.answer, self.log = clock, answer, []
        given = {"web_archive": ARCHIVE, "start": (f"{SITE}/",), "at": "2009", "wait": 1.0}
        options = Options(**given | {"connections": 2} | options)
        self.gate = politeness.LocalGate(lambda host: options)
        self.client = ArchiveClient(options, self.gate, Outages(0), self.send)
        self.index = ArchiveIndex(options, self.client)

    async def send(self, url, headers, take):
        await self.gate.enter("archive.test")
        self.log.append((self.clock.now, query := dict(parse_qsl(urlsplit(url).query))))
        await asyncio.sleep(0.1)
        self.gate.leave("archive.test")
        answer = self.answer(query)
        body = io.BytesIO(answer.body if isinstance(answer.body, bytes) else answer.body.encode())

        async def read(most):
            return body.read(most)

        return await take(Head(answer.status, RawHeaders(dict(answer.headers).items()), 0), read)

    def run(self, *jobs):
        async def together():
            return await asyncio.gather(*jobs)

        def on_the_clock():
            loop = asyncio.SelectorEventLoop(self.clock)
            loop.time = lambda: self.clock.now
            with closing(loop):
                return loop.run_until_complete(together())

        with ThreadPoolExecutor() as pool:  # Playwright may have a loop running in this thread
            return pool.submit(on_the_clock).result()

    def listed(self):
        (pages,) = self.run(self.index.listed(f"{SITE}/"))
        return [captures[0].url for captures in pages]

    def nearest(self, url):
        (known,) = self.run(self.index.shortlist(url))
        return [write_stamp(one.time) for one in known.for_url(url)]


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(politeness, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def pages(count):
    return [Shot(f"{SITE}/%C3%89+{n:04}", "2009") for n in range(count)]


def test_the_index_has_a_slower_pace_than_replay_and_does_not_hold_that_up(clock):
    bench = Bench(clock, lambda query: Answer("[]"))
    searches = [bench.client.text(f"{ARCHIVE}cdx?url={n}") for n in range(60)]
    bench.run(*searches, *(bench.client.ask(f"{ARCHIVE}{n}", head_only) for n in range(30)))
    times = [time for time, query in bench.log if query]
    assert max(sum(start <= time < start + 60 for time in times) for start in times) <= 25
    assert max(time for time, query in bench.log if not query) < times[0] + 45
    assert times[-1] < times[0] + 60 * 2.5 + 45


def test_no_wait_makes_the_wayback_machines_index_faster():
    assert [index_pause("https://web.archive.org/", wait) for wait in (0, 1, 9)] == [2.5] * 3
    assert index_pause("http://localhost/c/", 0) == 0


@pytest.mark.parametrize(("headers", "pause"), [({}, 60), ({"Retry-After": "7"}, 7)])
def test_after_a_429_nothing_is_asked_for_a_minute(clock, headers, pause):
    refusals = iter([Answer(status=429, headers=headers)] * 3)
    bench = Bench(clock, lambda query: next(refusals, Answer("[]")))
    text, *_ = bench.run(
        bench.client.text(f"{ARCHIVE}cdx?url=a"),
        *(bench.client.ask(f"{ARCHIVE}{n}", head_only) for n in range(4)),
    )
    pauses = [later[0] - earlier[0] for earlier, later in pairwise(bench.log)]
    assert text.head.status == 200
    assert [int(one) for one in pauses[:3]] == [pause] * 3 and max(pauses[3:]) < 3


def test_only_what_a_whole_list_does_not_cover_is_asked_for(clock):
    urls = ("/docs/", "/docs/a", "/docs2/a", "/docs/a?x=1&y=2")
    wayback = Wayback([Shot(SITE + url, "2009") for url in urls], rows=99)
    bench = Bench(clock, wayback.cdx, start=(f"{SITE}/docs/",))
    assert bench.nearest("https://www.gone.test/DOCS//a?y=2&x=1")
    bench.log.clear()
    assert not bench.nearest(f"{SITE}/docs/lacking") and not bench.log
    assert not bench.nearest(f"{SITE}/lacking") and len(bench.log) == 1


@pytest.mark.parametrize("count", [7, 8, 9])
@pytest.mark.parametrize("rows", [1, 4])
def test_a_list_goes_on_from_a_key_with_an_escape_and_may_end_with_a_key(clock, count, rows):
    bench = Bench(clock, Wayback(pages(count), rows=rows + 1).cdx)
    assert (bench.listed(), bench.index.unread) == ([shot.url for shot in pages(count)], {})


@pytest.mark.parametrize("lapses", [1, 99])
def test_an_empty_reply_after_a_key_is_not_believed(clock, lapses):
    wayback, left = Wayback(pages(10)), iter(range(lapses))

    def answer(query):
        is_lapse = "resumeKey" in query and next(left, None) is not None
        return Answer("[]") if is_lapse else wayback.cdx(query)

    bench = Bench(clock, answer)
    assert len(bench.listed()) == (10 if lapses == 1 else 4)
    assert list(bench.index.unread.values()) == ["the web archive's list breaks off"] * (lapses > 1)
    assert bench.nearest(pages(10)[-1].url)


def test_keys_are_spelt_so_that_they_arrive():
    assert spell_key("org%2Ca%29%2F+1998%21") == "org%2Ca%29%2F+1998%21"
    assert spell_key("a%2F%25c3+1") == "a%252F%2525c3%2B1"
    assert spell_key("org,a)/%c3 1") == "org%2Ca%29%2F%25c3%201"
    assert spell_key("eJx+/w==") == "eJx%2B%2Fw%3D%3D"
    assert read_batch("\nkey\n").resume_key == read_batch('[[],["key"]]').resume_key == "key"


def test_a_504_halves_the_limit(clock):
    wayback = Wayback(pages(500), rows=10**6)
    bench = Bench(clock, lambda q: Answer(status=504) if int(q["limit"]) > 200 else wayback.cdx(q))
    assert (len(bench.listed()), bench.index.unread) == (500, {})
    limits = [int(query["limit"]) for _, query in bench.log[1:]]
    assert limits == [50_000 >> n for n in range(9)] + [195] * 2


def test_an_index_that_only_times_out_is_a_gap(clock):
    wayback = Wayback(pages(3))
    bench = Bench(clock, lambda q: Answer(status=504) if q["limit"] != "1" else wayback.cdx(q))
    assert not bench.listed() and "504" in bench.index.unread["gone.test/"]
    assert len(bench.log) < 20


SCRIPT = "http://cdn.test/count.js"
DAILY = [write_stamp(read_stamp("2001") + 86400 * n) for n in range(4000)]


@pytest.mark.parametrize(
    ("at", "errors_from", "ignored", "nearest"),
    [
        ("2009-06", "9", "", "20090630"),
        ("1999", "9", "", "20010101"),
        ("2025", "9", "", DAILY[-1][:8]),
        ("2009-06", "2007", "", "20061231"),
        ("2009-06", "9", "from", "20090630"),
    ],
)
def test_of_a_popular_url_only_the_nearest_are_read(clock, at, errors_from, ignored, nearest):
    shots = [Shot(SCRIPT, day, day, 200 if day < errors_from else 404) for day in DAILY]
    wayback, rows = Wayback(shots, rows=10**6), []

    def answer(query):
        query.pop(ignored, None)
        rows.append((reply := wayback.cdx(query)).body.count(SCRIPT))
        return reply

    assert Bench(clock, answer, at=at).nearest(SCRIPT)[0][:8] == nearest
    assert ignored or (sum(rows) < 1300 and len(rows) <= 10)


@pytest.mark.parametrize(
    ("stamp", "meant"),
    [
        ("20000008241731", "20000824173100"),
        ("20000800241731", "20000824173100"),
        ("20000000000000", "20000101000000"),
        ("20000800000000", "20000801000000"),
    ],
)
def test_a_month_or_day_of_00_is_a_capture_under_its_own_address(clock, stamp, meant):
    (shot := Shot(SCRIPT, "2009")).stamp = stamp
    bench = Bench(clock, Wayback([shot]).cdx)
    (found,) = bench.run(bench.index.shortlist(SCRIPT))[0].mementos
    assert (write_stamp(found.time), found.address) == (meant, f"{ARCHIVE}{stamp}id_/{SCRIPT}")


@pytest.mark.parametrize(
    ("status", "kind", "said"),
    [(403, "Administrative", "owner"), (403, "Robot", "robots.txt"), (200, "Robot", "robots.txt")],
)
def test_an_excluded_site_is_named_and_costs_the_others_nothing(clock, status, kind, said):
    refusal = Answer(
        f"org.archive.wayback.exception.{kind}AccessControlException: no", status=status
    )
    wayback = Wayback([Shot(SCRIPT, "2009")])
    bench = Bench(clock, lambda query: refusal if "gone" in query["url"] else wayback.cdx(query))
    (known,) = bench.run(bench.index.shortlist(f"{SITE}/"))
    assert "excluded" in known.withheld and said in known.withheld
    assert bench.nearest(SCRIPT)


@pytest.mark.parametrize(
    ("path", "bare"),
    [
        (f"/t?t=1&sid={A}", "/t?t=1"),
        (f"/t?PHPSESSID={A}&t=1", "/t?t=1"),
        (f"/?SID={A}", "/"),
        (f"/t.do;jsessionid={A}.node1?t=1", "/t.do?t=1"),
        ("/t.cfm?CFID=12&CFTOKEN=345&t=1", "/t.cfm?t=1"),
        (f"/(S({A[:24]}))/t.aspx", "/t.aspx"),
        *((same, same) for same in ("/t?citizenid=7", "/t?cfid=7")),
        *((same, same) for same in ("/t?sid=12", f"/t?newsid={A}", f"/t?id={A}&", "/A_(b)/")),
    ],
)
def test_session_ids_are_dropped_and_other_ids_stay(path, bare):
    assert without_session(SITE + path) == SITE + bare


def test_a_sid_names_a_page_where_one_page_offers_several():
    forum = [f"{SITE}/t?t={n}&sid={A}" for n in range(2)]
    stories = [f"{SITE}/story?sid={value}" for value in (B, C)]
    assert chosen_by_sid([*forum, f"{SITE}/t?t=1&sid={B}"]) == []  # a link that someone pasted
    assert chosen_by_sid([*forum, *stories]) == stories
    prints = [link.replace("story", "print") for link in stories]
    assert chosen_by_sid([*stories, *prints]) == [*stories, *prints]
