"""Each guard ends its loop, and leaves alone the honest site that looks most like it."""

import calendar
import datetime
import itertools
import re
import time
from urllib.parse import parse_qsl, urlencode

import pytest

from sitecopy.scope.loops.model import NO_PRINTS, Fingerprints
from tests.origin import page
from tests.scope.guarded import guarded_crawl, token

counter = itertools.count(1)


def fresh():
    return token(next(counter), 24)


def assert_whole(copy, targets):
    assert (copy.cuts, copy.aliases) == ({}, {})
    assert set(targets) <= set(copy.saved)


def with_files(routes):
    return lambda target: routes.get(target, target.encode())


DIFFERENCES = {
    "image": lambda n: f'<img src="/media/{token(-n)}/large.jpg">',
    "image-by-query": lambda n: f'<img src="/image?id={token(-n)}">',
    "image-by-sid": lambda n: f'<img src="/image?sid={token(-n)}">',
    "inline-image": lambda n: f'<img src="data:image/png;base64,{token(-n)}">',
    "video": lambda n: f'<video src="/video/{n}.mp4"></video>',
    "frame": lambda n: f'<iframe src="https://player.test/{n}"></iframe>',
    "download": lambda n: f'<a href="/get?id={token(-n)}">get</a>',
    "numbered-download": lambda n: f'<a href="/files/{n}.zip">get</a>',
    "outside-link": lambda n: f'<a href="https://else.test/?v={n}">see</a>',
    "json": lambda n: f'<script type="application/json">{{"id": "{token(-n)}"}}</script>',
    "attribute": lambda n: f'<div data-video="{token(-n)}"></div>',
    "form-value": lambda n: f'<input name="price" value="{n * 7 + 3}">',
    "meta": lambda n: f'<meta name="description" content="{token(-n)}">',
    "lap-time": lambda n: f"1:{n // 60:02}:{n % 60:02}",
    "decimal": lambda n: f"{n * 3 + 5}.5 s",
}
ADDRESSES = {
    "path": lambda n: f"/photo/{token(n)}/",
    "query": lambda n: f"/photo?id={token(n)}",
    "session_id": lambda n: f"/talk?session_id={20240000 + n}",
    "sid": lambda n: f"/talk?sid={token(n, 32)}",
    "t": lambda n: f"/topic?t={n}",
    "time": lambda n, now=int(time.time()): f"/log?time={now - n}",  # noqa: B008
    "date": lambda n: f"/day/{datetime.date(2020, 1, 1) + datetime.timedelta(n)}",
}


@pytest.mark.parametrize("difference", DIFFERENCES)
@pytest.mark.parametrize("address", ADDRESSES)
def test_a_chain_of_pages_with_the_same_words_arrives_whole(address, difference):
    at, differs = ADDRESSES[address], DIFFERENCES[difference]
    routes = {at(n): page(at((n + 1) % 150), "/", text=differs(n)) for n in range(150)}
    routes["/"] = page(at(0))
    assert_whole(guarded_crawl(with_files(routes)), routes)


@pytest.mark.parametrize("difference", ["video", "frame", "numbered-download", "attribute"])
def test_numbered_pages_with_the_same_words_arrive_whole(difference):
    differs = DIFFERENCES[difference]
    routes = {f"/p?n={n}": page(f"p?n={(n + 1) % 600}", text=differs(n)) for n in range(600)}
    assert_whole(guarded_crawl(with_files(routes), "/p?n=0"), routes)


@pytest.mark.parametrize("address", ["path", "session_id", "sid", "t", "time"])
@pytest.mark.parametrize("is_listed", [True, False])
def test_ids_whose_first_pages_are_alike(address, is_listed):
    at = ADDRESSES[address]
    routes = {
        at(n): page("/", at((n + 1) % 100), text="To be announced" if n < 50 else f"Talk {n * 3}")
        for n in range(100)
    }
    routes["/"] = page(*routes) if is_listed else page(at(0))
    assert_whole(guarded_crawl(routes.get), routes)


def test_a_list_is_fetched_whole_however_many_of_its_pages_are_alike():
    at = ADDRESSES["sid"]
    routes = {at(n): page(at((n + 1) % 300), text=f"Talk {max(n, 250)}") for n in range(300)}
    routes["/"] = page(*routes)
    assert_whole(guarded_crawl(routes.get), routes)


def test_pages_about_one_id_that_link_to_each_other():
    tabs = ("talk", "slides", "video", "notes", "chat")
    routes = {
        f"/{tab}?session_id={token(n)}": page(
            *(f"/{other}?session_id={token(n)}" for other in tabs),
            f"/talk?session_id={token((n + 1) % 60)}",
            text=f"{tab} {max(n, 5)}",
        )
        for n in range(60)
        for tab in tabs
    }
    assert_whole(guarded_crawl(routes.get, f"/talk?session_id={token(0)}"), routes)


