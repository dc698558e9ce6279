"""The name that a URL would like to have. `namer` decides who gets it."""

from __future__ import annotations

import hashlib
import re
import sys
import unicodedata
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from sitecopy.config.modes import conduct_of, layout_of
from sitecopy.config.options import Options
from sitecopy.web import media, urls
from sitecopy.web.headers import RawHeaders

DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(?=\.|$)", re.I)
_EXTENSION = re.compile(r"(?<=.)(\.tar)?\.[A-Za-z0-9]{1,12}\Z")
_UNDECODED = re.compile("[\udc80-\udcff]")
_WINDOWS_PATH = 259
_LEAST_ROOM = 100
"""Where `out` leaves less, names would no longer tell anything, and long paths must be enabled."""
_WHILE_WRITTEN = 22
"""For a serial number, and for the name of a file while it is written."""


def room_below(directory: Path) -> int | None:
    """How many characters a path below a directory may have, on a system that limits the whole."""
    if sys.platform == "win32":
        return max(_WINDOWS_PATH - len(str(directory.absolute())) - 1, _LEAST_ROOM)
    return None


def split_extension(name: str) -> tuple[str, str]:
    match = _EXTENSION.search(name)
    return (name[: match.start()], match[0]) if match else (name, "")


def _decode(text: str) -> str:
    """Undo percent escapes, except those that are not UTF-8."""
    if "%" not in text:
        return text
    decoded = unquote(text, errors="surrogateescape")
    return _UNDECODED.sub(lambda byte: f"%{ord(byte[0]) - 0xDC00:02X}", decoded)


def _percent(match: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in match[0].encode(errors="replace"))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


