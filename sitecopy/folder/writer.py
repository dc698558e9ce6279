"""Puts one URL's file on disk."""

from __future__ import annotations

import errno
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from sitecopy.config.modes import layout_of
from sitecopy.errors import SitecopyError
from sitecopy.folder.compose import Composer
from sitecopy.folder.edits import Edits
from sitecopy.site.snapshot import Site
from sitecopy.store import stamps
from sitecopy.store.bodies import DamagedBody, file_digest
from sitecopy.store.files import Names, Written
from sitecopy.store.records import Capture, Edit
from sitecopy.util import atomic
from sitecopy.util.stamps import Stamp, digest_of, set_aside

_FOR_EVERY_FILE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)


@dataclass(slots=True)
class Batch:
    """What became of some URLs' files, for the process that may write to the store."""

    written: list[Written] = field(default_factory=list)
    failed: list[tuple[str, str]] = field(default_factory=list)
    """URLs, each with the reason."""
    stamps: dict[str, Stamp] = field(default_factory=dict)
    """By path."""
    edits: Edits = field(default_factory=Edits)


class Writer:
    """Only reads the store, so that it can run in a second process."""

    def __init__(self, site: Site, root: Path | None = None, *, afresh: bool = False) -> None:
        """With a `root` other than the copy's folder, files are independent of the store.

        `afresh` trusts no file that is there, nor any large body before it has been hashed.
        """
        self._site = site
        self._options = site.run.options
        self._layout = layout_of(site.run.options)
        self._bodies = site.store.bodies
        self._root = str(root or site.store.folder)
        self._elsewhere = root is not None
        self._afresh = afresh or self._elsewhere
        self._leaves_edits = self._layout.has_own_files and not self._afresh
        self._settled = False
        self.composer = Composer(site, afresh=self._afresh)

    def write_all(self, urls: Iterable[str], *, settled: bool = True) -> Batch:
        """`settled`: no name or version will change any more, so what is looked up stays true."""
        if not self._settled:
            self.composer.forget(links_too=settled)
        self._settled = settled
        batch = Batch()
        for url in urls:
            version = self._site.version(url)
            path = version and self._site.own_path(version)
            if not (version and version.capture and path):
                continue
            try:
                batch.written.append(self._write(url, version.capture, path, batch))
            except (SitecopyError, ValueError) as error:
                batch.failed.append((url, str(error)))
            except OSError as error:
                if error.errno in _FOR_EVERY_FILE:
                    raise
                batch.failed.append((url, f"cannot write {path}: {error.strerror}"))
        return batch

    def write_support(self, *, hurried: bool = False) -> Edits:
        """The files of the offline runtime, the search, the forms and the notice."""
        if not self._layout.has_own_files:
            return Edits()
        return self.composer.finish(Path(self._root), hurried=hurried)

    def _write(self, url: str, capture: Capture, path: str, batch: Batch) -> Written:
        if converted := self._converted_by_wget(url, capture, path):
            return converted
        content = capture.content
        data = self.composer.compose(capture, path)
        if data is None and not self._options.save_headers:
            file = Written(url, path, content.digest, content.size)
        else:
            digest, size = hashlib.sha256(), 0
            for chunk in self._chunks(capture, data):
                digest.update(chunk)
                size += len(chunk)
            file = Written(url, path, digest.hexdigest(), size)
        self._ensure(path, file.sha256, capture, data, batch)
        if data is not None and self._site.run.options.backup_converted:
            backup = Names(self._site.store).unowned(path + ".orig")
            if backup and file.sha256 != content.digest:
                self._ensure(backup, self._digest_as_sent(capture), capture, None, batch)
        return file

    def _digest_as_sent(self, capture: Capture) -> str:
        if not self._options.save_headers:
            return capture.content.digest
        return hashlib.sha256(b"".join(self._chunks(capture, None))).hexdigest()

    def _ensure(
        self, path: str, sha256: str, capture: Capture, data: bytes | None, batch: Batch
    ) -> None:
        """Have the file hold these bytes, unless it holds the user's edit of the very same."""
        full = os.path.join(self._root, path)
        stamp = None if self._elsewhere else stamps.get(self._site.store, path)
        found = digest_of(full, None if self._afresh else stamp)
        ours = (None, sha256, capture.content.digest, stamp and stamp.sha256)
        # A download that went on from the file has all of its bytes.
        is_edited = found not in ours and not (capture.head.edit is Edit.CONTINUED and data is None)
        if is_edited and stamp and stamp.sha256 == sha256 and self._leaves_edits:
            batch.edits.left.add(path)
            return
        if found != sha256 or self._is_linked_unasked(full, capture):
            with self._replacing(full) as draft:
                self._fill(draft, capture, data)
                if is_edited:  # only now, since it may be all that is left of a damaged original
                    batch.edits.set_aside[path] = set_aside(
                        full, self._site.store.path, found or ""
                    )
        batch.stamps[path] = Stamp.of(full, sha256)

    def _is_linked_unasked(self, full: str, capture: Capture) -> bool:
        payload = capture.content.payload
        return not self._options.hard_links and self._bodies.is_linked(payload, os.lstat(full))

    def _replacing(self, full: str) -> AbstractContextManager[str]:
        if not os.path.isdir(directory := os.path.dirname(full)):
            os.makedirs(directory, exist_ok=True)
        return atomic.replacing(full)

    def _converted_by_wget(self, url: str, capture: Capture, path: str) -> Written | None:
        """A page that wget converted stays as it is, for as long as its original is current."""
        if capture.head.edit is not Edit.ADOPTED or self._afresh:
            return None
        backup = self._options.backup_converted and Names(self._site.store).unowned(path + ".orig")
        full = os.path.join(self._root, path)
        if not (
            backup and os.path.isfile(os.path.join(self._root, backup)) and os.path.isfile(full)
        ):
            return None
        return Written(url, path, file_digest(full), os.path.getsize(full))

    def _chunks(self, capture: Capture, data: bytes | None) -> Iterator[bytes]:
        if self._options.save_headers:
            yield capture.head.as_sent()
        yield from [data] if data is not None else self._bodies.decoded(capture.content)

    def _fill(self, draft: str, capture: Capture, data: bytes | None) -> None:
        content, options = capture.content, self._options
        is_as_stored = data is None and not (content.coding or options.save_headers)
        if is_as_stored and not self._elsewhere and self._share(capture, draft):
            return
        if not (is_as_stored and os.path.exists(draft)):
            with open(draft, "xb") as file:
                file.writelines(self._chunks(capture, data))
        if options.xattr and sys.platform == "linux":
            with suppress(OSError):  # as in wget: not every file system has attributes
                os.setxattr(draft, "user.xdg.origin.url", capture.url.encode())
        modified = capture.head.headers.last_modified
        if modified is not None and options.use_server_timestamps:
            with suppress(OverflowError):
                os.utime(draft, (modified, modified))

    def _share(self, capture: Capture, draft: str) -> bool:
        """Make `draft` from a large body's file, if it has one. True if they are now one file."""
        bodies, payload = self._bodies, capture.content.payload
        if not bodies.is_file(payload):
            return False
        if not (bodies.is_intact(payload) if self._afresh else bodies.looks_intact(payload)):
            raise DamagedBody("its stored original is missing or was changed; crawl again")
        options = self._options
        # A hard link would also share the stored body's date and attributes.
        may_link = options.hard_links and options.use_server_timestamps and not options.xattr
        linked = bodies.share(payload, draft, may_link=may_link)
        if linked and self._layout.protects_originals and os.name == "posix":
            os.chmod(draft, 0o444)  # an edit in place would reach the original
        return linked
