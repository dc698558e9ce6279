"""Fuzz the choice of file names: `python benchmarks/fuzz/namer.py -max_total_time=120`.

Whatever the URL and Content-Disposition say, a name stays inside the folder and fits the file
system. An input is three bytes of options, a URL's path, a line break and the header.
"""

from __future__ import annotations

import re
import sys

import atheris

with atheris.instrument_imports(include=["sitecopy"]):
    from sitecopy.config.options import Options
    from sitecopy.folder.naming import Naming
    from sitecopy.web import urls
    from sitecopy.web.headers import RawHeaders

MODES = (
    ("portable",),
    ("unix",),
    ("windows",),
    ("portable", "ascii"),
    ("windows", "uppercase"),
    ("unix", "ascii", "lowercase"),
    ("unix", "nocontrol"),
)
NAMINGS = [
    (modes, Naming(Options(restrict_file_names=modes, layout=layout, no_host_directories=bare)))
    for modes in MODES
    for layout in ("copy", "wget")
    for bare in (False, True)
]
TYPES = ("text/html", "text/css", "image/png", "application/gzip", "application/x-unknown", "")
WORDS = ("..", "%2e", "%2f", "%5c", "%00", "%20", "con", "com1", ".html", ".tar.gz", "?", "한", "ß")
NOT_ON_WINDOWS = re.compile(
    r'[\x00-\x1f\\|:?"*<>]|[. ]\Z|\A(?:con|prn|aux|nul|com[1-9]|lpt[1-9]) *(?:\.|\Z)', re.IGNORECASE
)


def expand(data: bytes, times: int) -> str:
    """Control bytes stand for words that matter, and the last stretch repeats to reach limits."""
    text = data.decode("utf-8", "replace").translate(dict(enumerate(WORDS, 14)))
    return text + text[-6:] * times


def check(data: bytes) -> None:
    which, kind, times = data[:3].ljust(3, b"\0")
    modes, naming = NAMINGS[which % len(NAMINGS)]
    path, _, header = data[3:].partition(b"\n")
    url = urls.resolve("http://site.test:81/" + expand(path, times))
    if url is None:
        return
    disposition = "attachment; filename" + ("*=UTF-8''" if kind & 64 else "=")
    disposition += expand(header, times).encode().decode("latin-1")
    headers = RawHeaders([("Content-Disposition", disposition)])
    wish = naming.wish(url, TYPES[kind % len(TYPES)], headers.filename)
    for name in (*wish, naming.numbered(wish[-1], 100_000)):
        assert name not in ("", ".", "..") and "/" not in name and "\0" not in name, wish
        assert len(name.encode()) <= 255, wish
        assert name.isascii() or "ascii" not in modes, wish
        assert "unix" in modes or not NOT_ON_WINDOWS.search(name), wish
    whole = "/".join(wish)
    assert len(whole) < 260 if "portable" in modes else len(whole.encode()) < 1024, wish
    naming.key(whole)


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], "-max_len=128", "-timeout=5", *sys.argv[1:]], check)
    atheris.Fuzz()
