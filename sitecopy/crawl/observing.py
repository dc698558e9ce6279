"""Shows a crawl's answers to the steering by yield and to the loop guards."""

from __future__ import annotations

from functools import partial

from sitecopy.crawl.exchange import Exchange, Reply, read_body
from sitecopy.crawl.yields import arrival_of
from sitecopy.scope.loops.model import Fingerprints, Observation
from sitecopy.scope.traps import Traps
from sitecopy.scope.yields.steering import Steering
from sitecopy.store.bodies import Bodies
from sitecopy.store.captures import Parsed
from sitecopy.store.records import Capture


class LoopObserver:
    def __init__(self, bodies: Bodies, steering: Steering, traps: Traps) -> None:
        self._bodies = bodies
        self._steering = steering
        self._traps = traps

    def observe(
        self,
        exchange: Exchange,
        reply: Reply | None,
        capture: Capture,
        parsed: Parsed | None,
        *,
        is_shown: bool,
    ) -> str:
        """Gives an earlier URL, if the loop guards take this for the same page."""
        job, read = exchange.job, partial(read_body, self._bodies, reply, capture)
        self._steering.observe(
            arrival_of(job, capture, parsed, read, is_held=bool(exchange.earlier))
        )
        prints = Fingerprints.unpack((parsed and parsed.prints) or ())
        links, content = parsed.document.links if parsed else (), capture.content
        seen = Observation(job.url, content.digest, content.media_type, prints, links, is_shown)
        return self._traps.observe(seen)
