"""Which attributes hold URLs, and how each kind of value is read."""

from __future__ import annotations

import re
from dataclasses import replace

from sitecopy.links import css, data, mentions, srcset, templates
from sitecopy.links.escapes import DECODERS, Escape
from sitecopy.links.findings import Findings, LinkKind
from sitecopy.links.html.tokens import Tag
from sitecopy.links.js import scripts
from sitecopy.links.plan import Action
from sitecopy.links.shapes import role_by_shape
from sitecopy.links.source import Source
from sitecopy.web.documents import Role
from sitecopy.web.referrers import POLICIES


def _on(role: Role, elements: str) -> dict[str, Role]:
    return dict.fromkeys(elements.split(), role)


def _with_one_of(signs: str) -> str:
    """A pattern that looks ahead for a value in which one of these characters occurs."""
    return rf"""(?=\s*+=\s*+(?:"[^"{signs}]*+|'[^'{signs}]*+|(?!["'])[^\s>{signs}]*+)[{signs}])"""


_SVG_HREF = _on(Role.PAGE, "a") | _on(
    Role.ASSET,
    "image use script feimage filter pattern lineargradient radialgradient textpath mpath cursor "
    "tref font-face-uri",
)
ROLES = {
    "href": _SVG_HREF | _on(Role.PAGE, "area"),
    "xlink:href": _SVG_HREF,
    "src": _on(Role.ASSET, "img image script audio video source track input bgsound model")
    | _on(Role.FRAME, "iframe frame embed layer ilayer portal"),
    "data": _on(Role.FRAME, "object"),
    "poster": _on(Role.ASSET, "video"),
    "background": _on(Role.ASSET, "body table thead tbody tfoot tr td th layer ilayer"),
    "lowsrc": _on(Role.ASSET, "img"),
    "dynsrc": _on(Role.ASSET, "img"),
    "manifest": _on(Role.ASSET, "html"),
    "longdesc": _on(Role.PAGE, "img frame iframe"),
    "cite": _on(Role.PAGE, "blockquote q ins del"),
    "action": _on(Role.INERT, "form"),
    "formaction": _on(Role.INERT, "button input"),
}
"""For each attribute that holds one URL, its role on each element."""

CSS_VALUED = frozenset(
    {"style", "fill", "stroke", "filter", "mask", "clip-path", "cursor"}
    | {"marker-start", "marker-mid", "marker-end"}
)
_SRCSETS = ("srcset", "imagesrcset")
LAZY = re.compile(
    r"(?:data-)?(?:lazy|lazy-?load|orig|original)(?:-?src)?|data-(?:.+-)?(?:src|poster)"
)
_FOR_PEOPLE = ("title", "label", "name", "text", "caption", "-alt", "-id")
_PROSE = ("title", "alt", "placeholder", "value", "content", "aria-label")
_MEDIA = frozenset(("img", "source", "video", "audio", "iframe", "script", "embed", "track"))

NAME_PATTERNS = (
    *ROLES,
    *_SRCSETS,
    *("ping", "on[a-z]+", "lazy[a-z-]*", "orig[a-z-]*", "crossorigin", "referrerpolicy"),
    r"""rel(?=\s*+=\s*+["']?[\w\s]{0,60}?noreferrer)""",
    # The rest matter only with a sign of a URL in their value.
    f"(?:{'|'.join(sorted(CSS_VALUED))}){_with_one_of('(&')}",
    r"""[\w:-]++(?==["'][\[{])""",
    rf"data-[^\s/>=]*+{_with_one_of('./&')}",
)
"""Matches the name of every attribute that `scan` may act on, whatever the element."""

_JAVASCRIPT = re.compile(
    rb"[\x00-\x20]*+" + rb"[\t\n\r]*+".join(bytes([c]) for c in b"javascript:"), re.IGNORECASE
)
_HAS_DESCRIPTOR = re.compile(rb"\s\d[\d.]{0,9}[wx]\s*+(?:,|\Z)")


def scan(found: Findings, tag: Tag) -> list[int | None]:
    """Report the links in a tag's attributes. Returns the forms of those that it loads."""
    element = tag.name
    forms = []
    for name in tag.attributes:
        if (roles := ROLES.get(name)) is not None:
            # A custom element's src and href mean what the standard ones do, most of the time.
            if element in roles:
                forms.append(_url(found, tag, name, roles[element]))
            elif "-" in element and name in ("src", "href", "poster"):
                guess(found, tag.value(name), element)
        elif name in CSS_VALUED:
            css.scan(found, tag.value(name))
        elif name in _SRCSETS:
            srcset.scan(found, tag.value(name), LinkKind(Role.ASSET, element))
            forms.append(None)
        elif name.startswith("on") and name.isalpha():
            found.may_have_handlers = True
            _script(found, tag, name, tag.value(name))
        elif name == "ping" and element in ("a", "area"):
            each_word(found, tag.value(name), LinkKind(Role.INERT, element))
        elif name.startswith(("data-", "lazy", "orig")):
            _custom(found, tag, name)
        elif name not in _PROSE and tag.get(name).startswith((b"{", b"[")):
            data.scan(found, tag.value(name), element)
    return forms


