"""Redirects for nginx, Apache and hosts that read `_redirects`.

A site's URLs are untrusted, and each of these languages gives `$`, `%`, quotes or spaces a
meaning. So no byte of a URL is written as it is unless it is known to be harmless there.
"""

from __future__ import annotations

import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from urllib.parse import unquote_plus, unquote_to_bytes

from sitecopy.publish.addresses import Address, NewAddresses
from sitecopy.publish.hosts import StaticHost
from sitecopy.publish.layout import Move, SiteTree, is_requisite
from sitecopy.publish.names import OWN
from sitecopy.publish.queries import KnownQueries
from sitecopy.publish.redirects_file import RedirectsFile

NGINX = f"{OWN}nginx.conf"
APACHE = ".htaccess"
REDIRECTS = "_redirects"

_LONGEST = 3800
"""nginx reads no word of more than 4,096 bytes."""
_PLAIN = frozenset((string.ascii_letters + string.digits + "_-").encode())
_EXACT = re.compile(r"[\w/.~:,@+=() -]*")
_MOST_SPELLINGS = 600
"""Apache reads every rule for each request. A browser finds the other spellings by script."""
# Types that a browser insists on, and that a server's own table may lack.
_TYPES = {"mjs": "text/javascript", "xsl": "text/xml", "vtt": "text/vtt", "rss": "text/xml"}


@dataclass(frozen=True, slots=True)
class _Rule:
    address: Address
    query: str
    """A pattern for the query; empty for any."""
    target: str
    """Empty where the file at the address is the answer."""
    passes_query: bool = False
    """The request's query goes along, so that the page can tell whether it answers that."""


