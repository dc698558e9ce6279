"""The one vocabulary of logins: how their addresses, titles and headings read."""

from __future__ import annotations

import re
from urllib.parse import unquote

from sitecopy.web import urls

_HEAD = 8 << 10
_PASSWORD = re.compile(rb"type\s*=\s*[\"']?password", re.IGNORECASE)
_TITLE = re.compile(rb"<title[^>]*+>([^<]{0,200})", re.IGNORECASE)
_LOG_IN = (
    r"(?:log|sign)[-_ ]?(?:in|on)|anmeld(?:en|ung)|connexion|se connecter|iniciar sesi[oó]n"
    r"|accedi|inloggen|entrar|вход|войти"
)
HEADING = re.compile(
    rf"\b(?:{_LOG_IN}|session (?:has )?(?:expired|timed out)|authenticat\w+|password.protected"
    r"|members only)\b|登录|登入|ログイン|로그인",
    re.IGNORECASE,
)
# With no field for a password, as with single sign-on, the title must say nothing else.
TITLE = re.compile(
    rf"(?:^|[-|:·] )\s*(?:please )?(?:{_LOG_IN}|(?:your )?session (?:has )?(?:expired|timed out))"
    r"(?: required| to continue)?\s*(?:$|[-|:·] )",
    re.IGNORECASE,
)
URL = re.compile(
    rf"(?<![a-z])(?:(?:user)?(?:{_LOG_IN})|sso|saml2?|o?auth(?:orize|enticate)?|sessions?/new)"
    r"(?![a-z])"
)
_ACCOUNT_URL = re.compile(r"passw|regist|sign[-_]?up|(?:create|new)[-_]?account")


def may_be_login_form(page: bytes) -> bool:
    """Whether a page may be a login form: a quick test, which nearly all others fail."""
    if b"assword" in page and _PASSWORD.search(page):
        return True
    title = _TITLE.search(page, 0, _HEAD)
    return title is not None and TITLE.search(title[1].decode(errors="replace")) is not None


def is_login_url(url: str) -> bool:
    return URL.search(_words_of(url)) is not None


def is_account_url(url: str) -> bool:
    """Whether a form that asks for a password is what one would expect at this URL."""
    return is_login_url(url) or _ACCOUNT_URL.search(_words_of(url)) is not None


def _words_of(url: str) -> str:
    parts = urls.split(url)
    return unquote(f"{parts.host.partition('.')[0]}{parts.path}{parts.query}").lower()
