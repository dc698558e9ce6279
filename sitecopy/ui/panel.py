"""What the screens share, and how they answer."""

from __future__ import annotations

import hashlib
import secrets
import shutil
import time
from dataclasses import dataclass
from datetime import date, datetime
from urllib.parse import quote, urlencode

from aiohttp import web

from sitecopy.errors import SitecopyError
from sitecopy.ui.activity import Activity, Phase, activity_of
from sitecopy.ui.buttons import Button, run_again
from sitecopy.ui.drafts import CopyDraft
from sitecopy.ui.home import Home, KeptCopy
from sitecopy.ui.invocation import Invocation
from sitecopy.ui.later import Later, until
from sitecopy.ui.schedule import Schedule, schedule_of
from sitecopy.ui.summary import Summaries, Summary, stamp_of
from sitecopy.ui.tasks import Task
from sitecopy.ui.viewers import Viewers
from sitecopy.util import templates

_ANSWERS_KEPT = 20
_MESSAGE_SECONDS = 12


@dataclass(frozen=True, slots=True)
class CopyView:
    """A copy as it is at this moment."""

    copy: KeptCopy
    href: str
    activity: Activity
    summary: Summary | None
    """While the copy is being written or read, that of before."""
    is_being_read: bool
    schedule: Schedule | None

    @property
    def title(self) -> str:
        return (self.summary and self.summary.title) or self.copy.name

    @property
    def is_changing(self) -> bool:
        return self.activity.is_busy or self.is_being_read

    def again(self, purpose: str, **changes: str) -> Button:
        return run_again(self.copy, self.summary.needs if self.summary else (), purpose, **changes)


class Panel:
    def __init__(self, home: Home, token: str) -> None:
        self.home = home
        self.base = f"/{token}"
        self.later = Later()
        self.summaries = Summaries(self.later)
        self.viewers = Viewers()
        self.drafts: dict[str, CopyDraft] = {}
        self._messages: dict[str, tuple[str, float]] = {}

    def copy_in(self, request: web.Request) -> KeptCopy:
        copy = self.home.find(request.match_info["name"])
        if copy is None:
            raise web.HTTPNotFound
        return copy

    def href(self, copy: KeptCopy) -> str:
        return f"{self.base}/copy/{quote(copy.name, safe='')}"

    def glance(self, copy: KeptCopy) -> CopyView:
        activity = activity_of(copy)
        is_readable = activity.phase in (Phase.AT_REST, Phase.CRASHED)
        current = self.summaries.current(copy) if is_readable else None
        summary, is_being_read = current or self.summaries.last(copy), is_readable and not current
        return CopyView(copy, self.href(copy), activity, summary, is_being_read, schedule_of(copy))

    async def view(self, request: web.Request) -> CopyView:
        copy = self.copy_in(request)
        await until(lambda: not self.glance(copy).is_being_read, 0.3)
        return self.glance(copy)

    def run(self, copy: KeptCopy, invocation: Invocation) -> web.Response:
        """Start a command that writes to the copy, and go to where it can be watched."""
        if activity_of(copy).is_busy:
            raise SitecopyError("This copy is being worked on. Wait until that ends, or stop it.")
        copy.task("run").start(invocation)
        return self.go(f"{self.href(copy)}/")

    async def ask(self, copy: KeptCopy, invocation: Invocation) -> Task:
        """Run a command that only reads, unless its answer is there already. It may go on."""
        key = hashlib.sha256(f"{stamp_of(copy)} {invocation.shown}".encode(errors="replace"))
        task = Task(copy.notes / "answers" / key.hexdigest()[:16])
        if not task.started or (task.code is None and not task.is_running):
            earlier = sorted(map(Task, copy.notes.glob("answers/*")), key=lambda one: one.started)
            for old in (old for old in earlier[:-_ANSWERS_KEPT] if not old.is_running):
                shutil.rmtree(old.directory, ignore_errors=True)
            task = task.start(invocation)
        return await task.after()

    def page(
        self, request: web.Request, name: str, status: int = 200, **values: object
    ) -> web.Response:
        said, since = self._messages.get(request.query.get("said", ""), ("", 0.0))
        said = said if time.monotonic() < since + _MESSAGE_SECONDS else ""
        shared = {"base": self.base, "said": said, "query": request.query, "when": _when}
        text = templates.render(f"ui/templates/{name}.html", **shared, **values)
        body = text.encode(errors="replace")
        return web.Response(status=status, body=body, content_type="text/html", charset="utf-8")

    def go(self, path: str, place: str = "", said: str = "", **query: str) -> web.Response:
        """The answer to a form. With it, Reload and Back never send that form again."""
        if said:
            query["said"] = secrets.token_hex(4)
            self._messages[query["said"]] = said, time.monotonic()
        target = path + (f"?{urlencode(query)}" if query else "") + (f"#{place}" if place else "")
        return web.Response(status=303, headers={"Location": target})


PANEL = web.AppKey("panel", Panel)


def _when(seconds: float) -> str:
    moment = datetime.fromtimestamp(seconds)
    near = {-1: "yesterday", 0: "today", 1: "tomorrow"}.get((moment.date() - date.today()).days)
    return f"{near or f'{moment.day} {moment:%b %Y}'} at {moment:%H:%M}"
