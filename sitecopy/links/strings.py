"""Which of the strings that a movie or an applet has, or is given, are URLs, and against what."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from urllib.parse import unquote_to_bytes

from sitecopy.links.escapes import DECODERS, Escape
from sitecopy.web.plugins import Reference, RelativeTo, Trust

MAX_LENGTH = 2048

_STREAMS = "flv|f4v|mp4|m4v|mov|3gp"
_MEDIA = f"{_STREAMS}|swf|spl|jpe?g|gif|png|bmp|svg|mp3|m4a|aac|wav|au|aiff?|midi?|ogg"
_DATA = (
    "xml|txt|json|css|csv|xspf|smil?|asx|m3u8?|pls|rss|srt|dfxp|f4m|dat|cfg|ini|conf|properties"
    "|ser|class|jar|swz|pbj|dae|obj|ttf|bin|gz"
)
_DOCUMENTS = "[sx]?html?|pdf|docx?|xlsx?|pptx?|pps|rtf|zip"
_PROGRAMS = "php[345]?|aspx?|ashx|jsp|cfm|cgi|pl|do"
_ENDING = re.compile(
    rf"[^/.\s]\.(?:(?P<stream>{_STREAMS})|(?P<media>{_MEDIA})|(?P<data>{_DATA})"
    rf"|(?P<document>{_DOCUMENTS})|(?P<program>{_PROGRAMS}))\Z",
    re.IGNORECASE,
)
_LOADED = ("stream", "media", "data")
_WEB = re.compile(r"(?:https?:)?//[\w\[]", re.IGNORECASE)
_HOST_ALONE = re.compile(r"(?:https?:)?//[^/]*+", re.IGNORECASE)
_SCHEME = re.compile(r"(?!https?:|ftps?:)[a-z][\w+.-]*+:", re.IGNORECASE)
_NO_URL = re.compile(r"""[\x00-\x1f<>"{}|^`*\ufffd]|: |%[sd](?![0-9a-fA-F])|\A[^/?]*=""")
_PATH = re.compile(r"\.{0,2}/[\w~%]")
_MOST_SPACES = 4
# Asking one of these may have effects.
_ENDPOINT = re.compile(
    r"send|mail|submit|save|upload|gateway|track|count|(?<![a-z])(?:add|post|rate)(?![a-z])|delete"
    r"|remove|vote|subscribe|(?:log|sign).?out",
    re.IGNORECASE,
)
_PAGE_KEY = re.compile(r"link|href|url|clicktag|page|goto", re.IGNORECASE)
_LOADED_KEY = re.compile(
    r"xml|list|config|settings|data|feed|file|src|source|image|img|thumb|video|movie|location",
    re.IGNORECASE,
)
_IN_MARKUP = re.compile(r"""(?<![\w-])(href|src)\s*+=\s*+(?:"([^"<]*+)"|'([^'<]*+)')""", re.I)
_QUOTED = re.compile(r"""["']([^"']++)(?=["'])""")
_VARIABLE = re.compile(r"(?:\A|(?<=[&?\n]))\s?([^&?=\n]{0,100}+)=([^&]*+)")
_SEPARATOR = re.compile(r"[|,;\r\n\t]")
_DEEPEST_VARIABLES = 2


def decoded(text: bytes) -> str:
    """Movies before version 6 are in the charset of their maker's computer."""
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text.decode("cp1252", "replace")


def unescaped(markup: str) -> str:
    if "&" not in markup:
        return markup
    return DECODERS[Escape.MARKUP].decode(markup.encode(errors="replace")).decode(errors="replace")


def is_address(text: str) -> bool:
    """Whether what a format calls a URL is one that can be asked for."""
    text = text.strip()
    return 0 < len(text) <= MAX_LENGTH and text[0] not in "#?" and not _SCHEME.match(text)


def names_file(text: str) -> bool:
    return bool(_ending(text))


def is_plain_file(text: str) -> bool:
    """Whether it names something that no program on the server makes."""
    return _ending(text) not in ("", "program")


def in_movie(text: str) -> Iterator[Reference]:
    """For a constant, which may be anything."""
    if "." not in text and "/" not in text:
        return
    if "<" in text:
        yield from in_markup(text, Trust.GUESSED)
    elif text[:11].lower() == "javascript:":  # as in window.open('popup.html')
        for argument in _QUOTED.findall(text):
            yield from guess(argument)
    else:
        yield from guess(text)


