"""URLs that look like a page's, and stand for the data that a script shows it from."""

from __future__ import annotations

import re

_COMPONENTS = re.compile(r"[?&]_rsc(?:[=&]|\Z)")

HEADERS = {"RSC": "1"}
"""Without these, the server answers such a URL with the page."""


def is_page_data(url: str) -> bool:
    """Whether it asks for React Server Components, as Next.js's router does."""
    return "_rsc" in url and _COMPONENTS.search(url) is not None
