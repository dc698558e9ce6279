"""Chooses the format by the file's name, and writes a run in it."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING

from sitecopy.errors import Exit, SitecopyError
from sitecopy.export.reading.omissions import Omissions
from sitecopy.export.warc_style import USUAL, WarcStyle
from sitecopy.export.zim.choices import BookChoices
from sitecopy.folder.edits import Edits
from sitecopy.site.snapshot import Site

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePrivateKey


class ExportFormat(Enum):
    """A format, known by the end of a file's name."""

    WARC_GZ = ".warc.gz"
    WARC = ".warc"
    WACZ = ".wacz"
    ZIP = ".zip"
    ZIM = ".zim"
    MARKDOWN = ".md"
    HTML = ".html"

    @property
    def is_for_reading(self) -> bool:
        return self in (ExportFormat.MARKDOWN, ExportFormat.HTML)

    @classmethod
    def of(cls, name: str) -> ExportFormat | None:
        return next((form for form in cls if name.lower().endswith(form.value)), None)


def warc_path(option_value: str) -> Path:
    """The file that `warc_file` means: as in wget, a name without a suffix gets .warc.gz."""
    form = ExportFormat.of(option_value)
    suffix = "" if form and not form.is_for_reading else ExportFormat.WARC_GZ.value
    return Path(option_value + suffix).expanduser()


def export(
    site: Site,
    path: Path,
    *,
    max_size: int = 0,
    pages: Sequence[str] = (),
    omissions: Omissions | None = None,
    style: WarcStyle = USUAL,
    edits: Edits | None = None,
    key: EllipticCurvePrivateKey | None = None,
    book: BookChoices | None = None,
) -> list[Path]:
    """Write the site in the format that `path` names. Gives the files written, the index last.

    `max_size` splits a WARC, and bounds an HTML file. An export for reading has only `pages`, if
    any are given, and adds what it lacks to `omissions`. If anything fails, the files that were
    there stay as they were. One that we did not write is renamed, and added to `edits`.
    `key` signs a WACZ.
    """
    form = ExportFormat.of(path.name)
    if form is None:
        known = ", ".join(form.value for form in ExportFormat)
        raise SitecopyError(f"{path}: the name must end in one of {known}", Exit.USAGE)
    if form in (ExportFormat.ZIP, ExportFormat.ZIM, ExportFormat.MARKDOWN) and max_size:
        raise SitecopyError(f"{path}: only a WARC can be split by size", Exit.USAGE)
    if pages and not form.is_for_reading:
        raise SitecopyError(f"{path}: --page is only for a .md or .html file", Exit.USAGE)
    if key and form is not ExportFormat.WACZ:
        raise SitecopyError(f"{path}: --sign is only for a .wacz file", Exit.USAGE)
    if book and form is not ExportFormat.ZIM:
        problem = "--language, --icon and --main-page are only for a .zim file"
        raise SitecopyError(f"{path}: {problem}", Exit.USAGE)
    if path.is_dir():
        raise SitecopyError(f"cannot write {path}: it is a folder", Exit.FILE)
    from sitecopy.export.placing import ExportFiles, drafting

    placer = ExportFiles(site.store.path, Edits() if edits is None else edits)
    try:
        with drafting(path) as directory:
            # The writers work in there, so no file takes its name until all are whole.
            drafts = [directory / path.name]
            if form.is_for_reading:
                _write_for_reading(site, drafts[0], form, max_size, pages, omissions or Omissions())
            elif form is ExportFormat.ZIM:
                from sitecopy.export.zim.book import write as write_zim

                write_zim(site, drafts[0], book or BookChoices(), omissions or Omissions())
            else:
                drafts = _write(site, drafts[0], form, max_size, style, key)
            placed = placer.place(drafts, path.parent)
            if max_size and form in (ExportFormat.WARC, ExportFormat.WARC_GZ):
                from sitecopy.export.warc_files import later_parts

                # The last parts of a longer export under this name would pass for this one's.
                for part in later_parts(path, len(form.value), placed):
                    part.unlink() if placer.is_ours(part) else placer.set_aside(part)
            return placed
    except OSError as error:
        raise SitecopyError(f"cannot write {path}: {error.strerror or error}", Exit.FILE) from None


def _write_for_reading(
    site: Site,
    path: Path,
    form: ExportFormat,
    max_size: int,
    wanted: Sequence[str],
    omissions: Omissions,
) -> None:
    from sitecopy.export.reading import markdown, single_file
    from sitecopy.export.reading.contents import TableOfContents

    contents = TableOfContents(site)
    pages = contents.chosen(wanted)
    if form is ExportFormat.MARKDOWN:
        omissions.extend(markdown.write(site, pages, path))
    else:
        omissions.extend(single_file.write(site, contents, pages, path, max_size))


def _write(
    site: Site,
    path: Path,
    form: ExportFormat,
    max_size: int,
    style: WarcStyle,
    key: EllipticCurvePrivateKey | None,
) -> list[Path]:
    # Every crawl imports this module, and few of them export.
    from sitecopy.export.wacz import write as write_wacz
    from sitecopy.export.warc_files import write as write_warc_files
    from sitecopy.export.zipped import write as write_zip

    if form is ExportFormat.ZIP:
        write_zip(site, path)
    elif form is ExportFormat.WACZ:
        write_wacz(site, path, max_size, key)
    else:
        return write_warc_files(site, path, len(form.value), max_size, style)
    return [path]
