"""Reads the keys that sign a WACZ, and names a key by its fingerprint."""

from __future__ import annotations

import getpass
import hashlib
import re
import sys
from contextlib import suppress

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes, PublicKeyTypes

from sitecopy.errors import Exit, SitecopyError

_CURVES = (ec.SECP256R1, ec.SECP384R1, ec.SECP521R1)
_MAKE_ONE = "make one with: openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-384 -out KEY"
_LARGEST_FILE = 1 << 20


def public_bytes(key: PublicKeyTypes) -> bytes:
    return key.public_bytes(
        serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    )


def fingerprint(key: PublicKeyTypes) -> str:
    return f"sha256:{hashlib.sha256(public_bytes(key)).hexdigest()}"


def signing_key(path: str) -> ec.EllipticCurvePrivateKey:
    """The key of `--sign`. At a terminal, it asks for the passphrase of an encrypted one."""
    data = _read("--sign", path)
    try:
        key = _private(data, None)
    except TypeError:
        key = _decrypted(data, path)
    except (ValueError, UnsupportedAlgorithm):
        what = (
            "a public key, which cannot sign" if _public(data) else "no private key in PEM or DER"
        )
        raise SitecopyError(f"--sign: {path} is {what}; {_MAKE_ONE}", Exit.USAGE) from None
    if not (isinstance(key, ec.EllipticCurvePrivateKey) and isinstance(key.curve, _CURVES)):
        cause = "a WACZ is signed with ECDSA on P-256, P-384 or P-521"
        raise SitecopyError(
            f"--sign: {path} is another kind of key: {cause}; {_MAKE_ONE}", Exit.USAGE
        )
    return key


def demanded(given: str) -> str:
    """The fingerprint that `--key` gives: as it is, or by a public key's or certificate's file."""
    if match := re.fullmatch(r"(?:sha256:)?([0-9a-f]{64})", given.strip().lower()):
        return f"sha256:{match[1]}"
    if given.lower().startswith("sha256:"):
        raise SitecopyError(f"--key {given}: a fingerprint has 64 hex digits", Exit.USAGE)
    if key := _public(_read("--key", given)):
        return fingerprint(key)
    hint = "a private key gives its public one with: openssl pkey -in KEY -pubout"
    raise SitecopyError(f"--key: {given} is no public key or certificate; {hint}", Exit.USAGE)


def _read(option: str, path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(_LARGEST_FILE)
    except OSError as error:
        raise SitecopyError(f"{option}: cannot read {path}: {error.strerror}", Exit.FILE) from None


def _private(data: bytes, passphrase: bytes | None) -> PrivateKeyTypes:
    if b"-----BEGIN" in data:
        return serialization.load_pem_private_key(data, passphrase)
    return serialization.load_der_private_key(data, passphrase)


def _decrypted(data: bytes, path: str) -> PrivateKeyTypes:
    if not (sys.stdin and sys.stdin.isatty()):
        hint = "use a terminal, or --sign <(openssl pkey -in KEY -passin file:PASSPHRASE)"
        message = f"--sign: {path} is encrypted, and its passphrase cannot be asked for; {hint}"
        raise SitecopyError(message, Exit.USAGE)
    try:
        return _private(data, getpass.getpass(f"Passphrase for {path}: ").encode())
    except (ValueError, TypeError, EOFError, UnsupportedAlgorithm):
        raise SitecopyError(f"--sign: that passphrase does not open {path}", Exit.USAGE) from None


def _public(data: bytes) -> PublicKeyTypes | None:
    for load in (serialization.load_pem_public_key, serialization.load_der_public_key):
        with suppress(ValueError, UnsupportedAlgorithm):
            return load(data)
    with suppress(ValueError, UnsupportedAlgorithm, x509.InvalidVersion):
        return x509.load_pem_x509_certificate(data).public_key()
    return None
