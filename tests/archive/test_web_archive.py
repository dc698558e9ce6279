"""Copying a site from a web archive: a real pywb, and a stand-in for the Wayback Machine."""

import gzip
import hashlib
import itertools
import re
from urllib.parse import unquote

import pytest
from warcio.archiveiterator import ArchiveIterator

from sitecopy.config import web_archives
from sitecopy.config.web_archives import Period
from sitecopy.sources.web_archive.addresses import Services, read_stamp
from sitecopy.sources.web_archive.cdx import read_batch
from sitecopy.sources.web_archive.mementos import Memento, Shortlist
from tests.archive.tools import fetch, pywb, replay_tool
from tests.archive.wayback import Shot, Wayback, moved, write_warc
from tests.commands import (
    crawl,
    follow_step,
    gaps,
    run,
    sitecopy,
    start_crawl,
    status,
    tree,
    wait_until,
    why,
)
from tests.origin import PNG, Answer, Origin, page, redirect

SITE = "http://gone.test"
LINKS = (
    "a.html",
    "flaky.html",
    "dir",
    "old",
    "ping",
    "away",
    "Case.html",
    "case.html",
    "dead.html",
)
HEADERS = {"Server": "Apache/1.3", "ETag": '"e"', "X-Powered-By": "PHP/4"}


def history(site):
    home = page(*LINKS, text="home of 2009", images=["http://cdn.test/logo.png"])
    return [
        *(Shot(f"{site}/", f"{year}", page(text=f"home of {year}")) for year in range(2000, 2008)),
        Shot(f"{site}/", "20090601", home, headers=HEADERS),
        Shot(f"{site}/", "2015", page(text="home of 2015")),
        Shot(f"{site}/robots.txt", "2015", "User-agent: *\nDisallow: /\n"),
        Shot("http://cdn.test/logo.png", "20090602", PNG),
        Shot(f"{site}/a.html", "2005", page(text="a of 2005")),
        Shot(f"{site}/a.html", "20090801", page(text="a of 2009")),
        Shot(f"{site}/flaky.html", "2008", page(text="flaky of 2008")),
        Shot(f"{site}/flaky.html", "20090603", "Oops", 503, {"Retry-After": "3000"}),
        moved(f"{site}/dir", "20090604", "/dir/"),
        Shot(f"{site}/dir/", "20090604", page("in.html", text="dir")),
        Shot(f"{site}/dir/in.html", "20090605", page(text="in dir")),
        moved(f"{site}/old", "20090606", "/new.html"),
        Shot(f"{site}/new.html", "20090607", page(text="new")),
        Shot(f"{site}/ping", "2007", page(text="ping of 2007")),
        moved(f"{site}/ping", "20090608", "/pong"),
        moved(f"{site}/pong", "20090609", "/ping"),
        Shot(f"{site}/away", "2008", page(text="away of 2008")),
        moved(f"{site}/away", "20090610", "http://parked.test/"),
        Shot(f"{site}/Case.html", "20090611", page(text="upper")),
        Shot(f"{site}/case.html", "20090612", page(text="lower")),
        Shot(f"{site}/dead.html", "20090613", "Not here", 404),
        Shot(f"{site}/orphan.html", "20090614", page(text="orphan", images=["lost.png"])),
        Shot(f"{site}/orphan.png", "20090615", PNG + b"1"),
        Shot(f"{site}/spam.html", "2020", page(text="spam")),
    ]


LINKED = {
    "index.html": "home of 2009",
    "a.html": "a of 2009",
    "flaky.html": "flaky of 2008",
    "dir/index.html": "dir",
    "dir/in.html": "in dir",
    "new.html": "new",
    "ping.html": "ping of 2007",
    "away.html": "away of 2008",
}


def texts(out, directory="gone.test"):
    files = tree(out / directory).items()
    return {
        n: data.split(b"<p>")[1].split(b"</p>")[0].decode() for n, data in files if b"<p>" in data
    }


def check_copy(out, directory="gone.test"):
    found = texts(out, directory)
    assert LINKED.items() <= found.items()
    assert sorted(text for name, text in found.items() if name not in LINKED) == [
        "lower",
        "orphan",
        "upper",
    ]
    files = tree(out)
    assert files["cdn.test/logo.png"] == PNG
    assert files[f"{directory}/orphan.png"] == PNG + b"1"
    assert list(gaps(out)) == ["not-archived"]
    lacking = {
        g["url"].rpartition("/")[2]: g["evidence"] for g in gaps(out)["not-archived"]["examples"]
    }
    assert lacking.keys() == {"dead.html", "lost.png"}
    assert "2009-06-13 is a 404" in lacking["dead.html"]


