"""A book's language, which ZIM names by ISO 639-3 and the web by BCP 47."""

from __future__ import annotations

import re
from functools import cache
from importlib import resources

from sitecopy.errors import Exit, SitecopyError

UNDETERMINED = "und"

_TAG = re.compile(r"\s*([a-z]{2,3})(?:[-_][\w-]+)?\s*", re.ASCII)


def code_of(tag: str) -> str | None:
    """The code for a tag such as de, pt-BR or yue. None if it names no language."""
    if (match := _TAG.fullmatch(tag.lower())) is None or match[1] == UNDETERMINED:
        return None
    return match[1] if len(match[1]) == len(UNDETERMINED) else _by_two_letters().get(match[1])


def given(typed: str) -> str:
    """The value of --language, which may be a list, as ZIM writes it."""
    codes = [code_of(tag) for tag in typed.split(",")]
    if not all(codes):
        raise SitecopyError(f"--language {typed}: give a code such as en or fra", Exit.USAGE)
    return ",".join(dict.fromkeys(filter(None, codes)))


@cache
def _by_two_letters() -> dict[str, str]:
    table = resources.files("sitecopy.export.zim").joinpath("languages.txt").read_text("ascii")
    return {pair[:2]: pair[3:] for pair in table.split()}
