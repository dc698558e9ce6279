"""Which links a crawl that is logged in holds back, because following them may change the site."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterable, Mapping
from functools import lru_cache

from sitecopy.config.options import Options
from sitecopy.frontier.base import Memo
from sitecopy.scope.roots import Roots
from sitecopy.site.refusal import Refusal
from sitecopy.web import tokens, url_patterns, urls, verbs
from sitecopy.web.access.secrets import Secret, Secrets
from sitecopy.web.documents import Anchor
from sitecopy.web.tokens import TokenName

RULE = "follow_actions"
TRIPWIRE_RULE = "tripwire"
"""For a link whose pattern has been seen to act."""

_ACTING = "acting patterns"
_OWN_PAGE = "it is a page of the account, the settings or the administration"
_GUARDS = (TokenName.FORGERY, TokenName.NONCE, TokenName.TOKEN)
_NAMES_A_PAGE = ("page", "title", "route", "view", "section", "module", *verbs.NAMES_AN_ACTION)


class Actions:
    """Knows the signs of an action: those in a URL, those in the markup of any link to it, and
    what the tripwire has seen. A fleet shares the last two.
    """

    def __init__(self, options: Options, roots: Roots, memo: Memo, secrets: Secrets) -> None:
        self._allowed = re.compile(options.follow_actions) if options.follow_actions else None
        self._follows_logout = options.follow_logout
        self._roots = roots
        self._memo = memo
        self._secrets = secrets
        self._note = lru_cache(maxsize=1 << 14)(self._note_anchor)

    def note(self, anchors: Iterable[Anchor]) -> None:
        for anchor in anchors:
            self._note(anchor)

    def anchor(self, url: str) -> Anchor:
        noted = self._memo.get(f"anchor {url}")
        return Anchor(url, *json.loads(noted)) if noted else _plain(url)

    def note_acting(self, evidence: Mapping[str, str]) -> None:
        """By pattern."""
        if evidence:
            self._memo.set(_ACTING, json.dumps(self._acting() | dict(evidence)))

    def is_allowed(self, url: str) -> bool:
        """Whether the user has said that it may be followed."""
        if self._follows_logout and self.is_logout(url):
            return True
        return bool(self._allowed and self._allowed.search(url))

    def is_logout(self, url: str) -> bool:
        parts = urls.split(url)
        return verbs.is_logout(parts.path + parts.query) or self.anchor(url).is_logout

    def judge(self, url: str, *, is_redirect: bool = False) -> Refusal | None:
        """The token in a redirect's target is the site's own doing, as for a download."""
        if not url.startswith("http") or url in self._roots.starts or self.is_allowed(url):
            return None
        for pattern, evidence in self._acting().items():
            if url_patterns.matches(pattern, url):
                return refusal(TRIPWIRE_RULE, pattern, evidence)
        anchor, below = self.anchor(url), self._roots.directory_of(urls.split(url))
        verb = verbs.verb_in(url, below)
        sign = (
            anchor.sign
            or (verb and f'its address says "{verb}"')
            or ("" if is_redirect else self._token_in(url))
            or self._own_page(anchor, below)
        )
        return refusal(RULE, anchor.pattern, sign) if sign else None

    def _acting(self) -> dict[str, str]:
        return dict(json.loads(self._memo.get(_ACTING) or "{}"))

    def _note_anchor(self, anchor: Anchor) -> None:
        """A link that shows no sign does not undo one that does."""
        if anchor != _plain(anchor.url):
            known = self.anchor(anchor.url)
            if not (known.sign or known.is_own_page or known.is_logout):
                self._memo.set(f"anchor {anchor.url}", json.dumps(anchor[1:]))

    def _token_in(self, url: str) -> str:
        """A session's id is in every link of some sites, and a file's token lets us read it."""
        if verbs.names_a_file(url):
            return ""
        for name, value in tokens.parameters(url):
            secret = self._secrets.kind_of(value)
            is_named = tokens.kind_of(name) in _GUARDS and secret is not Secret.SESSION
            is_drawn = tokens.looks_random(value) or any(map(str.isdigit, value[7:]))
            if secret is Secret.TOKEN or (is_named and (secret is not None or is_drawn)):
                return f"it has a token ({name})"
        return ""

    def _own_page(self, anchor: Anchor, below: str) -> str:
        """Those are what the user wants if the crawl starts among them."""
        url = anchor.url
        if verbs.names_a_file(url):
            return ""
        named = _own_pages_in(url, below)
        if not named and anchor.is_own_page and not _own_pages_in(urls.split(url).origin + below):
            named = {"settings"}
        started = {word for start in self._roots.places for word in _own_pages_in(start)}
        return _OWN_PAGE if named - started else ""


def refusal(rule: str, pattern: str, sign: str) -> Refusal:
    """The reason is the same for all the links of a pattern, so that they are listed as one."""
    remedy = f"{RULE}={shlex.quote(url_patterns.as_expression(pattern))}"
    return Refusal(rule, f"{sign}, as in {url_patterns.shown(pattern)}", remedy)


def _plain(url: str) -> Anchor:
    return Anchor(url, url_patterns.pattern_of(url), "")


def _own_pages_in(url: str, below: str = "/") -> set[str]:
    names = verbs.steps_of(urls.split(url).path.removeprefix(below))
    names += (value for name, value in tokens.parameters(url) if name in _NAMES_A_PAGE)
    found: set[str] = set()
    for words in map(verbs.words_of, names):
        if len(words) <= 2:
            found.update(verbs.OWN_PAGES.intersection(words[-1:]), {"admin"}.intersection(words))
    return found
