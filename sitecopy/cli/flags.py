"""Command-line flags from the declared options."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from sitecopy.cli.parser import Parser
from sitecopy.config import option_values
from sitecopy.config.options import SPECS, Group, Spec, opposite

Setter = Callable[[dict[str, Any], str], None]
_METAVARS: dict[object, str] = {
    option_values.count: "N",
    option_values.positive: "N",
    option_values.size: "SIZE",
    option_values.seconds: "TIME",
    option_values.commas: "LIST",
}


class FlagHolder(Protocol):
    """A parser, or one of its groups, for which argparse has no public type."""

    def add_argument(self, *flags: str, **details: Any) -> argparse.Action: ...


def _is_list(spec: Spec) -> bool:
    return isinstance(spec.default, tuple) and spec.read is not option_values.viewport


def metavar_of(spec: Spec) -> str:
    """Empty for a switch."""
    return "" if spec.read is option_values.flag else _METAVARS.get(spec.read, "VALUE")


def assign(name: str) -> Setter:
    """Lists add up when repeated, and an empty value clears them; otherwise the last one wins."""

    def set_value(values: dict[str, Any], value: str) -> None:
        if _is_list(SPECS[name]):
            values[name] = [*values.get(name, ()), value] if value else []
        else:
            values[name] = value

    return set_value


def constant(**fixed: object) -> Setter:
    return lambda values, _: values.update(fixed)


def add_flag(
    parser: FlagHolder,
    flags: Sequence[str],
    setter: Setter,
    metavar: str | None,
    help: str,
) -> None:
    """Flags act on `arguments.values` in the order given. Without a metavar they take no value."""

    class Apply(argparse.Action):
        """Hands the value to `setter`."""

        def __call__(self, _: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
            setter(namespace.values, value or "")

    nargs = None if metavar else 0
    text = help.replace("%", "%%").replace("`", "")
    parser.add_argument(*flags, action=Apply, nargs=nargs, metavar=metavar, help=text, dest="_")


def describe(default: object) -> str:
    if isinstance(default, bool):
        return str(default).lower()
    if isinstance(default, tuple):
        return ("x" if default and isinstance(default[0], int) else ",").join(map(str, default))
    if isinstance(default, int) and default >= 1 << 30:
        return f"{default >> 30}g"
    return f"{default:g}" if isinstance(default, float) and default else str(default or "")


def help_for(name: str, default: object) -> str:
    spec = SPECS[name]
    if spec.read is option_values.flag:
        return spec.help + (f" On unless {opposite(name)}." if default else "")
    return spec.help + (f" Default: {shown}." if (shown := describe(default)) else "")


def add_options(parser: Parser, *, aliases: Mapping[str, Sequence[str]]) -> None:
    parser.set_defaults(values={})
    groups = {group: parser.add_argument_group(group.value) for group in Group}
    for name, spec in SPECS.items():
        if name == "start":
            continue
        flags = [*aliases.get(name, ()), "--" + name.replace("_", "-")]
        section, text = groups[spec.group], help_for(name, spec.default)
        if metavar := metavar_of(spec):
            add_flag(section, flags, assign(name), metavar, text)
            continue
        off = opposite(name)
        add_flag(section, flags, constant(**{name: True}), None, text)
        if off != "--proxy":
            add_flag(section, [off], constant(**{name: False}), None, argparse.SUPPRESS)
        parser.switches |= dict.fromkeys(flags, off)
