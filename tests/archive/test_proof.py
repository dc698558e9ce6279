"""Signed WACZ files and the zip's manifest, with py-wacz, openssl and sha256sum as judges."""

import hashlib
import json
import random
import re
import subprocess
import zipfile
from base64 import b64encode
from types import SimpleNamespace

import pytest

from sitecopy.errors import SitecopyError
from sitecopy.export import zipped
from sitecopy.verify.wacz import check_package
from sitecopy.web.signing import keys, signatures
from tests.archive.tools import private_crawl, replay_tool
from tests.commands import ROOT, run, sitecopy
from tests.origin import Answer, Origin, page

LIST, DIGEST, PAGES = "datapackage.json", "datapackage-digest.json", "pages/pages.jsonl"
ODD = ("a%20b", "%20lead", "%C3%A9%E6%97%A5", "b%5Cs", "n%0Al", "*star", "-", "%FF", "%23%25")
# One process judges all the files, since py-wacz takes a second to start.
JUDGE = """
import sys, wacz.main
for path in sys.argv[1:]:
    try:
        code = wacz.main.main(["validate", "-f", path])
    except Exception:
        code = 1
    print("verdict", code)
"""


def shell(folder, script, code=0):
    return run(["bash", "-ec", script], cwd=folder, code=code).output


def recipe(word):
    """The manual's own commands."""
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/guide/proof.md").read_text(), re.DOTALL)
    return next(block for block in blocks if word in block)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    base = tmp_path_factory.mktemp("proof")
    origin = Origin({"/": page(*ODD)}, fallback=lambda asked: Answer(asked.target, "text/plain"))
    private_crawl(origin.url(), base / "copy")
    origin.close()
    shell(base, recipe("genpkey"))
    shell(base, "openssl ecparam -name prime256v1 -genkey -out other.pem")
    said = sitecopy("export", base / "copy", base / "site.wacz", "--sign", base / "key.pem").stdout
    with zipfile.ZipFile(base / "site.wacz") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    key = re.search(r"sha256:\w{64}", said)[0]
    return SimpleNamespace(base=base, wacz=base / "site.wacz", members=members, key=key)


def sha256(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def edited(data, **fields):
    return json.dumps(json.loads(data) | fields).encode()


def packed(path, pairs):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in pairs:
            archive.writestr(name, data)
    return path


def kinds(path, key=""):
    return {fault.kind for fault in check_package(path, key).faults}


def test_verify_names_the_key_and_can_demand_it(made):
    said = sitecopy("verify", made.wacz).stdout
    assert f"no faults.\nSigned by the key {made.key}.\n" in said
    assert "as demanded" in sitecopy("verify", made.wacz, "--key", made.base / "public.pem").stdout
    facts = json.loads(sitecopy("verify", made.wacz, "--key", made.key, "--json").stdout)
    assert (facts["ok"], facts["signed_by"]) == (True, made.key)
    assert "wrong-key" in sitecopy("verify", made.wacz, "--key", "0" * 64, code=1).stdout


def test_openssl_agrees_on_the_key_and_the_signature(made):
    assert made.key[7:] in shell(
        made.base, "openssl pkey -pubin -in public.pem -outform DER | sha256sum"
    )
    assert "Verified OK" in shell(made.base, recipe("asn1parse"))


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_each_kind_of_tampering_beside_py_wacz(made, tmp_path):
    good, digest = made.members, json.loads(made.members[DIGEST])
    signed, forged = digest["signedData"], good[PAGES].replace(b"Page", b"Fake")
    relisted = good[LIST].replace(sha256(good[PAGES]).encode(), sha256(forged).encode())
    rehashed = {PAGES: forged, LIST: relisted, DIGEST: edited(good[DIGEST], hash=sha256(relisted))}

    def with_signed(**fields):
        return {DIGEST: edited(good[DIGEST], signedData=signed | fields)}

    claimed = edited(rehashed[DIGEST], signedData=signed | {"hash": sha256(relisted)})
    # Each has its changes, our fault, and whether py-wacz finds one.
    cases = [
        ({}, None, False),
        ({PAGES: forged}, "changed-file", True),
        ({PAGES: None}, "missing-file", True),
        ({"archive/more.warc": b"x"}, "added-file", True),
        ({LIST: edited(good[LIST], title="Other")}, "changed-file", True),
        (with_signed(created="2001-01-01T00:00:00Z"), "bad-signature", True),
        ({"archive/no-dot": b"x"}, "added-file", False),
        (rehashed, "bad-signature", False),
        (rehashed | {DIGEST: claimed}, "bad-signature", False),
        (with_signed(signature="!"), "bad-signature", False),
        (with_signed(domain="example.org"), "bad-signature", False),
        ({DIGEST: edited(good[DIGEST], signedData=None)}, "missing-signature", False),
        ({DIGEST: None}, "missing-signature", False),
    ]
    paths = []
    for number, (changes, kind, _) in enumerate(cases):
        pairs = [pair for pair in (good | changes).items() if pair[1] is not None]
        paths.append(packed(tmp_path / f"{number}.wacz", pairs))
        assert kind in kinds(paths[-1]) if kind else not kinds(paths[-1]), changes.keys()
    paths.append(packed(tmp_path / "twice.wacz", [(PAGES, forged), *good.items()]))
    assert kinds(paths[-1]) == {"duplicate-file"}
    said = run([replay_tool("python"), "-c", JUDGE, made.wacz, *paths]).stdout
    verdicts = [code == "1" for code in re.findall(r"verdict (\d)", said)]
    assert verdicts == [False, *(case[2] for case in cases), False]


def test_a_thorough_forger_is_found_only_by_demanding_the_key(made, tmp_path):
    facts = json.loads(made.members[LIST])
    del facts[signatures.SIGNED_BY]
    listed = json.dumps(facts).encode()
    other = keys.signing_key(made.base / "other.pem")
    again = signatures.sign(other, sha256(listed), facts["created"])
    for signed, kind in ((None, "missing-signature"), (again, "wrong-key")):
        digest = edited(made.members[DIGEST], hash=sha256(listed), signedData=signed)
        path = packed(tmp_path / "a.wacz", (made.members | {LIST: listed, DIGEST: digest}).items())
        assert (kinds(path), kinds(path, made.key)) == (set(), {kind})


def test_a_damaged_zip_gives_a_fault_or_has_its_files_whole(made, tmp_path):
    data, path, rng = made.wacz.read_bytes(), tmp_path / "a.wacz", random.Random(1)
    for bytes_, kind in ((data[:-30], "unreadable"), (data[:200] + data, "added-file")):
        path.write_bytes(bytes_)
        assert kinds(path) == {kind}
    for _ in range(400):
        at = rng.choice([rng.randrange(len(data)), len(data) - rng.randrange(1, 450)])
        path.write_bytes(data[:at] + rng.randbytes(1) + data[at + 1 :])
        if not kinds(path, made.key):
            with zipfile.ZipFile(path) as archive:
                assert {name: archive.read(name) for name in archive.namelist()} == made.members


def test_what_py_wacz_makes_is_read_with_a_domains_signature(made, serve, tmp_path):
    key = made.base / "other.pem"
    shell(tmp_path, f"openssl req -x509 -key {key} -subj /CN=signer.test -out c.pem")

    def signing_service(asked):
        facts = json.loads(asked.body)
        command = ["openssl", "dgst", "-sha256", "-sign", key]
        der = subprocess.check_output(command, input=facts["hash"].encode())
        facts |= {"signature": b64encode(der).decode(), "crossSignedCert": None}
        facts |= {"domain": "signer.test", "domainCert": (tmp_path / "c.pem").read_text()}
        return Answer(json.dumps(facts), "application/json")

    (warc := tmp_path / "a.warc.gz").write_bytes(made.members["archive/data.warc.gz"])
    flags = ["--hash-type", "md5", "--signing-url", serve({"/": signing_service}).url()]
    run([replay_tool("wacz"), "create", warc, "-o", tmp_path / "a.wacz", "--detect-pages", *flags])
    said = sitecopy("verify", tmp_path / "a.wacz", "--key", tmp_path / "c.pem").stdout
    assert "names signer.test. Who issued that was not checked" in said and "MD5" in said


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("openssl genpkey -algorithm ed25519", "another kind of key"),
        ("openssl genrsa 1024", "another kind of key"),
        ("openssl ecparam -name secp256k1 -genkey", "another kind of key"),
        ("openssl pkey -in key.pem -aes128 -passout pass:word", "is encrypted"),
        ("cat public.pem", "a public key, which cannot sign"),
        ("head -c 99 key.pem", "no private key"),
        ("true", "no private key"),
    ],
)
def test_a_key_that_cannot_sign(made, tmp_path, command, message):
    shell(made.base, f"{command} > {tmp_path}/bad")
    with pytest.raises(SitecopyError, match=message):
        keys.signing_key(tmp_path / "bad")


