"""sitecopy ui"""

from __future__ import annotations

import argparse
import asyncio
import secrets
import threading
import webbrowser
from pathlib import Path

from filelock import FileLock, Timeout

from sitecopy.cli.parser import Parser, path_for
from sitecopy.errors import Exit, SitecopyError
from sitecopy.replay.server import ADDRESS, listen
from sitecopy.ui.home import Home
from sitecopy.ui.server import serve
from sitecopy.util import atomic, templates
from sitecopy.util.text import printable

_OPENER = "Open sitecopy.html"


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "--home",
        type=path_for("--home"),
        default="~/Website copies",
        metavar="DIR",
        help="where the copies are kept; by default '%(default)s'",
    )
    parser.add_argument("--port", type=int, default=0, metavar="N", help="by default any free one")
    parser.add_argument("--no-open", action="store_true", help="only print the address")


def run(arguments: argparse.Namespace) -> int:
    if not 0 <= arguments.port <= 65535:
        raise SitecopyError(f"--port {arguments.port}: expected 0 to 65535", Exit.USAGE)
    home = Home(Path(arguments.home).resolve())
    opener, kept = home.root / _OPENER, home.own / "address"

    def announce(*lines: str) -> None:
        print(*map(printable, lines), sep="\n", flush=True)
        if not arguments.no_open:
            # By way of a file, since other users can see a browser's arguments.
            threading.Thread(target=webbrowser.open, args=[opener.as_uri()], daemon=True).start()

    try:
        lock = FileLock(home.own / "lock").acquire(timeout=0)
    except Timeout:
        print(f"sitecopy is running already, at {kept.read_text()}")
        if not arguments.no_open:
            webbrowser.open(opener.as_uri())
        return Exit.OK
    with lock, listen(arguments.port) as listener:
        token = secrets.token_hex(24)
        address = f"http://{ADDRESS}:{listener.getsockname()[1]}/{token}/"
        page = templates.render("ui/templates/opener.html", address=address)
        atomic.write(kept, address.encode(), 0o600)
        atomic.write(opener, page.encode(), 0o600)
        lines = (
            f"sitecopy is at {address}",
            f"Your copies are in {home.root}",
            "Keep that address to yourself. Ctrl-C closes the interface, and copying goes on.",
        )
        try:
            asyncio.run(serve(home, token, listener, lambda: announce(*lines)))
        finally:
            opener.unlink(missing_ok=True)
    return Exit.OK
