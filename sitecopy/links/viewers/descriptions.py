"""Recognises descriptions by what they say, and gives a document the links that they stand for."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from sitecopy.links.viewers import deepzoom, iiif_image, iiif_presentation, values, zoomify
from sitecopy.links.viewers.model import Description, Fields, Layer, Whereabouts
from sitecopy.web import limits, urls
from sitecopy.web.documents import Document, DocumentError, Link
from sitecopy.web.media import VIEWER_SIGN

_LARGEST_XML = 8 << 20
_URL_BYTES_A_LINK = 512
_SPARE_URL_BYTES = 64 << 20
_WORDS = (b"iiif", b"ImageService", b"shared-canvas", b"eepzoom", b"zoomify", b"IMAGE_PROPERTIES")
_READERS = (iiif_image.read, iiif_presentation.read, deepzoom.read, zoomify.read)
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*+([{<])")


def may_be_in(text: bytes) -> bool:
    """A quick test, which spares other documents the rest."""
    return any(word in text for word in _WORDS) and VIEWER_SIGN.search(text) is not None


def of_file(text: bytes, where: Whereabouts) -> Description | None:
    """For a file that may be one description, in JSON or XML."""
    if (opening := _OPENING.match(text)) is None:
        return None
    text = text[opening.start(1) :]
    if opening[1] == b"{":
        top = values.of_json(text)
    else:
        top = values.of_xml(text) if len(text) <= _LARGEST_XML else None
    return _read(top, where) if isinstance(top, dict) else None


def in_json(text: bytes, where: Whereabouts) -> Iterator[Description]:
    return in_value(values.of_json(text) if may_be_in(text) else None, where)


def in_value(outer: object, where: Whereabouts) -> Iterator[Description]:
    """Those that are written out among other data."""
    pending = [outer]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += value
        elif isinstance(value, dict):
            if found := _read(value, where):
                yield found
            else:  # a service that a list of records names is not one that the page opens
                pending += (inner for key, inner in value.items() if key != "service")


def added_to(
    document: Document, descriptions: Iterable[Description], base: str, most_tiles: int
) -> Document:
    """Past `most_tiles`, the finest levels are left out, so that a viewer still shows the whole."""
    found = list(descriptions)
    layers = sorted((layer for one in found for layer in one.layers), key=lambda layer: layer.size)
    taken: list[Layer] = []
    room = min(most_tiles or limits.TILES_AT_MOST, limits.TILES_AT_MOST)
    for layer in layers:
        if (room := room - layer.size) >= 0:
            taken.append(layer)
    parts = chain(*(one.parts for one in found), *(layer.parts() for layer in taken))
    links, spare = dict.fromkeys(document.links), _SPARE_URL_BYTES
    for reference, is_guess, role in parts:
        url = urls.resolve(reference, base) or ""
        if (spare := spare + _URL_BYTES_A_LINK - max(len(url), len(reference))) < 0:
            raise DocumentError("the URLs of its tiles are too long")
        if url.startswith(("http:", "https:")):
            links[Link(urls.without_userinfo(url), role, guess=is_guess)] = None
    tiles = sum(layer.size for layer in layers)
    left = tiles - sum(layer.size for layer in taken)
    return replace(document, links=tuple(links), tiles=tiles, tiles_left=left)


def _read(top: Fields, where: Whereabouts) -> Description | None:
    return next(filter(None, (read(top, where) for read in _READERS)), None)
