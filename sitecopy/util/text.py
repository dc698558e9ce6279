"""Text for people: numbers with units, and untrusted text made harmless on a terminal."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Iterable
from urllib.parse import unquote

# Controls, bidirectional overrides and lone surrogates.
UNSPACED = (
    "\u0e01-\u0eff\u1000-\u1049\u1780-\u17d3\u3005\u3041-\u3096\u30a1-\u30fa\u30fc"
    "\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003ffff"
)
"""Thai, Lao, Burmese, Khmer, kana, Han and Hangul, where spaces do not set words apart."""

_ESCAPED_LETTERS = re.compile(r"(?:%[89a-f][0-9a-f])+", re.IGNORECASE)
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def say(*lines: str) -> None:
    """Prints each line, made harmless."""
    for line in lines:
        print(printable(line))


def warn(message: str) -> None:
    """Prints a message to standard error, made harmless and under the program's name."""
    print(printable(f"sitecopy: {message}"), file=sys.stderr)


def readable(text: str) -> str:
    """With the letters of other scripts in place of their percent-escapes."""

    def letters(escapes: re.Match[str]) -> str:
        decoded = unquote(escapes[0])
        return decoded if decoded.isprintable() and "\ufffd" not in decoded else escapes[0]

    return _ESCAPED_LETTERS.sub(letters, text)


def shortened(url: str) -> str:
    """As much of a URL as a line of a summary shows."""
    return url[:200]


def format_size(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 1000:
            return f"{size:.0f} {unit}" if unit == "B" else f"{size:.1f} {unit}"
        size /= 1000
    return f"{size:.1f} TB"


def format_time(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(seconds))


def format_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.2f} s" if seconds < 1 else f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about a misspelt name."""
    from difflib import get_close_matches

    close = get_close_matches(name, list(known), n=1, cutoff=0.7)
    return f"; did you mean {close[0]}?" if close else ""