def referrer_policy(tag: Tag) -> str:
    """The element's own; empty if it has none."""
    if "rel" in tag.attributes and b"noreferrer" in tag.keyword("rel").split():
        return "no-referrer"
    if "referrerpolicy" not in tag.attributes:
        return ""
    policy = tag.keyword("referrerpolicy").decode("latin-1")
    return policy if policy in POLICIES else ""


def each_word(found: Findings, value: Source, kind: LinkKind, word: bytes = rb"\S+") -> None:
    for match in re.finditer(word, value.text):
        found.link(value, kind, *match.span())


def guess(found: Findings, value: Source, element: str, default: Role | None = None) -> None:
    """Report a value that no standard calls a URL, if it looks like one."""
    role = role_by_shape(value.text, default)
    if role is not None:
        found.link(value, LinkKind(role, element, guess=True, action=Action.LINK_IF_SAVED))


def _url(found: Findings, tag: Tag, name: str, role: Role) -> int | None:
    value = tag.value(name)
    if scheme := _JAVASCRIPT.match(value.text):
        _script(found, tag, name, value.part(scheme.end(), len(value.text), Escape.PERCENT))
        return None
    is_in_page = found.can_take_sprites and tag.source is found.root
    if tag.name == "use" and is_in_page and value.text.strip()[:1] not in b"#":
        # On file:// every other file is of another origin, where <use> may not reach.
        found.has_sprites = True
        fragment = value.text.partition(b"#")[2].strip().decode("utf-8", "replace")
        return found.link(value, LinkKind(role, tag.name, action=Action.SPRITE, text=fragment))
    return found.link(value, LinkKind(role, tag.name))


def _script(found: Findings, tag: Tag, name: str, code: Source) -> None:
    if not code.scripted:
        found.has_scripts = True
        start = tag.attributes[name].start
        prefix = "data-off-" if ":" not in name else "data-off_"
        found.edit(tag.source, start, start, prefix, Action.TEXT_IF_SCRIPTS_OFF)
    scripts.scan_inline(found, code, tag.name, is_handler=True)


def _template(found: Findings, tag: Tag, name: str, value: Source) -> None:
    """It stays as written, for the page's script to fill in from the other attributes."""
    if found.scripts:
        attribute, decode = tag.attributes[name], DECODERS[Escape.MARKUP].decode
        start = max(tag.start, attribute.start - templates.REACH)
        end = min(tag.end, attribute.end + templates.REACH)
        before = decode(tag.source.text[start : attribute.start])
        markup = before + decode(tag.source.text[attribute.start : end])
        key = name.rpartition("-")[2].encode("latin-1")
        for url in templates.expand(value.text.strip(), markup, len(before)):
            data.report(found, replace(value, text=url), tag.name, key)


def _custom(found: Findings, tag: Tag, name: str) -> None:
    """An attribute that only the page's scripts read, such as those of lazy loading."""
    value, element = tag.value(name), tag.name
    text = value.text.strip()
    if name.endswith(_FOR_PEOPLE) or text.startswith(b"<") or b"{{" in text:
        return
    if text.startswith((b"{", b"[")):
        data.scan(found, value, element)
    elif found.scripts and mentions.in_attribute(found, name, value, element):
        pass
    elif templates.PLACEHOLDER.search(text):
        _template(found, tag, name, value)
    elif name.endswith(("srcset", "bgset")) or (b"." in text and _HAS_DESCRIPTOR.search(text)):
        value.guess = value.guess or not name.endswith("srcset")
        srcset.scan(found, value, LinkKind(Role.ASSET, element, guess=True))
    elif b"url(" in text:
        value.guess = True
        css.scan(found, value, element)
    elif element in _MEDIA and LAZY.fullmatch(name) and (b"/" in text or b"." in text):
        role = Role.FRAME if element == "iframe" else Role.ASSET
        found.link(value, LinkKind(role, element, guess=True))
    elif name.endswith(("src", "-bg", "-background", "-image", "-img", "-poster", "-thumb")):
        guess(found, value, element, Role.ASSET)
    else:
        guess(found, value, element, Role.PAGE if name.endswith("-href") else None)
