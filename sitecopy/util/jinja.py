"""The one Jinja2 environment. Reach it through `templates.render`, which imports it late."""

from __future__ import annotations

import os
import pickle
from contextlib import suppress
from functools import cache
from importlib import resources
from pathlib import Path

import jinja2
import platformdirs
from jinja2.bccache import Bucket
from markupsafe import Markup

from sitecopy import __version__
from sitecopy.util import text

_LONGEST_TEXT = 500


class _BytecodeCache(jinja2.FileSystemBytecodeCache):
    """Saves each run the compiling of its templates. A cache that cannot be used is no error."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        if not (os.environ.get("XDG_CACHE_HOME") or os.path.isdir(platformdirs.user_cache_dir())):
            return  # not worth making: this home may be a folder that is for downloads alone
        with suppress(OSError):
            Path(self.directory).mkdir(mode=0o700, parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


def _read(name: str) -> str:
    """Through `importlib.resources`, because under Scrapyd the package is a zipped egg."""
    return resources.files("sitecopy").joinpath(*name.split("/")).read_text("utf-8")


def _inline(name: str) -> Markup:
    """A style sheet or script of ours, as it is."""
    return Markup(_read(name))


def _legible(value: object, longest: int = _LONGEST_TEXT) -> str:
    """A site's text, cut to a length that can be read, with its control characters shown."""
    plain = text.readable(str(value))
    return text.printable(plain if len(plain) <= longest else plain[:longest] + "…")


@cache
def environment() -> jinja2.Environment:
    # Jinja2 keys its cache by a template's source and by Python's version. The compiled code also
    # depends on Jinja2's version and on the arguments below.
    versions = f"{__version__}-{jinja2.__version__}"
    directory = platformdirs.user_cache_path("sitecopy") / "templates" / versions
    made = jinja2.Environment(
        loader=jinja2.FunctionLoader(_read),
        bytecode_cache=_BytecodeCache(str(directory)),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    made.globals["inline"] = _inline
    made.filters |= {
        "duration": text.format_duration,
        "legible": _legible,
        "number": "{:,}".format,
        "plural": text.plural,
        "printable": text.printable,
        "size": text.format_size,
        "time": text.format_time,
    }
    return made