def exported(out):
    """By URL, each response's date, headers and body."""
    sitecopy("export", out, out.parent / "copy.warc.gz")
    with (out.parent / "copy.warc.gz").open("rb") as file:
        return {
            record.rec_headers["WARC-Target-URI"]: (
                record.rec_headers["WARC-Date"][:10],
                {name.lower(): value for name, value in record.http_headers.headers},
                record.raw_stream.read(),
            )
            for record in ArchiveIterator(file)
            if record.rec_type == "response"
        }


def replays(archive):
    return [target for target in archive.targets() if "id_/" in target]


PACKED = gzip.compress(b"body { color: red }")


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """pywb's prefix, and the site's server, which is still there to see who asks it."""
    directory, live = tmp_path_factory.mktemp("pywb"), Origin(fallback=lambda _: page(text="live"))
    warc, index = directory / "site.warc.gz", directory / "index.cdxj"
    packed = Shot(live.url("/z.css"), "2009", PACKED, headers={"Content-Encoding": "gzip"})
    popular = [
        Shot("http://cdn.test/p.js", f"2001010101{n // 60:02}{n % 60:02}", "//")
        for n in range(1001)
    ]
    popular += [Shot("http://cdn.test/p.js", year, f"// {year}") for year in ("2009", "2015")]
    write_warc(warc, [*history(live.base), packed, *popular])
    run([replay_tool("cdx-indexer"), "--sort", "--cdxj", "--output", index, warc])
    with pywb(directory, [warc], index) as prefix:
        yield prefix, live
    live.close()


def test_a_copy_from_pywb_has_the_sites_own_bytes_headers_and_dates(real, out):
    prefix, live = real
    done = crawl(live.url(), out, web_archive=prefix[:-1], at="2009-06", wait=0, code=8)
    check_copy(out, live.directory)
    assert f"web archive {prefix[:-1]} (nearest to 2009-06)" in done.stdout
    assert "captured from 2007-01-01 to 2009-08-01" in done.stdout
    assert "1 URL by at" in done.stdout
    records = exported(out)
    date, headers, body = records[live.url()]
    assert (date, body) == ("2009-06-01", history(live.base)[8].body)
    sent = {"Content-Type": "text/html", "Content-Length": str(len(body))} | HEADERS
    assert headers == {name.lower(): value for name, value in sent.items()}
    assert records[live.url("/old")][1]["location"] == "/new.html"
    assert records[live.url("/z.css")][2] == PACKED
    assert not live.log


def test_pywb_too_is_asked_for_the_nearest_captures_of_a_popular_url(real, out):
    crawl("http://cdn.test/p.js", out, web_archive=real[0], at="2010", wait=0, recursive=False)
    assert tree(out)["cdn.test/p.js"] == b"// 2009"
    assert why(out, "/p.js")["address"] is None  # the connection's is the archive's


def test_a_timemap_serves_where_there_is_no_cdx_api(real, serve, out):
    prefix, live = real
    front = serve(fallback=lambda asked: None if "cdx" in asked.target else relayed(prefix, asked))
    crawl(live.url(), out, web_archive=front.url("/c/timemap/link/"), at="2009", wait=0, code=8)
    assert LINKED.items() <= texts(out, live.directory).items()
    assert not live.log


def test_a_misspelt_collection_is_named(real, out):
    prefix, live = real
    done = crawl(live.url(), out, web_archive=prefix.replace("/c/", "/cc/"), wait=0, code=8)
    assert "there is no such collection" in done.output


def relayed(prefix, asked):
    got = fetch(prefix, asked.target, Host=asked.headers["Host"])
    framing = ("content-length", "transfer-encoding", "date")
    headers = [pair for pair in got.getheaders() if pair[0].lower() not in framing]
    return Answer(got.body, "", got.status, headers)


@pytest.mark.parametrize(("paging", "typed"), [("resumeKey", "/"), ("page", "/cdx/search/cdx")])
def test_the_wayback_machines_index_is_read_to_its_end(serve, out, paging, typed):
    archive = serve(fallback=Wayback(history(SITE), paging=paging))
    crawl(SITE, out, web_archive=archive.url(typed), at="20090601", wait=0, code=8)
    check_copy(out)
    assert archive.most_busy <= 2
    assert not any("lost.png" in target for target in archive.targets())
    assert not any(b"BANNER" in data for data in tree(out).values())


