"""Which secrets an origin gets. One that the user did not name gets none."""

from __future__ import annotations

import base64
from typing import NamedTuple

from sitecopy import urls, userfiles
from sitecopy.access import netrc
from sitecopy.configure import Config, checked_url


class Login(NamedTuple):
    user: str
    password: str

    @property
    def basic(self) -> str:
        return "Basic " + base64.b64encode(f"{self.user}:{self.password}".encode()).decode()


class Credentials:
    PUBLIC_HEADERS = frozenset(
        ("accept", "accept-language", "accept-encoding", "user-agent", "cache-control")
    )
    """These say nothing private, so every host gets them."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._options = options = config.options
        self.login_url = options.login_url and checked_url(options.login_url, "login_url: ")
        self.post_data = options.post_data.encode()
        if options.post_file:
            self.post_data = userfiles.read_bytes(options.post_file, "post_file")
        self._origins = {urls.split(url).origin for url in (*options.start, self.login_url) if url}
        self._netrc = netrc.read() if options.netrc else {}
        given = [
            (name, value.strip()) for name, _, value in (h.partition(":") for h in options.header)
        ]
        self._headers = given
        self._public_headers = [pair for pair in given if pair[0].lower() in self.PUBLIC_HEADERS]
        self.in_use = bool(
            options.user
            or options.load_cookies
            or options.storage_state
            or options.certificate
            or self.post_data
            or config.logins
            or given != self._public_headers
            or any(urls.split(url).host in self._netrc for url in options.start)
        )

    def trusts(self, url: urls.Parts) -> bool:
        return self._named_origin(url) is not None

    def headers(self, url: urls.Parts) -> list[tuple[str, str]]:
        return self._headers if self._headers and self.trusts(url) else self._public_headers

    def login(self, url: urls.Parts) -> Login | None:
        origin = self._named_origin(url)
        if origin and origin in self._config.logins:
            return Login(*self._config.logins[origin])
        if origin and self._options.user:
            return Login(self._options.user, self._options.password)
        entry = self._netrc.get(url.host) or (self._netrc.get(netrc.DEFAULT) if origin else None)
        return Login(*entry) if entry else None

    def _named_origin(self, url: urls.Parts) -> str | None:
        if url.origin in self._origins:
            return url.origin
        # A move from http to https on the standard ports only makes the secret safer.
        plain = f"http://{url.host}"
        return (
            plain if url.scheme == "https" and url.port == 443 and plain in self._origins else None
        )
