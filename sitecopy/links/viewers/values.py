"""JSON and XML as plain dicts, lists, strings and numbers."""

from __future__ import annotations

import json
from contextlib import suppress
from xml.etree.ElementTree import Element

from sitecopy.links import xml_tree

_DEEPEST = 8


def of_json(text: bytes) -> object:
    """None if it is not JSON."""
    with suppress(ValueError, RecursionError):
        return json.loads(text, strict=False)
    return None


def of_xml(text: bytes) -> object:
    """The root under its name. An element has its attributes, and a list for each kind of child."""
    root = xml_tree.parse(text.strip())
    return None if root is None else {root.tag: _element(root, _DEEPEST)}


def _element(element: Element, room: int) -> dict[str, object]:
    children: dict[str, list[object]] = {}
    for child in element if room else ():
        children.setdefault(child.tag, []).append(_element(child, room - 1))
    return {**element.attrib, **children}
