"""Scrapy's item processor, which also knows whose item is in the pipelines."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

from scrapy.exceptions import DropItem
from scrapy.pipelines import ItemPipelineManager

from sitecopy.engine.culprits import culprit
from sitecopy.engine.leases import Lease, Stage
from sitecopy.engine.parts import parts_of
from sitecopy.errors import Exit
from sitecopy.site.refusal import Refusal
from sitecopy.site.transition import Failure

_LEASE: ContextVar[Lease | None] = ContextVar("lease", default=None)


def current_lease() -> Lease | None:
    """For a pipeline: whose item this is, whatever earlier pipelines have turned it into.

    None for an item of the user's own.
    """
    return _LEASE.get()


class ItemProcessor(ItemPipelineManager):
    """Notes on the lease which pipeline dropped its item, or failed on it."""

    async def open_spider_async(self) -> None:
        assert self.crawler is not None
        parts = parts_of(self.crawler)
        self._leases = parts.leases
        first = self.middlewares[0] if self.middlewares else None
        parts.queue.holds_links = not vars(type(first)).get("saves_at_once")
        await super().open_spider_async()

    async def process_item_async(self, item: Any) -> Any:
        lease = self._leases.for_item(item)
        token = _LEASE.set(lease)
        try:
            item = await super().process_item_async(item)
        except Exception as error:
            if lease and lease.stage is Stage.ANSWERED:
                _note(lease, error)
            raise
        finally:
            _LEASE.reset(token)
        if lease and lease.stage is Stage.ANSWERED:
            lease.instead = Refusal("pipeline", "SavePipeline is not in ITEM_PIPELINES")
        return item


def _note(lease: Lease, error: Exception) -> None:
    name = culprit(error) or "an item pipeline"
    if isinstance(error, DropItem):
        reason = f"{name} dropped it: {error}" if str(error) else f"{name} dropped it"
        lease.instead, lease.stage = Refusal("pipeline", reason), Stage.DROPPED
    else:
        lease.instead = Failure(f"{name} raised {type(error).__name__}: {error}", Exit.OTHER)
