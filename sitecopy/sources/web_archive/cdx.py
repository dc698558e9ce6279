"""The CDX API, in the dialects of pywb and of the Wayback Machine."""

from __future__ import annotations

import json
import re
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote_plus, urlencode

from sitecopy.config.web_archives import Period
from sitecopy.errors import Exit, FetchError
from sitecopy.sources.web_archive.addresses import read_stamp, write_stamp
from sitecopy.sources.web_archive.client import ArchiveClient, Text, TooMuchAsked
from sitecopy.sources.web_archive.mementos import UNKNOWN, Memento
from sitecopy.web import urls

_ROWS_AT_ONCE = 50_000
_FEWEST_AT_ONCE = 50
_REPLIES_TO_RECOVER = 8
_ROWS_OF_A_POPULAR_URL = 1000
_NEAREST = 50
_DAYS_BACK = (1, 16, 256, 4096, 65536)
_COLUMNS = ("urlkey", "timestamp", "original", "mimetype", "statuscode", "digest")
_PAGE_COUNT = re.compile(
    r'\s*(?:\[\s*\[\s*"numpages"\s*\],\s*\[\s*"?|\{.*"pages":\s*)?(\d+)\b(?!,\d)'
)
_NOT_A_GET = re.compile(r"__(?:wb|pywb)_(?:method|post_data)=")
_ESCAPED = re.compile(r"[\w.*~+-]*%[\w.*~+%-]*", re.ASCII)
_CAUSE_OF_REFUSAL = re.compile(r"(Robot)?AccessControlException")

Query = Mapping[str, object]
Row = Mapping[str, Any]


class NotAnIndex(FetchError):
    """The answer is in no dialect of the CDX API."""


class ExcludedByArchive(FetchError):
    """The archive has excluded a site or a URL, and will not say what it has of it."""


@dataclass(frozen=True, slots=True)
class CdxPage:
    """One reply of the index."""

    rows: list[Row]
    resume_key: str = ""
    is_table: bool = False
    """It is in the Wayback Machine's form."""


def read_batch(text: str) -> CdxPage:
    """The rows of one reply, in any dialect. Raises ValueError."""
    if text.lstrip().startswith("["):
        table = json.loads(text)
        if all(isinstance(row, dict) for row in table):
            return CdxPage(table, is_table=not table)
        if not all(isinstance(row, list) for row in table):
            raise ValueError("no table")
        key = ""
        if len(table) > 1 and not table[-2]:
            key = "".join(map(str, table.pop()))
        header, *rows = table
        named = [dict(zip(map(str, header), row, strict=True)) for row in rows if row]
        return CdxPage(list(named), key, is_table=True)
    lines, _, key = text.replace("\r\n", "\n").rstrip().partition("\n\n")
    if lines.startswith("\n") and len(lines.split()) == 1:
        lines, key = "", lines
    return CdxPage([_read_line(line) for line in lines.split("\n") if line.strip()], key.strip())


def _read_line(line: str) -> Row:
    if line.startswith("{"):
        return dict(json.loads(line))
    key, stamp, rest = line.split(" ", 2)
    read_stamp(stamp)
    if rest.startswith("{"):
        return {"urlkey": key, "timestamp": stamp, **json.loads(rest)}
    return dict(zip(_COLUMNS, line.split(" "), strict=False))


def spell_key(key: str) -> str:
    """A resume key, for a query.

    The Wayback Machine gives it escaped, and unescapes it once more than other values. Its manual
    pastes the key in as it is, which suits every server but works only if that does it no harm.
    """
    plain = unquote_plus(key)
    return key if _ESCAPED.fullmatch(key) and unquote_plus(plain) == plain else quote(key, safe="")


