"""sitecopy verify FILE.wacz"""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from sitecopy.errors import Exit, SitecopyError
from sitecopy.util.text import plural, say
from sitecopy.verify.wacz import PackageInspection, check_package
from sitecopy.web.signing import keys


def run(arguments: argparse.Namespace) -> int:
    path = Path(arguments.folder)
    if arguments.browser or arguments.repair or arguments.browser_path or arguments.pages:
        message = f"{path}: --browser, --pages and --repair are for a copy's folder, not a WACZ"
        raise SitecopyError(message, Exit.USAGE)
    demanded = "" if arguments.key is None else keys.demanded(arguments.key)
    found = check_package(path, demanded)
    if arguments.json:
        # A script that reads only this field must not take a changed package for a signed one.
        signer = found.signer if not found.faults else None
        result = {
            "ok": not found.faults,
            "checked": found.files,
            "faults": list(map(asdict, found.faults)),
            "signed_by": signer and signer.key,
            "claimed_domain": (signer and signer.domain) or None,
            "created": found.created or None,
            "weak_hashes": found.has_weak_hashes,
        }
        print(json.dumps(result, indent=2))
    else:
        say(*_lines(found, is_demanded=bool(demanded)))
    return Exit.OTHER if found.faults else Exit.OK


def _lines(found: PackageInspection, *, is_demanded: bool) -> Iterator[str]:
    yield from (f"{fault.kind}: {fault.path}: {fault.detail}" for fault in found.faults)
    verdict = plural(len(found.faults), "fault") if found.faults else "no faults"
    yield f"Checked {plural(found.files, 'file')}: {verdict}."
    if found.faults:
        return
    if found.signer is None:
        yield "Not signed. The hashes show damage, but whoever changes a file can change them too."
        return
    yield f"Signed by the key {found.signer.key}" + (", as demanded." if is_demanded else ".")
    if found.created:
        yield f"The signer dates it {found.created[:40]}."
    if found.signer.domain:
        yield (
            f"Its certificate names {found.signer.domain}. Who issued that was not checked, "
            "nor was the timestamp."
        )
    if found.has_weak_hashes:
        yield "It lists MD5 or SHA-1 hashes, which two different files can be made to share."
    if not is_demanded:
        yield "Anyone can make a key. To know whose this is, get theirs from them and add --key."
