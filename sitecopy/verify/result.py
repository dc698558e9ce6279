"""The result of the last `sitecopy verify`, which stays in the store for the report."""

from __future__ import annotations

import json
import time
from dataclasses import asdict

from sitecopy.site.snapshot import Site
from sitecopy.util import atomic
from sitecopy.verify.files import FaultKind, check_files

NAME = "verify.json"

_BY_BROWSER = (FaultKind.FAILED_REQUEST, FaultKind.SCRIPT_ERROR, FaultKind.CONTENT_DIFFERS)


def renew(site: Site) -> None:
    """Check the files again if they had faults. What a browser has found stays as it is."""
    path = site.store.path / NAME
    try:
        result = json.loads(path.read_bytes())
        seen = [fault for fault in result["faults"] if fault["kind"] in _BY_BROWSER]
        if result["run"] != site.run.id or seen == result["faults"]:
            return
    except (OSError, ValueError, LookupError, TypeError):
        return
    faults = [*map(asdict, check_files(site).faults), *seen]
    complete = not (faults or result.get("gaps"))
    result |= {"faults": faults, "ok": not faults, "complete": complete, "time": time.time()}
    atomic.write(path, json.dumps(result).encode())
