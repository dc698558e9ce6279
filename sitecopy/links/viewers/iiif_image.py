"""The tiles of an image in the IIIF Image API, versions 1 to 3.

Each is spelt as OpenSeadragon asks for it, which is also the canonical form. A server that cuts
tiles on demand is asked for that spelling alone, and `web.pictures` leads other viewers' to it.
A static one (level 0) has only the spellings that its maker chose, so where makers differ, each
is tried.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from sitecopy.links.viewers.model import (
    Description,
    Fields,
    Layer,
    NamedFile,
    Whereabouts,
    divided,
    each,
    number,
    objects,
    text,
)
from sitecopy.web import urls

_API = re.compile(r"iiif\.io/api/image(?:/([123]))?|library\.stanford\.edu/iiif/image-api")
_TYPE = re.compile(r"ImageService([123])")
_FORMATS = ("jpg", "jpeg", "png", "webp", "avif")
_LARGEST_THUMBNAIL = 1024
_MOST_ENTRIES = 32
"""Of sizes, of kinds of tile, and of the scales of each."""

Size = tuple[int, int]


def version_of(service: Fields) -> int:
    """0 for what is no image service."""
    names = (*each(service.get("@context")), *each(service.get("profile")), service.get("protocol"))
    found = [_TYPE.fullmatch(text(service.get("type") or service.get("@type")))]
    found += (_API.search(text(name)) for name in names)
    return next((int(match[1] or 1) for match in found if match), 0)


def id_of(resource: Fields) -> str:
    return text(resource.get("id") or resource.get("@id"))


def read(info: Fields, where: Whereabouts) -> Description | None:
    width, height = number(info.get("width")), number(info.get("height"))
    beside = where.url.partition("/info.json")[0] if "/info.json" in where.url else ""
    base = id_of(info) or beside
    if not (width and height and base and (version := version_of(info))):
        return None
    profiles = each(info.get("profile"))
    preferred = (name for name in each(info.get("preferredFormats")) if name in _FORMATS)
    sizes = objects(info.get("sizes"))[:_MOST_ENTRIES]
    image = _Image(
        base,
        version,
        width,
        height,
        file=f"{'native' if version == 1 else 'default'}.{next(preferred, 'jpg')}",
        is_static=any("level0" in text(profile) for profile in profiles),
        sizes=sorted({(number(size.get("width")), number(size.get("height"))) for size in sizes}),
    )
    features = [*each(info.get("extraFeatures"))]
    features += (name for profile in objects(profiles) for name in each(profile.get("supports")))
    grids = list(_grids(info))
    if not grids and (not image.is_static or "regionByPx" in features):
        shorter = min(width, height)
        side = next((side for side in (1024, 512, 256) if side <= shorter), shorter)
        grids = [((side, side), [])]
    images = [image]
    # Static tiles are often made on one host and put on another. Leaflet goes by the file's place.
    stated = urls.resolve(base, where.page)
    if image.is_static and beside and stated and urls.split(stated).host != urls.split(beside).host:
        images.append(replace(image, base=beside, is_doubtful=True))
    return Description(
        [part for one in images for part in one.wholes(is_tiled=bool(grids))],
        [layer for one in images for grid in grids for layer in one.layers(*grid, len(grids) == 1)],
    )


def _grids(info: Fields) -> Iterator[tuple[Size, list[int]]]:
    """Each size of tile, with the scales at which it is offered."""
    oldest = {
        "width": info.get("tile_width") or info.get("tile_height"),
        "height": info.get("tile_height"),
        "scaleFactors": info.get("scale_factors"),
    }
    for tiles in objects(info.get("tiles"))[:_MOST_ENTRIES] or [oldest]:
        if width := number(tiles.get("width")):
            scales = filter(None, map(number, each(tiles.get("scaleFactors"))[:_MOST_ENTRIES]))
            yield (width, number(tiles.get("height")) or width), list(scales)


@dataclass(frozen=True, slots=True)
class _Image:
    base: str
    version: int
    width: int
    height: int
    file: str
    is_static: bool
    sizes: list[Size]
    is_doubtful: bool = False

    def wholes(self, *, is_tiled: bool) -> Iterator[NamedFile]:
        """The listed sizes: thumbnails beside the tiles, or else all that there is."""
        for width, height in self.sizes:
            if width and height and not (is_tiled and max(width, height) > _LARGEST_THUMBNAIL):
                size = f"{width},{height if self.version == 3 else ''}"
                yield self._part("full", size, is_guess=is_tiled)
        if not is_tiled:
            yield self._part("full", self._size(self.width, self.height), is_guess=bool(self.sizes))

    def layers(self, tile: Size, offered: list[int], is_only_grid: bool) -> Iterator[Layer]:
        """Viewers ask for each power of two down to one tile, whichever scales are offered."""
        halvings = (
            max(divided(self.width, tile[0]), divided(self.height, tile[1])) - 1
        ).bit_length()
        asked = [1 << n for n in range(halvings + 1)]
        offered = offered or asked
        for scale in sorted({*offered, *(asked if is_only_grid else ())}):
            columns = divided(self.width, tile[0] * scale)
            rows = divided(self.height, tile[1] * scale)
            if scale in offered or not self.is_static or columns * rows == 1:
                yield Layer(columns, rows, partial(self._tile, tile, scale, scale not in offered))

    def _tile(
        self, tile: Size, scale: int, is_guess: bool, column: int, row: int
    ) -> list[NamedFile]:
        left, top = column * tile[0] * scale, row * tile[1] * scale
        across = min(tile[0] * scale, self.width - left)
        down = min(tile[1] * scale, self.height - top)
        region = f"{left},{top},{across},{down}"
        width, height = divided(across, scale), divided(down, scale)
        sizes = [self._size(width, height)]
        # A listed size may be rounded down, and OpenSeadragon then goes by that.
        for listed_width, listed_height in self.sizes if self.is_static else ():
            if abs(listed_width * scale - self.width) < scale:
                rest = listed_width - column * tile[0], listed_height - row * tile[1]
                if min(rest) > 0:
                    sizes.append(self._size(min(tile[0], rest[0]), min(tile[1], rest[1])))
        if (across, down) != (self.width, self.height):
            is_guess = is_guess or len(set(sizes)) > 1
            return [self._part(region, size, is_guess) for size in dict.fromkeys(sizes)]
        plain = f"{width},{height if self.version == 3 else ''}"
        spellings = [*(("full", size) for size in sizes), (region, plain)]  # the last is Leaflet's
        if self.is_static:
            spellings += [("full", plain), *([("full", "max")] if scale == 1 else [])]
        return [
            self._part(region, size, is_guess or self.is_static or index > 0)
            for index, (region, size) in enumerate(dict.fromkeys(spellings))
        ]

    def _size(self, width: int, height: int) -> str:
        if self.version == 3:
            return "max" if (width, height) == (self.width, self.height) else f"{width},{height}"
        return "full" if self.version == 2 and width == self.width else f"{width},"

    def _part(self, region: str, size: str, is_guess: bool) -> NamedFile:
        return NamedFile(f"{self.base}/{region}/{size}/0/{self.file}", is_guess or self.is_doubtful)
