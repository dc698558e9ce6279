"""From the options and the user's files to the credentials, proxies and TLS of a crawl."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product
from typing import Any

from sitecopy.config import cookie_files, netrc, userfiles
from sitecopy.config.configure import Config
from sitecopy.config.options import Options
from sitecopy.config.storage_state import load_storage_state
from sitecopy.errors import Exit, SitecopyError
from sitecopy.web import urls
from sitecopy.web.access.cookies import Cookies
from sitecopy.web.access.credentials import Credentials, Login
from sitecopy.web.access.overrides import overrides_of
from sitecopy.web.access.proxies import Proxies, hides_names, is_socks
from sitecopy.web.access.tls import Tls
from sitecopy.web.access.tls_demands import Demands


@dataclass(frozen=True, slots=True)
class Access:
    credentials: Credentials
    cookies: Cookies
    proxies: Proxies
    tls: Tls
    storage_state: dict[str, Any] | None
    """For the browser. Its cookies are in the jar too."""


def read(config: Config) -> Access:
    options = config.options
    cookies = _cookies(options)
    state = load_storage_state(options.storage_state, cookies)
    return Access(_credentials(config), cookies, _proxies(options), _tls(options), state)


def _credentials(config: Config) -> Credentials:
    options = config.options
    form = options.post_data.encode(errors="surrogateescape")  # the bytes as typed
    if options.post_file and options.login_url:
        # An editor's byte order mark and blank ends are no part of a name or a password.
        form = userfiles.read_text(options.post_file, "post_file").strip().encode()
        if not (form or options.user):
            message = f"post_file: {options.post_file} is empty; it must hold the form's fields"
            raise SitecopyError(f"{message}, as in name=ann&password=...", Exit.USAGE)
    elif options.post_file:
        form = userfiles.read_bytes(options.post_file, "post_file")
    headers = (line.partition(":") for line in options.header)
    machines = netrc.read() if options.netrc else {}
    default = machines.pop(netrc.DEFAULT, None)
    return Credentials(
        user=Login(options.user, options.password) if options.user else None,
        password=options.password,
        by_origin={origin: Login(*login) for origin, login in config.logins.items()},
        by_host={host: Login(*login) for host, login in machines.items()},
        default=Login(*default) if default else None,
        headers=[(name, value.strip()) for name, _, value in headers],
        login_url=options.login_url,
        post_data=form,
        has_session=bool(options.load_cookies or options.storage_state or options.certificate),
    )


def _cookies(options: Options) -> Cookies:
    cookies = Cookies()
    if options.load_cookies:
        cookie_files.load(cookies, options.load_cookies)
    return cookies


def _proxies(options: Options) -> Proxies:
    login = Login(options.proxy_user, options.proxy_password) if options.proxy_user else None
    proxies = Proxies(options.proxy, login, is_off=options.no_proxy)
    for host, scheme in product(overrides_of(options.resolve), ("http", "https")):
        proxy = proxies.for_url(urls.split(f"{scheme}://{host}/"))
        if proxy and (hides_names(proxy) or not is_socks(proxy)):
            raise SitecopyError(
                f"resolve cannot place {host}, since the proxy looks names up itself; "
                "give no_proxy=true, or a socks5:// proxy",
                Exit.USAGE,
            )
    return proxies


def _tls(options: Options) -> Tls:
    return Tls(
        authorities=options.ca_certificate,
        certificate=options.certificate,
        private_key=options.private_key,
        verifies=not options.no_check_certificate,
        demands=Demands(
            ca_directory=options.ca_directory,
            crl_file=options.crl_file,
            pinnedpubkey=options.pinnedpubkey,
            secure_protocol=options.secure_protocol,
            ciphers=options.ciphers,
        ),
    )
