"""The CDX API, in the dialects of pywb and of the Wayback Machine."""

from __future__ import annotations

import json
import re
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

from sitecopy.errors import Exit, FetchError
from sitecopy.sources.web_archive.addresses import read_stamp
from sitecopy.sources.web_archive.client import ArchiveClient, Text
from sitecopy.sources.web_archive.mementos import UNKNOWN, Memento
from sitecopy.web import urls

_ROWS_AT_ONCE = 50_000
_MAY_BE_A_FULL_PAGE = 1000
_COLUMNS = ("urlkey", "timestamp", "original", "mimetype", "statuscode", "digest")
_PAGE_COUNT = re.compile(
    r'\s*(?:\[\s*\[\s*"numpages"\s*\],\s*\[\s*"?|\{.*"pages":\s*)?(\d+)\b(?!,\d)'
)
_NOT_A_GET = re.compile(r"__(?:wb|pywb)_(?:method|post_data)=")

Row = Mapping[str, Any]


class NotAnIndex(FetchError):
    """The answer is in no dialect of the CDX API."""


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
    return CdxPage([_read_line(line) for line in lines.split("\n") if line.strip()], key.strip())


def _read_line(line: str) -> Row:
    if line.startswith("{"):
        return dict(json.loads(line))
    key, stamp, rest = line.split(" ", 2)
    read_stamp(stamp)
    if rest.startswith("{"):
        return {"urlkey": key, "timestamp": stamp, **json.loads(rest)}
    return dict(zip(_COLUMNS, line.split(" "), strict=False))


class CdxIndex:
    """Gives every row of a query, over however many replies, or raises FetchError."""

    def __init__(self, client: ArchiveClient, endpoint: str, replay: str) -> None:
        self._client = client
        self._endpoint = endpoint
        self._replay = replay
        self._resumes = False
        self._needs_pages = False
        """A reply without `page` has been seen to be only the first page."""

    async def probe(self, url: str) -> None:
        """Learns the index's dialect. Raises NotAnIndex."""
        batch = await self._batch({"url": url, "matchType": "exact", "limit": 1})
        self._resumes = batch.is_table
        if batch.rows or batch.is_table:
            return
        # pywb answers for any name of a collection, even one that it does not have.
        site = {"url": urls.split(url).origin + "/", "matchType": "prefix", "limit": 1}
        is_empty = not (await self._batch(site)).rows
        if is_empty and (await self._client.text(self._replay)).head.status == 404:
            raise NotAnIndex("there is no such collection", Exit.SERVER)

    def of_url(self, url: str) -> AsyncIterator[Memento]:
        return self._search(url, "exact")

    async def under(self, prefix: str) -> AsyncIterator[Memento]:
        listed = set()
        async for memento in self._search(prefix, "prefix"):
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

    async def _search(self, url: str, match: str) -> AsyncIterator[Memento]:
        query: dict[str, object] = {"url": url, "matchType": match}
        plain, was_resumed = 0, False
        async for batch in self._batches(query):
            plain += len(batch.rows)
            was_resumed |= bool(batch.resume_key)
            for memento in self._mementos(batch):
                yield memento
        may_go_on = match == "prefix" or self._needs_pages or plain >= _MAY_BE_A_FULL_PAGE
        if was_resumed or not may_go_on:
            return
        pages, paged = await self._count_pages(query), 0
        if pages < 2 and self._resumes and plain >= _ROWS_AT_ONCE:
            raise FetchError("the web archive cuts its list short", Exit.SERVER)
        for page in range(pages if pages > 1 else 0):
            async for batch in self._batches(query | {"page": page}):
                paged += len(batch.rows)
                for memento in self._mementos(batch):
                    yield memento
        self._needs_pages |= paged > plain

    async def _batches(self, query: Mapping[str, object]) -> AsyncIterator[CdxPage]:
        query = {**query, "showResumeKey": "true"}
        if self._resumes:  # pywb would take the limit, and give no key to go on with
            query["limit"] = _ROWS_AT_ONCE
        key, seen = "", set()
        while key not in seen:
            seen.add(key)
            batch = await self._batch(query, key)
            yield batch
            if not (key := batch.resume_key):
                return
        raise FetchError("the web archive's index repeats itself", Exit.PROTOCOL)

    async def _count_pages(self, query: Mapping[str, object]) -> int:
        """The number of pages. An index that has none answers with an error, or with rows."""
        answer = await self._ask({**query, "showNumPages": "true"}, "")
        match = _PAGE_COUNT.match(answer.text[:200]) if answer.head.status == 200 else None
        return int(match[1]) if match else 1

    async def _batch(self, query: Mapping[str, object], resume_key: str = "") -> CdxPage:
        answer = await self._ask(query, resume_key)
        status, is_page = answer.head.status, "html" in answer.head.headers.content_type[0]
        if status == 404 and "no captures found" in answer.text[:200].lower():
            return CdxPage([])  # as pywb says it before version 2.5
        if status != 200:
            code = Exit.AUTH if status == 401 else Exit.SERVER
            raise NotAnIndex(f"the web archive's index answered {status}", code)
        with suppress(ValueError, TypeError, RecursionError):
            batch = read_batch(answer.text)
            is_blank_page = is_page and not answer.text.strip()
            if not is_blank_page and all("timestamp" in row for row in batch.rows):
                return batch
        raise NotAnIndex("the web archive's index sent something that is no list", Exit.PROTOCOL)

    async def _ask(self, query: Mapping[str, object], resume_key: str) -> Text:
        url = f"{self._endpoint}?{urlencode({**query, 'output': 'json'})}"
        if resume_key:  # some come escaped already
            url += "&resumeKey=" + quote(resume_key, safe="%+" if "%" in resume_key else "")
        return await self._client.text(url)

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
