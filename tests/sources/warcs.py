"""Writes WARC records in the shapes that other tools give them, and imports them in-process."""

import base64
import gzip
import hashlib
import uuid
from concurrent.futures import ThreadPoolExecutor

from sitecopy.site.snapshot import Site
from sitecopy.sources.importing.importer import import_files
from sitecopy.store import runs
from sitecopy.store.catalog import Store

SITE = "http://site.test"


def day(number, second=0):
    return f"2020-01-{number:02}T10:00:{second:02}Z"


def sha1(data):
    return "sha1:" + base64.b32encode(hashlib.sha1(data).digest()).decode()


def record(kind, url, block, date=None, *, digests=True, **fields):
    named = {
        "WARC-Type": kind,
        "WARC-Record-ID": f"<urn:uuid:{uuid.uuid4()}>",
        "WARC-Date": date or day(1),
        "WARC-Target-URI": SITE + url if url.startswith("/") else url,
        "WARC-Block-Digest": digests and sha1(block),
        "Content-Type": f"application/http; msgtype={kind}",
        "Content-Length": str(len(block)),
    } | {name.replace("_", "-"): value for name, value in fields.items()}
    header = "".join(f"{name}: {value}\r\n" for name, value in named.items() if value)
    return f"WARC/1.1\r\n{header}\r\n".encode() + block + b"\r\n\r\n"


def http(body=b"", status=200, kind="text/html", **headers):
    body = body.encode() if isinstance(body, str) else body
    named = {"Content_Type": kind, "Content_Length": str(len(body))} | headers
    lines = "".join(f"{n.replace('_', '-')}: {v}\r\n" for n, v in named.items() if v)
    return f"HTTP/1.1 {status} X\r\n{lines}\r\n".encode() + body


def response(url, body=b"", date=None, status=200, kind="text/html", **headers):
    return record("response", url, http(body, status, kind, **headers), date)


def text(url, body, date=None, **headers):
    return response(url, body, date, kind="text/plain", **headers)


def members(records):
    return b"".join(gzip.compress(one, mtime=0) for one in records)


def take(out, *contents, **keywords):
    """Imports files with these contents: bytes, or a list of records."""
    paths = []
    for content in contents:
        data = content if isinstance(content, bytes) else members(content)
        paths.append(out.with_name(f"{hashlib.sha1(data).hexdigest()[:8]}.warc"))
        paths[-1].write_bytes(data)
    with ThreadPoolExecutor() as pool:  # Playwright may have an event loop running in this thread
        return pool.submit(import_files, out, paths, **keywords).result()


def kinds(imported):
    return {cause.kind.value: cause.count for cause in imported.gaps.causes}


def bodies(out, run=None):
    """What a run holds, decoded, by URL without SITE."""
    with Store.open(out) as store:
        versions = Site(store, runs.get(store, run)).versions()
        return {
            one.url.removeprefix(SITE): store.bodies.read(one.capture.content)
            for one in versions
            if one.capture
        }


def dump(out):
    with Store.open(out) as store:
        return list(store.db.iterdump())
