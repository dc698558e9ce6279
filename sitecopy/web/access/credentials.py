"""Which secrets an origin gets. One that the user did not name gets none."""

from __future__ import annotations

import base64
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from sitecopy.web import urls


class Login(NamedTuple):
    user: str
    password: str

    @classmethod
    def in_url(cls, url: str) -> Login | None:
        user, _, password = urls.split(url).userinfo.partition(":")
        return cls(unquote(user), unquote(password)) if user or password else None

    @property
    def basic(self) -> str:
        return "Basic " + base64.b64encode(f"{self.user}:{self.password}".encode()).decode()


class Credentials:
    PUBLIC_HEADERS = frozenset(
        (
            *("accept", "accept-language", "accept-encoding", "user-agent"),
            *("cache-control", "pragma", "connection"),
        )
    )
    """These say nothing private, so every host gets them."""

    def __init__(
        self,
        *,
        user: Login | None,
        by_origin: Mapping[str, Login],
        by_host: Mapping[str, Login],
        default: Login | None,
        headers: Sequence[tuple[str, str]],
        login_url: str,
        post_data: bytes,
        has_session: bool,
        password: str = "",
    ) -> None:
        """`by_host` and `default` are netrc's. `has_session`: by cookies or a certificate."""
        self._user = user
        self._password = password
        self._by_origin = dict(by_origin)
        self._by_host = by_host
        self._default = default
        self._headers = list(headers)
        self._public_headers = [pair for pair in headers if pair[0].lower() in self.PUBLIC_HEADERS]
        self.login_url = login_url
        self.post_data = post_data
        self._origins = {urls.split(login_url).origin} if login_url else set()
        self.has_secret_headers = self._headers != self._public_headers
        self.in_use = bool(self.has_login or post_data or has_session or self.has_secret_headers)

    @property
    def has_login(self) -> bool:
        """Whether a user and password were given for this crawl, as netrc's are not."""
        return bool(self._user or self._by_origin)

    @property
    def form_login(self) -> Login | None:
        """The user and password to type into the form at `login_url`, unless it has `post_data`."""
        return self._user if self.login_url and not self.post_data else None

    @property
    def secret_headers(self) -> list[str]:
        """The names of the headers in which secrets are sent."""
        given = (name for name, _ in self._headers if name.lower() not in self.PUBLIC_HEADERS)
        return ["Authorization", "Cookie", *given]

    def trust(self, start_url: str) -> None:
        parts = urls.split(start_url)
        self._origins.add(parts.origin)
        self.in_use |= parts.host in self._by_host

    def has_netrc_login(self, url: str) -> bool:
        return bool(self._default) or urls.split(url).host in self._by_host

    def take_login(self, start_url: str) -> None:
        """Keep the user and password that the URL may have, for its origin."""
        if login := Login.in_url(start_url):
            self._by_origin[urls.split(start_url).origin] = login
            self.in_use = True

    def trusts(self, url: urls.Parts) -> bool:
        return self._named_origin(url) is not None

    def headers(self, url: urls.Parts) -> list[tuple[str, str]]:
        return self._headers if self._headers and self.trusts(url) else self._public_headers

    def login(self, url: urls.Parts) -> Login | None:
        origin = self._named_origin(url)
        if origin is None:
            return self._by_host.get(url.host)
        given = self._by_origin.get(origin) or self._user
        listed = self._by_host.get(url.host) or self._default
        # netrc supplies the half that was not given.
        if listed and given and not given.password and given.user == listed.user:
            return listed
        if listed and not (given or listed.password):
            return Login(listed.user, self._password)
        return given or listed

    def _named_origin(self, url: urls.Parts) -> str | None:
        if url.origin in self._origins:
            return url.origin
        # A move from http to https on the standard ports only makes the secret safer.
        plain = f"http://{url.host}"
        return (
            plain if url.scheme == "https" and url.port == 443 and plain in self._origins else None
        )
