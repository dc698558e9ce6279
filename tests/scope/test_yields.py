"""Sites that multiply their URLs end soon, and the honest sites that look like them arrive whole.

The pages have a frame of a real page's size, since a tiny page is given more patience.
"""

import calendar
import itertools
import json
import random
import re
from html import escape
from urllib.parse import parse_qsl, urlencode

import pytest

from tests.scope.guarded import Data, guarded_crawl, token

STYLE = "<style>" + "p { margin: 0 }\n" * 200 + "</style>"
MENU = '<nav><a href="/">Home</a></nav><footer>The harbour society keeps these pages.</footer>'
rng = random.Random(0)


@pytest.fixture(autouse=True)
def _same_chances():
    rng.seed(0)


def prose(seed, words=20):
    chance = random.Random(repr(seed))
    return " ".join("".join(chance.choices("abcdefghiklmnoprstu", k=6)) for _ in range(words))


def link(address, label="more", **fields):
    query = urlencode({name: value for name, value in fields.items() if value != ""})
    href = escape(address + "?" * bool(query) + query)
    return f'<a href="{href}">{label}</a> '


def framed(main, aside=""):
    return f"<!doctype html>{STYLE}<main>{main}</main><aside><h2>Also</h2>{aside}</aside>{MENU}"


def parts(target):
    path, _, query = target.partition("?")
    return path, dict(parse_qsl(query))


def articles(count):
    return "".join(f"<p>{link(f'/story/{n}', prose(n, 3))}" for n in range(count))


def assert_holds(copy, seeds):
    text = "\n".join(body for body in copy.saved.values() if isinstance(body, str))
    assert [seed for seed in seeds if prose(seed) not in text] == []


CHANCE = {
    "nothing": lambda: "",
    "saying": lambda: f"<p>Saying of the moment: {prose(rng.random(), 8)}</p>",
    "list": lambda: (
        "<ul><li>" + "<li>".join(prose(rng.random(), 3) for _ in range(rng.randint(1, 5))) + "</ul>"
    ),
    "number": lambda: f"<p>You may like item {rng.randrange(10**6)}</p>",
    "sound": lambda: link("/banner", "Listen", r=rng.random()),
    "picture": lambda: f'<img src="/banner?r={rng.random()}">',
}


def with_banner(site):
    return lambda target: target.encode() if target.startswith("/banner") else site(target)


@pytest.mark.parametrize("chance", CHANCE)
def test_facets_that_only_repeat_rows_end(chance):
    def site(target):
        path, asked = parts(target)
        if path.startswith("/story/"):
            return framed(prose(int(path[7:])), CHANCE[chance]())
        rows = [
            n for n in range(40) if all(n >> int(bit[1:]) & 1 for bit in asked if bit[0] == "f")
        ]
        tools = [link("/", f"only {n}", **asked | {f"f{n}": "on"}) for n in range(10)]
        tools += [link("/", name, **asked | {"sort": name}) for name in ("name", "age", "size")]
        shown = "".join(f"<p>{link(f'/story/{n}', prose(n, 3))}" for n in rows)
        caption = f"<h1>{len(rows)} results where {' and '.join(asked)}</h1>"
        return framed(caption + shown + "".join(tools), CHANCE[chance]())

    copy = guarded_crawl(with_banner(site), most=900)
    assert_holds(copy, range(40))
    assert copy.rules == {"repeats"}


@pytest.mark.parametrize("chance", CHANCE)
@pytest.mark.parametrize("names", [["more"], ["news", "about"], list("abcdefgh")])
def test_a_server_that_answers_every_path_with_its_home_page(chance, names):
    links = "".join(link(f"{name}/", name) for name in names)
    site = with_banner(lambda target: framed(prose("home") + links, CHANCE[chance]()))
    assert guarded_crawl(site, most=900).rules == {"repeats"}


