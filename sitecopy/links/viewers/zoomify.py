"""The tiles of a Zoomify image, from ImageProperties.xml or from OpenSeadragon's settings."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from operator import floordiv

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

_PER_GROUP = 256
_USUAL_SIDE = 256


def read(top: Fields, where: Whereabouts) -> Description | None:
    if top.get("type") == "zoomifytileservice":
        directory, extension = text(top.get("tilesUrl")), text(top.get("fileFormat")) or "jpg"
        width, height, side, count = (
            number(top.get(n)) for n in ("width", "height", "tileSize", "")
        )
    elif where.url and (properties := objects(top.get("IMAGE_PROPERTIES"))):
        directory, extension = where.url.partition("?")[0].rpartition("/")[0] + "/", "jpg"
        if where.url.endswith("/ImageProperties.xml"):  # an image server has the path in its query
            directory = where.url.removesuffix("ImageProperties.xml")
        names = ("WIDTH", "HEIGHT", "TILESIZE", "NUMTILES")
        width, height, side, count = (number(properties[0].get(name)) for name in names)
    else:
        return None
    if not (width and height and directory):
        return None
    # Makers round a halved size either way, and only the number of tiles tells which.
    down, up = (_grids(width, height, side or _USUAL_SIDE, halve) for halve in (floordiv, divided))
    grids = up if count == sum(columns * rows for columns, rows in up) else down

    def tile(level: int, before: int, column: int, row: int) -> Iterator[NamedFile]:
        group = (before + row * grids[level][0] + column) // _PER_GROUP
        yield NamedFile(f"{directory}TileGroup{group}/{level}-{column}-{row}.{extension}")

    layers: list[Layer] = []
    for level, grid in enumerate(grids):
        layers.append(Layer(*grid, partial(tile, level, sum(layer.size for layer in layers))))
    return Description(layers=layers)


def _grids(
    width: int, height: int, side: int, halve: Callable[[int, int], int]
) -> list[tuple[int, int]]:
    """The columns and rows of each level, from the smallest."""
    grids = [(divided(width, side), divided(height, side))]
    while max(width, height) > side:
        width, height = max(1, halve(width, 2)), max(1, halve(height, 2))
        grids.append((divided(width, side), divided(height, side)))
    return grids[::-1]
