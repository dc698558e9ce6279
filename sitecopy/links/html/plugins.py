"""The files of applets and plug-in objects."""

from __future__ import annotations

import re
from dataclasses import replace

from sitecopy.links.findings import Findings, LinkKind
from sitecopy.links.html import attributes
from sitecopy.links.html.tokens import Tag
from sitecopy.links.plan import Action
from sitecopy.links.shapes import role_by_shape
from sitecopy.links.source import Base, Source
from sitecopy.web.documents import Role

_URL_PARAMS = frozenset((b"movie", b"src", b"url", b"filename", b"data", b"source", b"href"))
_VARIABLE = re.compile(rb"=([^&=]++)")


def scan(found: Findings, tag: Tag) -> Base | None:
    """Report what an applet, object or embed loads. Returns its code base, if it has one."""
    codebase = None
    # With an ActiveX class, the attribute names the plug-in's installer instead.
    if tag.get("codebase").strip() and not tag.keyword("classid").startswith(b"clsid:"):
        codebase = Base(tag.source.base, tag.get("codebase").strip().rstrip(b"/") + b"/")
    for name in ("code", "archive", "flashvars", "classid"):
        if name in tag.attributes:
            _scan_value(found, tag.name, name.encode(), tag.value(name), codebase)
    return codebase


def scan_param(found: Findings, tag: Tag, codebase: Base | None) -> None:
    if "value" not in tag.attributes:
        return
    name, value = tag.keyword("name"), tag.value("value")
    if name in (b"code", b"archive", b"flashvars"):
        _scan_value(found, tag.name, name, value, codebase)
    elif name in _URL_PARAMS or tag.keyword("valuetype") == b"ref":
        found.link(value, LinkKind(Role.ASSET, tag.name, guess=True))
    else:
        attributes.guess(found, value, tag.name)


def _scan_value(
    found: Findings, element: str, name: bytes, value: Source, codebase: Base | None
) -> None:
    if name == b"flashvars":
        for variable in _VARIABLE.finditer(value.text):
            if role_by_shape(variable[1]) is Role.ASSET:
                found.link(
                    value, LinkKind(Role.ASSET, element, guess=True, action=None), *variable.span(1)
                )
        return
    if codebase is not None:
        value = replace(value, base=codebase)
    if name == b"archive":
        # Relative to a code base they stay right as they are, since the folder keeps the tree.
        kind = LinkKind(Role.ASSET, element, action=None if codebase else Action.LINK)
        attributes.each_word(found, value, kind, rb"[^\s,]+")
    elif name == b"code" or value.text.startswith(b"java:"):
        # A class name, and a guess because the class may be in an archive.
        path = value.text.strip().removeprefix(b"java:").removesuffix(b".class")
        if path:
            file = path.replace(b".", b"/") if b"/" not in path else path
            found.form(
                value, LinkKind(Role.ASSET, element, guess=True, action=None), file + b".class"
            )