def test_a_facet_with_a_value_for_each_row_is_no_news():
    def site(target):
        asked = parts(target)[1]
        shown = [n for n in range(300) if asked.get("name") in (None, prose(n, 1))]
        rows = "".join(f"<tr><td>{prose(n, 1)}<td>weighs<td>{5000 + 7 * n}" for n in shown)
        facet = (link("/", prose(n, 1), **asked | {"name": prose(n, 1)}) for n in shown)
        tools = "".join(facet) if "facet" in asked else link("/", "Names", facet="name")
        return framed(f"<table>{rows}</table>{tools}")

    assert guarded_crawl(site, most=60).rules == {"repeats"}


def test_a_feed_whose_links_nest():
    items = "<item><link>feed/</link></item><item><link>rss/</link></item>"
    feed = Data(f'<rss version="2.0"><channel>{items}</channel></rss>', "application/rss+xml")
    guarded_crawl(lambda target: framed(link("feed/")) if target == "/" else feed, most=60)


@pytest.mark.parametrize("chance", CHANCE)
def test_a_calendar_ends_and_keeps_events_that_are_eight_years_apart(chance):
    events = {2020 * 12 + 96 * n for n in (-2, -1, 1, 2)}

    def site(target):
        if target == "/":
            return None
        year, month = map(int, parts(target)[1].values())
        now = year * 12 + month - 1
        onward = (divmod(now + step, 12) for step in (-1, 1))
        links = "".join(link("/cal", calendar.month_name[m + 1], y=y, m=m + 1) for y, m in onward)
        grid = calendar.HTMLCalendar().formatmonth(year, month)
        return framed(f"{grid}<p>{prose(now) * (now in events)}</p>{links}", CHANCE[chance]())

    copy = guarded_crawl(with_banner(site), "/cal?y=2020&m=1", most=1400)
    assert_holds(copy, events)
    assert copy.rules == {"traps"}


def test_a_calendar_that_steps_by_months_and_by_years_is_no_list_of_views():
    def site(target):
        if target == "/":
            return None
        year, month = map(int, parts(target)[1].values())
        now = year * 12 + month - 1
        onward = (divmod(now + step, 12) for step in (-1, 1, -12, 12))
        links = "".join(link("/cal", "Go", y=y, m=m + 1) for y, m in onward)
        return framed(f"<p>{prose(now) * (now == 2023 * 12 + 5)}</p>{links}")

    copy = guarded_crawl(site, "/cal?y=2020&m=1")
    assert_holds(copy, [2023 * 12 + 5])
    assert copy.rules == {"traps"}


@pytest.mark.parametrize("chance", ["nothing", "saying"])
@pytest.mark.parametrize("is_sticky", [False, True])
def test_toggles_do_not_multiply_the_site(chance, is_sticky):
    def site(target):
        path, asked = parts(target)
        toggles = "".join(
            link(path, f"Turn {name} {'off' if name in asked else 'on'}", **asked | {name: value})
            for name in ("dark", "wide", "large", "print", "mobile")
            for value in ["" if name in asked else "1"]
        )
        carried = asked if is_sticky else {}
        if path == "/":
            main = "".join(link(f"/story/{n}", prose(n, 3), **carried) for n in range(200))
        else:
            number = int(path[7:])
            main = f"<p>{prose(number)}</p>" + link(f"/story/{(number + 1) % 200}", **carried)
        return framed(main + toggles, CHANCE[chance]())

    copy = guarded_crawl(site, most=700)
    assert {f"/story/{n}" for n in range(200)} <= set(copy.saved)
    assert copy.rules == {"repeats"}


def catalogue(twin, label="Export", suffix=".json"):
    def site(target):
        if target == "/":
            return framed(articles(300))
        number = int(re.search(r"\d+", target)[0])
        if target.endswith(suffix):
            return twin(number)
        return framed(f"<p>{prose(number)}</p>" + link(target + suffix, label))

    return site


