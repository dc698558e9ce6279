"""--ask-password and --use-askpass, which keep a password off the command line."""

from __future__ import annotations

import getpass
import os
import subprocess
from urllib.parse import quote

from sitecopy.cli.wget.model import ON, Call
from sitecopy.config import option_values
from sitecopy.config.configure import checked_url
from sitecopy.errors import SitecopyError
from sitecopy.util.text import printable
from sitecopy.web import urls


def ask(call: Call) -> None:
    if call.noted.get("--ask-password") == ON:
        call.values["password"] = _from_terminal(call)
    if (program := call.noted.get("--use-askpass")) is not None:
        call.values["start"] = _with_logins(call, _program(program))


def _from_terminal(call: Call) -> str:
    if call.values.get("password"):
        raise SitecopyError("--ask-password and --password cannot go together")
    user = call.values.get("user")
    try:
        return getpass.getpass(printable(f"Password for user {user}: ") if user else "Password: ")
    except (EOFError, UnicodeError):
        raise SitecopyError("--ask-password: no password could be read") from None


def _program(given: str) -> str:
    program = given or os.environ.get("WGET_ASKPASS") or os.environ.get("SSH_ASKPASS")
    if not program:
        raise SitecopyError("--use-askpass needs a program, or $WGET_ASKPASS or $SSH_ASKPASS")
    return program


def _with_logins(call: Call, program: str) -> list[str]:
    """The start URLs. Each server's login goes into its own URLs, and so to no other server."""
    logins: dict[str, str] = {}
    starts = []
    for url in map(checked_url, option_values.words(call.values.get("start", ()))):
        parts = urls.split(url)
        if not parts.userinfo:
            if parts.origin not in logins:
                user = _answer(program, f"Username for '{parts.origin}': ")
                place = f"{parts.scheme}://{user}@{parts.authority}"
                password = _answer(program, f"Password for '{place}': ")
                logins[parts.origin] = f"{quote(user, '')}:{quote(password, '')}"
            url = url.replace("://", f"://{logins[parts.origin]}@", 1)
        starts.append(url)
    return starts


def _answer(program: str, question: str) -> str:
    try:
        done = subprocess.run([program, question], stdout=subprocess.PIPE, check=False)
    except OSError as error:
        raise SitecopyError(f"--use-askpass: cannot run {program}: {error.strerror}") from None
    if done.returncode or not done.stdout:
        raise SitecopyError(f"--use-askpass: {program} gave no answer")
    return done.stdout.splitlines()[0].decode(errors="replace")
