"""Writes a run as a ZIM file."""

from __future__ import annotations

import tempfile
from pathlib import Path

from sitecopy import __version__
from sitecopy.export.reading.omissions import Omission, Omissions
from sitecopy.export.zim import contents, languages, program
from sitecopy.export.zim.choices import BookChoices
from sitecopy.export.zim.cover import cover_of
from sitecopy.export.zim.holdings import BookSite
from sitecopy.export.zim.tree import BookTree
from sitecopy.folder import entry_page
from sitecopy.folder.offline.support import FOLDER
from sitecopy.site.snapshot import Site


def write(site: Site, path: Path, choices: BookChoices, omissions: Omissions) -> None:
    """It works in the directory of `path`, and adds what the book lacks to `omissions`."""
    writer = program.find()
    book = BookSite(site)
    cover, lacking = cover_of(book, choices), Omissions()
    with tempfile.TemporaryDirectory(prefix=".sitecopy-", dir=path.parent) as room:
        tree = BookTree(Path(room, "book"))
        for file, content in contents.site_files(book, lacking):
            tree.add(file, content)
        main_page = cover.main_page or tree.free_name(entry_page.NAME)
        if not cover.main_page:
            tree.add(main_page, [contents.list_of_starts(book)])
        icon = tree.free_name(f"{FOLDER}/icon.png")
        tree.add(icon, [cover.icon])
        settings = {
            "welcome": main_page,
            "illustration": icon,
            "name": cover.name,
            "title": cover.title,
            "description": cover.description,
            "language": cover.language,
            "creator": cover.creator,
            "publisher": cover.publisher,
            "source": cover.source,
            "scraper": f"sitecopy {__version__}",
        }
        program.pack(writer, settings, tree.root, path)
    for kind, found in lacking.urls.items():
        for url in found:
            omissions.add(kind, book.secrets.hide(url))
    if cover.language == languages.UNDETERMINED:
        omissions.add(Omission.NO_LANGUAGE, cover.source)
