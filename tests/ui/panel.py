"""Starts the real interface, and uses it as a person or as a program would."""

import http.client
import re
import signal
from contextlib import contextmanager
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit

from tests.commands import ROOT, SITECOPY, wait_until
from tests.launcher import Forked

PHONE = {"width": 360, "height": 720}
AXE = ROOT / "node_modules/axe-core/axe.min.js"
ADDRESS = re.compile(r"http://127\.0\.0\.1:\d+/\w+/")


class Interface:
    def __init__(self, home):
        self.home, self._log = home, home.with_suffix(".log")
        self._log.write_text("")
        command = [*SITECOPY, "ui", "--home", str(home), "--no-open"]
        self.process = Forked(command, ROOT, self._log, self._log)
        wait_until(lambda: self.process.poll() is not None or "Ctrl-C" in self._log.read_text())
        self.url = ADDRESS.search(self._log.read_text())[0]
        self.host, self.base = urlsplit(self.url)[1:3]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGINT)
        assert self.process.wait(30) == 0
        assert "Traceback" not in self._log.read_text(), self._log.read_text()[-4000:]

    def send(self, path, form=None, **headers):
        """A path with no slash before it is under the token."""
        connection = http.client.HTTPConnection(self.host, timeout=60)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        if form is not None:
            headers["Content-Type"] = "application/x-www-form-urlencoded"
        target = path if path.startswith("/") else self.base + path
        connection.request(
            "GET" if form is None else "POST", target, urlencode(form or {}), headers
        )
        answer = connection.getresponse()
        text = answer.read().decode(errors="replace")
        connection.close()
        return SimpleNamespace(status=answer.status, headers=answer.headers, text=text)

    def submit(self, path, form):
        """The page that the form leads to."""
        answer = self.send(path, form)
        return (
            self.send(answer.headers["Location"].partition("#")[0])
            if answer.status == 303
            else answer
        )

    def until(self, path, words):
        wait_until(lambda: words in self.send(path).text, 90)
        return self.send(path).text


@contextmanager
def visiting(chromium, interface, **options):
    """A tab that must meet no script error, and ask for nothing beyond this machine's servers."""
    problems = []
    with chromium.new_context(**options) as context:
        context.set_default_timeout(90_000)
        context.on("request", lambda asked: is_local(asked.url) or problems.append(asked.url))
        tab = context.new_page()
        tab.on("pageerror", lambda error: problems.append(str(error)))
        tab.on(
            "console", lambda said: "Security Policy" in said.text and problems.append(said.text)
        )
        tab.goto(interface.url)
        yield tab
    assert problems == []


def is_local(url):
    return url.startswith(("http://127.0.0.1:", "data:", "blob:"))


def press(tab, name, role="button"):
    tab.get_by_role(role, name=name).first.click()


def sees(tab, text):
    tab.get_by_text(text).filter(visible=True).first.wait_for()


def check_access(tab):
    """At a phone's width and in the dark, nothing sticks out and axe-core finds nothing serious."""
    size = tab.viewport_size
    tab.evaluate(AXE.read_text() + "; 0")
    for scheme, viewport in (("dark", PHONE), ("light", size)):
        tab.emulate_media(color_scheme=scheme)
        tab.set_viewport_size(viewport)
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), tab.title()
        found = tab.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
        serious = [one for one in found if one["impact"] in ("serious", "critical")]
        assert [(one["id"], one["nodes"][0]["html"]) for one in serious] == [], tab.title()
