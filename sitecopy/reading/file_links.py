"""What a page's markup says of where its links lead: to a file, or to something being done."""

from __future__ import annotations

import re
from dataclasses import dataclass

from sitecopy.reading.anchors import anchors_of
from sitecopy.web import urls

_SIGN_OF_A_FILE = re.compile(
    r"(?<![a-z])(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|epub|csv|mp[34]|zip|download|attachment)(?![a-z])"
    r"|\w\.(?:txt|jpe?g|png|tiff?)\b|\d\s?[kmg](?:i?b|o)\b",
    re.IGNORECASE,
)
_ABOUT = ("class", "title", "type", "aria-label", "alt", "src")


@dataclass(frozen=True, slots=True)
class LinkSigns:
    """The URLs of one page's links."""

    files: frozenset[str]
    """The link names a format or a size, or has the browser download it."""
    actions: frozenset[str]

    @classmethod
    def of(cls, markup: str, url: str, base: str = "") -> LinkSigns:
        import turbohtml

        files = set()
        for link in turbohtml.parse(markup, positions=False).select("a[href], area[href]"):
            facts = (each.attr(name) or "" for each in (link, *link.select("*")) for name in _ABOUT)
            words = " ".join((link.text, *facts))
            if link.attr("download") is not None or _SIGN_OF_A_FILE.search(words):
                files.add(urls.resolve(link.attr("href") or "", base or url) or "")
        anchors = anchors_of(markup, url, base).values()
        actions = (anchor.url for anchor in anchors if anchor.sign or anchor.is_logout)
        return cls(frozenset(files), frozenset(actions))
