"""Runs the replay servers and the outside judges of an export."""

import http.client
import re
import socket
import subprocess
from contextlib import closing, contextmanager

from tests.commands import ROOT, SITECOPY, crawl, run, wait_until


def private_crawl(start, out, **options):
    """For fixtures wider than a test, which the clean environment of conftest.py does not reach."""
    return crawl(start, out, code=None, no_proxy=True, netrc=False, **options)


def replay_tool(name):
    path = ROOT / ".venv-replay" / "bin" / name
    assert path.exists(), f"the tests need {path}; scripts/replay-env installs it"
    return path


@contextmanager
def _running(command, **keywords):
    with subprocess.Popen(list(map(str, command)), text=True, **keywords) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def serving(folder, *flags):
    """`sitecopy serve`; gives its origin."""
    command = [*SITECOPY, "serve", folder, "--port", 0, *flags]
    with _running(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        line = process.stdout.readline()
        assert line, process.stderr.read()
        yield re.search(r"http://127\.0\.0\.1:\d+", line)[0]
        process.terminate()
        assert "Traceback" not in process.stderr.read()
        assert process.wait() == 0


@contextmanager
def pywb(directory, warcs, index):
    """pywb on these files and our own index; gives the prefix of its replay URLs."""
    collection = directory / "collections" / "c"
    for folder, files in (("archive", warcs), ("indexes", [index])):
        (collection / folder).mkdir(parents=True)
        for file in files:
            (collection / folder / file.name).hardlink_to(file)
    (directory / "config.yaml").write_text("framed_replay: false\n")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [replay_tool("wayback"), "-b", "127.0.0.1", "-p", port]
    with _running(command, cwd=directory, stderr=subprocess.DEVNULL) as process:

        def is_up():
            assert process.poll() is None, "pywb ended"
            with socket.socket() as client:
                return client.connect_ex(("127.0.0.1", port)) == 0

        wait_until(is_up)
        yield f"http://127.0.0.1:{port}/c/"


def wacz_validate(path):
    return run([replay_tool("wacz"), "validate", "-f", path]).stdout


def fetch(base, target, method="GET", **headers):
    """One request, with the target exactly as given. The response has its `body`."""
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    with closing(http.client.HTTPConnection(base.split("/")[2], timeout=60)) as connection:
        connection.request(method, target, headers=headers)
        response = connection.getresponse()
        response.body = response.read()
        return response


@contextmanager
def watched(browser, **options):
    """A page that notes its `requests` and script `errors`."""
    with closing(browser.new_context(**options)) as context:
        tab = context.new_page()
        tab.requests, tab.errors = [], []
        tab.on("request", lambda request: tab.requests.append(request.url))
        tab.on("pageerror", lambda error: tab.errors.append(str(error)))
        yield tab
