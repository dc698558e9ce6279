"""Turns the flags that depend on one another into options, once all have been read."""

from __future__ import annotations

import os
import re
from urllib.parse import quote

from sitecopy.cli.wget import hsts
from sitecopy.cli.wget.model import OFF, ON, Call, Unsupported, Where
from sitecopy.config import option_values
from sitecopy.config.url_lists.entries import WEB_URL
from sitecopy.errors import Exit, SitecopyError

_FAMILIES = {"none": "any", "ipv4": "prefer-4", "ipv6": "prefer-6"}


def start_urls(call: Call, typed: list[str]) -> list[str]:
    """As --local-encoding, --no-iri and --hsts-file would have them."""
    found = [_decoded(call, url) for url in typed]
    if (path := call.noted.get("--hsts-file")) and call.noted.get("--hsts") != OFF:
        return hsts.upgraded(found, path)
    return found


def combine(call: Call) -> None:
    _body(call)
    _login(call)
    _addresses(call)
    if "start_pos" in call.values:  # it outranks -c
        call.values["continue_files"] = False
    if call.noted.get("--warc-compression") == OFF and (name := call.values.get("warc_file")):
        call.values["warc_file"] = re.sub(r"(?i)\.warc(\.gz)?\Z", "", name) + ".warc"
    if call.noted.get("--iri") == OFF:
        reason = "they are encoded as a browser encodes them"
        call.refusals["--no-iri"] = Unsupported("--no-iri", reason, Where.LINKS, stops=False)
    elif charset := call.noted.get("--local-encoding"):
        call.values.setdefault("input_encoding", charset)


def _decoded(call: Call, url: str) -> str:
    if call.noted.get("--iri") == OFF:
        host = re.match(r"(?:[^/]*//)?[^/]*", url)
        assert host is not None
        rest = url[host.end() :]
        return host[0] + re.sub(r"[^\0-\x7f]+", lambda run: quote(os.fsencode(run[0])), rest)
    if not (charset := call.noted.get("--local-encoding")):
        return url
    try:
        return os.fsencode(url).decode(option_values.charset(charset))
    except UnicodeError:
        raise SitecopyError(f"--local-encoding: a URL is not in {charset}", Exit.USAGE) from None
    except ValueError as expected:
        message = f"bad value {charset!r} for --local-encoding: expected {expected}"
        raise SitecopyError(message, Exit.USAGE) from None


def _body(call: Call) -> None:
    values = call.values
    given = {kind: call.noted.get(f"--body-{kind}") for kind in ("data", "file")}
    body = {f"post_{kind}": value for kind, value in given.items() if value is not None}
    if "post_data" in values or "post_file" in values:
        if values.get("method"):
            raise SitecopyError(
                "--method takes --body-data or --body-file, not --post-data or --post-file"
            )
        if not values.get("login_url"):
            values["method"] = "POST"  # even with nothing to send
    elif len(body) > 1:
        raise SitecopyError("--body-data and --body-file cannot go together")
    elif values.get("method"):
        values.update(body)
        return
    if body:
        raise SitecopyError("--body-data and --body-file need --method")


def _login(call: Call) -> None:
    """A crawl has one login, so it takes that for the kind of server that it starts at."""
    named = [*call.values.get("start", ()), call.values.get("input_file", "")]
    kinds = {"ftp" if re.match("(?i)ftps?:", url) else "http" for url in named if url}
    if named[-1] and not WEB_URL.match(named[-1]):  # a file, which may name both
        kinds = {"http", "ftp"}
    for name in ("user", "password"):
        general = call.values.get(name)
        given = {call.noted.get(f"--{kind}-{name}", general) for kind in kinds} - {None}
        if len(given) > 1:
            message = f"the {name} differs between HTTP and FTP; fetch each kind in its own command"
            raise SitecopyError(message, Exit.USAGE)
        if given:
            call.values[name] = given.pop()


def _addresses(call: Call) -> None:
    only = [version for version in "46" if call.noted.get(f"--inet{version}-only") == ON]
    if len(only) > 1:
        raise SitecopyError("-4 (--inet4-only) and -6 (--inet6-only) cannot go together")
    if preferred := call.noted.get("--prefer-family"):
        if preferred.lower() not in _FAMILIES:
            message = f"bad value {preferred!r} for --prefer-family: expected IPv4, IPv6 or none"
            raise SitecopyError(message, Exit.USAGE)
        call.values["ip_version"] = _FAMILIES[preferred.lower()]
    if only:
        call.values["ip_version"] = only[0]
