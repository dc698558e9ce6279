"""The form on a login page, filled in as a browser would submit it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from urllib.parse import unquote_plus, urlencode

import turbohtml

from sitecopy.links import charsets
from sitecopy.web import urls
from sitecopy.web.access.credentials import Login
from sitecopy.web.logins import is_login_url

_PASSWORD = "input[type=password i][name]:not([disabled])"
_SIGN_UP = re.compile(r"/(?:register|sign[-_]?up|join)(?:\.\w+|/)?$", re.IGNORECASE)
_TYPED = "input[name]:is(:not([type]), [type=text i], [type=email i], [type=tel i])"
_SUBMIT = "input[type=submit i], button:is(:not([type]), [type=submit i])"
_LIKELY_USER = (
    "[autocomplete~=username i], [type=email i], [name*=user i], [name*=login i], [name*=mail i]"
)


@dataclass(frozen=True, slots=True)
class LoginForm:
    """A posted form. Those that a script submits state no method, and are none."""

    action: str
    preset: tuple[tuple[str, str], ...]
    """What it sends untouched: hidden fields, ticked boxes, empty fields and its first button."""
    user_field: str
    password_fields: tuple[str, ...]
    typed_fields: tuple[str, ...]
    """All in which a person would type, those for the user and the password included."""
    codec: str

    @classmethod
    def of(cls, form: turbohtml.Element, base: str, codec: str) -> LoginForm:
        preset = form.form_data()
        action = form.attr("action")
        if button := form.select_one(_SUBMIT):
            action = button.attr("formaction") or action
            if name := button.attr("name"):
                preset.append((name, button.attr("value") or ""))
        typed = form.select(_TYPED)
        likely = [field for field in typed if field.matches(_LIKELY_USER)]
        passwords = _names(form.select(_PASSWORD))
        return cls(
            action=urls.resolve(action or "", base) or "",
            preset=tuple(preset),
            user_field=next(iter(_names(likely or typed)), ""),
            password_fields=passwords,
            typed_fields=_names(typed) + passwords,
            codec="utf-8" if "utf-8" in (form.attr("accept-charset") or "").lower() else codec,
        )

    def filled(self, data: bytes, login: Login | None) -> bytes:
        """The body to post. `data` is the user's, and goes as it was typed."""
        typed = {}
        if login:
            typed = {self.user_field: login.user} | dict.fromkeys(
                self.password_fields, login.password
            )
        given = field_names(data)
        fields = [(name, typed.get(name, value)) for name, value in self.preset]
        kept = [(name, value) for name, value in fields if name not in given]
        ours = urlencode(kept, encoding=self.codec, errors="xmlcharrefreplace").encode()
        return b"&".join(filter(None, (ours, data)))


def field_names(data: bytes) -> set[str]:
    pairs = data.decode(errors="replace").split("&")
    return {unquote_plus(pair.partition("=")[0]) for pair in pairs if "=" in pair}


def find(
    page: turbohtml.Document, url: str, charset: str, given: Collection[str]
) -> LoginForm | None:
    """The form to log in with: not one to sign up, nor a newsletter's with its `email` field."""

    def is_candidate(form: LoginForm) -> bool:
        if len(form.password_fields) == 1:
            return not _SIGN_UP.search(urls.split(form.action).path)
        has_all_given = set(given) <= {name for name, _ in form.preset}
        return bool(given) and has_all_given and set(form.password_fields) <= set(given)

    def fitness(form: LoginForm) -> tuple[int, int]:
        return sum(name in given for name in form.typed_fields), -len(form.typed_fields)

    forms = _posted_forms(page, url, charsets.query_codec(charset))
    return max(filter(is_candidate, forms), key=fitness, default=None)


def find_first_step(page: turbohtml.Document, url: str, charset: str) -> LoginForm | None:
    """A login form that asks for the name alone, and leaves the password to the next page."""
    forms = _posted_forms(page, url, charsets.query_codec(charset))
    steps = (form for form in forms if len(form.typed_fields) == 1 and is_login_url(form.action))
    return next(steps, None)


def _posted_forms(page: turbohtml.Document, url: str, codec: str) -> Iterator[LoginForm]:
    base = page.select_one("base[href]")
    base_url = (base and urls.resolve(base.attr("href") or "", url)) or url
    for form in page.select("form[method=post i]"):
        # A form with no action goes to its own page, whatever the base is.
        found = LoginForm.of(form, base_url if form.attr("action") else url, codec)
        if found.action.startswith("http"):
            yield found


def _names(fields: list[turbohtml.Element]) -> tuple[str, ...]:
    return tuple(field.attr("name") or "" for field in fields)
