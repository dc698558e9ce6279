"""The list of copies, and starting, adding, opening and deleting one."""

from __future__ import annotations

import os
from collections.abc import Iterable

from aiohttp import web

from sitecopy.errors import SitecopyError
from sitecopy.ui.activity import Phase, activity_of
from sitecopy.ui.drafts import CopyDraft, DraftKind, typed_path
from sitecopy.ui.fields import text_of
from sitecopy.ui.home import KeptCopy
from sitecopy.ui.invocation import Invocation
from sitecopy.ui.later import until
from sitecopy.ui.panel import PANEL, CopyView, Panel
from sitecopy.ui.tasks import sentence

routes = web.RouteTableDef()

_PICTURE = "picture.jpg"
_TIME_TO_DELETE = 0.8


@routes.get("")
@routes.get("/")
async def show(request: web.Request) -> web.Response:
    panel = request.app[PANEL]
    views = list(map(panel.glance, panel.home.copies()))
    await until(lambda: all(panel.summaries.current(x.copy) for x in views if x.is_being_read), 0.2)
    views = [panel.glance(view.copy) if view.is_being_read else view for view in views]
    views.sort(key=lambda view: -_last_use(view))
    draft = panel.drafts.get(request.query.get("draft", ""))
    is_drawing = _draw_next(views)
    return panel.page(
        request,
        "copies",
        views=views,
        pictures={view.href: _time_of_picture(view.copy) for view in views},
        is_live=is_drawing or any(view.is_changing for view in views),
        draft=draft,
        home=panel.home.root,
        line=Invocation.of("ui", "--home", panel.home.root).shown,
    )


@routes.post("/start")
async def start(request: web.Request) -> web.Response:
    panel, form = request.app[PANEL], await request.post()
    draft = CopyDraft.new(panel.home, DraftKind.SITE)
    draft.typed["address"] = text_of(form, "address")
    try:
        return panel.go(f"{panel.href(draft.start(panel.home))}/")
    except SitecopyError as error:
        draft.error = sentence(str(error))
        panel.drafts[draft.directory.name] = draft
        return panel.go(f"{panel.base}/", draft=draft.directory.name)


@routes.post("/add")
async def add(request: web.Request) -> web.Response:
    panel, form = request.app[PANEL], await request.post()
    copy = panel.home.add(typed_path(text_of(form, "folder")))
    return panel.go(f"{panel.href(copy)}/")


@routes.get("/copy/{name}/open")
async def open_copy(request: web.Request) -> web.Response:
    panel = request.app[PANEL]
    copy, path = panel.copy_in(request), request.query.get("path", "")
    if not path and activity_of(copy).phase in (Phase.RUNNING, Phase.CRASHED):
        return panel.go(await panel.viewers.of_replay(copy.folder))
    summary = panel.summaries.last(copy)
    path = path or (summary and summary.entry) or "index.html"
    return panel.go(await panel.viewers.of_file(copy.folder, path))


@routes.get("/copy/{name}/picture")
async def picture(request: web.Request) -> web.StreamResponse:
    return picture_at(request.app[PANEL].copy_in(request), _PICTURE)


def picture_at(copy: KeptCopy, name: str) -> web.StreamResponse:
    """In a stranger's copy it may be a link to any file, or no picture at all."""
    path = (copy.store / name).resolve()
    if not (path.is_relative_to(copy.folder.resolve()) and path.is_file()):
        raise web.HTTPNotFound
    return web.Response(body=path.read_bytes(), content_type="image/jpeg")


@routes.get("/copy/{name}/delete")
async def confirm(request: web.Request) -> web.Response:
    panel = request.app[PANEL]
    view = await panel.view(request)
    return panel.page(request, "delete", view=view, line=_deletion(view.copy).shown)


@routes.post("/copy/{name}/delete")
async def delete(request: web.Request) -> web.Response:
    panel = request.app[PANEL]
    said = await remove(panel, panel.copy_in(request))
    return panel.go(f"{panel.base}/", said=said)


async def remove(panel: Panel, copy: KeptCopy) -> str:
    """Gives what to tell the user."""
    copy.task("picture").interrupt()
    await copy.task("picture").after(5)
    if activity_of(copy).is_busy or any(task.is_running for task in copy.tasks()):
        raise SitecopyError("This copy is being worked on. Wait until that ends, or stop it.")
    said = f"{copy.name} is off the list." + " Its folder is as it was." * copy.is_added
    if copy.store.is_dir() and not copy.is_added:
        task = await copy.task("delete").start(_deletion(copy)).after(_TIME_TO_DELETE)
        if task.is_running:
            return f"Deleting {copy.name}. Any files of your own stay in {copy.folder}."
        if task.error:
            raise SitecopyError(task.error)
        said = task.output
    elif copy.is_added and os.path.islink(link := panel.home.root / copy.name):
        link.unlink()
    copy.forget()
    return said


def _deletion(copy: KeptCopy) -> Invocation:
    return Invocation.of("delete", copy.folder, "--yes")


def _last_use(view: CopyView) -> float:
    has_runs = view.summary and view.summary.runs
    return max(view.activity.task.started, has_runs[-1].started if has_runs else 0)


def _time_of_picture(copy: KeptCopy) -> int:
    try:
        return int((copy.store / _PICTURE).stat().st_mtime) + 1
    except OSError:
        return 0


def _draw_next(views: Iterable[CopyView]) -> bool:
    """Have one missing picture made at a time, with one try for each run. False if none is."""
    due = None
    for view in views:
        task, summary = view.copy.task("picture"), view.summary
        if task.is_running:
            return True
        if summary and summary.entry and not (due or view.is_changing):
            is_old = max(task.started, _time_of_picture(view.copy)) < summary.runs[-1].started
            due = view.copy if is_old else None
    if due:
        due.task("picture").start(Invocation.of("verify", due.folder, "--picture"))
    return due is not None
