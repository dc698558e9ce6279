"""A live line on a terminal. Anywhere else the log has a line for each URL."""

from __future__ import annotations

import logging
import sys
from collections import deque
from typing import TYPE_CHECKING

from scrapy.settings import BaseSettings

from sitecopy.config.options import Options
from sitecopy.crawl.tally import Tally
from sitecopy.engine.wiring import is_debugging
from sitecopy.frontier.base import Frontier
from sitecopy.util.text import format_size

if TYPE_CHECKING:
    from rich.status import Status

_RATE_SAMPLES = 15


class Progress:
    """Shows the counts and the rate, and sets how much is logged."""

    def __init__(
        self, options: Options, tally: Tally, frontier: Frontier, settings: BaseSettings
    ) -> None:
        self._options = options
        self._tally = tally
        self._frontier = frontier
        self._debugging = is_debugging(settings)
        self._logs_to_file = bool(settings.get("LOG_FILE"))
        self._status: Status | None = None
        self._handlers: list[logging.StreamHandler] = []  # type: ignore[type-arg]
        self._samples: deque[tuple[float, int]] = deque([(0.0, 0)], _RATE_SAMPLES)

    def start(self) -> None:
        options = self._options
        live = sys.stderr.isatty() and not (options.quiet or self._debugging)
        if options.quiet or not self._debugging:
            terse = (live and not self._logs_to_file) or not options.verbose
            level = logging.ERROR if options.quiet else logging.WARNING if terse else logging.INFO
            logging.getLogger("sitecopy").setLevel(level)
        if not live:
            return
        from rich.console import Console

        self._handlers = [
            handler
            for handler in logging.root.handlers
            if isinstance(handler, logging.StreamHandler) and handler.stream is sys.stderr
        ]
        self._status = Console(stderr=True).status("Starting", refresh_per_second=5)
        self._status.start()
        self._redirect_log()

    def update(self) -> None:
        if self._status is None:
            return
        tally = self._tally
        then, before = self._samples[0]
        self._samples.append((tally.elapsed, tally.transferred))
        rate = (tally.transferred - before) / max(tally.elapsed - then, 0.001)
        errors = f"{tally.failed:,} errors"
        self._status.update(
            f"[bold]{tally.done:,}[/] done  {self._frontier.queued():,} queued  "
            f"{format_size(tally.transferred)}  {format_size(rate)}/s  "
            + (f"[red]{errors}[/]" if tally.failed else errors)
        )

    def stop(self) -> None:
        if self._status is not None:
            self._status.stop()
            self._redirect_log()

    def _redirect_log(self) -> None:
        # While the display is on, rich stands in for sys.stderr and prints above the live line.
        for handler in self._handlers:
            handler.setStream(sys.stderr)
