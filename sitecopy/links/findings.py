"""Gathers what the finders report about one document, and makes a `Document` of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from operator import le
from typing import NamedTuple

from sitecopy.links import streamed, variables
from sitecopy.links.charsets import Decoded
from sitecopy.links.escapes import Escape
from sitecopy.links.plan import Action, Fix, Plan, Style
from sitecopy.links.references import Resolver, keeps_file, target_of
from sitecopy.links.source import Base, Source
from sitecopy.links.viewers.model import Description
from sitecopy.util.cache import Cache
from sitecopy.web import urls
from sitecopy.web.documents import Document, DocumentError, Link, Role
from sitecopy.web.plugins import Embed, Reference

MAX_BASE_LENGTH = 16 * 1024
MAX_URL_BYTES = 256 * 1024 * 1024
"""For all of a document's URLs together: a long base multiplies with the number of links."""

UNKNOWN = b"\x00\x01"
"""Stands in a source for text that only running a script would give."""

_MOST_VARIABLES = 256
_LONGEST_SHARED = 300
_IN_MARKUP = Escape.MARKUP.value
_TRIMMED = bytes(range(1, 0x21))
_REPLACEMENT = "\ufffd".encode()


class LinkKind(NamedTuple):
    """What a finder knows about a reference besides its text."""

    role: Role
    tag: str = ""
    guess: bool = False
    action: Action | None = Action.LINK
    """None leaves it as written."""
    text: str = ""
    """What the action needs to know."""
    is_certain: bool = False
    """No guess although it is in a script, where most code may never run."""


ANCHOR = LinkKind(Role.PAGE, "a")


@dataclass(slots=True)
class Plugin:
    """An element or a script's call that starts a plug-in, as far as it has been read."""

    tag: str
    base: Base
    settings: dict[str, Source] = field(default_factory=dict)
    """An element's attributes and parameters, by lower-case name."""
    end: int = 0
    """Where its start tag ends."""
    movie: bytes = b""
    """This and the rest are what a script seems to give."""
    bases: list[bytes] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)

    def text(self, name: str) -> bytes:
        return self.settings[name].text.strip() if name in self.settings else b""


class _Reference(NamedTuple):
    """A form that is a link, with all that decides its URL and its spelling."""

    text: bytes
    """Without its fragment."""
    has_fragment: bool
    kind: LinkKind
    base: Base
    escapes: str
    guess: bool
    scripted: bool


class _Edit(NamedTuple):
    """A form that is no link: text to put in, perhaps only if some link is saved."""

    style: Style
    form: int | None
    """The reference that it depends on."""


