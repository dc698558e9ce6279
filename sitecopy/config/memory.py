"""What a copy remembers of the options that it was made with, and how a new run adds to that.

It never holds a secret, only where one came from.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sitecopy.config.options import PATHS, SPECS
from sitecopy.errors import Exit, SitecopyError
from sitecopy.web import tokens, urls
from sitecopy.web.access.credentials import Credentials
from sitecopy.web.tokens import TokenName

ALL = "all"
LOGIN_LINK = "login link"
ANY_LOGIN = "login"
"""What a copy needs whose release did not note which kind of login it had."""

FOR_ONE_RUN = frozenset(
    (
        *("out", "output_root", "unset", "layout", "restart", "accept_changes", "no_clobber"),
        *("continue_files", "quota", "max_time", "max_pages", "method", "spider", "delete_after"),
        *("start_pos", "output_document", "rejected_log", "server_response", "quiet", "verbose"),
        *("accept_changes_at", "past_traps"),
        *("frontier", "crawl_id", *(name for name in SPECS if name.startswith("warc_"))),
    )
)
KEPT_BY_RUNS = frozenset(("web_archive", "at", "profile", "ruffle"))
"""The store keeps these with what they brought, such as a profile's text."""

_SECRETS = ("user", "password", "post_data", "proxy_user", "proxy_password")
_LOGIN_FILES = ("load_cookies", "storage_state", "certificate", "private_key", "post_file")
_WAYS_IN = ("user", "login_url", "load_cookies", "storage_state")
_OF_A_LOGIN = (*_WAYS_IN, *_LOGIN_FILES, "header", "password", "post_data", LOGIN_LINK)
_NEEDED = (*_LOGIN_FILES, "login_url", "proxy", "resolve")
"""Without one of these a run would be another visitor's, or come from another address."""
_FOR_ITS_MAKER = frozenset(
    (
        *(*PATHS, *_NEEDED, "pinnedpubkey", "follow_actions", "follow_logout", "interact", "posts"),
        *("allow_private", "no_check_certificate", "auth_no_challenge", "hard_links", "no_proxy"),
        *("on_finish", "video"),
    )
)
"""These run a program, use a file of this machine, or lift a guard."""
_OF_THE_START = ("start", "input_file", "base", "force_html", "input_encoding")


