"""A refusal in the form that Scrapy's components expect."""

from __future__ import annotations

from scrapy.exceptions import IgnoreRequest

from sitecopy.site.refusal import Refused
from sitecopy.site.transition import Alias, Failure


class RequestRefused(Refused, IgnoreRequest):
    """A rule does not allow the request; `refusal` says which, and why."""


class Settled(IgnoreRequest):
    """A middleware of ours has found out what is to be recorded for the request's URL."""

    def __init__(self, answer: Alias | Failure) -> None:
        is_alias = isinstance(answer, Alias)
        super().__init__("it is another name for a page" if is_alias else "it cannot be judged")
        self.answer = answer
