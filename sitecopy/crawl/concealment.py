"""Gives each URL a name without the login's secrets, and puts them back only to send it.

The queue, the store, the log and the folder know a URL by that name alone.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from urllib.parse import unquote

from sitecopy.config.access import Access
from sitecopy.config.configure import Config
from sitecopy.crawl.account_keys import AccountKeys
from sitecopy.crawl.exchange import Reply
from sitecopy.frontier.base import Job, Memo
from sitecopy.reading import token_fields as named
from sitecopy.store.records import Head
from sitecopy.web import tokens, urls
from sitecopy.web.access.redaction import redacted
from sitecopy.web.access.secrets import Secret, Secrets
from sitecopy.web.documents import Link
from sitecopy.web.tokens import TokenName

_TO_A_LOGIN = re.compile(
    r"(?:\w+[-_]?)?(?:log.?in|sign.?in|auth|magic|token|sso)(?:[-_]?(?:link|in))?", re.IGNORECASE
)
_LEAST_LOGIN_TOKEN = 12
_LEAST_STAMPED_LINKS = 3


class Concealment:
    """Learns the secrets of a crawl that is logged in, from what it sends and what it is sent."""

    memo: Memo
    """The run's, which is there only once the start URLs have their names."""

    def __init__(self, secrets: Secrets, access: Access, *, renames: bool) -> None:
        """Without `renames`, a URL keeps its secrets, since wget names a file after all of it."""
        self._secrets = secrets
        self._access = access
        self._credentials = access.credentials
        self._renames = renames
        self._starts: dict[str, str] = {}
        """By its name, each start URL that has a secret. No page has these, so no store does."""
        self._last_sent: tuple[tuple[str, str], ...] = ()
        self._keys = AccountKeys()

    @property
    def has_login_link(self) -> bool:
        return bool(self._starts)

    def with_named_starts(self, config: Config) -> Config:
        for origin in (self._access.storage_state or {}).get("origins", ()):
            for entry in origin.get("localStorage", ()):
                if tokens.kind_of(str(entry.get("name"))):
                    self._secrets.add(str(entry.get("value")), Secret.SESSION)
        options, name = config.options, self.name_of_start
        start = tuple(dict.fromkeys(map(name, options.start)))
        referer = self._secrets.scrub_text(options.referer)
        return replace(
            config,
            options=replace(options, start=start, referer=referer),
            local_names={name(url): path for url, path in config.local_names.items()},
        )

    def name_of_start(self, url: str) -> str:
        """A start URL whose words say that it has a token is a login link."""
        if not (self._renames and url.startswith("http")):
            return url
        if self._credentials.in_use:
            self.note_sent([("Cookie", self._access.cookies.header_for(url))])
        for value in _named_as_login(url):
            self._secrets.add(value, Secret.SESSION)
        name = self._secrets.hide(url)
        if name != url:
            self._starts[name] = url
            self._credentials.in_use = True
        return name

    def notice_login(self, job: Job, reply: Reply, target: str) -> str:
        """The new name of a start URL whose answer shows that it is a login link, or "".

        Such a link trades a value for a cookie. Then it sends us on to a `target` without that
        value, or shows a page that offers a logout; or its words said so all along.
        """
        cookies = [value for name, value in reply.head.headers if name.lower() == "set-cookie"]
        if not cookies or job.url in self._starts or reply.head.status in (301, 308):
            return ""
        traded = [value for value in _named_as_login(job.url) if any(map(str.isdigit, value))]
        if target and urls.split(target).host == urls.split(job.url).host:
            traded += [value for value in _random_values(job.url) if value not in unquote(target)]
        elif not target and (values := _random_values(job.url)):
            from sitecopy.crawl.login_page import LoginPage  # it parses HTML, which few crawls need

            traded += values if LoginPage(job.url, reply).offers_logout else []
        if not traded:
            return ""
        self._credentials.in_use = True
        for value in traded:
            self._secrets.add(value, Secret.SESSION, "token")
        self.note_cookies(cookies, "")
        return self.name_of_start(job.url)

    def note_sent(self, headers: Iterable[tuple[str, str]]) -> None:
        """`headers` are the ones that say who we are."""
        if (sent := tuple(headers)) != self._last_sent:
            self._last_sent = sent
            for name, value in sent:
                if name.lower() == "cookie":
                    self.note_cookies(value.split(";"), "")
                elif not value.startswith("Basic "):  # a hash would give a weak password away
                    self._secrets.add_cookie(f"{name}={value}")

    def note_cookies(self, cookies: Iterable[str], asked_for: str) -> None:
        for cookie in cookies:
            self._secrets.add_cookie(cookie, asked_for)

    def note_page(self, job: Job, page: bytes, links: Sequence[Link]) -> None:
        for found in named.in_page(page):
            # A page's other keys are mostly for other sites, such as a map's.
            is_guard = (
                found.place is named.TokenPlace.FIELD
                or tokens.kind_of(found.name) in tokens.CERTAIN
            )
            if is_guard and (secret := found.secret(behind_login=True)):
                self._secrets.add(found.value, secret, found.name)
        for value in self._keys.among(job.url, links):
            self._secrets.add(value, Secret.IN_LINKS)
        if job.is_start:
            for value in _stamps(job.url, links):
                self._secrets.add(value, Secret.SESSION)

    def name_of(self, url: str, *, is_redirect: bool = False) -> str:
        """A redirect has the last word on how the URL is to be asked for."""
        if not (self._credentials.in_use and url.startswith("http")):
            return url
        if self._credentials.trusts(urls.split(url)):
            self._note_parameters(url)
        name = self._secrets.hide(url) if self._renames else url
        if is_redirect and (name != url or self.as_sent(name) != url):
            self._starts.update({name: url} if name in self._starts else {})
            self.memo.set(f"sent as {name}", url)
        elif name != url and not self.memo.get(f"sent as {name}"):
            self.memo.set(f"sent as {name}", url)
        return name

    def as_sent(self, name: str) -> str:
        """A relative link may have a mark from its page's own URL."""
        if not (self._credentials.in_use and self._renames):
            return name
        url = self._starts.get(name) or self.memo.get(f"sent as {name}") or name
        return self._secrets.reveal(url) if self._credentials.trusts(urls.split(url)) else url

    def redacted(self, head: Head) -> Head:
        """A cookie that the server gives to someone who is logged in is as good as a password."""
        if not self._credentials.in_use:
            return head
        asked = self._secrets.scrub(head.request_headers)
        return replace(head, headers=redacted(head.headers, self._secrets), request_headers=asked)

    def for_log(self, head: Head) -> Head:
        """Scripts read their cookies from what `wget -S` prints."""
        return self.redacted(head) if self._renames else head

    def _note_parameters(self, url: str) -> None:
        for name, value in tokens.parameters(url):
            found = named.Named(name, value, named.TokenPlace.URL)
            if (secret := found.secret(behind_login=True)) is not None:
                self._secrets.add(value, secret, name)


