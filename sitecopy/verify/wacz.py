"""Checks a WACZ, whichever program made it: each member's hash, and the signature over those."""

from __future__ import annotations

import hashlib
import json
import lzma
import struct
import zipfile
import zlib
from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import IO, Any

from sitecopy.errors import Exit, SitecopyError
from sitecopy.web.signing.signatures import SIGNED_BY, BadSignature, Signer, signer_of

_LIST = "datapackage.json"
_DIGEST = "datapackage-digest.json"
_LARGEST_JSON = 64 << 20
_WEAK = ("md5", "sha1")
_ALGORITHMS = (*_WEAK, "sha224", "sha256", "sha384", "sha512")
# zipfile raises RuntimeError for a password or a method that it lacks.
_UNREADABLE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error),
    *(EOFError, OSError, RuntimeError, ValueError, OverflowError),
)
_LOCAL_HEADER = struct.Struct("<26xHH")
_LONGEST_DESCRIPTOR = 24


class PackageFaultKind(StrEnum):
    """The values are those of `kind` in `sitecopy verify FILE.wacz --json`."""

    UNREADABLE = "unreadable"
    MISSING_FILE = "missing-file"
    CHANGED_FILE = "changed-file"
    ADDED_FILE = "added-file"
    DUPLICATE_FILE = "duplicate-file"
    BAD_SIGNATURE = "bad-signature"
    MISSING_SIGNATURE = "missing-signature"
    WRONG_KEY = "wrong-key"


@dataclass(frozen=True, slots=True)
class PackageFault:
    kind: PackageFaultKind
    path: str
    detail: str


@dataclass(slots=True)
class PackageInspection:
    files: int = 0
    faults: list[PackageFault] = field(default_factory=list)
    signer: Signer | None = None
    """Who signed the list of hashes. That says nothing of a member with a fault."""
    created: str = ""
    has_weak_hashes: bool = False


