"""The failures that users are told about, and wget's exit codes for them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from enum import IntEnum

_LOGIN = re.compile(
    r"(?<=//)(?!\[)[^/\s]+@|(?<=:/)[^/\s:]+:[^/\s]*@|(?<![^\s'=])(?!mailto:)[\w.%+-]+:[^/\s]+@(?=\w)"
)


class Exit(IntEnum):
    OK = 0
    OTHER = 1
    USAGE = 2
    FILE = 3
    NETWORK = 4
    CERTIFICATE = 5
    AUTH = 6
    PROTOCOL = 7
    SERVER = 8
    INTERRUPTED = 130


def worst(codes: Iterable[int]) -> Exit:
    """Of several failures the lowest code wins, except that 1 ranks last."""
    failures = (Exit(code) for code in codes if code)
    return min(failures, key=lambda code: (code is Exit.OTHER, code), default=Exit.OK)


def without_logins(text: str) -> str:
    """With *** for the user and password of each URL in it."""
    return _LOGIN.sub("***@", text) if "@" in text else text


class SitecopyError(Exception):
    """Ends a command with one message and no traceback. A URL in it loses its login."""

    def __init__(self, message: str, code: Exit = Exit.OTHER) -> None:
        super().__init__(without_logins(message))
        self.code = code

    def __reduce__(self) -> tuple[type, tuple[str, Exit]]:
        return type(self), (str(self), self.code)


class FetchError(SitecopyError):
    """A failure that costs one URL; the crawl goes on."""

    gap = ""
    """Its GapKind, where the exit code and the status do not tell that."""


class TransientError(FetchError):
    """A FetchError that another try may get past."""
