"""The elements that a page's markup and style sheets keep off the screen.

Only what hides them on every screen counts: what a phone or a wide window shows is shown.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

import turbohtml
from turbohtml import Element
from turbohtml.convert import css_specificity
from turbohtml.cssom import StyleDeclaration

_TOKEN = re.compile(
    r"""/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|\\.|[{};]""", re.DOTALL
)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_SELECTOR = re.compile(r"(?:[^,(]|\([^()]*+\))++")
_NAME = re.compile(r"[.#]([\w-]++)(?!\\)")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_MAY_MATTER = re.compile(r"display|visibility|clip|-\d{3}", re.IGNORECASE)
_EVERY_SCREEN = re.compile(r"(?:^|,)\s*(?:only\s+)?(?:all|screen)\s*(?:$|,)|^\s*$", re.IGNORECASE)
_PRINT = re.compile(r"\s*(?:only\s+)?print\b[^,]*$", re.IGNORECASE)
_CLIPPED = re.compile(r"rect\((?:\s*[01](?:px)?\s*,?){4}\)|inset\(\s*(?:50|100)%\s*\)")
_FAR_OFF = re.compile(r"-(?:\d{4,}px|\d{3,}r?em)")
_STATE = re.compile(r":(?:hover|focus(?:-within)?|checked|target)\b")
_OPENS = "[aria-controls], [data-target], [data-bs-target], a[href^='#']"
_PANEL = "[hidden=until-found i], [role=tabpanel], [role=region][aria-labelledby]"
_LONGEST_SELECTOR = 300
_MOST_RULES = 400
"""Of those that may fit one page. It bounds the time that a page takes."""


class StyleEffect(Enum):
    SHOWS = auto()
    HIDES = auto()
    """Until a script, perhaps, shows it."""
    CLIPS = auto()
    """For good: it is there to be read aloud."""


class StyleRule(NamedTuple):
    selector: str
    effect: StyleEffect
    specificity: tuple[int, int, int]
    names: frozenset[str]
    """The classes and ids that a page must have for it to fit."""


def is_for_every_screen(media: str) -> bool:
    return bool(_EVERY_SCREEN.search(media))


def rules_in(css: str, media: str = "") -> list[StyleRule]:
    """Those that show or hide something. `media` is the attribute of the sheet's element."""
    rules: list[StyleRule] = []
    for conditions, selectors, block in _blocks(css) if not _PRINT.match(media) else ():
        effect = _effect(block)
        queries = [media, *(each.removeprefix("@media") for each in conditions)]
        if effect is None or any(map(_PRINT.match, queries)):
            continue
        if effect is StyleEffect.SHOWS or all(map(is_for_every_screen, queries)):
            rules += filter(None, (_rule(each, effect) for each in _SELECTOR.findall(selectors)))
    return rules


def hidden_in(
    tree: turbohtml.Document, root: Element, rules: Iterable[StyleRule]
) -> dict[Element, StyleEffect]:
    """The hidden elements in `root`, but for the tabs and panels that a control opens."""
    names = {name for each in tree.select("[class]") for name in (each.attr("class") or "").split()}
    names.update(each.attr("id") or "" for each in tree.select("[id]"))
    fitting = [rule for rule in rules if rule.names <= names][:_MOST_RULES]
    showing = [rule for rule in fitting if rule.effect is StyleEffect.SHOWS]
    found = dict.fromkeys(root.select("[hidden]"), StyleEffect.HIDES)
    for rule in fitting:
        if rule.effect is StyleEffect.CLIPS:
            found |= dict.fromkeys(root.select(rule.selector), StyleEffect.CLIPS)
        elif rule.effect is StyleEffect.HIDES:
            rivals = ", ".join(r.selector for r in showing if r.specificity >= rule.specificity)
            for element in root.select(rule.selector):
                if not (rivals and element.matches(rivals)):
                    found.setdefault(element, StyleEffect.HIDES)
    for element in root.select("[style]"):
        if (effect := _effect(element.attr("style") or "", is_inline=True)) is StyleEffect.SHOWS:
            if found.get(element) is StyleEffect.HIDES:
                del found[element]
        elif effect:
            found[element] = effect
    opened = _opened(tree) if found else set()
    return {
        element: effect
        for element, effect in found.items()
        if element.attr("id") not in opened and not element.matches(_PANEL)
    }


def _opened(tree: turbohtml.Document) -> set[str]:
    """The ids that controls name."""
    attributes = ("aria-controls", "data-target", "data-bs-target", "href")
    values = (control.attr(name) or "" for control in tree.select(_OPENS) for name in attributes)
    return {name.removeprefix("#") for value in values for name in value.split()}


def _blocks(css: str) -> Iterator[tuple[list[str], str, str]]:
    """The selectors and declarations that may matter, with the at-rules that they stand in."""
    around: list[str] = []
    start = inside = 0
    is_innermost = False
    for token in _TOKEN.finditer(css):
        if token[0] == "{":
            around.append(_COMMENT.sub("", css[start : token.start()]).strip())
            inside, is_innermost = token.end(), True
        elif token[0] == "}" and around:
            selectors = around.pop()
            if is_innermost and _MAY_MATTER.search(css, inside, token.start()):
                conditions = [each for each in around[:9] if not each.startswith("@layer")]
                if all(each.startswith("@") for each in conditions):
                    yield conditions, selectors, css[inside : token.start()]
            is_innermost = False
        if token[0] in "{};":
            start = token.end()


def _effect(block: str, *, is_inline: bool = False) -> StyleEffect | None:
    if not _MAY_MATTER.search(block):
        return None
    style = StyleDeclaration.parse(block.lower())
    display, visibility = style.get("display"), style.get("visibility")
    is_clipped = any(_CLIPPED.match(style.get(name) or "") for name in ("clip", "clip-path"))
    if is_clipped or any(_FAR_OFF.match(style.get(name) or "") for name in ("left", "top")):
        return StyleEffect.CLIPS
    # What a sheet hides and leaves room for is about to be faded in.
    has_room = not is_inline and style.get("position") not in ("absolute", "fixed")
    if display == "none" or (visibility == "hidden" and not has_room):
        return StyleEffect.HIDES
    return StyleEffect.SHOWS if display or visibility == "visible" else None


def _rule(selector: str, effect: StyleEffect) -> StyleRule | None:
    """None for a selector that is not understood, or that may take long to match."""
    if len(selector) > _LONGEST_SELECTOR or ":has(" in selector.lower():
        return None
    try:
        (specificity,) = css_specificity(selector)
        if effect is StyleEffect.SHOWS:  # what the pointer or a tick shows can be read
            selector = _STATE.sub(":is(*)", selector)
        Element("p").matches(selector)
    except Exception:  # the library has several kinds for this
        return None
    names = frozenset(_NAME.findall(_BRACKETED.sub("", selector)))
    return StyleRule(selector.strip(), effect, specificity, names)
