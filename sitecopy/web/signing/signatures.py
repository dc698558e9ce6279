"""The `signedData` of a WACZ, as WACZ Signing and Verification 0.1.0 (wacz-auth) has it.

The specification names no encoding for the signature. ArchiveWeb.page and ReplayWeb.page take an
anonymous one as r and s side by side, as WebCrypto does, and authsign writes a domain's in DER.
"""

from __future__ import annotations

from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import dataclass

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from sitecopy import __version__
from sitecopy.web.signing import keys

SIGNED_BY = "sitecopy:signedBy"
"""In datapackage.json, the key's fingerprint, by which a signature that has gone is missed."""
_COMMON = {"hash", "created", "software", "version", "signature"}
_ANONYMOUS = _COMMON | {"publicKey"}
_OF_DOMAIN = _COMMON | {"domain", "domainCert", "timeSignature", "timestampCert", "crossSignedCert"}


class BadSignature(Exception):
    """The message says what is wrong with it."""


@dataclass(frozen=True, slots=True)
class Signer:
    key: str
    """The fingerprint."""
    domain: str = ""
    """What the key's certificate says. Nobody has checked who issued that."""


def sign(key: ec.EllipticCurvePrivateKey, digest: str, created: str) -> dict[str, str]:
    numbers = utils.decode_dss_signature(key.sign(digest.encode(), ec.ECDSA(hashes.SHA256())))
    signature = b"".join(number.to_bytes(_width(key.curve)) for number in numbers)
    return {
        "hash": digest,
        "created": created,
        "software": "sitecopy",
        "version": __version__,
        "signature": b64encode(signature).decode(),
        "publicKey": b64encode(keys.public_bytes(key.public_key())).decode(),
    }


def signer_of(signed: object, digest: str, created: object) -> Signer:
    """Who signed the datapackage.json that has this hash and date. Raises BadSignature."""
    if not isinstance(signed, dict):
        raise BadSignature("signedData is no JSON object")
    facts = {name: value for name, value in signed.items() if value is not None}
    if extra := facts.keys() - (_ANONYMOUS if "publicKey" in facts else _OF_DOMAIN):
        raise BadSignature(f"signedData may not have {min(extra)[:80]!r}")
    if facts.get("hash") != digest:
        raise BadSignature("it was made for another datapackage.json")
    if facts.get("created") != created:
        raise BadSignature("its date is not the one in datapackage.json")
    try:
        signature = b64decode(facts["signature"], validate=True)
        if "publicKey" in facts:
            key, domain = serialization.load_der_public_key(b64decode(facts["publicKey"])), ""
        else:
            certificate = x509.load_pem_x509_certificate(str(facts["domainCert"]).encode())
            key, domain = certificate.public_key(), str(facts["domain"])
            if domain.lower() not in _names(certificate):
                raise BadSignature("its certificate is not for its domain")
    except KeyError as error:
        raise BadSignature(f"signedData lacks {error}") from None
    except (ValueError, TypeError, UnsupportedAlgorithm, x509.InvalidVersion):
        raise BadSignature("it or its key cannot be read") from None
    if not isinstance(key, ec.EllipticCurvePublicKey):
        raise BadSignature("its key is not an ECDSA key")
    width = _width(key.curve)
    pair = int.from_bytes(signature[:width]), int.from_bytes(signature[width : 2 * width])
    forms = [utils.encode_dss_signature(*pair)] if len(signature) == 2 * width else []
    for form in (*forms, signature):
        with suppress(InvalidSignature):
            key.verify(form, digest.encode(), ec.ECDSA(hashes.SHA256()))
            return Signer(keys.fingerprint(key), domain)
    raise BadSignature("its key did not sign this datapackage.json")


def _width(curve: ec.EllipticCurve) -> int:
    return (curve.key_size + 7) // 8


def _names(certificate: x509.Certificate) -> set[str]:
    common = certificate.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)
    names = [str(name.value) for name in common]
    with suppress(x509.ExtensionNotFound, x509.DuplicateExtension, x509.UnsupportedGeneralNameType):
        others = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName)
        names += others.value.get_values_for_type(x509.DNSName)
    return {name.lower() for name in names}
