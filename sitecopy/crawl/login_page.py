"""Reads the pages of a login: which form they hold, and whether the site has let us in."""

from __future__ import annotations

import json
import re
from collections.abc import Collection

import turbohtml

from sitecopy.crawl.decoding import coding_of, unpacked
from sitecopy.crawl.exchange import Reply
from sitecopy.links import charsets
from sitecopy.reading import appearance, login_form
from sitecopy.reading.appearance import Appearance
from sitecopy.reading.login_form import LoginForm

_LONGEST_COMPLAINT = 200
_COMPLAINTS = "[role=alert], [class*=error i], [id*=error i], .alert-danger, .flash"
_SECOND_FACTOR = (
    "input:not([type=hidden i]):is([autocomplete=one-time-code i], [name=otp i], [name$=_otp i], "
    "[name^=otp_ i], [name*=totp i], [name*=2fa i], [name*=mfa i], [name=authcode i])"
)
_CAPTCHA = "form :is([class*=captcha i], [name*=captcha i], .cf-turnstile)"
_REFUSAL = re.compile(
    r"\b(?:invalid|incorrect|wrong|bad|unknown) (?:\w+ ){0,3}(?:password|login|credentials|user)"
    r"|\b(?:log|sign)[- ]?in (?:has )?failed|authentication failed|password is (?:incorrect|wrong)",
    re.IGNORECASE,
)


class LoginPage:
    """One answer in the course of a login."""

    def __init__(self, url: str, reply: Reply) -> None:
        self.url = url
        self.reply = reply
        headers, body = reply.head.headers, b""
        for piece in (
            unpacked(reply.body, coding_of(url, headers, reply.body)) if reply.body else ()
        ):
            body += piece
            if len(body) > appearance.LARGEST:
                break
        label = headers.content_type[1]
        decoded = charsets.decode(body, label, charsets.meta_label)
        self._charset = decoded.charset
        self._source = decoded.string
        self._tree = turbohtml.parse(self._source)
        self._appearance = Appearance.of(body, decoded.charset)

    def form(self, given: Collection[str]) -> LoginForm | None:
        return login_form.find(self._tree, self.url, self._charset, given)

    def first_step(self) -> LoginForm | None:
        return login_form.find_first_step(self._tree, self.url, self._charset)

    @property
    def offers_logout(self) -> bool:
        return self._appearance.offers_logout

    @property
    def has_captcha(self) -> bool:
        return self._tree.select_one(_CAPTCHA) is not None

    @property
    def asks_second_factor(self) -> bool:
        """A page of settings may have such a field too, among much else."""
        has_field = self._tree.select_one(_SECOND_FACTOR) is not None
        return has_field and self._appearance.is_short

    def refuses(self, sent: LoginForm | None) -> bool:
        """Whether, as the answer to a login, it shows that this did not work."""
        if self.offers_logout:
            return False
        again = self.form(())
        if sent and again and again.password_fields == sent.password_fields:
            return True
        shown = self._appearance
        says_so = shown.is_short and _REFUSAL.search(shown.content) is not None
        return says_so or shown.is_login_form or self._is_refusal_in_json()

    @property
    def complaint(self) -> str:
        """The site's own words on what went wrong, or ""."""
        texts = (" ".join(found.text.split()) for found in self._tree.select(_COMPLAINTS))
        whole = self._appearance.content if _REFUSAL.search(self._appearance.content) else ""
        return next((text for text in (*texts, whole) if 0 < len(text) <= _LONGEST_COMPLAINT), "")

    def _is_refusal_in_json(self) -> bool:
        try:
            answer = json.loads(self._source)
        except (ValueError, RecursionError):
            return False
        if not isinstance(answer, dict):
            return False
        return (
            answer.get("success") is False or answer.get("ok") is False or bool(answer.get("error"))
        )
