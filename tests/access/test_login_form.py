"""Logging in with a form, and with a session that a browser saved."""

import json
import shutil
import subprocess
from urllib.parse import parse_qsl

import pytest
import turbohtml

from sitecopy.crawl.exchange import Reply
from sitecopy.crawl.login_page import LoginPage
from sitecopy.reading import login_form
from sitecopy.store.records import Head
from sitecopy.store.spool import Body
from sitecopy.web.access.credentials import Login
from sitecopy.web.headers import RawHeaders
from tests.commands import ROOT, SITECOPY, crawl, gaps, sitecopy, tree, wait_until
from tests.origin import Answer, page, redirect

URL = "http://club.test/login"
PASSWORD = "p&ss wörd"
FIELDS = "<input name=name><input type=password name=pw>"
NEWSLETTER = "<form method=post action=/subscribe><input type=email name=name></form>"
SIGN_UP = f"<form method=post action=/register>{FIELDS}</form>"


def form(fields=FIELDS, action="/session"):
    return f"<form method=post action='{action}'>{fields}</form>"


def find(markup, *given, charset="utf-8"):
    return login_form.find(turbohtml.parse(markup), URL, charset, given)


def answer(markup):
    headers = RawHeaders([("Content-Type", "text/html; charset=utf-8")])
    return LoginPage(URL, Reply(Head(200, headers, 0), Body.of(markup.encode())))


def test_a_form_is_sent_as_a_browser_would_send_it():
    fields = (
        "<input type=hidden name=t value='a+b/é'><input name=q disabled><input name=site value=x>"
        "<input type=email name=mail><input type=password name=pw><input type=checkbox name=stay>"
        "<select name=realm><option>a<option selected>b</select>"
        "<button type=button name=show>Show</button><button name=go value=1>Go</button>"
        "<input type=submit name=cancel>"
    )
    found = find(f"<base href=/app/>{form(fields, 'in')}", charset="windows-1252")
    assert found.action == "http://club.test/app/in"
    body = found.filled(b"", Login("é@x", "a&b"))
    assert body == b"t=a%2Bb%2F%E9&site=x&mail=%E9%40x&pw=a%26b&realm=b&go=1"
    assert found.filled(b"pw=%2B&t=mine", None) == b"site=x&mail=&realm=b&go=1&pw=%2B&t=mine"


def test_only_the_login_form_is_ever_chosen():
    twice = form(FIELDS + "<input type=password name=again>", "/account")
    others = NEWSLETTER + SIGN_UP + twice + f"<form action=/by-script>{FIELDS}</form>"
    assert find(others, "name", "pw") is None
    assert find(others) is None
    assert login_form.find_first_step(turbohtml.parse(others), URL, "utf-8") is None
    assert find(others + form(), "name", "pw").action == "http://club.test/session"
    assert find(f"<base href=/app/>{form(action='')}").action == URL
    assert find(form("<input name=code>"), "code").action == "http://club.test/session"


@pytest.mark.parametrize(
    ("markup", "is_refusal"),
    [
        (f"<h1>Forum</h1><aside>{form()}</aside>" + "<p>A thread.</p>" * 200, True),
        ("<p>Invalid user name or password.</p>", True),
        ('{"success": false}', True),
        ('{"success": true, "error": null}', False),
        ("<p>Welcome</p>", False),
        (f"{form()}<a href=/logout>Leave</a>", False),
        ("<h1>News</h1><p>What to do about a wrong password.</p>" + "<p>More.</p>" * 100, False),
        (form("<input type=password name=old><input type=password name=new>"), False),
    ],
)
def test_a_refusal_is_told_from_a_welcome(markup, is_refusal):
    assert answer(markup).refuses(find(form())) is is_refusal


class Club:
    """Its token is tied to a cookie, and good for one use. A session lasts for `pages`."""

    def __init__(self, pages=100, after=None):
        self.pages, self.after = pages, after
        self.tokens = self.logins = self.left = 0

    def __call__(self, asked):
        cookies = asked.headers.get("Cookie", "")
        if asked.method == "POST":
            return self._check(asked, cookies)
        if asked.target.startswith("/login"):
            return self._form()
        if asked.target not in ("/", "/a", "/b", "/c"):
            return None
        if f"member={self.logins}" not in cookies or self.left <= 0:
            return redirect("/login")
        self.left -= 1
        return page("/a", "/b", "/c", "/logout", text=f"SECRET of {asked.target}")

    def _form(self, complaint=""):
        self.tokens += 1
        hidden = f"<input type=hidden name=token value=t{self.tokens}>"
        body = f"<title>Sign in</title><p class=error>{complaint}</p>{NEWSLETTER}"
        return Answer(
            body + form(hidden + FIELDS),
            "text/html; charset=utf-8",
            headers={"Set-Cookie": f"csrf=t{self.tokens}; Path=/"},
        )

    def _check(self, asked, cookies):
        sent = dict(parse_qsl(asked.body.decode()))
        if f"csrf={sent.get('token')}" not in cookies or "/login" not in asked.headers["Referer"]:
            return Answer("Bad token", status=403)
        if (sent.get("name"), sent.get("pw")) != ("ann", PASSWORD):
            return self._form(f"No member {sent.get('name')} with that password.")
        self.logins, self.left = self.logins + 1, self.pages + 1
        return self.after or redirect("/", **{"Set-Cookie": f"member={self.logins}; Path=/"})


