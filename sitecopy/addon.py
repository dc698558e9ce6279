"""Adds sitecopy to an existing Scrapy project: `ADDONS = {"sitecopy.addon.Addon": 0}`."""

from __future__ import annotations

from scrapy.settings import BaseSettings

_SPIDERS = "sitecopy.spiders"


class Addon:
    """Makes the spider known to the project.

    That is all that is needed. The spider brings its own components, in its own copy of the
    settings, and so the project's other spiders run as they did.
    """

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        modules = settings.getlist("SPIDER_MODULES")
        if _SPIDERS not in modules:
            priority = settings.getpriority("SPIDER_MODULES") or "addon"
            settings.set("SPIDER_MODULES", [*modules, _SPIDERS], priority)
