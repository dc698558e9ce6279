"""Single files that a run can leave: wget's -O and --rejected-log."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from sitecopy.errors import Exit, SitecopyError
from sitecopy.site.snapshot import Site
from sitecopy.store import visits
from sitecopy.store.records import SAVED, Capture, Outcome
from sitecopy.util.text import printable


def write_document(site: Site, path: str) -> None:
    """The start URLs' bodies in the order given, then the others in the order found."""
    starts = [capture for url in site.run.options.start if (capture := site.final(url))]
    if not starts:
        if path != "-" and not Path(path).expanduser().exists():
            _write("output_document", path, ())
        return  # a failed download makes the file, as in wget, and does not empty it

    def file_of(capture: Capture) -> Iterator[bytes]:
        if site.run.options.save_headers:
            yield capture.head.as_sent()
        yield from site.store.bodies.decoded(capture.content)

    def chunks() -> Iterator[bytes]:
        for capture in starts:
            yield from file_of(capture)
        done = {capture.url for capture in starts}
        for visit in visits.of_run(site.store, site.run.id, *SAVED, Outcome.FAILED):
            if visit.url not in done and (capture_ := site.final(visit.url)):
                yield from file_of(capture_)

    _write("output_document", path, chunks())


def write_rejected_log(site: Site, path: str) -> None:
    def rows() -> Iterator[Iterable[str]]:
        yield "REASON", "U_URL", "P_URL", "DETAIL", "REMEDY"
        for visit in visits.of_run(site.store, site.run.id, Outcome.REFUSED):
            yield visit.rule, visit.url, visit.referrer, visit.detail, visit.remedy

    lines = ("\t".join(map(printable, row)) + "\n" for row in rows())
    _write("rejected_log", path, (line.encode() for line in lines))


def _write(option: str, path: str, chunks: Iterable[bytes]) -> None:
    try:
        if path == "-":
            sys.stdout.buffer.writelines(chunks)
            sys.stdout.buffer.flush()
        else:  # in place, for it may be a device or a pipe
            with Path(path).expanduser().open("wb") as file:
                file.writelines(chunks)
    except OSError as error:
        raise SitecopyError(f"{option}: cannot write {path}: {error.strerror}", Exit.FILE) from None
