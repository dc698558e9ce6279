"""The queries that the old site is known to have answered, whether or not the copy holds them."""

from __future__ import annotations

from collections import Counter

from sitecopy.publish.addresses import Address, NewAddresses
from sitecopy.publish.layout import SiteTree, is_requisite
from sitecopy.site.snapshot import Site
from sitecopy.store import visits
from sitecopy.store.records import Outcome

_MOST_NAMES = 200


class KnownQueries:
    """A query counts unless it gave the very page that its path gives without it."""

    def __init__(self, site: Site, addresses: NewAddresses, layout: SiteTree) -> None:
        moves = (*layout.moves.values(), *layout.spellings.values())
        lacking = visits.of_run(site.store, site.run.id, Outcome.REFUSED, Outcome.FAILED)
        known = [move.address for move in moves if not is_requisite(move.media_type)]
        known += (addresses.address(visit.url) for visit in lacking if "?" in visit.url)
        self._paths: set[str] = set()
        counts: Counter[str] = Counter()
        for address in known:
            if not address.host and (fields := addresses.fields(address)):
                self._paths.add(_path(address))
                counts.update(field.partition("=")[0] for field in fields)
        self.names = sorted(name for name, _ in counts.most_common(_MOST_NAMES))
        """Of the parameters by which the old server chose what to send."""

    def has_any_at(self, address: Address) -> bool:
        return _path(address) in self._paths


def _path(address: Address) -> str:
    return address.bare.key.removesuffix("/")
