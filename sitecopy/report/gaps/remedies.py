"""From the options that would close gaps to whole lines that a user can paste into a shell.

A remedy is stored as options, as in `robots=false level=3`. Anything else is advice in words.
"""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from sitecopy.config import memory as memories
from sitecopy.config import option_values
from sitecopy.config.options import SPECS, Options, opposite
from sitecopy.errors import SitecopyError
from sitecopy.site.snapshot import Site
from sitecopy.store import imports, memory, shard

Changes = dict[str, str]
"""By option, its value as a user would type it."""

_WIDER = ("off", "site", "reads", "anywhere", "all")


def read_remedy(remedy: str) -> Changes | None:
    """None for one in words."""
    with suppress(ValueError):
        pairs = [word.partition("=") for word in shlex.split(remedy)]
        if all(name in SPECS and sign for name, sign, _ in pairs):
            return {name: value for name, _, value in pairs}
    return None


def combined(remedies: Iterable[Changes], options: Options) -> Changes:
    """The one change to `options` that does all that the remedies do."""
    values: dict[str, list[str]] = {}
    for remedy in remedies:
        for name, value in remedy.items():
            values.setdefault(name, []).append(value)
    return {name: _widest(name, found, getattr(options, name)) for name, found in values.items()}


def _widest(name: str, values: list[str], present: object) -> str:
    if SPECS[name].read is option_values.commas and isinstance(present, tuple):
        lists = list(map(option_values.commas, values))
        kept = (entry for entry in present if all(entry in each for each in lists))
        added = (entry for each in lists for entry in each if entry not in present)
        return ",".join(dict.fromkeys([*kept, *added]))
    if name == "follow_actions":
        return "|".join(dict.fromkeys(filter(None, [str(present), *values])))
    if all(map(str.isdecimal, values)):
        return max(values, key=lambda value: int(value) or float("inf"))
    return max(values, key=lambda value: (_WIDER.index(value) if value in _WIDER else 0, value))


@dataclass(frozen=True, slots=True)
class Commands:
    """Writes the lines that run one copy again."""

    options: Options
    folder: str = ""
    """Empty where no command of ours would take up the copy's options."""
    spider: str = ""
    """The one that `scrapy crawl` ran, if that is how the user works."""
    secrets: tuple[str, ...] = ()
    """The options that the copy needs and does not remember."""
    is_import: bool = False

    @classmethod
    def of(cls, site: Site, spider: str = "") -> Commands:
        store, options = site.store, site.run.options
        if not (options.remembers and options.writes_folder) or shard.membership(store).peers:
            return cls(options, spider=spider)
        known = memories.Memory()
        with suppress(SitecopyError, OSError):
            known = memory.recall(store.folder) if (store.path / memory.NAME).exists() else known
        secrets = tuple(name for name, source in known.secrets.items() if source != "a setting")
        is_import = imports.has_filled(store, site.run.id)
        return cls(options, str(store.folder), known.spider or spider, secrets, is_import)

    def again(self, changes: Mapping[str, str]) -> str:
        """A capitalised word stands for what only the user knows."""
        needed = {} if changes.keys() & {"unset", "load_cookies"} else self._placeholders()
        changes = {**changes, **{name: needed[name] for name in needed if name not in changes}}
        if self.spider:
            start = ["scrapy", "crawl", self.spider, "-a", f"out={self.folder}"]
            words = [word for name, value in changes.items() for word in ("-a", f"{name}={value}")]
        else:
            start = ["sitecopy", "update", self.folder]
            words = [word for name, value in changes.items() for word in flag_words(name, value)]
        if self.folder:
            return shlex.join([*start, *words])
        return f"the same command with {shlex.join(words)}" if words else "the same command again"

    def accepting(self, url: str = "") -> str:
        """The line that takes the doubted answer of one URL or pattern, or of all."""
        if self.is_import:
            words = ["sitecopy", "import", "FILE", "--out", self.folder, "--accept-changes"]
            return shlex.join(words)
        return self.again({"accept_changes_at": url} if url else {"accept_changes": "true"})

    def by_hand(self, url: str) -> str:
        """The line that opens the live page in a window. Empty if the copy cannot be patched."""
        can_patch = self.folder and not self.options.web_archive and url.startswith("http")
        return self.other("patch", url) if can_patch else ""

    def other(self, command: str, *arguments: str) -> str:
        """A command that takes none of the copy's options."""
        return shlex.join(["sitecopy", command, self.folder or self.options.out, *arguments])

    def _placeholders(self) -> Changes:
        found = {name: name.upper() for name in self.secrets if name in SPECS}
        return found | ({"start": "LOGIN_LINK"} if memories.LOGIN_LINK in self.secrets else {})


def flag_words(name: str, value: str) -> list[str]:
    flag = "--" + name.replace("_", "-")
    if name == "start":
        return value.split()
    if SPECS[name].read is option_values.flag:
        return [flag if option_values.flag(value) else opposite(name)]
    return [f"{flag}={value}"] if value.startswith("-") else [flag, value]
