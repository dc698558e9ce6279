"""The links of a PDF. PDFium reads it in a process of its own, which may crash or hang."""

from __future__ import annotations

import json
import subprocess
import sys
from importlib import util

from sitecopy.errors import Exit, SitecopyError
from sitecopy.links.harvest import Harvest
from sitecopy.web.documents import DocumentError
from sitecopy.web.plugins import Reference, RelativeTo, Trust

MAX_SECONDS = 60

# The parent's sys.path goes along, because under Scrapyd the package is in an egg.
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from sitecopy.links.binaries.pdf_process import main; main(float(sys.argv[1]))"
)


def require_library() -> None:
    if util.find_spec("pypdfium2") is None:
        message = "file_links needs the extra sitecopy[pdf]: pip install pypdfium2"
        raise SitecopyError(message, Exit.USAGE)


def read(body: bytes, harvest: Harvest) -> None:
    """What the process has reported counts, however it ends."""
    command = [sys.executable, "-c", _START, str(2 * MAX_SECONDS), *sys.path]
    try:
        done = subprocess.run(
            command, input=body, capture_output=True, timeout=MAX_SECONDS, start_new_session=True
        )
        output = done.stdout
        if done.returncode:
            harvest.problem = f"the PDF library crashed (exit code {done.returncode})"
    except subprocess.TimeoutExpired as error:
        output = error.stdout or b""
        harvest.problem = f"reading it took more than {MAX_SECONDS} seconds"
    for line in output.split(b"\n")[:-1]:
        report = json.loads(line)
        if "problem" in report:
            raise DocumentError(report["problem"])
        harvest.add(
            [Reference(report["url"], is_page=True, anchor=RelativeTo.FILE, trust=Trust.STATED)]
        )
