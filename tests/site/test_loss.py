"""The measure of content, on sites that could mislead it. The random ones are in tests/updating."""

# ruff: noqa: E501 (a row of a table is one line)

import pytest

from sitecopy.site.transition import Redirect
from tests.commands import site_files, sitecopy
from tests.site.recording import SITE, recording, update


def prose(name, words=100):
    return "<p>" + " ".join(f"{name}x{number}" for number in range(words)) + "</p>"


def site(make, count=8, name="p{}.html"):
    return {name.format(number): make(number) for number in range(count)}


def shell(version, data=""):
    return f'<div id=app></div><script src="/{version}.js"></script><script>{data}</script>'


MENU, FILLER, ERROR = prose("menu", 300), "<p>Lorem ipsum dolor sit.</p>" * 60, "<p>Fehler 17</p>"
ARTICLES = site(lambda n: MENU + prose(f"a{n}"))
SECTION = site(lambda n: MENU + prose("section", 900) + prose(f"s{n}"), 3, "p3{}.html")
LIST = MENU + "".join(prose(f"a{n}") for n in range(4))
POST = prose("post")
BLOG = {"p0.html": MENU + POST} | site(lambda n: MENU + prose(n, 5) + POST, 2, "tag{}.html")

DAMAGED = {
    "under a section's long menu": (ARTICLES | SECTION, MENU + prose("section", 900) + ERROR, "p30.html"),
    "a post that lists show whole": (ARTICLES | BLOG, MENU + ERROR, "p0.html"),
    "one sentence over and over": (site(lambda n: FILLER + f"<p>No. {n}"), ERROR, "p0.html"),
    "the only page": ({"p0.html": prose("a")}, ERROR, "p0.html"),
    "a gallery": (site(lambda n: f"{MENU}<img src={n}.jpg><img src={n}b.jpg>"), MENU + ERROR, "p0.html"),
    "a page's data": ({"p0.html": shell(1, prose("a", 900))}, shell(1, "null"), "p0.html"),
    "a file of data": ({"d.json": str(list(range(500)))}, '{"error": "quota"}', "d.json"),
    "a style sheet": ({"s.css": prose("rule")}, "Too many connections", "s.css"),
    "one photograph": ({"i.jpg": b"1" * 90_000}, b"2" * 3_000, "i.jpg"),
    "a redirect to a list that shows it whole": (ARTICLES | {"list": LIST}, Redirect(SITE + "list"), "p0.html"),
    "a front page that shows it whole": (ARTICLES | {"": LIST}, LIST, "p0.html"),
    "a redirect to nothing known": (ARTICLES, Redirect("http://other.test/"), "p0.html"),
    "a link to a page with the same plea": (
        ARTICLES | {"join.html": prose("plea", 25)},
        MENU + prose("a0", 9) + prose("plea", 25) + "<a href=join.html>Join</a>",
        "p0.html",
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", DAMAGED)
def test_what_loses_the_content_is_doubted(out, name):
    good, answer, url = DAMAGED[name]
    update(out, good)
    before = site_files(out)
    assert list(update(out, good | {url: answer})) == [url]
    assert site_files(out) == before


HALVES = {"one.html": MENU + prose("a0", 50), "two.html": prose("a0").replace("a0x0 ", MENU)}
HONEST = {
    "a lighter theme": (ARTICLES, site(lambda n: "<p>Home" + prose(f"a{n}"))),
    "one page without the frame": (ARTICLES, ARTICLES | {"p0.html": prose("a0")}),
    "all rewritten": (ARTICLES, site(lambda n: MENU + prose(f"b{n}", 60))),
    "split in two": (ARTICLES, ARTICLES | HALVES | {"p0.html": MENU + "<a href=one.html>1</a><a href=two.html>2</a>"}),
    "a stub that leads on": (ARTICLES, ARTICLES | {"n.html": ARTICLES["p0.html"], "p0.html": '<meta http-equiv=refresh content="0; url=n.html">'}),
    "merged into another page": (ARTICLES, ARTICLES | {"p1.html": MENU + prose("a1") + prose("a0"), "p0.html": Redirect(SITE + "p1.html")}),
    "a duplicate that now redirects": (ARTICLES | {"print.html": prose("a0")}, ARTICLES | {"print.html": Redirect(SITE + "p0.html"), "n.html": "New"}),
    "moved and rewritten": (ARTICLES, ARTICLES | {"n.html": MENU + prose("n"), "p0.html": Redirect(SITE + "n.html")}),
    "pages of a list that shift": (site(lambda n: MENU + prose(n)), site(lambda n: MENU + prose(n + 1))),
    "the last page of a list that has shrunk": (
        ARTICLES | {"list": MENU + prose("x"), "list2": MENU + prose("y") + prose("z", 20) + "<a href=list>1</a>"},
        ARTICLES | {"list": MENU + prose("y"), "list2": MENU + prose("z", 20) + "<a href=list>1</a>"},
    ),
    "a list without its deleted post": (
        ARTICLES | {"q.html": MENU + POST, "list": MENU + prose("a1") + prose("a2") + POST + "<a href=q.html>q</a>"},
        ARTICLES | {"list": MENU + prose("a1") + prose("a2")},
    ),
    "an article and its printed form": (
        ARTICLES | {"print.html": prose("a0")},
        ARTICLES | {"p0.html": MENU + prose("new"), "print.html": prose("new")},
    ),
    "an application's new build": (site(lambda _: shell(1)), site(lambda _: shell(2))),
    "pictures with a clock in their query": (
        site(lambda n: f"{MENU}<p>Index {n}<img src=/a.gif?{n}><img src=/b.gif?{n}>"),
        site(lambda n: f"{MENU}<p>Index {n}<img src=/a.gif?9><img src=/b.gif?9>"),
    ),
    "a smaller style sheet": ({"s.css": prose("rule", 9000)}, {"s.css": prose("new", 300)}),
    "a sign in the window": (ARTICLES | {"s.html": "Open until five today"}, ARTICLES | {"s.html": "Closed"}),
    "the notice has gone": ({"p0.html": "<h1>Down for maintenance</h1>" + prose("s", 40)}, {"p0.html": "Hello"}),
}  # fmt: skip


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_change_is_taken(out, name):
    before, after = HONEST[name]
    update(out, before)
    old = site_files(out)
    assert not update(out, after)
    assert site_files(out) != old


def test_a_page_that_missed_a_new_theme_is_weighed_against_its_own(out):
    update(out, ARTICLES)
    restyled = site(lambda n: "<p>Home" + prose(f"a{n}"))
    assert list(update(out, restyled | {"p0.html": ERROR})) == ["p0.html"]
    assert not update(out, restyled)


def test_one_notice_under_the_headings_of_a_site_of_few_words(out):
    update(out, site(lambda n: f"{MENU}<h1>Room {n}</h1>{prose(n, 7)}", 3))
    assert len(update(out, site(lambda n: f"{MENU}<h1>Room {n}</h1>{prose('shut', 8)}", 3))) == 3


def test_posts_that_all_redirect_to_a_list_which_shows_them_and_has_changed(out):
    posts = [f"p{n}.html" for n in range(4)]
    index = LIST + "".join(f"<a href={name}>more</a>" for name in posts)
    update(out, ARTICLES | {"list": index})
    sent_away = dict.fromkeys(posts, Redirect(SITE + "list"))
    assert list(update(out, ARTICLES | sent_away | {"list": index + "News"})) == posts


def test_a_notice_stays_doubted_when_only_one_url_still_gives_it(out):
    update(out, ARTICLES)
    notice = MENU + prose("notice")
    assert len(update(out, ARTICLES | {"p0.html": notice, "p1.html": notice})) == 2
    for _ in range(2):
        assert list(update(out, ARTICLES | {"p0.html": notice})) == ["p0.html"]


def test_a_new_url_shares_the_fate_of_the_answer_that_it_gives(out):
    update(out, ARTICLES)
    notice, rewritten = prose("notice"), MENU + prose("new")
    changed = {"p0.html": notice, "p1.html": notice, "p2.html": rewritten}
    found = update(out, ARTICLES | changed | {"x.html": notice, "y.html": rewritten})
    assert list(found) == ["p0.html", "p1.html", "x.html"]
    files = site_files(out)
    assert b"newx1" in files["site.test/y.html"]
    assert not any(b"noticex1" in body for body in files.values())


def test_a_gap_shows_both_versions(out):
    update(out, ARTICLES)
    gap = update(out, ARTICLES | {"p0.html": MENU + ERROR})["p0.html"]
    assert gap.evidence.startswith('it had "a0x0 a0x1')
    assert gap.evidence.endswith('now "Fehler 17"')


def test_an_answer_that_waits_is_in_no_output_of_a_run_that_is_killed(out):
    update(out, ARTICLES)
    before = site_files(out)
    with recording(out, weighs=True) as run:
        run.answer("p0.html", MENU + prose("a long notice", 200))
        run.answer("p1.html", Redirect(SITE + "p2.html"))
    sitecopy("prune", out, "--keep", 1)
    sitecopy("rebuild", out)
    assert before.items() <= site_files(out).items()
    sitecopy("export", out, out.parent / "site.md")
    exported = (out.parent / "site.md").read_text()
    assert "a0x99" in exported
    assert "a1x99" in exported
    assert "notice" not in exported
