"""URLs in the text that a movie or an applet loads: XML playlists and menus, variables, JSON."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator

from sitecopy.links import charsets, declarations, strings
from sitecopy.links.harvest import Harvest
from sitecopy.web import media
from sitecopy.web.documents import DocumentError
from sitecopy.web.plugins import Contents, Reference, RelativeTo, Trust

MAX_SIZE = 4 << 20
TOO_LARGE = Contents(problem=f"it is a plug-in's data, and larger than {MAX_SIZE >> 20} MiB")

_XML = re.compile(rb"(?:\xef\xbb\xbf)?\s*+<(?!!doctype\s++html|html)[?!a-z]", re.IGNORECASE)
_PAGE = re.compile(rb"<(?:!doctype\s++html|html|head|body)[\s>]", re.IGNORECASE)
_TOKEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)|<[?!/][^<>]*+"
    r"""|<(?P<name>[^\s<>/]++)(?P<attributes>(?:[^<>"']++|"[^"]*+"|'[^']*+')*+)"""
    r"|(?<=>)(?P<text>[^<]++)",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""(?<![\w:.-])([\w:.-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")
_JSON_STRING = re.compile(r'(?:"([\w-]{1,60}+)"\s*+:\s*+)?"([^"]*+)"')
_FOLDER_KEY = re.compile(r"path|folder|dir|base", re.IGNORECASE)
_FOLDER = re.compile(r"[\w./:~-]*[\w/]")
_MOST_FOLDERS = 4


def is_xml(body: bytes) -> bool:
    return _XML.match(body) is not None


def read(body: bytes, media_type: str) -> Contents:
    """Raises nothing: past a limit, it gives what was found and the problem."""
    is_binary = b"\0" in body[:512] and not body.startswith((codecs.BOM_LE, codecs.BOM_BE))
    if is_binary or (media_type in media.HTML and _PAGE.search(body, 0, 1024)):
        return Contents()
    harvest = Harvest()
    try:
        harvest.add(references(body))
    except DocumentError as error:
        harvest.problem = error.reason
    return Contents(tuple(harvest.references), problem=harvest.problem)


def references(body: bytes) -> Iterator[Reference]:
    """A file is looked for beside the list too, and in the folders that its settings name."""
    if len(body) > MAX_SIZE:
        raise DocumentError(TOO_LARGE.problem)
    decoded = charsets.decode(body, None, declarations.xml_label)
    text = decoded.text.removeprefix(codecs.BOM_UTF8).decode(errors="replace").strip()
    folders: dict[str, None] = {}
    bare: list[Reference] = []
    for key, value in _settings(text):
        if _is_folder(key, value) and len(folders) < _MOST_FOLDERS:
            folders[value.rstrip("/") + "/"] = None
            continue
        for reference in strings.in_value(value, key, Trust.LISTED):
            yield reference
            if (
                not reference.is_page
                and reference.anchor == RelativeTo.BASE
                and _is_bare(reference)
            ):
                yield reference._replace(anchor=RelativeTo.FILE)
                bare.append(reference)
    for folder in folders:
        yield from (each._replace(text=folder + each.text) for each in bare)


def _settings(text: str) -> Iterator[tuple[str, str]]:
    """Each value, after the name that it stands under."""
    if text.startswith("<"):
        yield from _in_xml(text)
    elif text.startswith(("{", "[")):
        yield from _JSON_STRING.findall(text.replace("\\/", "/"))
    else:
        yield from (("", line.strip()) for line in text.splitlines() if not line.startswith("#"))


def _in_xml(text: str) -> Iterator[tuple[str, str]]:
    element = ""
    for token in _TOKEN.finditer(text):
        if token["name"]:
            element = token["name"][:100]
            for name, *spellings in _ATTRIBUTE.findall(token["attributes"]):
                if not name.startswith(("xmlns", "xsi:")):
                    yield name, strings.unescaped("".join(spellings))
        elif value := (token["data"] or strings.unescaped(token["text"] or "")).strip():
            yield element, value


def _is_folder(key: str, value: str) -> bool:
    if len(value) > strings.MAX_LENGTH or not _FOLDER_KEY.search(key):
        return False
    return _FOLDER.fullmatch(value) is not None and not strings.names_file(value)


def _is_bare(reference: Reference) -> bool:
    return not reference.text.lower().startswith(("/", "http:", "https:"))
