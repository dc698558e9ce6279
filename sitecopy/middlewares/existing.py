"""wget's -N, -c and -nc, for the files of a tree that the store has no record of."""

from __future__ import annotations

import asyncio
import time
from email.utils import formatdate
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from sitecopy.config.modes import layout_of
from sitecopy.config.options import Options
from sitecopy.crawl.exchange import Purpose, Reply
from sitecopy.engine.answers import LOCAL
from sitecopy.engine.meta import exchange_of
from sitecopy.engine.parts import parts_of
from sitecopy.engine.responses import CACHED, Originals, response_for
from sitecopy.folder.existing import ExistingFile, ExistingFiles
from sitecopy.frontier.base import Job, Mark
from sitecopy.store.records import Edit, Head
from sitecopy.store.spool import Partials
from sitecopy.web import limits, urls
from sitecopy.web.headers import RawHeaders


class ExistingFilesMiddleware:
    """Asks the server only for what the URL's file lacks.

    A file that is up to date becomes the response. So it enters the store like a download, and
    its links are followed.
    """

    def __init__(
        self, options: Options, files: ExistingFiles, originals: Originals, partials: Partials
    ) -> None:
        self._options = options
        self._files = files
        self._originals = originals
        self._partials = partials

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        parts = parts_of(crawler)
        options, crawl = parts.options, parts.crawl
        is_asked = options.timestamping or options.continue_files or options.no_clobber
        if not (is_asked and options.writes_folder and layout_of(options).trusts_other_files):
            raise NotConfigured
        return cls(options, crawl.opening.folder.existing, parts.originals, crawl.partials)

    async def process_request(self, request: Request) -> Response | None:
        exchange, options = exchange_of(request), self._options
        file = self._find(exchange.job) if exchange.purpose is Purpose.COPY else None
        if file is None:
            return None
        if options.no_clobber:
            return await self._unasked(request, file)
        if request.method == "GET" and not (options.start_pos or options.save_headers):
            exchange.existing = file
            if options.if_modified_since and not file.continues:
                request.headers["If-Modified-Since"] = formatdate(file.modified, usegmt=True)
        return None

    async def process_response(self, request: Request, response: Response) -> Response:
        exchange, reply = exchange_of(request), self._originals.sent(request)
        if reply is None or exchange.purpose is not Purpose.COPY:
            return response
        if exchange.existing and exchange.existing.stands(reply.head):
            return await self._adopted(request, exchange.existing, response)
        proposed = reply.head.headers.filename if reply.head.status == 200 else ""
        if proposed and self._options.no_clobber and (file := self._find(exchange.job, proposed)):
            return await self._unasked(request, file)
        return response

    def _find(self, job: Job, proposed: str = "") -> ExistingFile | None:
        if job.url.startswith("ftp") and job.url.endswith("/"):
            return None  # a listing is no file of the tree
        for url in self._namesakes(job):
            if name := self._files.name_of(url, proposed):
                return self._files.describe(url, name)
        return None

    def _namesakes(self, job: Job) -> list[str]:
        """The URLs after which the job's file may be named, the likeliest first."""
        if job.chain and job.marks & Mark.HIDDEN:
            return [job.chain[0]]
        plain = job.url.removesuffix("/")
        # wget names /d, which redirects to /d/, after the first. Under -nc that is not asked.
        if job.chain[-1:] == (plain,):
            return [plain, job.url] if self._files.is_flat else [job.url, plain]
        may_be_there = self._options.no_clobber and not self._options.adjust_extension
        return [job.url, plain] if may_be_there and urls.split(job.url).path != "/" else [job.url]

    async def _unasked(self, request: Request, file: ExistingFile) -> Response:
        """-nc. The store needs the file only if links are to be converted to lead to it."""
        if self._options.convert_links:
            return await self._adopted(request, file, None)
        is_read = file.has_links and file.size <= limits.DOCUMENT_SIZE
        return Response(request.url, body=file.path.read_bytes() if is_read else b"", flags=[LOCAL])

    async def _adopted(
        self, request: Request, file: ExistingFile, answer: Response | None
    ) -> Response:
        self._originals.forget(request)
        body = await asyncio.to_thread(self._partials.share_in, file.path)
        pairs = [
            ("Content-Type", file.media_type),
            ("Content-Length", str(body.size)),
            ("Last-Modified", formatdate(file.modified, usegmt=True)),
        ]
        if answer and answer.status != 416 and (etag := answer.headers.get("ETag")):
            pairs.append(("ETag", etag.decode("latin-1")))
        reply = Reply(Head(200, RawHeaders(pairs), time.time(), "OK", edit=Edit.ADOPTED), body)
        response = response_for(request.url, reply)
        response.flags.append(CACHED)
        if answer and (cookies := answer.headers.getlist("Set-Cookie")):
            response.headers.setlist("Set-Cookie", cookies)
        return self._originals.stand_for(request, response, reply)
