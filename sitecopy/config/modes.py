"""What differs between a copy and `sitecopy wget`, by concern. The defaults are the copy's."""

from __future__ import annotations

from dataclasses import dataclass

from sitecopy.config.options import Options


@dataclass(frozen=True, slots=True)
class Layout:
    """The shape of the folder, and whose files it holds."""

    has_own_files: bool = True
    """The store, the report, an index.html and the offline runtime lie inside the folder."""
    owns_old_files: bool = True
    """When names change, the old files go. Otherwise they are left to the user."""
    has_typed_names: bool = True
    """Every name ends in an extension that suits its type, with the query before that."""
    numbers_downloads: bool = False
    """Without directories, a second file of one name becomes NAME.1."""
    trusts_other_files: bool = False
    """`no_clobber`, `timestamping` and `continue_files` go by the files that are there."""
    escapes_colons: bool = True
    """In a converted link. Otherwise "./" keeps a name from passing for a scheme."""
    protects_originals: bool = True
    """A file that is a hard link to its stored original is made read-only."""


@dataclass(frozen=True, slots=True)
class Conduct:
    """How requests are made, and their results reported."""

    acts_as_browser: bool = True
    """Accept, Referer and cookies follow a browser's rules, and an inline body is no download."""
    asks_in_turn: bool = False
    """With one connection, a request is made only once the last has set its cookies or login."""
    asks_robots_first: bool = True
    """robots.txt is fetched before a start URL, not only once there is a link to judge."""
    checks_with_head: bool = False
    """`spider` asks with HEAD first."""
    network_statuses: tuple[int, ...] = ()
    """These give the exit code of a network failure."""
    reports_on_stdout: bool = True


@dataclass(frozen=True, slots=True)
class Coverage:
    """What counts as a part of the site."""

    saves_no_content: bool = True
    """A 204 becomes an empty file."""
    saves_robots_txt: bool = False
    saves_url_list: bool = False
    """An `input_file` that is a URL becomes a file too."""
    saves_ftp_listings: bool = True
    misses_linked_files: bool = True
    """A document that a page links to outside the scope is a gap."""
    infers_scope: bool = True
    """Other spellings of the start URL's host and directory count, and a session's folder not."""
    looks_inside_plugins: bool = True
    """What Flash movies and Java applets name is followed."""
    knows_players: bool = True
    """A hosted video player is not fetched: it stands for its film."""


_LAYOUTS = {
    "copy": Layout(),
    "wget": Layout(
        has_own_files=False,
        owns_old_files=False,
        has_typed_names=False,
        numbers_downloads=True,
        trusts_other_files=True,
        escapes_colons=False,
        protects_originals=False,
    ),
}
_CONDUCT = {
    "copy": Conduct(),
    "wget": Conduct(
        acts_as_browser=False,
        asks_in_turn=True,
        asks_robots_first=False,
        checks_with_head=True,
        network_statuses=(504,),
        reports_on_stdout=False,
    ),
}
_COVERAGE = {
    "copy": Coverage(),
    "wget": Coverage(
        saves_no_content=False,
        saves_robots_txt=True,
        saves_url_list=True,
        saves_ftp_listings=False,
        misses_linked_files=False,
        infers_scope=False,
        looks_inside_plugins=False,
        knows_players=False,
    ),
}


def layout_of(options: Options) -> Layout:
    return _LAYOUTS[options.layout]


def conduct_of(options: Options) -> Conduct:
    return _CONDUCT[options.layout]


def coverage_of(options: Options) -> Coverage:
    return _COVERAGE[options.layout]
