"""What this run has seen, and what each pattern has yielded.

It is the sum of a journal of events in the frontier's memo. So a resumed run reads its own journal
again, and the workers of a fleet read each other's.
"""

from __future__ import annotations

import json
from array import array
from base64 import b64decode, b64encode
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple
from zlib import crc32

from sitecopy.frontier.base import Job, Memo
from sitecopy.reading.chance import Chance
from sitecopy.web.documents import Role

_TOPIC = "yield"
_EARLY = 3
_BITS = 26
_MOST_SEEN = 1 << 20
_MOST_TOLD = 8192
_MOST_PAGES = 50_000


class SeenHashes:
    """A set of 32-bit hashes in 8 MB. When it is full it forgets, which only costs requests."""

    def __init__(self) -> None:
        self._bits, self._size = bytearray(), 0

    def lacks(self, hashes: Iterable[int]) -> list[int]:
        if not (bits := self._bits):
            return list(hashes)
        return [each for each in hashes if not bits[each >> 9] & 1 << (each >> 6 & 7)]

    def add(self, hashes: Sequence[int]) -> None:
        if not self._bits or self._size > _MOST_SEEN:
            self._bits, self._size = bytearray(1 << _BITS - 3), 0
        bits = self._bits
        self._size += len(hashes)
        for each in hashes:
            bits[each >> 9] |= 1 << (each >> 6 & 7)


@dataclass(slots=True)
class PatternAccount:
    """What the URLs of one pattern have yielded."""

    fetched: int = 0
    first_fetch: int = 0
    """The count from which its finds are believed."""
    late_finds: int = 0
    """Finds after the first few fetches, which may only have brought the template's words."""
    dryness: float = 0
    """Since the last find. At 1 the pattern is given up."""
    in_vain: int = 0
    faint: int = 0
    """Of the fetches in vain, those that differed in a number or an attribute."""
    passed_over: int = 0

    @property
    def is_spent(self) -> bool:
        return self.dryness > 0.999


class Trace(NamedTuple):
    """What is kept of a page, for the sake of those that it links to."""

    referrer: str = ""
    accounts: Sequence[str] = ()
    """Those that get the credit if it leads to something. Empty if it has had its own."""
    sample: Sequence[int] = ()
    """Some of the runs that it was the first to have."""
    is_view: bool = False
    by_chance: Sequence[int] = ()
    """The hashes of the URLs that it would not have had on another request."""


class YieldLedger:
    """Each method that changes it adds an event, and `flush` writes those as one entry."""

    def __init__(self, memo: Memo, writer: str) -> None:
        self.seen = SeenHashes()
        self.accounts = defaultdict[str, PatternAccount](PatternAccount)
        self.traces: dict[str, Trace] = {}
        self.chance: dict[str, set[Chance]] = {}
        """By origin."""
        self.left: dict[str, tuple[Job, Sequence[str]]] = {}
        """The jobs that have been given up, with their accounts."""
        self._left_by_account = defaultdict[str, dict[str, None]](dict)
        self._memo, self._writer = memo, writer
        self._read = Counter[str]()
        self._heads = ""
        self._events: list[Sequence[Any]] = []
        self._is_shared = bool(writer)
        self._catch_up(memo.get(_TOPIC))

    def catch_up(self) -> None:
        if self._is_shared:
            self._catch_up(self._memo.get_cached(_TOPIC))

    def flush(self) -> None:
        if self._events:
            writer, count = self._writer, self._read[self._writer]
            self._memo.set(f"{_TOPIC} {writer} {count}", json.dumps(self._events))
            self._memo.set(_TOPIC, json.dumps({writer: count + 1}))  # a fleet's memo merges these
            self._read[writer] += 1
            self._events.clear()

    def see(self, hashes: Sequence[int]) -> None:
        if hashes:
            self.seen.add(hashes)
            self._events.append(["seen", b64encode(array("I", hashes[:_MOST_TOLD])).decode()])

    def is_first(self, text: str) -> bool:
        """Whether the run meets this digest or name for the first time."""
        data = text.encode(errors="replace")
        self.see(unseen := self.seen.lacks([crc32(data), crc32(data[::-1])]))
        return bool(unseen)

    def credit(self, account: str, *, is_find: bool = True, is_fetch: bool = True) -> None:
        self._add("credit", account, is_find, is_fetch)

    def debit(self, account: str, weight: float, *, is_faint: bool, forgives: bool = False) -> None:
        """If it `forgives`, only the faint ones count up to here."""
        self._add("debit", account, weight, is_faint, forgives)

    def trace(self, url: str, trace: Trace) -> None:
        self._add("trace", url, *trace)

    def note_chance(self, origin: str, places: Iterable[Chance]) -> None:
        self._add("chance", origin, sorted(places))

    def leave(self, job: Job, accounts: Sequence[str]) -> None:
        self._add("leave", astuple(job), accounts)

    def take_back(self, url: str) -> Job:
        job = self.left[url][0]
        self._add("take back", url)
        return job

    def left_of(self, account: str) -> Iterable[str]:
        return self._left_by_account.get(account, ())

    def _add(self, *event: object) -> None:
        self._events.append(event)
        self._apply(event)

    def _catch_up(self, heads: str) -> None:
        if heads == self._heads:
            return
        self._heads = heads
        for writer, count in json.loads(heads or "{}").items():
            while self._read[writer] < count:
                if not (entry := self._memo.get(f"{_TOPIC} {writer} {self._read[writer]}")):
                    break  # Redis is away
                self._read[writer] += 1
                for event in json.loads(entry):
                    self._apply(event)

    def _apply(self, event: Sequence[Any]) -> None:
        match event:
            case ["seen", packed]:
                self.seen.add(array("I", b64decode(packed)))
            case ["credit", name, is_find, is_fetch]:
                account = self.accounts[name]
                account.fetched += is_fetch
                account.late_finds += is_find and account.fetched > account.first_fetch + _EARLY
                account.dryness = account.in_vain = account.faint = account.passed_over = 0
            case ["debit", name, weight, is_faint, forgives]:
                account = self.accounts[name]
                account.fetched += 1
                account.faint += is_faint
                account.in_vain = account.faint if forgives else account.in_vain + 1
                account.dryness = account.faint * weight if forgives else account.dryness + weight
            case ["trace", url, *trace]:
                self.traces[url] = Trace(*trace)
                if len(self.traces) > _MOST_PAGES:
                    del self.traces[next(iter(self.traces))]
            case ["chance", origin, places]:
                self.chance.setdefault(origin, set()).update(Chance(*each) for each in places)
                for account in self.accounts.values():  # they may have found only that
                    account.late_finds = account.faint = 0
                    account.first_fetch = account.fetched
            case ["leave", [url, depth, role, marks, referrer, _], accounts]:
                self.left[url] = Job(url, depth, Role(role), marks, referrer), accounts
                for name in accounts:
                    self.accounts[name].passed_over += 1
                    self._left_by_account[name][url] = None
            case ["take back", url] if url in self.left:
                for name in self.left.pop(url)[1]:
                    self._left_by_account[name].pop(url, None)
