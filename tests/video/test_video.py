"""Hosted films, which the real yt-dlp fetches from loopback with its generic extractor."""

import json
import re
import signal
import subprocess
import zipfile
from contextlib import ExitStack, closing
from mimetypes import guess_type
from types import SimpleNamespace
from urllib.parse import unquote

import pytest

from tests.commands import (
    ROOT,
    SITECOPY,
    follow_step,
    gaps,
    headline,
    sitecopy,
    start_crawl,
    wait_until,
)
from tests.origin import PNG, Answer, Origin, page

FILM = (ROOT / "tests/fixtures/film.webm").read_bytes()
UUID = "9c9de5e8-0a1e-484a-b099-e80766180a6d"
PLAYER = """<!DOCTYPE html><title>A &lt;film&gt;</title><script src="/player.js"></script>
<video poster="/poster.png"><source src="/{0}.webm" type="video/webm">
<track kind="subtitles" srclang="en" src="/en.vtt">
<track kind="subtitles" srclang="de" src="/de.srt">
</video>"""
HOST = {
    "/video/1": PLAYER.format("one"),
    f"/videos/embed/{UUID}": PLAYER.format("two"),
    "/one.webm": Answer(FILM, "video/webm"),
    "/two.webm": Answer(FILM + b"\0", "video/webm"),
    "/poster.png": PNG,
    "/en.vtt": "WEBVTT\n\n00:00.000 --> 00:09.000\nHello\n",
    "/de.srt": "1\n00:00:00,000 --> 00:00:09,000\nHallo\n",
}
RESOLVE = ("--resolve", "player.vimeo.com=127.0.0.1")
BOX = "<style>p { position: relative; height: 0; padding-top: 50%; overflow: hidden }"
BOX += "p iframe { position: absolute; top: 0 }</style>"
PLAYS = """async () => {
  const video = document.querySelector("video");
  video.muted = true;
  await video.play();
  const cues = [...video.querySelectorAll("track")].map((element) => new Promise((done) => {
    element.onload = element.onerror = () => done(element.track.cues?.[0]?.text);
    element.track.mode = "hidden";
  }));
  return [video.videoWidth, !!video.poster, ...(await Promise.all(cues)).sort()];
}"""
PLAYED = [32, True, "Hallo", "Hello"]


def played(chromium, url):
    """What the page's video shows, which may be in its frame."""
    with closing(chromium.new_page()) as tab:
        tab.goto(url)
        wait_until(lambda: any(each.locator("video").count() for each in tab.frames), 20)
        return tab.frames[-1].evaluate(PLAYS)


def frame(host, number=1):
    return f'<iframe src="http://player.vimeo.com:{host.port}/video/{number}?loop=1"></iframe>'


@pytest.fixture(scope="module")
def copied(tmp_path_factory):
    """Copied with the defaults, and then again by the line that this printed."""
    out = tmp_path_factory.mktemp("video") / "copy"
    with ExitStack() as stack:
        host = stack.enter_context(closing(Origin(HOST)))
        vimeo, tube = f"//player.vimeo.com:{host.port}", host.url("/videos/embed/")
        old = f"{vimeo}/moogaloop.swf?clip_id=1"
        lazy = f'<iframe class="lazyload" data-src="{vimeo}/video/1"></iframe>'
        adds = f"Object.assign(document.createElement('iframe'), {{src: '{tube}' + '{UUID}'}})"
        routes = {
            "/": page("old", "lazy", "built", text=frame(host)) + BOX,
            "/old": f'<object><param name=movie value="{old}"><embed src="{old}"></object>After',
            "/lazy": f"{lazy}<noscript>{frame(host)}</noscript>",
            "/built": f"<body>Below is a film.<script>document.body.append({adds})</script>",
        }
        site = stack.enter_context(closing(Origin(routes, address="127.0.0.2")))
        flags = ("--render", "always", "--header", "Cookie: s=1", *RESOLVE)
        said = sitecopy("copy", site.url(), "--out", out, *flags).stdout
        before = SimpleNamespace(gaps=gaps(out), asked=list(host.log))
        follow_step(out, "video", said, code=0, HEADER="Cookie: s=1")
        yield SimpleNamespace(out=out, host=host, site=site, before=before)


def test_by_default_a_player_is_a_gap_and_is_not_fetched(copied):
    assert copied.before.gaps["video"]["count"] == 2
    assert copied.before.asked == []


def test_each_film_is_fetched_once_with_nothing_of_the_player_or_the_login(copied):
    flags = ("--header", "Cookie: s=1", "--render", "off", *RESOLVE)
    sitecopy("update", copied.out, "--video", "off", *flags)
    assert "video" not in gaps(copied.out)
    targets = [asked.target for asked in copied.host.log]
    assert targets.count("/one.webm") == targets.count("/two.webm") == 1
    assert set(targets) == set(HOST)
    assert not any(asked.headers.get("Cookie") for asked in copied.host.log)
    assert not list((copied.out / ".sitecopy/video").iterdir())


