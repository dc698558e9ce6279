"""Group a copy's pages by template, and choose a few of each."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from sitecopy.folder.entry_page import start_files
from sitecopy.render.traits import PageTraits
from sitecopy.scope.yields.steps import pattern_of
from sitecopy.site.snapshot import Site
from sitecopy.store import captures
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.records import Capture
from sitecopy.util import text
from sitecopy.web import limits, media, urls

MOST_SAMPLES = 18
PER_TEMPLATE = 3
MOST_READ = 1000
"""In a larger copy only about so many pages are read, and the templates' sizes are estimates."""

_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True, slots=True)
class SampledPage:
    """A page that stands for its template."""

    url: str
    capture: Capture
    path: str
    title: str
    template: str
    alike: int


@dataclass(frozen=True, slots=True)
class Sampling:
    """The samples are in the order in which they matter: one of each template, then another."""

    pages: int
    templates: int
    samples: list[SampledPage]


def sample(site: Site, most: int = MOST_SAMPLES) -> Sampling:
    pages = [version.url for version in site.versions() if _is_page(version.shown_capture)]
    front = front_page(site)
    weights = _weights(pages)
    if front:
        weights = {front.url: weights.get(front.url, 0.0)} | weights
    groups = defaultdict[object, list[str]](list)
    for url in weights:
        groups[_template_of(site, url)].append(url)
    sized = [(max(1, round(sum(map(weights.__getitem__, g)))), g) for g in groups.values()]
    sized.sort(key=lambda each: (not (front and front.url == each[1][0]), -each[0]))
    turns = zip_longest(*(islice(_samples(site, g, size), PER_TEMPLATE) for size, g in sized))
    chosen = (page for turn in turns for page in turn if page)
    return Sampling(len(pages), len(groups), list(islice(chosen, most)))


def front_page(site: Site) -> SampledPage | None:
    """The first start page that has a file, or else the first page that has."""
    starts = (capture.url for url in start_files(site).values() if (capture := site.final(url)))
    for candidates in (starts, (version.url for version in site.versions())):
        for url in candidates:
            if page := _page(site, url, "", 1):
                return page
    return None


def _is_page(capture: Capture | None) -> bool:
    return capture is not None and capture.content.media_type in media.HTML


def _weights(pages: Sequence[str]) -> dict[str, float]:
    """The pages to read, each with the number of pages that it stands for."""
    if len(pages) <= MOST_READ:
        return dict.fromkeys(pages, 1.0)
    # An even spread would miss a small section, which shows in the shape of its addresses.
    by_shape = {_shape(url): url for url in pages}
    rare = dict.fromkeys(_spread(list(by_shape.values()), MOST_READ // 2), 1.0)
    rest = [url for url in pages if url not in rare]
    spread = _spread(rest, MOST_READ // 2)
    return dict.fromkeys(spread, len(rest) / len(spread)) | rare


def _shape(url: str) -> tuple[str, int, bool]:
    """Coarser than `pattern_of`, and quick enough for every page of a large copy."""
    path, mark, _ = url.partition("?")
    return "/".join(path.split("/", 4)[:-1]), path.count("/"), bool(mark)


def _spread(items: Sequence[str], count: int) -> list[str]:
    count = min(count, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def _template_of(site: Site, url: str) -> object:
    """Equal for pages that run the same code and have the same style sheets."""
    capture = site.final(url)
    document = capture and captures.document(site.store, capture)
    if not (capture and document) or capture.content.size > limits.DOCUMENT_SIZE:
        return None
    try:
        body = site.store.bodies.read(capture.content)
    except DamagedBody:
        return None
    linked = (site.final(link.url) for link in document.links if link.tag == "link")
    sheets = (each.url for each in linked if each and each.content.media_type == "text/css")
    family = PageTraits.of(url, body, document).family
    return family, frozenset(_DIGITS.sub("", sheet) for sheet in sheets)


def _samples(site: Site, members: list[str], size: int) -> Iterator[SampledPage]:
    """The first page, then others from far apart, with addresses of other patterns first."""
    parts = urls.split(members[0])
    name = text.readable(members[0].removeprefix(parts.origin))
    label = "The front page" if name == "/" else name
    if size > 1:
        label = f"Pages like {'the front page' if name == '/' else name}"
    patterns: dict[str, str] = {}
    for url in members:
        patterns.setdefault(pattern_of(url), url)
    varied = _spread(list(patterns.values()), PER_TEMPLATE)
    for url in dict.fromkeys([*varied, *_spread(members, PER_TEMPLATE), *members]):
        if page := _page(site, url, label, size):
            yield page


def _page(site: Site, url: str, template: str, alike: int) -> SampledPage | None:
    version = site.version(url)
    if not (version and version.capture and _is_page(version.capture)):
        return None
    if (path := site.own_path(version)) is None:
        return None
    document = captures.document(site.store, version.capture)
    title = document.title if document else ""
    return SampledPage(url, version.capture, path, title, template, alike)