def test_a_later_run_stays_with_the_archive_and_fetches_nothing_that_it_has(serve, out):
    live = serve(fallback=lambda _: page("/buy", text="This domain is for sale. " * 50))
    shots = [
        Shot(live.url(), "2009", page("old", text="then"), headers=HEADERS),
        Shot(live.url(), "2012", page("old", text="later")),
        moved(live.url("/old"), "2009", "new.html"),
        Shot(live.url("/new.html"), "2009", page(text="new")),
        Shot(live.url("/orphan.html"), "2009", page(text="orphan")),
    ]
    archive = serve(fallback=Wayback(shots))
    crawl(live.url(), out, web_archive=archive.url("/web/"), at="2009", wait=0)
    headers = exported(out)[live.url()][1]
    assert headers.keys() == {"content-type", "content-length", *map(str.lower, HEADERS)}
    before = tree(out)
    archive.log.clear()
    assert "Complete." in crawl(live.url(), out, wait=0, delete_gone=True).stdout
    assert (replays(archive), live.log, tree(out)) == ([], [], before)
    assert status(out)["web_archive"]["last"] == "2009-01-01T00:00:00Z"

    crawl(live.url(), out, at="", wait=0)
    assert texts(out, live.directory)["index.html"] == "later"
    crawl(live.url(), out, web_archive="none", code=None)
    assert live.log
    assert texts(out, live.directory)["orphan.html"] == "orphan"


def test_spellings_revisits_and_captures_that_cannot_be_replayed(serve, out):
    live = serve()
    links = ("http://gone.test/bare.html", "UP.html", "again.html", "x.html", "y.html", "z.html")
    links += ("w.html",)
    www = "http://www.gone.test"
    wayback = Wayback(
        [
            Shot(f"{www}:80/", "2009", page(*links, text="home")),
            moved("https://gone.test/", "2009", f"{www}/"),
            Shot(f"{www}/bare.html", "2009", page(text="bare")),
            Shot(f"{www}/up.html", "2009", page(text="up")),
            Shot(f"{www}/again.html", "2001", page(text="again")),
            Shot(f"{www}/again.html", "2002", "Not here", 404),
            Shot(f"{www}/again.html", "2008", page(text="again"), is_revisit=True),
            Shot(f"{www}/again.html", "2009", "Not here", 404, is_revisit=True),
            *(Shot(f"{www}/{name}.html", "2003", page(text=f"old {name}")) for name in "xyzw"),
            *(Shot(f"{www}/{name}.html", f"20090{n}", "-") for n, name in enumerate("xyzw", 2)),
        ]
    )
    wayback.broken = {
        "20090201000000": Answer("Sorry", status=404),
        "20090301000000": Answer("Sorry", status=500),
        "20090401000000": redirect(live.url("/z.html")),
        "20090501000000": Answer(page(text="This URL has been excluded.")),
    }
    archive = serve(fallback=wayback)
    crawl("https://gone.test/", out, web_archive=archive.base, at="2009", wait=0, waitretry=0)
    assert sorted(texts(out, "www.gone.test").values()) == [
        *("again", "bare", "home", "old w", "old x", "old y", "old z", "up")
    ]
    assert exported(out)[f"{www}/again.html"][0] == "2008-01-01"
    assert not live.log


@pytest.mark.parametrize("level", [0, 3])
def test_a_page_is_saved_once_whatever_its_session_ids(serve, out, level):
    def sid(seed):
        return hashlib.md5(str(seed).encode()).hexdigest()

    def topics(seed):
        php = f"shop.php?PHPSESSID={sid(seed)}&item=1"
        return [php, *(f"topic.php?t={n}&sid={sid(seed)}" for n in range(3))]

    stories = [f"story.php?{name}={sid((name, n))}" for name in ("sid", "newsid") for n in range(2)]
    shots = [Shot(f"{SITE}/", "2009", page(*topics("home"), *stories, text="home"))]
    shots += [
        Shot(f"{SITE}/{url}", f"200{n}", page(text=f"story {n}")) for n, url in enumerate(stories)
    ]
    for month, number in itertools.product(
        ("200201", "200506", "200901", "200902", "2012"), range(4)
    ):
        body = page(*topics((month, number)), text=f"{number} of {month}")
        shots.append(Shot(f"{SITE}/{topics(month)[number]}", month, body))
    archive = serve(fallback=Wayback(shots, rows=100))
    crawl(SITE, out, web_archive=archive.base, at="2009", wait=0, level=level)
    assert sorted(texts(out).values()) == [
        *(f"{n} of 200902" for n in range(4)),
        "home",
        *(f"story {n}" for n in range(4)),
    ]
    assert (len(replays(archive)), gaps(out)) == (9, {})
    for name, data in tree(out / "gone.test").items():
        for link in re.findall(r'<a href="([^"]+)"', data.decode()):
            assert (out / "gone.test" / unquote(link)).is_file(), (name, link)


