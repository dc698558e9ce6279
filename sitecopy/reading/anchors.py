"""What a page's markup says of each of its links: whether it is a control, and of which kind."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from sitecopy.web import url_patterns, urls, verbs
from sitecopy.web.documents import Anchor

if TYPE_CHECKING:
    import turbohtml

_METHODS = ("data-method", "data-turbo-method", "data-hx-method", "data-ajax-method", "method")
_SENDS = re.compile(r"(?:data-)?hx-(?:post|put|patch|delete)|data-post")
_LEAVES_A_FORM = ("cancel", "clear", "reset")
"""Once on a page, such a link leads back to a page of content."""
_CONFIRMS = re.compile(r"confirm", re.IGNORECASE)
_DIALOG = re.compile(r"confirm\w*\s*\(|\bsure\b", re.IGNORECASE)


class _Element(NamedTuple):
    url: str
    label: str
    sign: str
    look: str
    """Its classes, and those and the picture of its icon."""

    @property
    def column(self) -> tuple[object, ...]:
        """Equal for the same control in each row of a list, which may name its row."""
        return url_patterns.shape_of(self.url), self.look, *verbs.words_of(self.label)[:1]

    @property
    def wording(self) -> tuple[object, ...]:
        return url_patterns.shape_of(self.url), self.look, *verbs.words_of(self.label)


def anchors_of(markup: str, url: str, base: str = "") -> dict[str, Anchor]:
    """By URL. Those to the page itself are left out."""
    elements = [each for each in _elements(markup, base or url) if each.url != url]
    columns = _urls_by(elements, lambda each: each.column)
    ends = {column: {min(members), max(members)} for column, members in columns.items()}
    wordings = _urls_by(elements, lambda each: each.wording)
    titles = (each for each in elements if not verbs.command_in(each.label))
    titled = _urls_by(titles, lambda each: url_patterns.pattern_of(each.url))
    found: dict[str, Anchor] = {}
    for each in elements:
        is_repeated = len(wordings[each.wording]) > 1 and not each.label.isdecimal()
        alike = titled[url_patterns.pattern_of(each.url)]
        has_titles = len(alike) > (each.url in alike)
        sign = each.sign or _sign_in_label(each, is_repeated=is_repeated, has_titles=has_titles)
        label = verbs.words_of(each.label)
        if each.url not in found or (sign and not found[each.url].sign):
            found[each.url] = Anchor(
                each.url,
                url_patterns.pattern_of(each.url, ends[each.column], _subject(url)),
                sign,
                is_repeated,
                each.label.isdecimal(),
                is_own_page=len(label) == 1 and label[0] in verbs.OWN_PAGES,
                is_logout=len(label) <= 2 and verbs.is_logout(each.label),
            )
    return found


def _urls_by(
    elements: Iterable[_Element], key: Callable[[_Element], object]
) -> defaultdict[object, set[str]]:
    groups: defaultdict[object, set[str]] = defaultdict(set)
    for each in elements:
        groups[key(each)].add(each.url)
    return groups


def _subject(page: str) -> str:
    """The name of what a page is about: /notes/harbour has one, /notes and /a/view.php none."""
    steps = urls.split(page).path.strip("/").split("/")
    return steps[-1] if len(steps) > 1 and "." not in steps[-1] else ""


def _elements(markup: str, base: str) -> Iterator[_Element]:
    import turbohtml  # only a crawl that is logged in gets here

    for element in turbohtml.parse(markup, positions=False).select("a[href], area[href]"):
        href = element.attr("href") or ""
        url = None if href.startswith("#") else urls.resolve(href, base)
        if url and url.startswith("http"):
            parts = [element, *element.select("img, i, svg")[:1]]
            looks = (each.attr(name) for each in parts for name in ("class", "src"))
            sign, look = _sign_in_markup(element), " ".join(filter(None, looks))
            yield _Element(urls.without_userinfo(url), _label(element), sign, look)


def _label(element: turbohtml.Element) -> str:
    """An icon has its words in an attribute."""
    text = " ".join(element.text.split())
    if not re.search(r"\w", text):
        holders = [element, *element.select("img, [title], [aria-label]")]
        named = (each.attr(name) for each in holders for name in ("aria-label", "title", "alt"))
        return next(filter(None, named), text)
    return text


def _sign_in_markup(element: turbohtml.Element) -> str:
    for name in element.attrs:
        value = element.attr(name) or ""
        if (name in _METHODS and value.lower() not in ("", "get")) or _SENDS.fullmatch(name):
            return f"it has {name}"
        is_handler = name.startswith(("on", "@", "x-on"))
        if _CONFIRMS.search(value if name == "class" else name) or (
            is_handler and _DIALOG.search(value)
        ):
            return "it asks for a confirmation"
    return ""


def _sign_in_label(element: _Element, *, is_repeated: bool, has_titles: bool) -> str:
    """A note may be called "Buy milk". Then the links of its pattern have other titles too."""
    words = verbs.words_of(element.label)
    is_bare = len(words) == 1
    verb = verbs.command_in(element.label)
    if is_bare and (words[0] in verbs.AMBIGUOUS or words[0] in _LEAVES_A_FORM):
        verb = words[0] if is_repeated else ""
    steps = verbs.steps_of(urls.split(element.url).path)
    if not is_bare and steps and words == verbs.words_of(steps[-1]):
        return ""  # it only spells out the address, which is judged by itself
    if not verb or verbs.names_a_file(element.url) or (has_titles and not (is_bare or is_repeated)):
        return ""
    return f'its label says "{verb}"'
