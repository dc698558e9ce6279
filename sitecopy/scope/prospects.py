"""Which links outside the start directory are worth asking about, since they may be documents.

What a few URLs of a pattern have answered stands for the rest. All is in the frontier's memo.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace

from sitecopy.frontier.base import Job, Memo
from sitecopy.scope import linked_files
from sitecopy.web import media, tokens, urls
from sitecopy.web.documents import Role

_PAGES_ASKED = 8
"""After so many, only a pattern's 16th, 32nd, 64th... URL is asked about."""
_PROMISES_ASKED = 64
_WORDS_A_PLACE = 16
"""Where more words than these have stood, they are the names of things and not of routes."""
_WORD = re.compile(r"[a-zA-Z]{0,16}(?:[-_][a-zA-Z]{1,16})?")


@dataclass(frozen=True, slots=True)
class _Yield:
    met: int = 0
    documents: int = 0
    passed_over: int = 0


class Prospects:
    """Counts, for each pattern, the links that were met and the documents among them."""

    def __init__(self, memo: Memo) -> None:
        self._memo = memo

    def note_label(self, url: str) -> None:
        """A link to it says that it is a file."""
        self._memo.set(f"promised {url}", "1")

    def is_labelled(self, url: str) -> bool:
        return bool(self._memo.get(f"promised {url}"))

    def is_promised(self, url: str) -> bool:
        return linked_files.promises_a_file(url) or self.is_labelled(url)

    def pattern_of(self, url: str) -> str:
        """Links that promise a file have a pattern apart from those that do not."""
        parts = urls.split(url)
        *directories, file = parts.path.split("/")[1:]
        steps: list[str] = []
        for name in directories:
            steps.append(self._word(f"{parts.origin} {len(steps)} of {len(directories)}", name))
        extension = media.extension_of(file)
        stem = file[: -len(extension) - 1] if extension else file
        # The last step names a thing, unless it is a script or follows the thing's id.
        is_route = bool(parts.query) or not stem or (bool(steps) and not steps[-1].isalpha())
        steps.append(self._word(f"{parts.origin} last", stem) if is_route else _kind(stem))
        names = sorted({name for name, _ in tokens.parameters(url)})
        signs = "!" * self.is_promised(url) + linked_files.word_for_a_file(url)
        return f"{parts.origin}/{'/'.join(steps)}.{extension}?{'&'.join(names)} {signs}"

    def has_documents(self, pattern: str) -> bool:
        return self._yield(pattern).documents > 0

    def has_only_documents(self, pattern: str) -> bool:
        known = self._yield(pattern)
        return known.documents == known.met >= _PAGES_ASKED

    def take(self, pattern: str, job: Job) -> bool:
        """Whether to ask about the job's URL. If not, it is kept in case the pattern revives."""
        known = self._yield(pattern)
        met = known.met + 1
        most = _PROMISES_ASKED if self.is_promised(job.url) else _PAGES_ASKED
        is_asked = bool(known.documents) or met <= most or met.bit_count() == 1
        if not is_asked:
            self._memo.set(f"passed-over {known.passed_over} {pattern}", json.dumps(astuple(job)))
        self._put(pattern, replace(known, met=met, passed_over=known.passed_over + (not is_asked)))
        return is_asked

    def note_document(self, pattern: str) -> list[Job]:
        """Gives the jobs that were passed over, and are worth asking about after all."""
        known = self._yield(pattern)
        self._put(pattern, _Yield(known.met, known.documents + 1))
        return list(self._passed_over(pattern, known.passed_over))

    def _passed_over(self, pattern: str, count: int) -> Iterator[Job]:
        for number in range(count):
            if note := self._memo.get(f"passed-over {number} {pattern}"):
                url, depth, role, marks, referrer, _ = json.loads(note)
                yield Job(url, depth, Role(role), marks, referrer)

    def _word(self, place: str, name: str) -> str:
        if not _WORD.fullmatch(name):
            return _kind(name)
        words = self._memo.get(f"words {place}").split("/")
        if name not in words and len(words) <= _WORDS_A_PLACE:
            words.append(name)
            self._memo.set(f"words {place}", "/".join(words))
        return name if name in words else "*"

    def _yield(self, pattern: str) -> _Yield:
        return _Yield(*json.loads(self._memo.get(f"prospect {pattern}") or "[]"))

    def _put(self, pattern: str, known: _Yield) -> None:
        self._memo.set(f"prospect {pattern}", json.dumps(astuple(known)))


def _kind(name: str) -> str:
    return "#" if name.isdecimal() else "@" if tokens.looks_random(name) else "*"
