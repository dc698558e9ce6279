"""Pictures of sampled pages, as the site showed them and as the copy does."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

from aiohttp import web

from sitecopy.ui.home import KeptCopy
from sitecopy.ui.invocation import Invocation
from sitecopy.ui.panel import PANEL
from sitecopy.ui.screens.copies import picture_at

routes = web.RouteTableDef()


@routes.get("/copy/{name}/review")
async def show(request: web.Request) -> web.Response:
    panel = request.app[PANEL]
    view = await panel.view(request)
    task, line = view.copy.task("review"), _reviewing(view.copy).shown
    return panel.page(request, "review", view=view, task=task, review=_read(view.copy), line=line)


@routes.post("/copy/{name}/review")
async def make(request: web.Request) -> web.Response:
    panel = request.app[PANEL]
    copy = panel.copy_in(request)
    copy.task("review").start(_reviewing(copy))
    return panel.go(f"{panel.href(copy)}/review")


@routes.get(r"/copy/{name}/review/{file:[\w-]+\.jpg}")
async def picture(request: web.Request) -> web.StreamResponse:
    return picture_at(request.app[PANEL].copy_in(request), f"review/{request.match_info['file']}")


def _reviewing(copy: KeptCopy) -> Invocation:
    return Invocation.of("verify", copy.folder, "--review")


def _read(copy: KeptCopy) -> dict[str, Any] | None:
    with suppress(OSError, ValueError):
        if isinstance(found := json.loads((copy.store / "review/review.json").read_bytes()), dict):
            return found
    return None
