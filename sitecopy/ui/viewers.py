"""Shows copies, each on a port of its own: a saved page must share no origin with the panel."""

from __future__ import annotations

import secrets
from functools import partial
from pathlib import Path
from urllib.parse import quote

from aiohttp import web

from sitecopy.errors import SitecopyError
from sitecopy.replay import server
from sitecopy.replay.replay import Replay
from sitecopy.replay.server import RequestHandler
from sitecopy.site import snapshot
from sitecopy.store.catalog import STORE_NAME, Store

_HEADERS = {
    "Content-Security-Policy": "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class Viewers:
    def __init__(self) -> None:
        self._runners: list[web.BaseRunner] = []
        self._folders: dict[Path, str] = {}
        self._replays: dict[Path, str] = {}

    async def of_file(self, folder: Path, path: str) -> str:
        """The address of a file of the folder. Its key keeps the machine's other users out."""
        if folder not in self._folders:
            key = secrets.token_urlsafe(16)
            origin = await self._start(partial(_send_file, folder.resolve(), key))
            self._folders[folder] = f"{origin}/{key}/"
        return self._folders[folder] + quote(path)

    async def of_replay(self, folder: Path) -> str:
        """The address of the start page as the store has it, whose file may not be written yet."""
        if folder not in self._replays:
            self._replays[folder] = await self._start(partial(_replay, folder))
        with Store.open(folder) as store:
            replay = Replay(snapshot.of_run(store, None))
            return replay.addresses(self._replays[folder]).local(replay.start)

    async def close(self) -> None:
        for runner in self._runners:
            await runner.cleanup()

    async def _start(self, handle: RequestHandler) -> str:
        listener = server.listen(0)
        self._runners.append(await server.start(handle, listener))
        return f"http://{server.ADDRESS}:{listener.getsockname()[1]}"


async def _send_file(root: Path, key: str, request: web.BaseRequest) -> web.StreamResponse:
    given, _, name = request.path[1:].partition("/")
    is_allowed = secrets.compare_digest(given.encode(errors="replace"), key.encode())
    # A service worker would outlive the interface, on a port that something else may get.
    if is_allowed and "\0" not in name and "Service-Worker" not in request.headers:
        path = (root / (name if name and name[-1] != "/" else f"{name}index.html")).resolve()
        is_inside = path.is_relative_to(root) and STORE_NAME not in path.relative_to(root).parts
        if is_inside and path.is_file():
            return web.FileResponse(path, headers=_HEADERS)
    return web.Response(status=404, text="This copy does not have that file.", headers=_HEADERS)


async def _replay(folder: Path, request: web.BaseRequest) -> web.StreamResponse:
    """The store is open for one request at a time, or the crawl's log could never be emptied."""
    try:
        with Store.open(folder) as store:
            return await server.answer(Replay(snapshot.of_run(store, None)), request)
    except SitecopyError as error:
        return web.Response(status=404, text=str(error))
