"""Loops end with no option set, and long honest sites arrive whole."""

import calendar
import itertools
import random
import re
import time
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.commands import crawl, headline, rows, site_files, sitecopy, status, tree, why
from tests.origin import PNG, page
from tests.scope import views
from tests.scope.guarded import token as steady_token

PAGES = ["/", *(f"/{name}.html" for name in "abcdefgh")]
rng = random.Random(0)
counter = itertools.count(1)


def stamped(stamp):
    def answer(asked):
        path = re.sub(r"^/s/\w+|[;?].*", "", asked.target)
        if path.endswith(".png"):
            return PNG
        if path in PAGES:
            text = f"This is {path}. Made at {time.strftime('%H:%M:%S')}"
            return page(*map(stamp, PAGES), text=text, images=[stamp("/logo.png")])
        return None

    return answer


def token():
    return f"{rng.getrandbits(96):024x}"


@pytest.mark.parametrize(
    "stamp",
    [
        lambda path: f"{path}?t={time.time()}",
        lambda path: f"{path}?PHPSESSID={token()}",
        lambda path: f"{path}?x=1&amp;visit={token()}",
        lambda path: f"{path}?sid={next(counter)}",
        lambda path: f"{path};jsessionid={token()}",
        lambda path: f"/s/{token()}{path}",
    ],
    ids=["clock", "session", "unknown-name", "counter", "path-parameter", "path"],
)
def test_stamped_links(serve, out, stamp):
    site = serve(fallback=stamped(stamp))
    crawl(site.url(), out)
    assert len(site.log) < 250
    pages = {name: data for name, data in tree(out).items() if b"This is" in data}
    assert len(PAGES) <= len(pages) <= len(PAGES) + 1
    for data in pages.values():
        assert b"http://" not in data


@pytest.mark.parametrize(
    "body",
    [
        lambda path: page("more/"),
        lambda path: page("a/", "b/", "c/", text=f"You are at {path}"),
        lambda path: page(f"{path}x/", text=f"Level {path.count('/')}"),
        lambda path: page(f"/?q={path.partition('=')[2]}more"),
    ],
    ids=["chain", "branching", "numbered", "query"],
)
def test_growing_urls(serve, out, body):
    site = serve({"/robots.txt": ""}, fallback=lambda asked: body(asked.target))
    done = crawl(site.url(), out)
    assert len(site.log) < 700
    assert re.search(r": [\d,]+ fetched, \d+ left", done.stdout)


def month_page(number, events=""):
    year, month = divmod(number, 12)
    grid = calendar.HTMLCalendar().formatmonth(year, month + 1)
    steps = [divmod(number + step, 12) for step in (-1, 1, -12, 12)]
    return page(*(f"/c?y={y}&amp;m={m + 1}" for y, m in steps), text=grid + events)


def test_an_endless_calendar_keeps_its_events(serve, out):
    first = 2020 * 12

    def answer(asked):
        query = parse_qs(urlsplit(asked.target).query)
        if "y" not in query:
            return None
        number = int(query["y"][0]) * 12 + int(query["m"][0]) - 1
        has_event = first <= number < first + 200 and number % 10 == 0
        return month_page(number, f"Concert {steady_token(number)}" if has_event else "")

    site = serve(fallback=answer)
    done = crawl(site.url("/c?y=2020&m=1"), out)
    assert "/c?… goes on with nothing new" in done.stdout
    assert len(site.log) < 800
    assert sum(b"Concert" in data for data in tree(out).values()) == 20


def test_honest_pagination_and_catalogues_arrive_whole(serve, out):
    routes = {"/": page("list?page=1", "bare/1", "feed?after=" + f"{0:012x}a", "day/2001-01-01")}
    for n in range(1, 301):
        routes[f"/list?page={n}"] = page(f"list?page={n + 1}", f"item?id={n}", text=f"Page {n}")
        routes[f"/item?id={n}"] = page(text=f"Item {n}")
        routes[f"/bare/{n}"] = page(n + 1, text=f"Page {n}")
        routes[f"/feed?after={n - 1:012x}a"] = page(f"feed?after={n:012x}a", text=f"Post {n * 7}")
        day, following = (
            time.strftime("%F", time.gmtime(978220800 + 86400 * d)) for d in (n, n + 1)
        )
        routes[f"/day/{day}"] = page(following, text=f"{day}: {n * 37 % 101} mm of rain")
    site = serve(routes)
    done = crawl(site.url(), out, code=8)
    assert "traps" not in done.stdout
    assert len(site_files(out)) == len(routes) + 1


