"""A crawl as it runs, and the orders that steer it."""

from __future__ import annotations

from aiohttp import web

from sitecopy.errors import SitecopyError
from sitecopy.store import live
from sitecopy.ui.activity import Phase
from sitecopy.ui.fields import text_of
from sitecopy.ui.invocation import Invocation
from sitecopy.ui.panel import PANEL, CopyView

routes = web.RouteTableDef()

_SWITCHES = ("pause", "resume", "stop")
_WITH_VALUE = ("skip", "exclude", "include", "wait", "connections", "limit-rate")
_TIME_TO_OBEY = 15


def show(request: web.Request, view: CopyView) -> web.Response:
    state = live.watch(view.copy.folder) if view.activity.phase is Phase.RUNNING else None
    line = Invocation.of("steer", view.copy.folder).shown
    return request.app[PANEL].page(request, "running", view=view, state=state, line=line)


@routes.post("/copy/{name}/steer")
async def steer(request: web.Request) -> web.Response:
    panel, form = request.app[PANEL], await request.post()
    copy = panel.copy_in(request)
    flags = [f"--{name}" for name in _SWITCHES if name in form]
    flags += [f"--{name}={text_of(form, name)}" for name in _WITH_VALUE if text_of(form, name)]
    if not flags:
        raise SitecopyError("Nothing was asked of the crawl.")
    await copy.task("steer").after(_TIME_TO_OBEY)
    task = copy.task("steer").start(Invocation.of("steer", copy.folder, *flags))
    task = await task.after(_TIME_TO_OBEY)
    return panel.go(f"{panel.href(copy)}/", text_of(form, "place"), task.error or task.output)


@routes.post("/copy/{name}/interrupt")
async def interrupt(request: web.Request) -> web.Response:
    """For a command that takes no orders: an import, a repair, or a window for mending."""
    panel = request.app[PANEL]
    copy = panel.copy_in(request)
    copy.task("run").interrupt()
    return panel.go(f"{panel.href(copy)}/")
