"""What each request accepts, and updates from servers that change a compressed answer's ETag."""

import gzip
import tempfile
from pathlib import Path
from urllib.request import Request, urlopen

import pytest

from sitecopy.web.etags import ETags
from tests.commands import crawl, crawl_command, run, sitecopy
from tests.origin import PNG, Answer, page, redirect
from tests.publish import hosts

START = """<!doctype html><link rel=stylesheet href=/css?family=x><link rel=stylesheet href=/a.css>
<link rel=icon href=/icon.png><script src=/code></script><img src=/picture><img src=/moved>
<a href=/both.png><img src=/both.png></a><iframe src=/frame></iframe><video src=/a.webm></video>
<p>text<script>fetch("/api/items")</script>"""
STYLE = "@font-face{font-family: f; src: url(/f.woff2)} p{font: 9px f; background: url(b.gif)}"


def test_requests_accept_what_chromium_accepts(serve, out, chromium):
    site = serve(
        {"/": START, "/a.css": STYLE, "/moved": redirect("/target"), "/frame": page()},
        fallback=Answer(PNG, "image/png"),
    )
    crawl(site.url(), out, render="off")
    ours = {asked.target: asked.headers for asked in site.log}
    site.log.clear()
    with chromium.new_context() as context:
        context.new_page().goto(site.url(), wait_until="networkidle")
    theirs = {asked.target: asked.headers for asked in site.log}
    assert len(theirs) >= 13
    for target, headers in theirs.items():
        accepted = headers["Accept"].replace("image/jxl,", "")
        if accepted.startswith("text/html"):
            assert ours[target]["Accept"].split(",")[:3] == accepted.split(",")[:3], target
        else:
            assert ours[target]["Accept"] == accepted, target
        assert ("gzip" in ours[target]["Accept-Encoding"]) == ("gzip" in headers["Accept-Encoding"])


@pytest.mark.parametrize(
    ("command", "accepted"),
    [(["copy", "--header", "accept: a/b", "--out"], "a/b"), (["wget", "-p", "-P"], "*/*")],
)
def test_the_users_accept_wins_and_wget_takes_anything(serve, out, command, accepted):
    site = serve({"/": page(images=["i.png"]), "/i.png": PNG})
    sitecopy(*command, out, site.url())
    assert site.targets() == ["/", "/i.png"]
    assert {tuple(asked.headers.get_all("Accept")) for asked in site.log} == {(accepted,)}


def test_another_default_header_brings_no_accept_with_it(serve, out):
    site = serve({"/": page(images=["i.png"]), "/i.png": PNG})
    setting = 'DEFAULT_REQUEST_HEADERS={"Accept-Language": "de"}'
    run([*crawl_command(site.url(), out), "-s", setting])
    (asked,) = site.asked("/i.png")
    assert asked.headers["Accept"].startswith("image/") and asked.headers["Accept-Language"] == "de"


@pytest.fixture
def apache():
    """Its origin, and the directory that it serves."""
    with tempfile.TemporaryDirectory() as work:
        Path(work, "www").mkdir()
        with hosts.running("apache2", work) as origin:
            yield origin, Path(work, "www")


def test_an_update_from_apache_fetches_only_what_has_changed(apache, out):
    origin, root = apache
    (root / ".htaccess").write_text(
        "AddOutputFilter DEFLATE html\nAddOutputFilter BROTLI_COMPRESS txt\n"
    )
    names = ["same.html", "same.txt", "other.html", "other.txt"]
    (root / "index.html").write_text(page(*names))
    for name in names:
        (root / name).write_text(f"{name} " * 99)
    for name, suffix in (("same.html", '-gzip"'), ("same.txt", '-br"')):
        asked = Request(f"{origin}/{name}", headers={"Accept-Encoding": "gzip, br"})
        with urlopen(asked) as answer:
            assert answer.headers["ETag"].endswith(suffix)
    crawl(origin, out)
    for name in names[2:]:
        (root / name).write_text(f"changed {name} " * 77)
    (log := root.parent / "access").write_text("")
    crawl(origin, out)
    answers = dict(line.split() for line in log.read_text().splitlines())
    assert [answers[f"/{name}"] for name in names] == ["304", "304", "200", "200"]
    assert [
        name for name in names if "changed" in next(out.glob(f"127*/{name}")).read_text()
    ] == names[2:]


def test_a_server_that_compares_the_whole_header_gets_its_own_tag_back(serve, out):
    def answer(asked):
        if asked.headers["If-None-Match"] == '"v1-gzip"':
            return Answer(status=304)
        body = gzip.compress(page("/a", text=asked.target).encode())
        return Answer(body, headers={"ETag": '"v1-gzip"', "Content-Encoding": "gzip"})

    site = serve({"/": answer, "/a": answer})
    for _ in range(2):
        crawl(site.url(), out)
    assert [asked.status for asked in site.asked("/a")] == [200, 304]


def test_a_tag_that_only_ends_like_a_coding_is_left_alone():
    assert ETags().if_none_match("http://a.test", '"pt-br"', was_compressed=False) == '"pt-br"'
