"""Servers and certificates that browsers accept, and Python by itself does not."""

import shlex
import ssl
import subprocess

import pytest
import trustme

from tests.commands import crawl, gaps, tree
from tests.origin import page

# Every TLS 1.2 cipher that Chromium offers, then one that only wget and curl do.
CIPHERS = (
    *(
        f"ECDHE-{key}-{cipher}"
        for key in ("RSA", "ECDSA")
        for cipher in ("AES128-GCM-SHA256", "AES256-GCM-SHA384", "CHACHA20-POLY1305")
    ),
    *("ECDHE-RSA-AES128-SHA", "ECDHE-RSA-AES256-SHA"),
    *("AES128-GCM-SHA256", "AES256-GCM-SHA384", "AES128-SHA", "AES256-SHA"),
    "ECDHE-ECDSA-AES128-SHA",
)


def starts(tmp_path, sites):
    (tmp_path / "urls.txt").write_text("\n".join(site.url() for site in sites))
    return {"input_file": tmp_path / "urls.txt", "recursive": False, "tries": 1}


def test_each_cipher_of_a_browser_is_enough_and_no_broken_one(serve, out, authority, tmp_path):
    certificates = [authority.issue_cert("127.0.0.1", key_type=kind) for kind in trustme.KeyType]

    def server(cipher):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        context.set_ciphers(cipher)
        for certificate in certificates:
            certificate.configure_cert(context)
        return serve({"/": page(text=cipher)}, tls=context)

    good = [server(cipher) for cipher in CIPHERS]
    broken = [server(f"{cipher}:@SECLEVEL=0") for cipher in ("NULL-SHA", "AECDH-AES128-SHA")]
    options = starts(tmp_path, good + broken)
    crawl(good[0].url(), out, ca_certificate=authority.path, code=4, **options)
    for cipher, site in zip(CIPHERS, good, strict=True):
        assert cipher.encode() in tree(out / site.directory)["index.html"]
    assert not any(site.log for site in broken)


@pytest.fixture
def openssl(tmp_path):
    """Makes NAME.pem and NAME.key as tutorials do, and gives a server's context for them."""

    def run(line):
        command = ["openssl", *shlex.split(line)]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    def make(name, issuer=None, extension="subjectAltName=IP:127.0.0.1", days=2):
        key = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key"
        if issuer is None:
            run(f"req -x509 {key} -subj /CN={name} -days {days} -out {name}.pem")
        else:
            (tmp_path / "ext").write_text(extension)
            run(f"req {key} -subj /CN={name} -out request")
            signer = f"-CA {issuer}.pem -CAkey {issuer}.key -CAcreateserial"
            run(f"x509 -req -in request {signer} -days {days} -extfile ext -out {name}.pem")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(tmp_path / f"{name}.pem", tmp_path / f"{name}.key")
        return context

    return make


def test_a_private_authority_made_with_openssl(serve, out, openssl, tmp_path):
    openssl("root")
    openssl("stranger")
    openssl("branch", "stranger", "basicConstraints=CA:TRUE")
    good = [openssl("a", "root"), openssl("b", "branch")]
    bad = [openssl("c", "stranger"), openssl("d", "root", "subjectAltName=DNS:other.test")]
    sites = [serve({"/": page(text="hello")}, tls=context) for context in good + bad]
    trusted = tmp_path / "trusted.pem"
    trusted.write_text("".join((tmp_path / f"{n}.pem").read_text() for n in ("root", "branch")))
    crawl(sites[0].url(), out, ca_certificate=trusted, code=5, **starts(tmp_path, sites))
    assert [bool(site.log) for site in sites] == [True, True, False, False]
    assert gaps(out)["certificate"]["count"] == 2
