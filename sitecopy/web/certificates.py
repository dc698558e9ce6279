"""What a chain of certificates says, for people to read."""

from __future__ import annotations

import hashlib
import re
import ssl
import warnings
from contextlib import suppress
from dataclasses import dataclass

from cryptography import x509

_BLOCK = re.compile(r"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----\n?")


@dataclass(frozen=True, slots=True)
class CertificateFacts:
    """The fields are the keys in `sitecopy why --json`. OpenSSL takes some that we cannot read."""

    pem: str
    sha256: str
    subject: str = ""
    issuer: str = ""
    not_before: str = ""
    not_after: str = ""

    def __str__(self) -> str:
        if not self.not_after:
            return f"unreadable; SHA-256 {self.sha256}"
        dates = f"{self.not_before[:10]} to {self.not_after[:10]}"
        subject = self.subject or "no subject"
        return f"{subject}, issued by {self.issuer}, {dates}; SHA-256 {self.sha256}"


def described(chain: bytes) -> list[CertificateFacts]:
    found = []
    for pem in _BLOCK.findall(chain.decode("ascii", "replace")):
        with suppress(ValueError):
            found.append(_facts(pem, ssl.PEM_cert_to_DER_cert(pem)))
    return found


def _facts(pem: str, der: bytes) -> CertificateFacts:
    sha256 = hashlib.sha256(der).hexdigest()
    try:
        with warnings.catch_warnings(action="ignore"):  # of the liberties that old ones take
            one = x509.load_der_x509_certificate(der)
            names = one.subject.rfc4514_string(), one.issuer.rfc4514_string()
            dates = one.not_valid_before_utc.isoformat(), one.not_valid_after_utc.isoformat()
    except (ValueError, TypeError, KeyError, x509.InvalidVersion):
        return CertificateFacts(pem, sha256)
    return CertificateFacts(pem, sha256, *names, *dates)
