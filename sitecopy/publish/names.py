"""Which names a static host serves as they are, and what to call a file whose name it does not."""

from __future__ import annotations

import hashlib
import re
import sys
import unicodedata
from dataclasses import dataclass
from urllib.parse import unquote

from sitecopy.folder.naming import DEVICE
from sitecopy.web import media

OWN = "_sitecopy/"
"""The directory of the files that are not the site's."""
INDEX = "index.html"

_LONGEST_NAME = 240
_LONGEST_DIRECTORY = 600
_LONGEST_MADE_UP = 74
_MARKED_DIRECTORY = 14
_UNWRITABLE = re.compile(
    r"[/\\\x00-\x1f\x7f\ud800-\udfff]" + (r'|[:*?"<>|]|[. ]\Z' if sys.platform == "win32" else "")
)
# Hosts and the tools that upload to them look for these, as files or as directories.
_RESERVED = re.compile(
    r"\.\.?|\.(?:ht|git|sitecopy).*|\.(?:svn|hg|ssh|forgejo|netlify|vercel|nojekyll|user\.ini)"
    r"|web\.config|_redirects|_headers|_worker\.js|_sitecopy",
    re.IGNORECASE | re.DOTALL,
)
_CONFIGURATION = re.compile(
    r"\..*|cname|_routes\.json|_config\.yml|netlify\.toml"
    r"|(?:vercel|firebase|staticwebapp\.config)\.json",
    re.IGNORECASE | re.DOTALL,
)
# Apache goes by every extension of a name, and so runs shell.php.jpg.
_PROGRAM = re.compile(
    r"\.(?:php\d*|ph[pt]s?|phtml|phar|s?stm|shtml?|as[ap]x?|as[hm]x|cshtml|jspx?|cf[mc]|f?cgi|asis"
    r"|var(?=\Z))(?:\.|\Z)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class NameLimits:
    """What the disk that is written to, and the host that was named, ask of names."""

    folds_case: bool = False
    """Tide and tide are one name."""
    refused: str = ""
    """Characters that no name may have."""
    longest_path: int = sys.maxsize

    def allow(self, name: str) -> bool:
        return is_usable(name) and not any(mark in name for mark in self.refused)


NO_LIMITS = NameLimits()


def folded(path: str) -> str:
    """The same for two paths that a disk or host which ignores case takes for one."""
    return unicodedata.normalize("NFD", path.casefold())


def segments(path: str) -> list[str]:
    """A URL's path as a server decodes it."""
    return [unquote(segment, errors="surrogateescape") for segment in path.split("/")]


def is_usable(name: str) -> bool:
    """Whether a directory can have this name."""
    if not name or _UNWRITABLE.search(name) or _RESERVED.fullmatch(name) or DEVICE.match(name):
        return False
    return len(name.encode()) <= _LONGEST_NAME


def serves_as(name: str, media_type: str) -> bool:
    """Whether a host sends a file of this name as it is, and as this type."""
    if not is_usable(name) or _PROGRAM.search(name) or _CONFIGURATION.fullmatch(name):
        return False
    if media.usual_extension(media_type):
        return media.fits(media.extension_of(name), media_type)
    return media.from_name(name) not in (*media.HTML, "image/svg+xml")


def directory(names: list[str], limits: NameLimits = NO_LIMITS) -> str:
    """The directory for these segments, with its final slash, or "" for none."""
    path, room = "", limits.longest_path - _LONGEST_MADE_UP - _MARKED_DIRECTORY
    for name in names:
        written = name if limits.allow(name) else _marked(name, name)
        if len(path.encode()) > _LONGEST_DIRECTORY or len(path + written) >= room:
            return f"{path}{_marked('', '/'.join(names))}/"
        path += f"{written}/"
    return path


def made_up(name: str, url: str, media_type: str) -> str:
    """A file name that only this URL has, and that is the same in every publication."""
    stem, _, extension = name.rpartition(".")
    extension = extension.lower()
    if not (stem and extension.isalnum() and serves_as(f"x.{extension}", media_type)):
        extension = media.usual_extension(media_type) or "bin"
    return f"{_marked(stem or name or 'index', url)}.{extension[:20]}"


def _marked(name: str, identity: str) -> str:
    mark = hashlib.sha256(identity.encode(errors="surrogatepass")).hexdigest()[:12]
    return re.sub(r"[^\w-]", "_", name)[:40] + f"~{mark}"
