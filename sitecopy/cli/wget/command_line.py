"""Reads a command line as GNU getopt does: clusters, abbreviations, and values of any shape."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NoReturn

from sitecopy.cli.wget.model import ON, Flag, Spelling
from sitecopy.cli.wget.table import FLAGS
from sitecopy.config import option_values
from sitecopy.config.options import opposite
from sitecopy.util.text import suggestion


def _spellings() -> dict[str, Spelling]:
    found: dict[str, Spelling] = {}
    for flag in FLAGS:
        for name in () if flag.metavar else flag.long_names:
            found[f"--no-{name}"] = Spelling(flag, negates=True)
            found[opposite(name.replace("-", "_"))] = Spelling(flag, negates=True)
    found |= {name: Spelling(flag) for flag in FLAGS for name in flag.names}
    return found | {"-nv": found["--no-verbose"]}


SPELLINGS = _spellings()
"""By name, with its dashes."""


@dataclass(frozen=True, slots=True)
class CommandLine:
    flags: list[tuple[Flag, str]] = field(default_factory=list)
    """Each with its value, in the order given."""
    urls: list[str] = field(default_factory=list)

    def last(self, name: str) -> str:
        """The value that the flag with this long name was last given, or ""."""
        return next((value for flag, value in self.flags[::-1] if name in flag.long_names), "")


def read(argv: list[str], fail: Callable[[str], NoReturn]) -> CommandLine:
    return _ArgumentReader(argv, fail).read()


class _ArgumentReader:
    def __init__(self, argv: list[str], fail: Callable[[str], NoReturn]) -> None:
        self._words = deque(argv)
        self._fail = fail
        self._line = CommandLine()

    def read(self) -> CommandLine:
        while self._words and (word := self._words.popleft()) != "--":
            if word.startswith("--"):
                name, equals, value = word.partition("=")
                self._take(self._in_full(name), value if equals else None)
            elif word.startswith("-") and word != "-":
                self._cluster(word[1:])
            else:
                self._line.urls.append(word)
        self._line.urls.extend(self._words)
        return self._line

    def _in_full(self, typed: str) -> str:
        """Only wget's own flags can be abbreviated, so a new option of ours breaks no script."""
        if typed in SPELLINGS:
            return typed
        matches = {
            spelling: name
            for name, spelling in SPELLINGS.items()
            if name.startswith(typed) and spelling.flag.is_wgets
        }
        if not matches:
            self._fail(f"unsupported option {typed}{suggestion(typed, SPELLINGS)}")
        if len(matches) > 1:
            self._fail(f"{typed} could be any of {', '.join(sorted(matches.values()))}")
        return matches.popitem()[1]

    def _cluster(self, letters: str) -> None:
        while letters:
            name, letters = f"-{letters[0]}", letters[1:]
            if name == "-n":  # it takes the letters that follow, as in -mkEpnp
                for letter in letters or self._next_word(name):
                    self._add(f"-n{letter}", ON)
                return
            if self._spelling(name).flag.metavar or letters.startswith("="):
                self._take(name, letters.removeprefix("=") if letters else None)
                return
            self._take(name, ON if letters else None)

    def _take(self, name: str, value: str | None) -> None:
        """Without a `value` in its own word, a flag may take the next word."""
        if value is None and (flag := self._spelling(name).flag).metavar:
            value = flag.implied or self._next_word(name)
        elif value is None:
            truths = option_values.TRUE + option_values.FALSE
            has_value = self._words and self._words[0].lower() in truths
            value = self._words.popleft() if has_value else ON
        self._add(name, value)

    def _add(self, name: str, value: str) -> None:
        spelling = self._spelling(name)
        try:
            self._line.flags.append((spelling.flag, spelling.value(value)))
        except ValueError:
            self._fail(f"bad value {value!r} for {name}: expected on or off, true or false")

    def _spelling(self, name: str) -> Spelling:
        return SPELLINGS.get(name) or self._fail(f"unsupported option {name}")

    def _next_word(self, name: str) -> str:
        return self._words.popleft() if self._words else self._fail(f"{name} needs a value")