@dataclass(frozen=True)
class Memory:
    arguments: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Both by option. An argument beats a setting, unless that setting is new."""
    secrets: Mapping[str, str] = field(default_factory=dict)
    """Where each secret came from, by its option."""
    spider: str = ""
    """The name of the spider that made the copy, if that is not ours."""
    is_own: bool = True
    """This user made it, on this machine."""
    withheld: tuple[str, ...] = ()
    """The options that were dropped because that is not so."""

    @classmethod
    def of(
        cls, arguments: Mapping[str, Any], settings: Mapping[str, Any], *, has_login_in_url: bool
    ) -> Memory:
        """What is to be remembered of a run with these options."""
        given = {**settings, **arguments}
        secret = [
            name for name in _secrets_among(given) if name != "post_data" or given.get("login_url")
        ]
        sources = {name: "an argument" if name in arguments else "a setting" for name in secret}
        if has_login_in_url:
            sources |= dict.fromkeys(("user", "password"), "a start URL")
        logs_in = bool(given.get("login_url"))
        return cls(_lasting(arguments, logs_in), _lasting(settings, logs_in), sources)

    def names(self) -> set[str]:
        return {*self.arguments, *self.settings}

    def start(self) -> dict[str, Any]:
        """The options that say where to start."""
        memory = self.for_run({}, {})
        values = {**memory.settings, **memory.arguments}
        return {name: value for name, value in values.items() if name in _OF_THE_START}

    def starting_at(self, start: tuple[str, ...]) -> Memory:
        """With these URLs in place of those that were typed, which may have a login."""
        memory = self.without(["start"])
        return replace(memory, settings={**memory.settings, "start": start}) if start else memory

    def with_arguments(self, values: Mapping[str, Any]) -> Memory:
        """An empty list is noted only where it must beat a setting."""
        emptied = [name for name in values if values[name] == () and name not in self.settings]
        return replace(self, arguments={**self.arguments, **values}).without(emptied)

    def without(self, names: Iterable[str]) -> Memory:
        dropped = set(names)
        if ALL in dropped:
            dropped = {*SPECS, LOGIN_LINK, ANY_LOGIN} - {"start", "input_file"}
        if ANY_LOGIN in dropped:
            dropped.update(_OF_A_LOGIN)
        arguments, settings, secrets = (
            {name: value for name, value in each.items() if name not in dropped}
            for each in (self.arguments, self.settings, self.secrets)
        )
        return replace(self, arguments=arguments, settings=settings, secrets=secrets)

    def for_run(self, arguments: Mapping[str, Any], settings: Mapping[str, Any]) -> Memory:
        """What still holds in a run that is given these."""
        given = {**settings, **arguments}
        outdated = {name for name, value in settings.items() if value != self.settings.get(name)}
        if given.get("start") or given.get("input_file"):
            outdated.update(_OF_THE_START)
        known = {*self.names(), *self.secrets}
        has_other_way = any(given.get(name) and name not in known for name in _WAYS_IN)
        memory = self.without(outdated - self.secrets.keys())
        if has_other_way:  # such as cookies in place of a password
            secrets = {
                n: s for n, s in memory.secrets.items() if n not in (*_OF_A_LOGIN, ANY_LOGIN)
            }
            lapsed = ("login_url", "post_file", "load_cookies", "storage_state")
            memory = replace(memory.without(lapsed), secrets=secrets)
        if self.is_own:
            return memory
        theirs = _FOR_ITS_MAKER & memory.names()
        needed = dict.fromkeys(sorted(theirs.intersection(_NEEDED)), "another user or machine")
        memory, withheld = memory.without(theirs), tuple(sorted(theirs - given.keys()))
        return replace(memory, secrets={**memory.secrets, **needed}, withheld=withheld)

    def check(self, given: Mapping[str, Any], folder: str, *, has_login_in_url: bool) -> None:
        """Raises SitecopyError if the copy needs a secret that this run lacks.

        `given` is what the run has been given itself.
        """
        at_hand = {name for name, value in given.items() if value and name != "header"}
        at_hand.update(_secrets_among(given), ("user", "password") * has_login_in_url)
        at_hand.update([LOGIN_LINK] * any(map(_may_have_token, given.get("start", ()))))
        missing = {name: source for name, source in self.secrets.items() if name not in at_hand}
        for name, path in {**self.settings, **self.arguments}.items():
            if name in _LOGIN_FILES and name not in given and path and not os.path.exists(path):
                missing[name] = f"{path}, which is gone"
        missing.pop(ANY_LOGIN, None)  # only the crawl can tell, for netrc may give one
        if missing:
            raise lacking(folder, missing)


def lacking(folder: str, missing: Mapping[str, str]) -> SitecopyError:
    needs = ", ".join(f"{name} (from {source})" for name, source in missing.items())
    flags = " ".join(_how_to_give(name) for name in missing)
    dropped = ",".join(
        dict.fromkeys(ANY_LOGIN if n in (*_OF_A_LOGIN, ANY_LOGIN) else n for n in missing)
    )
    return SitecopyError(
        f"{folder} was made with {needs}, which this run lacks. Give it again, as in: sitecopy "
        f"update {shlex.quote(folder)} {flags}. To go on without: unset={dropped}",
        Exit.USAGE,
    )


def as_typed(values: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={shlex.quote(value_as_typed(each))}" for name, each in values.items())


def value_as_typed(value: object) -> str:
    if isinstance(value, tuple):
        return ("x" if value and isinstance(value[0], int) else ",").join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _how_to_give(name: str) -> str:
    if name in (LOGIN_LINK, ANY_LOGIN):
        return "NEW-LINK" if name == LOGIN_LINK else "--user ... --password ..."
    return f"--{name.replace('_', '-')} ..."


def _secrets_among(values: Mapping[str, Any]) -> list[str]:
    names = [name for name in _SECRETS if values.get(name)]
    if len(_public_headers(values.get("header", ()))) < len(values.get("header", ())):
        names.append("header")
    if _names_a_secret(values.get("on_finish", "")):
        names.append("on_finish")
    return names + [name for name in ("login_url", "proxy") if _has_secret(values.get(name, ""))]


def _lasting(values: Mapping[str, Any], logs_in: bool) -> dict[str, Any]:
    """Without a login, `post_file` is for the start URLs, and a POST is not repeated unasked."""
    dropped = {*FOR_ONE_RUN, *KEPT_BY_RUNS, *_secrets_among(values), *["post_file"] * (not logs_in)}
    kept = {name: value for name, value in values.items() if name not in dropped}
    if headers := _public_headers(values.get("header", ())):
        kept["header"] = headers
    for name in ("base", "referer", "input_file"):
        if _has_secret(kept.get(name, "")) or kept.get(name) == "-":
            del kept[name]
    for name in kept.keys() & PATHS:
        is_name = "://" in kept[name] or (name == "browser" and os.sep not in kept[name])
        if kept[name] and not is_name:
            kept[name] = os.path.abspath(os.path.expanduser(kept[name]))
    return kept


def _public_headers(lines: Iterable[str]) -> tuple[str, ...]:
    public = Credentials.PUBLIC_HEADERS
    return tuple(line for line in lines if line.partition(":")[0].strip().lower() in public)


def _may_have_token(typed: str) -> bool:
    """Only the site's answer can tell for sure."""
    rest = typed.split("//")[-1].partition("/")[2]
    return tokens.looks_random(rest) or any(map(str.isdigit, rest))


def _names_a_secret(command: str) -> bool:
    """As a web hook's address does. A path may be called anything."""
    return any(
        _has_secret(word) if "://" in word else tokens.kind_of(word) is TokenName.CREDENTIAL
        for word in re.split(r"""[\s"';|<>]+""", command)
        if "://" in word or not re.search(r"[/\\]|\.\w+$", word)
    )


def _has_secret(address: str) -> bool:
    """A login or a token in a URL, which may be a path instead."""
    url = urls.from_user(address) if address and not os.path.exists(address) else None
    return url is not None and ("@" in address or tokens.looks_random(url.split("/", 3)[-1]))
