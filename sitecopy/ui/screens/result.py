"""The verdict on a copy, its gaps with their remedies, and questions about it."""

from __future__ import annotations

from functools import partial
from itertools import islice
from pathlib import Path

from aiohttp import web

from sitecopy.errors import SitecopyError
from sitecopy.report.gaps import all_gaps
from sitecopy.report.gaps.causes import Step
from sitecopy.site import snapshot
from sitecopy.store.catalog import Store
from sitecopy.store.gaps import DOUBTS, Gap, GapKind
from sitecopy.ui.buttons import button_for
from sitecopy.ui.drafts import CopyDraft, DraftKind, web_address
from sitecopy.ui.fields import options_in, text_of
from sitecopy.ui.invocation import Invocation
from sitecopy.ui.panel import PANEL, CopyView, Panel
from sitecopy.ui.screens import copies, running
from sitecopy.ui.summary import stamp_of
from sitecopy.ui.tasks import Task
from sitecopy.web import urls

routes = web.RouteTableDef()

_PAGE = 100


@routes.get("/copy/{name}/")
async def show(request: web.Request) -> web.Response:
    panel = request.app[PANEL]
    view = await panel.view(request)
    if view.activity.is_busy:
        return running.show(request, view)
    why, search = await _why(panel, view, request), await _search(panel, view, request)
    return panel.page(
        request,
        "result",
        view=view,
        why=why,
        search=search,
        is_live=view.is_changing or any(task and task.is_running for task in (why, search)),
        button_for=button_for,
        step=Step,
        doubts=DOUBTS,
        line=Invocation.of("report", view.copy.folder).shown,
    )


@routes.post("/copy/{name}/press")
async def press(request: web.Request) -> web.Response:
    panel, form = request.app[PANEL], await request.post()
    copy, button = panel.copy_in(request), button_for(Step("", text_of(form, "line")))
    if button.may_change_site and not text_of(form, "sure"):
        raise SitecopyError("That may change the site. Tick the box if you know that it will not.")
    return panel.run(copy, button.invocation(copy, options_in(form, copy.notes / "files")))


@routes.post("/copy/{name}/patch")
async def patch(request: web.Request) -> web.Response:
    panel, typed = request.app[PANEL], text_of(await request.post(), "address")
    copy, start = (
        panel.copy_in(request),
        [urls.without_userinfo(web_address(typed))] if typed else [],
    )
    return panel.run(copy, Invocation.of("patch", copy.folder, *start))


@routes.post("/copy/{name}/correct")
async def correct(request: web.Request) -> web.Response:
    """Start with another address, in place of a copy that has saved nothing."""
    panel, form = request.app[PANEL], await request.post()
    view, draft = await panel.view(request), CopyDraft.new(panel.home, DraftKind.SITE)
    draft.typed["address"] = web_address(text_of(form, "address"))
    if view.summary and not (view.summary.files or view.is_changing):
        await copies.remove(panel, view.copy)
    return panel.go(f"{panel.href(draft.start(panel.home))}/")


@routes.get("/copy/{name}/gaps/{kind}")
async def gaps(request: web.Request) -> web.Response:
    panel, kind = request.app[PANEL], request.match_info["kind"]
    view, first = await panel.view(request), request.query.get("from", "0")
    if kind not in list(GapKind) or not (first.isascii() and first.isdecimal() and len(first) < 10):
        raise web.HTTPNotFound
    read = partial(_some_gaps, view.copy.folder, kind, int(first))
    found = await panel.later.get((stamp_of(view.copy), kind, first), read)
    line = Invocation.of("list", view.copy.folder, "--gap", kind).shown
    values = {"kind": kind, "first": int(first), "most": _PAGE, "is_doubt": kind in DOUBTS}
    return panel.page(request, "gaps", 200, view=view, gaps=found, line=line, **values)


def _some_gaps(folder: Path, kind: str, first: int) -> list[Gap]:
    """One more than a page holds, if there are more."""
    with Store.open(folder) as store:
        found = (gap for gap in all_gaps(snapshot.of_run(store, None)) if gap.kind == kind)
        return list(islice(found, first, first + _PAGE + 1))


async def _why(panel: Panel, view: CopyView, request: web.Request) -> Task | None:
    if not (typed := request.query.get("why", "").strip()):
        return None
    url = typed if typed.startswith("/") else urls.without_userinfo(web_address(typed))
    return await panel.ask(view.copy, Invocation.of("why", view.copy.folder, url, "--json"))


async def _search(panel: Panel, view: CopyView, request: web.Request) -> Task | None:
    if not (words := request.query.get("q", "").strip("- \t")):
        return None
    invocation = Invocation.of("search", view.copy.folder, words, "--limit", 20, "--json")
    return await panel.ask(view.copy, invocation)