def test_filters_in_any_order_are_named_and_lead_to_one_file(serve, out):
    filters = ["red", "green", "small", "large", "sale"]

    def answer(asked):
        chosen = parse_qs(urlsplit(asked.target).query).get("f", [])
        onward = ([*chosen, new] for new in filters if new not in chosen)
        links = ("/?f=" + "&amp;f=".join(each) for each in onward)
        return page(*links, text=f"Items: {sorted(chosen)}")

    site = serve({"/robots.txt": "", "/sitemap.xml": None}, fallback=answer)
    done = crawl(site.url(), out, max_pages=130)
    assert "Finished" in done.stdout
    assert f"{site.url()} takes its filters in any order" in done.stdout
    pages = [data for data in tree(out).values() if b"Items" in data]
    assert len(pages) == 32
    assert not any(b"http://" in data for data in pages)


def test_one_page_under_many_names_is_saved_once(serve, out):
    names = ["/a?id=1233&next", "/a?id=5678&previous", "/a"]
    site = serve({"/": page(*names, "index.html", "b")} | dict.fromkeys([*names, "/b"], page()))
    site.routes["/index.html"] = site.routes["/"]
    crawl(site.url(), out)
    assert {name.partition("/")[2] for name in tree(out)} == {"", "index.html", "a.html", "b.html"}
    assert (out / site.directory / "index.html").read_text().count('href="a.html"') == 3

    site.routes["/a"] = page(text="now its own")
    crawl(site.url(), out)
    first, second, own = (rows(out)[site.url(name)]["path"] for name in names)
    assert first == second != own
    assert "now its own" not in (out / first).read_text()
    assert (out / site.directory / "index.html").read_text().count('href="a.html"') == 1


def test_strip_query_and_host_alias(serve, out):
    site = serve({"/a?id=1": page(), "/b": page()})
    site.routes["/"] = page(
        "a?utm_source=x&amp;id=1", "a?id=1&amp;utm_medium=y", "http://www.test/b"
    )
    crawl(site.url(), out, strip_query="utm_*", host_alias=f"www.test={site.host}")
    assert sorted(site.targets()) == ["/", "/a?id=1", "/b"]
    home = (out / site.directory / "index.html").read_text()
    assert re.findall(r'href="(.*?)"', home) == ["a@id=1.html", "a@id=1.html", "b.html"]


def test_a_link_whose_dropped_parameter_chose_a_view_gets_the_notice(serve, out):
    site = serve(
        {"/": page("list?state=closed", f"list?sid={token()}"), "/list": page(text="Open")}
    )
    crawl(site.url(), out, strip_query="state,sid")
    assert sorted(site.targets()) == ["/", "/list"]
    closed, stamped = re.findall(r'href="(.*?)"', (out / site.directory / "index.html").read_text())
    assert closed.endswith(f"missing.html?{site.url('/list?state=closed')}")
    assert stamped == "list.html"


def test_views_are_given_up_across_a_resume_and_listed_but_are_no_loss(serve, out):
    site = serve(fallback=views.catalogue)
    # The copy remembers the one connection. With more, which views are sampled depends on timing.
    assert "Stopped" in crawl(site.url(), out, max_pages=views.ITEMS + 10, connections=1).stdout
    assert views.lacking(tree(out)) == [], "the pages come before the views"
    crawl(site.url(), out, max_pages=40)
    said = crawl(site.url(), out).stdout
    assert len(site.log) < 350
    assert headline(out) == "Complete within its rules"
    (pattern,) = status(out)["patterns"]
    assert pattern["fetched"] == len({target for target in site.targets() if "?" in target})
    assert f"saved: {pattern['fetched']:,} fetched, {pattern['left']:,} left" in said

    left = next(url for url, row in rows(out, "--all").items() if row["outcome"] == "refused")
    assert why(out, left)["rule"] == "repeats"
    notice = f"_sitecopy/missing.html?{left}".replace("&", "&amp;").encode()
    assert any(notice in body for body in tree(out).values())

    before = len(rows(out))
    sitecopy("update", out, "--accept-changes", "--past-traps", 25)
    assert 25 <= len(rows(out)) - before <= 40


def test_a_page_s_files_are_fetched_before_the_pages_that_wait(serve, out):
    items = {f"/{n}": page(text=f"Item {token()}", images=[f"/{n}.png"]) for n in range(60)}
    site = serve({"/": page(*items)} | items, fallback=lambda asked: PNG)
    crawl(site.url(), out, connections=1, sitemaps=False)
    order = site.targets()
    assert max(order.index(f"{item}.png") - order.index(item) for item in items) < 12
