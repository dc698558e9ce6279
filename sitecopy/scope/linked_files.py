"""Which links lead to documents and media, and how far `linked_files` reaches for them."""

from __future__ import annotations

import re
from functools import lru_cache
from urllib.parse import unquote

from sitecopy.frontier.base import Job, Mark
from sitecopy.web import media, tokens, urls, verbs
from sitecopy.web.documents import Link, Role
from sitecopy.web.headers import RawHeaders

RULE = "linked_files"
BORDERS = ("no_parent", "span_hosts")
"""The rules that say where the site ends."""
LIFTED = (*BORDERS, "level", "recursive")

_FILE = re.compile(
    r"\.(?:pdf|docx?|xlsx?|pptx?|od[tspg]|rtf|epub|mobi|djvu|csv|a?png|jpe?g|gif|webp|avif|svg|bmp"
    r"|tiff?|mp[34]|m4[abv]|webm|og[gva]|opus|wav|flac|aac|mov|avi|mkv|wmv|mpe?g|flv|f4v)\Z",
    re.IGNORECASE,
)
# Wikis and code hosts give the page about a file that file's name.
_ABOUT_A_FILE = re.compile(r"/blob/|/\w+:[^/]*\Z")
_BUNDLE = re.compile(r"\.(?:zip|txt)\Z", re.IGNORECASE)
_NO_DOCUMENT = re.compile(
    r"\.(?:[sx]?html?|css|m?js|json|xml|rss|atom|ico|exe|msi|dmg|pkg|deb|rpm|apk|jar|whl|iso|img"
    r"|tar|t?gz|bz2|xz|zst|7z|rar|asc|sig)\Z",
    re.IGNORECASE,
)
_FILE_WORD = re.compile(
    r"(?<![a-z])(?:(?:get|view)?(?:attach(?:ment)?|download|file|document|upload|asset|blob)s?"
    r"|bitstreams?|media|dl|pdf)(?:id)?(?![a-z])"
)
_FORMAT = re.compile(r"[/=](?:pdf|download)(?:[/&?]|\Z)|[?&]download=")
_MACHINERY = ("json", "xml", "script", "css", "event-stream")


def is_file(link: Link) -> bool:
    if link.role is not Role.PAGE or link.guess:
        return False
    path = urls.split(link.url).path
    return _FILE.search(path) is not None and not _ABOUT_A_FILE.search(unquote(path))


def may_be_file(link: Link) -> bool:
    """Whether only the server can tell, as for /attachments/7 or get.php?id=7."""
    if link.role is not Role.PAGE or link.guess or link.tag not in ("a", "area", ""):
        return False
    parts = urls.split(link.url)
    is_directory = not (parts.file or parts.query or word_for_a_file(link.url))
    if is_directory and not tokens.looks_random(parts.path):
        return False
    is_known = _NO_DOCUMENT.search(parts.file) and not promises_a_file(link.url)
    return parts.scheme.startswith("http") and not (is_known or _FILE.search(parts.file))


def is_prospect(job: Job) -> bool:
    """Whether the job is for a link that `may_be_file`."""
    is_bound = bool(job.marks & Mark.ONLY_A_FILE) and not job.chain
    return is_bound and not is_file(Link(job.url, Role.PAGE))


def may_act(url: str) -> bool:
    """Outside the scope nobody has asked us to take that risk, with a login or without."""
    parts = urls.split(url)
    return verbs.is_logout(parts.path + parts.query) or bool(verbs.verb_in(url))


def word_for_a_file(url: str) -> str:
    parts = urls.split(url)
    found = _FILE_WORD.search((parts.path + parts.query).lower())
    return found[0] if found else ""


def promises_a_file(url: str) -> bool:
    """Whether its address names a format, or has a word for a file and says which one."""
    parts = urls.split(url)
    if _BUNDLE.search(parts.file) or any(_FILE.search(x) for _, x in tokens.parameters(url)):
        return True
    if not parts.query and _NO_DOCUMENT.search(parts.file):
        return False
    target = (parts.path + parts.query).lower()
    has_id = bool(re.search(r"[/=]\d+(?:[/&?]|\Z)", target)) or tokens.looks_random(target)
    return has_id and bool(word_for_a_file(url) or _FORMAT.search(target))


def only_names_a_file(url: str) -> bool:
    """Whether it has a word for a file, and after that nothing which could say what to do to it."""
    parts = urls.split(url)
    last = parts.path.rstrip("/").rpartition("/")[2].lower()
    is_id = last.isdecimal() or tokens.looks_random(last)
    commands = (value for name, value in tokens.parameters(url) if name in verbs.NAMES_AN_ACTION)
    if not all(_FILE_WORD.search(command.lower()) for command in commands):
        return False
    is_named = _BUNDLE.search(last) or _FILE_WORD.search(last + parts.query.lower())
    return bool(is_named or (is_id and word_for_a_file(url)))


def is_document(headers: RawHeaders) -> bool:
    """For the answer to a link that `may_be_file`."""
    kind, name = headers.content_type[0], headers.filename
    if name and media.from_name(name) not in media.HTML and media.extension_of(name):
        return not headers.is_inline or bool(_FILE.search(name)) or not media.is_text(kind)
    if headers.get("content-disposition").lower().startswith("attachment"):
        return kind not in media.HTML
    is_of_a_page = kind in (*media.HTML, "") or kind.endswith(_MACHINERY)
    return kind == "image/svg+xml" or not is_of_a_page


def reach_needed(url: str, page: str) -> str:
    """The least value of `linked_files` that takes `url` from `page`."""
    host, own = urls.split(url).host, urls.split(page).host
    may_be_kin = host.split(".")[-2:] == own.split(".")[-2:]
    is_same_site = host == own or (may_be_kin and _site(host) == _site(own))
    return "site" if is_same_site else "anywhere"


@lru_cache(maxsize=256)
def _site(host: str) -> str:
    """The registrable domain: `a.github.io` and `b.github.io` are two sites."""
    from tldextract import TLDExtract

    parts = TLDExtract(None, (), include_psl_private_domains=True)(host)
    if parts.suffix:
        return f"{parts.domain}.{parts.suffix}"
    return host if parts.ipv4 else ".".join(host.split(".")[-2:])
