"""The digests of WARC records, which each writer spells in its own way."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterable
from contextlib import suppress

_SIZES = {"sha1": 20, "sha256": 32, "md5": 16, "sha512": 64, "sha384": 48, "sha224": 28}


def normal(stated: str) -> str:
    """As "sha1:" and hexadecimal, from base 16, 32 or 64. Empty if it cannot be read."""
    label, _, value = stated.strip().rpartition(":")
    name = label.lower().removeprefix("urn:").replace("-", "").replace("_", "") or "sha1"
    value = value.strip().rstrip("=")
    for decode in (bytes.fromhex, _base32, _base64):
        with suppress(ValueError):
            if len(digest := decode(value)) == _SIZES.get(name):
                return f"{name}:{digest.hex()}"
    return ""


def _base32(value: str) -> bytes:
    return base64.b32decode(value + "=" * (-len(value) % 8), casefold=True)


def _base64(value: str) -> bytes:
    return base64.urlsafe_b64decode(value + "=" * (-len(value) % 4))


class Check:
    """Whether the bytes that it is given have a digest, as `normal` spells it."""

    def __init__(self, digest: str) -> None:
        name, _, self._wanted = digest.partition(":")
        self._hash = hashlib.new(name, usedforsecurity=False)
        self.update = self._hash.update

    @property
    def holds(self) -> bool:
        return self._hash.hexdigest() == self._wanted

    def would_hold(self, rest: bytes) -> bool:
        trial = self._hash.copy()
        trial.update(rest)
        return trial.hexdigest() == self._wanted


def matches(digest: str, chunks: Iterable[bytes]) -> bool:
    check = Check(digest)
    for chunk in chunks:
        check.update(chunk)
    return check.holds
