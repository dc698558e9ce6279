"""Makes a button of the command line that closes a gap.

The line comes back with the form, and may come from a stranger's copy. So it is never run as it
stands: it is taken apart, and only options that a form may give are put together again.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from sitecopy.config import option_values
from sitecopy.config.options import SPECS, Options, opposite
from sitecopy.errors import SitecopyError
from sitecopy.report.gaps.causes import SUCH_AS, Step
from sitecopy.report.gaps.remedies import Commands
from sitecopy.ui.fields import OptionField, field_for
from sitecopy.ui.home import KeptCopy
from sitecopy.ui.invocation import OFFERED, UPLOADED, Invocation
from sitecopy.web import urls

_PLACEHOLDER = re.compile(r"[A-Z_]+")
_REPAIRS = {"rebuild": set(), "recover": set(), "verify": {"--repair", "--browser"}}
_FLAGS = {"--" + name.replace("_", "-"): name for name in SPECS}
_OFF = {opposite(name): name for name, spec in SPECS.items() if spec.read is option_values.flag}


@dataclass(frozen=True, slots=True)
class Button:
    line: str
    label: str
    condition: str = ""
    """When to press it, or what it would open, if the label does not say."""
    command: str = ""
    """Empty for a line that the interface can only show."""
    flags: tuple[str, ...] = ()
    values: Mapping[str, str] = field(default_factory=dict)
    compares: str = ""
    """The URL whose doubted answer it shows."""

    @property
    def asks(self) -> list[OptionField]:
        """What only the user knows."""
        return [field_for(name) for name, value in self.values.items() if _is_open(name, value)]

    @property
    def may_change_site(self) -> bool:
        return "follow_actions" in self.values or self.values.get("posts") == "all"

    def invocation(self, copy: KeptCopy, answers: Mapping[str, str]) -> Invocation:
        if not self.command:
            raise SitecopyError("That can be done only on the command line.")
        values = dict(self.values)
        for asked in self.asks:
            if not (answer := answers.get(asked.name)):
                raise SitecopyError(f"Please fill in: {asked.label}.")
            kept = values[asked.name].split()[:-1] if asked.name == "start" else []
            values[asked.name] = " ".join([*kept, answer])
        return Invocation.of(self.command, copy.folder, *self.flags).with_options(values)


def button_for(step: Step) -> Button:
    purpose, line = step
    deed, _, example = purpose.removeprefix("To ").partition(SUCH_AS)
    label, condition = deed.capitalize(), example and f"such as {example}"
    if not purpose.startswith("To "):
        label, condition = "Run again", purpose
    with suppress(ValueError, LookupError, StopIteration):
        match shlex.split(line):
            case ["sitecopy", "diff", _, "--url", url]:
                return Button(line, label, compares=url)
            case ["sitecopy", "update", _, *words] | ["scrapy", "crawl", "sitecopy", _, _, *words]:
                values = _options(iter(words))
                if values.keys() & {"accept_changes", "accept_changes_at"}:
                    label = "Accept" if "accept_changes_at" in values else "Accept all"
                if all(_is_allowed(name, value) for name, value in values.items()):
                    return Button(line, label, condition, "update", values=values)
            case ["sitecopy", "patch", _, url] if url.startswith(("http://", "https://")):
                return Button(line, label, condition, "patch", (urls.without_userinfo(url),))
            case ["sitecopy", command, _, *flags] if set(flags) <= _REPAIRS[command]:
                return Button(line, label, condition, command, tuple(flags))
    return Button(line, label, purpose)


def run_again(copy: KeptCopy, needs: tuple[str, ...], purpose: str, **changes: str) -> Button:
    commands = Commands(Options(), str(copy.folder), secrets=needs)
    return button_for(Step(purpose, commands.again(changes)))


def _options(words: Iterator[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for word in words:
        flag, equals, value = word.partition("=")
        if word == "-a":
            name, _, values[name] = next(words).partition("=")
        elif not word.startswith("-"):
            values["start"] = f"{values.get('start', '')} {word}".strip()
        elif flag not in _FLAGS:
            values[_OFF[flag]] = "false"
        elif SPECS[_FLAGS[flag]].read is option_values.flag:
            values[_FLAGS[flag]] = "true"
        else:
            values[_FLAGS[flag]] = value if equals else next(words)
    return values


def _is_open(name: str, value: str) -> bool:
    if name == "start":
        return bool(_PLACEHOLDER.fullmatch(value.rpartition(" ")[2]))
    return (name in UPLOADED or SPECS[name].secret) and bool(_PLACEHOLDER.fullmatch(value))


def _is_allowed(name: str, value: str) -> bool:
    if name == "start":
        return not any(map(_PLACEHOLDER.fullmatch, value.split()[:-1]))
    return name in OFFERED and (name not in UPLOADED or _is_open(name, value))
