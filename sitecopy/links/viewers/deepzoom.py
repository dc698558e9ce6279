"""The tiles of a Deep Zoom image, and the images of a Deep Zoom collection."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from sitecopy.links.viewers.model import (
    Description,
    Fields,
    Layer,
    NamedFile,
    Whereabouts,
    divided,
    number,
    objects,
    text,
)
from sitecopy.web import urls

_ENDING = re.compile(r"(?:\.(?:dzi|xml|js)(\?[^/]*)?)?/?\Z")
_MOST_RECTANGLES = 64


def read(top: Fields, where: Whereabouts) -> Description | None:
    for collection in filter(_is_deep_zoom, objects(top.get("Collection"))):
        items = (
            one for items in objects(collection.get("Items")) for one in objects(items.get("I"))
        )
        sources = filter(None, (text(item.get("Source")) for item in items))
        found = (urls.resolve(source, where.url or where.page) for source in sources)
        return Description([NamedFile(url) for url in found if url])
    for image in filter(_is_deep_zoom, objects(top.get("Image"))):
        return Description(layers=list(_layers(image, where.url)))
    return None


def _is_deep_zoom(element: Fields) -> bool:
    return any("/deepzoom/" in text(value).lower() for value in element.values())


def _layers(image: Fields, url: str) -> Iterator[Layer]:
    size = next(iter(objects(image.get("Size"))), {})
    width, height = number(size.get("Width")), number(size.get("Height"))
    side, directory, query = number(image.get("TileSize")), text(image.get("Url")), ""
    if url and not directory and (ending := _ENDING.search(url)):
        directory, query = f"{url[: ending.start()]}_files/", ending[1] or ""
    if not (width and height and side and directory):
        return
    extension, filled = text(image.get("Format")), _filled(image)
    deepest = (max(width, height) - 1).bit_length()

    def tile(level: int, span: int, column: int, row: int) -> Iterator[NamedFile]:
        left, top = column * span, row * span
        if not filled or any(
            x < left + span and left < x + across and y < top + span and top < y + down
            for x, y, across, down in filled
        ):
            # Some makers stop at the first level that fits into one tile.
            is_guess = bool(filled) or (level < deepest and span // 2 >= max(width, height))
            yield NamedFile(f"{directory}{level}/{column}_{row}.{extension}{query}", is_guess)

    for level in range(deepest + 1):
        span = side << (deepest - level)
        yield Layer(divided(width, span), divided(height, span), partial(tile, level, span))


def _filled(image: Fields) -> list[list[int]]:
    """Where a sparse image has tiles. Empty if they may be anywhere."""
    groups = objects(image.get("DisplayRects")) or [image]
    shown = (one for group in groups for one in objects(group.get("DisplayRect")))
    found = [
        [number(rectangle.get(name)) for name in ("X", "Y", "Width", "Height")]
        for one in shown
        for rectangle in objects(one.get("Rect"))
    ]
    if len(found) <= _MOST_RECTANGLES:
        return found
    return [
        [0, 0, max(x + across for x, _, across, _ in found), max(y + d for _, y, _, d in found)]
    ]
