"""Tells a folder that a server makes up for each visitor from one that is a part of the site."""

from __future__ import annotations

import re
from collections.abc import Collection

from sitecopy.web import tokens, urls

ANY = "\0"
"""Stands for any one segment of a directory."""

_ASP_NET = re.compile(r"\((?:(?:[A-Z]\([\w-]+\))+|[a-z0-9]{24})\)")
_PLAIN = re.compile(r".{0,3}|[A-Za-z][a-z]{0,11}(?:[-_][A-Za-z]{1,12})*|v?\d{1,3}(?:\.\w{1,3})+")


def may_have_one(url: str, target: str) -> bool:
    """Whether a redirect is worth asking for again, to see if it leads to the same folder."""
    has_token = any(tokens.kind_of(name) for name, _ in tokens.parameters(url))
    if has_token or tokens.looks_random(url.split("/", 3)[-1]):
        return False  # a login link may work only once
    return any(not (_PLAIN.fullmatch(x) or _ASP_NET.fullmatch(x)) for x in _added(url, target))


def made_up(target: str, again: str) -> str:
    """The segment of `target` in whose place a second visitor was given another, if any."""
    first, second = (urls.split(url).directory.split("/") for url in (target, again))
    if len(first) != len(second):
        return ""
    differing = [one for one, other in zip(first, second, strict=True) if one != other]
    return differing[0] if len(differing) == 1 else ""


def directories(start: str, target: str, sessions: Collection[str]) -> list[str]:
    """Those of the scope on the target's server, besides the target's own.

    `sessions` are the segments that are known to be made up.
    """
    old, new = urls.split(start), urls.split(target)
    added = _added(start, target)
    # As /shop stands for /shop/ where it redirects there.
    given = f"{old.path}/" if old.file and f"/{old.file}/" in new.directory else old.directory
    is_at_home = old.host.removeprefix("www.") == new.host.removeprefix("www.")
    session = next((name for name in added if name in sessions or _ASP_NET.fullmatch(name)), "")
    if not session:
        # It may be a session that lasts, or the id of the very thing that the user wants.
        is_below = is_at_home and new.directory.startswith(given)
        return [given] if is_below and any(map(tokens.looks_random, added)) else []
    before, _, after = new.directory.partition(f"/{session}/")
    wanted = given.removeprefix(before + "/").lstrip("/")
    rest = wanted if after.lower().startswith(wanted.lower()) else after
    found = [f"{before}/{ANY}/{after[: len(rest)]}", f"{before}/{after[: len(rest)]}"]
    return found + [given] * is_at_home


def _added(url: str, target: str) -> list[str]:
    given = urls.split(url).path.split("/")
    return [name for name in urls.split(target).directory.split("/") if name not in given]
