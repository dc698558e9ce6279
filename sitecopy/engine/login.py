"""Logs in as a person would: fetches the form, fills it in, submits it and reads the answer."""

from __future__ import annotations

import logging
import re
from urllib.parse import parse_qsl

from scrapy.exceptions import IgnoreRequest

from sitecopy.crawl.classify import status_failure
from sitecopy.crawl.exchange import Purpose
from sitecopy.crawl.login_page import LoginPage
from sitecopy.engine.fetching import Fetcher
from sitecopy.errors import Exit, FetchError, SitecopyError
from sitecopy.frontier.base import Job
from sitecopy.reading.login_form import LoginForm, field_names
from sitecopy.site.refusal import Refused
from sitecopy.util.text import printable
from sitecopy.web import urls
from sitecopy.web.access.credentials import Credentials

logger = logging.getLogger("sitecopy")

_BY_BROWSER = "log in with `sitecopy login URL --save FILE`, and give storage_state=FILE"


async def log_in(fetcher: Fetcher, credentials: Credentials) -> None:
    """Raises SitecopyError, with the cause, if the site does not accept the login."""
    try:
        await _FormLogin(fetcher, credentials).run()
    except FetchError as error:
        raise SitecopyError(f"the login failed: {error}", error.code) from None


class _FormLogin:
    """Where `login_url` shows no form, it is the form's target, and gets the data as given."""

    def __init__(self, fetcher: Fetcher, credentials: Credentials) -> None:
        self._fetcher = fetcher
        self._credentials = credentials
        self._url = credentials.login_url
        self._data = credentials.post_data
        self._given = field_names(self._data)
        self._login = credentials.form_login

    async def run(self) -> None:
        page = await self._open()
        form = page and (page.form(self._given) or (self._login and page.first_step()))
        if page and form and self._may_have_secrets(form):
            await self._submit(page, form)
        elif self._data:
            await self._post_as_given(page, form or None)
        elif not (page and page.offers_logout):
            raise self._failure(_why_no_form(page, form or None))

    async def _open(self) -> LoginPage | None:
        try:
            return await self._fetch(Job(self._url))
        except FetchError:
            if self._data:
                return None  # some targets of forms hang up on anything but a POST
            raise

    async def _submit(self, page: LoginPage, form: LoginForm) -> None:
        body = form.filled(self._data, self._login)
        answer = await self._fetch(Job(form.action, referrer=page.url), body)
        if answer and not form.password_fields and not answer.offers_logout:
            second = answer.form(())
            if second and self._may_have_secrets(second):
                await self._submit(answer, second)
                return
            if second:
                raise self._failure(_why_no_form(answer, second))
        if cause := self._refusal(answer, form.action, form):
            raise self._failure(cause + self._hint(page, form))
        _announce(answer)

    async def _post_as_given(self, page: LoginPage | None, form: LoginForm | None) -> None:
        answer = await self._fetch(Job(self._url), self._data)
        cause = self._refusal(answer, self._url, None)
        if not cause:
            _announce(answer)
        elif not (page and page.offers_logout):  # else the session is good, so there was no form
            is_page = page and page.reply.head.status == 200
            raise self._failure(f"{cause}; {_why_no_form(page, form)}" if is_page else cause)

    async def _fetch(self, job: Job, body: bytes = b"") -> LoginPage | None:
        """None if it redirects out of scope, having set its cookies."""
        try:
            job, reply = await self._fetcher.fetch(job, Purpose.LOGIN, body)
        except (Refused, IgnoreRequest):
            return None
        return LoginPage(job.url, reply)

    def _may_have_secrets(self, form: LoginForm) -> bool:
        return self._credentials.trusts(urls.split(form.action))

    def _refusal(self, answer: LoginPage | None, target: str, form: LoginForm | None) -> str:
        """Why the answer to a POST to `target` is no success, or ""."""
        if answer is None:
            return ""
        status = answer.reply.head.status
        if answer.asks_second_factor:
            return f"the site asks for a second factor; {_BY_BROWSER}"
        # A login may well send us on to a page that does not exist.
        if status in (401, 403) or (status >= 400 and answer.url == target):
            cause = status_failure(answer.reply).detail
        elif answer.refuses(form):
            cause = "the site did not accept it"
        else:
            return ""
        said = self._without_secrets(answer.complaint)
        return f'{cause} (it says: "{said}")' if said else cause

    def _hint(self, page: LoginPage, form: LoginForm) -> str:
        if page.has_captcha:
            return f"; the form has a CAPTCHA, so {_BY_BROWSER}"
        if not self._login and not self._given.issuperset(form.typed_fields):
            return f"; the form's fields are {', '.join(form.typed_fields)}"
        return ""

    def _without_secrets(self, text: str) -> str:
        """A site's complaint may repeat what was typed."""
        values = [value for _, value in parse_qsl(self._data.decode(errors="replace"))]
        for secret in filter(None, (*values, *(self._login or ()))):
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
        return text

    @staticmethod
    def _failure(cause: str) -> SitecopyError:
        return SitecopyError(f"the login failed: {cause}", Exit.AUTH)


def _why_no_form(page: LoginPage | None, form: LoginForm | None) -> str:
    if form:
        origin = urls.split(form.action).origin
        return (
            f"the form would send your password to {origin}, which you have not named; "
            f"give its login page as login_url or, for single sign-on, {_BY_BROWSER}"
        )
    if page and page.reply.head.status >= 400:
        return f"login_url answers {status_failure(page.reply).detail}"
    return f"login_url shows no login form; if a script makes it, {_BY_BROWSER}"


def _announce(answer: LoginPage | None) -> None:
    if answer and answer.offers_logout:
        logger.info("Logged in: %s offers a logout", printable(answer.url.partition("?")[0]))
    else:
        logger.info("Logged in, as far as can be told: the site did not refuse the login")
