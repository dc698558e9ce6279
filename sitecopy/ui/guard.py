"""Lets in only the browser that was given the interface's address.

The token is the first segment of each path, and there is no cookie. A browser sends a cookie to
every port, and with requests that a saved page makes. It tells nobody an address.
"""

from __future__ import annotations

import secrets

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from sitecopy.replay.server import ADDRESS
from sitecopy.util import templates

PUBLIC = "/static/"

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def guard(token: str, port: int) -> Middleware:
    hosts = {f"{name}:{port}".removesuffix(":80") for name in (ADDRESS, "localhost")}

    def is_allowed(request: web.Request) -> bool:
        host, headers = request.headers.get("Host", "").lower(), request.headers
        if host not in hosts or headers.get("Origin", f"http://{host}") != f"http://{host}":
            return False
        if request.method not in ("GET", "HEAD"):
            if headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
                return False
        elif request.path.startswith(PUBLIC):
            return True
        given = request.path[1:].partition("/")[0]
        return secrets.compare_digest(given.encode(errors="replace"), token.encode())

    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        if is_allowed(request):
            return await handler(request)
        page = templates.render("ui/templates/locked.html")
        return web.Response(status=403, text=page, content_type="text/html")

    return middleware


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
