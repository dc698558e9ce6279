"""The browser window in which a person mends a copy. It uses the network itself."""

from __future__ import annotations

import asyncio
import base64
import hashlib
import socket
import ssl
import time
from contextlib import suppress
from importlib import resources
from typing import Any, cast

from playwright.async_api import Browser, BrowserContext, Error, async_playwright

from sitecopy.config.access import Access
from sitecopy.config.options import Options
from sitecopy.errors import Exit, SitecopyError
from sitecopy.render import browser
from sitecopy.scope.resolver import AddressGuard
from sitecopy.sources.browsing.tap import Tap
from sitecopy.sources.browsing.traffic import Traffic
from sitecopy.web import urls
from sitecopy.web.access.overrides import overrides_of
from sitecopy.web.access.proxies import is_socks

_POLL_SECONDS = 0.1
_CLOSING_SECONDS = 5


async def browse(
    url: str,
    options: Options,
    access: Access,
    guard: AddressGuard,
    traffic: Traffic,
    stop: asyncio.Event,
) -> None:
    """Fills `traffic` until the last tab closes, the browser dies, or `stop` is set."""
    async with async_playwright() as playwright:
        try:
            running = await playwright.chromium.launch(**_launch_options(url, options, access))
        except Error as error:
            raise _launch_failure(error) from None
        try:
            tap = Tap(await running.new_browser_cdp_session(), traffic, guard, access.proxies)
            await tap.start()
            context = await _context(running, options, access, traffic)
            context.on("response", tap.check_server)
            await _watch(context, url, tap, traffic, stop)
            with suppress(Error, TimeoutError):
                cookies = await asyncio.wait_for(context.cookies(), _CLOSING_SECONDS)
                traffic.cookies.update(f"{one['name']}={one['value']}" for one in cookies)
        except Error as error:
            if not traffic.loaded:
                raise SitecopyError(f"{browser.crash(error)}; run the command again") from None
        finally:
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(running.close(), _CLOSING_SECONDS)


async def _watch(
    context: BrowserContext, url: str, tap: Tap, traffic: Traffic, stop: asyncio.Event
) -> None:
    page = await context.new_page()

    async def open_first() -> str:
        try:
            await page.goto(url, wait_until="commit", timeout=0)
        except Error as error:
            return browser.first_line(error).removeprefix("Page.goto: ").partition(" at ")[0]
        return ""

    opening = asyncio.ensure_future(open_first())
    try:
        while context.pages and not (stop.is_set() or tap.failure):
            await asyncio.sleep(_POLL_SECONDS)
            cause = opening.result() if opening.done() and not traffic.loaded else ""
            if cause.startswith("net::") and cause != "net::ERR_ABORTED":
                raise SitecopyError(
                    f"cannot open {url} ({cause.removeprefix('net::')}); "
                    "check the address and that the site is up, and try again",
                    Exit.CERTIFICATE if "CERT" in cause else Exit.NETWORK,
                )
    finally:
        opening.cancel()
    if tap.failure:
        raise tap.failure


async def _context(
    running: Browser, options: Options, access: Access, traffic: Traffic
) -> BrowserContext:
    origins = (access.storage_state or {}).get("origins", [])
    context = await running.new_context(
        no_viewport=True,
        ignore_https_errors=options.no_check_certificate,
        service_workers="block",  # what one answers from its cache would never load
        storage_state={"cookies": [], "origins": origins},
    )
    for one in access.cookies:
        cookie = {"name": one.name, "value": one.value, "domain": one.domain, "path": one.path}
        with suppress(Error):  # one that a browser would not have taken
            await context.add_cookies(
                [cast(Any, cookie | {"secure": one.secure, "httpOnly": one.http_only})]
            )

    def note_password(field: object, value: object) -> None:
        traffic.typed[str(field)] = str(value)
        traffic.first_typed = min(traffic.first_typed, time.time())

    await context.expose_function("sitecopyTyped", note_password)
    await context.add_init_script((resources.files(__package__) / "passwords.js").read_text())
    return context


def _launch_options(url: str, options: Options, access: Access) -> dict[str, Any]:
    overrides, parts = overrides_of(options.resolve), urls.split(url)
    rules = [f"MAP {host} {f'[{to}]' if ':' in to else to}" for host, to in overrides.items()]
    arguments = [f"--host-resolver-rules={', '.join(rules)}"] if rules else []
    launch: dict[str, Any] = {}
    if proxy := access.proxies.for_url(parts):
        launch["proxy"] = _proxy_settings(proxy, access)
    else:
        arguments.append("--no-proxy-server")
        if parts.scheme == "https" and (options.ca_certificate or options.ca_directory):
            arguments += _vouching(url, overrides.get(parts.host, parts.host), options)
    return launch | {
        "executable_path": browser.find_browser(options.browser),
        "headless": False,
        "args": arguments,
        "chromium_sandbox": browser.can_sandbox(),
        **dict.fromkeys(("handle_sigint", "handle_sigterm", "handle_sighup"), False),
    }


def _proxy_settings(proxy: str, access: Access) -> dict[str, str]:
    parts, login = urls.split(proxy), access.proxies.login_of(proxy)
    if is_socks(proxy) and (login or parts.scheme == "socks4a"):
        message = "the browser can use neither a SOCKS password nor socks4a"
        raise SitecopyError(f"{message}; give --proxy socks5h://... with no login", Exit.USAGE)
    server = {"server": f"{parts.scheme.removesuffix('h')}://{parts.authority}"}
    return server | ({"username": login.user, "password": login.password} if login else {})


def _vouching(url: str, address: str, options: Options) -> list[str]:
    """Chromium takes no file of authorities, so it is given the key that they vouch for."""
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    parts = urls.split(url)
    host = parts.host.strip("[]")
    port = parts.authority.removeprefix(parts.host).lstrip(":") or 443
    try:
        context = ssl.create_default_context(
            cafile=options.ca_certificate or None, capath=options.ca_directory or None
        )
        with (
            socket.create_connection((address.strip("[]"), int(port)), 10) as plain,
            context.wrap_socket(plain, server_hostname=host) as secure,
        ):
            certificate = x509.load_der_x509_certificate(secure.getpeercert(True) or b"")
    except OSError:
        return []  # the browser meets the same fault, and names it
    key = certificate.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    digest = base64.b64encode(hashlib.sha256(key).digest()).decode()
    return [f"--ignore-certificate-errors-spki-list={digest}"]


def _launch_failure(error: Error) -> SitecopyError:
    if "X server" in str(error) or "XServer" in str(error):
        return SitecopyError(
            "cannot open a window: there is no display here; run sitecopy patch on a desktop, "
            "or connect with ssh -X",
            Exit.USAGE,
        )
    return browser.launch_failure(error)
