"""A crawl that is logged in leaves the site as it was, or stops at the first change."""

import itertools
import re

import pytest

from tests.commands import crawl, follow_step, gaps, headline, site_files, sitecopy, tree
from tests.origin import Answer, page, redirect

COOKIE = "Cookie: session=good"
KEY = "5d41402abc4b2a76b9719d91"


class Notes:
    """An application in which `/n/NAME/VERB` acts on a note. `after` is what it then answers."""

    def __init__(self, control, after=lambda app: redirect("/"), *, deletes=True):
        self.notes = dict.fromkeys(("tide", "ships", "harbour", "maps", "ropes", "sails"))
        self.control, self.after, self.deletes, self.acts = control, after, deletes, 0

    def listing(self):
        rows = (f'<li>{self.control.format(n)} <a href="/n/{n}">On {n}</a>' for n in self.notes)
        return page(text="My notes") + "".join(rows)

    def __call__(self, asked):
        welcome = {"Set-Cookie": "session=good; Path=/"}
        if asked.target in (f"/enter/{KEY}", "/login?code=open2you"):
            return redirect("/", **welcome)
        if asked.target == f"/?k={KEY}":
            return Answer(page("/", "/logout"), headers=welcome)
        if "session=good" not in asked.headers.get("Cookie", ""):
            return Answer("No", status=403)
        found = re.fullmatch(r"/n/(\w+)(/\w+)?", asked.target)
        if found and found[2]:
            self.acts += 1
            if self.deletes:
                self.notes.pop(found[1], None)
            return self.after(self)
        if found and found[1] in self.notes:
            return page(text=f"NOTE-{found[1]}")
        return self.listing() if asked.target == "/" else None


def saved_notes(out):
    return sum(b"NOTE-" in data for data in site_files(out).values())


def test_held_back_links_are_one_gap_and_its_remedy_follows_them(serve, out):
    app = Notes('<a href="/n/{0}/x" data-confirm="Sure?">x</a>')
    origin = serve(fallback=app)
    said = crawl(origin.url(), out, header=COOKIE).stdout
    assert (app.acts, saved_notes(out)) == (0, 6)
    assert {kind: gap["count"] for kind, gap in gaps(out).items()} == {"held-back": 6}
    assert "it asks for a confirmation, as in /n/*/x: 6" in said

    remedy = gaps(out)["held-back"]["remedy"].removeprefix("follow_actions=").strip("'")
    crawl(origin.url(), out, header=COOKIE, follow_actions=remedy, code=None)
    assert app.acts == 6


@pytest.mark.parametrize("link", [f"/enter/{KEY}", f"/?k={KEY}", "/login?code=open2you"])
def test_a_login_link_is_a_credential(serve, out, link):
    app = Notes('<a href="/n/{0}/delete">x</a>')
    origin = serve(fallback=app)
    said = crawl(origin.url(link), out).output
    assert (app.acts, saved_notes(out)) == (0, 6)
    assert KEY not in said + str([*tree(out)])


def test_wget_holds_back_too(serve, out):
    app = Notes('<a href="/n/{0}/delete">x</a>')
    sitecopy("wget", "-r", "--header", COOKIE, "-P", out, serve(fallback=app).url())
    assert (app.acts, saved_notes(out)) == (0, 6)


@pytest.mark.parametrize(
    "after",
    [
        lambda app: redirect("/?gotowe=1"),
        lambda app: app.listing(),
        lambda app: page(text="Gotowe"),
        lambda app: Answer("Oops", status=400),
    ],
    ids=["redirect", "the list", "a page", "an error"],
)
def test_an_action_with_no_sign_is_carried_out_once_and_reported_first(serve, out, after):
    app = Notes('<a href="/n/{0}/kosz">Kosz</a>', after)
    origin = serve(fallback=app)
    crawl(origin.url(), out, header=COOKIE, code=None)
    assert (app.acts, saved_notes(out)) == (1, 6)
    assert next(iter(gaps(out))) == "acted"
    assert "seems to change the site" in headline(out)


