"""The commands that the interface runs, and the options that a form may give them."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from sitecopy.config import option_values
from sitecopy.config.configure import checked_url, read_values
from sitecopy.config.options import PATHS, SPECS
from sitecopy.errors import Exit, SitecopyError, without_logins
from sitecopy.report.gaps.remedies import flag_words
from sitecopy.scope.profiles.files import shipped

UPLOADED = frozenset(
    (
        *("input_file", "load_cookies", "post_file", "storage_state", "ca_certificate"),
        *("certificate", "private_key", "crl_file", "pinnedpubkey"),
    )
)
"""These name a file to read. A form sends the file itself, and never a path."""
_WITHHELD = frozenset(
    (
        *(*PATHS, "output_root", "on_finish"),  # a program, or a place outside the home
        *("layout", "spider", "delete_after", "start_pos", "frontier", "crawl_id"),  # no copy
        *("quiet", "verbose", "server_response", *(x for x in SPECS if x.startswith("warc_"))),
    )
)
OFFERED = tuple(name for name in SPECS if name in UPLOADED or name not in _WITHHELD)
PROFILES = ("auto", "none", *sorted(shipped()))


@dataclass(frozen=True, slots=True)
class Invocation:
    """A command line. Other users can see a process's arguments, so secrets go to its input."""

    words: tuple[str, ...]
    secrets: tuple[str, ...] = ()

    @classmethod
    def of(cls, *words: object) -> Invocation:
        return cls(tuple(map(str, words)))

    @property
    def shown(self) -> str:
        return shlex.join(["sitecopy", *self.words])

    def with_options(self, values: Mapping[str, str]) -> Invocation:
        """Raises SitecopyError for an option that a form may not give, or for a bad value."""
        check(values)
        words, secrets = list(self.words), list(self.secrets)
        for name, value in values.items():
            parts = map(checked_url, value.split()) if name == "start" else [value]
            for part in parts:
                if SPECS[name].secret or without_logins(part) != part:
                    lines = part.splitlines() or [""]
                    words += ["--ask", name] * len(lines)
                    secrets += lines
                else:
                    words += flag_words(name, part)
        return Invocation(tuple(words), tuple(secrets))


def check(values: Mapping[str, str]) -> None:
    for name, value in values.items():
        if name not in OFFERED or (name == "profile" and value not in PROFILES):
            raise SitecopyError(
                f"the option {name} can be set only on the command line", Exit.USAGE
            )
        if "\n" in value and SPECS[name].secret and SPECS[name].read is not option_values.headers:
            raise SitecopyError(f"{name} must be one line", Exit.USAGE)
    read_values(values)
