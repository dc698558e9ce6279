"""sitecopy login"""

from __future__ import annotations

import argparse
import json
import shlex

from sitecopy.cli.parser import Parser
from sitecopy.config.configure import checked_url
from sitecopy.config.options import SPECS
from sitecopy.errors import Exit, SitecopyError
from sitecopy.render import browser
from sitecopy.util import atomic
from sitecopy.util.paths import file_to_write
from sitecopy.util.text import plural, say


def add_arguments(parser: Parser) -> None:
    parser.add_argument("url", metavar="URL", help="the site, or its login page")
    parser.add_argument("--save", required=True, metavar="FILE", help="where the session goes")
    parser.add_argument("--browser", default="", metavar="PATH", help=SPECS["browser"].help)
    parser.add_argument(
        "--no-check-certificate", action="store_true", help=SPECS["no_check_certificate"].help
    )


def run(arguments: argparse.Namespace) -> int:
    url, path = checked_url(arguments.url), file_to_write(arguments.save, "--save")
    browser.require_playwright("sitecopy login")
    from sitecopy.render.login_window import session_after_login

    state = session_after_login(
        url, arguments.browser, checks_certificates=not arguments.no_check_certificate
    )
    cookies, origins = state["cookies"], state["origins"]
    if not (cookies or origins):
        message = f"the browser has no cookie and no storage, so {path} was not written"
        raise SitecopyError(f"{message}; was the login finished?", Exit.AUTH)
    atomic.write(path, json.dumps(state, indent=1).encode(), 0o600)
    held = f"{plural(len(cookies), 'cookie')} and the storage of {plural(len(origins), 'site')}"
    say(f"Saved {held} to {path}. Keep it as secret as a password.")
    say(f"Use it with: sitecopy copy URL --storage-state {shlex.quote(str(path))}")
    return Exit.OK
