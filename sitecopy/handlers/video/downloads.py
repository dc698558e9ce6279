"""The files that yt-dlp has fetched for a film, until the store has them all."""

from __future__ import annotations

import hashlib
import re
import shutil
from pathlib import Path

from sitecopy.errors import Exit, FetchError
from sitecopy.handlers.video.ytdlp import FilmFacts
from sitecopy.present import films
from sitecopy.util import atomic
from sitecopy.web import limits, media
from sitecopy.web.video_hosts import FILM, POSTER, SUBTITLES, FilmFile

_FINISHED_FILM = re.compile(rf"{FILM}\.(?!part$|ytdl$)\w+", re.ASCII)
_SRT_TIME = re.compile(rb"(\d:\d\d),(\d{3})(?=.*-->|\s*$)", re.MULTILINE)
_PAGE = "page.html"
_TRANSPORT_STREAM = ".ts"
_PACKET = 188
"""Of an MPEG transport stream. Each begins with "G"."""


class FilmDownload:
    """One film's directory. It outlives a stop or a kill, so that nothing is fetched again."""

    def __init__(self, directory: Path, player: str) -> None:
        self.player = player
        self.place = directory / hashlib.sha256(player.encode()).hexdigest()[:32]
        self._page = self.place / _PAGE

    def file(self, url: str) -> Path | None:
        """The finished file for the player's own URL, or for one that its page links to."""
        if not self._page.is_file():
            return None
        if url == self.player:
            return self._page
        name = url.rpartition("=")[2]
        if name.startswith(SUBTITLES):
            return path if (path := self.place / name).is_file() else None
        return self.film() if name.startswith(FILM) else next(iter(self._posters()), None)

    def urls(self) -> list[str]:
        """Those for which it has a file."""
        page = self._page.read_bytes() if self._page.is_file() else b""
        linked = (file.url for file in films.files_in(page))
        return [url for url in (self.player, *linked) if self.file(url)]

    def film(self) -> Path | None:
        return next((x for x in self.place.iterdir() if _FINISHED_FILM.fullmatch(x.name)), None)

    def begin(self) -> None:
        self.place.mkdir(parents=True, exist_ok=True)
        self._page.unlink(missing_ok=True)

    def finish(self, facts: FilmFacts) -> None:
        """Write the page. It links to all that the host has, so that what is lacking is a gap."""
        film = self.film()
        names = [_with_true_name(film).name if film else f"{FILM}.{facts.extension}"]
        if facts.has_poster or self._posters():
            names.append(next((each.name for each in self._posters()), f"{POSTER}.jpg"))
        names += map(self._subtitles, facts.languages)
        files = [FilmFile(self.player, name) for name in dict.fromkeys(names)]
        atomic.write(self._page, films.player_page(facts.title, files).encode())

    def discard(self) -> None:
        shutil.rmtree(self.place, ignore_errors=True)

    def _posters(self) -> list[Path]:
        return sorted(x for x in self.place.glob(f"{POSTER}.*") if x.suffix[1:].isalnum())

    def _subtitles(self, language: str) -> str:
        """Their name. Browsers read only WebVTT, from which SubRip differs by a comma."""
        name = f"{SUBTITLES}.{re.sub(r'[^A-Za-z0-9-]', '_', language)[:40] or 'und'}.vtt"
        held = {each.name: each for each in self.place.iterdir()}
        if vtt := held.get(f"{SUBTITLES}.{language}.vtt"):
            vtt.replace(self.place / name)
        elif (srt := held.get(f"{SUBTITLES}.{language}.srt")) and _is_small(srt):
            cues = _SRT_TIME.sub(rb"\1.\2", srt.read_bytes().removeprefix(b"\xef\xbb\xbf"))
            atomic.write(self.place / name, b"WEBVTT\n\n" + cues)
        return name


def media_type(file: Path) -> str:
    if file.suffix == _TRANSPORT_STREAM:
        return "video/mp2t"
    kind = media.from_name(file.name)
    return f"{kind}; charset=utf-8" if file.suffix in (".html", ".vtt") else kind


def _is_small(file: Path) -> bool:
    return file.stat().st_size <= limits.DOCUMENT_SIZE


def _with_true_name(film: Path) -> Path:
    """Without ffmpeg, a stream's joined pieces are called MP4 whatever they are."""
    with film.open("rb") as file:
        start = file.read(2 * _PACKET + 1)
    if start.lstrip()[:1] in b"<{":
        film.unlink()
        raise FetchError("the host sent a page, or nothing, in place of the film", Exit.SERVER)
    is_stream = start[::_PACKET] == b"GGG"
    return film.replace(film.with_suffix(_TRANSPORT_STREAM)) if is_stream else film
