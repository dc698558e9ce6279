"""Finds the saved page for each choice of a menu: a GET form whose only field is a select.

A crawl submits no form, so `?cat=3` is not in the copy, though the category's page is. A page is
taken for that choice if it says so twice: its title has the choice's label, and its body element
has a class made of the field's name and the value, such as `category-3`.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection
from urllib.parse import urlencode

from sitecopy.search.forms import Form
from sitecopy.search.pages import saved_pages
from sitecopy.search.words import count_terms
from sitecopy.site.snapshot import Site
from sitecopy.store import captures
from sitecopy.web import urls

_BODY_CLASS = re.compile(rb"""<body\s[^>]{0,999}?\bclass=["']([^"']*)""", re.IGNORECASE)
_COUNT = re.compile(r"\(\d[\d,.\s]*\)\s*$")


def menu_answers(site: Site, menus: Collection[Form]) -> dict[str, str]:
    """For the URL that a choice asks for, the URL of its page."""
    by_value: defaultdict[str, set[tuple[str, str, str]]] = defaultdict(set)
    for menu in menus:
        for value, label in menu.choices:
            by_value[value].add((menu.action, menu.fields[0], _COUNT.sub("", label)))
    answers: dict[str, str] = {}
    for page in saved_pages(site) if by_value else ():
        classes = _BODY_CLASS.search(page.body)
        for name in classes[1].decode(errors="replace").split() if classes else ():
            kind, _, value = name.rpartition("-")
            for action, field, label in by_value.get(value, ()):
                is_near = urls.split(action).origin == urls.split(page.url).origin
                if not (is_near and kind.startswith(field.replace("_", "-"))):
                    continue
                document = captures.document(site.store, page.capture)
                words = count_terms(label).keys()
                if document and words and words <= count_terms(document.title).keys():
                    asked = f"{action}?{urlencode({field: value})}"
                    # The later pages of a list have longer addresses than the first.
                    answers[asked] = min(answers.get(asked, page.url), page.url, key=len)
    return answers
