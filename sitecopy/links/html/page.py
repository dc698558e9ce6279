"""Links in HTML, and whatever else in a page would stop it working from disk."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from sitecopy.links import css, data, json_formats, mentions
from sitecopy.links.escapes import DECODERS, Escape
from sitecopy.links.findings import ANCHOR, Findings, LinkKind
from sitecopy.links.html import attributes, plugins
from sitecopy.links.html.head import HeadEditor, parse_refresh
from sitecopy.links.html.script_built import looks_script_built
from sitecopy.links.html.tokens import Tag, character_data, has_forms, stops, text_end
from sitecopy.links.js import scripts, viewers
from sitecopy.links.plan import Action, Fix
from sitecopy.links.shapes import role_by_shape
from sitecopy.links.source import Base, Source
from sitecopy.links.viewers.model import Whereabouts
from sitecopy.web import referrers
from sitecopy.web.documents import Role
from sitecopy.web.logins import may_be_login_form

_MAX_TITLE = 1024
_TEXT_ONLY = frozenset(("script", "style", "title", "textarea", "xmp"))
# Text to one browser, and markup to another that lacks scripts, frames or plug-ins.
_FALLBACKS = frozenset(("noscript", "noframes", "noembed", "iframe"))
_BEFORE_CONTENT = frozenset(("html", "meta", "title", "base"))

_ASSET_RELS = frozenset(
    (b"stylesheet", b"icon", b"manifest", b"preload", b"modulepreload", b"image_src")
)
_HINT_RELS = frozenset((b"preconnect", b"dns-prefetch"))
_INERT_RELS = frozenset((b"pingback", b"webmention", b"profile", b"openid.server"))
_META_ASSETS = re.compile(
    rb"(?:og|twitter):(?:image|video|audio)(?::(?:url|secure_url|src))?"
    rb"|msapplication-(?:tileimage|\w+logo)|image|thumbnail(?:url)?"
)
_SCRIPT_TYPES = re.compile(
    rb"|module|(?:text|application)/(?:x-)?(?:java|ecma|j|live)script(?:1\.\d)?(?:\s*;.*)?"
)
_DRAWING = (b"drawImage", b"Image2D", b"ImageToTexture")
_TEMPLATE_TYPES = re.compile(rb"text/(?:html|[\w-]*(?:template|tmpl))")


def scan_page(found: Findings, *, is_xml: bool, has_label: bool, refresh: str) -> None:
    """Report everything about a whole page. `has_label`: its HTTP header named a charset."""
    found.can_take_sprites = True
    head = HeadEditor(found, is_xml=is_xml)
    reader = _Reader(found, found.root, head=head, is_xml=is_xml)
    reader.read(found.decoded.start, len(found.root.text))
    head.finish(has_label=has_label, refresh=refresh)
    text = found.root.text
    if found.has_sprites:
        end = max(text.rfind(b"</body"), text.rfind(b"</BODY"))
        end = end if end >= reader.last_tag_end else len(text)
        found.edit(found.root, end, end, action=Action.SPRITE_COPIES)
    found.script_built = found.has_scripts and looks_script_built(text)
    found.may_draw = found.has_scripts and any(word in text for word in _DRAWING)
    found.may_be_login = may_be_login_form(text)
    found.may_have_forms = has_forms(text)


def scan_markup(found: Findings, source: Source) -> None:
    """Report the links of markup that stands inside something else."""
    _Reader(found, source, head=None, is_xml=False).read(0, len(source.text))


class _Reader:
    """Reports the links and edits of one source's tags. `head` is None for nested markup."""

    def __init__(
        self, found: Findings, source: Source, *, head: HeadEditor | None, is_xml: bool
    ) -> None:
        self.found = found
        self.source = source
        self.head = head
        self.is_xml = is_xml
        self.last_tag_end = 0
        self._foreign = 0
        self._in_fallback = False

    def read(self, position: int, end: int) -> None:
        found, source, text = self.found, self.source, self.source.text
        is_root, cuts, slot_forms = source is found.root, found.cuts, found.slot_forms
        match_at, forms = _STOPS.match, found.forms
        while (match := match_at(text, position, end)) and (stop := match.lastgroup):
            position = match.end()
            if stop == "href" or stop == "fragment":
                if not is_root:
                    start, stop_at = match.start("href"), match.end(stop)
                    found.link(source.part(start, stop_at, Escape.MARKUP), ANCHOR)
                    continue
                # Most links come this way, so it does what Findings.link does with less work.
                href = match["href"] if stop == "href" else match["href"] + b"#"
                cuts += match.span("href")
                slot_forms.append(forms.setdefault(href, len(forms)))
            elif stop == "rest":
                tag = Tag(source, match.start("name") - 1, match.end("name"), position)
                self.last_tag_end = position = self._element(tag, end)
            elif stop == "leave":
                self._foreign = max(0, self._foreign - 1)
            else:
                close = text.find(b"]]>" if self._foreign or self.is_xml else b">", position, end)
                position = end if close < 0 else close

    def _element(self, tag: Tag, end: int) -> int:
        """Returns where markup goes on."""
        name = tag.name
        if self.head is not None and name not in _BEFORE_CONTENT:
            self.head.has_content = True
        if name == "meta" and tag.keyword("http-equiv").startswith(b"content-security-policy"):
            # Its list of origins would shut out the files beside the page.
            self.found.edit(self.source, tag.start, tag.end, fix=Fix.POLICY)
            return tag.end
        self.found.element_policy = attributes.referrer_policy(tag)
        forms = attributes.scan(self.found, tag)
        if (handler := _HANDLERS.get(name)) is not None:
            forms.append(handler(self, tag))
        self.found.element_policy = ""
        if "integrity" in tag.attributes or "crossorigin" in tag.attributes:
            self._drop_checks(tag, forms)
        if tag.is_self_closing and (self._foreign or self.is_xml or name in ("svg", "math")):
            return tag.end
        if name in ("svg", "math"):
            self._foreign += 1
        elif name == "plaintext":
            return end
        elif name in _TEXT_ONLY and (not self._foreign or name in ("script", "style")):
            close = text_end(name, self.source.text, tag.end, end)
            self._text(tag, close)
            return close
        elif name in _FALLBACKS and not self._in_fallback:
            close = text_end(name, self.source.text, tag.end, end)
            self._in_fallback = True
            self.read(tag.end, close)
            self._in_fallback = False
            return close
        return tag.end

    def _drop_checks(self, tag: Tag, forms: list[int | None]) -> None:
        """A file on disk passes neither a CORS check nor, once rewritten, one of its hash."""
        form = forms[0] if len(forms) == 1 else None
        action = Action.TEXT if form is None else Action.TEXT_IF_SAVED
        for name, fix in (("integrity", Fix.INTEGRITY), ("crossorigin", Fix.CORS)):
            if name in tag.attributes:
                self._remove(tag, name, fix, action, form)

    def _remove(
        self, tag: Tag, name: str, fix: Fix, action: Action = Action.TEXT, form: int | None = None
    ) -> None:
        attribute = tag.attributes[name]
        start, end = attribute.start, attribute.end
        text = self.source.text
        if text[start - 1] == ord(" ") and text[end] in b"\t\n\f\r >":
            start -= 1
        self.found.edit(self.source, start, end, "", action, form, fix=fix)

    def _text(self, tag: Tag, end: int) -> None:
        if tag.name == "title":
            if self.head is not None and not self.found.title:
                text = self.source.text[tag.end : min(end, tag.end + _MAX_TITLE)]
                words = DECODERS[Escape.MARKUP].decode(text).split()
                self.found.title = b" ".join(words).decode("utf-8", "replace")
        elif tag.name in ("style", "script"):
            content = self.source.part(tag.end, end)
            if self._foreign or self.is_xml:
                content = character_data(content)
            if tag.name == "style":
                css.scan(self.found, content, "style")
            else:
                self._script(tag, content)

    def _script(self, tag: Tag, content: Source) -> None:
        found, kind = self.found, tag.keyword("type")
        if kind == b"importmap":
            json_formats.scan_import_map(found, content)
        elif kind.endswith(b"json"):
            data.scan(found, content, "script")
        elif _TEMPLATE_TYPES.fullmatch(kind):
            scan_markup(found, replace(content, guess=True))
        elif _SCRIPT_TYPES.fullmatch(kind):
            found.needs_origin |= kind == b"module"
            if not content.scripted:
                found.has_scripts = True
                self._turn_off(tag)
            if "src" not in tag.attributes:
                scripts.scan_inline(found, content, "script")
                viewers.scan(found, content, "script", Whereabouts("", found.own_url))

    def _turn_off(self, tag: Tag) -> None:
        if "type" in tag.attributes:
            start, end = tag.attributes["type"].start, tag.attributes["type"].end
            text = 'type="text/plain"'
        else:
            start, end, text = tag.name_end, tag.name_end, ' type="text/plain"'
        self.found.edit(self.source, start, end, text, Action.TEXT_IF_SCRIPTS_OFF)

    def base(self, tag: Tag) -> None:
        if "href" not in tag.attributes:
            return
        if self.source.base.href is None and not (self.source.scripted or self.source.guess):
            self.source.base.href = tag.get("href")
        if len(tag.attributes) == 1 and (tag.is_self_closing or not self.is_xml):
            self.found.edit(self.source, tag.start, tag.end, fix=Fix.BASE)
        else:
            self._remove(tag, "href", Fix.BASE)

    def link(self, tag: Tag) -> int | None:
        if "href" not in tag.attributes:
            return None
        rels = set(tag.keyword("rel").split())
        self.found.may_have_hints |= bool(rels & _HINT_RELS) or b"prerender" in rels
        if rels & _ASSET_RELS or any(b"-icon" in rel or b"-image" in rel for rel in rels):
            role = Role.ASSET
        elif rels & _HINT_RELS or rels & _INERT_RELS:
            role = Role.INERT
        else:
            role = Role.SITEMAP if b"sitemap" in rels else Role.PAGE
        if not tag.get("href").strip():
            return None
        # A hint names a host, and is not a link to the front page there.
        action = None if rels <= _HINT_RELS and rels else Action.LINK
        form = self.found.link(tag.value("href"), LinkKind(role, "link", action=action))
        is_fetch = b"preload" in rels and tag.keyword("as") == b"fetch"
        if (is_fetch or b"modulepreload" in rels) and form is not None:
            # These are always CORS requests, which fail on file://.
            start = tag.attributes["rel"].start
            self.found.edit(
                self.source, start, start, "data-off-", Action.TEXT_IF_SAVED, form, fix=Fix.CORS
            )
        return form

    def meta(self, tag: Tag) -> None:
        if self.head is not None:
            self.head.meta(tag)
        if "content" not in tag.attributes:
            return
        name = tag.keyword("name") or tag.keyword("property") or tag.keyword("itemprop")
        if tag.keyword("http-equiv") == b"refresh":
            content = tag.value("content")
            if refresh := parse_refresh(content.text):
                url = content.part(refresh.start, refresh.end, Escape.REFRESH)
                self.found.link(url, LinkKind(Role.PAGE, "meta"))
        elif name == b"robots" and self.head is not None:
            words = tag.keyword("content").replace(b",", b" ").split()
            self.found.nofollow |= b"nofollow" in words or b"none" in words
        elif name == b"referrer" and self.head is not None:
            policy = referrers.policy_in_meta(tag.keyword("content").decode("latin-1"))
            self.found.referrer_policy = policy or self.found.referrer_policy
        elif _META_ASSETS.fullmatch(name):
            attributes.guess(self.found, tag.value("content"), "meta", Role.ASSET)

    def iframe(self, tag: Tag) -> None:
        if self.found.scripts and b"=" in (src := tag.get("src")):
            # The page in the frame is not told its fragment.
            frame, mark, fragment = src.partition(b"#")
            mentions.in_address(self.found, mark + fragment, Base(self.source.base, frame))
        if "srcdoc" in tag.attributes:
            scan_markup(self.found, replace(tag.value("srcdoc"), base=Base(self.source.base)))

    def option(self, tag: Tag) -> None:
        """A jump menu is a select whose values a script assigns to `location`."""
        if "value" in tag.attributes and self.found.scripts:
            value = tag.value("value")
            if role_by_shape(value.text, Role.PAGE) is not None:
                self.found.link(
                    value, LinkKind(Role.PAGE, "option", guess=True, action=Action.LINK_IF_SAVED)
                )

    def plugin(self, tag: Tag) -> None:
        plugins.scan(self.found, tag)
        self._zoomify(tag)

    def param(self, tag: Tag) -> None:
        plugins.scan_param(self.found, tag)
        self._zoomify(tag)

    def _zoomify(self, tag: Tag) -> None:
        if self.found.scripts:
            mentions.in_zoomify_call(self.found, self.source.part(tag.start, tag.end), tag.name)


_HANDLERS: dict[str, Callable[[_Reader, Tag], int | None]] = {
    "base": _Reader.base,
    "link": _Reader.link,
    "meta": _Reader.meta,
    "iframe": _Reader.iframe,
    "option": _Reader.option,
    "applet": _Reader.plugin,
    "object": _Reader.plugin,
    "embed": _Reader.plugin,
    "param": _Reader.param,
}
_STOPS = stops(
    sorted({*_HANDLERS, *_TEXT_ONLY, *_FALLBACKS, "svg", "math", "plaintext"}),
    attributes.NAME_PATTERNS,
)
