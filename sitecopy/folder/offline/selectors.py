"""Keeps selectors that test a URL, such as `a[href="/news/"]`, true of a rewritten page.

The page keeps what the site wrote in `sitecopy-href`, and the selector tests that where it is
there. runtime/selectors.js does the same to the selectors of scripts.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Set

from sitecopy.folder.offline.support import FORMS_SCRIPT_PATH, RUNTIME_PATH
from sitecopy.links.html.tokens import Tag
from sitecopy.present.markup import Splice, edited, tags

WRITTEN = "sitecopy-"

_OUR_SCRIPTS = (RUNTIME_PATH.encode(), FORMS_SCRIPT_PATH.encode())
_OUR_DATA = {"data-url", "data-page"}
_ELEMENTS = ("a", "area", "form", "img", "iframe", "link", "script", "source", "audio", "video")
_NAME = rb"\[\s*+(href|src|action|poster)\s*+"
# Rewriting leaves these values alone. In a script, a quote may be escaped, or end a literal.
_TEST = re.compile(_NAME + rb"""[~|^$*]?=(?!=)\s*+\\?+["']?+(?!#|mailto|tel:|javascript|data:)""")
_STRING = rb""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_IN_CSS = re.compile(
    rb"""/\*.*?(?:\*/|\Z)|%s|\\.|%s([~|^$*]?=(?:%s|[^\[\]"'])*+\])""" % (_STRING, _NAME, _STRING),
    re.DOTALL,
)


def attributes_in(code: bytes) -> frozenset[str]:
    """The URL attributes that selectors in CSS or in a script test."""
    return frozenset(name.decode() for name in _TEST.findall(code))


def adapt_css(css: bytes) -> bytes:
    def adapted(match: re.Match[bytes]) -> bytes:
        if not _TEST.match(match[0]):
            return match[0]
        written = WRITTEN.encode() + match[1]
        # :where() keeps the specificity at that of one attribute.
        return b":is([%s%s,%s:where(:not([%s])))" % (written, match[2], match[0], written)

    return _IN_CSS.sub(adapted, css) if _TEST.search(css) else css


def adapt_markup(original: bytes, rewritten: bytes, names: Set[str]) -> bytes:
    """Note in `rewritten` what the attributes `names` were, and adapt its style elements."""
    edits = [
        Splice(tag.end, end, adapt_css(rewritten[tag.end : end]))
        for tag, end in tags(rewritten, ("style",))
    ]
    before, after = _by_element(original), _by_element(rewritten)
    for element, old_tags in before.items():
        if len(old_tags) == len(after[element]):  # or they cannot be paired
            for old, new in zip(old_tags, after[element], strict=True):
                edits += _notes(old, new, names)
    return edited(rewritten, edits)


def _by_element(page: bytes) -> defaultdict[str, list[Tag]]:
    found = defaultdict(list)
    for tag, _ in tags(page, _ELEMENTS):
        is_ours = tag.attributes.keys() & _OUR_DATA and tag.get("src").endswith(_OUR_SCRIPTS)
        if not is_ours:
            found[tag.name].append(tag)
    return found


def _notes(old: Tag, new: Tag, names: Set[str]) -> Iterator[Splice]:
    for name in names & old.attributes.keys() & new.attributes.keys():
        if old.get(name) != new.get(name):
            was = old.attributes[name]
            value = old.source.text[was.value_start : was.value_end].replace(b'"', b"&quot;")
            note = b' %s="%s"' % ((WRITTEN + name).encode(), value)
            if name == "href" and new.get(name).startswith((b"http:", b"https:")):
                note += b' sitecopy-static=""'  # the runtime must not take it for a script's link
            yield Splice(new.name_end, new.name_end, note)
