"""A flag, and what all the flags of one call add up to."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from sitecopy.config import option_values

ON, OFF = "on", "off"


class Where(Enum):
    """The crawls to which a flag makes a difference."""

    ALWAYS = ""
    FTP = " for FTP"
    LINKS = " for links in pages"


@dataclass(frozen=True, slots=True)
class Unsupported:
    """Something that was asked for and cannot be done."""

    flag: str
    reason: str
    where: Where = Where.ALWAYS
    stops: bool = True
    """Otherwise the crawl goes on after a warning, since it will lack nothing."""


@dataclass(slots=True)
class Call:
    """The wgetrc files and then the command line are applied to this, in their order."""

    values: dict[str, Any] = field(default_factory=dict)
    """By option."""
    settings: dict[str, Any] = field(default_factory=dict)
    """Scrapy's."""
    environment: dict[str, str] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)
    """By flag, the header lines that it adds. An empty --header does not clear these."""
    refusals: dict[str, Unsupported] = field(default_factory=dict)
    """By flag, so that a later one can take back what an earlier one asked for."""
    noted: dict[str, str] = field(default_factory=dict)
    """By flag, the values that are acted on only once all flags have been read."""

    def is_on(self, option: str) -> bool:
        return str(self.values.get(option)).lower() in option_values.TRUE

    def may_meet(self, where: Where) -> bool:
        if where is Where.ALWAYS:
            return True
        if where is Where.LINKS:
            return self.is_on("recursive") or self.is_on("page_requisites")
        starts = option_values.words(self.values.get("start", ()))
        is_named = any(url.lower().startswith(("ftp:", "ftps:")) for url in starts)
        return is_named or self.is_on("follow_ftp") or bool(self.values.get("input_file"))


Setter = Callable[[Call, str], None]


@dataclass(frozen=True, slots=True)
class Flag:
    """One flag under all its names. That of a switch is applied with ON or OFF."""

    names: tuple[str, ...]
    """With their dashes."""
    apply: Setter
    metavar: str = ""
    """Empty for a switch."""
    help: str = ""
    commands: tuple[str, ...] = ()
    """Its names in a wgetrc, besides its long names."""
    option: str = ""
    """The option that it sets, if it does no more than that."""
    is_wgets: bool = True
    implied: str = ""
    """The value of a flag that takes one only after `=`, when it has none."""

    @property
    def long_names(self) -> list[str]:
        return [name[2:] for name in self.names if name.startswith("--")]


@dataclass(frozen=True, slots=True)
class Spelling:
    """One way to write a flag."""

    flag: Flag
    negates: bool = False

    def value(self, given: str) -> str:
        """What to apply the flag with. Raises ValueError if a switch is neither on nor off."""
        if self.flag.metavar:
            return given
        return ON if option_values.flag(given) != self.negates else OFF
