"""The responses of an HTTrack project: its caches, and the files that they name."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sitecopy.sources.mirrors import cache
from sitecopy.sources.mirrors.addresses import url_of
from sitecopy.sources.mirrors.cache import CacheEntry
from sitecopy.sources.mirrors.comments import comment_in
from sitecopy.sources.mirrors.log import LoggedTransfer, transfers
from sitecopy.sources.mirrors.responses import Finding, MirroredResponse
from sitecopy.sources.mirrors.spellings import url_key
from sitecopy.sources.mirrors.tree import MirrorTree, OutsideMirror, pieces, unread
from sitecopy.sources.warc.containers import Seed
from sitecopy.sources.warc.records import Flaw
from sitecopy.store.records import Edit, Head
from sitecopy.web import media
from sitecopy.web.headers import RawHeaders, parse_date

NEW_CACHE, OLD_CACHE = "hts-cache/new.zip", "hts-cache/old.zip"

_FIELD = re.compile(r"^([\w-]+): ([^\0-\x1f]*)\r$", re.ASCII | re.M)
_KEPT = ("last-modified", "etag", "location")
_FARTHEST_ZONE = 14 * 3600
_MOST_SEGMENTS = 64


class HttrackProject:
    """`tree` is the project's folder, or None for a cache that has been taken out of it."""

    def __init__(self, newest: Path, tree: MirrorTree | None, older: Path | None = None) -> None:
        self._newest, self._tree, self._older = newest, tree, older

    def __iter__(self) -> Iterator[Finding]:
        started = self._started()
        yield from self._responses(self._newest, started, is_older=False)
        yield from self._logged(started)
        if self._older:
            # HTTrack keeps no other trace of when that run was.
            ended = min(self._older.stat().st_mtime, started - 1)
            yield from self._responses(self._older, ended, is_older=True)

    def _started(self) -> float:
        """The log has the last run's local time; a page that it saved has the time in GMT."""
        log = self._tree.opening("hts-cache/doit.log") if self._tree else b""
        stated = re.search(rb"generated automatically on (\w+, [\w :]+)", log)
        local = parse_date(stated[1].decode()) if stated else None
        for entry in cache.entries(self._newest) if self._tree else ():
            saved = self._saved_at(_fields(entry)) if isinstance(entry, CacheEntry) else None
            if saved and (local is None or abs(saved - local) <= _FARTHEST_ZONE):
                return saved
        return local or self._newest.stat().st_mtime

    def _saved_at(self, fields: RawHeaders) -> float | None:
        if self._tree and fields.content_type[0] in media.HTML:
            with suppress(OSError):
                comment = comment_in(
                    self._tree.opening(self._file(fields.get("x-save").encode("latin-1")))
                )
                return comment.date if comment else None
        return None

    def _responses(self, path: Path, clock: float, *, is_older: bool) -> Iterator[Finding]:
        needs_seed = not is_older
        for entry in cache.entries(path):
            if isinstance(entry, Flaw):
                if not is_older:  # the run that followed has made up for it
                    yield entry
                continue
            url, fields = url_of(entry.name), _fields(entry)
            if url is None:
                yield Flaw("", f"an entry of {path.name} has no valid URL")
                continue
            if needs_seed and not url.endswith("/robots.txt"):
                needs_seed = False
                yield Seed(url, is_guess=True)
            clock = clock if is_older else max(clock, self._saved_at(fields) or clock)
            found = MirroredResponse(url, _head(fields, clock), url_key(url), None)
            if not found.head.status:
                reason = fields.get("x-statusmessage")[:100]
                yield replace(found, fault=f"HTTrack got no answer ({reason})")
            elif fields.get("x-in-cache") != "0":
                yield replace(found, body=entry.body())
            elif found.head.status >= 300 or _size(fields) == 0:
                yield replace(found, body=())
            else:
                yield from self._from_file(replace(found, may_be_overwritten=is_older), fields)

    def _from_file(self, found: MirroredResponse, fields: RawHeaders) -> Iterator[Finding]:
        try:
            file = self._file(fields.get("x-save").encode("latin-1"))
            size, stated = file.stat().st_size, _size(fields)
        except OSError as error:
            if isinstance(error, OutsideMirror):
                yield unread(fields.get("x-save"), error)
            yield replace(found, fault=f"its file in the mirror was not read: {error.strerror}")
            return
        if stated is not None and size < stated:
            found = replace(found, fault=f"the mirror has {size:,} of its {stated:,} bytes")
        elif stated is not None and size > stated:
            found = replace(found, head=replace(found.head, edit=Edit.FROM_FILE))
        yield replace(found, body=pieces(file))

    def _file(self, raw: bytes) -> Path:
        """Older versions name a file by its whole path, on the machine that made the project."""
        if self._tree is None:
            raise FileNotFoundError(0, "the cache is not in its project's folder")
        spelt = dict.fromkeys((raw.decode(errors="surrogateescape"), raw.decode("latin-1")))
        for name in spelt:
            segments = re.split(r"[/\\]+", name)[-_MOST_SEGMENTS:]
            if ".." in segments:
                segments = segments[len(segments) - segments[::-1].index("..") :]
            for first in range(max(1, len(segments) - 1)):
                tail = "/".join(segments[first:]).lstrip("/")
                if tail and os.path.lexists(self._tree.root / tail):
                    return self._tree.file(tail)
        return self._tree.file(next(iter(spelt)))

    def _logged(self, started: float) -> Iterator[Finding]:
        """What only the log has: the starts, and files that the cache lacks, such as empty ones."""
        for line in transfers(self._tree) if self._tree else ():
            if line.is_start:
                yield Seed(line.url)
            if line.status == 200 and (body := self._logged_body(line)) is not None:
                headers = RawHeaders([("Content-Type", line.media_type)])
                head = Head(200, headers, started, "OK", edit=Edit.FROM_FILE if body else Edit.NONE)
                yield MirroredResponse(line.url, head, url_key(line.url), body, is_fallback=True)

    def _logged_body(self, line: LoggedTransfer) -> Iterable[bytes] | None:
        """Not that of a page or a style sheet, whose links HTTrack has converted."""
        if line.whole_size == 0:
            return ()
        if line.media_type not in (*media.HTML, "text/css"):
            with suppress(OSError):
                file = self._file(line.file)
                return pieces(file) if file.stat().st_size == line.whole_size else None
        return None


