"""What the user has left out by its pattern or its host, or has skipped, while the crawl runs.

A pattern is a URL's family with the names of its parameters. Each URL has exactly one, so the
number of queued URLs with a pattern is the number that excluding it removes.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable

from sitecopy.errors import Exit, SitecopyError
from sitecopy.frontier.base import Job
from sitecopy.scope.yields.steps import address_of, family_of
from sitecopy.site.refusal import Refusal
from sitecopy.store.gaps import EXCLUDED, SKIPPED
from sitecopy.web import urls
from sitecopy.web.documents import Role

HOST = "host:"
SKIP = Refusal(SKIPPED, "it was skipped while the crawl ran")

_ANY_ORIGIN = "http://any.invalid"
_HOST_NAME = re.compile(r"[^\s/,*?@]+")


def group_of(url: str) -> str:
    """Such as https://example.org/index.php?action&title. A comma would split the option."""
    names = sorted({name or "*" for name, _ in address_of(url).fields})
    return (family_of(url) + "?" * bool(names) + "&".join(names)).replace(",", "%2C")


def without_origin(pattern: str) -> str:
    return pattern if pattern.startswith(("/", HOST)) else "/" + pattern.split("/", 3)[3]


def checked(typed: str) -> str:
    """The exclusion as `group_of` would spell it. Raises SitecopyError if no URL can have it."""
    if typed.startswith(HOST) and _HOST_NAME.fullmatch(name := typed.removeprefix(HOST)):
        return HOST + name.lower()
    path, sign, query = typed.replace("%2C", ",").partition("?")
    origin = _ANY_ORIGIN * path.startswith("/")
    url = urls.resolve(origin + path) if "://" in origin + path else None
    if url is None or url.partition(":")[0] not in urls.DEFAULT_PORTS or urls.split(url).query:
        expected = "a pattern such as /tag/* or /index.php?action&title, or host:NAME"
        raise SitecopyError(f"cannot read {typed[:200]!r}: expected {expected}", Exit.USAGE)
    url = urls.without_userinfo(url)
    fields = [f"{name}=" for name in query.split("&") if name] if "=" not in query else [query]
    sample = url + sign + "&".join(fields)
    pattern = group_of(sample).removeprefix(origin)
    if "=" in query or family_of(sample) != url:
        raise SitecopyError(f"that is no pattern; the one that covers it is {pattern}", Exit.USAGE)
    return pattern


def meant_by(pattern: str, in_force: Collection[str]) -> str | None:
    """The exclusion that is to be undone. Its origin may be left out."""
    alike = (each for each in in_force if without_origin(each) == pattern)
    return pattern if pattern in in_force else next(alike, None)


def may_exclude(job: Job) -> bool:
    return not job.is_start and job.role is not Role.SITEMAP


class Exclusions:
    """They bind requests and not links, so the frontier keeps what `include` must queue again."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self.removed = Counter(dict.fromkeys(map(checked, patterns), 0))
        """By each exclusion in force, how many URLs it has refused."""
        self.skipped: set[str] = set()

    def refuse(self, job: Job) -> Refusal | None:
        """A refusal is counted, so the caller must act on it."""
        if job.url in self.skipped:
            return SKIP
        if not (self.removed and may_exclude(job)):
            return None
        pattern = group_of(job.url)
        for each in (pattern, without_origin(pattern), HOST + job.host):
            if each in self.removed:
                self.removed[each] += 1
                return refusal_by(each)
        return None


def refusal_by(exclusion: str) -> Refusal:
    return Refusal(EXCLUDED, f"{exclusion} is excluded", f"unset={EXCLUDED}")
