"""Files that lie in a wget tree already, with no record in the store: what -N, -c and -nc go by."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass
from pathlib import Path

from sitecopy.config.options import Options
from sitecopy.folder.naming import Naming
from sitecopy.site.snapshot import Site
from sitecopy.store.bodies import file_digest
from sitecopy.store.files import Files, Names
from sitecopy.store.records import Content, Head
from sitecopy.web import media, urls

_WITH_LINKS = (*media.HTML, "text/css")


@dataclass(frozen=True, slots=True)
class ExistingFile:
    """A file that holds the server's bytes for a URL, or their beginning."""

    path: Path
    size: int
    modified: int
    media_type: str
    by_date: bool
    """-N: it stands only if the server's is no newer, and of the same size."""
    continues: bool
    """-c: it may be unfinished."""

    @property
    def has_links(self) -> bool:
        return self.media_type in _WITH_LINKS

    @property
    def offset(self) -> int:
        """Where the rest is asked from. One byte early, the answer has a date even at the end."""
        return max(0, self.size - self.by_date) if self.continues else 0

    def stands(self, head: Head) -> bool:
        """Whether the answer shows that nothing need be fetched."""
        if head.status == 304:
            return self.by_date
        if head.status == 416:
            return self.continues and not self.by_date
        if head.status not in (200, 206):
            return False
        length = _whole_length(head)
        if not self.by_date:
            return self.continues and length is not None and length <= self.size
        is_dated = head.headers.last_modified is not None
        is_whole = length == self.size or (length is None and not self.continues)
        return is_dated and is_whole and not self.is_older(head)

    def usable_part(self, head: Head) -> int:
        """How many of its bytes need not be fetched, of the file that `head` describes."""
        is_shorter = self.size < (_whole_length(head) or 0)
        return self.size if self.continues and is_shorter and not self.is_older(head) else 0

    def is_older(self, head: Head) -> bool:
        """Then it is no part of what the server has now."""
        # wget dates an FTP file by its listing, which has only the minute, or only the day.
        precision = 1
        if head.protocol == "FTP" and self.modified % 60 == 0:
            local = time.localtime(self.modified)
            precision = 60 if local.tm_hour or local.tm_min else 24 * 3600
        return (head.headers.last_modified or 0) >= self.modified + precision


def _whole_length(head: Head) -> int | None:
    if head.status == 200:
        return head.headers.content_length
    total = head.headers.get("content-range").strip().rpartition("/")[2]
    return int(total) if total.isdecimal() and len(total) < 20 else None


def updates_tree(options: Options) -> bool:
    """Whether the options say that the files in the folder are earlier downloads."""
    converts_anew = options.no_clobber and options.convert_links
    asks = options.timestamping or options.continue_files or options.backup_converted
    return asks or converts_anew


class ExistingFiles:
    """Finds a URL's file by its name alone, as wget does."""

    def __init__(self, site: Site, naming: Naming) -> None:
        self._site = site
        self._options = site.run.options
        self._root = site.store.folder
        self._naming = naming
        self._names = Names(site.store)
        self.is_flat = naming.flat

    def name_of(self, url: str, proposed: str = "") -> str | None:
        """None if there is no such file, or the store knows all about it."""
        given = self._site.run.local_names.get(url)
        wishes = (
            [self._naming.given(given)]
            if given
            else [self._naming.wish(url, kind, proposed) for kind in (media.BINARY, *_WITH_LINKS)]
        )
        for name in dict.fromkeys(map("/".join, wishes)):
            if self._is_file(name) and self.may_be_of(url, name) and self._is_unknown(url, name):
                return name
        return None

    def describe(self, url: str, name: str) -> ExistingFile | None:
        """None if the server's bytes may have been lost to the conversion of links."""
        options, path = self._options, self._root / name
        with path.open("rb") as file:
            media_type = _media_type(path.name, file.read(512))
        continues = options.continue_files
        if media_type in _WITH_LINKS:
            backup = self._naming.backup(name, url)
            if options.backup_converted and self._is_file(backup):
                path, continues = self._root / backup, continues and options.timestamping
            elif options.convert_links and not self._is_unconverted(path):
                return None
        facts = path.stat()
        return ExistingFile(
            path, facts.st_size, int(facts.st_mtime), media_type, options.timestamping, continues
        )

    def holds(self, name: str, content: Content) -> bool:
        path = self._root / name
        is_as_long = self._is_file(name) and path.stat().st_size == content.size
        return is_as_long and file_digest(path) == content.digest

    def may_be_of(self, url: str, name: str) -> bool:
        """A link or a redirect must not reach a .profile in the directory that wget is run in."""
        return not name.startswith(".") or url in self._options.start

    def is_left_behind(self, name: str) -> bool:
        """Whether a URL that this run has not met has the name, and may lose it to another."""
        if not self._names.is_from_before(self._naming.key(name), self._site.run.id):
            return False
        crawls = self._options.recursive or self._options.page_requisites
        return not (crawls and os.path.lexists(self._root / name))

    def _is_unconverted(self, path: Path) -> bool:
        """-K would have left a backup. A date of whole seconds is still the server's."""
        return self._options.backup_converted and path.stat().st_mtime_ns % 10**9 == 0

    def _is_unknown(self, url: str, name: str) -> bool:
        owner = self._names.owner(self._naming.key(name))
        if owner is None:
            return not self._names.is_taken(self._naming.key(name))
        if owner == url:
            written = Files(self._site.store).get(url)
            is_cut = written is not None and (self._root / name).stat().st_size < written.size
            return is_cut and self._options.continue_files
        if self._is_same_page(owner, url):
            return self._site.version(url) is None
        return self.is_left_behind(name)

    def _is_same_page(self, one: str, other: str) -> bool:
        """A directory and its index.html share a file."""
        short, long = sorted((one, other), key=len)
        return not urls.split(short).file and long == short + self._options.default_page

    def _is_file(self, name: str) -> bool:
        """A symbolic link on the way could lead out of the folder."""
        path = self._root / name
        is_readable = os.path.isfile(path) and os.access(path, os.R_OK)
        return is_readable and path.resolve() == self._root.resolve() / name


def _media_type(name: str, beginning: bytes) -> str:
    """A name may end in a query, and that of a page in anything."""
    for candidate in (name, name.partition("?")[0], name.partition("@")[0]):
        if (named := media.from_name(candidate)) != media.BINARY:
            return named
    return media.sniff("", name, beginning)
