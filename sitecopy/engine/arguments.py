"""From a spider's class, its arguments and Scrapy's settings to the crawl's options."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

from scrapy import Spider
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from sitecopy.config.configure import PREFIX, SITES, Config, configure, option_name
from sitecopy.config.memory import Memory
from sitecopy.config.options import SPECS, Group
from sitecopy.engine import feed_checks, setting_checks, wiring
from sitecopy.engine.url_list import page_links
from sitecopy.errors import Exit, SitecopyError
from sitecopy.render import requirements
from sitecopy.store import memory


def take_own_arguments(
    subclass: type[Spider], base: type[Spider], arguments: dict[str, Any]
) -> dict[str, Any]:
    """Remove and give those that the subclass declares, in `__init__` or as class attributes.

    A parameter wins over an option of the same name, so that a new option breaks no subclass.
    An attribute does not, since a callback may well be called `search` or `title`.
    """
    attributes = set(dir(subclass)) - set(SPECS)
    declared = set(inspect.signature(subclass.__init__).parameters) | attributes
    declared -= set(inspect.signature(base.__init__).parameters) | set(dir(base))
    return {name: arguments.pop(name) for name in declared & arguments.keys()}


def read_config(
    spider: Spider | type[Spider],
    settings: BaseSettings,
    arguments: Mapping[str, Any],
    *,
    has_own_start: bool,
    is_confined: bool,
    is_inspection: bool = False,
) -> Config:
    setting_checks.check_all(settings)
    feed_checks.check(settings, spider)
    ours = {name: settings[name] for name in map(str, settings) if name.startswith(PREFIX)}
    if isinstance(ours.get(SITES), str):
        try:
            ours[SITES] = settings.getdict(SITES)
        except (ValueError, TypeError):
            message = f'{SITES} takes a JSON object, such as {{"example.org": {{"wait": 1}}}}'
            raise SitecopyError(message, Exit.USAGE) from None
    if is_confined:
        _refuse_commands(
            arguments, {name: ours[name] for name in ours if _is_typed(settings, name)}
        )
    fallback = wiring.options_from_scrapy(settings)
    if domains := getattr(spider, "allowed_domains", None):
        fallback["domains"] = domains
    has_file = arguments.get("input_file") or ours.get(f"{PREFIX}INPUT_FILE")
    if (start_urls := getattr(spider, "start_urls", None)) and not has_file:
        fallback["start"] = start_urls
    name = spider.name if has_own_start else ""
    config = configure(
        arguments,
        ours,
        fallback,
        confined=is_confined,
        spider_name=name,
        page_links=page_links,
        recall=(lambda _: Memory()) if is_inspection else memory.recall,
    )
    maker = "" if spider.name == "sitecopy" else spider.name
    return _with_browser(replace(config, memory=replace(config.memory, spider=maker)))


def _is_typed(settings: BaseSettings, name: str) -> bool:
    return (settings.getpriority(name) or 0) >= SETTINGS_PRIORITIES["cmdline"]


def _refuse_commands(arguments: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
    """Whoever can reach Scrapyd's API gives these, and must get no shell by them."""
    sites = settings.get(SITES)
    tunings = [each for each in sites.values() if isinstance(each, Mapping)] if sites else []
    names = chain(arguments, (name.removeprefix(PREFIX) for name in settings), *tunings)
    if "on_finish" in map(option_name, names):
        message = "on_finish cannot be set through Scrapyd's API; put it in settings.py"
        raise SitecopyError(message, Exit.USAGE)


def _with_browser(config: Config) -> Config:
    """The default of `render`. Opening the store takes it back for a copy that was made without.

    A fleet's workers must all be alike, so there one that lacks a browser only says so.
    """
    options = config.options
    if "render" in config.given or not options.remembers:
        return config
    if not options.crawl_id and requirements.to_install(options):
        return config
    return replace(config, options=replace(options, render="auto"))


def for_inspection(config: Config, folder: str) -> Config:
    """`scrapy fetch`, `parse` and `shell` must leave the copy alone, and write nothing else."""
    unset: dict[str, Any] = {
        name: spec.default
        for name, spec in SPECS.items()
        if spec.group in (Group.OUTPUT, Group.FLEET) or name in ("save_cookies", "render", "layout")
    }
    unset |= {"out": folder, "quiet": True}
    return replace(config, options=replace(config.options, **unset))