TWINS = {
    ".json": lambda n: Data(json.dumps({"id": n, "text": prose(n), "ms": rng.random()})),
    "?format=csv": lambda n: Data(f'id,text\n{n},"{prose(n)}"', "text/csv"),
    "?print=1": lambda n: f"<h1>For printing</h1><p>{prose(n)}",
}


@pytest.mark.parametrize("suffix", TWINS)
def test_twins_of_saved_pages_are_given_up(suffix):
    copy = guarded_crawl(catalogue(TWINS[suffix], suffix=suffix), most=350)
    assert_holds(copy, range(300))
    assert copy.rules == {"repeats"}


OWN_TWINS = {
    "data with more": (".json", lambda n: Data(json.dumps([prose(n), prose(-n - 1, 2)]))),
    "measurements": (".csv", lambda n: Data(f"level,day\n{n * 7},{n * 3}.5", "text/csv")),
    "a document": (".pdf", lambda n: b"%PDF" + token(n).encode()),
    "a rare comment": ("?tab=talk", lambda n: framed(prose("x") if n == 217 else "No comments")),
    "some translations": ("?lang=fr", lambda n: framed(prose(-n if n >= 150 else n))),
}


@pytest.mark.parametrize("kind", OWN_TWINS)
def test_twins_with_something_of_their_own_are_all_kept(kind):
    suffix, twin = OWN_TWINS[kind]
    copy = guarded_crawl(catalogue(twin, suffix=suffix))
    assert (len(copy.saved), copy.cuts) == (601, {})


def test_an_export_does_not_stand_in_for_the_pages():
    def site(target):
        if target == "/all.csv":
            return Data("\n".join(map(prose, range(300))), "text/csv")
        number = int(parts(target)[1].get("n", 0))
        return framed(f"<p>{prose(number)}</p>{link('/all.csv')}{link('/', n=(number + 1) % 300)}")

    assert_holds(guarded_crawl(site), range(300))


def test_a_file_that_each_view_makes_anew_does_not_keep_the_views_alive():
    def site(target):
        path, asked = parts(target)
        if path == "/list.pdf":
            return b"%PDF" + str(rng.random()).encode()
        tools = "".join(link("/list", name, **asked | {name: "1"}) for name in "abcdefghijkl")
        return framed(prose("rows") + tools + link("/list.pdf", "PDF", **asked))

    guarded_crawl(site, "/list", most=200)


def test_a_page_that_only_its_own_view_links_to_is_kept():
    def site(target):
        path, asked = parts(target)
        if path == "/":
            return framed("".join(link(f"/t/{n}", prose(n, 2), plain="yes") for n in range(80)))
        return framed(link(path, "Formatted") * bool(asked))

    assert len(guarded_crawl(site).saved) == 161


@pytest.mark.parametrize("download", ["/get?id={}", "/view?id={}&download=1", "/texts/{}.txt"])
def test_the_files_behind_pages_that_say_nothing_are_all_kept(download):
    def site(target):
        if target == "/":
            return None
        number = int(re.search(r"\d+", target)[0])
        if target == download.format(number):
            words = random.Random(number).sample(prose("all").split(), 20)
            return Data(" ".join(words), "text/plain") if ".txt" in target else target.encode()
        listed = "".join(link("/view", "Scan", id=n) for n in range(300)) * (number == 0)
        return framed(f"Scan {number}{listed}" + link(download.format(number), "Download"))

    copy = guarded_crawl(site, "/view?id=0")
    assert (len(copy.saved), copy.cuts) == (600, {})


@pytest.mark.parametrize("address", ["/item/{}", "/item/{}/", "/list?item={}", "/?p={}"])
def test_items_that_differ_in_a_number_are_all_kept_behind_a_list_that_says_nothing(address):
    def site(target):
        if target == "/":
            return framed(link("/list") + "Weight:")
        if target == "/list":
            return framed("".join(link(address.format(n)) for n in range(300)))
        number = int(re.search(r"\d+", target)[0])
        return framed(f"Weight: {5000 + 7 * number}")

    assert guarded_crawl(site).cuts == {}


