"""Finding a browser, and starting it so that it cannot reach the network."""

from __future__ import annotations

import os
import shutil
from functools import cache
from importlib import resources, util
from pathlib import Path
from typing import Any

from sitecopy.errors import Exit, SitecopyError
from sitecopy.util.paths import user_path

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_PLACES = (
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)
# Requests are answered before they reach the browser's network code. These flags stop whatever
# gets that far all the same: preconnects, WebSockets, WebRTC and the browser's own services.
_NO_NETWORK = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
)
# Chromium builds its address bar's pop-ups and a spare renderer for each window, even headless,
# which costs twice as much as a page does. Only the last --disable-features counts, so the list
# must also have those of Playwright's own that bear on how a page loads.
_DISABLED_FEATURES = (
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "HttpsUpgrades", "PaintHolding"),
    *("HttpsFirstBalancedModeAutoEnable", "AvoidCorsURLLoaderRestartOnRedirect", "MediaRouter"),
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "Translate"),
    *("ThirdPartyStoragePartitioning", "OptimizationHints", "SpareRendererForSitePerProcess"),
    *("RenderDocument", "LensOverlay", "AimEnabled", "PreconnectToSearch"),
)
INSTALL_BROWSER = (
    "install Chromium or Chrome, or run `playwright install chromium`, "
    "or give the browser's path in the option `browser`"
)


def has_playwright() -> bool:
    return all(map(util.find_spec, ("scrapy_playwright", "playwright")))


def require_playwright(purpose: str) -> None:
    if not has_playwright():
        message = f"{purpose} needs the extra sitecopy[render]: pip install scrapy-playwright"
        raise SitecopyError(message, Exit.USAGE)


def find_browser(given: str) -> str | None:
    """The program to start, or None to leave that to Playwright."""
    if not given:
        return next(filter(None, map(shutil.which, (*_NAMES, *_PLACES))), None)
    if found := shutil.which(user_path(given, "browser")):
        return found
    raise SitecopyError(f"browser: {given} is not a program; {INSTALL_BROWSER}", Exit.USAGE)


def is_installed() -> bool:
    """Whether there is a browser on PATH, or one that `playwright install` has fetched."""
    return bool(find_browser("") or any(_playwrights_folder().glob("chromium*-*")))


def _playwrights_folder() -> Path:
    named = os.environ.get("PLAYWRIGHT_BROWSERS_PATH", "")
    if named == "0" and (spec := util.find_spec("playwright")) and spec.origin:
        return Path(spec.origin).parent / "driver" / "package" / ".local-browsers"
    from platformdirs import user_cache_path

    return Path(named) if named else user_cache_path("ms-playwright")


def can_sandbox() -> bool:
    """Chromium refuses to start its sandbox as root."""
    return not (hasattr(os, "geteuid") and os.geteuid() == 0)


def launch_options(given: str) -> dict[str, Any]:
    return {
        "executable_path": find_browser(given),
        "args": [*_NO_NETWORK, "--disable-features=" + ",".join(_DISABLED_FEATURES)],
        "chromium_sandbox": can_sandbox(),
        # The crawl decides when to stop, and closes the browser itself.
        "handle_sigint": False,
        "handle_sigterm": False,
    }


def context_options(viewport: tuple[int, int]) -> dict[str, Any]:
    width, height = viewport
    return {
        "viewport": {"width": width, "height": height},
        "service_workers": "block",
        "accept_downloads": False,
    }


def disk_options(viewport: tuple[int, int]) -> dict[str, Any]:
    """A saved page's policy would hide from us what the page still wants of the web."""
    return context_options(viewport) | {"bypass_csp": True}


def launch_failure(error: Exception) -> SitecopyError:
    text = str(error)
    if "sandbox" in text.lower() and "--no-sandbox" in text and "usable" in text:
        cause = "the system does not allow its sandbox (user namespaces)"
        return SitecopyError(f"cannot start the browser: {cause}", Exit.USAGE)
    return SitecopyError(
        f"cannot start the browser ({first_line(error)}); {INSTALL_BROWSER}", Exit.USAGE
    )


def crash(error: Exception) -> SitecopyError:
    return SitecopyError(f"the browser stopped: {first_line(error)}")


def first_line(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0]


@cache
def script(name: str) -> str:
    """One of the scripts that run inside pages."""
    path = resources.files(__package__) / "scripts" / f"{name}.js"
    return path.read_text("utf-8").rstrip().removesuffix(";")
