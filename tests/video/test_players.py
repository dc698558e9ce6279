"""Which addresses are players, and what takes their place in a page."""

from types import SimpleNamespace

import pytest

from sitecopy.config.options import Options
from sitecopy.crawl.opening import check_options
from sitecopy.errors import SitecopyError
from sitecopy.links.find import find_links
from sitecopy.present import films
from sitecopy.site.page import SavedPage
from sitecopy.web.headers import RawHeaders
from sitecopy.web.video_hosts import FilmFile, file_at, player_at

TUBE = "https://www.youtube.com/embed/aB3_-aB3_-a"
PEER = "https://tube.example/videos/embed/9c9de5e8-0a1e-484a-b099-e80766180a6d"
SPELLINGS = {
    TUBE: [
        "http://youtube.com/v/aB3_-aB3_-a&hl=en_US&fs=1",
        "https://www.youtube-nocookie.com/embed/aB3_-aB3_-a?rel=0&list=PL1",
    ],
    "https://player.vimeo.com/video/12": [
        "https://player.vimeo.com/video/12?h=ab&badge=0",
        "http://vimeo.com/moogaloop.swf?server=vimeo.com&clip_id=12&x=1",
    ],
    "https://www.dailymotion.com/embed/video/x7a": [
        "http://www.dailymotion.com/swf/video/x7a_a-title?x=1",
        "https://geo.dailymotion.com/player/xab.html?playlist=x1&video=x7a",
    ],
    PEER: [f"{PEER}?title=0", "https://tube.example/videos/embed/kkGMgK9ZtnKfYAgnEtQxbv"],
}


@pytest.mark.parametrize("plain", SPELLINGS)
def test_a_players_spellings_have_one_address(plain):
    assert {player_at(url).url for url in (plain, *SPELLINGS[plain])} == {plain}
    film = FilmFile(plain, "film.mp4")
    assert (file_at(film.url), player_at(film.url)) == (film, None)


@pytest.mark.parametrize(
    "url",
    [
        "https://www.youtube.com/watch?v=aB3_-aB3_-a",
        "https://www.youtube.com/iframe_api",
        "https://notyoutube.com/embed/aB3_-aB3_-a",
        "https://youtube.com.example/embed/aB3_-aB3_-a",
        f"https://example.org/go?to={PEER}",
        "https://example.org/videos/embed/help",
        "https://example.org/videos/embed/howtoembedyourownmovie",
        "https://example.org/video/12",
    ],
)
def test_other_addresses_are_no_players(url):
    assert player_at(url) is None


def test_only_a_films_key_is_passed_on_and_a_playlist_is_no_film():
    vimeo = "https://player.vimeo.com/video/12"
    assert player_at(f"{vimeo}?x=--exec&h=ab").address == f"{vimeo}?h=ab"
    assert player_at("https://www.youtube.com/embed/videoseries?list=PL1").is_list
    assert file_at(f"{TUBE}?sitecopy-video=film.mp4/../x") is None


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        (f'<iframe src="{TUBE}#t=1">No <b>frames</b></iframe>.', "VIDEO."),
        (f'<IFRAME src=about:blank data-lazy-src="{TUBE}"></IFRAME>.', "VIDEO."),
        (f'<object><object data="{TUBE}"></object><p>Get Flash</object>.', "VIDEO."),
        (f'<object data="{TUBE}"><p>never closed', "VIDEO<p>never closed"),
        (f'<embed src="{TUBE}"></embed><embed src="{TUBE}">', "VIDEOVIDEO"),
        (f"<embed src={TUBE}><!-- <embed src={TUBE}> -->", f"VIDEO<!-- <embed src={TUBE}> -->"),
        (f'<embed src="{TUBE}"><embed src="{PEER}">', f'VIDEO<embed src="{PEER}">'),
    ],
)  # fmt: skip
def test_a_video_takes_the_whole_elements_place(markup, shown):
    film, body, url = FilmFile(TUBE, "film.mp4"), markup.encode(), "https://example.org/"
    content, head = SimpleNamespace(media_type="text/html"), SimpleNamespace(headers=RawHeaders())
    capture = SimpleNamespace(url=url, content=content, head=head)
    page = SavedPage(capture, body, find_links(body, url, "text/html"))
    held = {TUBE: films.player_page("", [film]).encode(), film.url: b"film"}
    made = films.with_films(page, held.get, held.get).body.decode()
    video = made[made.index("<video") : made.index("</video>") + len("</video>")]
    assert film.url in video
    assert made.replace(video, "VIDEO") == shown


def test_a_missing_program_is_an_error_before_the_crawl(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    with pytest.raises(SitecopyError, match=r"needs the program yt-dlp.*sitecopy\[video\]"):
        check_options(Options(video="embedded"))
