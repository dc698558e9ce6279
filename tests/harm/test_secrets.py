"""Secrets are known by their values, and stay out of all that is handed on. Data stays."""

import gzip
import json
import random
import re
import sqlite3
import string
import urllib.request
import zipfile
from contextlib import closing
from urllib.parse import quote, urljoin

import pytest

from sitecopy.crawl.account_keys import AccountKeys
from sitecopy.reading import token_fields as named
from sitecopy.web import tokens
from sitecopy.web.access.secrets import Secret, Secrets
from sitecopy.web.documents import Link, Role
from sitecopy.web.posts import Post
from tests.archive.tools import serving
from tests.commands import crawl, gaps, rows, sitecopy, tree
from tests.origin import PNG, Answer, page, redirect

SID, CSRF, LINK = "7c1e9b04d2a6f3585be0a4c9", "Xk3Tq9Lm2Zr8Vb1Nc7Yw", "5d92a7f0c3e8146b9e07d2a1"
DATA = ["9f86d081884c7d65", "2c26b46b68ffc68f", "fcde2b2edba56bf4"]
BASE = ("--base-url", "https://new.test/")


def known(value=SID, kind=Secret.SESSION):
    secrets = Secrets()
    secrets.add(value, kind)
    return secrets


@pytest.mark.parametrize(
    ("url", "name"),
    [
        (f"/a?PHPSESSID={SID}&x=1", r"/a\?x=1"),
        (f"/a?x=1&sid={SID}", r"/a\?x=1"),
        (f"/a;jsessionid={SID}?x=1", r"/a\?x=1"),
        (f"/a?s={SID}", r"/a\?s=redacted_\w+"),
        (f"/(S({SID}))/a", r"/\(S\(redacted_\w+\)\)/a"),
        (f"/a?next=%2Fb%3Fsid%3D{SID}", r"/a\?next=%2Fb%3Fsid%3Dredacted_\w+"),
        (f"/talks?session_id={DATA[0]}", rf"/talks\?session_id={DATA[0]}"),
    ],
)
def test_a_url_loses_a_secret_wherever_it_stands(url, name):
    assert re.fullmatch(name, known().hide(f"http://s.test{url}").removeprefix("http://s.test"))


def test_no_spelling_keeps_a_secret_and_different_ones_stay_different():
    chance, marks = random.Random(20), set()
    for alphabet in (string.hexdigits[:16], string.ascii_letters + string.digits + "-_+/") * 150:
        value = "".join(chance.choices(alphabet, k=chance.randrange(32, 65)))
        secrets = known(value)
        for text in (value, quote(value, safe=""), json.dumps(value).replace("/", "\\/")):
            scrubbed = secrets.scrub_text(f"<p title='x%20{text}'>ordinary words</p>")
            assert text not in scrubbed
            assert scrubbed.endswith("'>ordinary words</p>")
        hidden = secrets.hide(url := f"http://s.test/a?v={quote(value, safe='')}")
        assert (secrets.reveal(hidden), secrets.hide(hidden)) == (url, hidden)
        marks.add(hidden)
    assert len(marks) == 300


@pytest.mark.parametrize(
    "cookie",
    ["lang=en-GB", "auth=authenticated", "t=1700000000", "theme=html5video", f"seen={DATA[0]}"],
)
def test_a_cookie_that_is_no_secret_leaves_the_site_s_text_alone(cookie):
    secrets = Secrets()
    secrets.add_cookie(cookie, asked_for=f"http://s.test/item/{DATA[0]}")
    assert not secrets


def test_a_page_gives_away_its_guards_but_not_its_examples_or_its_data():
    markup = f"""<meta name=csrf-token content={CSRF}><input type=hidden name=sesskey value={SID}>
    <body hx-headers='{{&quot;X-CSRF-Token&quot;: &quot;{LINK}&quot;}}' data-nonce="{DATA[0]}">
    <code>csrf_token = "{DATA[1]}"</code>
    <script>csrfHeader = "X-CSRFToken"; map.accessToken = "pk.{DATA[2]}"</script>"""
    found = named.in_page(markup.encode())
    assert {each.value for each in found if each.secret(behind_login=False)} == {CSRF, SID, LINK}