def in_applet(text: str, package: str = "", held: Container[str] = ()) -> Iterator[Reference]:
    """An applet looks under its code base, beside its page and beside the class that asks."""
    for found in guess(text):
        if _WEB.match(found.text) or found.is_page:
            yield found._replace(anchor=RelativeTo.BASE)
            yield found._replace(anchor=RelativeTo.PAGE)
            continue
        paths = [found.text.lstrip("/")]
        if not found.text.startswith("/"):
            paths.append(package + found.text)
        if not any(path in held for path in paths):
            yield from (Reference(path, anchor=RelativeTo.CLASS_PATH) for path in paths)
            yield Reference(found.text, anchor=RelativeTo.PAGE)


def in_parameter(value: str) -> Iterator[Reference]:
    """An applet's parameter is often a list, with a separator of its author's choice."""
    for part in _SEPARATOR.split(value):
        yield from in_applet(part)
        words = part.split()
        if len(words) > 1 and names_file(words[0]):
            for word in words:
                yield from in_applet(word)


def in_markup(text: str, trust: Trust) -> Iterator[Reference]:
    """For the HTML of a text field."""
    for name, *spellings in _IN_MARKUP.findall(text):
        url, is_page = unescaped("".join(spellings)), name.lower() == "href"
        # An image may also be one of the movie's own, by its name.
        if is_address(url) and (is_page or names_file(url)):
            yield Reference(url, is_page, trust=trust)


def in_variables(text: str, trust: Trust, depth: int = 0) -> Iterator[Reference]:
    """For `name=value&…`, as in flashvars and in the files that loadVariables reads."""
    for name, written in _VARIABLE.findall(text):
        value = decoded(unquote_to_bytes(written.replace("+", " ").encode(errors="replace")))
        yield from in_value(value, name, trust, depth)


def in_value(value: str, key: str, trust: Trust, depth: int = 0) -> Iterator[Reference]:
    """For a setting: one URL, a list of them, HTML, JSON or more variables."""
    value = value.strip()
    if "." not in value and "/" not in value:
        return
    if "<" in value:
        yield from in_markup(value, trust)
    elif value.startswith(("{", "[")) or value[:11].lower() == "javascript:":
        for text in _QUOTED.findall(value.replace("\\/", "/")):
            yield from guess(text, "", trust)
    elif len(parts := _SEPARATOR.split(value)) > 1 and any(map(names_file, parts[:-1])):
        for part in parts:
            yield from guess(part, key, trust)
    elif "=" in value.partition("?")[0].partition("/")[0]:
        if depth < _DEEPEST_VARIABLES:
            yield from in_variables(value, trust, depth + 1)
    else:
        yield from guess(value, key, trust)


def guess(text: str, key: str = "", trust: Trust = Trust.GUESSED) -> Iterator[Reference]:
    """The references that a string makes if it looks like a URL. `key` is the setting's name."""
    text = text.strip()
    if not is_address(text) or _NO_URL.search(text):
        return
    ending = _ending(text)
    if " " in text and not _may_have_spaces(text, ending, trust):
        return
    if ending not in ("stream", "media"):  # which alone a page may be trusted to want from afar
        trust = min(trust, Trust.LISTED)
    if ending in _LOADED:
        # NetStream goes by the movie. A player that is given a name may go by the page instead.
        if ending == "stream":
            yield Reference(text, anchor=RelativeTo.MOVIE, trust=trust)
        if ending == "stream" and trust is Trust.GUESSED:
            yield Reference(text, anchor=RelativeTo.FILE)
        else:
            yield Reference(text, trust=trust)
    elif ending == "document":
        yield Reference(text, is_page=True, trust=trust)
    elif not _ENDPOINT.search(_HOST_ALONE.sub("", text, 1)):
        is_loaded = _LOADED_KEY.search(key) is not None and not text.endswith("/")
        is_path = _PATH.match(text) or ("/" in text and " " not in text)
        if ending or _WEB.match(text) or (is_path and (is_loaded or _PAGE_KEY.search(key))):
            yield Reference(text, is_page=not is_loaded, trust=trust)


def _may_have_spaces(text: str, ending: str, trust: Trust) -> bool:
    """Most strings with spaces are sentences, and an error message may well end in a name."""
    if not ending or text.count(" ") > _MOST_SPACES * (1 if trust is Trust.GUESSED else 4):
        return False
    return trust is not Trust.GUESSED or ending in ("stream", "media") or "/" in text.split()[0]


def _ending(text: str) -> str:
    """The kind of file that its extension shows, if any."""
    path = text[: MAX_LENGTH + 1].partition("#")[0].partition("?")[0]
    match = None if _HOST_ALONE.fullmatch(path) else _ENDING.search(path[-13:])
    return match.lastgroup or "" if match else ""
