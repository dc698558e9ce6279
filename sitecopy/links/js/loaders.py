"""Signs that a page's own scripts load things whose URLs only running them would give."""

from __future__ import annotations

import re

# What an inline script leaves for a loader that works out URLs as it runs.
_LOADERS = {
    b"RLPAGEMODULES": "MediaWiki's loader",
    b"self.__next_f": "Next.js",
    b"window.__NUXT__": "Nuxt",
    b"___chunkMapping": "Gatsby",
    b"__remixContext": "Remix",
    b"__reactRouterContext": "React Router",
    b"require.config(": "RequireJS",
}
_TILES = re.compile(rb"\{z\}[^\s\"']{0,20}\{[xy]\}")
# A path that is completed as the script runs: "/items?page=" + n, or `/items/${id}`.
_COMPUTED_READ = re.compile(
    rb"""(?:fetch|getJSON|axios\.get|\$\.get)\(\s*+(?:["'][^"'\s:]*+["']\s*+\+|`[^`$:]*+\$\{)"""
)


def sign_in(code: bytes) -> str:
    """Why a page with this inline script is likely to need a browser; empty if it is not."""
    for mark, name in _LOADERS.items():
        if mark in code:
            return f"{name} loads parts of it as it runs"
    if b"{z}" in code and _TILES.search(code):
        return "a map in it loads tiles as it runs"
    if _COMPUTED_READ.search(code):
        return "a script in it reads data from a URL that it computes"
    return ""
