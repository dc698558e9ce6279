"""What changes in a page beside its links: whole URLs for other sites, tokens, and the banner."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from sitecopy.links.html.tokens import Tag
from sitecopy.present.markup import TEXT_ONLY, Splice, edited, set_attribute, tags
from sitecopy.publish.addresses import NewAddresses
from sitecopy.publish.targets import Targets
from sitecopy.reading import token_fields
from sitecopy.web import urls

_CODE = tuple(name for name in TEXT_ONLY if name != "noscript")
_FOR_SCRIPTS = r"data-[^\s/>=]*+|on[a-z]++"
_EDITED = ("script", "body", "frameset", "input", "link", "meta", "option")
_READ_BY_PROGRAMS = re.compile(rf"{_FOR_SCRIPTS}|content|value")
_SHARED_URL = re.compile(
    rb"(?:og|twitter):(?:url|(?:image|video|audio)(?::(?:url|secure_url|src))?)"
)


class PageEditor:
    """Edits a page whose links are rewritten already. The text that a reader sees stays."""

    def __init__(self, addresses: NewAddresses, targets: Targets, banner: str) -> None:
        self._addresses = addresses
        self._targets = targets
        self._banner = banner.encode("ascii", "xmlcharrefreplace")

    def edit(self, page: bytes, url: str) -> bytes:
        """`url` is what the page's references were relative to."""
        edits: list[Splice] = []
        body: Tag | None = None
        for tag, end in tags(
            page, _EDITED, (_FOR_SCRIPTS, "nonce"), text_only=_CODE, is_xml_like=True
        ):
            # Of two edits to one attribute, the later counts.
            found = (*self._in_attributes(tag), *self._whole_urls(tag, url), *_emptied(tag))
            edits += {edit.end: edit for edit in found}.values()
            if tag.name == "script":
                edits += _changed(page, tag.end, end, self._targets.in_text)
            elif tag.name in ("body", "frameset"):
                body = body or tag
        if self._banner and not (body and body.name == "frameset"):
            position = body.end if body else len(page)
            edits.append(Splice(position, position, self._banner))
        return edited(page, edits)

    def _in_attributes(self, tag: Tag) -> Iterator[Splice]:
        page = tag.source.text
        is_shown = tag.name == "input" and tag.keyword("type") != b"hidden"
        for name, attribute in tag.attributes.items():
            if _READ_BY_PROGRAMS.fullmatch(name) and not (is_shown and name == "value"):
                yield from _changed(
                    page, attribute.value_start, attribute.end, self._targets.in_text
                )

    def _whole_urls(self, tag: Tag, url: str) -> Iterator[Splice]:
        """Search engines and link previews take no path without its host."""
        if tag.name == "meta" and _SHARED_URL.fullmatch(
            tag.keyword("property") or tag.keyword("name")
        ):
            name = "content"
        elif tag.name == "link" and (tag.keyword("rel") == b"canonical" or tag.get("hreflang")):
            name = "href"
        else:
            return
        written = tag.get(name).decode(errors="replace").strip()
        if name == "href" and written.startswith("/"):  # it points at the new site already
            yield set_attribute(tag, name, self._addresses.absolute(written))
        elif written and (meant := urls.resolve(written, url)) and meant.startswith("http"):
            href = self._addresses.absolute(self._targets.on_new_site(meant))
            yield set_attribute(tag, name, href)


def _emptied(tag: Tag) -> Iterator[Splice]:
    """The attributes that only hold a token, which may be too long to be known by its value."""
    if "nonce" in tag.attributes:
        yield set_attribute(tag, "nonce", "")
    if (found := token_fields.field_of(tag)) and found[0].secret(behind_login=False):
        yield set_attribute(tag, found[1], "")


def _changed(
    page: bytes, start: int, end: int, change: Callable[[bytes], bytes]
) -> Iterator[Splice]:
    if (new := change(page[start:end])) != page[start:end]:
        yield Splice(start, end, new)
