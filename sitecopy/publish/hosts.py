"""The hosts that a site can be fitted to, and the limits of theirs that a publication passes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from sitecopy.publish import names
from sitecopy.util.text import plural, shortened

CLOUDFLARE_RULES = 2000
REFUSED_BY_NETLIFY = "#?"

_CLOUDFLARE_FILES = 20_000
_CLOUDFLARE_MEBIBYTES = 25


class StaticHost(StrEnum):
    """The values are those of --host. Each of these shows the site's own 404 page."""

    NGINX = "nginx"
    APACHE = "apache"
    NETLIFY = "netlify"
    CLOUDFLARE = "cloudflare"


class PassedLimit(NamedTuple):
    host: StaticHost
    text: str


def passed_limits(
    host: StaticHost | None, root: Path, hashes: Mapping[str, str], cloudflare_rules: int
) -> list[PassedLimit]:
    """Those of `host`, or of any host if none was named. `hashes` has each file below `root`."""
    found = []
    if host in (None, StaticHost.NETLIFY):
        found += [PassedLimit(StaticHost.NETLIFY, text) for text in _on_netlify(hashes)]
    if host in (None, StaticHost.CLOUDFLARE):
        texts = _on_cloudflare(root, hashes, cloudflare_rules, is_named=host is not None)
        found += [PassedLimit(StaticHost.CLOUDFLARE, text) for text in texts]
    return found


def _on_netlify(hashes: Mapping[str, str]) -> Iterator[str]:
    remedy = "Give --host netlify."
    if refused := [file for file in hashes if any(mark in file for mark in REFUSED_BY_NETLIFY)]:
        yield f"Netlify would refuse the upload for the # or ? in {_some(refused)}. {remedy}"
    contents: defaultdict[str, set[str]] = defaultdict(set)
    for file, digest in hashes.items():
        contents[names.folded(file)].add(digest)
    if clashing := [file for file in hashes if len(contents[names.folded(file)]) > 1]:
        yield f"Netlify ignores the case of names, and would confuse {_some(clashing)}. {remedy}"


def _on_cloudflare(
    root: Path, hashes: Mapping[str, str], rules: int, *, is_named: bool
) -> Iterator[str]:
    remedy = "" if is_named else " With --host cloudflare there are fewer."
    if rules > CLOUDFLARE_RULES:
        yield (
            f"Cloudflare Pages reads {CLOUDFLARE_RULES:,} rules, and the site has {rules:,}. "
            f"Only a browser will follow the rest.{remedy}"
        )
    if len(hashes) > _CLOUDFLARE_FILES:
        yield (
            f"Cloudflare Pages takes {_CLOUDFLARE_FILES:,} files on its free plan, and the site "
            f"has {len(hashes):,}.{remedy}"
        )
    most = _CLOUDFLARE_MEBIBYTES << 20
    if large := [file for file in hashes if (root / file).stat().st_size > most]:
        yield (
            f"Cloudflare Pages takes no file of more than {_CLOUDFLARE_MEBIBYTES} MiB, and would "
            f"refuse {_some(large)}. Use --exclude, or another host."
        )


def _some(files: list[str]) -> str:
    return f"{plural(len(files), 'file')}, such as {shortened(files[0])}"
