"""Tells whether a page's request shows a sign that it only reads, or that it changes something."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from urllib.parse import parse_qsl

from sitecopy.web import media, tokens, urls, verbs
from sitecopy.web.page_data import is_page_data
from sitecopy.web.posts import Field, Post


class Effect(Enum):
    READS = auto()
    CHANGES = auto()
    UNKNOWN = auto()


def _any_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


_CHANGING = verbs.CHANGING | _any_of(
    "follow like login mark purchase register set signin signup upload vote write"
)
_REPORTING = _any_of("analytics beacon collect hit log metrics pageview rum telemetry track")
_READING = _any_of(
    "autocomplete browse fetch filter find get list listing load loadmore lookup more msearch "
    "paginate queries query read results retrieve search suggest suggestions "
    "children detail details"
)
_ASKS_FOR_RESULTS = _any_of("cursor filter filters keyword keywords orderby q query search sort")
_COUNTS_RESULTS = _any_of("limit offset page paged pagenumber pagesize perpage skip")
_ARRANGES = re.compile(
    "sort|order|limit|perpage|pagesize|^(?:by|group|dir|direction|count|view|display)$"
)
_PREFERENCE = re.compile("lang|locale|theme|skin|style|currency|^h?l$", re.IGNORECASE)
_OF_A_PERSON = re.compile(r"passw|e.?mail|card.?n|^(?:comment|message)$", re.IGNORECASE)
_GRAPHQL = re.compile(r"\s*(?:#.*\s*)*(?:\{|(?:query|mutation|subscription|fragment)\b[^{]*\{)")
_GRAPHQL_TEXT = re.compile(r'"(?:[^"\\]|\\.)*"|#.*')
_GRAPHQL_CHANGE = re.compile(r"(?:^|\})\s*(?:mutation|subscription)\b")
_SCRIPT_FILE = re.compile(r"\.(?:php\d?|aspx?|ashx|jsp|cgi|pl|py|do|action|cfm)$", re.IGNORECASE)
_AGAINST_CACHES = re.compile(r"_+|v|ver|version|t|ts|rev|hash|h|cb|dpl", re.IGNORECASE)
_LONGEST_ACTION = 3
"""A part of a path with more words than this is a title, such as how-to-delete-a-file."""


def effect_of(post: Post, *, may_be_command: bool = False) -> Effect:
    """`may_be_command`: it follows the press of a control that is not known only to show things."""
    fields = [*(post.fields or ()), *_query_fields(post.url)]
    queries = [f.value for f in fields if f.name == "query" and _GRAPHQL.match(f.value)]
    if post.content_type.startswith("application/graphql") and not queries:
        queries = [post.body.decode(errors="replace")]
    if queries:
        changes = any(_GRAPHQL_CHANGE.search(_GRAPHQL_TEXT.sub("", query)) for query in queries)
        return Effect.CHANGES if changes else Effect.READS
    words = _action_words(post.url, fields)
    if words & (_CHANGING | _REPORTING) or any(_OF_A_PERSON.search(f.name) for f in fields):
        return Effect.CHANGES
    if may_be_command:
        return Effect.READS if _is_no_command(post.url, fields) else Effect.UNKNOWN
    return Effect.READS if words & _READING or any(map(_selects, fields)) else Effect.UNKNOWN


def only_reports(post: Post) -> bool:
    """Whether its words are those of a counter, and of nothing else."""
    words = _action_words(post.url, [*(post.fields or ()), *_query_fields(post.url)])
    return bool(words & _REPORTING) and not words & _READING


def only_arranges(name: str) -> bool:
    """For a form's field: it gives the order or the length of a list."""
    return bool(_ARRANGES.search("".join(verbs.words_of(name))))


def sets_preference(url: str) -> bool:
    """Such a choice may come back as a cookie, and then change the rest of the copy."""
    return any(_PREFERENCE.search(field.name) for field in _query_fields(url))


def may_change(url: str) -> bool:
    """For a GET, which some sites use to log out, to vote or to fill a basket."""
    if verbs.names_a_file(url):
        return False
    return bool(verbs.verb_in(url) or _action_words(url, _query_fields(url)) & _CHANGING)


def commits(label: str) -> bool:
    return bool(verbs.command_in(label, _CHANGING | {"order"}))


def seems_to_read(url: str) -> bool:
    """For a GET: it names a file or a page's data, or its words ask for results."""
    parts, fields = urls.split(url), _query_fields(url)
    is_file = media.from_name(parts.file) != media.BINARY and not _SCRIPT_FILE.search(parts.file)
    if verbs.names_a_file(url) or is_page_data(url) or (is_file and not _has_ids(fields)):
        return True
    return _is_no_command(url, fields)


def _is_no_command(url: str, fields: Sequence[Field]) -> bool:
    """Whether it asks for results. A command for one row may well name the row's list, and the
    page of it to go back to, so there only its last word counts.
    """
    steps = verbs.steps_of(urls.split(url).path)
    words = [step for step in steps if not _is_id(step)]
    named = (verbs.words_of(field.name)[-1:] for field in fields if field.value)
    if len(words) == len(steps) and ["id"] not in named:
        return bool(_action_words(url, fields) & _READING) or any(map(_selects, fields))
    return bool(_words_in(words[-1:], fields) & _READING)


def _is_id(step: str) -> bool:
    return step.isdecimal() or tokens.looks_random(step)


def _has_ids(fields: Iterable[Field]) -> bool:
    """A file has no use for them, so a script answers under its name."""
    return any(not _AGAINST_CACHES.fullmatch(field.name) for field in fields if field.value)


def _query_fields(url: str) -> list[Field]:
    pairs = parse_qsl(urls.split(url).query[1:], keep_blank_values=True)
    return [Field(name, value) for name, value in pairs]


def _action_words(url: str, fields: Iterable[Field]) -> set[str]:
    return _words_in(verbs.steps_of(urls.split(url).path), fields)


def _words_in(steps: Iterable[str], fields: Iterable[Field]) -> set[str]:
    parts = map(verbs.words_of, steps)
    found = {word for words in parts if len(words) <= _LONGEST_ACTION for word in words}
    for field in fields:
        words = verbs.words_of(field.name)
        if "".join(words) in verbs.NAMES_AN_ACTION or words[-1:] == ["ajax"]:
            found.update(verbs.words_of(field.value))
        elif words[:1] in (["logout"], ["delete"], ["remove"], ["add"]):
            found.add(words[0])
    return found


def _selects(field: Field) -> bool:
    name = "".join(verbs.words_of(field.name))
    return name in _ASKS_FOR_RESULTS or (name in _COUNTS_RESULTS and field.value.isdecimal())
