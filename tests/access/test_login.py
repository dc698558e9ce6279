"""A login that lapses, and credentials that do nothing."""

import pytest

from tests.commands import crawl, gaps, headline, tree
from tests.origin import Answer, page, redirect

PAGES = [f"/p{number}" for number in range(30)]
FORM = "<title>Sign in</title><form method=post><input name=u><input type=password name=p></form>"
WALLS = {
    "redirect": lambda asked: redirect(f"/login?next={asked.target}"),
    "redirect-to-a-plain-address": lambda asked: redirect("/gate"),
    "form": lambda asked: FORM,
    "single-sign-on": lambda asked: "<title>Session expired | Club</title><a href=/login>Go</a>",
    "form-with-403": lambda asked: Answer(FORM, status=403),
}


class Club:
    """The first session is good for ten pages, and each later one for `later`."""

    def __init__(self, wall, later=100):
        self.wall, self.later = wall, later
        self.logins, self.left = 0, {"s=0": 10}

    def __call__(self, asked):
        if asked.method == "POST":
            self.logins += 1
            self.left[f"s={self.logins}"] = 10 if self.logins == 1 else self.later
            return Answer("Welcome", headers={"Set-Cookie": f"s={self.logins}; Path=/"})
        if asked.target.startswith(("/login", "/gate")):
            return FORM
        if asked.target not in ("/", *PAGES):
            return None
        session = asked.headers.get("Cookie")
        if self.left.get(session, 0) <= 0:
            return self.wall(asked)
        self.left[session] -= 1
        return page(*PAGES, text=f"SECRET of {asked.target}")


def count(out, words):
    return sum(words in body for body in tree(out).values())


def cookie_file(tmp_path, host="127.0.0.1", expires=0):
    path = tmp_path / "cookies.txt"
    path.write_text(f"{host}\tFALSE\t/\tFALSE\t{expires}\ts\t0\n")
    return path


@pytest.mark.parametrize("wall", WALLS)
def test_it_logs_in_again_once_and_goes_on(serve, out, wall):
    club = Club(WALLS[wall])
    origin = serve(fallback=club)
    crawl(origin.url(), out, login_url=origin.url("/session"), post_data="u=me&p=pw")
    assert (count(out, b"SECRET"), count(out, b"password"), club.logins) == (31, 0, 2)
    assert headline(out) == "Complete"


def test_a_login_that_does_not_help_is_not_tried_for_each_page(serve, out):
    club = Club(WALLS["redirect"], later=0)
    origin = serve(fallback=club)
    crawl(origin.url(), out, code=6, login_url=origin.url("/login"), post_data="u=me&p=pw")
    assert club.logins == 2
    assert count(out, b"SECRET") + gaps(out)["login-wall"]["count"] == 31


@pytest.mark.parametrize(
    "wall", ["redirect", "redirect-to-a-plain-address", "form", "single-sign-on"]
)
def test_with_only_cookies_no_form_is_saved_as_a_page(serve, out, tmp_path, wall):
    origin = serve(fallback=Club(WALLS[wall]))
    crawl(origin.url(), out, code=6, load_cookies=cookie_file(tmp_path), connections=1)
    assert (count(out, b"SECRET"), count(out, b"password")) == (8, 0)  # and two for the tripwire
    assert {kind: gap["count"] for kind, gap in gaps(out).items()} == {"login-wall": 23}


def test_pages_that_honestly_ask_for_a_password_are_saved(serve, out, tmp_path):
    field = "<form><input type=password></form>"
    routes = {
        "/login": FORM,
        "/settings": f"<title>Settings</title>{field}{field}",
        "/close": f"<title>Close the account</title>{field}<a href=/logout>Leave</a>",
        "/forum": f"<title>Forum</title><aside>{field}</aside>" + "<p>A long thread.</p>" * 20,
        "/help": "<title>Signing in | Help</title>Use <a href=/login>the form</a>.",
        "/howto": "<title>A login form in HTML</title>" + "<p>Step by step.</p>" * 200 + field,
    }
    origin = serve(routes | {"/": page(*routes, "/signin"), "/signin": redirect("/login")})
    crawl(origin.url(), out, load_cookies=cookie_file(tmp_path), follow_actions="/settings")
    assert (count(out, b"<input type=password"), gaps(out)) == (5, {})


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (lambda *_: {"user": "me", "password": "pw"}, "the site never asked"),
        (lambda _, folder: {"load_cookies": cookie_file(folder, "other.test")}, "load_cookies"),
        (lambda origin, _: {"login_url": origin.url("/a"), "post_data": "p=pw"}, "set no cookie"),
    ],
    ids=["password", "cookies", "form"],
)
def test_credentials_that_had_no_effect_are_a_gap(serve, out, tmp_path, options, words):
    origin = serve({"/": page("/a"), "/a": page(text="Public")})
    said = crawl(origin.url(), out, **options(origin, tmp_path)).stdout
    assert list(gaps(out)) == ["unused-credentials"]
    assert words in said


def test_credentials_that_a_redirect_left_behind_are_a_gap(serve, out):
    other = serve({"/": page("/a"), "/a": page(text="Public")}, address="127.0.0.2")
    origin = serve({"/": redirect(other.url())})
    crawl(origin.url(), out, header="Authorization: Bearer x")
    assert "start there" in gaps(out)["unused-credentials"]["examples"][0]["evidence"]
    crawl(other.url(), out, header="Authorization: Bearer x")
    assert gaps(out) == {}
