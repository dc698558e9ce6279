"""sitecopy export"""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

from sitecopy.cli.parser import Parser, path_for
from sitecopy.config import option_values
from sitecopy.config.configure import checked_url
from sitecopy.config.options import SPECS, Group, Options
from sitecopy.errors import Exit, SitecopyError
from sitecopy.export import export, zipped
from sitecopy.export.reading.omissions import Omissions
from sitecopy.export.zim.choices import BookChoices
from sitecopy.folder.edits import Edits
from sitecopy.site import snapshot
from sitecopy.store.catalog import Store
from sitecopy.util.text import format_size, say
from sitecopy.web.signing import keys


def add_arguments(parser: Parser) -> None:
    parser.add_folder()
    parser.add_argument(
        "file",
        type=path_for("FILE"),
        metavar="FILE",
        help="ends in .warc.gz or .warc (with a .cdxj index), .wacz, .zip, .zim, .md or .html",
    )
    parser.add_argument("--run", type=int, metavar="N", help="the run; by default the last")
    parser.add_argument(
        "--max-size",
        "--warc-max-size",
        default="0",
        metavar="SIZE",
        help="split the WARC into files of about this size, such as 1g; "
        "for .html, the most that it may be (25 MB by default)",
    )
    parser.add_argument(
        "--page",
        action="append",
        default=[],
        metavar="URL",
        help="for .md and .html: export only this page; can be repeated",
    )
    parser.add_argument(
        "--sign",
        type=path_for("--sign"),
        metavar="KEY",
        help="for .wacz: sign it with the ECDSA private key in this file",
    )
    parser.add_argument("--language", default="", metavar="CODE", help="for .zim: such as en")
    parser.add_argument(
        "--icon", type=path_for("--icon"), metavar="FILE", help="for .zim: a picture"
    )
    parser.add_argument("--main-page", default="", metavar="URL", help="for .zim: where it opens")
    for name in Options().of(Group.ABOUT):
        parser.add_argument(f"--{name}", metavar="TEXT", help=SPECS[name].help)


def run(arguments: argparse.Namespace) -> int:
    try:
        max_size = option_values.size(arguments.max_size)
    except ValueError as error:
        raise SitecopyError(f"--max-size {arguments.max_size}: {error}", Exit.USAGE) from None
    pages = [checked_url(typed, "--page: ") for typed in arguments.page]
    key = None if arguments.sign is None else keys.signing_key(arguments.sign)
    main_page = arguments.main_page and checked_url(arguments.main_page, "--main-page: ")
    book = BookChoices(arguments.language, arguments.icon and Path(arguments.icon), main_page)
    omissions, edits = Omissions(), Edits()
    with Store.open(arguments.folder) as store:
        site = snapshot.of_run(store, arguments.run)
        given = {name: getattr(arguments, name) for name in Options().of(Group.ABOUT)}
        about = {name: text for name, text in given.items() if text}
        site.run = replace(site.run, options=replace(site.run.options, **about))
        written = export(
            site,
            Path(arguments.file),
            max_size=max_size,
            pages=pages,
            omissions=omissions,
            edits=edits,
            key=key,
            book=book,
        )
    for path in written:
        say(f"Wrote {path} ({format_size(path.stat().st_size)})")
    if key:
        say(f"Signed by the key {keys.fingerprint(key.public_key())}.")
        if key.curve.name != "secp384r1":
            say("ReplayWeb.page can check only a signature by a P-384 key, which this is not.")
    if written[0].name.lower().endswith(".zip"):
        say(f"To check it once it is unpacked: sha256sum -c {zipped.manifest_name(written[0])}")
    say(*edits.lines(), *omissions.lines())
    return Exit.OK
