"""The jar and a real Chromium get the same untidy cookies, and must send the same back."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitecopy.config import cookie_files
from sitecopy.web.access.cookies import Cookies
from sitecopy.web.headers import parse_date
from tests.commands import crawl
from tests.origin import Answer, page

DATES = [
    *("Thu, 01 Jan {} 00:00:01 GMT", "Thu, 01-Jan-{} 00:00:01 GMT", "Thu Jan  1 00:00:01 {}"),
    *("Thursday, 1 January {} 0:0:1 UTC", '"Thu, 01 Jan {} 00:00:01 GMT"', "1 jan {} 00:00:01"),
    *("Thu Jan 01 {} 00:00:01 GMT+0100 (CET)", "Thu, 01 Jan {}", "{}-01-01T00:00:01Z"),
    *("Thu, 31 Feb {} 00:00:01 GMT", "Thu, 01 Jan {} 25:00:01 GMT", "Don, 01 Okt {} 00:00:01"),
]
AGES = ("0", "-1", "60", "+0", "0.5", "0s", "", '"0"', "9" * 30, "-" + "9" * 30)
PATHS = ("/", "/a", "/a/", "/a/b", "/A", "a", "", '"/"', "/a/b/set", "/a?x", "/a%20b", "/ ")
DOMAINS = (
    *("site.test", ".site.test", "SITE.Test", "www.site.test", ".www.site.test", "test", ".test"),
    *("ite.test", "other.test", "x.www.site.test", "site.test:80", '"site.test"', ""),
    *("site.test.", "co.uk", "shop.co.uk", "127.0.0.1", "0.0.1", "localhost", ".localhost"),
)
UNTIDY = [
    *('json={"a": [1, 2], "b": "c=d"}', 'quoted="a b"', 'open="a; b"', "list=a,b, c=d", "empty="),
    *("  padded  =  a b  ; Path = / ", "a[b][0]=1", "two words=1", "a:b@c/d=1", "$Version=1"),
    *("path=1", "expires=1", "secure=1", "domain=1", "Case=1", "case=2", "pad=YQ==", "back=a\\b"),
    *("utf8=caf\xc3\xa9", "nameless", "", "=", "; x=1", "=a=b", "semi=1;;; ;", "tab=a\tb"),
    *('v1="1"; Version=1; Comment="x"; Port="9"', "v2=1; Version=2; Discard", "odd=1; =; a=b=c"),
    *("long=" + "x" * 4092, "longer=" + "x" * 4091, "far=1; Path=/" + "x" * 1024),
    *("again=1", "between=1", "again=2", "same=1", "later=1", "same=1"),
    *("both=host", "both=wide; Domain=site.test", "both=top; Path=/"),
    *("gone=1", "gone=deleted; expires=Thu, 01-Jan-70 00:00:01 GMT", "kept=1; Expires=0"),
    *("stays=1", "stays=; Path=/; Max-Age=0", "minus=1; Expires=-1", "last=1; Path=/x; Path=/"),
    *("age=1; Max-Age=60; Expires=1 Jan 1999 0:0:0", "aged=1; Max-Age=0; Expires=1 Jan 2099 0:0:0"),
    *("s=1; Secure", "s2=1; secure=false", "h=1; HTTPONLY", "lax=1; SameSite=odd"),
    *("none=1; SameSite=None", "none2=1; SameSite=None; Secure", "__Secure-a=1", "__host-b=1"),
    *("__Secure-c=1; Secure", "__Host-d=1; Secure; Path=/", "__Host-e=1; Secure; Path=/a"),
    *(f"past{n}=1; Expires={date.format(1999)}" for n, date in enumerate(DATES)),
    *(f"future{n}=1; expires={date.format(2099)}" for n, date in enumerate(DATES)),
    *(f"age{n}=1; Max-Age={age}" for n, age in enumerate(AGES)),
    *(f"path{n}=1; Path={path}" for n, path in enumerate(PATHS)),
    *(f"domain{n}=1; Path=/; Domain={domain}" for n, domain in enumerate(DOMAINS)),
]


@pytest.mark.parametrize(
    ("host", "others"),
    [
        ("www.site.test", ["site.test", "x.www.site.test", "other.test"]),
        ("shop.co.uk", ["www.shop.co.uk", "other.co.uk"]),
        ("127.0.0.1", []),
        ("localhost", ["a.localhost"]),
    ],
)
def test_untidy_cookies(serve, chromium, host, others):
    """A loopback proxy plays every host."""
    setter = f"http://{host}/a/b/set?c/d"
    answer = Answer("set", headers=[("Set-Cookie", cookie) for cookie in UNTIDY])
    proxy = serve({setter: answer}, fallback="page")
    jar = Cookies()
    jar.take(setter, UNTIDY)
    paths = ("/", "/a", "/a/b", "/a/b/c", "/a/bc", "/a%20b/") if "site" in host else ("/a/b/",)
    asked = [f"http://{host}{path}" for path in paths] + [f"http://{o}/a/b/" for o in others]
    with chromium.new_context(proxy={"server": proxy.base, "bypass": "<-loopback>"}) as context:
        tab = context.new_page()
        for url in (setter, *asked):
            tab.goto(url, wait_until="commit")
    assert jar.header_for(setter).count("; ") > 50
    for url in asked:
        by_chromium = proxy.asked(url)[0].headers.get("Cookie", "")
        assert jar.header_for(url).split("; ") == by_chromium.split("; "), url


def test_cookies_go_back_byte_for_byte_and_expire_by_the_servers_clock(serve, out, monkeypatch):
    monkeypatch.setattr(
        "tests.origin._Handler.date_time_string", lambda _: "Sat, 01 Jan 2000 00:00:00 GMT"
    )
    cookies = ["name=Andr\xe9", 'a b={"c": 1}; Expires=Sat, 01 Jan 2000 01:00:00 GMT']
    start = Answer(page("/next"), headers=[("Set-Cookie", cookie) for cookie in cookies])
    site = serve({"/": start, "/next": page()})
    saved = out.parent / "cookies.txt"
    crawl(site.url(), out, save_cookies=saved, keep_session_cookies=False)
    assert site.asked("/next")[0].headers["Cookie"] == 'name=Andr\xe9; a b={"c": 1}'
    cookie_files.load(jar := Cookies(), str(saved))
    assert jar.header_for(site.url()) == 'a b={"c": 1}'


def test_as_in_wget_a_cookie_needs_no_secure_flag_and_loopback_is_not_secure():
    jar, url = Cookies(), "http://localhost/"
    jar.take(url, ["a=1; SameSite=None", "__Host-b=1", "c=1; Secure"], as_browser=False)
    assert jar.header_for(url, as_browser=False) == "a=1; __Host-b=1"


def test_a_site_cannot_fill_the_jar_and_a_renewed_cookie_stays():
    jar = Cookies()
    for number in range(500):
        jar.take("http://a.test/", ["session=1", f"seen{number}=1"])
    sent = jar.header_for("http://a.test/").split("; ")
    assert (len(sent), sent[0], sent[-1]) == (180, "session=1", "seen499=1")


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(UNTIDY) | st.text("=;. \t\n09:-/\xb2", max_size=6)).map("".join))
def test_no_header_breaks_the_jar_or_reaches_another_site(header):
    jar = Cookies()
    jar.take("https://www.site.test/", [header], parse_date(time.ctime()))
    assert "\n" not in jar.header_for("https://www.site.test/")
    assert not jar.header_for("https://other.test/")