class Rules:
    """One permanent redirect for each move, and for the likeliest spellings."""

    def __init__(
        self,
        addresses: NewAddresses,
        layout: SiteTree,
        queries: KnownQueries,
        host: StaticHost | None = None,
    ) -> None:
        self._addresses = addresses
        self._base = addresses.base_path
        self._by_path: defaultdict[bytes, list[_Rule]] = defaultdict(list)
        self.served: list[Move] = []
        self.unserved: list[tuple[Move, str]] = []
        """Each with the cause. Neither list has what only the old pages' own code asked for."""
        likely = (move for move in layout.spellings.values() if not move.is_rare)
        moves = [move for move in layout.moves.values() if not move.address.host]
        moves += islice(likely, _MOST_SPELLINGS)
        known = {m.address for m in moves} | {p.address for p in layout.placed.values()}
        self._queried = {address.bare.key for address in known if address.query}
        self._meanings = Counter(map(addresses.meaning, known))
        ruled = []
        for move in moves:
            rules = self._rules_for(move)
            if not (fault := self._fault(rules[0], layout)):
                self._by_path[unquote_to_bytes(move.address.path)] += rules
                ruled.append(move)
            is_code = move.address.query and move.media_type.endswith(("/css", "script"))
            if is_code or move.address.key in layout.spellings:
                continue
            if fault:
                self.unserved.append((move, fault))
            else:
                self.served.append(move)
        self._closed = self._close_files(layout, queries)
        """The paths at which a query that fits no rule gets the notice."""
        for rules in self._by_path.values():  # a rule for no query may take an ignored one too
            rules.sort(key=lambda rule: not rule.address.query)
        self.redirects = RedirectsFile(addresses, layout, queries, ruled, host)

    def _close_files(self, layout: SiteTree, queries: KnownQueries) -> set[bytes]:
        """A page's script can tell that it is not what a query asked for. A download has none."""
        answered: defaultdict[bytes, list[_Rule]] = defaultdict(list)
        for placed in layout.files():
            kind, address = placed.capture.content.media_type, placed.address
            is_download = kind != "text/html" and not (is_requisite(kind) or address.host)
            if is_download and placed.is_at_address and queries.has_any_at(address):
                answered[unquote_to_bytes(address.path)] = []
        held = (placed.address for placed in layout.placed.values() if placed.is_at_address)
        for address in dict.fromkeys((*held, *layout.idle_queries)):
            if not address.host and (path := unquote_to_bytes(address.path)) in answered:
                for each in dict.fromkeys((address, address.bare)):
                    answered[path].append(_Rule(each, self._query_pattern(each), ""))
        closed = set()
        for path, rules in answered.items():
            if not any(self._fault(rule, layout) for rule in rules):
                self._by_path[path] += dict.fromkeys(rules)
                closed.add(path)
        return closed

    def _rules_for(self, move: Move) -> list[_Rule]:
        address, target = move.address, move.escaped_href
        strict = _Rule(address, self._query_pattern(address), target)
        if address.query or address.key in self._queried:
            return [strict]
        if move.media_type != "text/html" or not target.startswith("/"):
            return [_Rule(address, "", target)]
        if "?" in target:
            return [strict]
        passing = _Rule(address, "", target.partition("#")[0], passes_query=True)
        return [strict, passing] if "#" in target else [passing]

    def _query_pattern(self, address: Address) -> str:
        """Matches the query however it is escaped or ordered, and with any ignored parameters.

        Where another saved address would match too, it matches the query only as it is written.
        """
        addresses, written = self._addresses, address.query[1:].split("&")
        kept = [f for f in written if f and not addresses.is_ignored(unquote_plus(f, "latin-1"))]
        ignored = f"((?:(?i:{addresses.ignored})=[^&]*+&?)*+)"
        each = "".join(rf"(?=(?:.*&)?{_escapable(field)}(?:&|\z))" for field in kept)
        loose = rf"^{each}{ignored}(?:[^&]++&?(?1)){{{len(kept)}}}\z"
        is_alone = self._meanings[addresses.meaning(address)] == 1 and len({*kept}) == len(kept)
        if not address.query or (is_alone and len(loose) <= _LONGEST):
            return loose
        return rf"^{_escapable(address.query[1:])}\z"

    def _fault(self, rule: _Rule, layout: SiteTree) -> str:
        address, path = rule.address, unquote_to_bytes(self._base + rule.address.path)
        if max(len(rule.query), len(_pattern(path)), len(rule.target)) > _LONGEST:
            return "it is too long for a rule"
        if re.search(rb"\0|//|/\.\.?(?:/|\Z)", path):
            return "servers refuse or change such a path"
        if address.path.startswith(OWN):
            return f"{OWN} is for the published site's own files"
        there = layout.served_at(address) if address.path.endswith("/") else None
        if there and not address.query and there.address.key + "/" == address.key:
            return "servers need that address for the page without its final slash"
        return ""

    def files(self) -> dict[str, str]:
        lines = {NGINX: self._nginx(), APACHE: self._apache(), REDIRECTS: self.redirects.lines()}
        return {file: "\n".join(text) + "\n" for file, text in lines.items()}

    def _nginx(self) -> Iterator[str]:
        base = unquote_to_bytes(self._base)
        yield "# Written by sitecopy publish. Include this file in the site's server block."
        yield "absolute_redirect off;"
        # 403 is what nginx says of a directory with no page, such as /2022/.
        yield f'error_page 403 404 =404 "{base.decode(errors="replace")}404.html";'
        for path, rules in self._by_path.items():
            # An exact location is found at once; expressions are tried in turn.
            text = (base + path).decode(errors="replace")
            place = f'= "{text}"' if _EXACT.fullmatch(text) else f'~ "^{_pattern(base + path)}\\z"'
            yield f"location {place} {{"
            for rule in rules:
                query = "$is_args$args" if rule.passes_query else ""
                action = f'return 301 "{rule.target}{query}";' if rule.target else "break;"
                yield (
                    f'    if ($args ~ "{rule.query}") {{ {action} }}'
                    if rule.query
                    else f"    {action}"
                )
            if path in self._closed:
                yield "    return 404;"
            yield "}"
        for extension, kind in _TYPES.items():
            yield f'location ~ "^{_pattern(base)}.*[.]{extension}\\z" {{ default_type {kind}; }}'

    def _apache(self) -> Iterator[str]:
        yield "# Written by sitecopy publish. It needs mod_rewrite and AllowOverride FileInfo."
        yield f"ErrorDocument 404 {self._base}404.html"
        yield "AddDefaultCharset Off"
        yield from (f"AddType {kind} .{extension}" for extension, kind in _TYPES.items())
        yield "<IfModule mod_rewrite.c>"
        yield "RewriteEngine On"
        for path, rules in self._by_path.items():
            for rule in rules:
                if rule.query:
                    yield f"RewriteCond %{{QUERY_STRING}} {rule.query}"
                target = rule.target.replace("%", r"\%")
                flags = "R=301,NE,L" if rule.passes_query else "R=301,NE,QSD,L"
                action = f"{target} [{flags}]" if target else "- [L]"
                yield f"RewriteRule ^{_pattern(path)}\\z {action}"
            if path in self._closed:
                yield f"RewriteRule ^{_pattern(path)}\\z - [R=404,L]"
        yield "</IfModule>"


def _pattern(text: bytes) -> str:
    return "".join(chr(b) if b in _PLAIN or b == ord("/") else rf"\x{b:02x}" for b in text)


def _escapable(query: str) -> str:
    """A pattern for a query, or a field of one, however it is escaped."""

    def spellings(byte: int) -> str:
        if byte in _PLAIN:
            return chr(byte)
        if byte in b"+&":  # unescaped, these mean something else
            return f"(?i:%{byte:02x})"
        raw = "[+]" if byte == ord(" ") else rf"\x{byte:02x}"
        return f"(?:{raw}|(?i:%{byte:02x}))"

    def word(match: re.Match[str]) -> str:
        return "".join(map(spellings, unquote_to_bytes(match[0].replace("+", " "))))

    return re.sub("[^&=]+", word, query)
