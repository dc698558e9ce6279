"""A refusal in the form that Scrapy's components expect."""

from __future__ import annotations

from scrapy.exceptions import IgnoreRequest

from sitecopy.site.refusal import Refused


class RequestRefused(Refused, IgnoreRequest):
    """A rule does not allow the request; `refusal` says which, and why."""
