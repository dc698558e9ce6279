"""`_redirects`, which Netlify and Cloudflare Pages read in different ways.

Netlify takes the first rule that fits. A rule fits a request that has its parameters, whatever
others it has, and whether or not its path ends in a slash. Only `!` lets a rule win over a file.
Cloudflare drops a rule with a `!` or a parameter, and takes `:name` anywhere for a wildcard.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote, unquote_plus

from sitecopy.publish import names
from sitecopy.publish.addresses import Address, NewAddresses
from sitecopy.publish.hosts import CLOUDFLARE_RULES, StaticHost
from sitecopy.publish.layout import Move, SiteTree
from sitecopy.publish.queries import KnownQueries

_LONGEST_ON_CLOUDFLARE = 1000
_LITERAL_VALUE = re.compile(r"[^:\s\ufffd][^\s\ufffd]*")


class RedirectsFile:
    """What these formats cannot say is left to the script of the page at the same path."""

    def __init__(
        self,
        addresses: NewAddresses,
        layout: SiteTree,
        queries: KnownQueries,
        moves: Sequence[Move],
        host: StaticHost | None,
    ) -> None:
        self._addresses = addresses
        self._layout = layout
        self._queries = queries
        self._host = host
        self._with_query = [move for move in moves if move.address.query]
        bare = [move for move in moves if not move.address.query]
        self._paths = [move for move in bare if self._is_for_any_query(move)]
        self._hidden = [
            move for move in bare if not self._is_for_any_query(move) and self._is_hidden(move)
        ]

    @property
    def cloudflare_rules(self) -> int:
        """How many rules Cloudflare has to count to reach the last of its own."""
        return len(self._paths) * (1 if self._host else 2)

    def lines(self) -> Iterator[str]:
        if self._host is StaticHost.CLOUDFLARE:
            yield "# Written by sitecopy publish, for Cloudflare Pages."
            yield from [*filter(None, map(self._for_cloudflare, self._paths))][:CLOUDFLARE_RULES]
            return
        is_for_both = self._host is not StaticHost.NETLIFY
        yield "# Written by sitecopy publish. Netlify reads the rules with a !."
        for move in sorted(self._with_query, key=lambda move: -move.address.query.count("&")):
            if line := self._with_parameters(move):
                yield line
        yield from (f"{self._source(move)} {_file(move)} 200!" for move in self._hidden)
        last = []
        for move in self._paths:
            if not self._suits_netlify(move):
                continue
            source = self._source(move)
            yield f"{source.replace(':', '%3A')} {_target(move)} 301!"
            if is_for_both and (line := self._for_cloudflare(move)):
                yield line
            if ":" in source:  # after a wildcard, Cloudflare reads only 100 more rules
                last.append(f"{source} {_target(move)} 301!")
        yield from last

    def _is_for_any_query(self, move: Move) -> bool:
        """Its rule would also take the queries that choose another page. A feed needs one still."""
        return move.media_type.endswith("xml") or not self._queries.has_any_at(move.address)

    def _is_hidden(self, move: Move) -> bool:
        """Whether another page has the file, and so no script of ours there leads on."""
        is_taken = self._layout.served_at(move.address) is not None
        return is_taken and move.href.startswith("/") and self._suits_netlify(move)

    def _suits_netlify(self, move: Move) -> bool:
        """Not if the rule would take its own target too, or the page with the other ending."""
        path = move.address.path
        target = move.href.removeprefix(self._addresses.base_path).partition("#")[0]
        ends = (Address(target), move.address)
        if len({names.folded(end.key.rstrip("/")) for end in ends}) == 1:
            return False
        other = Address(path.removesuffix("/") if path.endswith("/") else f"{path}/")
        there = self._layout.served_at(other)
        return not (there and there.address.key == other.key)

    def _with_parameters(self, move: Move) -> str:
        """Netlify unescapes a request's values but not its names, and no part of a rule."""
        pairs = [field.partition("=") for field in move.address.query[1:].split("&")]
        fields = {quote(name, safe="%"): unquote_plus(value) for name, _, value in pairs}
        are_literal = all(_LITERAL_VALUE.fullmatch(v) and v.isprintable() for v in fields.values())
        if len(fields) < len(pairs) or "" in fields or not are_literal:
            return ""
        # Answered in place, an address keeps what the rule did not ask about, and the page's
        # script can tell whether that chooses another page.
        is_in_place = move.href.startswith("/") and move.media_type == "text/html"
        target, status = (_file(move), "200!") if is_in_place else (_target(move), "301!")
        query = (f"{name}={value}" for name, value in fields.items())
        return " ".join([self._source(move), *query, target, status])

    def _for_cloudflare(self, move: Move) -> str:
        line = f"{self._source(move).replace(':', '%3A')} {_target(move)} 301"
        return line if len(line) <= _LONGEST_ON_CLOUDFLARE else ""

    def _source(self, move: Move) -> str:
        """As a browser sends it, but for what would be a wildcard."""
        path = self._addresses.base_path + quote(move.address.path, safe="/%@+,=:()!';&$")
        return path.replace("/:", "/%3A")


def _file(move: Move) -> str:
    return re.sub("[?#].*", "", _target(move))


def _target(move: Move) -> str:
    """`:name` would stand for any text."""
    return re.sub(r":(?!//|\d+/)", "%3A", move.escaped_href)
