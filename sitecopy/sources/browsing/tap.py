"""Listens to a whole browser: every tab, frame, worker and download."""

from __future__ import annotations

import asyncio
import base64
import re
import time
from contextlib import suppress
from typing import Any

from playwright.async_api import CDPSession, Error, Response

from sitecopy.errors import FetchError
from sitecopy.scope.resolver import AddressGuard
from sitecopy.site.refusal import Refused
from sitecopy.sources.browsing.traffic import Loaded, Traffic
from sitecopy.sources.importing.intake import target_of
from sitecopy.web import urls
from sitecopy.web.access.proxies import Proxies
from sitecopy.web.headers import RawHeaders
from sitecopy.web.posts import Post

LARGEST = 128 << 20
"""The browser hands a body over in one piece."""

_ENDLESS = ("text/event-stream", "multipart/x-mixed-replace")
_WHOLE_RANGE = re.compile(r"bytes 0-(\d+)/(\d+)")
_OF_THE_WIRE = ("content-encoding", "content-length", "transfer-encoding", "content-range")


class Tap:
    """Holds each response until its body is read: a page that moves on takes its bodies along."""

    def __init__(
        self, session: CDPSession, traffic: Traffic, guard: AddressGuard, proxies: Proxies
    ) -> None:
        self._session, self._traffic = session, traffic
        self._guard, self._proxies = guard, proxies
        self._documents: dict[str, str] = {}
        """By frame."""
        self._allowed: set[str] = set()
        self.failure: OSError | None = None

    async def start(self) -> None:
        self._session.on("Fetch.requestPaused", self._paused)
        patterns = [{"requestStage": stage} for stage in ("Request", "Response")]
        await self._session.send("Fetch.enable", {"patterns": patterns})

    async def check_server(self, response: Response) -> None:
        """A name may have given the browser another address than it gave us."""
        url = target_of(response.url)
        if url is None or self._proxies.for_url(urls.split(url)):
            return
        with suppress(Error, FetchError):
            try:
                server = await response.server_addr()
                if server and not self._guard.is_placed(urls.split(url).host):
                    await self._guard.check_literal(server["ipAddress"].strip("[]"))
            except Refused:
                self._traffic.private.add(url)

    async def _paused(self, event: dict[str, Any]) -> None:
        url, which = target_of(event["request"]["url"]), {"requestId": event["requestId"]}
        with suppress(Error):  # a tab may close at any moment
            if url and "responseStatusCode" in event:
                try:
                    await self._take(url, event)
                except Error:
                    self._traffic.left_out["broken off"] += 1
                except OSError as error:
                    self.failure = error
            elif url and not await self._allows(url):
                self._traffic.private.add(url)
                await self._session.send(
                    "Fetch.failRequest", which | {"errorReason": "BlockedByClient"}
                )
                return
            await self._session.send("Fetch.continueRequest", which)

    async def _allows(self, url: str) -> bool:
        parts = urls.split(url)
        if parts.host in self._allowed:
            return True
        try:
            with suppress(OSError, UnicodeError, FetchError):  # which the browser will show
                if self._proxies.for_url(parts):
                    await self._guard.check_literal(parts.host)
                else:
                    await asyncio.wait_for(self._guard.resolve(parts.host.strip("[]")), 10)
                self._allowed.add(parts.host)
        except Refused:
            return False
        return True

    async def _take(self, url: str, event: dict[str, Any]) -> None:
        request, status, traffic = event["request"], event["responseStatusCode"], self._traffic
        headers = RawHeaders(_pair(h["name"], h["value"]) for h in event.get("responseHeaders", ()))
        asked = RawHeaders(_pair(*pair) for pair in request["headers"].items())
        sent = [*asked.get("cookie").split(";"), *headers.get_all("set-cookie")]
        traffic.cookies.update(cookie.partition(";")[0].strip() for cookie in sent if cookie)
        if request["method"] not in ("GET", "POST") or event["resourceType"] == "Ping":
            return
        if event["resourceType"] == "Document":
            self._documents[event["frameId"]] = url
        page = self._documents.get(event["frameId"], "")
        if status == 206 and (span := _WHOLE_RANGE.fullmatch(headers.get("content-range"))):
            status = 200 if int(span[1]) + 1 == int(span[2]) else status
        if cause := _why_not_whole(status, headers, event["resourceType"]):
            traffic.left_out[cause] += 1
            return
        body = b""
        if not (300 <= status < 400 or status in (204, 401, 407)):
            got = await self._session.send(
                "Fetch.getResponseBody", {"requestId": event["requestId"]}
            )
            body = base64.b64decode(got["body"]) if got["base64Encoded"] else got["body"].encode()
            if not headers.content_encoding and len(body) < (headers.content_length or 0):
                traffic.left_out["broken off"] += 1
                return
        post = None
        if request["method"] == "POST":
            pieces = (
                base64.b64decode(e.get("bytes", "")) for e in request.get("postDataEntries", ())
            )
            post = Post(url, asked.get("content-type"), b"".join(pieces))
        kept = [pair for pair in headers if pair[0].lower() not in _OF_THE_WIRE]
        headers = RawHeaders([*kept, ("Content-Length", str(len(body)))])
        reason = event.get("responseStatusText", "") if status != 200 else "OK"
        traffic.loaded.append(
            Loaded(url, status, reason, headers, time.time(), asked, page, post, traffic.keep(body))
        )


def _pair(name: str, value: str) -> tuple[str, str]:
    """As the wire's bytes, read as Latin-1."""
    return name, value.encode(errors="replace").decode("latin-1")


def _why_not_whole(status: int, headers: RawHeaders, kind: str) -> str:
    length = headers.content_length
    if status == 206:
        return "loaded only in part"
    is_live = kind == "Media" and length is None and status == 200
    if is_live or headers.content_type[0] in _ENDLESS:
        return "streamed"
    return "too large" if (length or 0) > LARGEST else ""