class Findings:
    """Takes the links and edits that finders report for one document, in any order.

    Equal reports share one form (see `plan`). Nothing is resolved until `document` is called,
    since a base element may come after the links that it governs.
    """

    def __init__(
        self,
        decoded: Decoded,
        url: str,
        *,
        markup_finder: Callable[[Findings, Source], None],
        scripts: bool = True,
    ) -> None:
        self.decoded = decoded
        self.own_url = urls.without_userinfo(url)
        self.root = Source(decoded.text, Base(self.own_url))
        self.scripts = scripts
        """Whether to look for links in JavaScript."""
        self.title = ""
        self.nofollow = False
        self.has_scripts = False
        self.needs_origin = False
        self.script_built = False
        self.may_draw = False
        self.may_be_login = False
        self.may_have_forms = True
        self.may_have_handlers = self.may_have_hints = False
        self.browser_sign = ""
        self.referrer_policy = ""
        self.element_policy = ""
        """The referrer policy of the element that is being read."""
        self.data_guesses = 0
        self.can_take_sprites = False
        self.has_sprites = False
        self.declaration_end = 0
        self.descriptions: list[Description] = []
        """Those of zoomable images and books that the document has written out."""
        self.transform: Source | None = None
        self.plugins: list[Plugin] = []
        self.open_plugin: Plugin | None = None
        """The one that a param element belongs to."""
        self.cuts: list[int] = []
        self.slot_forms: list[int] = []
        self._markup_finder = markup_finder
        self.forms: dict[_Reference | _Edit | bytes, int] = {}
        """Bytes are the href of a plain anchor in the page itself, with a "#" for any fragment."""
        self._resolvers: dict[Base, Resolver] = {}
        self._policies: dict[int, str] = {}

    @cached_property
    def used_variables(self) -> frozenset[bytes]:
        """The custom properties that this document uses itself."""
        return variables.used_in(self.root.text)

    def scan_markup(self, source: Source) -> None:
        """Report the links of HTML that stands inside another language."""
        self._markup_finder(self, source)

    def link(
        self, source: Source, kind: LinkKind, start: int = 0, end: int | None = None
    ) -> int | None:
        """Report the reference that fills `source`, or a stretch of it. Returns its form."""
        written = source.text[start:end]
        text, mark, _ = written.partition(b"#")
        if not (mark or text.strip(_TRIMMED) or kind.role is Role.PAGE):
            return None
        if text.startswith(b"data:") or (source.scripted and (UNKNOWN in text or not text)):
            return None
        form = self.form(source, kind, text, bool(mark))
        if self.element_policy:
            self._policies[form] = self.element_policy
        if kind.action is not None:
            # The fragment is no part of the slot, and so stays as it is.
            length = len(written if kind.action is Action.SPRITE else text)
            self.slot(source, start, start + length, form)
        return form

    def edit(
        self,
        source: Source,
        start: int,
        end: int,
        text: str = "",
        action: Action = Action.TEXT,
        form: int | None = None,
        *,
        fix: Fix = Fix.CHARSET,
    ) -> None:
        """Report that a stretch must read `text` in a destination that wants the `fix`."""
        edit = _Edit(Style(action, source.escapes, text, fix=fix), form)
        self.slot(source, start, end, self.forms.setdefault(edit, len(self.forms)))

    def form(self, source: Source, kind: LinkKind, text: bytes, has_fragment: bool = False) -> int:
        """Report a reference without saying where it stands."""
        reference = _Reference(
            text, has_fragment, kind, source.base, source.escapes, source.guess, source.scripted
        )
        return self.forms.setdefault(reference, len(self.forms))

    def slot(self, source: Source, start: int, end: int, form: int) -> None:
        if (span := source.locate(start, end)) is not None:
            self.cuts += span
            self.slot_forms.append(form)

    def base_url(self, base: Base) -> str:
        """Like `url`, only for when the whole document has been read."""
        return self._resolver(base).base

    def url(self, base: Base, text: bytes) -> str | None:
        target = None if UNKNOWN in text else self._resolver(base).target(text.partition(b"#")[0])
        return target.url if target else None

    def document(self, body_size: int, embeds: tuple[Embed, ...] = ()) -> Document:
        links: dict[Link, int] = {}
        styles: dict[Style, int] = {}
        form_links: list[int] = []
        form_styles: list[int] = []
        unused: set[int] = set()
        no_urls: list[tuple[bytes, Role]] = []
        url_bytes = 0
        anchor = self._anchor_resolver()
        for number, form in enumerate(self.forms):
            index = 0
            style: Style | None = None
            if isinstance(form, _Edit):
                if form.form not in unused:
                    index = 0 if form.form is None else form_links[form.form]
                    style = form.style
            elif resolved := (anchor(form) if isinstance(form, bytes) else self._resolve(form)):
                link, style = resolved
                index = links.setdefault(link, len(links))
                if (url_bytes := url_bytes + len(link.url)) > MAX_URL_BYTES:
                    _check_url_bytes(url_bytes)
            elif isinstance(form, bytes):
                no_urls.append((form, Role.PAGE))
            elif not (form.guess or form.scripted or form.kind.role is Role.INERT):
                no_urls.append((form.text, form.kind.role))
            form_links.append(index)
            form_styles.append(styles.setdefault(style or _UNUSED, len(styles)))
            if style is None:
                unused.add(number)
        for reference in _relative_variables(styles):
            for link in list(variables.readings(reference, links)):
                links.setdefault(link, len(links))
        found = tuple(links)
        cuts, slot_forms = _in_order(self.cuts, self.slot_forms, unused)
        plan = b""
        if slot_forms:
            if found and url_bytes * len(slot_forms) > MAX_URL_BYTES:
                uses = Counter(slot_forms).items()
                _check_url_bytes(sum(len(found[form_links[form]].url) * n for form, n in uses))
            declaration_end = self.declaration_end
            if self.decoded.to_body is not None:
                cuts = self.decoded.to_body(cuts)
                (declaration_end,) = self.decoded.to_body([declaration_end])
            plan = Plan(
                body_size=body_size,
                declaration_end=declaration_end,
                styles=list(styles),
                form_links=form_links,
                form_styles=form_styles,
                slot_forms=slot_forms,
                cuts=cuts,
            ).dump()
        base = self.root.base
        return Document(
            links=found,
            plan=plan,
            charset=self.decoded.charset,
            title=self.title,
            base="" if base.href is None else self._resolver(base).base,
            nofollow=self.nofollow,
            has_scripts=self.has_scripts,
            needs_origin=self.needs_origin,
            script_built=self.script_built,
            may_draw=self.may_draw,
            may_be_login=self.may_be_login,
            may_have_forms=self.may_have_forms,
            may_have_handlers=self.may_have_handlers,
            may_have_hints=self.may_have_hints,
            browser_sign=self.browser_sign,
            stream=streamed.first_lacking(no_urls, found, self.own_url) if no_urls else "",
            referrer_policy=self.referrer_policy,
            embeds=embeds,
            transform=(self.transform and self.url(self.transform.base, self.transform.text)) or "",
            link_policies={
                found[form_links[form]].url: policy
                for form, policy in self._policies.items()
                if form not in unused
            },
        )

    def _anchor_resolver(self) -> Callable[[bytes], tuple[Link, Style] | None]:
        """Neighbouring pages share most of their anchors, so these are worked out once for all."""
        resolver, charset = self._resolver(self.root.base), self.decoded.charset
        root, directory = resolver.root, resolver.directory

        def resolve(href: bytes) -> tuple[Link, Style] | None:
            is_usual = directory and len(href) < _LONGEST_SHARED
            if is_usual and (
                shared := _SHARED_ANCHORS[href, root if href[:1] == b"/" else directory, charset]
            ):
                return shared
            text, mark, _ = href.partition(b"#")
            return self._resolve(
                _Reference(text, bool(mark), ANCHOR, self.root.base, _IN_MARKUP, False, False)
            )

        return resolve

    def _resolve(self, form: _Reference) -> tuple[Link, Style] | None:
        text, has_fragment, kind, base, escapes, guess, scripted = form
        role, tag, is_guess, action, extra, is_certain = kind
        resolver = self._resolvers.get(base) or self._resolver(base)
        text = text.replace(b"\0", _REPLACEMENT)  # as the HTML and CSS tokenizers do
        if not text.strip(_TRIMMED) and (role is not Role.PAGE or self._is_own(resolver)):
            return None  # a place in this document, wherever that is saved
        if has_fragment and text[-1:] <= b" " and text.strip(_TRIMMED):
            text += b"#"  # so that white space before it is not trimmed
        target = resolver.target(text)
        if target is None:
            return None
        url, relative, absolute = target
        if action is None or (action is Action.LINK and (absolute or guess)):
            action = Action.LINK_IF_SAVED
        is_guess = is_guess or guess or (scripted and not is_certain)
        link = Link(url, role, tag, relative, is_guess, scripted)
        return link, _style(action, escapes, extra, has_fragment)

    def _is_own(self, resolver: Resolver) -> bool:
        return resolver.base == self.root.base.parent

    def _resolver(self, base: Base) -> Resolver:
        if base not in self._resolvers:
            parent, charset = base.parent, self.decoded.charset
            url = parent if isinstance(parent, str) else self._resolver(parent).base
            if base.href is not None:
                target = Resolver(url, charset).target(base.href.partition(b"#")[0])
                if target is not None:
                    url = target.url
                    if len(url) > MAX_BASE_LENGTH:
                        raise DocumentError(f"the base URL is longer than {MAX_BASE_LENGTH} bytes")
            self._resolvers[base] = Resolver(url, charset)
        return self._resolvers[base]


