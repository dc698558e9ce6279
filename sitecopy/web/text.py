"""Plain text whose charset may not be stated: a user's file, or a file name in a header."""

from __future__ import annotations

# Only its top-level domain is used, as a hint that makes the detector prefer Windows-1252.
# Without one, a lone accented letter in a password or a name can pass for Big5.
_WESTERN_SITE = "http://example.fr/"


def decode(data: bytes, label: str = "") -> str:
    """The text by its byte order mark, `label` or bytes, in that order, without any such mark."""
    from w3lib.encoding import html_encoding, to_unicode

    # A meta element that plain text quotes is no declaration, and without the line end a last
    # accented letter would pass for UTF-8 that was cut short.
    evidence = data.replace(b"<", b" ") + b"\n"
    codec = html_encoding(f"charset={label}", evidence, url=_WESTERN_SITE)
    return to_unicode(data, codec).replace("\ufeff", "")
