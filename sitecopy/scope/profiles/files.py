"""Reads profiles: the shipped ones, and a user's file, of which every fault is named."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable
from dataclasses import MISSING, fields
from functools import cache, lru_cache
from importlib import resources
from pathlib import Path
from typing import Any, TypeVar

from sitecopy.config import userfiles
from sitecopy.errors import Exit, SitecopyError
from sitecopy.scope.profiles.model import (
    AUTO,
    NONE,
    Clutter,
    ClutterKind,
    Excerpt,
    Find,
    OtherSpelling,
    Profile,
    Same,
    StandIn,
    Value,
)
from sitecopy.scope.profiles.placeholders import PLACEHOLDER, expression
from sitecopy.util.paths import user_path
from sitecopy.util.text import suggestion

_Table = TypeVar("_Table", Profile, Value, Clutter, Same, OtherSpelling, Excerpt, Find, StandIn)
_RULES: dict[str, Any] = {
    "clutter": Clutter,
    "same": Same,
    "spelling": OtherSpelling,
    "excerpt": Excerpt,
    "find": Find,
    "stand_in": StandIn,
}


class _Fault(Exception):
    """What is wrong with a profile, and where in it."""


@cache
def shipped() -> dict[str, Profile]:
    files = (file for file in resources.files(__package__).iterdir() if file.name.endswith(".toml"))
    texts = {file.name.removesuffix(".toml"): file.read_text("utf-8") for file in files}
    return {name: _profile(texts[name], name=name, source="") for name in sorted(texts)}


def full_name(option: str) -> str:
    """The value of `profile` as a run keeps it, which means the same from any directory."""
    if option.lower() in (AUTO, NONE) or option.lower() in shipped():
        return option.lower()
    if re.fullmatch(r"[\w-]*", option) and not Path(option).is_file():
        names = [AUTO, NONE, *shipped()]
        raise SitecopyError(
            f"profile: there is none called {option!r}{suggestion(option.lower(), names)}; "
            f"give {', '.join(names)} or the path of a file",
            Exit.USAGE,
        )
    return str(user_path(option, "profile").absolute())


def named(name: str, source: str = "") -> Profile:
    """`name` is a full one. `source` stands for the text of a user's file."""
    if name in shipped():
        return shipped()[name]
    return _of_user(name, source or userfiles.read_text(name, "profile"))


@lru_cache(maxsize=8)
def _of_user(name: str, source: str) -> Profile:
    try:
        profile = _profile(source, name=name, source=source)
        check(profile)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = "; put an expression in 'single quotes'" if "\\" in str(error) else ""
        message = f"profile: {name} is not valid TOML: {error}{hint}"
        raise SitecopyError(message, Exit.USAGE) from None
    except _Fault as fault:
        raise SitecopyError(f"profile: {name}: {fault}", Exit.USAGE) from None
    return profile


def _profile(text: str, *, name: str, source: str) -> Profile:
    table = tomllib.loads(text)
    if not table:
        raise _Fault("it is empty")
    return _build(Profile, {"title": Path(name).stem} | table, "", name=name, source=source)


def _build(kind: type[_Table], table: object, where: str, **fixed: Any) -> _Table:
    if not isinstance(table, dict):
        raise _Fault(f"{where}expected a table")
    known = {field.name: field for field in fields(kind) if field.name not in fixed}
    for key in table:
        if key not in known:
            hint = suggestion(key, known) or f"; the keys here are {', '.join(known)}"
            raise _Fault(f"{where}unknown key {key!r}{hint}")
    for key, field in known.items():
        if key not in table and field.default is field.default_factory is MISSING:
            raise _Fault(f"{where}{key} is missing")
    read = {key: _read(key, str(known[key].type), value, where) for key, value in table.items()}
    return kind(**read, **fixed)


def _read(key: str, annotation: str, value: object, where: str) -> Any:
    if annotation == "str":
        if not isinstance(value, str) or not (value or key == "default"):
            raise _Fault(f"{where}{key} must be text in quotes, and not empty")
        return value
    if annotation == "bool":
        if not isinstance(value, bool):
            raise _Fault(f"{where}{key} must be true or false")
        return value
    if annotation == "ClutterKind":
        if value not in list(ClutterKind):
            raise _Fault(f"{where}{key} must be one of {', '.join(ClutterKind)}")
        return ClutterKind(str(value))
    if annotation == "tuple[str, ...]":
        items = value if isinstance(value, list) else [value]
        return tuple(_read(key, "str", item, where) for item in items)
    if key == "values":
        if not isinstance(value, dict):
            raise _Fault("write each value as a table, [values.NAME]")
        return {name: _build(Value, table, f"[values.{name}]: ") for name, table in value.items()}
    if not isinstance(value, list):
        raise _Fault(f"write each {key} as a table in double brackets, [[{key}]]")
    return tuple(_build(_RULES[key], table, _place(key, n)) for n, table in enumerate(value))


def _place(key: str, index: int) -> str:
    return f"[[{key}]] number {index + 1}: "


def check(profile: Profile) -> None:
    """Every expression compiles, and every `${name}` will have a value."""
    names: list[str] = []
    for sign in profile.signs:
        _groups(sign, names, "signs")
    for name, value in profile.values.items():
        for pattern in value.find:
            if not {"url", "text"} & set(_groups(pattern, names, f"[values.{name}]: find")):
                raise _Fault(f"[values.{name}]: find needs a group (?P<url>...) or (?P<text>...)")
        _require_known(value.default, names, f"[values.{name}]: default")
        names.append(name)
    _groups(profile.within, names, "within")
    _groups(profile.shared, names, "shared")
    for pattern in profile.own_address:
        if "url" not in _groups(pattern, names, "own_address"):
            raise _Fault("own_address needs a group (?P<url>...)")
    _groups(profile.beside, names, "beside")
    for url in profile.lists:
        _require_known(url, names, "lists")
    for url in profile.searches:
        _require_known(url, names, "searches")
        if not re.search(r"\?[^?&=]+\Z", url):
            raise _Fault("searches must each end in ? and the name of the field, as /find?q does")
    for key in _RULES:
        for index, rule in enumerate(getattr(profile, key)):
            where, groups = _place(key, index), []
            for part in ("match", "at", "unless"):
                groups += _groups(getattr(rule, part, ""), names, where + part)
            _require_known(getattr(rule, "url", ""), names + groups, where + "url")
            if isinstance(rule, Find) and rule.read is not ClutterKind.PAGE and not rule.at:
                raise _Fault(f"{where}at must say which {rule.read} to read")
            for part in ("match", "shown") if isinstance(rule, Excerpt) else ():
                if "id" not in _groups(getattr(rule, part), names, where + part):
                    raise _Fault(f"{where}{part} needs a group (?P<id>...)")
            if isinstance(rule, StandIn) and rule.separator and "part" not in groups:
                raise _Fault(f"{where}with a separator, match needs a group (?P<part>...)")


def _groups(pattern: str, names: list[str], where: str) -> list[str]:
    _require_known(pattern, names, where)
    try:
        return list(re.compile(expression(pattern, dict.fromkeys(names, "x"))).groupindex)
    except (re.error, OverflowError) as error:
        raise _Fault(f"{where} is not a valid regular expression: {error}") from None


def _require_known(template: str, names: Iterable[str], where: str) -> None:
    for name in PLACEHOLDER.findall(template):
        if name not in names:
            raise _Fault(f"{where} names ${{{name}}}, which is no value or group")
