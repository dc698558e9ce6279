"""sitecopy serve"""

from __future__ import annotations

import argparse
import asyncio
import socket

from sitecopy.cli.parser import Parser
from sitecopy.errors import Exit, SitecopyError
from sitecopy.replay import server
from sitecopy.replay.replay import Replay
from sitecopy.site.snapshot import Site
from sitecopy.store import history
from sitecopy.store.catalog import Store
from sitecopy.util.text import printable

_USUAL_PORT = 8080


def add_arguments(parser: Parser) -> None:
    parser.add_folder()
    parser.add_argument("--run", type=int, metavar="N", help="the run; by default the last")
    parser.add_argument(
        "--port", type=int, help=f"0 is any free port; by default {_USUAL_PORT}, if that is free"
    )


def run(arguments: argparse.Namespace) -> int:
    if not 0 <= (arguments.port or 0) <= 65535:
        raise SitecopyError(f"--port {arguments.port}: expected 0 to 65535", Exit.USAGE)
    with Store.open(arguments.folder) as store:
        store.check()  # now, or damage would show only as pages that fail
        site = Site(store, history.kept_run(store, arguments.run))
        replay = Replay(site)
        with _listen(arguments.port) as listener:
            base = f"http://{server.ADDRESS}:{listener.getsockname()[1]}"

            def announce() -> None:
                lines = [f"Serving run {site.run.id} at {base}/ until Ctrl-C"]
                if (start := replay.addresses(base).local(replay.start)) != f"{base}/":
                    lines.append(printable(f"Start page: {start}"))
                print("\n".join(lines), flush=True)

            asyncio.run(server.serve(replay, listener, announce))
    return Exit.OK


def _listen(port: int | None) -> socket.socket:
    if port is not None:
        return server.listen(port)
    try:
        return server.listen(_USUAL_PORT)
    except SitecopyError:
        return server.listen(0)
