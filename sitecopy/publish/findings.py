"""The answer to "can I switch the server off?", and what it rests on."""

from __future__ import annotations

from collections.abc import Iterator
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from sitecopy.report.gaps import GapList
from sitecopy.store.gaps import GapKind
from sitecopy.util.text import plural, shortened
from sitecopy.web.access.secrets import Secrets

_SITES_OWN = (GapKind.GONE, GapKind.BROKEN_LINK)
_EXAMPLES = 3


class CaveatKind(StrEnum):
    """Gravest first. The values are in JSON output."""

    OLD_FILES = "old-files"
    OLD_LINKS = "old-links"
    POSTS = "posts"
    UNSERVED = "unserved"
    NEEDS_RULES = "needs-rules"
    MOVED_SCRIPTS = "moved-scripts"
    DEAD_FORMS = "dead-forms"
    CLUTTER = "clutter"
    EXCLUDED = "excluded"
    OTHER_HOSTS = "other-hosts"


class _Wording(NamedTuple):
    noun: str
    what: str
    is_loss: bool
    """Whether content goes when the server does."""


_WORDING = {
    CaveatKind.OLD_FILES: _Wording("file", "that pages still load from the old host", is_loss=True),
    CaveatKind.OLD_LINKS: _Wording("URL", "that only the old host has", is_loss=True),
    CaveatKind.POSTS: _Wording(
        "URL", "that scripts POST to, which no static host answers", is_loss=True
    ),
    CaveatKind.UNSERVED: _Wording("old URL", "that no rule can serve", is_loss=True),
    CaveatKind.NEEDS_RULES: _Wording("old URL", "that a plain server cannot answer", is_loss=False),
    CaveatKind.MOVED_SCRIPTS: _Wording(
        "page", "with scripts that may route by the old path; try them", is_loss=False
    ),
    CaveatKind.DEAD_FORMS: _Wording(
        "dead form", "that will say that this is an archive", is_loss=False
    ),
    CaveatKind.CLUTTER: _Wording(
        "dead link", "to the software's own pages, such as editing and history", is_loss=False
    ),
    CaveatKind.EXCLUDED: _Wording("URL", "that your own rules left out", is_loss=False),
    CaveatKind.OTHER_HOSTS: _Wording(
        "file", "that pages still load from other hosts", is_loss=False
    ),
}
_CONDITIONS = {
    CaveatKind.NEEDS_RULES: "the rules are installed",
    CaveatKind.MOVED_SCRIPTS: "its scripts work in their new directory",
    CaveatKind.DEAD_FORMS: "you can do without its forms",
    CaveatKind.CLUTTER: "you need none of its software's own pages",
    CaveatKind.EXCLUDED: "you need nothing that you left out",
    CaveatKind.OTHER_HOSTS: "the other hosts stay up",
}


class Caveats:
    """Each URL counts once for each kind, with the first evidence that was given for it."""

    def __init__(self, gaps: GapList, secrets: Secrets) -> None:
        self._secrets = secrets
        self.gaps = gaps
        self._found: dict[CaveatKind, dict[str, str]] = {kind: {} for kind in CaveatKind}

    def add(self, kind: CaveatKind, url: str, evidence: str) -> None:
        self._found[kind].setdefault(self._secrets.hide(url), self._secrets.scrub_text(evidence))

    def has(self, url: str) -> bool:
        url = self._secrets.hide(url)
        return any(url in found for found in self._found.values())

    @property
    def needs_rules(self) -> bool:
        return bool(self._found[CaveatKind.NEEDS_RULES])

    @property
    def can_switch_off(self) -> bool:
        """Whether, with the rules in place, the old server has no content that this site lacks."""
        is_lost = any(found and _WORDING[kind].is_loss for kind, found in self._found.items())
        return not is_lost and all(c.kind in _SITES_OWN for c in self.gaps.causes)

    @property
    def answer(self) -> str:
        if not self.can_switch_off:
            return "Not yet: the old server has things that the published site lacks."
        conditions = [text for kind, text in _CONDITIONS.items() if self._found[kind]]
        if len(conditions) > 2:
            conditions = [", ".join(conditions[:-1]), conditions[-1]]
        return f"Yes, if {' and '.join(conditions)}." if conditions else "Yes."

    def lines(self) -> Iterator[str]:
        for cause in self.gaps.causes:
            yield from cause.lines()
        for kind, found in self._found.items():
            if found:
                yield f"  {self._statement(kind)}."
            for url, evidence in islice(found.items(), _EXAMPLES):
                yield f"    {shortened(url)}: {evidence}"

    def as_json(self) -> list[dict[str, object]]:
        return [
            {
                "kind": kind.value,
                "count": len(found),
                "summary": self._statement(kind),
                "is_loss": _WORDING[kind].is_loss,
                "urls": [{"url": url, "evidence": evidence} for url, evidence in found.items()],
            }
            for kind, found in self._found.items()
            if found
        ]

    def _statement(self, kind: CaveatKind) -> str:
        return f"{plural(len(self._found[kind]), _WORDING[kind].noun)} {_WORDING[kind].what}"
