"""Pinned keys, revocation lists, a folder of authorities, and limits on protocol and ciphers."""

import base64
import hashlib
import ssl
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    PublicFormat,
    load_pem_private_key,
)

from sitecopy.errors import SitecopyError
from sitecopy.web.access.tls_demands import Demands
from tests.commands import run, sitecopy


def revocations(authority, serial):
    now, day = datetime.now(UTC), timedelta(days=1)
    issuer = x509.load_pem_x509_certificate(authority.cert_pem.bytes()).subject
    entry = x509.RevokedCertificateBuilder(serial, now - day, []).build()
    builder = x509.CertificateRevocationListBuilder(issuer, now - day, now + day, [], [entry])
    key = load_pem_private_key(authority.private_key_pem.bytes(), None)
    return builder.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM)


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ("--ca-directory=. --crl-file=other.crl --pinnedpubkey=key.der --secure-protocol=PFS", 0),
        ("--no-check-certificate --pinnedpubkey=sha256//x;sha256//HASH --secure-protocol=TLSv1", 0),
        ("--no-check-certificate --pinnedpubkey=sha256//x", 5),
        ("--ca-certificate=ca.pem --crl-file=revoked.crl", 5),
        ("--ca-certificate=ca.pem --secure-protocol=TLSv1_3", 4),
        ("--ca-certificate=ca.pem --ciphers=kRSA", 4),
    ],
)
def test_a_server_is_asked_nothing_unless_it_meets_them(serve, authority, tmp_path, flags, code):
    issued, context = authority.issue_cert("127.0.0.1"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issued.configure_cert(context)
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    leaf = x509.load_pem_x509_certificate(issued.cert_chain_pems[0].bytes())
    key = leaf.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    (tmp_path / "key.der").write_bytes(key)
    (tmp_path / "revoked.crl").write_bytes(revocations(authority, leaf.serial_number))
    (tmp_path / "other.crl").write_bytes(revocations(authority, 1))
    run(["openssl", "rehash", tmp_path])
    site = serve({"/": "hello"}, tls=context)
    flags = flags.replace("HASH", base64.b64encode(hashlib.sha256(key).digest()).decode())
    sitecopy("wget", "-t1", *flags.split(), site.url(), cwd=tmp_path, code=code)
    assert bool(site.log) == (code == 0)


@pytest.mark.parametrize("option", ["ca_directory", "crl_file", "pinnedpubkey", "ciphers"])
def test_a_value_of_the_wrong_kind_is_named(authority, option):
    for value in (authority.path, authority.path.with_name("missing")):
        with pytest.raises(SitecopyError, match=f"^{option}: "):
            Demands(**{option: str(value)}).apply(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