NOISE = {
    "none": lambda: "",
    "csrf": lambda: f'<input value="{fresh()}" type="hidden" name="csrfmiddlewaretoken">',
    "nonce": lambda: f'<script nonce="{fresh()}">var csrfToken = "{fresh()}"</script>',
    "clock": lambda: f"{time.strftime('%H:%M:%S')}, made in 0.{next(counter)} s {time.time()}",
    "unnamed-token": lambda: f'<body data-request="{fresh()}">',
}
STAMPS = {
    "platform": lambda path: f"{path}?PHPSESSID={fresh()}",
    "sid": lambda path: f"{path}?sid={fresh()}",
    "unknown": lambda path: f"{path}?visit={fresh()}",
    "clock": lambda path: f"{path}?t={time.time():.0f}{next(counter):06}",
    "path": lambda path: f"/s/{fresh()}{path}",
    "two": lambda path: f"{path}?visit={fresh()}&amp;t={time.time():.0f}{next(counter):06}",
}


def stamped_site(stamp, noise, size):
    paths = ["/", *(f"/{name}" for name in "abcdefgh"[: size - 1])]

    def site(target):
        path = re.sub(r"^/s/\w+|\?.*", "", target)
        if path == "/logo":
            return b"logo"
        return page(*map(stamp, paths), text=f"[{path}] {noise()}", images=[stamp("/logo")])

    return site, paths


@pytest.mark.parametrize("size", [1, 3, 8])
@pytest.mark.parametrize("noise", NOISE)
@pytest.mark.parametrize("stamp", STAMPS)
def test_stamped_links_end(stamp, noise, size):
    site, paths = stamped_site(STAMPS[stamp], NOISE[noise], size)
    copy = guarded_crawl(site, most=2100 if noise == "unnamed-token" else 250)
    assert all(copy.holding(f"[{path}]") for path in paths)
    assert noise == "unnamed-token" or "stamps its links" in copy.reasons


@pytest.mark.parametrize("stamp", ["platform", "sid", "clock"])
def test_stamped_pages_that_differ_each_time_end_and_are_no_aliases(stamp):
    site, paths = stamped_site(STAMPS[stamp], lambda: f"Visitor {next(counter)}", 4)
    copy = guarded_crawl(site, most=250)
    assert not copy.aliases
    assert not any(cut.same_as for target, cut in copy.cuts.items() if "logo" not in target)
    assert all(copy.holding(f"[{path}]") for path in paths)


def test_a_stamp_in_one_place_is_an_id_in_another():
    forum, _ = stamped_site(STAMPS["sid"], str, 8)
    talks = {f"/talk?sid={token(n)}": page(text=f"Talk {max(n, 30)}") for n in range(60)}
    routes = talks | {"/start": page("/", "/1"), "/1": page("/2"), "/2": page("/3")}
    routes["/3"] = page(*talks)
    copy = guarded_crawl(lambda target: routes.get(target) or forum(target), "/start")
    assert set(talks) <= set(copy.saved)
    assert "(sid)" in copy.reasons


def test_an_id_beside_a_session_id():
    def site(target):
        topic = dict(parse_qsl(target.partition("?")[2])).get("t")
        sid = fresh()
        links = [f"/{name}?sid={sid}" for name in ("", "faq", "search", "members")]
        links += [f"/topic?t={n}&amp;sid={sid}" for n in range(30)]
        return page(*links, text=f"[topic {topic}]" if topic else target.partition("?")[0])

    copy = guarded_crawl(site, most=300)
    assert [len(copy.holding(f"[topic {n}]")) for n in range(30)] == [1] * 30


def test_no_alias_leads_to_a_page_that_was_not_saved():
    site, _ = stamped_site(STAMPS["platform"], str, 4)
    copy = guarded_crawl(site, keeps=lambda target: not target.startswith("/a"))
    assert not copy.holding("[/a]")
    assert copy.aliases


def test_prints_of_an_earlier_version_are_ignored():
    assert (
        Fingerprints.unpack(("0123456789abcdef", "0123456789abcdef", "empty", "", "")) == NO_PRINTS
    )
    assert Fingerprints.unpack(Fingerprints(unstamped="x").pack()) == Fingerprints(unstamped="x")


@pytest.mark.parametrize("noise", NOISE)
def test_an_empty_calendar_with_day_pages_ends(noise):
    def site(target):
        year, month, *day = map(int, re.findall(r"\d+", target))
        text = f"No events in {calendar.month_name[month]} {year} {NOISE[noise]()}"
        if day:
            return page(f"/cal/{year}/{month}", text=text)
        days = range(1, calendar.monthrange(year, month)[1] + 1)
        grid = "".join(f'<td data-day="{n}" data-date="{year}-{month:02}-{n:02}">{n}' for n in days)
        following = f"/cal/{year + month // 12}/{month % 12 + 1}"
        return page(following, f"/cal/{year}/{month}/1", text=text + grid)

    assert (
        "/cal/*/* goes on with nothing new" in guarded_crawl(site, "/cal/2020/1", most=400).reasons
    )


