"""The one vocabulary of tokens: the names that sites give them, and what their values look like.

A name only raises a suspicion. `access.secrets` knows which values are secret. The patterns here
are written so that JavaScript reads them too, for the offline runtime is given them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import lru_cache
from urllib.parse import unquote

from sitecopy.web import urls


class TokenName(StrEnum):
    """What a name says of its value. The first kind whose pattern is found in the name counts."""

    FORGERY = "forgery"
    """A guard against forged requests, and nothing else."""
    PLATFORM = "platform"
    """A web platform reserves it for its session id."""
    CREDENTIAL = "credential"
    """A key to an account, or one that a site gives to all its readers, as for a map."""
    SESSION = "session"
    """A session's id, or that of a talk at a conference."""
    NONCE = "nonce"
    """A guard for one request, or the number of a block."""
    TOKEN = "token"
    """Any of these, or a coin, or a word in a parser."""
    KEY = "key"
    """More often the key to some data than to an account."""


NAMES = {
    TokenName.FORGERY: (
        r"csrf|xsrf|(?:wp|ajax|rest|api).?nonce|sec.?tok|sess.?key|form_key|form_build_id|formhash|__viewstate"
        r"|__eventvalidation|(?<![\w-])_token"
        r"|(?:authenticity|verification|edit|login|watch|patrol|security|form).?token"
    ),
    TokenName.PLATFORM: (
        r"phpsessid|jsessionid|aspsessionid|(?<![a-z])(?:oscsid|zenid)|\bcf(?:id|token)\b"
    ),
    TokenName.CREDENTIAL: (
        r"passw|secret(?!a)|authoriz|api.?key|\bjwt\b"
        r"|(?:access|auth|id|refresh|session|bearer|user).?token"
    ),
    TokenName.SESSION: r"sess(?:ion)?.?(?:id|key)|(?<![a-z])sid\b",
    TokenName.NONCE: r"nonce",
    TokenName.TOKEN: r"(?<!page|next|tion)(?<!page.|next.|tion.)token\b",  # not a list's cursor
    TokenName.KEY: r"(?<![\w-])(?:key|auth|session)\b",
}
CERTAIN = (TokenName.FORGERY, TokenName.PLATFORM)
"""No site has data of its own under these."""

HINTS = (
    *("srf", "nonce", "tok", "sess", "form_", "formhash", "__viewstate", "__eventvalidation"),
    *("sid", "zenid", "cfid", "passw", "secret", "authoriz", "key", "jwt"),
)
"""Each of those names but a bare "auth" has one of these, which are far quicker to look for."""

RANDOM = "|".join(
    (
        r"(?<![^\W_])(?=\d*[a-fA-F])[\da-fA-F]{10,}(?![^\W_])",
        r"(?<![^\W_])(?=[^\W_]{8})(?:(?:[a-zA-Z]+\d+){2}|(?:\d+[a-zA-Z]+){2})",
        r"(?<![^\W_])(?=[a-zA-Z]*\d)(?=\d*[a-zA-Z])[^\W_]{20}",
        r"(?:[a-z][A-Z][a-zA-Z]{0,2}){4}",
        r"[\da-f]{8}(?:-[\da-f]{4}){3}",
        r"\d{16}",
    )
)
"""Found in what a machine drew by chance, and not in what a person would call something."""

_NAMES = [(kind, re.compile(words, re.IGNORECASE)) for kind, words in NAMES.items()]
_RANDOM = re.compile(RANDOM, re.ASCII)
_PARAMETER = re.compile(r"[?&;]([^?&;=/]+)=([^&;]*)")


@lru_cache(maxsize=4096)
def kind_of(name: str) -> TokenName | None:
    return next((kind for kind, words in _NAMES if words.search(name)), None)


def any_name(*kinds: TokenName) -> str:
    """A pattern for the names of these kinds, or of all."""
    return "|".join(NAMES[kind] for kind in kinds or TokenName)


def looks_random(value: str) -> bool:
    return _RANDOM.search(value) is not None


def parameters(url: str) -> Iterator[tuple[str, str]]:
    """The names and values in a URL's query, and after a semicolon in its path."""
    parts = urls.split(url)
    for name, value in _PARAMETER.findall(parts.path + parts.query):
        yield unquote(name), unquote(value)
