"""What a manifest, a collection or a list of annotations names (IIIF Presentation API 2 and 3).

Most of its ids are only names, so a URL is taken by the property under which it stands.
"""

from __future__ import annotations

from collections.abc import Iterator

from sitecopy.links.viewers.iiif_image import id_of, version_of
from sitecopy.links.viewers.model import (
    Description,
    Fields,
    NamedFile,
    Whereabouts,
    each,
    objects,
    text,
)
from sitecopy.web import urls
from sitecopy.web.documents import Role

MOST_VOLUMES = 100
"""Of another site's collection. A larger one is that site's catalogue, and not one work."""

_CONTEXTS = ("iiif.io/api/presentation", "shared-canvas.org/ns")
_STRUCTURE = (
    *("items", "sequences", "canvases", "images", "resources", "structures", "item", "default"),
    *("source", "full", "placeholderCanvas", "accompanyingCanvas", "provider"),
)
_SHOWN = ("body", "resource", "thumbnail", "logo")
_ANNOTATIONS = ("annotations", "otherContent")
_LINKED = ("rendering", "homepage", "related", "seeAlso")
_FOLLOWED = frozenset((*_STRUCTURE, *_SHOWN, *_ANNOTATIONS, *_LINKED))
_MEMBERS = ("items", "manifests", "collections", "members", "first", "next")
_NO_FILES = ("TextualBody", "ContentAsText", "SpecificResource", "Choice", "Canvas", "Tag")


def read(top: Fields, where: Whereabouts) -> Description | None:
    contexts = map(text, each(top.get("@context")))
    if not any(name in context for context in contexts for name in _CONTEXTS):
        return None
    members = _members(top, where) if _type(top) == "Collection" else []
    return Description([*members, *_named(top)])


def _type(resource: Fields) -> str:
    return text(resource.get("type") or resource.get("@type")).rpartition(":")[2]


def _resources(value: object) -> list[Fields]:
    """A string stands for a resource with that id."""
    return objects([{"id": item} if isinstance(item, str) else item for item in each(value)])


def _members(collection: Fields, where: Whereabouts) -> list[NamedFile]:
    """Requisites come from any host, and collections can lead to all the world's libraries.

    So what lies beyond one work on another site is a page, for the scope to judge.
    """
    found, pending = [], [collection]
    while pending:
        group = pending.pop()
        for key in _MEMBERS:
            for member in _resources(group.get(key)):
                is_manifest = key == "manifests" or _type(member) == "Manifest"
                found.append((id_of(member), is_manifest))
                pending += [] if is_manifest else [member]
    site = urls.split(where.page).host.removeprefix("www.")
    parts = []
    for reference, is_manifest in found:
        if reference and (url := urls.resolve(reference, where.page)):
            is_own = f".{urls.split(url).host}".endswith(f".{site}")
            is_shown = is_own or (is_manifest and len(found) <= MOST_VOLUMES)
            parts.append(NamedFile(url, role=Role.ASSET if is_shown else Role.PAGE))
    return parts


def _named(top: Fields) -> Iterator[NamedFile]:
    pending = [("", top)]
    while pending:
        key, resource = pending.pop()
        services = [one for one in objects(resource.get("service")) if version_of(one)]
        for service in filter(id_of, services):
            yield NamedFile(id_of(service).removesuffix("/info.json").rstrip("/") + "/info.json")
        if (reference := id_of(resource)) and _type(resource) not in _NO_FILES:
            if key in _LINKED:
                yield NamedFile(reference, is_guess=key != "rendering", role=Role.PAGE)
            elif key in _SHOWN:
                # A viewer goes by the service, and the id beside one is often never tried.
                is_painted = key in ("body", "resource") and _type(resource) != "Text"
                yield NamedFile(reference, is_guess=bool(services) or not is_painted)
            elif key in _ANNOTATIONS and not {"items", "resources"} & resource.keys():
                yield NamedFile(reference, is_guess=True)
        inner = []
        for name in filter(_FOLLOWED.__contains__, resource):
            is_option = key in _SHOWN and name in _STRUCTURE  # of a choice, or the whole of a part
            inner += [(key if is_option else name, one) for one in _resources(resource.get(name))]
        pending += reversed(inner)