@pytest.mark.parametrize(
    "answer", [redirect("/"), Answer(status=204), '<meta http-equiv=refresh content="0; url=/">']
)
def test_a_link_that_only_leads_back_stops_its_pattern_for_good(serve, out, answer):
    app = Notes('<a href="/n/{0}/glos">+1</a>', lambda app: answer, deletes=False)
    origin = serve(fallback=app)
    for _ in range(2):
        said = crawl(origin.url(), out, header=COOKIE).stdout
        assert (app.acts, saved_notes(out)) == (1, 6)
        assert gaps(out).keys() == {"acted"}
    follow_step(out, "acted", said, **{"header=HEADER": f"header={COOKIE}"})
    assert "acted" not in gaps(out)


def test_an_honest_site_behind_a_login_is_complete(serve, out):
    """It has a page 1 that is the list itself, aliases, and links that change by themselves."""
    turn = itertools.count()
    pager = "".join(f'<a href="/?page={n}">{n}</a>' for n in (1, 2, 3))

    def front(_):
        tip = next(turn) % 7
        return (
            page("/home", "/old/1", "/old/2", text="Front")
            + pager
            + f'<a href="/tip/{tip}">Tip</a>'
        )

    site = {"/": front, "/?page=1": redirect("/"), "/home": redirect("/")}
    site |= {f"/old/{n}": redirect("/", 301) for n in (1, 2)}
    site |= {f"/tip/{n}": page(text=f"Tip {n}") for n in range(7)}
    tips = [f"/tip/{n}" for n in range(7)]
    site |= {f"/?page={n}": page(*tips, text=f"PAGE-{n}") for n in (2, 3)}
    crawl(serve(site).url(), out, header=COOKIE)
    assert gaps(out) == {}
    assert sum(b"PAGE-" in data for data in tree(out).values()) == 2


def test_without_a_login_nothing_is_held_back_or_asked_for_twice(serve, out):
    origin = serve({"/": page("/api/1/delete", "/admin/")}, fallback=lambda _: page(text="Docs"))
    crawl(origin.url(), out)
    assert sorted(origin.targets()) == ["/", "/admin/", "/api/1/delete"]


def test_the_signs_on_links_that_a_script_makes_count_and_its_own_data_arrives(serve, out):
    script = """<p id=p></p><script>
    fetch(['/api', 'settings'].join('/')).then(r => r.text()).then(text => p.innerHTML = text +
      [1, 2].map(n => `<a href="/n/${n}">Note</a><a data-method=delete href="/n/${n}/x">x</a>`))
    </script>"""
    site = {"/": script, "/api/settings": Answer("Dark", "text/plain")}
    origin = serve(site | {f"/n/{n}": page(text=f"NOTE-{n}") for n in (1, 2)}, etags=True)
    for render in ("always", "off"):
        crawl(origin.url(), out, header=COOKIE, render=render)
        assert (saved_notes(out), gaps(out)["held-back"]["count"]) == (2, 2)
    assert origin.asked("/api/settings")
    assert not [target for target in origin.targets() if target.endswith("/x")]


def test_after_a_press_only_a_request_that_seems_to_read_goes_out(serve, out):
    buttons = {
        "Więcej": "get('dalej', 2)",
        "Kolejne": "get('wpisy', 2)",
        "Strona": "get('dane?page=2')",
        "Zamów więcej": "get('ksiega', 'a', 7)",
        "Kosz": "get('ksiega', 'b', 7)",
        "👍": "new Image().src = ['', 'ksiega', 'c', 7].join('/')",
        "Ура": "location = ['', 'ksiega', 'd', 7].join('/')",
        "はい": "window.open(['', 'ksiega', 'e', 7].join('/'))",
        "Tak": "p.innerHTML = `<img src=${['', 'ksiega', 'f', 7].join('/')}>`",
    }
    markup = "".join(
        f'<button class=b{"x" * n} onclick="{code}">{label}</button>'
        for n, (label, code) in enumerate(buttons.items())
    )
    script = "<p id=p><script>get = (...to) => fetch(['', ...to].join('/')).then(r => r.text())"
    script += "; get('wpisy', 1)</script>"
    origin = serve(
        {"/": markup + script}, fallback=lambda asked: Answer(asked.target, "text/plain")
    )
    crawl(origin.url(), out, render="always", script_links=False, sitemaps=False)
    assert sorted(origin.targets()) == ["/", "/dalej/2", "/dane?page=2", "/wpisy/1", "/wpisy/2"]
    assert gaps(out)["blocked-request"]["count"] == 6
