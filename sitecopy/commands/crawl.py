"""`scrapy crawl`, with wget's exit codes and without a traceback for bad input."""

from __future__ import annotations

import argparse
import logging
import sys

from scrapy.commands import crawl

from sitecopy.engine import launch
from sitecopy.errors import Exit, SitecopyError
from sitecopy.util.text import printable


class Command(crawl.Command):
    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        assert self.settings is not None
        launch.quieten_scrapy(self.settings)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        process = self.crawler_process
        assert process is not None and self.settings is not None
        if len(args) != 1:
            super().run(args, opts)  # says what is wrong
        try:
            if args[0] not in process.spider_loader.list():
                raise SitecopyError(f"there is no spider {args[0]!r}; try: scrapy list")
            self.exitcode = launch.run(process, process.create_crawler(args[0]), opts.spargs)
        except SitecopyError as error:
            if self.settings.get("LOG_FILE"):
                logging.getLogger("sitecopy").error("%s", printable(str(error)))
            print(f"sitecopy: {printable(str(error))}", file=sys.stderr)
            self.exitcode = error.code
        except KeyboardInterrupt:  # before Scrapy's own handler was in place
            self.exitcode = Exit.INTERRUPTED
