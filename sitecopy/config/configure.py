"""From arguments and settings to checked options and start URLs, before any request."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sitecopy.config import memory as memories
from sitecopy.config.memory import Memory
from sitecopy.config.options import PATHS, SPECS, Options
from sitecopy.config.url_lists import reader
from sitecopy.config.url_lists.context import Context, PageLinks
from sitecopy.config.url_lists.entries import WEB_URL
from sitecopy.config.web_archives import LIVE
from sitecopy.errors import Exit, SitecopyError, without_logins
from sitecopy.util.paths import user_path
from sitecopy.util.text import suggestion
from sitecopy.web import urls
from sitecopy.web.access.credentials import Login

PREFIX = "SITECOPY_"
SITES = "SITECOPY_SITES"
_LIST_FILE = re.compile(r"[^:]+\.(?:txt|csv|tsv|json|xml|gz)", re.IGNORECASE)
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")  # Python reads bytes that are not UTF-8 as surrogates


@dataclass(frozen=True)
class Config:
    options: Options
    """With `start` holding every start URL, normalised, and `out` an absolute path."""
    local_names: Mapping[str, str] = field(default_factory=dict)
    logins: Mapping[str, tuple[str, str]] = field(default_factory=dict, repr=False)
    """By origin, the user and password that the start and login URLs carried."""
    sites: Mapping[str, Options] = field(default_factory=dict)
    """By host, the options with that host's tuning applied."""
    out_given: bool = True
    has_more_starts: bool = False
    """The spider makes start requests of its own."""
    interact_given: bool = False
    given: frozenset[str] = frozenset()
    """The names of the options that the user has set."""
    relative_links: tuple[str, ...] = ()
    """Those of `input_file` that were left out for want of a `base`."""
    archive_login: Login | None = field(default=None, repr=False)
    """The one that the address in `web_archive` carried."""
    recalled: Memory = field(default_factory=Memory)
    """What the copy remembered, as far as it holds for this run."""
    kept: Mapping[str, Any] = field(default_factory=dict)
    """The options that come from there alone."""
    memory: Memory = field(default_factory=Memory)
    """What it is to remember from now on."""
    unset: frozenset[str] = frozenset()
    """The names in the option `unset`."""

    @property
    def list_url(self) -> str:
        """An `input_file` that is yet to be fetched. One on disk has been read into `start`."""
        return self.options.input_file

    @property
    def demands_browser(self) -> bool:
        """Whether the user has asked for rendering, so that the run must not go on without."""
        return self.options.render != "off" and "render" in self.given

    def for_host(self, authority: str) -> Options:
        return self.sites.get(authority) or self.sites.get(authority.split(":")[0]) or self.options


@dataclass(frozen=True)
class _Starts:
    urls: tuple[str, ...] = ()
    local_names: Mapping[str, str] = field(default_factory=dict)
    logins: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    list_url: str = ""
    relative_links: tuple[str, ...] = ()


def option_name(typed: object) -> str:
    return str(typed).lower().replace("-", "_")


def read_values(values: Mapping[str, object], where: str = "") -> dict[str, Any]:
    result = {}
    for given, value in values.items():
        name = option_name(given)
        spec = SPECS.get(name)
        if spec is None:
            hint = suggestion(name, SPECS)
            raise SitecopyError(f"unknown option {given}{where}{hint}", Exit.USAGE)
        if value is None:
            continue
        try:
            result[name] = spec.read(value)
            if name not in (*PATHS, "output_root", "post_data"):
                _require_text(result[name])
        except ValueError as expected:
            shown = "" if spec.secret else f" {without_logins(repr(value)):.200}"
            message = f"bad value{shown} for {name}{where}: expected {expected}"
            raise SitecopyError(message, Exit.USAGE) from None
        if name in PATHS and result[name] not in ("", "-"):
            user_path(result[name], f"{name}{where}")
    return result


def _require_text(value: object) -> None:
    parts = value if isinstance(value, tuple) else (value,)
    if any(_NOT_TEXT.search(part) for part in parts if isinstance(part, str)):
        raise ValueError("text in UTF-8, with no zero byte")