def test_an_empty_calendar_with_stamped_links_ends():
    def site(target):
        if target.startswith("/logo"):
            return b"logo"
        year, sid = int(re.search(r"year=(\d+)", target)[1]), next(counter)
        following = f"/cal?year={year + 1}&amp;sid={sid}"
        return page(following, text=f"No events in {year}", images=[f"/logo?sid={sid}"])

    assert "goes on with nothing new" in guarded_crawl(site, "/cal?year=2000", most=300).reasons


@pytest.mark.parametrize(
    "reading",
    [lambda n: f"{n % 40}.{n // 40}", lambda n: 3000 + n * 7, lambda n: f"{n % 90} 4 4 9 2 7 1 5"],
    ids=["decimal", "four-digits", "row"],
)
def test_dated_pages_whose_data_looks_like_a_date(reading):
    at = ADDRESSES["date"]
    routes = {at(n): page(at((n + 1) % 200), text=f"Level: {reading(n)}") for n in range(200)}
    assert_whole(guarded_crawl(routes.get, at(0)), routes)


def test_a_tree_whose_pages_differ_only_in_the_file_beside_them():
    places = [
        "/t/" + "".join(steps)
        for n in range(6)
        for steps in itertools.product(["a/", "b/", "c/"], repeat=n)
    ]
    routes = {
        place: page(*(["a/", "b/", "c/"] if place.count("/") < 7 else []), images=["photo.jpg"])
        for place in places
    }
    deep = {"/d/" + "x/" * n: page("x/", images=["photo.jpg"]) for n in range(50)}
    assert_whole(guarded_crawl(with_files(routes), "/t/"), routes)
    assert_whole(guarded_crawl(with_files(deep), "/d/"), deep)


def test_a_growing_path_with_the_same_file_at_each_depth_ends():
    def site(target):
        return b"logo" if target.endswith("png") else page("more/", images=["logo.png"])

    assert "only repeats" in guarded_crawl(site, most=60).reasons


FILTERS = [("color", c) for c in ("red", "green", "blue")] + [("size", s) for s in "sml"]
FILTERS += [("brand", "acme"), ("sale", "yes")]
SPELLINGS = {
    "query": lambda chosen: "/shop?" + urlencode(chosen),
    "commas": lambda chosen: "/shop?f=" + ",".join(value for _, value in chosen),
    "indexed": lambda chosen: (
        "/shop?" + urlencode({f"f[{n}]": v for n, (_, v) in enumerate(chosen)})
    ),
    "path": lambda chosen: "/shop/" + "".join(f"{name}-{value}/" for name, value in chosen),
}


def shop(spell, text, filters=FILTERS, *, repeats=False):
    selections = {spell([]): []}

    def site(target):
        chosen = selections[target]
        onward = [[*chosen, new] for new in filters if repeats or new not in chosen]
        selections.update((spell(each), each) for each in onward)
        return page(*(spell(each).replace("&", "&amp;") for each in onward), text=text(chosen))

    return site, spell([])


def items(chosen):
    return f"[{token(sorted(set(chosen)))}]"


def kinds_of_items(copy):
    return len({re.search(r"\[\w+\]", body)[0] for body in copy.saved.values()})


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_filters_in_any_order_end_with_every_selection(spelling):
    copy = guarded_crawl(*shop(SPELLINGS[spelling], items), most=500)
    assert kinds_of_items(copy) == len(copy.saved) == 2 ** len(FILTERS)
    assert "takes its filters in any order" in copy.reasons


def test_filters_that_can_be_repeated_end():
    copy = guarded_crawl(*shop(SPELLINGS["query"], items, FILTERS[:5], repeats=True), most=300)
    assert kinds_of_items(copy) == 32


def test_filters_that_the_page_repeats_in_their_order_end_and_are_no_aliases():
    copy = guarded_crawl(*shop(SPELLINGS["query"], lambda c: f"{items(c)} {c}"), most=900)
    assert kinds_of_items(copy) == 2 ** len(FILTERS)
    assert not copy.aliases
    assert not any(cut.same_as for cut in copy.cuts.values())


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(
    "text",
    [token, str, lambda stops: f'<img src="https://maps.test/{token(stops)}.png">'],
    ids=["text", "echo", "image"],
)
def test_an_order_that_matters_is_kept(spelling, text):
    copy = guarded_crawl(*shop(SPELLINGS[spelling], text, FILTERS[:5]))
    assert (len(copy.saved), copy.cuts) == (326, {})


def test_an_order_that_matters_only_for_some_filters():
    def text(chosen):
        return items([*chosen, ("order", "".join(v for name, v in chosen if name == "size"))])

    copy = guarded_crawl(*shop(SPELLINGS["query"], text), most=2500)
    assert kinds_of_items(copy) == 32 * 16


def test_an_order_that_matters_only_with_three_filters_or_more():
    def text(chosen):
        return items(chosen if len(chosen) < 3 else [tuple(chosen)])

    copy = guarded_crawl(*shop(SPELLINGS["query"], text, FILTERS[:5]))
    assert kinds_of_items(copy) == 326 - 10