def test_a_terminal_is_asked_for_the_passphrase(made, tmp_path, monkeypatch):
    shell(made.base, f"openssl pkey -in key.pem -aes128 -passout pass:word -out {tmp_path}/k")
    typed = iter(["word", "wrong"])
    monkeypatch.setattr("sys.stdin", SimpleNamespace(isatty=lambda: True))
    monkeypatch.setattr("getpass.getpass", lambda prompt: next(typed))
    assert keys.fingerprint(keys.signing_key(tmp_path / "k").public_key()) == made.key
    with pytest.raises(SitecopyError, match="does not open"):
        keys.signing_key(tmp_path / "k")


def test_flags_that_do_not_fit(made, tmp_path):
    folder, key = made.base / "copy", made.base / "key.pem"
    assert ".wacz" in sitecopy("export", folder, tmp_path / "a.zip", "--sign", key, code=2).stderr
    assert "-pubout" in sitecopy("verify", made.wacz, "--key", key, code=2).stderr
    assert ".wacz" in sitecopy("verify", folder, "--key", made.key, code=2).stderr
    assert not list(tmp_path.iterdir())


def test_sha256sum_checks_a_zip(made, tmp_path):
    said = sitecopy("export", made.base / "copy", tmp_path / "site.zip").stdout
    check = re.search(r"sha256sum -c .*", said)[0] + " --strict"
    checked = shell(tmp_path, f"unzip -q site.zip -d site; cd site; {check}")
    files = [path for path in (tmp_path / "site").rglob("*") if path.is_file()]
    assert checked.count(": OK\n") == len(files) - 1 > len(ODD)
    next(path for path in files if "é" in path.name).write_text("changed")
    assert shell(tmp_path / "site", check, code=1).count(": FAILED") == 1


def test_the_manifest_can_name_any_file_and_replaces_none(tmp_path):
    names = ("-", "a\\b", "a\\n", "a\nb", "cr\r", " a", "*a", "a ", "é")
    for name in names:
        (tmp_path / name).write_bytes(b"x")
    lines = (zipped.manifest_line(sha256(b"x")[7:], name) for name in names)
    (tmp_path / "sums").write_bytes(b"".join(lines))
    assert shell(tmp_path, "sha256sum --strict -c sums </dev/null").count(": OK") == len(names)
    assert zipped._free_name(["Manifest-SHA256.txt"]) == "manifest-sha256-2.txt"
