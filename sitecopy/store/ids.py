"""Arrays of ids as the catalog holds them: 32-bit numbers, little-endian."""

from __future__ import annotations

import struct
from collections.abc import Collection, Sequence


def pack_ids(ids: Collection[int]) -> bytes:
    return struct.pack(f"<{len(ids)}I", *ids)


def unpack_ids(data: bytes | None) -> Sequence[int]:
    return struct.unpack_from(f"<{len(data) // 4}I", data) if data else ()
