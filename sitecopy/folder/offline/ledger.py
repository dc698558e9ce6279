"""The record of which code last wrote a folder, and of the support files that it wrote.

By it a later release can verify files that it would write otherwise, and knows to write them anew.
"""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sitecopy import __version__, present, search
from sitecopy.util import atomic

_NAME = "support.json"


class LedgerEntry(NamedTuple):
    """One support file."""

    key: str
    """Stands for what it was made from."""
    sha256: str

    def matches(self, data: bytes) -> bool:
        return hashlib.sha256(data).hexdigest() == self.sha256


@dataclass(frozen=True, slots=True)
class Ledger:
    edition: str
    files: dict[str, LedgerEntry]
    """By path in the folder."""
    stamp: str = ""
    """Stands for the site that the search index and the answers to forms were made from."""

    @classmethod
    def read(cls, store: Path) -> Ledger | None:
        """None if there is none that can be read, as in a copy by the first release."""
        try:
            fields = json.loads((store / _NAME).read_bytes())
            files = {path: LedgerEntry(*record) for path, record in fields["files"].items()}
            return cls(fields["edition"], files, fields.get("stamp", ""))
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return None

    def write(self, store: Path) -> None:
        text = json.dumps({"edition": self.edition, "files": self.files, "stamp": self.stamp})
        atomic.write(store / _NAME, text.encode())


@cache
def edition() -> str:
    """Changes with the source of these files, so that no one has to remember to raise a number."""
    digest = hashlib.sha256(__version__.encode())
    packages = (Path(file).parent for file in (__file__, present.__file__, search.__file__))
    for path in sorted(path for package in packages for path in package.rglob("*")):
        if path.suffix in (".py", ".js", ".html"):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def is_current(store: Path) -> bool:
    """Whether this code wrote the folder of the store at that path."""
    ledger = Ledger.read(store)
    return ledger is not None and ledger.edition == edition()
