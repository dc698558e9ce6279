"""Stores the bodies of a file's records, and lists each response as waiting for a run."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from sitecopy.crawl.decoding import unpacked
from sitecopy.errors import FetchError
from sitecopy.sources.importing import spooling
from sitecopy.sources.warc import containers, digests, messages
from sitecopy.sources.warc.containers import Seed
from sitecopy.sources.warc.messages import Payload, Request
from sitecopy.sources.warc.pairing import Label, Pairing
from sitecopy.sources.warc.records import Flaw, WarcRecord
from sitecopy.store import imports
from sitecopy.store.catalog import Store
from sitecopy.store.imports import Entry, EntryKind, FileFlaw, Posted, RefersTo
from sitecopy.store.records import Edit, Head
from sitecopy.store.spool import Body
from sitecopy.util.text import printable
from sitecopy.web import codings, limits, media, servers, urls
from sitecopy.web.headers import RawHeaders
from sitecopy.web.posts import Post

_ANSWERS = ("response", "revisit", "resource")
_LONGEST_CHAIN = 1 << 18
MOST_FLAWS = 100
_LAST_DATE = 253_000_000_000  # in the year 9987; a later one could not be shown in every zone
_PASSWORD = re.compile(
    r"passw|passphrase|passcode|pwd|(?<![a-z])(?:pass|pw|pin|otp)(?![a-z])", re.I
)
_MAGIC = {"gzip": codings.GZIP_MAGIC, "zstd": b"\x28\xb5\x2f\xfd"}
_FORMER_CODINGS = ("x-archive-orig-", "x-orig-", "x-crawler-")
_HOST_FIRST = re.compile(r"(?://)?((?:[\w-]+\.)+[\w-]+\.?|localhost)(:\d+)?(?=[/?#]|$)")
_OF_ANOTHER_SCHEME = re.compile(r"<?(?!https?:)[a-z][a-z\d+.-]*:", re.IGNORECASE)
_EDITS = {edit.value: edit for edit in Edit}


@dataclass(slots=True)
class IntakeTotals:
    """What one import's files have held."""

    responses: int = 0
    new: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    """Responses that a copy has no place for, by what they answered."""
    seeds: list[str] = field(default_factory=list)
    flaws: set[FileFlaw] = field(default_factory=set)
    mended: set[FileFlaw] = field(default_factory=set)
    """Known flaws, past which a whole copy of the file has been read."""
    had_credentials: bool = False
    size: int = 0
    """The bytes of the archives, and of the mirrors' bodies."""
    notes: list[str] = field(default_factory=list)
    from_files: int = 0
    """How many of the responses were made from plain files."""
    passed_over: Counter[str] = field(default_factory=Counter)
    """The names in a folder that are no part of its site."""


def target_of(stated: str) -> str | None:
    """None for what is no web address, such as dns: and urn: names."""
    text = _bare(stated)
    if host := _HOST_FIRST.match(text):  # some old writers left the scheme out
        text = f"{'https' if host[2] == ':443' else 'http'}://{text.removeprefix('//')}"
    url = urls.resolve(text)
    is_web = url and url.partition(":")[0] in urls.DEFAULT_PORTS and len(url) <= limits.URL_LENGTH
    return urls.without_userinfo(url) if url and is_web else None


def names_password(field: str) -> bool:
    return _PASSWORD.search(field) is not None


