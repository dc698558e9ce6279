"""What a sample's scripts and data say of the other pages that they would treat differently."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from sitecopy.folder.offline.needs import is_script
from sitecopy.links.js.conditions import Condition, conditions_in
from sitecopy.render.traits import PageTraits
from sitecopy.store.bodies import Bodies
from sitecopy.store.records import Capture, Content

_LARGEST = 8 << 20
_MOST_KEYS = 20_000
_KEY = re.compile(rb'"([^"\s]{1,200}+)"\s*+:')


class Cues:
    """Reads each script file once."""

    def __init__(self, bodies: Bodies) -> None:
        self._bodies = bodies
        self._of_file = lru_cache(maxsize=1024)(self._read_file)

    def conditions(self, page: PageTraits, given: Iterable[Capture]) -> set[Condition]:
        found, variables = conditions_in(page.code), page.variables
        for content in (each.content for each in given if is_script(each)):
            if content.size < _LARGEST:
                code = self._bodies.read(content) if variables else b""
                found |= self._of_file(content, frozenset(filter(code.__contains__, variables)))
        return found

    def keys_in(self, data: Iterable[Capture]) -> set[str]:
        files = (each.content for each in data if each.content.size < _LARGEST)
        bodies = (self._bodies.read(file) for file in files if "json" in file.media_type)
        keys = (key for body in bodies for key in _KEY.findall(body)[:_MOST_KEYS])
        return {key.decode(errors="replace").replace("\\/", "/") for key in keys}

    def _read_file(self, content: Content, variables: frozenset[bytes]) -> set[Condition]:
        return conditions_in(self._bodies.read(content), variables)
