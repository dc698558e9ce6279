"""Runs `python -m MODULE` in a process forked from one that has done the imports already.

Importing is two thirds of a small crawl's time, and the tests make a thousand of them. The forked
process runs the command's own `__main__` and ends as any other does. Tests that set an environment,
feed input or send signals start a fresh interpreter, so that way stays tested too.
"""

import gc
import json
import os
import pkgutil
import queue
import runpy
import signal
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

LIBRARIES = (
    *("scrapy.cmdline", "scrapy.core.engine", "scrapy.core.scraper", "jinja2", "turbohtml"),
    *("filelock", "platformdirs", "uvloop", "protego", "scrapy.spiderloader"),
)
_idle = queue.SimpleQueue()


def run_module(command, cwd, timeout):
    """As subprocess.run with captured text. `command` is [python, "-m", module, ...]."""
    try:
        server = _idle.get_nowait()
    except queue.Empty:
        server = subprocess.Popen(
            [sys.executable, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, "stdout"), Path(folder, "stderr")]
        order = [command[2:], str(cwd), dict(os.environ), list(map(str, outputs)), timeout]
        print(json.dumps(order), file=server.stdin, flush=True)
        code = int(server.stdout.readline())
        _idle.put(server)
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
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        else:
            _become(*json.loads(line))
            return


def _become(argv, cwd, environment, outputs, timeout):
    signal.alarm(timeout)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd)
    sys.path[:1] = [cwd, *environment.get("PYTHONPATH", "").split(os.pathsep)]
    sys.argv = argv
    runpy.run_module(argv[0], run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _serve()
