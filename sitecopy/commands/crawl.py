"""`scrapy crawl`, with wget's exit codes and without a traceback for bad input."""

from __future__ import annotations

import argparse
import logging
import sys

from scrapy.commands import crawl

from sitecopy.errors import Exit, SitecopyError
from sitecopy.util.paths import file_to_write
from sitecopy.util.text import printable


class Command(crawl.Command):
    """An entry point gives this to every Scrapy project, so other spiders get Scrapy's own."""

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        if not (self._is_own_project() or args == ["sitecopy"]):
            super().process_options(args, opts)
            return
        from sitecopy.engine import launch, setting_checks

        assert self.settings is not None
        try:
            pairs = (given.partition("=") for given in opts.set)
            setting_checks.apply(self.settings, ((n, value) for n, sign, value in pairs if sign))
            opts.pidfile = opts.pidfile and str(file_to_write(opts.pidfile, "--pidfile"))
            opts.profile = opts.profile and str(file_to_write(opts.profile, "--profile"))
            super().process_options(args, opts)
            setting_checks.check_process(self.settings)
        except SitecopyError as error:
            print(f"sitecopy: {printable(str(error))}", file=sys.stderr)
            sys.exit(error.code)
        if self._is_own_project():
            launch.quieten_scrapy(self.settings)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        process = self.crawler_process
        assert process is not None and self.settings is not None
        is_known = len(args) == 1 and args[0] in process.spider_loader.list()
        try:
            if len(args) == 1 and not is_known and self._is_own_project():
                raise SitecopyError(f"there is no spider {args[0]!r}; try: scrapy list")
            if not (is_known and hasattr(process.spider_loader.load(args[0]), "prepare_shell")):
                super().run(args, opts)
                return
            from sitecopy.engine import launch

            self.exitcode = launch.run(process, process.create_crawler(args[0]), opts.spargs)
        except SitecopyError as error:
            if self.settings.get("LOG_FILE"):
                logging.getLogger("sitecopy").error("%s", printable(str(error)))
            print(f"sitecopy: {printable(str(error))}", file=sys.stderr)
            self.exitcode = error.code
        except KeyboardInterrupt:  # before Scrapy's own handler was in place
            self.exitcode = Exit.INTERRUPTED

    def _is_own_project(self) -> bool:
        return self.settings is not None and self.settings["COMMANDS_MODULE"] == __package__