def _random_values(url: str) -> list[str]:
    """Those that are long enough to log someone in."""
    values = [*unquote(urls.split(url).path).split("/"), *dict(tokens.parameters(url)).values()]
    return [
        each for each in values if len(each) >= _LEAST_LOGIN_TOKEN and tokens.looks_random(each)
    ]


def _named_as_login(url: str) -> Iterator[str]:
    for name, value in tokens.parameters(url):
        if tokens.kind_of(name) in (*tokens.CERTAIN, TokenName.CREDENTIAL, TokenName.TOKEN):
            yield value
    steps = unquote(urls.split(url).path).strip("/").split("/")
    if _TO_A_LOGIN.fullmatch(steps[-1].partition(".")[0]):
        yield from (
            value for _, value in tokens.parameters(url) if not value.startswith(("/", "http"))
        )
    elif any(map(_TO_A_LOGIN.fullmatch, steps[-3:-1])):
        yield steps[-1]


def _stamps(page: str, links: Iterable[Link]) -> list[str]:
    """The session ids that most of a start page's links have, on a site with no cookie."""
    origin = urls.split(page).origin
    own = {link.url for link in links if link.tag == "a" and link.url.startswith(f"{origin}/")}
    values = Counter(
        value
        for url in own
        for name, value in tokens.parameters(url)
        if tokens.kind_of(name) is TokenName.SESSION and value not in page
    )
    least = max(_LEAST_STAMPED_LINKS, len(own) // 2 + 1)
    return [value for value, count in values.items() if count >= least]