@pytest.mark.parametrize(
    "name", ["form_key", "__VIEWSTATE", "sesskey", "_csrf", "ajax_nonce", "PHPSESSID", "api_key"]
)
def test_each_reader_of_tokens_has_the_same_vocabulary(name):
    sent = Post("http://s.test/", "", f"{name}={SID}&page=2".encode())
    assert sent.without_secrets().body == f"{name}=&page=2".encode()
    assert sent.name == Post("http://s.test/", "", f"page=2&{name}=other".encode()).name
    assert any(hint in name.lower() for hint in tokens.HINTS)
    assert [each.value for each in named.in_code(f'{{"{name}": "{SID}"}}'.encode())] == [SID]


def test_a_post_keeps_the_data_that_is_only_named_like_a_token():
    talks = [Post("http://s.test/", "", f"session_id={n}&key=title".encode()) for n in (12, 13)]
    assert [talk.without_secrets() for talk in talks] == talks
    assert talks[0].name != talks[1].name


def board(asked):
    """Its session is in a cookie and in every link, and pictures need the token."""
    path, _, query = asked.target.partition("?")
    if path == "/door":
        return (
            redirect(f"/?sid={SID}", **{"Set-Cookie": f"b={SID}; HttpOnly"})
            if LINK in query
            else None
        )
    if SID not in asked.headers.get("Cookie", "") or (path != "/" and SID not in query):
        return Answer("No", status=403) if path != "/sitemap.xml" else None
    if path == "/picture":
        return Answer(PNG, "image/png") if CSRF in query else Answer("No", status=403)
    frame = f"""<meta name=csrf-token content={CSRF}><body hx-headers='{{"x-guard": "{CSRF}"}}'>
    <a href="/vote?id=1&h={CSRF}">Up</a><img src="/picture?h={CSRF}&sid={SID}">"""
    if path == "/":
        return frame + page(*(f"/talk?session_id={each}&sid={SID}" for each in DATA), text="Talks")
    talk = re.search(r"session_id=(\w+)", query)[1]
    return (
        frame
        + f'<p data-session-id="{talk}">TALK in session {SID}</p><script>nonce = "{talk}"</script>'
    )


def test_a_login_s_secrets_stay_out_of_all_that_is_handed_on(serve, out, tmp_path):
    origin, site = serve(fallback=board), tmp_path / "site"
    items = tmp_path / "items.jsonl"
    done = sitecopy("copy", origin.url(f"/door?k={LINK}"), "--out", out, "-O", items, "--no-robots")
    assert gaps(out).keys() == {"held-back"}
    refused = sitecopy("publish", out, "--out", site, *BASE, code=2)
    assert "--behind-login" in refused.stderr
    assert not site.exists()
    answer = sitecopy("publish", out, "--out", site, *BASE, "--behind-login", "--json").stdout
    for name in ("a.md", "a.html", "a.zip", "a.warc.gz"):
        sitecopy("export", out, tmp_path / name)
    warc = gzip.decompress((tmp_path / "a.warc.gz").read_bytes())
    with closing(sqlite3.connect(out / ".sitecopy/catalog.sqlite")) as db:
        records = [line for line in db.iterdump() if '"bodies"' not in line]
        heads = db.execute("SELECT headers, request_headers FROM captures").fetchall()
    places = {
        "log": done.output,
        "answers": [answer, items.read_text(), rows(out, "--all")],
        "names": [*tree(out), *zipfile.ZipFile(tmp_path / "a.zip").namelist()],
        "records": [records, heads, re.findall(rb"(?:Target-URI:|GET|Location:) .*", warc)],
        "store": [path.read_bytes() for path in out.glob(".sitecopy/*.[jh]*")],
        "for reading": [(tmp_path / name).read_bytes() for name in ("a.md", "a.html")],
        "published": tree(site),
    }
    for secret in (SID, CSRF, LINK):
        assert [name for name, held in places.items() if secret.lower() in str(held).lower()] == []
    published = b"".join(tree(site).values()).decode(errors="replace")
    for talk in DATA:
        assert f'<p data-session-id="{talk}">TALK' in published
        assert f'nonce = "{talk}"' in published
    assert PNG in tree(site).values()
    assert re.search(
        rb'<a href="talk@session_id=\w+\.html">', tree(out)[f"{origin.directory}/index.html"]
    )
    with (
        serving(out) as base,
        urllib.request.urlopen(f"{base}/talk?session_id={DATA[0]}&sid={SID}") as replayed,
    ):
        assert b"TALK" in replayed.read()
    assert "NEW-LINK" in sitecopy("update", out, code=2).stderr