def _fields(entry: CacheEntry) -> RawHeaders:
    return RawHeaders(_FIELD.findall(entry.head.decode("latin-1")))


def _size(fields: RawHeaders) -> int | None:
    stated = fields.get("x-size")
    return int(stated) if re.fullmatch("[0-9]{1,18}", stated) else None


def _head(fields: RawHeaders, fetched: float) -> Head:
    """HTTrack keeps a few of the server's headers, some of them taken apart."""
    pairs = []
    if kind := fields.get("content-type"):
        charset = fields.get("x-charset")
        pairs.append(("Content-Type", f"{kind}; charset={charset}" if charset else kind))
    pairs += [pair for pair in fields if pair[0].lower() in _KEPT]
    if name := fields.get("content-disposition"):
        is_whole = re.match(r"(?:attachment|inline)\s*(?:;|$)", name, re.I)
        pairs.append(
            ("Content-Disposition", name if is_whole else f'attachment; filename="{name}"')
        )
    stated, reason = fields.get("x-statuscode"), fields.get("x-statusmessage")
    status = int(stated) if re.fullmatch("[2-9][0-9][0-9]", stated) else 0
    if status in (206, 304):  # the file was resumed or confirmed, and is all there
        status, reason = 200, "OK"
    return Head(status, RawHeaders(pairs), fetched, reason)
