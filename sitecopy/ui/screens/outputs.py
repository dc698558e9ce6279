"""What is made from a copy: exports, a published site, and the site as an earlier run left it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from aiohttp import web

from sitecopy.errors import SitecopyError
from sitecopy.export.exporter import ExportFormat
from sitecopy.publish.hosts import StaticHost
from sitecopy.ui.drafts import web_address
from sitecopy.ui.fields import Form, keep_upload, text_of
from sitecopy.ui.home import EXPORTS, PUBLISHED, RESTORED, Home, KeptCopy
from sitecopy.ui.invocation import Invocation
from sitecopy.ui.panel import PANEL
from sitecopy.ui.tasks import Task

routes = web.RouteTableDef()

FORMATS = {
    ExportFormat.ZIP: ("Zip", "The whole folder, to pass on"),
    ExportFormat.HTML: ("One HTML file", "A small site, to send by mail"),
    ExportFormat.MARKDOWN: ("Markdown", "The text of every page"),
    ExportFormat.ZIM: ("ZIM", "A book for Kiwix"),
    ExportFormat.WACZ: ("WACZ", "For ReplayWeb.page; it can be signed"),
    ExportFormat.WARC_GZ: ("WARC", "To deposit in an archive"),
}
_SLOT = re.compile(r"(export|restore)(-run-\d+)(\.[a-z.]+)?|(publish)")
_PLACES = {"export": EXPORTS, "restore": RESTORED, "publish": PUBLISHED}


@dataclass(frozen=True, slots=True)
class Product:
    """One thing that was made, or is being made."""

    slot: str
    kind: str
    path: Path
    task: Task

    @property
    def is_ready(self) -> bool:
        return self.task.code == 0 and self.path.exists()


def made_from(home: Home, copy: KeptCopy) -> list[Product]:
    found = (_product(home, copy, task.directory.name) for task in copy.tasks())
    return sorted(filter(None, found), key=lambda each: -each.task.started)


@routes.post("/copy/{name}/export")
async def export(request: web.Request) -> web.Response:
    form, copy = await request.post(), request.app[PANEL].copy_in(request)
    ending, run = text_of(form, "format"), text_of(form, "run")
    if ending not in (each.value for each in FORMATS):
        raise SitecopyError("Choose a format.")
    flags: list[object] = ["--run", run]
    if ending == ExportFormat.WACZ.value and isinstance(key := form.get("key"), web.FileField):
        flags += ["--sign", keep_upload(key, copy.notes / "files" / "signing-key")]
    return _make(request, f"export-run-{run}{ending}", "exports", *flags)


@routes.post("/copy/{name}/restore")
async def restore(request: web.Request) -> web.Response:
    run = text_of(await request.post(), "run")
    return _make(request, f"restore-run-{run}", "restored", "--run", run)


@routes.post("/copy/{name}/publish")
async def publish(request: web.Request) -> web.Response:
    return _make(request, "publish", "publish", *_publishing(await request.post()))


@routes.get("/copy/{name}/made/{slot}")
async def fetch(request: web.Request) -> web.StreamResponse:
    panel = request.app[PANEL]
    product = _product(panel.home, panel.copy_in(request), request.match_info["slot"])
    if product is None or not product.is_ready:
        raise web.HTTPNotFound
    if product.path.is_dir():
        return panel.go(await panel.viewers.of_file(product.path, "index.html"))
    # An export may be a page, which must never be shown at the panel's origin.
    disposition = f"attachment; filename*=UTF-8''{quote(product.path.name, safe='')}"
    headers = {"Content-Type": "application/octet-stream", "Content-Disposition": disposition}
    return web.FileResponse(product.path, headers=headers)


def _publishing(form: Form) -> Iterator[str]:
    typed = text_of(form, "base_url")
    yield f"--base-url={web_address(typed if '://' in typed or not typed else f'https://{typed}')}"
    if (host := text_of(form, "host")) in (each.value for each in StaticHost):
        yield f"--host={host}"
    yield from (f"--{name}" for name in ("banner", "behind-login") if name in form)


def _make(request: web.Request, slot: str, section: str, *flags: object) -> web.Response:
    panel = request.app[PANEL]
    copy = panel.copy_in(request)
    product = _product(panel.home, copy, slot)
    if product is None:
        raise SitecopyError("Choose a run.")
    if not (product.kind == "restore" and product.is_ready):
        product.path.parent.mkdir(exist_ok=True)
        place = [product.path] if product.kind == "export" else ["--out", product.path]
        product.task.start(Invocation.of(product.kind, copy.folder, *place, *flags))
    return panel.go(f"{panel.href(copy)}/history", section)


def _product(home: Home, copy: KeptCopy, slot: str) -> Product | None:
    if not (parts := _SLOT.fullmatch(slot)):
        return None
    kind, name = parts[1] or parts[4], f"{copy.name}{parts[2] or ''}{parts[3] or ''}"
    return Product(slot, kind, home.root / _PLACES[kind] / name, copy.task(slot))
