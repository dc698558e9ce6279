"""The files of applets and plug-in objects.

Parameters come in any order, so each element's are gathered, and `report` reads them at the end.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from sitecopy.links import players, strings
from sitecopy.links.findings import Findings, LinkKind, Plugin
from sitecopy.links.html import attributes
from sitecopy.links.html.tokens import Tag
from sitecopy.links.plan import Action
from sitecopy.links.source import Base, Source
from sitecopy.web.documents import Role
from sitecopy.web.plugins import Embed, Player, Reference, RelativeTo, Trust

_URL_PARAMS = frozenset(("movie", "src", "url", "filename", "data", "source", "href"))
_ARCHIVES = ("archive", "cache_archive")
_NO_FILES = frozenset(("code", *_ARCHIVES, "codebase", "classid", "flashvars", "base", "type"))
_INSTALLERS = ("pluginspage", "pluginurl")
_FLASH = re.compile(rb"shockwave-flash|futuresplash|clsid:d27cdb6e|\.s(?:wf|pl)(?:[?#\s]|\Z)", re.I)
_END = re.compile(rb"</object", re.IGNORECASE)
_ARCHIVE = rb"[^\s,]+"


def scan(found: Findings, tag: Tag) -> None:
    """Note an applet, object or embed."""
    settings = {name.removeprefix("java_"): tag.value(name) for name in tag.attributes}
    # With an ActiveX class, the attribute names the plug-in's installer instead.
    if tag.keyword("classid").startswith(b"clsid:"):
        settings.pop("codebase", None)
    outer = found.plugins[-1] if found.plugins else None
    plugin = Plugin(tag.name, tag.source.base, settings, tag.end)
    if outer and outer.tag == "object" and not _END.search(tag.source.text, outer.end, tag.start):
        _share_base(outer, plugin)
    found.plugins.append(plugin)
    if tag.name != "embed":
        found.open_plugin = found.plugins[-1]


def _share_base(outer: Plugin, inner: Plugin) -> None:
    """They are one movie for two browsers, and authors often give the base to only one."""
    if base := inner.settings.get("base") or outer.settings.get("base"):
        inner.settings.setdefault("base", base)
        outer.settings.setdefault("base", base)


def scan_param(found: Findings, tag: Tag) -> None:
    if "value" not in tag.attributes:
        return
    name = tag.keyword("name").decode("latin-1").removeprefix("java_")
    value = tag.value("value")
    if found.open_plugin is None:  # a script writes the element in pieces
        found.open_plugin = Plugin("object", tag.source.base)
        found.plugins.append(found.open_plugin)
    settings = found.open_plugin.settings
    if name in _NO_FILES:
        settings[name] = value
        return
    settings.setdefault(name, value)
    if name in _URL_PARAMS or tag.keyword("valuetype") == b"ref":
        found.link(value, LinkKind(Role.ASSET, tag.name, guess=True))
    else:
        attributes.guess(found, value, tag.name)


def report(found: Findings) -> tuple[Embed, ...]:
    """Call once the whole document is read, and so its base is known."""
    embeds: list[Embed] = []
    for plugin in found.plugins:
        is_java = plugin.text("classid").startswith(b"java:") or any(
            name in plugin.settings for name in ("code", *_ARCHIVES)
        )
        embeds += _applet(found, plugin) if is_java else _movie(found, plugin)
    return tuple(dict.fromkeys(embeds))


def _movie(found: Findings, plugin: Plugin) -> Iterator[Embed]:
    names = dict.fromkeys(filter(None, (plugin.movie, *map(plugin.text, ("data", "src", "movie")))))
    kind = b" ".join((*names, plugin.text("type"), plugin.text("classid")))
    page = players.directory(found.base_url(plugin.base))
    variables = strings.in_variables(strings.decoded(plugin.text("flashvars")), Trust.GIVEN)
    references = tuple(dict.fromkeys((*plugin.references, *variables)))
    if not (plugin.movie or references or _FLASH.search(kind)):
        return
    # A script may compute the movie's name, and its variables are of use all the same.
    for name in names or [b"./"]:
        if (movie := found.url(plugin.base, name)) is None:
            continue
        for written in dict.fromkeys(plugin.bases or [plugin.text("base")]):
            if written == b".":
                base = players.directory(movie)
            else:
                base = (written and found.url(plugin.base, _as_directory(written))) or page
            yield Embed(Player(page, base, movie), plugin.tag, references)


def _applet(found: Findings, plugin: Plugin) -> Iterator[Embed]:
    codebase = plugin.text("codebase")
    base = Base(plugin.base, _as_directory(codebase)) if codebase else plugin.base
    references = list(_classes(found, plugin, base))
    archives: list[str | None] = []
    for value in filter(None, map(plugin.settings.get, _ARCHIVES)):
        # Relative to a code base they stay right as they are, since the folder keeps the tree.
        kind = LinkKind(Role.ASSET, plugin.tag, action=None if codebase else Action.LINK)
        attributes.each_word(found, replace(value, base=base), kind, _ARCHIVE)
        archives += (found.url(base, name) for name in re.findall(_ARCHIVE, value.text))
    for name, value in plugin.settings.items():
        if name not in _NO_FILES and name not in _INSTALLERS:
            references += strings.in_parameter(strings.decoded(value.text))
    page, code = (players.directory(found.base_url(each)) for each in (plugin.base, base))
    player = Player(page, code, archives=tuple(dict.fromkeys(filter(None, archives))))
    yield Embed(player, plugin.tag, tuple(dict.fromkeys(references)))


def _classes(found: Findings, plugin: Plugin, base: Base) -> Iterator[Reference]:
    for name in ("code", "classid"):
        value: Source | None = plugin.settings.get(name)
        if value is None or not (name == "code" or value.text.startswith(b"java:")):
            continue
        if path := value.text.strip().removeprefix(b"java:").removesuffix(b".class"):
            file = (path if b"/" in path else path.replace(b".", b"/")) + b".class"
            # A guess, because the class may be in an archive.
            kind = LinkKind(Role.ASSET, plugin.tag, guess=True, action=None)
            found.form(replace(value, base=base), kind, file)
            yield Reference(strings.decoded(file), anchor=RelativeTo.CLASS_PATH, trust=Trust.GIVEN)


def _as_directory(written: bytes) -> bytes:
    return written.rstrip(b"/") + b"/"