@pytest.mark.parametrize("name", ["index", "old", "lazy"])
def test_the_film_plays_from_disk_in_the_players_place(copied, chromium, name):
    with closing(chromium.new_page()) as tab:
        tab.goto((copied.out / copied.site.directory / f"{name}.html").as_uri())
        assert tab.evaluate(PLAYS) == PLAYED
        assert tab.locator("video, iframe, object, embed").count() == 1
        top = "document.elementFromPoint(20, 20).localName"
        assert tab.evaluate(top) == "video"


def test_a_frame_that_a_script_adds_shows_the_film(copied, chromium):
    assert played(chromium, (copied.out / copied.site.directory / "built.html").as_uri()) == PLAYED


def test_the_film_plays_in_the_replay_and_in_one_file(copied, chromium, tmp_path):
    sitecopy("export", copied.out, tmp_path / "one.html")
    command = [*SITECOPY, "serve", copied.out, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            served = re.search(r"http://\S+/", server.stdout.readline())[0]
            for url in (served, f"{served}built", (tmp_path / "one.html").as_uri()):
                assert played(chromium, url) == PLAYED
        finally:
            server.terminate()


def test_the_films_play_in_the_published_site(copied, chromium, serve, tmp_path):
    def file(asked):
        path = tmp_path / unquote(asked.target[1:].partition("?")[0])
        path = path / "index.html" if path.is_dir() else path
        return Answer(path.read_bytes(), guess_type(path)[0]) if path.is_file() else None

    base = serve(fallback=file).url()
    sitecopy("publish", copied.out, "--out", tmp_path, "--base-url", base, "--behind-login")
    for name in ("", "built"):
        assert played(chromium, base + name) == PLAYED


def test_the_other_outputs_have_the_film(copied, tmp_path):
    out = copied.out
    for name in ("a.warc", "a.zip", "a.md"):
        sitecopy("export", out, tmp_path / name)
    markdown = (tmp_path / "a.md").read_text()
    assert FILM in (tmp_path / "a.warc").read_bytes()
    sitecopy("import", tmp_path / "a.warc", "--out", tmp_path / "again")
    assert "not-archived" not in gaps(tmp_path / "again")
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        assert FILM in map(archive.read, archive.namelist())
    assert f"\n<http://player.vimeo.com:{copied.host.port}/video/1>\n\n[link]" in markdown


def test_the_film_survives_prune_merge_and_rebuild(copied, tmp_path):
    merged = tmp_path / "merged"
    sitecopy("merge", merged, copied.out)
    sitecopy("prune", merged, "--keep", 1)
    sitecopy("rebuild", merged)
    sitecopy("verify", merged)
    index = merged / copied.site.directory / "index.html"
    source = re.search(r'<video[^>]* src="([^"]+)', index.read_text())[1]
    assert (index.parent / unquote(source)).read_bytes() == FILM


def test_what_fails_is_a_gap_and_only_that_is_fetched_again(serve, out):
    large = {"/video/3": PLAYER.format("large"), "/large.webm": FILM + bytes(50_000)}
    host = serve(HOST | large | {"/en.vtt": None})
    site = serve({"/": page(text="".join(frame(host, number) for number in (1, 2, 3)))})
    flags = ("--video", "embedded", "--max-file-size", "20k", "--tries", 1, *RESOLVE)
    sitecopy("copy", site.url(), "--out", out, *flags, code=8)
    listed = json.loads(sitecopy("list", out, "--gap", "all", "--json").stdout)
    found = {gap["url"].rpartition("/")[2]: gap["kind"] for gap in listed}
    assert found.items() >= {"1?sitecopy-video=subtitles.en.vtt": "video", "2": "video"}.items()
    assert found["3"] == "too-large"
    assert headline(out).startswith("Not complete")

    host.routes["/en.vtt"] = HOST["/en.vtt"]
    sitecopy("update", out, "--reject-regex", "/video/[23]")
    assert headline(out).startswith("Complete")
    assert len(host.asked("/one.webm")) == 1
    assert (out / site.directory / "index.html").read_text().count("<track") == 2


def test_a_stopped_download_goes_on_where_it_was(serve, out):
    whole = FILM + bytes(300_000)

    def film(asked):
        if start := int(re.sub(r"\D", "", asked.headers.get("Range", "0"))):
            span = f"bytes {start}-{len(whole) - 1}/{len(whole)}"
            return Answer(whole[start:], "video/webm", 206, {"Content-Range": span})

        def stalling():
            yield whole[:200_000]
            host.closing.wait(60)

        return Answer(stalling(), "video/webm", headers={"Content-Length": str(len(whole))})

    host = serve(HOST | {"/one.webm": film})
    site = serve({"/": page(text=frame(host))})
    with start_crawl(site.url(), out, video="embedded", resolve=RESOLVE[1]) as crawl:
        wait_until(lambda: any(x.stat().st_size for x in out.glob(".sitecopy/video/*/film.*")))
        crawl.send_signal(signal.SIGINT)
    sitecopy("update", out)
    assert [asked.status for asked in host.asked("/one.webm")] == [200, 206]
    assert [file.read_bytes() for file in out.glob("player*/**/*.webm")] == [whole]


def test_wget_fetches_a_player_as_any_frame(serve, tmp_path):
    site = serve(HOST | {"/": f'<iframe src="/videos/embed/{UUID}"></iframe>'})
    sitecopy("wget", "-p", site.url(), cwd=tmp_path, code=None)
    assert site.asked("/player.js")
