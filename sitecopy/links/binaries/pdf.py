"""A PDF's links and text. PDFium reads it in a process of its own, which may crash or hang."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Iterable, Iterator
from importlib import util
from typing import Any, NamedTuple

from sitecopy.errors import Exit, SitecopyError
from sitecopy.links.harvest import Harvest
from sitecopy.web.documents import DocumentError
from sitecopy.web.plugins import Reference, RelativeTo, Trust

MAX_SECONDS = 60

# Starting the process takes longer than reading most files, so it is given several.
_BATCH_FILES, _BATCH_BYTES = 32, 16 << 20

# The parent's sys.path goes along, because under Scrapyd the package is in an egg.
_START = (
    "import sys; sys.path[:] = sys.argv[3:]; "
    "from sitecopy.links.binaries.pdf_process import main; main(sys.argv[1], float(sys.argv[2]))"
)


class PdfText(NamedTuple):
    url: str
    title: str
    lines: list[str]


def has_library() -> bool:
    return util.find_spec("pypdfium2") is not None


def require_library() -> None:
    if not has_library():
        message = "file_links needs the extra sitecopy[pdf]: pip install pypdfium2"
        raise SitecopyError(message, Exit.USAGE)


def read(body: bytes, harvest: Harvest) -> None:
    """What the process has reported counts, however it ends."""
    reports, problem = _run("links", body, 2 * MAX_SECONDS, MAX_SECONDS)
    if problem:
        harvest.problem = problem
    for report in reports:
        if "problem" in report:
            raise DocumentError(report["problem"])
        harvest.add(
            [Reference(report["url"], is_page=True, anchor=RelativeTo.FILE, trust=Trust.STATED)]
        )


def texts(files: Iterable[tuple[str, bytes]]) -> Iterator[PdfText]:
    """One for each URL and body. A file on which the process fails has the text read until then."""
    batch: list[tuple[str, bytes]] = []
    for file in files:
        batch.append(file)
        if len(batch) == _BATCH_FILES or sum(len(body) for _, body in batch) > _BATCH_BYTES:
            yield from _texts(batch)
            batch = []
    yield from _texts(batch)


def _texts(batch: list[tuple[str, bytes]]) -> Iterator[PdfText]:
    while batch:
        data = b"".join(b"%d\n%b" % (len(body), body) for _, body in batch)
        reports, _ = _run("texts", data, MAX_SECONDS, (len(batch) + 1) * MAX_SECONDS)
        title, lines, done = "", list[str](), 0
        for report in reports:
            title = " ".join(report.get("title", title).split())
            lines += filter(
                None, (" ".join(s.split()) for s in report.get("text", "").splitlines())
            )
            if "end" in report:
                yield PdfText(batch[done][0], title, lines)
                title, lines, done = "", [], done + 1
        if done < len(batch):
            yield PdfText(batch[done][0], title, lines)
        batch = batch[done + 1 :]


def _run(
    task: str, data: bytes, own_limit: float, timeout: float
) -> tuple[list[dict[str, Any]], str]:
    """The process's reports, and what went wrong. It gives one file `own_limit` seconds."""
    command = [sys.executable, "-c", _START, task, str(own_limit), *sys.path]
    try:
        done = subprocess.run(
            command, input=data, capture_output=True, timeout=timeout, start_new_session=True
        )
        output, code = done.stdout, done.returncode
        problem = f"the PDF library crashed (exit code {code})" if code else ""
    except subprocess.TimeoutExpired as error:
        output, problem = error.stdout or b"", f"reading it took more than {timeout} seconds"
    return [json.loads(line) for line in output.split(b"\n")[:-1]], problem
