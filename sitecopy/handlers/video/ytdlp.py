"""Runs yt-dlp for one film, and holds it to the crawl's limits."""

from __future__ import annotations

import asyncio
import json
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sitecopy.config import ytdlp
from sitecopy.config.options import Options
from sitecopy.errors import Exit, FetchError
from sitecopy.site.refusal import Refusal, Refused
from sitecopy.util.text import format_size
from sitecopy.web import urls
from sitecopy.web.video_hosts import FILM, POSTER, SUBTITLES

# Any other protocol is fetched by another program, which would go round the relay.
_WEB = "[protocol~='^(https?|m3u8|m3u8_native|http_dash_segments)$']"
_FACTS = "%(.{title,is_live,thumbnail})j"
_PROGRESS = "%(progress.{downloaded_bytes,total_bytes,fragment_count})j"
_ALWAYS = (
    *("--ignore-config", "--no-plugin-dirs", "--no-cache-dir", "--no-mtime", "--color", "never"),
    *("--no-playlist", "--playlist-items", "1", "--match-filters", "!is_live"),
    # Lost subtitles must not cost the film, and a lost fragment must not go unnoticed.
    *("--ignore-errors", "--abort-on-unavailable-fragments"),
    *("--downloader", "native", "--downloader-args", "ffmpeg_i:-protocol_whitelist none"),
    *("--write-thumbnail", "--write-subs", "--sub-langs", "all,-live_chat"),
    *("--sub-format", "vtt/srt/best"),
    *("--output", f"{FILM}.%(ext)s", "--output", f"thumbnail:{POSTER}.%(ext)s"),
    *("--output", f"subtitle:{SUBTITLES}.%(ext)s"),
    *("--no-simulate", "--print", f"pre_process:facts {_FACTS}"),
    *("--print", "video:languages %(requested_subtitles)j", "--print", "video:extension %(ext)s"),
    *("--progress", "--newline", "--progress-delta", "0.1"),
    *("--progress-template", f"download:progress {_PROGRESS}"),
)
_WITH_FFMPEG = (
    *("--format", f"bv*{_WEB}+ba{_WEB}/b{_WEB}", "--merge-output-format", "mp4/webm/mkv"),
    *("--format-sort", "res:1080,vcodec:h264,acodec:aac"),
)
_WITHOUT_FFMPEG = ("--format", f"b{_WEB}", "--format-sort", "proto,res:1080,vcodec:h264")
_MOST_RETRIES = 10
_LONGEST_LINE = 16 << 20


@dataclass(slots=True)
class FilmFacts:
    """What the host says of a film."""

    title: str = ""
    extension: str = "mp4"
    has_poster: bool = False
    languages: tuple[str, ...] = ()
    """Those of its subtitles."""