def test_the_one_closed_tab_that_has_something_is_found():
    def site(target):
        path, asked = parts(target)
        if path == "/":
            return framed("".join(link(f"/team/p{n}", prose(n, 2)) for n in range(80)))
        if not path.endswith("/issues"):
            return framed(prose(path) + link(f"{path}/issues", "Issues"))
        count = 2 * ("/p71/" in path)
        tabs = link(path, f"{count} Closed", **asked | {"state": "closed"})
        tabs += "".join(link(path, name, **asked | {"sort": name}) for name in ("new", "old"))
        return framed(tabs + f"<p>{prose('closed') if count and 'state' in asked else 'None'}")

    copy = guarded_crawl(site, most=330)
    assert_holds(copy, ["closed"])


@pytest.mark.parametrize("address", ["/tag/{}/page/{}", "/tag?name={}&page={}"])
def test_lists_of_what_is_saved_are_walked_to_their_ends(address):
    pages = {address.format(tag, n): (tag, n) for tag in "ab" for n in range(1, 200)}

    def site(target):
        if target == "/":
            titles = "".join(f"<p>{prose(n, 6)}" for n in range(600))
            return framed(titles + "".join(link(address.format(tag, 1), tag) for tag in "ab"))
        tag, number = pages[target]
        shown = "".join(f"<p>{prose(n, 6)}" for n in range(3 * number, 3 * number + 3))
        return framed(shown + link(address.format(tag, min(number + 1, 199)), "Older"))

    assert set(pages) <= set(guarded_crawl(site).saved)


def test_folders_that_look_alike_lead_to_their_files():
    def site(target):
        if target.endswith(".bin"):
            return target.encode()
        names = [f"{n:x}/" for n in range(8)] if target.count("/") < 4 else ["object.bin"]
        return framed(f"Index of {target}" + "".join(link(name, name) for name in names))

    copy = guarded_crawl(site)
    assert (sum(target.endswith(".bin") for target in copy.saved), copy.cuts) == (8**3, {})


@pytest.mark.parametrize("shows", ["numbers", "a number", "picture"])
def test_views_that_differ_without_a_new_word_are_all_kept(shows):
    def site(target):
        path, asked = parts(target)
        if path == "/chart":
            return target.encode()
        values = random.Random(token(sorted(asked.items()))).sample(range(3000, 10**6), 40)
        main = {
            "numbers": "<table>" + "".join(f"<tr><td>{n}<td>{n % 97}" for n in values) + "</table>",
            "a number": f"<p>Mean level: {values[0]} mm</p>",
            "picture": f'<img src="/chart?{values[0]}">',
        }[shows]
        tools = [link("/", name, **asked | {"place": name}) for name in "abcdefghijkl"]
        tools += [link("/", name, **asked | {"season": name}) for name in "mnopqrstuvwx"]
        return framed(main + "".join(tools))

    copy = guarded_crawl(site)
    reached = {tuple(sorted(parts(target)[1].items())) for target in copy.saved}
    assert sum(len(each) == 2 for each in reached) == 144


def test_promising_pages_come_before_views():
    def site(target):
        path, asked = parts(target)
        views = "".join(link(path, name, **asked | {name: "1"}) for name in "abcdef")
        number = int(path[1:] or 0)
        return framed(f"<p>{prose(number)}</p>" + views + link(f"/{(number + 1) % 50}"))

    first = itertools.islice(guarded_crawl(site).saved, 52)
    assert sum("?" not in target for target in first) >= 50


def test_a_run_that_is_resumed_again_and_again_ends_as_one_does():
    site = catalogue(TWINS["?print=1"], suffix="?print=1")
    assert_holds(guarded_crawl(site, resumes_every=7, most=350), range(300))
