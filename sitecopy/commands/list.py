"""`scrapy list`, which Scrapyd relies on, and which by itself knows no add-on's spiders."""

from __future__ import annotations

import argparse

from scrapy.commands import list as stock

from sitecopy.addon import Addon


class Command(stock.Command):
    """An entry point gives this to every Scrapy project. It adds our spider only where asked."""

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings is not None
        addons = self.settings.getdict("ADDONS")
        if any(addons.get(name) is not None for name in (Addon, "sitecopy.addon.Addon")):
            Addon.update_pre_crawler_settings(self.settings)
        super().run(args, opts)