def configure(
    arguments: Mapping[str, object],
    settings: Mapping[str, Any] | None = None,
    fallback: Mapping[str, object] | None = None,
    *,
    confined: bool = False,
    spider_name: str = "",
    page_links: PageLinks | None = None,
    recall: Callable[[Path], Memory] = lambda _: Memory(),
) -> Config:
    """An argument beats the site's tuning, which beats a setting, which beats `fallback`.

    What the copy remembers, as `recall` gives it, fills in for what is not given again.

    With `confined`, a relative `out` lies under `output_root`. `spider_name` is for a spider
    that makes its own start requests: it needs no start URL, and lends the folder its name.
    `page_links` is for `base` and `force_html`.
    """
    settings = settings or {}
    plain = {
        name.removeprefix(PREFIX): value
        for name, value in settings.items()
        if name.startswith(PREFIX) and name != SITES
    }
    below = read_values(fallback or {}) | read_values(plain, f" (the {PREFIX}* settings)")
    above = read_values(arguments)
    tuning = _tuning(settings.get(SITES) or {})

    def memory_of(options: Options, host: str) -> Memory:
        if not options.remembers or options.crawl_id:  # a fleet's workers must all be alike
            return Memory()
        return recall(_folder(options, host, confined=confined)).without(_unset(options.unset))

    untuned = Options(**(below | above))
    if untuned.out and not (untuned.start or untuned.input_file or spider_name):
        untuned = replace(untuned, **memory_of(untuned, "").start())
    if spider_name and not (untuned.start or untuned.input_file):
        starts, host, site = _Starts(), spider_name, {}
    else:
        starts = _starts(untuned, page_links)
        first = urls.split(starts.urls[0] if starts.urls else starts.list_url)
        host, site = first.host, tuning.get(first.authority) or tuning.get(first.host, {})
    below |= site
    now = below | above
    recalled = memory_of(Options(**now), host).for_run(above, below)
    has_login_in_url = bool(starts.logins) or "@" in now.get("login_url", "")
    folder = str(_folder(Options(**now), host, confined=confined))
    recalled.check(now, folder, has_login_in_url=has_login_in_url)
    above = {**recalled.arguments, **above}
    above |= {name: SPECS[name].default for name in _forgotten(untuned.unset) if name not in now}
    below = {**recalled.settings, **below}
    given = below | above
    memory = Memory.of(above, below, has_login_in_url=has_login_in_url)
    kept = {name: v for name, v in given.items() if v != now.get(name, SPECS[name].default)}
    if given.get("level"):
        # A sitemap puts every page one link away, which would undo the limit.
        given.setdefault("sitemaps", False)
    if "frontier" not in above and not given.get("crawl_id"):
        given.pop("frontier", None)  # a node's setting is for the jobs that name a shared crawl
    options = Options(**given)
    login_url = options.login_url and checked_url(options.login_url, "login_url: ")
    logins = dict(starts.logins)
    if login_url and (login := Login.in_url(login_url)):
        logins.setdefault(urls.split(login_url).origin, login)
    archive = "" if options.web_archive == LIVE else options.web_archive
    # From here on, no URL among the options has a login in it, but the proxy's and the frontier's.
    settled: dict[str, Any] = {
        "start": starts.urls,
        "input_file": starts.list_url,
        "base": options.base and urls.without_userinfo(checked_url(options.base, "base: ")),
        "spider": options.spider or options.method == "HEAD",
        "out": str(_folder(options, host, confined=confined)),
        "ruffle": options.ruffle and str(user_path(options.ruffle, "ruffle").absolute()),
        "login_url": urls.without_userinfo(login_url),
        "web_archive": urls.without_userinfo(archive),
        "referer": re.sub(r"^(\s*(?:[\w+.-]+:)?//|)[^/?#]*@", r"\1", options.referer),
    }
    options = replace(options, **settled)
    _check(options)
    sites = {
        host: replace(options, **(values | above | settled)) for host, values in tuning.items()
    }
    return Config(
        options,
        starts.local_names,
        logins,
        sites,
        bool(given.get("out")),
        bool(spider_name or starts.list_url),
        interact_given="interact" in given,
        given=frozenset(given),
        relative_links=starts.relative_links,
        archive_login=Login.in_url(archive) if archive else None,
        recalled=recalled,
        kept={name: value for name, value in kept.items() if name != "start"},
        unset=frozenset(_unset(untuned.unset)),
        memory=memory.starting_at(_typed_starts(untuned, starts, memory)),
    )


def _unset(typed: tuple[str, ...]) -> list[str]:
    names = [name.lstrip("-").lower().replace("-", "_") for name in typed]
    known = (*SPECS, memories.ALL, memories.ANY_LOGIN)
    if unknown := next((name for name in names if name not in known), None):
        raise SitecopyError(
            f"unset: unknown option {unknown}{suggestion(unknown, known)}", Exit.USAGE
        )
    return names


def _forgotten(typed: tuple[str, ...]) -> frozenset[str]:
    """The unset options that the store would carry over. `all` sends no copy to the live site."""
    names = set(_unset(typed))
    return memories.KEPT_BY_RUNS & (
        names | ({"profile", "ruffle"} if memories.ALL in names else set())
    )


def _typed_starts(options: Options, starts: _Starts, memory: Memory) -> tuple[str, ...]:
    """A list is read again by each run, unless it cannot be. Then its URLs are remembered."""
    if "input_file" not in memory.names():
        return starts.urls
    return tuple(urls.without_userinfo(checked_url(typed)) for typed in options.start)


