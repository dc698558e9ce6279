"""A real redis-server and real Scrapyd nodes, on loopback."""

import json
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.commands import wait_until


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class RedisServer:
    """It writes to disk only when told to, so a test decides how much a restart loses."""

    def __init__(self, folder, password=""):
        self.folder, self.port, self.password = folder, free_port(), password
        self.url = f"redis://{password and f':{password}@'}127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, retry=Retry(NoBackoff(), 0))
        self.start()

    def start(self):
        program = shutil.which("redis-server")
        assert program, "the tests need redis-server on PATH; scripts/test installs it"
        settings = {"port": self.port, "bind": "127.0.0.1", "dir": self.folder, "save": ""}
        settings["requirepass"] = self.password
        words = [word for name, value in settings.items() for word in (f"--{name}", str(value))]
        self.process = subprocess.Popen([program, *words], stdout=subprocess.DEVNULL)
        wait_until(self._answers)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _answers(self):
        assert self.process.poll() is None, "redis-server did not start"
        with suppress(redis.ConnectionError):
            return self.client.ping()
        return False


class Node:
    def __init__(self, folder, environment):
        self.folder, self.url = folder, f"http://127.0.0.1:{(port := free_port())}/"
        settings = f"http_port = {port}\nbind_address = 127.0.0.1\npoll_interval = 0.1\n"
        (folder / "scrapyd.conf").write_text(f"[scrapyd]\n{settings}max_proc = 4\n")
        with (folder / "scrapyd.log").open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "scrapyd"],
                cwd=folder,
                env=environment,
                stdout=log,
                stderr=log,
            )

    def is_up(self):
        assert self.process.poll() is None, (self.folder / "scrapyd.log").read_text()
        with suppress(OSError):
            return self.call("daemonstatus")
        return False

    def call(self, name, query="", **form):
        data = urlencode(form | {"project": "sitecopy"}, doseq=True).encode() if form else None
        with build_opener(ProxyHandler({})).open(f"{self.url}{name}.json{query}", data, 120) as got:
            answer = json.load(got)
        assert answer["status"] == "ok", answer
        return answer

    def schedule(self, **arguments):
        return self.call("schedule", spider="sitecopy", **arguments)["jobid"]

    def status(self, job, root=None):
        return json.loads(((root or self.folder / "mirror") / ".jobs" / f"{job}.json").read_text())

    def log(self, job):
        return (self.folder / "logs" / "sitecopy" / "sitecopy" / f"{job}.log").read_text()

    def finish(self, job, root=None):
        """Waits until Scrapyd calls the job finished, and gives the status that the job left."""
        wait_until(lambda: self.call("status", f"?job={job}")["currstate"] == "finished")
        assert "Traceback" not in self.log(job), self.log(job)
        return self.status(job, root)

    def stop(self):
        for job in self.call("listjobs")["running"]:
            self.call("cancel", job=job["id"], signal="KILL")
        self.process.terminate()
        self.process.wait()
