"""The replay's HTTP server."""

from __future__ import annotations

import asyncio
import logging
import re
import signal
import socket
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from aiohttp import web

from sitecopy.errors import Exit, SitecopyError
from sitecopy.replay.replay import Replay, ReplayResponse
from sitecopy.util.text import printable
from sitecopy.web.posts import LARGEST_BODY

RequestHandler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]

ADDRESS = "127.0.0.1"
# Any other name could be a website's, made to resolve to this machine in order to read the copy.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?", re.ASCII | re.IGNORECASE)
_LONGEST_LINE = 1 << 16
LONGEST_HEADER = 1 << 20
"""A saved page can set cookies for every port, and must not lock the user out by their size."""


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((ADDRESS, port), backlog=128)
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        message = f"cannot listen on {ADDRESS}:{port}: {cause}; choose another --port"
        raise SitecopyError(message, Exit.NETWORK) from None


async def serve(replay: Replay, listener: socket.socket, ready: Callable[[], None]) -> None:
    """Until SIGINT or SIGTERM."""
    stop = stop_signal()
    runner = await start(partial(answer, replay), listener)
    try:
        ready()
        await stop.wait()
    finally:
        await runner.cleanup()


def stop_signal() -> asyncio.Event:
    stop = asyncio.Event()
    with suppress(NotImplementedError):  # on Windows, Ctrl-C raises KeyboardInterrupt
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop


async def start(handle: RequestHandler, listener: socket.socket) -> web.BaseRunner:
    """A server that answers only under the names of this machine."""

    async def checked(request: web.BaseRequest) -> web.StreamResponse:
        if "Host" not in request.headers:
            request = request.clone(host=f"{ADDRESS}:{listener.getsockname()[1]}")
        if _OWN_HOST.fullmatch(request.host):
            return await handle(request)
        return await _send(request, ReplayResponse.error(403, f"Ask for {ADDRESS} or localhost."))

    log_briefly()
    server = web.Server(
        checked, access_log=None, max_line_size=_LONGEST_LINE, max_field_size=LONGEST_HEADER
    )
    runner = web.ServerRunner(server, shutdown_timeout=0.1)
    await runner.setup()
    await web.SockSite(runner, listener).start()
    return runner


async def answer(replay: Replay, request: web.BaseRequest) -> web.StreamResponse:
    asked = {name.lower(): value for name, value in request.headers.items()}
    is_kept = request.method == "POST" and (request.content_length or 0) <= LARGEST_BODY
    body = await request.read() if is_kept else b""
    base = f"http://{request.host.lower()}"
    return await _send(request, replay.answer(base, request.method, request.raw_path, asked, body))


def log_briefly() -> None:
    logging.getLogger("aiohttp.server").addFilter(_in_one_line)


def _in_one_line(record: logging.LogRecord) -> bool:
    """A malformed request gets its 400, and needs no traceback."""
    if record.exc_info:
        cause = " ".join(str(record.exc_info[1]).split())
        record.msg = printable(f"sitecopy: {record.getMessage()}: {cause}")
        record.args = record.exc_info = None
    return True


async def _send(request: web.BaseRequest, answer: ReplayResponse) -> web.StreamResponse:
    response = web.StreamResponse(status=answer.status, headers=answer.headers)
    response.content_length = answer.length
    try:
        await response.prepare(request)
        for chunk in () if request.method == "HEAD" else answer.body:
            await response.write(chunk)
            await asyncio.sleep(0)  # a large file must not hold up the other requests
    except ConnectionError:
        pass
    except (SitecopyError, OSError) as error:
        print(printable(f"sitecopy: {request.raw_path}: {error}"), file=sys.stderr)
        response.force_close()  # a body shorter than its length tells the client
    return response