_UNUSED = Style(Action.TEXT)
# A document has thousands of links and few styles, and finding one is quicker than making it.
_style = lru_cache(maxsize=256)(Style)


def _shared_anchor(key: tuple[bytes, str, str]) -> tuple[Link, Style] | None:
    """What `_resolve` gives for it in any page of the directory. None if that is not so simple."""
    href, directory, charset = key
    text, mark, _ = href.partition(b"#")
    if keeps_file(text) or b"\0" in text or text[-1:] <= b" ":
        return None
    if (target := target_of(text, directory, charset, base_is_directory=True)) is None:
        return None
    action = Action.LINK_IF_SAVED if target.absolute else Action.LINK
    return Link(target.url, Role.PAGE, "a", target.relative), _style(
        action, _IN_MARKUP, "", bool(mark)
    )


_SHARED_ANCHORS = Cache(_shared_anchor)


def _relative_variables(styles: Iterable[Style]) -> list[str]:
    written = (style.text.partition(" ")[2] for style in styles if style.action == Action.VARIABLE)
    return [reference for reference in written if reference][:_MOST_VARIABLES]


def _check_url_bytes(count: int) -> None:
    if count > MAX_URL_BYTES:
        raise DocumentError(f"its links add up to more than {MAX_URL_BYTES >> 20} MiB of URLs")


def _in_order(cuts: list[int], forms: list[int], unused: set[int]) -> tuple[list[int], list[int]]:
    """The slots whose forms are in use, by position and without overlaps."""
    if unused.isdisjoint(forms) and all(map(le, cuts, cuts[1:])):
        return cuts, forms
    slots = sorted(zip(cuts[::2], cuts[1::2], forms, strict=True))
    cuts, forms, done = [], [], 0
    for start, end, form in slots:
        if start >= done and form not in unused:
            cuts += start, end
            forms.append(form)
            done = end
    return cuts, forms
