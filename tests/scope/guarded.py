"""A crawl with nothing but the link finder and the loop guards, for sites of thousands of pages."""

import hashlib
from collections import deque
from dataclasses import dataclass, field

from sitecopy.links.find import find_links
from sitecopy.scope.loops import evidence
from sitecopy.scope.loops.model import Fingerprints, Observation
from sitecopy.scope.traps import Traps
from sitecopy.web.documents import Role

SITE = "http://site.test"


class Memo(dict):
    def get(self, key):
        return super().get(key, "")

    get_cached = get

    def set(self, key, value):
        self[key] = value


@dataclass
class Copy:
    """Each by request target."""

    saved: dict = field(default_factory=dict)
    aliases: dict = field(default_factory=dict)
    cuts: dict = field(default_factory=dict)
    fetched: int = 0

    @property
    def reasons(self):
        return " ".join({refusal.reason for refusal in self.cuts.values()})

    def holding(self, text):
        return [body for body in self.saved.values() if isinstance(body, str) and text in body]


def token(seed, length=12):
    return "a1" + hashlib.sha256(repr(seed).encode()).hexdigest()[: length - 2]


def guarded_crawl(site, start="/", *, most=3000, keeps=lambda target: True):
    """`site` gives a target's page as a string, its file as bytes, or None."""
    copy = Copy()
    traps = Traps(Memo(), lambda url: url.removeprefix(SITE) in copy.saved)
    queue, known = deque([SITE + start]), {SITE + start}
    while queue:
        url = queue.popleft()
        target = url.removeprefix(SITE)
        if refusal := traps.judge_request(url):
            copy.cuts[target] = refusal
            continue
        copy.fetched += 1
        assert copy.fetched <= most, f"no end in sight at {target}"
        if (body := site(target)) is None:
            continue
        seen = _sighting(url, body)
        signs = traps.observe(seen)
        if signs.same_as:
            copy.aliases[target] = signs.same_as
        elif keeps(target):
            copy.saved[target] = body
        for link in seen.links:
            if link.url in known or link.role is Role.INERT or not link.url.startswith(SITE):
                continue
            if link.role is not Role.ASSET and (refusal := traps.judge_link(url, signs, link.url)):
                copy.cuts[link.url.removeprefix(SITE)] = refusal
            else:
                known.add(link.url)
                queue.append(link.url)
    names = [*copy.aliases.values(), *(refusal.same_as for refusal in copy.cuts.values())]
    assert {url.removeprefix(SITE) for url in names if url} <= set(copy.saved)
    assert all(refusal.remedy for refusal in copy.cuts.values())
    return copy


def _sighting(url, body):
    if isinstance(body, bytes):
        return Observation(url, hashlib.sha256(body).hexdigest(), "application/octet-stream")
    data = body.encode()
    document = find_links(data, url, "text/html", "utf-8")
    prints = Fingerprints.unpack(evidence.gather(url, data, document).pack())
    return Observation(url, hashlib.sha256(data).hexdigest(), "text/html", prints, document.links)
