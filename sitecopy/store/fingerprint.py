"""One hash for all that a site holds, by which work that derives from the whole can be spared."""

from __future__ import annotations

import hashlib

from sitecopy.store.versions import Versions

_QUERY = """
SELECT v.url, v.target, v.shown, v.gone, c.digest, c.media_type, n.path, r.choice, r.body, r.data
FROM versions v
LEFT JOIN captures c ON c.id = v.capture
LEFT JOIN names n ON n.url = v.url AND n.run <= :run
LEFT JOIN renderings r ON r.capture = v.capture
    AND r.run = (SELECT max(run) FROM renderings WHERE capture = v.capture AND run <= :run)
WHERE v.run = (SELECT max(run) FROM versions WHERE url = v.url AND run <= :run)
ORDER BY v.url, n.path
"""


def fingerprint(site: Versions) -> str:
    """Changes with any body, redirect, file name or rendering. It reads no body."""
    digest = hashlib.sha256()
    for row in site.store.db.execute(_QUERY, {"run": site.run.id}):
        digest.update(repr(row).encode())
    return digest.hexdigest()