def check_package(path: Path, demanded_key: str = "") -> PackageInspection:
    """With `demanded_key`, a fingerprint, the package has a fault unless that key signed it."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise SitecopyError(f"cannot read {path}: {error.strerror}", Exit.FILE) from None
    with file:
        try:
            archive = zipfile.ZipFile(file)
        except _UNREADABLE:
            detail = "it is no zip file, or has been cut short"
            fault = PackageFault(PackageFaultKind.UNREADABLE, path.name, detail)
            return PackageInspection(faults=[fault])
        return _PackageChecker(archive, demanded_key).check(path.name, file)


class _PackageChecker:
    """Checks one package, once. Nothing is unpacked to disk."""

    def __init__(self, archive: zipfile.ZipFile, demanded_key: str) -> None:
        self._archive = archive
        self._demanded_key = demanded_key
        self._members = {member.orig_filename: member for member in archive.infolist()}
        self._found = PackageInspection()

    def check(self, name: str, file: IO[bytes]) -> PackageInspection:
        names = Counter(member.orig_filename for member in self._archive.infolist())
        for path in (path for path, count in names.items() if count > 1):
            detail = f"it is there {names[path]} times, and programs differ in which they read"
            self._fault(PackageFaultKind.DUPLICATE_FILE, path, detail)
        if _LIST not in self._members:
            self._fault(PackageFaultKind.MISSING_FILE, _LIST, "without it this is no WACZ")
        elif (package := self._json(_LIST)) is not None:
            self._found.created = str(package.get("created", ""))
            self._check_resources(package.get("resources"))
            self._check_digest(package)
        if not self._found.faults and _has_stray_bytes(self._archive, file):
            detail = "it has data that is in none of the zip's listed files"
            self._fault(PackageFaultKind.ADDED_FILE, name, detail)
        return self._found

    def _fault(self, kind: PackageFaultKind, path: str, detail: str) -> None:
        self._found.faults.append(PackageFault(kind, path, detail))

    def _json(self, path: str) -> dict[str, Any] | None:
        try:
            with self._archive.open(self._members[path]) as file:
                data = file.read(_LARGEST_JSON + 1)
            if len(data) <= _LARGEST_JSON and isinstance(value := json.loads(data), dict):
                return value
        except _UNREADABLE:
            pass
        self._fault(PackageFaultKind.UNREADABLE, path, "it is damaged, or is no JSON object")
        return None

    def _check_resources(self, resources: object) -> None:
        if not (resources and isinstance(resources, list)):
            self._fault(PackageFaultKind.UNREADABLE, _LIST, "it lists no files")
            return
        listed = {_LIST, _DIGEST}
        for resource in resources:
            if isinstance(resource, dict) and isinstance(path := resource.get("path"), str):
                listed.add(path)
                self._check_member(path, resource.get("hash"), resource.get("bytes"))
            else:
                self._fault(PackageFaultKind.UNREADABLE, _LIST, "one of its files has no path")
        for path, member in self._members.items():
            if path not in listed and (member.file_size or not path.endswith("/")):
                self._fault(PackageFaultKind.ADDED_FILE, path, f"{_LIST} does not list it")

    def _check_member(self, path: str, stated: object, size: object) -> None:
        self._found.files += 1
        if path not in self._members:
            self._fault(PackageFaultKind.MISSING_FILE, path, f"{_LIST} lists it")
        elif size not in (None, self._members[path].file_size):
            self._fault(PackageFaultKind.CHANGED_FILE, path, "its size is not the listed one")
        else:
            self._check_hash(path, stated)

    def _check_hash(self, path: str, stated: object) -> None:
        algorithm, _, value = str(stated).lower().rpartition(":")
        algorithm = algorithm.replace("-", "") or "md5"  # a Data Package's default
        if not isinstance(stated, str) or algorithm not in _ALGORITHMS:
            self._fault(PackageFaultKind.UNREADABLE, path, "no hash of a known kind is listed")
            return
        self._found.has_weak_hashes |= algorithm in _WEAK
        digest = hashlib.new(algorithm)
        try:
            with self._archive.open(self._members[path]) as file:
                while chunk := file.read(1 << 20):
                    digest.update(chunk)
        except _UNREADABLE:
            self._fault(PackageFaultKind.CHANGED_FILE, path, "it cannot be unpacked")
            return
        if digest.hexdigest() != value:
            self._fault(PackageFaultKind.CHANGED_FILE, path, "its hash is not the listed one")

    def _check_digest(self, package: dict[str, Any]) -> None:
        stated = self._json(_DIGEST) if _DIGEST in self._members else {}
        if stated is None:
            return
        if _DIGEST in self._members:
            self._check_hash(_LIST, stated.get("hash"))
        if (signed := stated.get("signedData")) is None:
            if self._demanded_key or SIGNED_BY in package:
                why = "--key demands one" if self._demanded_key else f"{_LIST} says there was one"
                detail = f"there is no signature, and {why}"
                self._fault(PackageFaultKind.MISSING_SIGNATURE, _DIGEST, detail)
            return
        digest = hashlib.sha256(self._archive.read(self._members[_LIST])).hexdigest()
        try:
            signer = signer_of(signed, f"sha256:{digest}", package.get("created"))
        except BadSignature as error:
            self._fault(PackageFaultKind.BAD_SIGNATURE, _DIGEST, str(error))
            return
        self._found.signer = signer
        if self._demanded_key not in ("", signer.key):
            detail = f"it is signed by {signer.key}, not by {self._demanded_key}"
            self._fault(PackageFaultKind.WRONG_KEY, _DIGEST, detail)


def _has_stray_bytes(archive: zipfile.ZipFile, file: IO[bytes]) -> bool:
    """A program that reads a zip from its start would find a member that the directory omits."""
    end = 0
    for member in sorted(archive.infolist(), key=lambda member: member.header_offset):
        if not 0 <= member.header_offset - end <= _LONGEST_DESCRIPTOR:
            return True
        file.seek(member.header_offset)
        lengths = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size).ljust(_LOCAL_HEADER.size))
        end = member.header_offset + _LOCAL_HEADER.size + sum(lengths) + member.compress_size
    return archive.start_dir - end > _LONGEST_DESCRIPTOR
