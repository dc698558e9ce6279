"""A copy's runs, what each has changed, and its schedule."""

from __future__ import annotations

import time

from aiohttp import web

from sitecopy.errors import SitecopyError
from sitecopy.ui import side_by_side
from sitecopy.ui.fields import text_of
from sitecopy.ui.invocation import Invocation
from sitecopy.ui.panel import PANEL, CopyView
from sitecopy.ui.schedule import Schedule, set_schedule
from sitecopy.ui.screens import outputs

routes = web.RouteTableDef()


@routes.get("/copy/{name}/history")
async def show(request: web.Request) -> web.Response:
    panel = request.app[PANEL]
    view = await panel.view(request)
    made = outputs.made_from(panel.home, view.copy)
    return panel.page(
        request,
        "history",
        view=view,
        made=made,
        formats=outputs.FORMATS,
        is_live=view.is_changing or any(each.task.is_running for each in made),
        cron=(view.schedule or Schedule("weekly", 3, 0)).cron_line(view.copy),
        line=Invocation.of("runs", view.copy.folder).shown,
    )


@routes.get(r"/copy/{name}/changes/{run:[0-9]{1,9}}")
async def changes(request: web.Request) -> web.Response:
    panel, run = request.app[PANEL], int(request.match_info["run"])
    view = await panel.view(request)
    if url := request.query.get("url"):
        return await _compare(request, view, url, run)
    task = await panel.ask(view.copy, _diff(view, run))
    return panel.page(request, "changes", view=view, run=run, task=task)


@routes.get("/copy/{name}/doubt")
async def doubt(request: web.Request) -> web.Response:
    view = await request.app[PANEL].view(request)
    return await _compare(request, view, request.query.get("url", ""), None)


@routes.post("/copy/{name}/schedule")
async def schedule(request: web.Request) -> web.Response:
    panel, form = request.app[PANEL], await request.post()
    copy, every = panel.copy_in(request), text_of(form, "every")
    try:
        chosen = Schedule(every, int(text_of(form, "hour")), time.time()) if every else None
    except ValueError:
        raise SitecopyError("Choose how often, and at which hour.") from None
    set_schedule(copy, chosen)
    return panel.go(f"{panel.href(copy)}/history", "schedule")


async def _compare(request: web.Request, view: CopyView, url: str, run: int | None) -> web.Response:
    """With no `run`, the answer that the last run doubted is set beside the page that it kept."""
    panel = request.app[PANEL]
    task = await panel.ask(view.copy, _diff(view, run, f"--url={url}"))
    found = None if task.is_running else task.json()
    rows = side_by_side.rows_of(found["diff"]) if isinstance(found, dict) else None
    accept = None if run else view.again("If the change is real", accept_changes_at=url)
    values = {"url": url, "run": run, "rows": rows, "most": side_by_side.MOST_ROWS}
    return panel.page(request, "compare", 200, view=view, task=task, accept=accept, **values)


def _diff(view: CopyView, run: int | None, *flags: str) -> Invocation:
    numbers = [each.number for each in view.summary.runs] if view.summary else []
    pair = [max((n for n in numbers if n < run), default=run), run] if run else []
    return Invocation.of("diff", view.copy.folder, *pair, *flags, "--json")
