"""What Kiwix's library shows of a book. What the user has not given is found from the site."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from sitecopy.errors import Exit, SitecopyError
from sitecopy.export.zim import icon, languages
from sitecopy.export.zim.choices import BookChoices
from sitecopy.export.zim.holdings import BookSite
from sitecopy.links import charsets
from sitecopy.present.markup import tags
from sitecopy.search.pages import saved_pages
from sitecopy.site.page import SavedPage, saved_page
from sitecopy.store.records import Capture
from sitecopy.web import limits, media, urls

# Later versions of zimwriterfs refuse anything longer.
_LONGEST_TITLE = 30
_LONGEST_DESCRIPTION = 80

_SAMPLE = 50
"""How many pages are asked for their language, if the front page does not tell it."""
_SEPARATOR = re.compile(r"\s+[-\u2013\u2014|:\u00b7\u00bb]+\s+|\s+\[|\]$")
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff]+")


@dataclass(frozen=True, slots=True)
class Cover:
    """A book's metadata (openzim.org, "Metadata")."""

    name: str
    """The same for each edition of the book."""
    title: str
    description: str
    language: str
    creator: str
    publisher: str
    source: str
    icon: bytes
    main_page: str | None
    """Its file. None if the book is to open with a list of the start URLs."""


def cover_of(site: BookSite, choices: BookChoices) -> Cover:
    options, scrub = site.run.options, site.secrets.scrub_text
    starts = [choices.main_page] if choices.main_page else options.start
    fronts = {site.path_for(url): page for url in starts if (page := _page_at(site, url))}
    if choices.main_page and not fronts:
        problem = "the copy has no such page; `sitecopy list` shows its URLs"
        raise SitecopyError(f"--main-page {choices.main_page}: {problem}", Exit.USAGE)
    first = next(iter(fronts.values()), None) or next(_sample(site), None)
    if first is None:
        raise SitecopyError("the copy has no HTML page to export", Exit.FILE)
    front, address = saved_page(site.store, first), urls.split(site.secrets.hide(first.url))
    said, host = _said_by(front), address.host.removeprefix("www.")
    own_title = front.document.title
    names = (options.title, said.get("og:site_name", ""), _site_name(site, front), host)
    title = _fitted(_LONGEST_TITLE, *map(scrub, names))
    about = (options.description, said.get("description", ""), said.get("og:description", ""))
    return Cover(
        name=re.sub(r"[^a-z\d.]+", "-", (host + address.directory).lower()).strip("-"),
        title=title,
        description=_fitted(_LONGEST_DESCRIPTION, *map(scrub, (*about, own_title, host))),
        language=languages.given(choices.language) if choices.language else _language(site, front),
        creator=host,
        publisher=_fitted(_LONGEST_DESCRIPTION, options.operator, "sitecopy"),
        source=address.origin + address.path,
        icon=icon.from_file(choices.icon) if choices.icon else _icon(site, front, title + host),
        main_page=next(iter(fronts)) if len(fronts) == 1 else None,
    )


def _fitted(longest: int, *texts: str) -> str:
    """The first that says anything, on one line, and cut after a word if it is too long."""
    text = next(filter(None, (_UNPRINTABLE.sub(" ", each).strip() for each in texts)))
    if len(text) <= longest:
        return text
    words = text[:longest].rpartition(" ")[0]
    return (words if 2 * len(words) > longest else text[: longest - 1]) + "…"


def _page_at(site: BookSite, url: str) -> Capture | None:
    page = site.final(url) if site.path_for(url) else None
    is_page = page and page.content.media_type in media.HTML
    return page if page and is_page and page.content.size <= limits.DOCUMENT_SIZE else None


def _sample(site: BookSite) -> Iterator[Capture]:
    return (page.capture for page in islice(saved_pages(site), _SAMPLE))


def _site_name(site: BookSite, front: SavedPage) -> str:
    """The part of the front page's title that most other titles have too, or else all of it."""
    titles = [saved_page(site.store, page).document.title for page in _sample(site)]
    counts = Counter(part for title in titles for part in set(_SEPARATOR.split(title)) if part)
    own = _SEPARATOR.split(front.document.title)
    name = max(own if any(own) else counts, key=counts.__getitem__, default="")
    return name if 2 * counts[name] > len(titles) > 1 else front.document.title


def _text(page: SavedPage) -> bytes:
    return charsets.decode(page.body, page.document.charset).text


def _said_by(page: SavedPage) -> dict[str, str]:
    """The content of its meta elements, by their names."""
    said: dict[str, str] = {}
    for tag, _ in tags(_text(page), ("meta", "html")):
        if tag.name == "html":
            name, value = b"lang", tag.get("lang") or tag.get("xml:lang")
        else:
            name = tag.keyword("name") or tag.keyword("property") or tag.keyword("http-equiv")
            value = tag.get("content")
        said.setdefault(name.decode("latin-1"), value.decode(errors="replace"))
    return said


def _language(site: BookSite, front: SavedPage) -> str:
    if own := _language_of(front):
        return own
    stated = Counter(filter(None, (_language_of(saved_page(site.store, x)) for x in _sample(site))))
    return max(stated, key=stated.__getitem__, default=languages.UNDETERMINED)


def _language_of(page: SavedPage) -> str | None:
    said = _said_by(page)
    stated = [said.get(name, "") for name in ("lang", "content-language", "og:locale")]
    stated.append(page.capture.head.headers.get("content-language"))
    return next(filter(None, (languages.code_of(tag.partition(",")[0]) for tag in stated)), None)


def _icon(site: BookSite, front: SavedPage, name: str) -> bytes:
    """The largest of the front page's icons that can be read, or else one that is drawn."""
    base = front.document.base or front.capture.url
    named = [
        tag.get("href").decode(errors="replace")
        for tag, _ in tags(_text(front), ("link",))
        if b"icon" in tag.keyword("rel")
    ]
    found = filter(None, (urls.resolve(href, base) for href in (*named, "/favicon.ico")))
    pictures = sorted(filter(None, map(site.read, found)), key=len, reverse=True)
    return next(filter(None, map(icon.from_picture, pictures)), None) or icon.drawn(name)
