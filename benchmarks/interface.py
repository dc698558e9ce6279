"""Times each screen of `sitecopy ui` with many copies, and with one very large copy.

python benchmarks/interface.py [--copies N] [--urls N]

The large copy is a small one whose rows in the catalog are multiplied, with one URL in 50 failed.
"""

from __future__ import annotations

import argparse
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import urlopen

SITECOPY = [sys.executable, "-m", "sitecopy"]
SCREENS = ("", "?why=/page/77", "gaps/server-error", "review", "history", "changes/2", "update")
PATIENCE = 120


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def small_copy(site: Path, out: Path) -> None:
    site.mkdir()
    (site / "index.html").write_text("<title>Harbour</title><a href=a.html>Tides</a>")
    (site / "a.html").write_text("<title>Tides</title>High water is at six.")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        start = f"http://127.0.0.1:{server.server_address[1]}/"
        for _ in range(2):
            subprocess.run(
                [*SITECOPY, "copy", start, "--out", out, "-q", "--render=off"], check=True
            )
        server.shutdown()
    (out / ".sitecopy" / "picture.jpg").touch()  # or the list would start a browser for each


def enlarge(out: Path, count: int) -> None:
    with closing(sqlite3.connect(out / ".sitecopy" / "catalog.sqlite")) as db:
        url, capture, address = db.execute(
            "SELECT u.id, c.id, u.url FROM urls u JOIN captures c ON c.url = u.id "
            "WHERE u.url LIKE '%/a.html'"
        ).fetchone()
        db.execute("CREATE TEMP TABLE more (n INTEGER PRIMARY KEY)")
        db.executemany("INSERT INTO more VALUES (?)", ((n,) for n in range(100, count + 100)))
        page = f"'{address.removesuffix('a.html')}page/' || n"
        tables = {
            "urls": (f"id = {url}", {"id": "n", "url": page}),
            "captures": (f"id = {capture}", {"id": "n", "url": "n", "likeness": "n"}),
            "documents": (f"capture = {capture}", {"capture": "n"}),
            "versions": (f"url = {url}", {"url": "n", "capture": "n"}),
            "visits": (f"url = {url}", {"url": "n"}),
            "files": (f"url = {url}", {"url": "n", "path": "'page/' || n"}),
            "names": (
                f"url = {url}",
                {"url": "n", "key": "CAST(n AS BLOB)", "path": "'page/' || n"},
            ),
        }
        for table, (which, changed) in tables.items():
            columns = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
            values = ", ".join(changed.get(column, column) for column in columns)
            db.execute(f"INSERT INTO {table} SELECT {values} FROM more, {table} WHERE {which}")
        db.execute(
            "UPDATE visits SET outcome = 'failed', status = 500, exit_code = 8, "
            "gap = 'server-error', detail = '500' WHERE url >= 100 AND url % 50 = 0"
        )
        db.commit()


def measure(address: str) -> str:
    """The slowest answer, and how long the screen said that it was waiting."""
    began, slowest = time.monotonic(), 0.0
    while time.monotonic() < began + PATIENCE:
        asked = time.monotonic()
        with urlopen(address) as answer:
            is_waiting = b" data-live>" in answer.read()
        slowest = max(slowest, time.monotonic() - asked)
        if not is_waiting:
            break
        time.sleep(0.7)
    return f"answers in {slowest:.2f} s, whole after {time.monotonic() - began:.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=200)
    parser.add_argument("--urls", type=int, default=200_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        home = Path(directory, "home")
        small_copy(Path(directory, "site"), home / "large")
        for number in range(arguments.copies - 1):
            shutil.copytree(home / "large", home / f"copy-{number}")
        enlarge(home / "large", arguments.urls)
        command = [*SITECOPY, "ui", "--home", home, "--no-open"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as interface:
            try:
                assert interface.stdout
                base = interface.stdout.readline().split()[-1]
                for path in (*(f"copy/large/{screen}" for screen in SCREENS), "", "new"):
                    print(f"/{path:32} first {measure(base + path)}; again {measure(base + path)}")
            finally:
                interface.terminate()


if __name__ == "__main__":
    main()