@pytest.mark.parametrize("level", [0, 9])
def test_pages_that_only_a_sid_tells_apart_are_all_saved(serve, out, level):
    stories = [f"/story.php?sid={digit * 32}" for digit in "0123"]
    shots = [Shot(f"{SITE}/", "2009", page(stories[0], "/more", text="home"))]
    for number, url in enumerate(stories):  # nothing links to the last two
        shots.append(Shot(SITE + url, f"200{number}", page("/", text=f"story {number}")))
    shots.append(Shot(f"{SITE}/more", "2009", page(stories[1], text="more")))
    archive = serve(fallback=Wayback(shots, rows=100))
    for _ in ("copy", "update"):
        crawl(SITE, out, web_archive=archive.base, at="2009", wait=0, level=level)
        saved = sorted(text for text in texts(out).values() if text.startswith("story"))
        assert (saved, gaps(out)) == ([f"story {n}" for n in range(2 if level else 4)], {})


def test_a_capture_that_is_only_a_beginning_is_passed_over(serve, out):
    whole, packed = b"0123456789" * 9, gzip.compress(b"0123456789" * 9)
    date = {"Memento-Datetime": "Thu, 01 Jan 2009 00:00:00 GMT"}
    warning = {"Warning": '299 wayback content truncated by "length"'}
    broken = Answer([whole[:20]], "text/plain", headers=date | {"Content-Length": "90"})
    replays = {
        "stump": broken,
        "warned": Answer(b"01", "text/plain", headers=date | warning),
        "broken": broken,
        "packed": Answer(
            packed,
            "text/plain",
            headers=date | {"Content-Encoding": "gzip", "X-Archive-Orig-Content-Length": "90"},
        ),
    }
    short, crawled = {"Content-Length": "90"}, {"X-Crawler-Content-Length": "90"}
    wayback = Wayback(
        [
            Shot("http://gone.test/", "2008", page("crowded.txt", "only.txt")),
            *(Shot(f"http://gone.test/{name}.txt", "2009", "-") for name in replays),
            *(Shot(f"http://gone.test/{name}.txt", "2001", whole) for name in ("warned", "broken")),
            *(
                Shot("http://gone.test/crowded.txt", f"200{n}", "01", 200, crawled)
                for n in "345678"
            ),
            Shot("http://gone.test/crowded.txt", "2001", whole, 200, short),
            Shot("http://gone.test/only.txt", "2009", "01", 200, short),
        ]
    )
    routes = {f"/web/20090101000000id_/http://gone.test/{n}.txt": a for n, a in replays.items()}
    archive = serve(routes, fallback=wayback)
    options = {"web_archive": archive.base, "at": "2009", "wait": 0, "waitretry": 0}
    wanted = {f"{name}.txt": whole for name in ("warned", "broken", "packed", "crowded")}
    wanted |= {"only.txt": b"01", "stump.txt": whole[:20]}
    crawl("http://gone.test/", out, **options)
    assert wanted.items() <= tree(out / "gone.test").items()
    assert [(gap["kind"], gap["count"]) for gap in status(out)["gaps"]] == [("partly-archived", 2)]
    wayback.shots.append(Shot("http://gone.test/only.txt", "2015", whole))
    wayback.shots.sort(key=lambda shot: (shot.key, shot.stamp))
    crawl("http://gone.test/", out, no_clobber=True, **options)
    assert (out / "gone.test/only.txt").read_bytes() == whole
    assert [(gap["kind"], gap["count"]) for gap in status(out)["gaps"]] == [("partly-archived", 1)]


@pytest.mark.parametrize("service", ["timemap", "gate"])
def test_memento_alone(serve, out, service):
    shots = [*history(SITE)[:10], Shot(f"{SITE}/a.html", "2009", page(text="a"))]
    archive = serve(fallback=Wayback(shots, services=[service]))
    crawl(SITE, out, web_archive=archive.url("/web"), at="2009-06-02T10:00Z", wait=0, code=8)
    assert texts(out) == {"index.html": "home of 2009", "a.html": "a"}
    assert not any(b"BANNER" in data for data in tree(out).values())


