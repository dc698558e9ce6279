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

_OF_A_SAMPLE: dict[str, type] = {
    **dict.fromkeys(("url", "title", "path", "site", "copy", "grade"), str),
    "alike": int,
    "notes": list,
}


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
    """None if there is none, or it is not as `verify --review` writes it."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        found = json.loads((copy.store / "review/review.json").read_bytes())
        samples = [_typed(sample, _OF_A_SAMPLE) for sample in found["samples"]]
        return _typed(found, {"run": int, "made": float, "pages": int}) | {"samples": samples}
    return None


def _typed(facts: dict[str, Any], kinds: dict[str, type]) -> dict[str, Any]:
    return {name: kind(facts[name]) for name, kind in kinds.items()}
