"""Tells from its words whether a request only reads, or may change something on the site."""

from __future__ import annotations

import re
from collections.abc import Iterable
from enum import Enum, auto
from urllib.parse import parse_qsl, unquote

from sitecopy.web import urls
from sitecopy.web.posts import Field, Post


class Effect(Enum):
    READS = auto()
    CHANGES = auto()
    UNKNOWN = auto()


def _any_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


_CHANGING = _any_of(
    "add approve buy cancel checkout clear confirm create deactivate delete destroy disable "
    "dislike downvote edit enable follow increment insert like login logoff logout mark pay "
    "publish purchase register remove reset revoke save send set signin signoff signout signup "
    "submit subscribe toggle unfollow unlike unsubscribe update upload upvote vote write "
    "abmelden deconnexion"
)
_REPORTING = _any_of("analytics beacon collect hit log metrics pageview rum telemetry track")
_READING = _any_of(
    "autocomplete browse fetch filter find get list listing load loadmore lookup more msearch "
    "paginate queries query read results retrieve search suggest suggestions"
)
_NAMES_AN_ACTION = _any_of("act action cmd command do method op operation operationname task")
_ASKS_FOR_RESULTS = _any_of("cursor filter filters keyword keywords orderby q query search sort")
_COUNTS_RESULTS = _any_of("limit offset page paged pagenumber pagesize perpage skip")
_OF_A_PERSON = re.compile(r"passw|e.?mail|card.?n|^(?:comment|message)$", re.IGNORECASE)
_GRAPHQL = re.compile(r"\s*(?:#.*\s*)*(?:\{|(?:query|mutation|subscription|fragment)\b[^{]*\{)")
_GRAPHQL_TEXT = re.compile(r'"(?:[^"\\]|\\.)*"|#.*')
_GRAPHQL_CHANGE = re.compile(r"(?:^|\})\s*(?:mutation|subscription)\b")
_STATIC_FILE = re.compile(r"\.(?:m?js|css|svg|png|jpe?g|webp|avif|woff2?|mp[34]|md|wasm)$", re.I)
_LONGEST_ACTION = 3
"""A part of a path with more words than this is a title, such as how-to-delete-a-file."""


def effect_of(post: Post) -> Effect:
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
    return Effect.READS if words & _READING or any(map(_selects, fields)) else Effect.UNKNOWN


def may_change(url: str) -> bool:
    """For a GET, which some sites use to log out, to vote or to fill a basket."""
    if _STATIC_FILE.search(urls.split(url).path):
        return False
    return bool(_action_words(url, _query_fields(url)) & _CHANGING)


def _query_fields(url: str) -> list[Field]:
    pairs = parse_qsl(urls.split(url).query[1:], keep_blank_values=True)
    return [Field(name, value) for name, value in pairs]


def _action_words(url: str, fields: Iterable[Field]) -> set[str]:
    parts = (_words(unquote(part).split(".")[0]) for part in urls.split(url).path.split("/"))
    found = {word for words in parts if len(words) <= _LONGEST_ACTION for word in words}
    for field in fields:
        words = _words(field.name)
        if "".join(words) in _NAMES_AN_ACTION or words[-1:] == ["ajax"]:
            found.update(_words(field.value))
        elif words[:1] in (["logout"], ["delete"], ["remove"], ["add"]):
            found.add(words[0])
    return found


def _selects(field: Field) -> bool:
    name = "".join(_words(field.name))
    return name in _ASKS_FOR_RESULTS or (name in _COUNTS_RESULTS and field.value.isdecimal())


def _words(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()
    return re.findall(r"[a-z]+", re.sub(r"(log|sign)[-_ ](out|off|in|up)\b", r"\1\2", spaced))
