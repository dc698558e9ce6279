"""A worker's part in a shared crawl: its frontier, its gate, and keeping in touch with Redis."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress

from sitecopy.config.configure import Config
from sitecopy.errors import SitecopyError
from sitecopy.frontier.redis.connection import Down
from sitecopy.frontier.redis.frontier import POLL, FleetFrontier
from sitecopy.frontier.redis.gate import FleetGate
from sitecopy.frontier.redis.limits import FleetAllowance, FleetRateLimit
from sitecopy.frontier.redis.round import Round
from sitecopy.store.catalog import Store

logger = logging.getLogger("sitecopy")

_BEAT_SECONDS = 0.5

Halt = Callable[[str, SitecopyError], None]


class Fleet:
    """Gives a crawl the shared frontier, gate and limits, and renews its leases until `stop`."""

    def __init__(self, config: Config, store: Store, *, depth_matters: bool) -> None:
        """Joins the crawl. Call it before the store's run is begun, or taken up if `resumed`."""
        self._round = round = Round(config, store)
        self._connection = round.connection
        self.resumed, self.worker = round.resumed, round.connection.worker
        self.frontier = FleetFrontier(
            round, store, depth_matters=depth_matters, passes_over=bool(config.options.max_pages)
        )
        self.gate = FleetGate(round.connection, config.for_host)
        self.allowance = FleetAllowance(round.connection)
        self._counts_pages = bool(config.options.max_pages)
        rate = config.options.limit_rate
        self.rate_limit = FleetRateLimit(rate, round.connection) if rate else None

    def start(self, wake: Callable[[], None], halt: Halt) -> None:
        """`wake` has the engine ask the frontier for work."""
        self._task = asyncio.ensure_future(self._keep_in_touch(wake, halt))

    def stop(self) -> None:
        self._task.cancel()

    async def _keep_in_touch(self, wake: Callable[[], None], halt: Halt) -> None:
        next_beat = 0.0
        try:
            while True:
                if time.monotonic() >= next_beat and not self._round.finished:
                    with suppress(Down):
                        await self._beat()
                    next_beat = time.monotonic() + _BEAT_SECONDS
                wake()
                await asyncio.sleep(POLL)
        except SitecopyError as error:
            halt("error", error)

    async def _beat(self) -> None:
        connection, frontier = self._connection, self.frontier
        if connection.is_up and not frontier.is_lost:
            frontier.renew()
            if self._counts_pages:
                self.allowance.listen()
        elif await asyncio.to_thread(connection.answers):
            connection.is_up = True
            lost = self._round.rejoin() or frontier.is_lost
            frontier.is_lost = False
            if lost and not self._round.finished:
                logger.warning(
                    "Redis at %s has lost data; sending it this shard's", connection.address
                )
                frontier.restore()
                self.allowance.report_all()
            self.gate.report_all()
            frontier.renew()
            if connection.trouble:
                logger.info("Redis at %s is back", connection.address)
                connection.trouble = ""
