"""Links in JavaScript."""

from __future__ import annotations

from sitecopy.links.findings import Findings
from sitecopy.links.source import Source


def scan_inline(found: Findings, code: Source, tag: str, *, is_handler: bool = False) -> None:
    """Report the links of a script inside a document."""


def scan_file(found: Findings, page: str) -> None:
    """Report the links of a script file."""
