"""Runs `python -m MODULE` in a process forked from one that has done the imports already.

Importing is two thirds of a small crawl's time, and the tests make a thousand of them. The forked
process runs the command's own `__main__` and ends as any other does. Tests that set an environment,
feed input or use `start_crawl` start a fresh interpreter, so that way stays tested too.
"""

import gc
import json
import os
import pkgutil
import queue
import runpy
import select
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path

LIBRARIES = (
    *("scrapy.cmdline", "scrapy.core.engine", "scrapy.core.scraper", "jinja2", "turbohtml"),
    *("filelock", "platformdirs", "uvloop", "protego", "scrapy.spiderloader"),
    *("redis", "playwright.async_api", "scrapy_playwright.handler"),
)
_idle = queue.SimpleQueue()


class Forked:
    """As much of subprocess.Popen as the tests use. `command` is [python, "-m", module, ...]."""

    def __init__(self, command, cwd, stdout, stderr, timeout=600):
        try:
            self._server = _idle.get_nowait()
        except queue.Empty:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
            self._server = subprocess.Popen([sys.executable, __file__], **pipes)
        order = [command[2:], str(cwd), dict(os.environ), [str(stdout), str(stderr)], timeout]
        self._server.stdin.write(json.dumps(order).encode() + b"\n")
        self.pid, self.returncode = int(self._server.stdout.readline()), None

    def poll(self, patience=0):
        if self.returncode is None and select.select([self._server.stdout], [], [], patience)[0]:
            self.returncode = int(self._server.stdout.readline())
            _idle.put(self._server)
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired(self.pid, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def run_module(command, cwd, timeout):
    """As subprocess.run with captured text."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, "stdout"), Path(folder, "stderr")]
        code = Forked(command, cwd, *outputs, timeout).wait()
        stdout, stderr = (path.read_text() for path in outputs)
    if code == -signal.SIGALRM:
        raise subprocess.TimeoutExpired(command, timeout, stdout, stderr)
    return subprocess.CompletedProcess(command, code, stdout, stderr)


def _serve():
    """Ends with the test process, whose pipe it reads."""
    sys.path[0] = str(Path(__file__).resolve().parent.parent)
    ours = (
        module.name for module in pkgutil.walk_packages([sys.path[0] + "/sitecopy"], "sitecopy.")
    )
    for name in (*LIBRARIES, *ours):
        if name != "sitecopy.__main__":
            import_module(name)
    gc.freeze()
    for line in sys.stdin:
        if child := os.fork():
            print(child, flush=True)
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        else:
            _become(*json.loads(line))
            return


def _become(argv, cwd, environment, outputs, timeout):
    signal.alarm(timeout)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd)
    sys.path[:1] = [cwd, *environment.get("PYTHONPATH", "").split(os.pathsep)]
    sys.argv = argv
    runpy.run_module(argv[0], run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _serve()
