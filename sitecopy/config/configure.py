"""From arguments and settings to checked options and start URLs, before any request."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from sitecopy.config import userfiles
from sitecopy.config.options import SPECS, Options
from sitecopy.errors import Exit, SitecopyError
from sitecopy.util.text import suggestion
from sitecopy.web import urls

PREFIX = "SITECOPY_"
SITES = "SITECOPY_SITES"


@dataclass(frozen=True)
class Config:
    options: Options
    """With `start` holding every start URL, normalised, and `out` an absolute path."""
    local_names: Mapping[str, str] = field(default_factory=dict)
    logins: Mapping[str, tuple[str, str]] = field(default_factory=dict, repr=False)
    """By origin, the user and password that start URLs carried."""
    sites: Mapping[str, Options] = field(default_factory=dict)
    """By host, the options with that host's tuning applied."""
    out_given: bool = True
    has_more_starts: bool = False
    """The spider makes start requests of its own."""

    def for_host(self, authority: str) -> Options:
        return self.sites.get(authority) or self.sites.get(authority.split(":")[0]) or self.options


@dataclass(frozen=True)
class _Starts:
    urls: tuple[str, ...] = ()
    local_names: Mapping[str, str] = field(default_factory=dict)
    logins: Mapping[str, tuple[str, str]] = field(default_factory=dict)


def read_values(values: Mapping[str, object], where: str = "") -> dict[str, Any]:
    result = {}
    for given, value in values.items():
        name = given.lower().replace("-", "_")
        spec = SPECS.get(name)
        if spec is None:
            hint = suggestion(name, SPECS)
            raise SitecopyError(f"unknown option {given}{where}{hint}", Exit.USAGE)
        if value is None:
            continue
        try:
            result[name] = spec.read(value)
        except ValueError as expected:
            shown = "" if spec.secret else f" {value!r}"
            message = f"bad value{shown} for {name}{where}: expected {expected}"
            raise SitecopyError(message, Exit.USAGE) from None
    return result


def configure(
    arguments: Mapping[str, object],
    settings: Mapping[str, Any] | None = None,
    fallback: Mapping[str, object] | None = None,
    *,
    confined: bool = False,
    spider_name: str = "",
) -> Config:
    """An argument beats the site's tuning, which beats a setting, which beats `fallback`.

    With `confined`, a relative `out` lies under `output_root`. `spider_name` is for a spider
    that makes its own start requests: it needs no start URL, and lends the folder its name.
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

    untuned = Options(**(below | above))
    if spider_name and not (untuned.start or untuned.input_file):
        starts, host, site = _Starts(), spider_name, {}
    else:
        starts = _starts(untuned)
        first = urls.split(starts.urls[0])
        host, site = first.host, tuning.get(first.authority) or tuning.get(first.host, {})
    given = below | site | above
    if given.get("level"):
        # A sitemap puts every page one link away, which would undo the limit.
        given.setdefault("sitemaps", False)
    if "frontier" not in above and not given.get("crawl_id"):
        given.pop("frontier", None)  # a node's setting is for the jobs that name a shared crawl
    options = Options(**given)
    out = Path(options.out or re.sub(r"[^\w.-]+", "_", host)).expanduser()
    if not options.out or confined:
        out = Path(options.output_root).expanduser() / out
    options = replace(options, start=starts.urls, input_file="", out=str(out.resolve()))
    _check(options)
    sites = {host: replace(options, **(values | above)) for host, values in tuning.items()}
    return Config(
        options, starts.local_names, starts.logins, sites, bool(given.get("out")), bool(spider_name)
    )


def _tuning(sites: object) -> dict[str, dict[str, Any]]:
    if not isinstance(sites, Mapping) or not all(isinstance(s, Mapping) for s in sites.values()):
        raise SitecopyError(f"{SITES} must map each host to a dict of options", Exit.USAGE)
    return {
        host.lower(): read_values(values, f" (in {SITES}[{host!r}])")
        for host, values in sites.items()
    }


def _starts(options: Options) -> _Starts:
    entries = [("", text, "") for text in options.start]
    if options.input_file:
        text = userfiles.read_text(options.input_file, "input_file")
        for number, typed, name in userfiles.url_list(text):
            entries.append((f"{options.input_file}, line {number}: ", typed, name))
    if not entries:
        if options.input_file:
            raise SitecopyError(f"input_file: there is no URL in {options.input_file}")
        raise SitecopyError("no URL to copy: give a start URL (start=URL) or an input_file")
    starts: dict[str, str] = {}
    logins = {}
    for where, typed, name in entries:
        url = checked_url(typed, where)
        if len(entries) > 1 and re.fullmatch(r"(?!localhost)[^.:/]+", typed):
            # Among others, a bare word is more likely stray text than a host.
            raise SitecopyError(f"{where}{typed!r} is not a valid URL; for a host, add http://")
        parts = urls.split(url)
        if parts.userinfo:
            user, _, password = parts.userinfo.partition(":")
            logins[parts.origin] = (unquote(user), unquote(password))
        if name and (re.match(r"[/\\]|\w+:[/\\]", name) or ".." in re.split(r"[/\\]", name)):
            raise SitecopyError(f"{where}the local name {name!r} is not a path inside the folder")
        url = urls.without_userinfo(url)
        starts[url] = starts.get(url) or name
    return _Starts(tuple(starts), {url: name for url, name in starts.items() if name}, logins)


def checked_url(typed: str, where: str = "") -> str:
    url = None if typed.startswith((".", "/")) and typed[:2] != "//" else urls.from_user(typed)
    shown = re.sub(r"(?<=:)[^/@:]+(?=@)", "***", typed)
    if url is None:
        raise SitecopyError(f"{where}{shown!r} is not a valid URL")
    parts = urls.split(url)
    if parts.scheme not in urls.DEFAULT_PORTS:
        raise SitecopyError(f"{where}cannot copy the URL {shown!r}: use http, https, ftp or ftps")
    if not re.fullmatch(r"[\w.-]*\w\.?|\[[\w:.]+\]", parts.host):
        raise SitecopyError(f"{where}{shown!r} is not a valid URL: it has no usable host name")
    return url


def _check(options: Options) -> None:
    problems = (
        (options.post_data and options.post_file, "give post_data or post_file, not both"),
        (
            options.login_url and not (options.post_data or options.post_file),
            "login_url needs the form's fields in post_data or post_file",
        ),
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
