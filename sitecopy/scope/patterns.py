"""How wget's lists and expressions match."""

from __future__ import annotations

import fnmatch
import re
import warnings
from collections.abc import Iterable

from sitecopy.errors import SitecopyError
from sitecopy.web import urls

_WILDCARD = re.compile(r"[*?\[\]]")
_POSIX_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\s",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}
_POSIX_TOKEN = re.compile(r"\\.|\[(\^?)(\]?(?:\[:\w+:\]|[^\]])*)\]")


def domain(entry: str) -> str:
    """An entry as hosts are spelt; a scheme, port or path that came with it is dropped."""
    bare = entry.removeprefix("*")
    url = urls.from_user(bare.lstrip(".")) if re.search(r"[^\w.-]", bare, re.ASCII) else None
    return "." * bare.startswith(".") + (urls.split(url).host if url else bare.lower().strip("."))


def in_domains(host: str, domains: Iterable[str]) -> bool:
    """`a.org` covers itself and its subdomains, `.a.org` only those."""
    host = host.removesuffix(".")
    return any(host == d or host.endswith(d if d.startswith(".") else "." + d) for d in domains)


def in_directory(directory: str, entry: str) -> bool:
    """A plain entry covers its subtree; one with wildcards must match the whole directory."""
    have, want = directory.strip("/").split("/"), entry.strip("/").split("/")
    if _WILDCARD.search(entry):
        return len(have) == len(want) and all(map(fnmatch.fnmatchcase, have, want))
    return want == [""] or have[: len(want)] == want


def name_matches(name: str, entry: str) -> bool:
    return fnmatch.fnmatchcase(name, entry) if _WILDCARD.search(entry) else name.endswith(entry)


def compile_regex(option: str, expression: str, syntax: str) -> re.Pattern[str]:
    try:
        source = _POSIX_TOKEN.sub(_from_posix, expression) if syntax == "posix" else expression
        source = re.sub(r"\[:(\w+):\](?=.*\])", lambda name: _POSIX_CLASSES[name[1]], source)
        with warnings.catch_warnings(action="ignore"):
            return re.compile(source)
    except (re.error, KeyError, OverflowError, RecursionError) as error:
        cause = f"unknown class {error}" if isinstance(error, KeyError) else error
        message = f"{option}: {expression!r} is not a valid regular expression: {cause}"
        raise SitecopyError(message) from None


def _from_posix(token: re.Match[str]) -> str:
    if token[0].startswith("["):
        # Inside POSIX brackets a backslash is itself.
        return "[" + token[1] + token[2].replace("\\", "\\\\") + "]"
    letter = token[0][1]
    if letter in "<>":
        return r"\b"
    return letter if letter.isalpha() and letter not in "wWsSbB" else token[0]