class Intake:
    """Writes to the store's open transaction. A record that it has met before adds nothing."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.reading = IntakeTotals()

    def read(self, path: Path) -> None:
        name, pairing, reading = printable(path.name), Pairing(), self.reading
        known = imports.flaws(self._store) | reading.flaws
        marks, passed, last = {flaw.mark for flaw in known}, set(), ""
        flaws: set[FileFlaw] = set()
        seeds: list[Seed] = []
        reading.size += path.stat().st_size
        for found in containers.contents(path):
            if isinstance(found, Seed):
                seeds.append(found)
                continue
            if isinstance(found, WarcRecord):
                if last in marks:
                    passed.add(last)
                last, fault = found.mark, self._take(found, pairing)
                self._list(pairing.ready())
                if not fault:
                    continue
                found = Flaw(found.mark, fault)
            if len(flaws) < MOST_FLAWS:
                flaws.add(FileFlaw(name, found.after, found.evidence))
        self._list(pairing.ready(is_end=True))
        reading.seeds += start_urls(seeds)
        reading.flaws |= flaws
        if not flaws:
            reading.mended |= {f for f in known if f.mark in passed and (f.mark or f.file == name)}

    def _take(self, record: WarcRecord, pairing: Pairing) -> str:
        """Gives what keeps a sound record from being understood, or ""."""
        stated = record.get("warc-target-uri")
        if record.kind == "metadata" and stated.startswith(servers.CHAIN_URN):
            self._store.bodies.put(_certificates(record))
        url, is_web = target_of(stated), not _OF_ANOTHER_SCHEME.match(stated)
        is_file_name = stated and ":" not in stated and not (url and "/" in stated)
        if record.kind == "resource" and is_file_name:
            return ""  # one of the crawler's own, such as crawl.log
        if url is None or record.kind not in (*_ANSWERS, "request"):
            return "a response has no valid URL" if is_web and record.kind in _ANSWERS else ""
        record_id = _bare(record.get("warc-record-id"))
        label = Label(
            url, record.get("warc-date"), record_id, _bare(record.get("warc-concurrent-to"))
        )
        if record.kind == "request":
            pairing.add_request(label, messages.read_request(record))
            return ""
        fetched = _date(record.get("warc-date"))
        if fetched is None:
            return f"the record of {url[:200]} has no valid date"
        pairing.add_response(label, self._entry(record, label, fetched))
        return ""

    def _entry(self, record: WarcRecord, label: Label, fetched: float) -> Entry:
        head = _head(record, label.url, fetched)
        server = servers.as_stated(
            record.get("warc-ip-address"), record.get(servers.CHAIN_FIELD.lower())
        )
        entry = Entry(
            key=b"",
            url=label.url,
            head=replace(head or Head(0, RawHeaders(), fetched), server=server),
            record_id=label.record_id,
            digest=digests.normal(record.get("warc-payload-digest")),
        )
        if record.kind == "revisit" or entry.head.status == 304:
            original = RefersTo(
                _bare(record.get("warc-refers-to")),
                target_of(record.get("warc-refers-to-target-uri")) or "",
                _date(record.get("warc-refers-to-date")),
            )
            # The digest of a 304, where there is one, may be that of its own empty body.
            is_own = entry.head.status == 304 or "not-modified" in record.get("warc-profile")
            if is_own and entry.digest and digests.matches(entry.digest, ()):
                entry = replace(entry, digest="")
            entry = replace(entry, kind=EntryKind.REVISIT, reference=original)
        elif head is None:
            entry = replace(entry, fault="its record holds no HTTP response")
        else:
            entry = self._with_body(entry, record)
        if fault := record.finish():
            entry = replace(entry, kind=EntryKind.ANSWER, fault=f"in the archive, {fault}")
        identity = (entry.url, fetched, entry.record_id, entry.head.status, entry.payload, fault)
        return replace(entry, key=hashlib.sha256(ascii(identity).encode()).digest()[:16])

    def _with_body(self, entry: Entry, record: WarcRecord) -> Entry:
        head, payload = entry.head, Payload(record, entry.head.headers)
        is_partial = bool(record.get("warc-truncated") or record.get("warc-segment-number"))
        if entry.digest and not (record.block_check or is_partial):
            record.payload_check = digests.Check(entry.digest)
        is_resource = not _holds_http(record, entry.url)
        if (length := head.headers.content_length) is not None and not is_resource:
            record.overhang = record.left - length
        with spooling.spooled(self._store, payload, head.headers) as body:
            if record.finish():
                return entry
            if is_resource:
                head = replace(head, headers=_resource_headers(record, body.size))
            check = record.payload_check
            if check and not check.holds and not _has_digest(body, head.headers, entry.digest):
                return replace(entry, fault="in the archive, its body does not match its digest")
            headers = _true_headers(head.headers, body)
            entry = replace(entry, head=replace(head, headers=headers))
            if head.status == 206:
                entry = replace(entry, kind=EntryKind.PART)
            elif 200 <= head.status < 300 and (cut := _cut(record, entry.head, payload, body)):
                entry = replace(entry, fault=cut)
            if not codings.known(headers.content_encoding):
                name, start = headers.filename or urls.split(entry.url).file, first_bytes(body)
                entry = replace(entry, media_type=media.sniff(headers.content_type[0], name, start))
            return replace(entry, payload=spooling.keep(self._store, body, headers))

    def _list(self, exchanges: Iterator[tuple[Entry, Request | None]]) -> None:
        reading = self.reading
        for entry, request in exchanges:
            if request:
                reading.had_credentials |= request.has_credentials
                head = replace(entry.head, method=request.method, request_headers=request.headers)
                posted = _posted(entry, request) if request.method == "POST" else None
                if request.method != "GET" and posted is None:
                    reading.left_out[request.method[:16]] += 1
                    continue
                entry = replace(entry, head=head, posted=posted)
            reading.responses += 1
            reading.new += imports.add(self._store, entry)


def start_urls(seeds: list[Seed]) -> list[str]:
    """Of a crawl in several parts, the later ones begin at some page in the middle of the site."""
    starts: list[str] = []
    for seed in sorted(seeds, key=lambda seed: seed.is_guess):
        if url := target_of(seed.url):
            site = f"{urls.split(url).origin}/"
            if not (seed.is_guess and any(start.startswith(site) for start in starts)):
                starts.append(url)
    return starts


def _bare(text: str) -> str:
    return text[1:-1] if text.startswith("<") and text.endswith(">") else text


def _date(text: str) -> float | None:
    text = re.sub(r"^(\d{8})(\d{6})$", r"\1T\2", text)
    try:
        date = datetime.fromisoformat(text + {4: "-01-01", 7: "-01"}.get(len(text), ""))
    except ValueError:
        return None
    seconds = (date if date.tzinfo else date.replace(tzinfo=UTC)).timestamp()
    return seconds if 0 <= seconds < _LAST_DATE else None


def _head(record: WarcRecord, url: str, fetched: float) -> Head | None:
    """A resource record has none, and gets one that states its type."""
    if _holds_http(record, url):
        head = messages.read_head(record, fetched)
    elif record.kind == "revisit":
        head = None
    else:
        protocol = "HTTP/1.1" if url.startswith("http") else "FTP"
        head = Head(200, _resource_headers(record, record.left), fetched, "OK", protocol)
    edit = _EDITS.get(record.get("sitecopy-edited"))
    return replace(head, edit=edit) if head and edit else head


def _certificates(record: WarcRecord) -> bytes:
    """If they are damaged or cut, they get a key that no response names."""
    pem = b""
    while len(pem) < _LONGEST_CHAIN and (piece := record.read()):
        pem += piece
    return pem


def _holds_http(record: WarcRecord, url: str) -> bool:
    is_stated = record.get("content-type").lower().startswith("application/http")
    return is_stated or (url.startswith("http") and record.kind != "resource")


def _resource_headers(record: WarcRecord, size: int) -> RawHeaders:
    kind = record.get("content-type")
    pairs = [("Content-Type", re.sub("[^ -~]", "", kind))] if kind else []
    return RawHeaders([*pairs, ("Content-Length", str(size))])


def first_bytes(body: Body) -> bytes:
    return next(unpacked(body, ""), b"")[:512]


def _has_digest(body: Body, headers: RawHeaders, digest: str) -> bool:
    """Writers differ on whether it is that of the body with its chunks and codings, or without."""
    with suppress(FetchError):
        forms = dict.fromkeys(("", codings.known(headers.content_encoding)))
        return any(digests.matches(digest, unpacked(body, coding)) for coding in forms)
    return False


def _true_headers(headers: RawHeaders, body: Body) -> RawHeaders:
    """A browser's recorder may store the decoded body under the headers of the coded one."""
    coding = codings.known(headers.content_encoding)
    if not (coding and body.size and _is_decoded(body, coding, headers.content_length)):
        return headers
    outdated = ("content-encoding", "content-length")
    return RawHeaders(
        (f"X-Archive-Orig-{name}" if name.lower() in outdated else name, value)
        for name, value in headers
    )


