"""A new copy as the form describes it, before it is started."""

from __future__ import annotations

import re
import secrets
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from aiohttp.web import FileField

from sitecopy.config.configure import checked_url, configure
from sitecopy.config.options import Options
from sitecopy.config.web_archives import WAYBACK
from sitecopy.errors import SitecopyError
from sitecopy.ui import fields
from sitecopy.ui.fields import Form, text_of
from sitecopy.ui.home import Home, KeptCopy, name_for
from sitecopy.ui.invocation import UPLOADED, Invocation, check
from sitecopy.ui.tasks import Task
from sitecopy.util.paths import user_path
from sitecopy.web import urls

IMPORTED = "imported"
"""The directory, among a copy's uploads, of an archive that is needed only until it is read."""

_EXTENTS = {"page": {"recursive": "false"}, "folder": {}, "site": {"no_parent": "false"}}
_PLAIN = ("address", "addresses", "extent", "name", "source", "base_url", "test")
# With its own index, a search in the copy answers at once.
_USUAL = {"search": "always"}
_A_LITTLE = {
    "max_pages": "20",
    "max_time": "10",
    "max_file_size": "2m",
    "max_outage": "0",
    "render": "off",
    "video": "off",
    "search": "never",
}


class DraftKind(StrEnum):
    SITE = "site"
    LIST = "list"
    IMPORT = "import"


@dataclass(slots=True)
class CopyDraft:
    """It lives in memory alone, since it may hold a password."""

    kind: DraftKind
    directory: Path
    typed: dict[str, str] = field(default_factory=dict)
    options: dict[str, str] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    """The folders and hosts that were ticked in the preview."""
    error: str = ""

    @classmethod
    def new(cls, home: Home, kind: DraftKind) -> CopyDraft:
        return cls(kind, home.own / "drafts" / secrets.token_hex(8))

    @property
    def preview(self) -> Task:
        return Task(self.directory / "preview")

    @property
    def preview_folder(self) -> Path:
        return self.directory / "copy"

    def fill(self, form: Form, left_out: list[str]) -> None:
        """A page never gets a secret or a file back, so one that is not given again stays."""
        uploads = self.directory / "files"
        kept = {k: v for k, v in self.options.items() if k in UPLOADED or fields.is_hidden(k)}
        self.typed = {name: text_of(form, name) for name in _PLAIN}
        self.options, self.left_out = kept | fields.options_in(form, uploads), left_out
        if isinstance(file := form.get("upload"), FileField):
            name = re.sub(r"[^\w.-]+", "-", file.filename)[-60:].strip(".-") or "archive"
            self.typed["source"] = str(fields.keep_upload(file, uploads / IMPORTED / name))

    def rules(self) -> Options:
        """Raises SitecopyError for whatever would keep the crawl from starting."""
        check(values := self._values())
        return configure(values).options

    def start_preview(self) -> None:
        self.rules()
        if not self.preview.is_running:
            shutil.rmtree(self.preview_folder, ignore_errors=True)
            command = Invocation.of("copy", "--out", self.preview_folder)
            self.preview.start(command.with_options(self._values() | _A_LITTLE))

    def start(self, home: Home) -> KeptCopy:
        name = self.typed.get("name", "")
        source = self._source() if self.kind is DraftKind.IMPORT else None
        wish = source.name.partition(".")[0] if source else name_for(self.rules().start[0])
        copy = home.new(name or wish, is_typed=bool(name))
        invocation = self.invocation(copy.folder)
        if (uploads := self.directory / "files").is_dir():
            kept = shutil.move(uploads, copy.notes / "files")
            words = (word.replace(str(uploads), str(kept)) for word in invocation.words)
            invocation = Invocation(tuple(words), invocation.secrets)
        self.preview.interrupt()
        copy.task("run").start(invocation)
        return copy

    def invocation(self, out: Path) -> Invocation:
        if self.kind is DraftKind.IMPORT:
            base = self.typed.get("base_url")
            flags = [f"--base-url={urls.without_userinfo(web_address(base))}"] if base else []
            return Invocation.of("import", self._source(), "--out", out, *flags)
        values = self._values()
        start = {"start": values.pop("start")} if "start" in values else {}
        first = Invocation.of("copy").with_options(start)
        return Invocation((*first.words, "--out", str(out)), first.secrets).with_options(values)

    def _source(self) -> Path:
        if not self.typed.get("source"):
            raise SitecopyError("Choose a file, or say where the folder is.")
        path = typed_path(self.typed["source"])
        if not path.exists():
            raise SitecopyError(f"There is nothing at {path}. Check the spelling.")
        return path

    def _values(self) -> dict[str, str]:
        values = _EXTENTS.get(self.typed.get("extent", ""), {}) | _USUAL | self.options
        if self.kind is DraftKind.SITE:
            values["start"] = web_address(self.typed.get("address", ""))
        elif listed := self.typed.get("addresses"):
            path = self.directory / "files" / "addresses.txt"
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            path.write_text(listed, "utf-8")
            values["input_file"] = str(path)
        elif "input_file" not in values:
            raise SitecopyError("Paste some addresses, or choose a file that has them.")
        if "at" in values:
            values.setdefault("web_archive", WAYBACK)
        return values | _exclusions(values, self.left_out)


def web_address(typed: str) -> str:
    """Raises SitecopyError for what is a slip, or a search, and no address."""
    if not typed:
        raise SitecopyError("Type or paste the address of a site, such as example.org.")
    advice = "Check its spelling, or copy it from your browser's address bar."
    if re.search(r"\s", typed.partition("/")[0]) or not re.search(r"[.:]|localhost", typed):
        raise SitecopyError(f"“{typed[:100]}” is not a web address. {advice}")
    try:
        return checked_url(typed)
    except SitecopyError as error:
        raise SitecopyError(f"{error}. {advice}") from None


def typed_path(typed: str) -> Path:
    """A file manager's "Copy as path" adds quotes."""
    return user_path(typed.strip("\"'"), "The folder").absolute()


def _exclusions(values: Mapping[str, str], places: list[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for place in places:
        name = "exclude_directories" if place.startswith("/") else "exclude_domains"
        found[name] = ",".join(filter(None, [found.get(name) or values.get(name), place]))
    return found
