"""The option table as the fields of a form, and a form's answers as options."""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from aiohttp.web import FileField

from sitecopy.config import option_values
from sitecopy.config.memory import value_as_typed
from sitecopy.config.options import SPECS, Group
from sitecopy.errors import SitecopyError
from sitecopy.ui.invocation import OFFERED, PROFILES, UPLOADED
from sitecopy.util.text import format_size

Form = Mapping[str, object]

_SHOWN_SECRETS = ("user", "login_url", "method", "proxy_user")
_NO_FIELD = ("start", "unset")
_LABELS = {
    "start": "Address",
    "user": "User name",
    "login_url": "Address of the login page",
    "load_cookies": "Cookie file",
}


class Widget(StrEnum):
    TEXT = "text"
    LINES = "lines"
    PASSWORD = "password"
    CHOICE = "choice"
    FILE = "file"


@dataclass(frozen=True, slots=True)
class OptionField:
    name: str
    label: str
    help: str
    widget: Widget
    default: str
    choices: Mapping[str, str]
    """By value, its label."""

    @property
    def is_hidden(self) -> bool:
        """Whether a value that was given stays out of the page."""
        return self.widget is Widget.FILE or is_hidden(self.name)


def is_hidden(name: str) -> bool:
    return SPECS[name].secret and name not in _SHOWN_SECRETS


def field_for(name: str) -> OptionField:
    spec, choices = SPECS[name], dict[str, str]()
    default = value_as_typed(spec.default) if spec.default else ""
    if spec.read is option_values.flag:
        choices, default = {"true": "Yes", "false": "No"}, "yes" if spec.default else "no"
    elif isinstance(spec.read, option_values.OneOf) or name == "profile":
        choices = {word: word for word in getattr(spec.read, "choices", PROFILES)}
    elif spec.read is option_values.size and spec.default:
        default = format_size(spec.default)
    widget = Widget.CHOICE if choices else Widget.PASSWORD if is_hidden(name) else Widget.TEXT
    if spec.read is option_values.headers:
        widget = Widget.LINES
    label = _LABELS.get(name) or name.replace("_", " ").capitalize()
    widget = Widget.FILE if name in UPLOADED else widget
    return OptionField(name, label, spec.help, widget, "" if name == "render" else default, choices)


def option_groups(but: Iterable[str] = ()) -> dict[str, list[OptionField]]:
    """By the title of their group."""
    left_out = {*but, *_NO_FIELD}
    fields = [field_for(name) for name in OFFERED if name not in left_out]
    groups = {group.value: [x for x in fields if SPECS[x.name].group is group] for group in Group}
    return {title: members for title, members in groups.items() if members}


def text_of(form: Form, name: str) -> str:
    value = form.get(name, "")
    return value.replace("\r\n", "\n").strip() if isinstance(value, str) else ""


def options_in(form: Form, uploads: Path) -> dict[str, str]:
    """Those that were filled in. A file is put in `uploads`, under the name of its option."""
    values = {}
    for name in (name for name in SPECS if name in form):
        if name not in OFFERED or (name in UPLOADED and text_of(form, name)):
            raise SitecopyError(f"the option {name} can be set only on the command line")
        if isinstance(file := form[name], FileField) and name in UPLOADED:
            values[name] = str(keep_upload(file, uploads / name))
        elif isinstance(typed := form[name], str) and typed.strip():
            values[name] = typed if name.endswith("password") else text_of(form, name)
    return values


def keep_upload(upload: FileField, path: Path) -> Path:
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with path.open("wb") as file:
        shutil.copyfileobj(upload.file, file)
    return path
