"""Which pages `auto` takes to the browser, decided without one."""

import asyncio
import random
import time

import pytest

from sitecopy.links.js.conditions import conditions_in
from sitecopy.render.deadline import Deadline
from sitecopy.render.hooks import hooks_of
from sitecopy.render.policy import BARREN_SAMPLES, Policy, Sample, SampleResult
from sitecopy.render.traits import PageTraits
from sitecopy.store.renderings import Choice
from sitecopy.web.documents import Document

SITE = "http://site.test"


def traits(path, markup="", title=""):
    body = f"{markup}<script src=/site.js></script>".encode()
    return PageTraits.of(SITE + path, body, Document((), title=title))


def rendered(pages, result):
    """The paths of those that become samples. `result` gives a path's `SampleResult` fields."""

    async def run():
        policy, samples = Policy(4), []

        async def visit(page):
            if isinstance(sample := await policy.decide(page, Document(())), Sample):
                samples.append(path := page.url.removeprefix(SITE))
                await asyncio.sleep(0)
                policy.learn(sample, SampleResult(Choice.LIVE, **result(path)))

        async with asyncio.timeout(20):
            await asyncio.gather(*map(visit, pages))
        return samples

    return asyncio.run(run())


@pytest.mark.parametrize(
    "code",
    [
        "if (location.pathname === '/shop/prices.html') load()",
        "var n = location.pathname.split('/').pop().replace('.html', ''); n == 'prices' && go()",
        "if (/\\/(prices|fees)\\.html$/.test(document.URL)) load()",
        "if (window.location.href.indexOf('/shop') > -1) load()",
        "const {pathname: p} = location; switch (p) { case '/shop/prices.html': load() }",
        "const jobs = {prices() {}, fees: load}; jobs[location.pathname.slice(6, -5)]?.()",
        "const wanted = ['prices']; function name() { return stem(location.href) }"
        "if (wanted.includes(name())) load()",
        "function route(path) { if (path.endsWith('prices.html')) go() } route(location.pathname)",
        "[{at: '/shop/prices.html', load}].find(r => r.at === location.pathname)?.load()",
        "if (new URLSearchParams(location.search).has('year')) load()",
        "if (/\\d{4}/.test(location)) load()",
        "app.page = location.pathname; onload = () => app.page.startsWith('/shop') && load()",
        "if (document.title == 'Our prices') load()",
        "if (document.body.dataset.page === 'list') load()",
        "if ($('body').hasClass('list')) load()",
        "if (section == 'money') load()",
    ],
)
def test_a_page_that_a_shared_script_singles_out_is_rendered(code):
    markup = "<body data-page={}><script>var section = '{}'</script>".format
    pages = [traits(f"/tales/{name}.html", markup("text", "tales")) for name in "abc"]
    pages.append(traits("/shop/prices.html?year=1999", markup("list", "money"), "Our prices"))
    conditions = conditions_in(code.encode(), pages[0].variables)
    samples = rendered(pages, lambda _: {"conditions": conditions})
    assert samples == ["/tales/a.html", "/shop/prices.html?year=1999"]


def test_a_word_that_scripts_compare_with_other_things_singles_out_no_page():
    code = b"""function a(e) { return typeof e == 'string' }
        function b() { var e = location.pathname; link.href = e + '#array'; return 1 }"""
    pages = [traits(f"/{name}.html") for name in ("first", "string", "array")]
    assert rendered(pages, lambda _: {"conditions": conditions_in(code)}) == ["/first.html"]


def test_any_text_is_read_for_conditions_without_an_error():
    pieces = "location document.title body.id .href ( ) [ ] { } = == => , ; : ? ` ' / a b"
    pieces = [*pieces.split(), "function ", "return ", "switch", "case ", "'x'", ".test(", "é"]
    chance = random.Random(1)
    for _ in range(1500):
        code = "".join(chance.choices(pieces, k=30)).encode()
        assert all(text in code or text == b"\\d" for _, text in conditions_in(code, [b"a"]))


@pytest.mark.parametrize(
    "markup",
    ["<a href=\"javascript:show('{}')\">", "<b onclick='show({})'>", "<select>", "<i data-map={}>"],
)
def test_a_new_kind_of_control_or_data_is_tried_once(markup):
    pages = [traits("/plain"), traits("/a", markup.format(1)), traits("/b", markup.format(2))]
    assert rendered(pages, lambda _: {}) == ["/plain", "/a"]


def test_data_that_all_pages_share_is_read_twice_and_once_more_for_a_page_that_it_names():
    pages = [traits(f"/{name}.html") for name in "abcde"]
    shared = {"found": {"menu.json"}, "keys": {"title", "d"}}
    assert rendered(pages, lambda _: shared) == ["/a.html", "/b.html", "/d.html"]
    assert len(rendered(pages, lambda path: {"found": {f"{path}.json"}})) == 5


def test_pages_that_lack_the_fruitful_hook_are_cleared():
    pages = [traits(f"/map{n}", "<div class=map>") for n in range(2)]
    pages += [traits(f"/text{n}") for n in range(20)] + [traits("/map9", "<div class=map>")]
    hooks = hooks_of([".map"])
    samples = rendered(
        pages, lambda path: {"hooks": hooks, "found": {path + "/t"} if "map" in path else set()}
    )
    assert {"/map0", "/map1", "/map9"} <= set(samples)
    assert len(samples) <= 3 + BARREN_SAMPLES


@pytest.mark.parametrize(
    ("start", "added", "count"),
    [("", "hide=name", 3), ("", "page=2", 12), ("?id=1", "tab=photos", 12)],
    ids=["views", "further pages", "no plain page"],
)
def test_views_are_not_rendered_for_links_to_more_views(start, added, count):
    def result(path):
        links = {f"{SITE}{path}{'&' if '?' in path else '?'}{added}"}
        return {"found": links, "links": links}

    pages = [traits(f"/{table}{start}") for table in "abc"]
    pages += [traits(f"/{table}?sort={order}") for table in "abc" for order in "xyz"]
    assert len(rendered(pages, result)) == count


def test_the_clock_stands_still_while_the_crawl_keeps_a_page_waiting(monkeypatch):
    now = [0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    deadline = Deadline(30)
    with deadline.paused():
        now[0] = 100
        assert deadline.left == 30
    now[0] = 110
    assert deadline.left == 20
    with deadline.paused():
        now[0] = 1000
        assert deadline.left < 0
