"""The machine that a response came from: its IP address, and the certificates that it showed."""

from __future__ import annotations

import hashlib
import ipaddress
import ssl
import sys
from asyncio import BaseTransport
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

CHAIN_URN = "urn:sitecopy:certificates:"
"""With a chain's key after it, this is the target of the WARC record that holds the chain."""
CHAIN_FIELD = "Sitecopy-Certificates"
"""The WARC field in which a response names that target."""


@dataclass(frozen=True, slots=True)
class Server:
    """What is not known is empty."""

    address: str = ""
    chain: str = ""
    """The SHA-256 of the certificates in PEM, the server's own first: their key in the store."""
    pem: bytes = field(default=b"", compare=False, repr=False)
    """Those certificates, if the store may not have them yet."""


UNKNOWN = Server()


def at_end_of(transport: BaseTransport) -> Server:
    """Whoever the connection leads to, which may be a proxy."""
    peer, tls = transport.get_extra_info("peername"), transport.get_extra_info("ssl_object")
    return _server(peer[0] if peer else "", _presented(tls) if tls else ())


def as_stated(address: str, urn: str) -> Server:
    """From a WARC record's fields, which may hold anything."""
    chain = urn.removeprefix(CHAIN_URN) if urn.startswith(CHAIN_URN) else ""
    return Server(_normal(address), chain if chain.isascii() and chain.isalnum() else "")


@lru_cache(maxsize=256)
def _server(address: str, certificates: tuple[bytes, ...]) -> Server:
    pem = "".join(map(ssl.DER_cert_to_PEM_cert, certificates)).encode()
    return Server(_normal(address), hashlib.sha256(pem).hexdigest() if pem else "", pem)


def _normal(address: str) -> str:
    try:
        return str(ipaddress.ip_address(address.strip("[] ").partition("%")[0]))
    except ValueError:
        return ""


def _presented(tls: Any) -> tuple[bytes, ...]:
    """In DER, as the server sent them, whether or not they were verified."""
    if sys.version_info >= (3, 13):
        return tuple(tls.get_unverified_chain())
    import _ssl  # until then the method is private

    chain = tls._sslobj.get_unverified_chain() or ()
    return tuple(one.public_bytes(_ssl.ENCODING_DER) for one in chain)
