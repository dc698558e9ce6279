"""The interface's web server, and the clock that starts scheduled updates."""

from __future__ import annotations

import asyncio
import errno
import shutil
import socket
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from importlib import resources

from aiohttp import web
from aiohttp.typedefs import Handler

from sitecopy.errors import SitecopyError
from sitecopy.replay import server
from sitecopy.ui import guard, schedule
from sitecopy.ui.drafts import IMPORTED
from sitecopy.ui.home import Home
from sitecopy.ui.panel import PANEL, Panel
from sitecopy.ui.screens import copies, history, new, outputs, result, review, running, update
from sitecopy.ui.tasks import sentence

_SCREENS = (copies, new, running, result, update, review, history, outputs)
_STATIC = {"panel.css": "text/css", "panel.js": "text/javascript"}
_TICK = 20


async def serve(home: Home, token: str, listener: socket.socket, ready: Callable[[], None]) -> None:
    """Until SIGINT or SIGTERM. What it has started goes on."""
    shutil.rmtree(home.own / "drafts", ignore_errors=True)
    panel, stop = Panel(home, token), server.stop_signal()
    middlewares = [guard.guard(token, listener.getsockname()[1]), _in_words]
    app = web.Application(middlewares=middlewares, client_max_size=1 << 40)
    app[PANEL] = panel
    app.on_response_prepare.append(guard.add_headers)
    app.router.add_get(guard.PUBLIC + "{name}", _static)
    for route in (route for screen in _SCREENS for route in screen.routes):
        assert isinstance(route, web.RouteDef)
        app.router.add_route(route.method, panel.base + route.path, route.handler)
    server.log_briefly()
    runner = web.AppRunner(
        app,
        access_log=None,
        max_field_size=server.LONGEST_HEADER,
        max_line_size=1 << 16,
        shutdown_timeout=0.1,
    )
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        ready()
        while not stop.is_set():
            with suppress(OSError):
                _tend(home)
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), _TICK)
    finally:
        await runner.cleanup()
        await panel.viewers.close()
        panel.later.close()


def _tend(home: Home) -> None:
    schedule.start_next(home)
    for upload in home.own.glob(f"copies/*/files/{IMPORTED}"):
        copy = home.find(upload.parent.parent.name)
        if not (copy and copy.task("run").is_running):
            shutil.rmtree(upload, ignore_errors=True)


async def _static(request: web.Request) -> web.Response:
    name = request.match_info["name"]
    if name not in _STATIC:
        return web.Response(status=404)
    text = (resources.files("sitecopy.ui") / "static" / name).read_text("utf-8")
    return web.Response(text=text, content_type=_STATIC[name])


@web.middleware
async def _in_words(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Whatever goes wrong gets a sentence, and a way on."""
    if request.path.startswith(guard.PUBLIC) and request.match_info.http_exception:
        return web.Response(status=404)  # a page of ours would give the token away
    try:
        return await handler(request)
    except (web.HTTPNotFound, web.HTTPMethodNotAllowed):
        status, message = 404, "There is nothing at this address. The copy may have been deleted."
    except (SitecopyError, sqlite3.Error) as error:
        status, message = 400, sentence(str(error))
    except OSError as error:
        status, message = 500, sentence(f"{error.filename or 'A file'}: {error.strerror}")
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            message = "The disk is full. Make some room on it, and then try again."
    return request.app[PANEL].page(request, "trouble", status, message=message)