class Naming:
    """Turns URLs into paths that are safe on disk. It depends on the options alone."""

    def __init__(self, options: Options) -> None:
        self._options = options
        modes = set(options.restrict_file_names)
        self._layout = layout_of(options)
        self._portable = "portable" in modes
        self._windows = self._portable or "windows" in modes or sys.platform == "win32"
        self._case = (
            str.lower if "lowercase" in modes else str.upper if "uppercase" in modes else str
        )
        unsafe = "/\0\ud800-\udfff" + ("" if "nocontrol" in modes else "\x01-\x1f\x7f")
        if self._windows:
            unsafe += r'\\|:?"*<>'
        if self._portable:
            unsafe += "\x80-\x9f\u202a-\u202e"
        self._unsafe = re.compile(f"[{unsafe}]")
        self._high = re.compile("[^\0-\x7f]") if "ascii" in modes else None
        self._longest_name, self._longest_folder, self._longest_path = (
            (200, 160, 232) if self._portable else (228, 700, 928)
        )
        if self._portable and (room := room_below(Path(options.out))):
            self._longest_path = min(self._longest_path, room - _WHILE_WRITTEN)
            self._longest_folder = min(self._longest_folder, self._longest_path - 45)
        crawls = options.recursive or options.page_requisites or options.force_directories
        self._fitted = lru_cache(maxsize=1024)(self._fit_directories)
        self.backups = options.backups
        self.flat = options.no_directories or not crawls

    def key(self, path: str) -> bytes:
        """Equal for two paths that the file system may take for one."""
        if self._windows or sys.platform == "darwin":
            path = unicodedata.normalize(
                "NFD", unicodedata.normalize("NFD", path.upper()).casefold()
            )
        return path.encode()

    def numbered(self, name: str, serial: int) -> str:
        """The name for the second, third... that wish for `name`."""
        stem, extension = split_extension(name)
        if not (self._layout.numbers_downloads and self.flat):
            return f"{stem}-{serial}{extension}"
        if self._options.adjust_extension:
            return f"{stem}.{serial - 1}{extension}"
        return f"{name}.{serial - 1}"

    def backup(self, path: str, url: str) -> str:
        """For the original of a converted file. In wget it takes the place of -E's ".html"."""
        if self._options.adjust_extension and not self._layout.has_typed_names:
            plain = self.wish(url, media.BINARY)[-1]
            redirecting = "/".join(self.wish(url.removesuffix("/"), media.BINARY))
            if path.rpartition("/")[2] == f"{plain}.html" or path == f"{redirecting}.html":
                return path.removesuffix("html") + "orig"
        return path + ".orig"

    def proposed(self, url: str, media_type: str, headers: RawHeaders) -> str:
        """The name that the server gives to a download, or to a document whose URL has none."""
        if not (headers.is_inline and conduct_of(self._options).acts_as_browser):
            return headers.filename
        parts = urls.split(url)
        extension = media.extension_of(parts.file)
        has_name = extension != "" and extension == media.extension_of(headers.filename)
        # A service that scales images gives all the sizes one name.
        is_scaled = bool(parts.query) and media_type.startswith("image/")
        is_document = not (media.is_text(media_type) or is_scaled)
        return headers.filename if is_document and not has_name else ""

    def wish(self, url: str, media_type: str, proposed: str = "") -> list[str]:
        """Directories, then the file. `proposed` is the name in Content-Disposition."""
        parts = urls.split(url)
        if self._options.content_disposition and proposed.strip(". "):
            # A server must not be able to plant a .profile.
            name = self._typed(re.sub(r"^\.", "_", proposed), "", media_type)
        else:
            name = _decode(parts.file)
            if not name:
                name = self._options.default_page
                if self._layout.has_typed_names and media_type not in media.HTML:
                    name = split_extension(name)[0]
            name = self._typed(name, _decode(parts.query), media_type)
        return self._fit([] if self.flat else self._directories(parts), name)

    def given(self, local_name: str) -> list[str]:
        """A name that the user chose."""
        segments = [part for part in re.split(r"[/\\]", local_name) if part not in ("", ".")]
        *directories, name = segments or ["_"]
        return self._fit(directories, name)

    def _directories(self, parts: urls.Parts) -> list[str]:
        options = self._options
        path = [_decode(segment) for segment in parts.directory.split("/") if segment]
        separator = "_" if self._portable else "+" if self._windows else ":"
        host = parts.authority.replace(f"{parts.host}:", parts.host + separator)
        top = [parts.scheme] if options.protocol_directories else []
        if not options.no_host_directories:
            top.append(host)
        return top + path[options.cut_dirs :]

    def _typed(self, name: str, query: str, media_type: str) -> str:
        if query and self._windows:
            query = "@" + query[1:]
        if not self._layout.has_typed_names:
            name += query
            adjusts = self._options.adjust_extension and media_type in (*media.HTML, "text/css")
            media_type = media_type.replace("application/xhtml+xml", "text/html")
        else:
            stem, extension = split_extension(name)
            keeps_extension = media.fits(extension[1:].rpartition(".")[2].lower(), media_type)
            name = stem + query + extension if keeps_extension else name + query
            adjusts = self._options.adjust_extension
        if adjusts and not media.fits(media.extension_of(name), media_type):
            name += "." + media.usual_extension(media_type)
        return name

    def _fit(self, directories: list[str], name: str) -> list[str]:
        kept = self._fitted(tuple(directories))
        used = sum(self._length(directory) + 1 for directory in kept)
        return [*kept, self._cut(*split_extension(self._clean(name)), self._longest_path - used)]

    def _fit_directories(self, directories: tuple[str, ...]) -> list[str]:
        kept: list[str] = []
        room = self._longest_folder
        for index, directory in enumerate(directories):
            directory = self._cut(self._clean(directory), "", self._longest_folder // 2 + 20)
            if len(directory) >= room:
                kept.append(self._case("~" + _hash("/".join(directories[index:]))))
                break
            kept.append(directory)
            room -= self._length(directory) + 1
        return kept

    def _length(self, name: str) -> int:
        return len(name) if self._portable else len(name.encode())

    def _clean(self, name: str) -> str:
        name = self._case(name)
        if self._portable:
            name = unicodedata.normalize("NFC", self._unsafe.sub("_", name))
        else:
            name = self._unsafe.sub(_percent, name)
        if self._high:
            name = self._high.sub(_percent, name)
        if self._windows:
            name = re.sub(r"[. ]\Z", "_" if self._portable else _percent, name)
            if device := DEVICE.match(name):
                name = f"{device[0]}_{name[device.end() :]}"
        if name.endswith(".sitecopy-new"):
            name += "_"
        return name.replace(".", "%2E") if name in (".", "..") else name or "_"

    def _cut(self, stem: str, extension: str, characters: int) -> str:
        name = stem + extension
        if self._length(name) <= characters and len(name.encode()) <= self._longest_name:
            return name
        tail = self._case(f"~{_hash(name)}") + extension
        most = self._longest_name if self._portable else min(self._longest_name, characters)
        start = stem[: characters - len(tail)].encode()[: most - len(tail)]
        return start.decode(errors="ignore") + tail