@pytest.mark.parametrize(
    ("links", "is_key"),
    [
        (["/news.atom?key={0}"], True),
        (["/issues?rss_key={0}", "/wiki?rss_key={0}"], True),
        (["/calendar.ics?u=7&h={0}"], True),
        (["/doc?key={0}", "/doc?key={1}"], False),
        (["/app.js?v={0}", "/style.css?v={0}"], False),
        (["/log?format=rss&rev={2}"], False),
        (["http://maps.test/api.js?key={0}"], False),
    ],
)
def test_an_account_s_key_is_told_from_the_keys_of_data(links, is_key):
    own = f"http://s.test/log?rev={DATA[0]}"
    found = [Link(urljoin(own, url.format(SID, LINK, DATA[0])), Role.PAGE) for url in links]
    assert list(AccountKeys().among(own, found)) == [SID] * is_key


def test_a_private_feed_is_saved_without_its_key(serve, out, tmp_path):
    feed = f"/news.atom?key={LINK}"
    documents = {f"/doc?key={each}": page(f"/doc?key={DATA[0]}", text="Doc") for each in DATA}
    routes = {
        "/": page(feed, *documents),
        feed: Answer("<feed>NEWS</feed>", "application/atom+xml"),
    }
    origin, site = serve(routes | documents), tmp_path / "site"
    done = crawl(origin.url(), out, header=f"Cookie: s={SID}")
    sitecopy("publish", out, "--out", site, *BASE, "--behind-login")
    report = (out / ".sitecopy/report.html").read_text()
    assert LINK not in str([done.output, report, *tree(out), rows(out, "--all"), tree(site)])
    assert b"<feed>NEWS</feed>" in tree(out).values()
    assert set(map(origin.url, documents)) <= rows(out).keys()


def test_a_token_in_a_start_url_is_sent_and_not_kept(serve, out):
    site = {f"/?token={LINK}": page(f"/a?token={LINK}"), f"/a?token={LINK}": page(text="Private")}
    origin = serve(site)
    done = crawl(origin.url(f"/?token={LINK}"), out)
    assert (gaps(out), sum(b"Private" in data for data in tree(out).values())) == ({}, 1)
    assert (
        LINK not in done.output + str([*tree(out)]) + (out / ".sitecopy/options.json").read_text()
    )


def test_a_public_page_with_a_random_id_and_a_cookie_is_no_login(serve, out, tmp_path):
    article = Answer(page(text="Public"), headers={"Set-Cookie": f"visitor={SID}"})
    origin = serve({f"/a/{LINK}": article})
    crawl(origin.url(f"/a/{LINK}"), out)
    sitecopy("publish", out, "--out", tmp_path / "site", *BASE)
    assert f"a/{LINK}/index.html" in tree(tmp_path / "site")


def test_exclude_keeps_out_pages_their_own_files_and_their_words(serve, out, tmp_path):
    site = {
        "/": page("/staff/pay?y=1", "/old", "/news", images=["/logo.png"]),
        "/staff/pay?y=1": page(text="Salaries", images=["/logo.png", "/chart.png"]),
        "/old": redirect("/staff/pay?y=1"),
        "/news": page(text="News"),
    }
    origin = serve(site | {"/logo.png": PNG, "/chart.png": PNG + b"1"})
    crawl(origin.url(), out)
    publish = ("publish", out, "--out", tmp_path / "site", *BASE)
    sitecopy(*publish)
    assert "no URL of the copy" in sitecopy(*publish, "--exclude", "/stuff/", code=2).stderr
    sitecopy(*publish, "--exclude", origin.url("/staff/pay?y=1"))
    files = tree(tmp_path / "site")
    assert {"logo.png", "news/index.html"} <= files.keys()
    assert not [name for name in files if re.match("chart|staff|old", name)]
    everything = b"".join(files.values()).lower()
    assert b"salaries" not in everything
    assert origin.url("/staff").encode() not in everything