def test_the_archive_gets_one_pace_for_all_hosts_and_none_of_the_sites_secrets(serve, out):
    images = [f"http://cdn{n}.test/i.png" for n in range(4)]
    wayback = Wayback(
        [Shot(f"{SITE}/", "2009", page(images=images), headers={"Set-Cookie": "s=hunter2"})]
        + [Shot(url, "2009", PNG) for url in images]
    )
    refusals = iter(["1", "0.1", "0.1", "0.1"])

    def busy(asked):
        pause = next(refusals, None) if "id_/" in asked.target else None
        return Answer(status=429, headers={"Retry-After": pause}) if pause else wayback(asked)

    archive = serve(fallback=busy)
    address = f"http://me:key4711@{archive.host}/"
    secrets = {"user": "ann", "password": "hunter2", "header": "X-Key: hunter2"}
    done = crawl(SITE, out, web_archive=address, auth_no_challenge=True, **secrets)
    assert sum(data == PNG for data in tree(out).values()) == 4
    first, second = archive.asked(replays(archive)[0])[:2]
    assert second.time - first.time >= 1
    assert archive.log[-1].time - archive.log[-8].time >= 0.5
    assert {asked.headers["Authorization"] for asked in archive.log} == {"Basic bWU6a2V5NDcxMQ=="}
    assert not any("hunter2" in str(asked.headers) for asked in archive.log)
    stored = b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file())
    assert b"key4711" not in stored + done.output.encode()


def test_an_outage_of_the_archive_is_waited_out_and_costs_no_page_its_date(serve, out):
    years = ("2003", "2009")
    wayback = Wayback([Shot(f"{SITE}/{n or ''}", y, page(text=y)) for n in range(4) for y in years])

    def faltering(asked):
        return Answer(status=502) if 2 <= len(replays(archive)) < 14 else wayback(asked)

    archive = serve(fallback=faltering)
    crawl(SITE, out, web_archive=archive.base, at="2009", wait=0, waitretry=0)
    assert list(texts(out).values()) == ["2009"] * 4


def test_a_script_that_was_never_captured_is_a_gap_and_a_sitemap_is_none(serve, out):
    home = (
        page(text="Words. " * 99)
        + '<script>var c = {"late": "/js/late.js", "api": "/api/x.json"}</script>'
    )
    sitemaps = f"<sitemapindex><sitemap><loc>{SITE}/more.xml</loc></sitemap></sitemapindex>"
    shots = [Shot(f"{SITE}/", "2009", home), Shot(f"{SITE}/sitemap.xml", "2009", sitemaps)]
    crawl(SITE, out, web_archive=serve(fallback=Wayback(shots)).base, wait=0)
    found = [(kind, gap["url"]) for kind, cause in gaps(out).items() for gap in cause["examples"]]
    assert found == [("not-archived", f"{SITE}/js/late.js")]


def test_a_killed_run_goes_on_and_still_gets_the_unlinked_pages(serve, out):
    shots = [Shot(f"{SITE}/{n or ''}", "2009", page(text=f"p{n}")) for n in range(30)]
    archive = serve(fallback=Wayback(shots, rows=100))
    with start_crawl(SITE, out, web_archive=archive.base) as process:
        wait_until(lambda: len(replays(archive)) > 20)
        process.kill()
    archive.log.clear()
    assert "Resuming" in crawl(SITE, out, web_archive=archive.base, wait=0).output
    assert len(texts(out)) == 30
    assert len(replays(archive)) < 29


def test_a_list_that_breaks_off_is_a_gap(serve, out):
    wayback = Wayback([Shot(f"{SITE}/{n or ''}", "2009", page(text=f"p{n}")) for n in range(9)])
    archive = serve(
        fallback=lambda a: Answer(status=403) if "resumeKey" in a.target else wayback(a)
    )
    crawl(SITE, out, web_archive=archive.base, wait=0, delete_gone=True)
    assert list(gaps(out)) == ["archive-list"]
    assert len(texts(out)) == 4
    archive.fallback = lambda asked: Answer(status=500) if "cdx" in asked.target else wayback(asked)
    said = crawl(SITE, out, web_archive=archive.base, wait=0, delete_gone=True, tries=1).stdout
    assert "answered 500" in gaps(out)["archive-list"]["examples"][0]["evidence"]
    assert len(texts(out)) == 4
    archive.fallback = wayback
    follow_step(out, "archive-list", said)
    assert (len(texts(out)), gaps(out)) == (9, {})


