"""An update with other options, or with the password that the copy does not keep."""

from __future__ import annotations

from aiohttp import web

from sitecopy.config import option_values
from sitecopy.config.memory import value_as_typed
from sitecopy.config.options import SPECS
from sitecopy.store import memory
from sitecopy.ui import fields
from sitecopy.ui.home import KeptCopy
from sitecopy.ui.invocation import OFFERED, UPLOADED, Invocation
from sitecopy.ui.panel import PANEL

routes = web.RouteTableDef()


@routes.get("/copy/{name}/update")
async def show(request: web.Request) -> web.Response:
    panel = request.app[PANEL]
    view = await panel.view(request)
    needed = view.again("To update").asks
    return panel.page(
        request,
        "update",
        view=view,
        needed=needed,
        values=_remembered(view.copy),
        groups=fields.option_groups(but=[each.name for each in needed]),
        line=Invocation.of("update", view.copy.folder).shown,
    )


@routes.post("/copy/{name}/update")
async def send(request: web.Request) -> web.Response:
    panel, form = request.app[PANEL], await request.post()
    copy = panel.copy_in(request)
    given, known = fields.options_in(form, copy.notes / "files"), _remembered(copy)
    changes = {name: value for name, value in given.items() if value != known.get(name)}
    shown = (name for name in known if name in form and not fields.field_for(name).is_hidden)
    # A switch has no flag of its own for going back to its usual value.
    usual = [name for name, value in changes.items() if value == _usual(name)]
    dropped = [*(name for name in shown if name not in given), *usual]
    changes = {name: value for name, value in changes.items() if name not in usual}
    changes |= {"unset": ",".join(dropped)} if dropped else {}
    return panel.run(copy, Invocation.of("update", copy.folder).with_options(changes))


def _usual(name: str) -> str | None:
    return value_as_typed(SPECS[name].default) if SPECS[name].read is option_values.flag else None


def _remembered(copy: KeptCopy) -> dict[str, str]:
    known = memory.recall(copy.folder).for_run({}, {})
    values = {**known.settings, **known.arguments}
    return {
        name: "given" if name in UPLOADED else value_as_typed(value)
        for name, value in values.items()
        if name in OFFERED and name != "start"
    }