def _folder(options: Options, host: str, *, confined: bool) -> Path:
    out = Path(options.out or re.sub(r"[^\w.-]+", "_", host)).expanduser()
    if (not options.out or confined) and not out.is_absolute():
        out = user_path(options.output_root or ".", "output_root") / out
    return user_path(str(out.absolute()), "out").resolve()


def _tuning(sites: object) -> dict[str, dict[str, Any]]:
    if not isinstance(sites, Mapping) or not all(isinstance(s, Mapping) for s in sites.values()):
        raise SitecopyError(f"{SITES} must map each host to a dict of options", Exit.USAGE)
    return {
        str(host).lower(): read_values(values, f" (in {SITES}[{host!r}])")
        for host, values in sites.items()
    }


def _starts(options: Options, page_links: PageLinks | None) -> _Starts:
    entries = [("", text, "") for text in options.start]
    logins, list_url, relative = {}, "", []
    if WEB_URL.match(options.input_file):
        list_url = checked_url(options.input_file, "input_file: ")
        if login := Login.in_url(list_url):
            logins[urls.split(list_url).origin] = login
    elif options.input_file:
        base = options.base and checked_url(options.base, "base: ")
        context = Context(page_links, base, options.force_html) if page_links else None
        for entry in reader.read(options.input_file, options.input_encoding, context):
            if not entry.lacks_base:
                where = f"{options.input_file}, {entry.place}: "
                entries.append((where, entry.url, entry.local_name))
            elif entry.url:  # or it leads to a place in the page itself
                relative.append(entry.url)
    if not (entries or list_url):
        if relative:
            raise SitecopyError(f"input_file: the links in {options.input_file} need a base (-B)")
        if options.input_file:
            raise SitecopyError(f"input_file: there is no URL in {options.input_file}")
        raise SitecopyError("no URL to copy: give a start URL (start=URL) or an input_file")
    starts: dict[str, str] = {}
    for where, typed, name in entries:
        if not where and _LIST_FILE.fullmatch(typed) and os.path.isfile(typed):
            raise SitecopyError(
                f"{typed} is a file, not a valid URL; for a list, use input_file (-i)"
            )
        url = checked_url(typed, where)
        if len(entries) > 1 and re.fullmatch(r"(?!localhost)[^.:/]+", typed):
            # Among others, a bare word is more likely stray text than a host.
            raise SitecopyError(f"{where}{typed!r} is not a valid URL; for a host, add http://")
        if login := Login.in_url(url):
            logins[urls.split(url).origin] = login
        if name and (re.match(r"[/\\]|\w+:[/\\]", name) or ".." in re.split(r"[/\\]", name)):
            raise SitecopyError(f"{where}the local name {name!r} is not a path inside the folder")
        url = urls.without_userinfo(url)
        starts[url] = starts.get(url) or name
    names = {url: name for url, name in starts.items() if name}
    return _Starts(tuple(starts), names, logins, urls.without_userinfo(list_url), tuple(relative))


def checked_url(typed: str, where: str = "") -> str:
    url = None if typed.startswith((".", "/")) and typed[:2] != "//" else urls.from_user(typed)
    shown = _masked(typed)
    if url is None:
        hint = "; in a password, write / ? # as %2F %3F %23" if "***@" in shown else ""
        raise SitecopyError(f"{where}{shown!r} is not a valid URL{hint}")
    parts = urls.split(url)
    if parts.scheme not in urls.DEFAULT_PORTS:
        raise SitecopyError(f"{where}cannot copy the URL {shown!r}: use http, https, ftp or ftps")
    if not re.fullmatch(r"[\w.-]*\w\.?|\[[\w:.]+\]", parts.host):
        raise SitecopyError(f"{where}{shown!r} is not a valid URL: it has no usable host name")
    return url


def _masked(typed: str) -> str:
    """A URL that cannot be parsed, without what may be a login: all up to an @, or a "port"."""
    if "@" in typed:
        return re.sub(r"^(\W*\w+:/+|).*@", r"\1***@", typed, count=1, flags=re.DOTALL)
    return re.sub(r"^(\w+://[^/:\[]+:)(?!\d*(?:/|$))[^/]+$", r"\1***", typed)


def _check(options: Options) -> None:
    problems = (
        (options.post_data and options.post_file, "give post_data or post_file, not both"),
        (
            options.login_url and not (options.post_data or options.post_file or options.user),
            "login_url needs user and password, or the form's fields in post_data or post_file",
        ),
        (options.method and options.login_url, "method and login_url cannot go together"),
        (options.xattr and not hasattr(os, "setxattr"), "xattr works only on Linux"),
        (options.private_key and not options.certificate, "private_key needs a certificate"),
        (bool(options.frontier) != bool(options.crawl_id), "frontier and crawl_id go together"),
        (
            not all(code.isdecimal() for code in options.retry_on_http_error),
            "retry_on_http_error takes status codes, such as 500,503",
        ),
    )
    for found, message in problems:
        if found:
            raise SitecopyError(message, Exit.USAGE)