def test_a_second_archive_fills_the_gaps_of_the_first(serve, out):
    home, logo = (
        Shot(f"{SITE}/", "2009", page(images=["i.png"])),
        Shot(f"{SITE}/i.png", "2008", PNG),
    )
    first, second = serve(fallback=Wayback([home])), serve(fallback=Wayback([logo]))
    crawl(SITE, out, web_archive=first.base, wait=0, code=8)
    crawl(SITE, out, web_archive=second.base, wait=0, no_clobber=True)
    assert status(out)["complete"]
    assert tree(out)["gone.test/i.png"] == PNG


def test_the_browser_too_gets_everything_from_the_archive(serve, out, chromium):
    live = serve()
    script = f"<script>fetch(['{live.base}/da', 'ta'].join('')); new WebSocket('ws://{live.host}')"
    shots = [
        Shot(live.url(), "2009", page() + script + "</script>"),
        Shot(live.url("/data"), "2009", "D"),
    ]
    archive = serve(fallback=Wayback(shots))
    crawl(
        live.url(), out, web_archive=archive.base, render="always", level=1, wait=0, interact=False
    )
    assert any(target.endswith("/data") for target in replays(archive))
    assert not live.log


def test_bad_options_are_named(serve, out):
    assert (
        "at needs a web archive"
        in sitecopy("copy", SITE, "--out", out, "--at", "2009", code=2).output
    )
    assert not out.exists()
    no_archive = serve(fallback=lambda _: page(text="Welcome"))
    done = sitecopy(
        "copy", SITE, "--out", out, "--web-archive", no_archive.base, "--wait", 0, code=8
    )
    assert f"web_archive: cannot use {no_archive.url()}: it has no CDX API" in done.output


@pytest.mark.parametrize(
    ("at", "first", "last"),
    [
        ("2009", "2009", "20091231235959"),
        ("2009-12", "200912", "20091231235959"),
        ("2008/2", "200802", "20080229235959"),
        ("2009-06-01", "20090601", "20090601235959"),
        ("2009060112", "2009060112", "20090601125959"),
        ("20090601123005", "20090601123005", "20090601123005"),
        ("2009-06-01 12:30", "200906011230", "200906011230"),
        ("2009-06-01T12:30:05.5+02:00", "20090601103005", "20090601103005"),
    ],
)
def test_a_date_stands_for_a_period(at, first, last):
    assert Period.of(web_archives.date(at)) == Period(read_stamp(first), read_stamp(last))


@pytest.mark.parametrize(
    "at", ["June", "09", "20091", "2009-13", "2009-00", "2009-02-30", "1/6/2009", "0000"]
)
def test_a_bad_date_is_refused(at):
    with pytest.raises(ValueError, match="a date such as 2009"):
        web_archives.date(at)


@pytest.mark.parametrize(
    "typed",
    [
        "web.archive.org",
        "http://archive.org/web/",
        "https://web.archive.org/web/*/",
        "https://web.archive.org/web/2009/http://example.org/cdx/",
        "https://web.archive.org/cdx/search/cdx?url=",
        "https://web.archive.org/web/timemap/link/",
    ],
)
def test_the_wayback_machine_by_any_address(typed):
    likeliest = next(iter(Services.near(web_archives.address(typed)).cdx.items()))
    assert likeliest == ("https://web.archive.org/cdx/search/cdx", "https://web.archive.org/web/")


@pytest.mark.parametrize("path", ["", "/", "/cdx", "/cdx?url=", "/timemap/link/", "/*/"])
def test_a_collection_by_any_address(path):
    likeliest = next(iter(Services.near(web_archives.address(f"h.test:81/2009{path}")).cdx.items()))
    assert likeliest == ("http://h.test:81/2009/cdx", "http://h.test:81/2009/")


def test_an_index_in_plain_text_is_read_too():
    batch = read_batch("test,a)/ 2009 http://a.test/ text/html 200 X 5\n\ntest%2Ca\n")
    assert (batch.rows[0]["original"], batch.resume_key) == ("http://a.test/", "test%2Ca")


def test_a_crowd_of_nearer_errors_does_not_push_a_good_capture_out():
    found, url = Shortlist(Period(1000, 1000)), f"{SITE}/"
    for time in range(1000):
        found.add(Memento(url, time, "", 200 if time < 10 else 500))
    assert [one.time for one in found.for_url(url)][:2] == [9, 8]
    assert len(found.mementos) < 10
