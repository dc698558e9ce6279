r"""Reads the names out of an FTP listing. Only MLSD's form is a standard (RFC 3659).

Text is the server's bytes as Latin-1. Python takes two of those for white space, and they occur
inside UTF-8 characters, so nothing here uses `\s` or a bare `strip`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

_MONTH = r"[^\d ][^ ]{1,11}"  # in the server's language
_DAY = r"[0-3]?\d\.?"
_TIME = r"[0-2]?\d:\d\d(?::\d\d(?:\.\d+)?)?"
# A year takes the width of a time, and the spare space may come after it.
_TIME_OR_YEAR = rf"(?: +{_TIME}(?:(?<=:\d\d:\d\d) \d{{4}}(?= .))?| \d{{4}} ?| +\d{{4}})"
_CJK_DATE = r"\d{1,2}[^\0-\x7f]{2,3} +\d{1,2}(?:[^\0-\x7f]{2,3})?"
_ANY_DATE = (
    rf"(?:{_MONTH} +{_DAY}|{_DAY} +{_MONTH}|{_CJK_DATE}){_TIME_OR_YEAR}(?:(?<=\d)\xe5\xb9\xb4)?"
    rf"|\d{{4}}-\d\d-\d\d +{_TIME}(?: [+-]\d{{4}}(?= .))?"
)
_ENGLISH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
# An owner, a group and a size, such as `ftp 12 2018`, can look like a date. The real one follows.
_UNIX_DATE = rf"{_ENGLISH} +{_DAY}{_TIME_OR_YEAR}|(?:{_ANY_DATE})(?! +(?:{_ANY_DATE}) .)"
# The columns between the mode and the size differ, so the first size and date mark the name.
_UNIX = re.compile(
    r"(?:\d{1,20} +)?(?P<kind>[-dlbcpsDfF])(?:[-a-zA-Z]{9}[^ \d]?| \[[-A-Z]{8}\])"
    rf".{{0,200}}?(?<![^ ])\d[\d.,]*[KMGT]? +(?:{_UNIX_DATE}) (?P<name>.+)",
    re.DOTALL,
)
_DOS = re.compile(
    rf" *\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}} +{_TIME}(?: ?[AaPp][Mm])? +"
    r"(?:<(?P<kind>DIR|JUNCTION|SYMLINKD?)>(?: {10}| +)|\d[\d,.]* )(?P<name>.+)"
)
_VMS = re.compile(r"(?P<name>[^ ]+?)(?P<kind>\.DIR)?;\d+(?: .*)?", re.IGNORECASE)
_EPLF = re.compile(r"\+(?P<facts>[^\t]*)\t(?P<name>.+)")
_MLSD = re.compile(r"(?P<facts>(?:[^;= ]+=[^;]*;)*|[^ ]+=[^ ]*) (?P<name>.+)")
_TOTAL = (
    "total[et]?|totaal|insgesamt|gesamt|razem|celkem|итого|合計|总用量|总计|합계".encode().decode(
        "latin-1"
    )
)
_NO_ENTRY = re.compile(
    rf"[ \t]*|(?i:{_TOTAL}):? +\d[\d.,]*[KMGT]?"
    r"|Directory [^ ]+\]|(Grand t|T)otal of \d+ .*| +\d+(/\d+)? +\d\d?-[A-Z]{3}-\d{4} .*"  # VMS
    r"| *Volume (in drive|Serial) .*| *Directory of .*| +\d+ (File|Dir)\(s\) .*"  # DOS
)
_LONGEST_LINE = 8192


@dataclass(frozen=True, slots=True)
class FtpEntry:
    name: str
    is_directory: bool = False
    target: str = ""
    """Where a symbolic link leads, if the listing says."""


@dataclass(frozen=True, slots=True)
class Listing:
    entries: tuple[FtpEntry, ...] = ()
    """With `.` and `..`, if the server lists them."""
    unread: tuple[str, ...] = ()
    """Lines that may stand for files, and gave no name."""


def read_list(text: str) -> Listing:
    """The answer to LIST, in the form of Unix, NetWare, DOS and IIS, VMS, EPLF or MLSD."""
    lines = _lines(text)
    listing = _gather((line, _list_entry(line)) for line in lines if not _is_heading(line))
    return replace(listing, entries=_unpadded(listing.entries))


def read_mlsd(text: str) -> Listing:
    return _gather((line, _mlsd_entry(line) or _list_entry(line)) for line in _lines(text) if line)


def _lines(text: str) -> list[str]:
    return [line.rstrip("\r")[:_LONGEST_LINE] for line in text.split("\n")]


def _is_heading(line: str) -> bool:
    return bool(_NO_ENTRY.fullmatch(line)) and _list_entry(line) is None


def _gather(found: Iterable[tuple[str, FtpEntry | None]]) -> Listing:
    entries, unread = [], []
    for line, entry in found:
        if entry and (entry := _bare(entry)) and len(line) < _LONGEST_LINE:
            entries.append(entry)
        else:
            unread.append(line)
    return Listing(tuple(entries), tuple(unread))


def _bare(entry: FtpEntry) -> FtpEntry | None:
    """Some servers give a whole path, or end a directory's name with a slash."""
    name = entry.name.removesuffix("/").removeprefix("./")
    if name.startswith("/"):
        name = name.rpartition("/")[2]
    if not name or "/" in name:
        return None
    return FtpEntry(name, entry.is_directory or entry.name.endswith("/"), entry.target)


def _unpadded(entries: tuple[FtpEntry, ...]) -> tuple[FtpEntry, ...]:
    """Spaces that every name begins with are the column's. Others are part of the name."""
    if len(entries) < 2:
        return entries
    pad = min(len(entry.name[:-1]) - len(entry.name[:-1].lstrip(" ")) for entry in entries)
    return tuple(replace(entry, name=entry.name[pad:]) for entry in entries) if pad else entries


def _list_entry(line: str) -> FtpEntry | None:
    if match := _UNIX.fullmatch(line):
        if match["kind"] != "l":
            return FtpEntry(match["name"], match["kind"] == "d")
        name, _, target = match["name"].partition(" -> ")
        return FtpEntry(name, target=target)
    if match := _DOS.fullmatch(line):
        if match["kind"] in (None, "DIR"):
            return FtpEntry(match["name"], bool(match["kind"]))
        return FtpEntry(re.sub(r" \[[^[]*\]$", "", match["name"]), match["kind"] != "SYMLINK")
    if match := _EPLF.fullmatch(line):
        return FtpEntry(match["name"], "/" in match["facts"].split(","))
    if re.match(r"(?i)([^ ]*;)?type=", line):
        return _mlsd_entry(line)
    if match := _VMS.fullmatch(line):
        return FtpEntry(match["name"], bool(match["kind"]))
    return None


def _mlsd_entry(line: str) -> FtpEntry | None:
    if not (match := _MLSD.fullmatch(line)):
        return None
    pairs = (fact.partition("=") for fact in match["facts"].split(";"))
    facts = {name.lower(): value for name, _, value in pairs}
    kind, _, target = facts.get("type", "").partition(":")
    name = {"cdir": ".", "pdir": ".."}.get(kind.lower(), match["name"])
    return FtpEntry(name, kind.lower() in ("dir", "cdir", "pdir"), target)