class YtDlp:
    """The program is given no cookie, header or login of the site's."""

    def __init__(self, options: Options, check_room: Callable[[str, int], None]) -> None:
        self._options = options
        self._check_room = check_room

    async def run(self, address: str, place: Path, proxy: str, *, wants_film: bool) -> FilmFacts:
        """Downloads into `place`, and goes on from what is there. Raises FetchError or Refused."""
        has_ffmpeg = shutil.which("ffmpeg") is not None
        flags = [*_ALWAYS, *(_WITH_FFMPEG if has_ffmpeg else _WITHOUT_FFMPEG), "--proxy", proxy]
        flags += self._flags() + ([] if wants_film else ["--skip-download"])
        environment = self._environment(place, proxy)
        try:
            process = await asyncio.create_subprocess_exec(
                *(ytdlp.program(), *flags, "--", address),
                cwd=place,
                env=environment,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
                start_new_session=True,  # Ctrl-C is for the crawl, which then ends this
                limit=_LONGEST_LINE,
            )
        except OSError as error:
            raise FetchError(f"yt-dlp cannot be started: {error.strerror}") from None
        try:
            assert process.stdout is not None
            facts, error_line = await self._follow(address, process.stdout)
            code = await process.wait()
        finally:
            if process.returncode is None:
                _end(process)
                await process.wait()
        if code:
            if "format is not available" in error_line and not has_ffmpeg:
                error_line = "its picture and its sound come apart; install ffmpeg to join them"
            raise FetchError(f"yt-dlp: {error_line or f'it ended with {code}'}", Exit.SERVER)
        return facts

    def check_size(self, size: int, *, is_whole: bool) -> None:
        if 0 < (most := self._options.max_file_size) < size:
            reason = f"its film is larger than {format_size(most)}"
            raise Refused(Refusal("max_file_size", reason, f"max_file_size={size * is_whole}"))

    def _flags(self) -> list[str]:
        options = self._options
        retries = str(min(options.tries - 1, _MOST_RETRIES) if options.tries else _MOST_RETRIES)
        flags = ["--retries", retries, "--fragment-retries", retries]
        flags += ["--extractor-retries", retries]
        if options.timeout:
            flags += ["--socket-timeout", str(options.timeout)]
        if options.wait:
            for name in ("--sleep-requests", "--sleep-interval", "--sleep-subtitles"):
                flags += [name, str(options.wait)]
        if options.user_agent != Options().user_agent:
            flags.append(f"--add-headers=User-Agent:{options.user_agent}")
        if options.start and options.start[0].startswith("http"):
            # A film may be allowed only on the site that embeds it.
            flags.append(f"--add-headers=Referer:{urls.split(options.start[0]).origin}/")
        if options.no_check_certificate:
            flags.append("--no-check-certificates")
        if options.ca_certificate:
            flags += ["--compat-options", "no-certifi"]
        return flags

    def _environment(self, place: Path, proxy: str) -> dict[str, str]:
        """With no `no_proxy`, which would lead round the relay."""
        kept = {
            name: value
            for name, value in os.environ.items()
            if not (name.lower().endswith("_proxy") or name.startswith("SITECOPY_"))
        }
        kept |= {"http_proxy": proxy, "https_proxy": proxy, "YTDLP_NO_PLUGINS": "1"}
        if own := self._options.ca_certificate:
            import certifi

            files = (Path(certifi.where()), Path(own).expanduser())
            (bundle := place / "authorities.pem").write_bytes(
                b"\n".join(map(Path.read_bytes, files))
            )
            kept["SSL_CERT_FILE"] = str(bundle.absolute())
        return kept

    async def _follow(self, address: str, output: asyncio.StreamReader) -> tuple[FilmFacts, str]:
        """The facts that the program prints, and its first error."""
        facts, error, began, checked = FilmFacts(), "", time.monotonic(), 0
        async for line in output:
            kind, _, rest = line.decode(errors="replace").strip().partition(" ")
            if kind == "ERROR:":
                error = error or rest[:300]
            elif kind == "languages":
                facts.languages = tuple(_object(rest))
            elif kind == "facts":
                said = _object(rest)
                if said.get("is_live"):
                    raise FetchError("it is a live stream, which has no end", Exit.PROTOCOL)
                facts.title, facts.has_poster = str(said.get("title", "")), "thumbnail" in said
            elif kind == "extension" and rest.isalnum() and rest.isascii():
                facts.extension = rest
            elif kind == "progress":
                sizes = {k: int(v) for k, v in _object(rest).items() if isinstance(v, int | float)}
                total, so_far = sizes.get("total_bytes", 0), sizes.get("downloaded_bytes", 0)
                self.check_size(total or so_far, is_whole=bool(total))
                if (size := total or so_far) > checked:
                    self._check_room(address, checked := size)
                if not (total or sizes.get("fragment_count")):
                    self._check_stream(so_far, time.monotonic() - began)
        return facts, error

    def _check_stream(self, size: int, seconds: float) -> None:
        options = self._options
        if 0 < options.max_stream_size < size:
            raise FetchError("the film seems endless: past max_stream_size", Exit.PROTOCOL)
        if 0 < options.max_stream_time < seconds and not options.limit_rate:
            raise FetchError("the film seems endless: past max_stream_time", Exit.PROTOCOL)


def _object(text: str) -> dict[str, object]:
    with suppress(ValueError):
        if isinstance(found := json.loads(text), dict):
            return found
    return {}


def _end(process: asyncio.subprocess.Process) -> None:
    """With the ffmpeg that it may have started."""
    with suppress(ProcessLookupError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
