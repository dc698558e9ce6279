"""A display for `sitecopy patch`, and a hand that works its window.

Import the fixture `display`, start the command with `desk.environment`, and use `desk.window()`.
"""

import os
import shlex
import shutil
import subprocess
from contextlib import contextmanager, suppress

import pytest

from tests.commands import wait_until


@pytest.fixture(scope="session")
def display():
    """The value for DISPLAY."""
    assert shutil.which("Xvfb"), "the tests need Xvfb; scripts/test installs it"
    reading, writing = os.pipe()
    command = ["Xvfb", "-displayfd", str(writing), "-nolisten", "tcp"]
    with subprocess.Popen(command, pass_fds=[writing], stderr=subprocess.DEVNULL) as server:
        os.close(writing)
        with open(reading) as pipe:
            number = pipe.readline().strip()
        assert number, "Xvfb did not start"
        yield f":{number}"
        server.terminate()


class Desk:
    """Puts a `chromium` first on PATH that, when it has a window, also listens for a debugger."""

    def __init__(self, display, directory):
        directory.mkdir(parents=True, exist_ok=True)
        self._note = directory / "profile"
        real = shlex.quote(shutil.which("chromium"))
        program = directory / "chromium"
        program.write_text(
            f'#!/bin/sh\ncase "$*" in *--headless*) exec {real} "$@";; esac\n'
            'for word; do case "$word" in --user-data-dir=*)\n'
            f'  printf %s "${{word#*=}}" > {shlex.quote(str(self._note))};; esac; done\n'
            f'exec {real} --remote-debugging-port=0 "$@"\n'
        )
        program.chmod(0o755)
        self.environment = {"DISPLAY": display, "PATH": f"{directory}:{os.environ['PATH']}"}

    def _port(self):
        with suppress(OSError), open(f"{self._note.read_text()}/DevToolsActivePort") as file:
            return file.readline().strip()

    @contextmanager
    def window(self, chromium, *, closes=True):
        """The Page, once it has loaded. Every tab is closed at the end, unless not `closes`.

        `chromium` is any Browser of the test's Playwright, such as the fixture of that name.
        """
        wait_until(self._port, 60)
        browser = chromium.browser_type.connect_over_cdp(f"http://127.0.0.1:{self._port()}")
        self._note.unlink()
        context = browser.contexts[0]
        page = context.pages[0] if context.pages else context.wait_for_event("page")
        page.wait_for_url(lambda url: url.startswith("http"))
        try:
            yield page
        finally:
            for tab in context.pages if closes else ():
                with suppress(Exception):  # the browser goes with its last tab
                    tab.close()
            browser.close()
