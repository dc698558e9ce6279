"""Carries out a document's plan, by splicing at the positions in it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping, Set
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING
from urllib.parse import quote

from sitecopy.links.escapes import Escape, escape
from sitecopy.links.plan import PRESCAN, Action, Fix, Plan, Style
from sitecopy.links.variables import VariableUsers
from sitecopy.web import urls
from sitecopy.web.documents import Document, Link

if TYPE_CHECKING:
    from sitecopy.links.inlining import Inliner

FOR_FILES = frozenset(Fix) - {Fix.SCRIPTS}
"""The fixes for a document that is kept as a file, without its headers."""

_LINKS = (Action.LINK, Action.LINK_IF_SAVED, Action.SPRITE, Action.EMBED, Action.VARIABLE)
_NEEDS_CARE = re.compile(r"[^\w./#%~?=:+@-]", re.ASCII)
_EASY_ESCAPES = frozenset(("", Escape.MARKUP, Escape.CSS))
"""These change nothing in a reference that needs no care."""
_LINK_IF_SAVED = int(Action.LINK_IF_SAVED)  # an enum's members are slow to look up
_PRINTABLE = "".join(map(chr, range(0x21, 0x7F))).translate(dict.fromkeys(b'"<>'))


def splice(
    body: bytes,
    document: Document,
    targets: Mapping[str, str],
    *,
    head: str = "",
    fixes: Set[int] = FOR_FILES,
    read: Callable[[str], bytes | None] | None = None,
    stand_in: Callable[[Link], str | None] | None = None,
    keeps: Callable[[Link, str], bool] | None = None,
) -> bytes:
    """`body` with its plan carried out. `document` is what `find_links` gave for these same bytes.

    `targets` gives the reference to write for each URL that is saved; any other link becomes
    absolute. `head` is ASCII markup to put before a page's first script or resource, and `fixes`
    are the other edits to make. `read` gives a saved body, for the images that a browser will not
    load from another file on disk. `stand_in` may give a reference for a link that is not saved.
    `keeps` is given each link as it is written, and is true if it is to stay so.
    """
    if not document.plan:
        return body
    plan = Plan.load(document.plan)
    if plan.body_size != len(body):
        raise ValueError("the plan was made for another body")
    filler = _Filler(document, targets, head=head, fixes=fixes, read=read, stand_in=stand_in)
    pieces = [body[start:end] for start, end in pairwise((0, *plan.cuts, len(body)))]
    styles = plan.styles
    texts = [
        filler.fill(styles[style], link)
        for link, style in zip(plan.form_links, plan.form_styles, strict=True)
    ]
    if filler.postponed:
        _fill_postponed(plan, filler, texts)
    if keeps:
        for form, written in dict(zip(plan.slot_forms, pieces[1::2], strict=True)).items():
            is_link = styles[plan.form_styles[form]].action in _LINKS
            if is_link and keeps(document.links[plan.form_links[form]], filler.decode(written)):
                texts[form] = None
    pieces[1::2] = [
        old if (new := texts[form]) is None else new
        for old, form in zip(pieces[1::2], plan.slot_forms, strict=True)
    ]
    return b"".join(pieces)


def _fill_postponed(plan: Plan, filler: _Filler, texts: list[bytes | None]) -> None:
    uses: Counter[int] = Counter()
    for form, number in enumerate(plan.form_styles):
        style = plan.styles[number]
        if style.action < Action.EMBED:
            continue
        if style.action in (Action.EMBED, Action.VARIABLE):
            uses = uses or Counter(plan.slot_forms)
            fill = filler.embed if style.action == Action.EMBED else filler.variable
            texts[form] = fill(style, plan.form_links[form], uses[form])
        elif style.action == Action.SPRITE_COPIES:
            texts[form] = filler.sprite_copies()
        elif style.action == Action.TEXT_IF_DECLARED_LATE and _is_late(plan, texts):
            texts[form] = filler.fill(style._replace(action=Action.TEXT), 0)


def _is_late(plan: Plan, texts: list[bytes | None]) -> bool:
    end = plan.declaration_end
    for index, form in enumerate(plan.slot_forms):
        start = plan.cuts[2 * index]
        if start >= plan.declaration_end:
            break
        if (text := texts[form]) is not None:
            end += len(text) - (plan.cuts[2 * index + 1] - start)
    return end > PRESCAN


class _Filler:
    """Works out the bytes for each form; None keeps what is there."""

    def __init__(
        self,
        document: Document,
        targets: Mapping[str, str],
        *,
        head: str,
        fixes: Set[int],
        read: Callable[[str], bytes | None] | None,
        stand_in: Callable[[Link], str | None] | None,
    ) -> None:
        self.postponed = False
        """Some form depends on what the others come to."""
        self._links = document.links
        self._targets = targets
        self._head = head
        self._fixes = fixes
        self._read = read
        self._stand_in = stand_in or (lambda _: None)
        self._inliner: Inliner | None = None
        # All that is written is ASCII, which only UTF-16 spells in its own way.
        self._codec = document.charset if document.charset.startswith("utf-16") else "ascii"

    def fill(self, style: Style, link: int) -> bytes | None:
        action, escapes, text, has_fragment, fix = style
        if action <= _LINK_IF_SAVED:
            url = self._links[link].url
            reference = self._targets.get(url)
            if reference is None and (reference := self._stand_in(self._links[link])) is None:
                if action == _LINK_IF_SAVED:
                    return None
                reference = url
            elif has_fragment:
                reference = reference.partition("#")[0]
            if _NEEDS_CARE.search(reference) or escapes not in _EASY_ESCAPES:
                reference = escape(quote(reference, _PRINTABLE, errors="replace"), escapes)
            return reference.encode(self._codec)
        new = self._text(action, text, link, fix in self._fixes)
        return None if new is None else self.encode(escape(new, escapes))

    def embed(self, style: Style, link: int, uses: int) -> bytes | None:
        url = self._links[link].url
        inliner = None if style.has_fragment else self._inliner_for(url)
        data = inliner.data_url(url, uses) if inliner else None
        if data is None:
            return self.fill(style._replace(action=Action.LINK), link)
        return self.encode(escape(data, style.escapes))

    def variable(self, style: Style, link: int, uses: int) -> bytes | None:
        """Where no one reference suits all who use it, the image itself does."""
        name, _, relative = style.text.partition(" ")
        if sheets := self._variable_users.of(name):
            url = (relative and urls.resolve(relative, sheets[0])) or self._links[link].url
            if reference := self._variable_users.reference(url, sheets):
                return self.encode(escape(reference, style.escapes))
        return self.embed(style, link, uses)

    @cached_property
    def _variable_users(self) -> VariableUsers:
        return VariableUsers(self._links, self._targets, self._read or (lambda _: None))

    def encode(self, text: str) -> bytes:
        return text.encode(self._codec, "xmlcharrefreplace")

    def decode(self, written: bytes) -> str:
        return written.decode(self._codec, "replace")

    def sprite_copies(self) -> bytes | None:
        return self.encode(self._inliner.sprite_markup()) if self._inliner else None

    def _text(self, action: int, text: str, link: int, is_wanted: bool) -> str | None:
        match action:
            case Action.TEXT:
                return text if is_wanted else None
            case Action.TEXT_IF_SAVED:
                return text if is_wanted and self._links[link].url in self._targets else None
            case Action.TEXT_IF_SCRIPTS_OFF:
                return text if Fix.SCRIPTS in self._fixes else None
            case Action.HEAD:
                return text * is_wanted + self._head if self._head else None
            case Action.REFRESH if Fix.REFRESH not in self._fixes:
                return None
            case Action.REFRESH:
                delay, _, fragment = text.partition("#")
                url = escape(self._reference(link, fragment), Escape.REFRESH + Escape.MARKUP)
                return f'<meta http-equiv="refresh" content="{delay}; url={url}"/>'
            case Action.SPRITE:
                url = self._links[link].url
                inliner = self._inliner_for(url)
                copy = inliner.sprite(url, text) if inliner else None
                return self._reference(link, text) if copy is None else "#" + quote(copy)
        self.postponed = True
        return None

    def _reference(self, link: int, fragment: str) -> str:
        url = self._links[link].url
        reference = self._targets.get(url) or self._stand_in(self._links[link]) or url
        if fragment:
            reference = f"{reference.partition('#')[0]}#{fragment}"
        return quote(reference, _PRINTABLE, errors="replace")

    def _inliner_for(self, url: str) -> Inliner | None:
        if self._read is None or url not in self._targets:
            return None
        if self._inliner is None:
            from sitecopy.links.inlining import Inliner

            self._inliner = Inliner(self._read, self._targets)
        return self._inliner
