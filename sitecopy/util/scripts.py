"""Makes one classic script of the package's JavaScript files, which share a scope."""

from __future__ import annotations

import json
from importlib import resources


def joined(*paths: str, **constants: object) -> str:
    """The files one after another, after the constants. A directory gives its own by name."""
    parts = [f"const {name} = {json.dumps(value)};\n" for name, value in constants.items()]
    for path in paths:
        found = resources.files("sitecopy").joinpath(*path.split("/"))
        files = sorted(found.iterdir(), key=str) if found.is_dir() else [found]
        parts += (file.read_text("utf-8") for file in files if file.name.endswith(".js"))
    return '(() => {\n"use strict";\n\n' + "\n".join(parts) + "})();\n"
