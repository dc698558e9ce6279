"""Redirects for nginx, Apache and hosts that read `_redirects`.

A site's URLs are untrusted, and each of these languages gives `$`, `%`, quotes or spaces a
meaning. So no byte of a URL is written as it is unless it is known to be harmless there.
"""

from __future__ import annotations

import re
import string
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote, unquote_plus, unquote_to_bytes

from sitecopy.publish.addresses import Address
from sitecopy.publish.layout import Move, SiteTree
from sitecopy.publish.names import OWN

NGINX = f"{OWN}nginx.conf"
APACHE = ".htaccess"
REDIRECTS = "_redirects"

_LONGEST = 3800
"""nginx reads no word of more than 4,096 bytes."""
_PLAIN = frozenset((string.ascii_letters + string.digits + "_-").encode())
_EXACT = re.compile(r"[\w/.~:,@+=() -]*")
_TRACKING = r"(?:&(?:utm_\w+|fbclid|gclid)=[^&]*)*"
# Types that a browser insists on, and that a server's own table may lack.
_TYPES = {"mjs": "text/javascript", "xsl": "text/xml", "vtt": "text/vtt", "rss": "text/xml"}


@dataclass(frozen=True, slots=True)
class _Rule:
    address: Address
    query: str
    """A pattern for the query; empty for any."""
    target: str


class Rules:
    """One permanent redirect for each move."""

    def __init__(self, base_path: str, layout: SiteTree) -> None:
        self._base = base_path
        self._by_path: defaultdict[bytes, list[_Rule]] = defaultdict(list)
        self.served: list[Move] = []
        self.unserved: list[tuple[Move, str]] = []
        """Each with the cause. Neither list has what only the old pages' own code asked for."""
        moves = [move for move in layout.moves.values() if not move.address.host]
        addresses = [m.address for m in moves] + [p.address for p in layout.placed.values()]
        queried = {address.bare.key for address in addresses if address.query}
        # A rule for any query must come after those for one.
        for move in sorted(moves, key=lambda move: not move.address.query):
            address = move.address
            query = _query_pattern(address.query) if address.query or address.key in queried else ""
            rule = _Rule(address, query, quote(move.href, safe="/?&=#%:@+,[]"))
            if not (fault := self._fault(rule, layout)):
                self._by_path[unquote_to_bytes(address.path)].append(rule)
            if address.query and move.media_type.endswith(("/css", "script")):
                continue
            if fault:
                self.unserved.append((move, fault))
            else:
                self.served.append(move)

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
        lines = {NGINX: self._nginx(), APACHE: self._apache(), REDIRECTS: self._redirects()}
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
                action = f'return 301 "{rule.target}";'
                yield (
                    f'    if ($args ~ "{rule.query}") {{ {action} }}'
                    if rule.query
                    else f"    {action}"
                )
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
                yield f"RewriteRule ^{_pattern(path)}\\z {target} [R=301,NE,QSD,L]"
        yield "</IfModule>"

    def _redirects(self) -> Iterator[str]:
        yield "# Written by sitecopy publish, in Netlify's format."
        for rules in self._by_path.values():
            for rule in rules:
                fields = [field.partition("=") for field in rule.address.query[1:].split("&")]
                if rule.address.query and not all(name and value for name, _, value in fields):
                    continue  # the format has no way to say that
                query = [f"{_word(name)}={_word(value)}" for name, _, value in fields if name]
                path = self._base + _without_placeholders(quote(rule.address.path, safe="/%@+,="))
                yield " ".join([path, *query, _without_placeholders(rule.target), "301!"])


def _pattern(text: bytes) -> str:
    return "".join(chr(b) if b in _PLAIN or b == ord("/") else rf"\x{b:02x}" for b in text)


def _query_pattern(query: str) -> str:
    """Matches the query however it is escaped, and with the marks that shared links get."""

    def spellings(byte: int) -> str:
        if byte in _PLAIN:
            return chr(byte)
        if byte in b"+&":  # unescaped, these mean something else
            return f"(?i:%{byte:02x})"
        raw = "[+]" if byte == ord(" ") else rf"\x{byte:02x}"
        return f"(?:{raw}|(?i:%{byte:02x}))"

    def word(match: re.Match[str]) -> str:
        return "".join(map(spellings, unquote_to_bytes(match[0].replace("+", " "))))

    if not query:
        return rf"^{_TRACKING.replace('&', '&?', 1)}\z"
    return rf"^{re.sub('[^&=]+', word, query[1:])}{_TRACKING}\z"


def _word(text: str) -> str:
    return quote(unquote_plus(text, "latin-1"), safe="", encoding="latin-1")


def _without_placeholders(url: str) -> str:
    """`:name` would stand for any text."""
    return re.sub(r":(?!//|\d+/)", "%3A", url)