class CdxIndex:
    """Gives the rows of a query, over however many replies, or raises FetchError."""

    def __init__(self, client: ArchiveClient, endpoint: str, replay: str, period: Period) -> None:
        self._client = client
        self._endpoint = endpoint
        self._replay = replay
        self._period = period
        self._resumes = False
        self._needs_pages = False
        """A reply without `page` has been seen to be only the first page."""
        self._limit = _ROWS_AT_ONCE
        """Halved when a reply takes too long, and doubled after some that do not."""
        self._calm = 0

    async def probe(self, url: str) -> None:
        """Learns the index's dialect. Raises NotAnIndex."""
        try:
            batch = await self._batch({"url": url, "matchType": "exact", "limit": 1})
        except ExcludedByArchive:
            batch = CdxPage([], is_table=True)
        self._resumes = batch.is_table
        self._client.marks_captures |= batch.is_table  # pywb can be set not to
        if batch.rows or batch.is_table:
            return
        # pywb answers for any name of a collection, even one that it does not have.
        site = {"url": urls.split(url).origin + "/", "matchType": "prefix", "limit": 1}
        is_empty = not (await self._batch(site)).rows
        if is_empty and (await self._client.text(self._replay)).head.status == 404:
            raise NotAnIndex("there is no such collection", Exit.SERVER)

    async def of_url(self, url: str) -> AsyncIterator[Memento]:
        """Its captures, or of a URL that has very many, the first and the nearest."""
        query, count = {"url": url, "matchType": "exact"}, 0
        async with aclosing(self._search(query, _ROWS_OF_A_POPULAR_URL)) as batches:
            async for batch in batches:
                for memento in self._mementos(batch):
                    yield memento
                if (count := count + len(batch.rows)) >= _ROWS_OF_A_POPULAR_URL:
                    break
            else:
                return
        try:
            near = await self._around(query)
            if not any(one.status == 200 for one in near):
                near += await self._around(query | {"filter": "statuscode:200"})
        except NotAnIndex:  # it cannot search by date
            async for batch in self._search(query):
                for memento in self._mementos(batch):
                    yield memento
        else:
            for memento in sorted(near, key=lambda one: one.time):
                yield memento

    async def _around(self, query: Query) -> list[Memento]:
        """The first few captures after the date, and the last few before it.

        A server finds the last by reading from `from` on, and gives up silently after so many
        rows. So the stretch is short at first.
        """
        end = write_stamp(self._period.last)
        last = {"limit": -_NEAREST} if self._resumes else {"limit": _NEAREST, "sort": "reverse"}
        after = await self._batch({**query, "from": end, "limit": _NEAREST})
        for days in _DAYS_BACK:
            begin = write_stamp(max(0, self._period.last - days * 86400))
            before = await self._batch({**query, "from": begin, "to": end, **last})
            if before.rows:
                break
        is_heeded = all(str(row["timestamp"]) >= end for row in after.rows)
        if not (is_heeded and all(begin <= str(row["timestamp"]) <= end for row in before.rows)):
            raise NotAnIndex("the web archive's index ignores dates", Exit.PROTOCOL)
        return [*self._mementos(before), *self._mementos(after)]

    async def under(self, prefix: str) -> AsyncIterator[Memento]:
        listed = set()
        async for batch in self._search({"url": prefix, "matchType": "prefix"}):
            for memento in self._mementos(batch):
                listed.add(memento.url)
                yield memento
        if listed and not self._resumes:
            # With `query_limit`, pywb cuts a list short and does not say so.
            query = {"url": prefix, "matchType": "prefix", "sort": "reverse", "limit": 1}
            try:
                last = next(self._mementos(await self._batch(query)), None)
            except NotAnIndex:
                return
            if last and last.url not in listed:
                raise FetchError("the web archive cuts its list short", Exit.SERVER)

    async def _search(self, query: Query, most: int = 0) -> AsyncGenerator[CdxPage]:
        """With `most`, no reply has more rows than that, and the caller stops at so many."""
        plain, was_resumed = 0, False
        async for batch in self._batches(query, most):
            plain += len(batch.rows)
            was_resumed |= bool(batch.resume_key)
            yield batch
        if was_resumed or (most and not self._needs_pages):
            return
        is_full = self._resumes and plain >= self._limit
        pages, paged = await self._count_pages(query), 0
        if pages < 2 and is_full:
            raise FetchError("the web archive cuts its list short", Exit.SERVER)
        for page in range(pages if pages > 1 else 0):
            async for batch in self._batches({**query, "page": page}, most):
                paged += len(batch.rows)
                yield batch
        self._needs_pages |= paged > plain

    async def _batches(self, query: Query, most: int) -> AsyncIterator[CdxPage]:
        key, seen = "", set()
        earlier, step_back = "", 0
        while key not in seen:
            seen.add(key)
            batch = await self._portion(query, key, most)
            if key and not (batch.rows or batch.resume_key):
                batch = await self._across(query, earlier, step_back, key)
            yield batch
            if batch.rows:
                earlier, step_back = key, len(batch.rows) - 1
            if not (key := batch.resume_key):
                return
        raise FetchError("the web archive's index repeats itself", Exit.PROTOCOL)

    async def _across(self, query: Query, earlier: str, rows: int, key: str) -> CdxPage:
        """What follows a `key` that has led to nothing, from one row before it.

        A list that ends with a full reply has such a key, and so has one that breaks off. The
        key `earlier` leads to `rows` rows before that one row.
        """
        if rows:
            earlier = (await self._portion(query, earlier, rows)).resume_key
        if earlier or not rows:
            batch = await self._portion(query, earlier)
            if batch.rows and batch.resume_key != key:
                return batch
        raise FetchError("the web archive's list breaks off", Exit.SERVER)

    async def _portion(self, query: Query, key: str, most: int = 0) -> CdxPage:
        """One reply, of as many rows as the index can find in time."""
        query = {**query, "showResumeKey": "true"}
        if not self._resumes:  # pywb would take a limit, and give no key to go on with
            return await self._batch(query | {"limit": most} if most else query, key)
        while True:
            limit = min(self._limit, most or self._limit)
            try:
                batch = await self._batch(
                    query | {"limit": limit}, key, may_ask_less=limit // 2 >= _FEWEST_AT_ONCE
                )
            except TooMuchAsked:
                self._limit, self._calm = limit // 2, 0
                continue
            self._calm += 1
            if self._calm >= _REPLIES_TO_RECOVER:
                self._limit, self._calm = min(2 * self._limit, _ROWS_AT_ONCE), 0
            return batch

    async def _count_pages(self, query: Query) -> int:
        """The number of pages. An index that has none answers with an error, or with rows."""
        answer = await self._ask({**query, "showNumPages": "true"}, "")
        match = _PAGE_COUNT.match(answer.text[:200]) if answer.head.status == 200 else None
        return int(match[1]) if match else 1

    async def _batch(self, query: Query, key: str = "", *, may_ask_less: bool = False) -> CdxPage:
        answer = await self._ask(query, key, may_ask_less=may_ask_less)
        status, is_page = answer.head.status, "html" in answer.head.headers.content_type[0]
        if status == 404 and "no captures found" in answer.text[:200].lower():
            return CdxPage([])  # as pywb says it before version 2.5
        if status != 200:
            _check_access(answer)
            code = Exit.AUTH if status == 401 else Exit.SERVER
            raise NotAnIndex(f"the web archive's index answered {status}", code)
        with suppress(ValueError, TypeError, RecursionError):
            batch = read_batch(answer.text)
            is_blank_page = is_page and not answer.text.strip()
            if not is_blank_page and all("timestamp" in row for row in batch.rows):
                return batch
        _check_access(answer)
        raise NotAnIndex("the web archive's index sent something that is no list", Exit.PROTOCOL)

    async def _ask(self, query: Query, key: str, *, may_ask_less: bool = False) -> Text:
        url = f"{self._endpoint}?{urlencode({**query, 'output': 'json'})}"
        url += f"&resumeKey={spell_key(key)}" if key else ""
        return await self._client.text(url, may_ask_less=may_ask_less)

    def _mementos(self, batch: CdxPage) -> Iterator[Memento]:
        """The rows as captures, without the merely similar ones of pywb and answers to POSTs."""
        for row in batch.rows:
            original, stamp = str(row.get("original") or row.get("url")), str(row["timestamp"])
            url = urls.from_user(original)
            is_get = row.get("method", "GET") == "GET"
            is_get &= not _NOT_A_GET.search(str(row.get("urlkey")))
            if row.get("is_fuzzy") or not (url and is_get):
                continue
            if url.partition(":")[0] not in urls.DEFAULT_PORTS:
                continue
            url = urls.without_userinfo(url)
            status = str(row.get("statuscode") or row.get("status"))
            try:
                time = read_stamp(stamp)
            except ValueError:
                continue
            yield Memento(
                url,
                time,
                f"{self._replay}{stamp[:14]}id_/{url}",
                int(status) if status.isdecimal() else UNKNOWN,
                str(row.get("mimetype") or row.get("mime") or ""),
                str(row.get("digest") or "").strip("-"),
            )


def _check_access(answer: Text) -> None:
    stated = answer.head.headers.get("x-archive-wayback-runtime-error")
    if cause := _CAUSE_OF_REFUSAL.search(stated + answer.text[:1000]):
        why = "because of its robots.txt" if cause[1] else "as it does when an owner asks"
        raise ExcludedByArchive(f"the archive has excluded this site or page, {why}", Exit.SERVER)
