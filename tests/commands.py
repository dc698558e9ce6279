"""Runs the real commands, and reads what they leave."""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

from sitecopy.folder.offline.privacy import POLICY
from tests import launcher

ROOT = Path(__file__).resolve().parent.parent
SITECOPY = [sys.executable, "-m", "sitecopy"]
SCRAPY = [sys.executable, "-m", "scrapy"]


def _without_browser(command):
    """A browser costs seconds, so a new copy has render=off unless the test names that option."""
    flags = {"copy": ["--render=off"], "crawl": ["-a", "render=off"]}
    is_ours = command[:4] == [*SITECOPY, "copy"] or command[:5] == [*SCRAPY, "crawl", "sitecopy"]
    is_named = any(re.match(r"(--|SITECOPY_)?render\b", word, re.IGNORECASE) for word in command)
    is_new = not any(os.path.isdir(f"{word.split('=')[-1]}/.sitecopy") for word in command)
    return [*command, *flags[command[3]]] if is_ours and is_new and not is_named else command


def run(command, *, code=0, raises=False, by_default=False, **keywords):
    """Checks the exit code, unless `code` is None, and that only `raises` gives a traceback.

    `by_default`, or a project's own settings, leave `render` to sitecopy.
    """
    command = list(map(str, command))
    given = {name: value for name, value in keywords.items() if value is not None}
    if not (by_default or "SCRAPY_SETTINGS_MODULE" in given.get("env", os.environ)):
        command = _without_browser(command)
    keywords = {"cwd": ROOT, "timeout": 180} | given
    if command[:3] in (SITECOPY, SCRAPY) and given.keys() <= {"cwd", "timeout"}:
        done = launcher.run_module(command, **keywords)
    else:
        done = subprocess.run(command, capture_output=True, **{"text": True} | keywords)
    done.output = f"{done.stdout}{done.stderr}"
    assert ("Traceback" in done.output) == raises, done.output[-6000:]
    assert code is None or done.returncode == code, f"exit {done.returncode}\n{done.output[-4000:]}"
    return done


def sitecopy(*arguments, **keywords):
    return run([*SITECOPY, *arguments], **keywords)


def crawl_command(start, out, **options):
    arguments = {"start": start, "out": out} | options
    pairs = [part for name, value in arguments.items() for part in ("-a", f"{name}={value}")]
    return [*SCRAPY, "crawl", "sitecopy", *pairs]


def crawl(start, out, *, code=0, env=None, **options):
    """`scrapy crawl sitecopy`, with each option as an -a argument."""
    return run(crawl_command(start, out, **options), code=code, env=env)


def start_crawl(start, out, **options):
    """The same in the background; use it as a context manager."""
    command = _without_browser(crawl_command(start, out, **{"verbose": False} | options))
    return subprocess.Popen(
        command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)


def rows(out, *flags):
    """`sitecopy list --json`, by URL."""
    return {row["url"]: row for row in json.loads(sitecopy("list", out, "--json", *flags).stdout)}


def why(out, url):
    return json.loads(sitecopy("why", out, url, "--json", code=None).stdout)


def tree(folder):
    """Every file's bytes by its relative path, without the store."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    found = {path.relative_to(folder).as_posix(): path for path in files}
    return {
        name: path.read_bytes() for name, path in found.items() if not name.startswith(".sitecopy/")
    }


def as_sent(page):
    """A saved page without the policy that each is given."""
    return page.replace(POLICY.encode() if isinstance(page, bytes) else POLICY, page[:0])


def site_files(folder):
    """As `tree`, without the files that sitecopy adds for the pages' sake."""
    return {name: data for name, data in tree(folder).items() if not name.startswith("_sitecopy/")}


def status(out):
    return json.loads((Path(out) / ".sitecopy" / "status.json").read_text())


def gaps(out):
    """The last run's gaps, by kind."""
    return {gap["kind"]: gap for gap in status(out)["gaps"]}


def follow_step(out, kind, said, purpose="", code=None, **placeholders):
    """Runs the line that a run `said` for a kind of gap: the last, or the one with that purpose."""
    steps = [step for step in gaps(out)[kind]["steps"] if step["purpose"].startswith(purpose)]
    line = steps[-1]["command"]
    assert line in map(str.strip, said.splitlines())
    program, *words = (str(placeholders.get(word, word)) for word in shlex.split(line))
    run([*{"sitecopy": SITECOPY, "scrapy": SCRAPY}[program], *words], code=code)
    return line


def headline(out):
    """The report's verdict."""
    report = (Path(out) / ".sitecopy" / "report.html").read_text()
    return re.search(r'id="verdict".*?<h2>(.*?)</h2>', report, re.DOTALL)[1]
