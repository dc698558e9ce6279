"""The list that a publication keeps of its files, by which the next tells them from the user's."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sitecopy.publish.names import OWN
from sitecopy.util import atomic
from sitecopy.util.stamps import digest_of

LIST = f"{OWN}published.json"


@dataclass(frozen=True, slots=True)
class PublishedFiles:
    """The files and the list share one date, so a file that still has it need not be read."""

    copy: str = ""
    """Stands for the copy that was published. The first releases noted none, and no hashes."""
    hashes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each file, the SHA-256 of what we wrote; two, if a publication was killed."""
    date_ns: int = 0

    @classmethod
    def read(cls, out: Path) -> PublishedFiles:
        fields = json.loads((out / LIST).read_bytes())
        hashes = {file: list(fields.get("sha256", {}).get(file, ())) for file in fields["files"]}
        return cls(fields.get("copy", ""), hashes, (out / LIST).stat().st_mtime_ns)

    def write(self, out: Path) -> None:
        (out / OWN).mkdir(exist_ok=True)
        fields = {"copy": self.copy, "files": sorted(self.hashes), "sha256": self.hashes}
        atomic.write(out / LIST, json.dumps(fields, indent=0, sort_keys=True).encode())
        if self.date_ns:
            os.utime(out / LIST, ns=(self.date_ns, self.date_ns))

    def is_edited(self, out: Path, file: str) -> bool:
        path = out / file
        changed = path.lstat().st_mtime_ns
        if not self.hashes[file]:  # that release wrote its list last
            return changed > self.date_ns
        is_our_date = changed == self.date_ns and not changed % 10**9
        return not is_our_date and digest_of(path) not in self.hashes[file]
