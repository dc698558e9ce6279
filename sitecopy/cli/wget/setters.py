"""What flags do, where that is more than to set one option."""

from __future__ import annotations

import os

from sitecopy.cli import flags
from sitecopy.cli.wget.model import ON, Call, Setter, Unsupported
from sitecopy.config import option_values
from sitecopy.errors import Exit, SitecopyError


def option(name: str) -> Setter:
    assign = flags.assign(name)
    return lambda call, value: assign(call.values, value)


def nothing(call: Call, value: str) -> None:
    """Does nothing, for a flag that changes only what wget shows or asks for what we do anyway."""


def one_of(flag: str, *choices: str) -> Setter:
    """A setter that only checks the value. What follows a colon is a parameter."""

    def check(call: Call, value: str) -> None:
        if value.lower().partition(":")[0] not in choices:
            message = f"bad value {value!r} for {flag}: expected one of {', '.join(choices)}"
            raise SitecopyError(message, Exit.USAGE)

    return check


def refuse(refusal: Unsupported, unless: tuple[str, ...]) -> Setter:
    """A setter that notes the refusal. `unless` are the values that ask for what we do anyway."""

    def note(call: Call, value: str) -> None:
        if value.lower() in ("", *unless):
            call.refusals.pop(refusal.flag, None)
        else:
            call.refusals[refusal.flag] = refusal

    return note


def noted(flag: str) -> Setter:
    return lambda call, value: call.noted.update({flag: value})


def fixed(name: str, value: object) -> Setter:
    return lambda call, _: call.values.update({name: value})


def backups(call: Call, value: str) -> None:
    """Sets `backups` from a number, or from a switch."""
    is_switch = value.lower() in option_values.TRUE + option_values.FALSE
    call.values["backups"] = int(option_values.flag(value)) if is_switch else value


def secure_protocol(call: Call, value: str) -> None:
    """Sets the option. In wget a version is the oldest to accept, and ours is 1.2 in any case."""
    is_met = value.lower() in ("sslv2", "sslv3", "tlsv1", "tlsv1_1", "tlsv1_2")
    call.values["secure_protocol"] = "auto" if is_met else value


def dns_cache(call: Call, value: str) -> None:
    call.settings["DNSCACHE_ENABLED"] = value == ON


def header_when_off(*lines: str) -> Setter:
    def set_headers(call: Call, value: str) -> None:
        for line in lines:
            if value == ON:
                call.headers.pop(line, None)
            else:
                call.headers[line] = line

    return set_headers


def environment(name: str) -> Setter:
    return lambda call, value: call.environment.update({name: value})


def setting(name: str) -> Setter:
    return lambda call, value: call.settings.update({name: value})


def log_file(*, append: bool) -> Setter:
    def set_log(call: Call, path: str) -> None:
        path = "/dev/stdout" if path == "-" else os.path.expanduser(path)
        call.settings.update(LOG_FILE=path, LOG_FILE_APPEND=append)

    return set_log


def debug(call: Call, value: str) -> None:
    call.settings["LOG_LEVEL"] = "DEBUG" if value == ON else "INFO"


def mirror(call: Call, value: str) -> None:
    if value == ON:
        call.values.update(recursive=True, timestamping=True, level=0)


def proxy(call: Call, value: str) -> None:
    """Takes --proxy as a switch, as in wget, or as the proxy's URL, as in sitecopy."""
    if value.lower() in option_values.TRUE + option_values.FALSE:
        call.values["no_proxy"] = not option_values.flag(value)
    else:
        call.values["proxy"] = value
