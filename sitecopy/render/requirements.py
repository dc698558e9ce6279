"""What rendering needs, checked before the crawl sends anything. Light to import."""

from __future__ import annotations

import sys

from sitecopy.config.options import Options
from sitecopy.errors import Exit, SitecopyError
from sitecopy.render import browser
from sitecopy.render.setup import Setup

# There the event loop that Scrapy needs cannot start Playwright's driver.
_NOT_ON_WINDOWS = "rendering does not work on Windows; use WSL"


def check(options: Options, *, is_demanded: bool) -> None:
    """A browser that is only the default may be lacking. A bad option is an error either way."""
    if is_demanded:
        require_library(options)
        browser.find_browser(options.browser)
    Setup.of(options)


def require_library(options: Options) -> None:
    if sys.platform == "win32":
        raise SitecopyError(_NOT_ON_WINDOWS, Exit.USAGE)
    browser.require_playwright(f"render={options.render}")


def to_install(options: Options) -> str:
    """What the user has to do before this machine can render; empty if nothing."""
    if sys.platform == "win32":
        return "On Windows, rendering works only under WSL."
    steps = []
    if not browser.has_playwright():
        steps.append("`pip install scrapy-playwright`")
    if not (options.browser or browser.is_installed()):
        steps.append("`playwright install chromium`")
    return f"To install a browser, first run {' and then '.join(steps)}." if steps else ""
