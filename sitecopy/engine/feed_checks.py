"""Scrapy finds a bad feed only with the first item, and then crawls on without it."""

from __future__ import annotations

import codecs
import re
from collections.abc import Mapping
from typing import Any

from scrapy.settings import BaseSettings

from sitecopy.errors import Exit, SitecopyError
from sitecopy.util import paths

_ALWAYS_FILLED = ("time", "batch_time", "batch_id")


def check(settings: BaseSettings, spider: object) -> None:
    """Makes no file. A `~` in a feed's path is expanded, which Scrapy does not do."""
    feeds = settings.getdict("FEEDS")
    for uri, options in feeds.items():
        if problem := _uri_problem(str(uri), settings, spider, options) or _problem(
            options, settings
        ):
            raise SitecopyError(f"the feed {uri}: {problem}", Exit.USAGE)
    checked = {_checked_path(uri): options for uri, options in feeds.items()}
    if checked.keys() != feeds.keys() and not settings.frozen:
        settings.set("FEEDS", checked, settings.getpriority("FEEDS") or 0)


def _uri_problem(
    uri: str, settings: BaseSettings, spider: object, options: Mapping[str, Any]
) -> str:
    scheme = re.match(r"(\w\w+)://", uri)
    if scheme and scheme[1].lower() not in settings.getwithbase("FEED_STORAGES"):
        return f"FEED_STORAGES has nothing for {scheme[0]}"
    has_own_parameters = settings["FEED_URI_PARAMS"] or options.get("uri_params")
    return "" if has_own_parameters else _unfilled(uri, spider)


def _unfilled(uri: str, spider: object) -> str:
    for name in re.findall(r"%\((\w*)\)", uri):
        if name not in _ALWAYS_FILLED and not hasattr(spider, name):
            return f"%({name})s is neither %(time)s nor an attribute of the spider"
    return ""


def _problem(options: Mapping[str, Any], settings: BaseSettings) -> str:
    formats = settings.getwithbase("FEED_EXPORTERS")
    if "format" in options and str(options["format"]) not in formats:
        return f"its format must be one of {', '.join(map(str, formats))}"
    if not str(options.get("batch_item_count") or 0).isdecimal():
        return "its batch_item_count must be a whole number"
    try:
        codecs.lookup(options.get("encoding") or "utf-8")
    except (LookupError, TypeError, ValueError):
        return f"there is no encoding {options['encoding']!r}"
    return ""


def _checked_path(uri: object) -> object:
    if re.search(r"^\w\w+:", str(uri)):
        return uri
    path = paths.user_path(str(uri), "the feed")
    if "%(" not in str(uri) and (cause := paths.why_unwritable(path)):
        raise SitecopyError(f"cannot write the feed {uri}: {cause}", Exit.FILE)
    return str(path) if str(uri).startswith("~") else uri
