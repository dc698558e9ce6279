"""The two shapes of a folder, and everything that differs between them."""

from __future__ import annotations

import shlex
from dataclasses import dataclass
from pathlib import Path

from sitecopy.config.options import Options
from sitecopy.errors import Exit, SitecopyError
from sitecopy.folder.signs import was_a_copy
from sitecopy.store.cache import make_room
from sitecopy.store.catalog import STORE_NAME, Store, find_store


@dataclass(frozen=True, slots=True)
class Layout:
    """All that differs between a copy's folder and wget's file tree."""

    has_own_files: bool
    """The store, the report, an index.html and the offline runtime lie inside the folder."""
    owns_old_files: bool
    """When names change, the old files go. Otherwise they are left to the user."""
    has_typed_names: bool
    """Every name ends in an extension that suits its type, with the query before that."""
    numbers_downloads: bool
    """Without directories, a second file of one name becomes NAME.1."""
    trusts_other_files: bool
    """`no_clobber`, `timestamping` and `continue_files` go by the files that are there."""
    escapes_colons: bool
    """In a converted link. Otherwise "./" keeps a name from passing for a scheme."""
    asks_in_turn: bool
    """With one connection, a request is made only once the last has set its cookies or login."""
    checks_with_head: bool
    """`spider` asks with HEAD first."""
    saves_no_content: bool
    """A 204 becomes an empty file."""
    network_statuses: tuple[int, ...]
    """These give the exit code of a network failure."""
    protects_originals: bool
    """A file that is a hard link to its stored original is made read-only."""
    saves_robots_txt: bool
    saves_url_list: bool
    """An `input_file` that is a URL becomes a file too."""
    saves_ftp_listings: bool
    asks_robots_first: bool
    """robots.txt is fetched before a start URL, not only once there is a link to judge."""
    acts_as_browser: bool
    """Accept, Referer and cookies follow a browser's rules, and an inline body is no download."""
    misses_linked_files: bool
    """A document that a page links to outside the scope is a gap."""
    looks_inside_plugins: bool
    """What Flash movies and Java applets name is followed."""
    reports_on_stdout: bool

    def create_store(self, folder: Path) -> Store:
        if self.has_own_files and find_store(folder) != folder / STORE_NAME and was_a_copy(folder):
            raise SitecopyError(
                f"{folder} holds a copy that has lost its {STORE_NAME} store. Put that back, or "
                f"run `sitecopy recover {shlex.quote(str(folder))}` and then this again; or "
                "name a new folder",
                Exit.FILE,
            )
        return Store.create(folder, None if self.has_own_files else make_room(folder))


COPY = Layout(
    has_own_files=True,
    owns_old_files=True,
    has_typed_names=True,
    numbers_downloads=False,
    trusts_other_files=False,
    escapes_colons=True,
    asks_in_turn=False,
    checks_with_head=False,
    saves_no_content=True,
    network_statuses=(),
    protects_originals=True,
    saves_robots_txt=False,
    saves_url_list=False,
    saves_ftp_listings=True,
    asks_robots_first=True,
    acts_as_browser=True,
    misses_linked_files=True,
    looks_inside_plugins=True,
    reports_on_stdout=True,
)
WGET = Layout(
    has_own_files=False,
    owns_old_files=False,
    has_typed_names=False,
    numbers_downloads=True,
    trusts_other_files=True,
    escapes_colons=False,
    asks_in_turn=True,
    checks_with_head=True,
    saves_no_content=False,
    network_statuses=(504,),
    protects_originals=False,
    saves_robots_txt=True,
    saves_url_list=True,
    saves_ftp_listings=False,
    asks_robots_first=False,
    acts_as_browser=False,
    misses_linked_files=False,
    looks_inside_plugins=False,
    reports_on_stdout=False,
)
_BY_NAME = {"copy": COPY, "wget": WGET}


def layout_of(options: Options) -> Layout:
    return _BY_NAME[options.layout]
