"""Finds where a page shows something by chance, such as a saying, an advertisement or a token.

That is wherever two answers to one request differ.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from turbohtml import Document, Element

_NAME = re.compile(r"[a-zA-Z][a-zA-Z_-]*")
_LONGEST_STEADY = 500
_DEEPEST = 60
_TEXT, _ALL = "#text", "#all"


class Chance(NamedTuple):
    """One place in a template."""

    selector: str
    part: str
    """An attribute's name, `#text` or `#all`."""
    before: str = ""
    after: str = ""
    """With `before`, the steady words around it. A text without them is something else."""

    def remove_from(self, tree: Document) -> None:
        from turbohtml import Text

        for element in tree.select(self.selector):
            if self.part == _ALL:
                element.clear()
            elif self.part != _TEXT:
                if self.part in element.attrs:
                    del element.attrs[self.part]
            else:
                for text in element.children:
                    if isinstance(text, Text) and self._surrounds(text.data):
                        text.extract()

    def _surrounds(self, text: str) -> bool:
        return text.startswith(self.before) and text.endswith(self.after)


def between(first: str, second: str) -> set[Chance]:
    import turbohtml

    one, other = (turbohtml.parse(source).select("html")[0] for source in (first, second))
    return set(_differences(one, other, "html", 0))


def _differences(one: Element, other: Element, selector: str, depth: int) -> Iterator[Chance]:
    if depth > _DEEPEST or one.equals(other):
        return
    yield from (Chance(selector, name) for name in one.attrs if one.attr(name) != other.attr(name))
    (elements, texts), (others, other_texts) = _children(one), _children(other)
    if [each.tag for each in elements] != [each.tag for each in others]:
        words, other_words = set(one.stripped_strings), set(other.stripped_strings)
        if depth > 1 and sum(map(len, words & other_words)) <= sum(map(len, words ^ other_words)):
            yield Chance(selector, _ALL)
        return
    for text, other_text in zip(texts, other_texts, strict=False):
        if text != other_text:
            before = _common_words(text, other_text)
            after = _common_words(text[::-1], other_text[::-1])[::-1]
            if len(before + after) <= _LONGEST_STEADY:
                yield Chance(selector, _TEXT, before, after)
    for place, (child, twin) in enumerate(zip(elements, others, strict=True)):
        if not child.equals(twin) and (step := _step(elements, place, twin)):
            yield from _differences(child, twin, f"{selector} > {step}", depth + 1)


def _common_words(one: str, other: str) -> str:
    """The whole words that both begin with."""
    pairs = zip(re.split(r"\b", one), re.split(r"\b", other), strict=False)
    return "".join(word for word, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _children(element: Element) -> tuple[list[Element], list[str]]:
    from turbohtml import Element, Text

    children = element.children
    texts = [each.data for each in children if isinstance(each, Text)]
    return [each for each in children if isinstance(each, Element)], texts


def _step(siblings: list[Element], place: int, twin: Element) -> str:
    """Selects one of the siblings, by its place only where its names would not do."""
    element = siblings[place]
    if not re.fullmatch(r"[a-z][a-z\d-]*", element.tag):
        return ""
    if element.tag == "body":
        return "body"
    names = _names(element) & _names(twin)
    step = element.tag + "".join(sorted(names))
    kin = [n for n, each in enumerate(siblings) if each.tag == element.tag]
    if sum(names <= _names(siblings[n]) for n in kin) == 1 and names:
        return step
    # It may come after a text of any length, or before one.
    index = kin.index(place)
    if 2 * place < len(siblings) - 1:
        return f"{step}:nth-of-type({index + 1})"
    return f"{step}:nth-last-of-type({len(kin) - index})"


def _names(element: Element) -> set[str]:
    found = [("#", element.attr("id") or "")]
    found += [(".", name) for name in (element.attr("class") or "").split()]
    return {sign + name for sign, name in found if _NAME.fullmatch(name)}
