"""The files that answer a saved page's forms, from file: or over HTTP.

A page with a form loads `SCRIPT` through `script_tag`. A submission that the page's own scripts
leave to the browser then goes to forms/index.html, which opens the saved result or the search page,
or says that this is an archived copy.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Collection, Iterator, Mapping
from urllib.parse import parse_qsl, unquote

from markupsafe import Markup

from sitecopy.search import forms
from sitecopy.search.files import File, data_file, script
from sitecopy.util import templates

DIRECTORY = "forms"
SCRIPT = f"{DIRECTORY}/submit.js"

_SHARD_SIZE = 1000


def script_tag(src: str, url: str, actions: Mapping[str, str], base: str = "") -> str:
    """ASCII markup to go before a page's other scripts.

    `src` leads from the page to `SCRIPT`. `url` and `base` are the page's on the original site.
    `actions` gives the original URL for each form action that was rewritten.
    """
    page = json.dumps({"url": url, "base": base or url, "actions": actions})
    return str(Markup('<script src="{}" data-page="{}"></script>').format(src, page))


def form_files(
    results: Mapping[str, str],
    scripted: Mapping[str, str],
    *,
    has_search: bool,
    own_origins: Collection[str] | None = None,
) -> Iterator[File]:
    """Both mappings lead from an original URL to an href, absolute or relative to `forms/`.

    `results` are the saved pages that a GET form may ask for. `scripted` are the actions whose page
    reads the query with its own script. With `own_origins`, such as "https://example.org", a form
    that is sent anywhere else is left alone, as suits a site that is on the web.
    """
    table = {_key(url): href for url, href in results.items()}
    table |= {f"script {_key(url)}": href for url, href in scripted.items()}
    shards: list[dict[str, str]] = [{} for _ in range(len(table) // _SHARD_SIZE + 1)]
    for key in sorted(table):
        shards[zlib.adler32(key.encode()) % len(shards)][key] = table[key]
    for number, shard in enumerate(shards):
        yield data_file(f"{DIRECTORY}/saved/{number}.js", shard)
    origins = None if own_origins is None else sorted(own_origins)
    settings = {"rules": forms.RULES, "hasSearch": has_search, "origins": origins}
    yield File(SCRIPT, script("kinds", "submit", settings=settings).encode())
    yield File(f"{DIRECTORY}/answer.js", script("load", "answer").encode())
    page = templates.render("search/templates/form.html", shards=len(shards), has_search=has_search)
    yield File(f"{DIRECTORY}/index.html", page.encode())


def _key(url: str) -> str:
    """The same whatever the order and spelling of the fields, and without those left empty."""
    address, _, query = url.partition("?")
    fields = sorted(f"{name}={value}" for name, value in parse_qsl(query))
    return f"{unquote(address)}?{'&'.join(fields)}"
