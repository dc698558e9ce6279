"""The script of a page that is on a server, which leads the URLs that its own scripts build."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence

from sitecopy.scope.profiles.in_force import Profiles
from sitecopy.site.snapshot import Site
from sitecopy.util import scripts
from sitecopy.web import pictures


def script(site: Site, files: Sequence[str], settings: Mapping[str, object]) -> str:
    """The shared hooks and stand-ins, and the destination's own `files`, which see `settings`."""
    stand_ins = json.dumps([rule for each in Profiles.of(site) for rule in each.stand_ins()])
    settings = {**settings, "standIns": stand_ins}
    return scripts.joined("present/scripts", *files, settings=settings, PICTURES=pictures.RULES)