def _is_decoded(body: Body, coding: str, length: int | None) -> bool:
    start = first_bytes(body)
    if magic := _MAGIC.get(coding.rpartition(",")[2]):
        return not magic.startswith(start[: len(magic)])
    try:
        for _ in unpacked(body, coding):
            pass
    except FetchError:
        is_text = not re.search(rb"[\0-\x08\x0e-\x1f]", start)
        is_text &= "\ufffd" not in start.decode(errors="replace")[:-1]
        return is_text or body.size > (length or body.size)
    return False


def _cut(record: WarcRecord, head: Head, payload: Payload, body: Body) -> str:
    """Why the body is only a beginning, or ""."""
    if reason := record.get("warc-truncated"):
        return f"the crawler kept only its beginning ({reason[:40]})"
    if record.get("warc-segment-number"):
        return "it is split over several records, of which only the first is read"
    if payload.is_cut:
        return "its chunks break off"
    length = head.headers.content_length or 0
    was_coded = any(head.headers.get(f"{prefix}content-encoding") for prefix in _FORMER_CODINGS)
    if body.size < length and not (body.size and was_coded) and head.status != 204:
        return f"the archive has {body.size:,} of its {length:,} bytes"
    return ""


def _posted(entry: Entry, request: Request) -> Posted | None:
    """None for one that failed, is too large, or is a login."""
    if request.body is None or entry.head.status >= 300:
        return None
    post = Post(entry.url, request.content_type, request.body)
    if any(names_password(field.name) for field in post.fields or ()):
        return None
    kept = post.without_secrets()
    return Posted(post.name, kept.content_type, kept.body.decode("latin-1"))
