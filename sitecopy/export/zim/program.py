"""Runs zimwriterfs. It is a program here, since its library is under the GPL."""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from sitecopy.errors import Exit, SitecopyError
from sitecopy.util.text import printable

_NAME = "zimwriterfs"
_LINES_SHOWN = 3


def find() -> str:
    if (program := shutil.which(_NAME)) is None:
        raise SitecopyError(
            f"a ZIM file needs the program {_NAME}, which is not on PATH. Install zim-tools: "
            "`sudo apt install zim-tools` on Debian and Ubuntu, or else from "
            "https://download.openzim.org/release/zim-tools/"
        )
    return program


def pack(program: str, settings: Mapping[str, str], directory: Path, path: Path) -> None:
    """Each value is joined to its flag and the paths are absolute, so none can pass for a flag."""
    flags = [
        f"--{name}={value}".encode(errors="surrogateescape") for name, value in settings.items()
    ]
    try:
        done = subprocess.run(
            [program, *flags, directory.absolute(), path.absolute()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
    except OSError as error:
        raise SitecopyError(f"cannot run {program}: {error.strerror}") from None
    if done.returncode or not path.is_file():
        said = done.stdout.decode(errors="replace").strip().splitlines()[-_LINES_SHOWN:]
        cause = printable(" ".join(said)) or "it gave no reason"
        problem = f"{_NAME} could not write {path.name} (exit code {done.returncode}): {cause}"
        raise SitecopyError(problem, Exit.FILE)