def secrets_in(out):
    return sum(b"SECRET" in body for body in tree(out).values())


def test_a_token_is_fetched_for_each_login(serve, out):
    club = Club(pages=4)  # the tripwire looks at the first page twice
    site = serve(fallback=club)
    login = {"login_url": site.url("/login"), "user": "ann", "password": PASSWORD}
    done = crawl(site.url(), out, connections=1, **login)
    assert "Logged in" in done.stderr
    assert (secrets_in(out), club.logins, gaps(out)) == (4, 2, {})
    assert not site.asked("/subscribe")


def test_the_fields_may_come_from_a_file_as_an_editor_saves_it(serve, out, tmp_path):
    site, fields = serve(fallback=Club()), tmp_path / "fields.txt"
    fields.write_text("name=ann&pw=p%26ss+wörd \r\n  ", "utf-16")
    crawl(site.url(), out, login_url=site.url("/login"), post_file=fields)
    assert secrets_in(out) == 4
    fields.write_text("\n")
    done = crawl(site.url(), out, code=2, login_url=site.url("/login"), post_file=fields)
    assert "fields.txt is empty" in done.stderr


def test_a_failure_gives_the_sites_words_without_the_secrets(serve, out):
    site = serve(fallback=Club())
    done = crawl(site.url(), out, code=6, login_url=site.url("/login"), post_data="name=ann&pass=x")
    assert 'it says: "No member *** with that password."' in done.stderr
    assert "the form's fields are name, pw" in done.stderr
    assert not site.asked("/")


def test_a_second_factor_is_named(serve, out):
    code = form("<input name=code autocomplete=one-time-code>") + "<a href=/logout>Cancel</a>"
    site = serve(fallback=Club(after=Answer(code)))
    login = {"login_url": site.url("/login"), "user": "ann", "password": PASSWORD}
    assert "second factor" in crawl(site.url(), out, code=6, **login).stderr


def test_a_password_goes_to_no_origin_that_the_user_did_not_name(serve, out):
    other = serve({"/session": "Thanks"}, address="127.0.0.2")
    site = serve({"/login": form(action=other.url("/session"))})
    login = {"login_url": site.url("/login"), "user": "ann", "password": PASSWORD}
    assert f"your password to {other.base}" in crawl(site.url(), out, code=6, **login).stderr
    assert not other.log


def test_the_name_and_the_password_may_be_asked_for_in_turn(serve, out):
    club = Club()
    site = serve(fallback=club)
    site.routes["/signin"] = form("<input name=name>", "/login/name")
    site.routes["/login/name"] = lambda asked: redirect("/login")
    crawl(site.url(), out, login_url=site.url("/signin"), user="ann", password=PASSWORD)
    assert (site.asked("/login/name")[0].body, secrets_in(out)) == (b"name=ann", 4)


def test_a_session_from_the_browser_serves_a_plain_crawl(serve, out, tmp_path):
    def private(asked):
        return page(text="SECRET") if asked.headers["Cookie"] == "s=1" else Answer(status=403)

    person = "<script>localStorage.token = 'abc'; location = '/done'</script>"
    welcome = Answer("<img src=/seen>", headers={"Set-Cookie": "s=1; Path=/; HttpOnly"})
    site = serve({"/sso": person, "/done": welcome, "/": private})
    browser, session = tmp_path / "browser", tmp_path / "session.json"
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))))
    only_loopback = "--host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'"
    browser.write_text(f'#!/bin/sh\nexec {chromium} --headless {only_loopback} "$@"\n')
    browser.chmod(0o755)
    command = [*SITECOPY, "login", site.url("/sso"), "--save", session, "--browser", browser]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE) as process:
        wait_until(lambda: site.asked("/seen") or process.poll() is not None)
        process.communicate(b"\n", timeout=60)
    assert (process.returncode, session.stat().st_mode & 0o777) == (0, 0o600)
    [origin] = json.loads(session.read_text())["origins"]
    assert origin["localStorage"] == [{"name": "token", "value": "abc"}]
    crawl(site.url(), out, storage_state=session)
    assert (secrets_in(out), gaps(out)) == (1, {})


def test_the_place_for_the_session_is_checked_before_the_login(tmp_path):
    done = sitecopy("login", "http://127.0.0.1/", "--save", tmp_path / "no" / "file", code=3)
    assert "no such folder" in done.stderr
