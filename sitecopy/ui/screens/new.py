"""The full form for a new copy, with its preview."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from aiohttp import web

from sitecopy.errors import SitecopyError
from sitecopy.ui.drafts import CopyDraft, DraftKind, web_address
from sitecopy.ui.fields import field_for, option_groups, text_of
from sitecopy.ui.home import name_for
from sitecopy.ui.panel import PANEL, Panel
from sitecopy.ui.preview import Preview, read_preview, refusal_of
from sitecopy.ui.tasks import sentence
from sitecopy.web import urls

routes = web.RouteTableDef()

_IN_PLAIN_WORDS = (
    *("user", "password", "login_url", "at", "web_archive"),
    *("recursive", "no_parent", "input_file"),
)


@routes.get("/new")
async def show(request: web.Request) -> web.Response:
    panel = request.app[PANEL]
    draft = _draft(panel, request.query.get("draft", ""), request.query.get("kind", ""))
    draft.typed.setdefault("address", request.query.get("address", ""))
    scan, preview = draft.preview, None
    if scan.started and not scan.is_running and draft.preview_folder.is_dir():
        read = partial(read_preview, draft.preview_folder)
        with suppress(SitecopyError):
            preview = await panel.later.get((scan.directory, scan.started), read)
    return panel.page(
        request,
        "new",
        draft=draft,
        scan=scan,
        is_scanning=scan.is_running or bool(scan.started and not (preview or scan.error)),
        preview=preview,
        tested=_tested(draft, preview),
        field=field_for,
        groups=option_groups(but=_IN_PLAIN_WORDS),
        line=_line(panel, draft),
    )


@routes.post("/new")
async def send(request: web.Request) -> web.Response:
    panel, form = request.app[PANEL], await request.post()
    draft = _draft(panel, text_of(form, "draft"), text_of(form, "kind"))
    panel.drafts[draft.directory.name] = draft
    action, draft.error = text_of(form, "do"), ""
    try:
        draft.fill(form, [each for each in form.getall("leave", ()) if isinstance(each, str)])
        if action == "preview":
            draft.start_preview()
        elif action == "test":
            draft.rules()
        else:
            copy = draft.start(panel.home)
            del panel.drafts[draft.directory.name]
            return panel.go(f"{panel.href(copy)}/")
    except SitecopyError as error:
        draft.error = sentence(str(error))
    place = "" if draft.error else "preview" if action == "preview" else "testing"
    return panel.go(f"{panel.base}/new", place, draft=draft.directory.name)


def _draft(panel: Panel, name: str, kind: str) -> CopyDraft:
    chosen = next((each for each in DraftKind if each == kind), DraftKind.SITE)
    return panel.drafts.get(name) or CopyDraft.new(panel.home, chosen)


def _tested(draft: CopyDraft, preview: Preview | None) -> str:
    if not (typed := draft.typed.get("test")) or draft.error:
        return ""
    try:
        options = draft.rules()
        is_path = typed.startswith("/")
        url = web_address(urls.split(options.start[0]).origin + typed if is_path else typed)
    except SitecopyError as error:
        return sentence(str(error))
    url = urls.without_userinfo(url)
    if reason := refusal_of(url, options, preview):
        return f"{url} would be left out: {reason}."
    return f"{url} would be copied, if a page links to it."


def _line(panel: Panel, draft: CopyDraft) -> str:
    with suppress(SitecopyError):
        name = draft.typed.get("name") or "NAME"
        if name == "NAME" and draft.kind is DraftKind.SITE:
            name = name_for(web_address(draft.typed["address"]))
        return draft.invocation(panel.home.root / name).shown
    words = {"site": "copy ADDRESS", "list": "copy --input-file FILE", "import": "import FILE"}
    return f"sitecopy {words[draft.kind]} --out FOLDER"
