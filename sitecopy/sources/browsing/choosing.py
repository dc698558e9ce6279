"""Picks, from all that a window has loaded, the one answer for each URL that the copy is given."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from sitecopy.crawl.concealment import Concealment
from sitecopy.render.effects import Effect, effect_of
from sitecopy.site.snapshot import Site
from sitecopy.sources.browsing.logins import TypedLogin, look_of
from sitecopy.sources.browsing.traffic import Loaded, Traffic
from sitecopy.sources.importing import spooling
from sitecopy.store import visits
from sitecopy.store.imports import Entry, Posted
from sitecopy.store.records import Edit, Head
from sitecopy.web import botcheck, logins, media, statuses, urls
from sitecopy.web.access.redaction import RECORDED_HEADERS, redacted
from sitecopy.web.headers import RawHeaders
from sitecopy.web.posts import LARGEST_BODY, Post


class AnswerChooser:
    """`base` is the copy before the patch."""

    def __init__(
        self,
        base: Site,
        traffic: Traffic,
        login: TypedLogin,
        concealment: Concealment,
        *,
        is_logged_in: bool,
    ) -> None:
        self._base, self._store, self._traffic = base, base.store, traffic
        self._login, self._name_of = login, concealment.name_of
        self._is_logged_in = is_logged_in

    def entries(self) -> Iterator[tuple[Loaded, Entry]]:
        """A body beats a redirect, which beats an error; and then the later beats the earlier."""
        traffic = self._traffic
        sound = [one for one in traffic.loaded if self._may_keep(one)]
        walls = {one.url for one in sound if not one.post and self._is_wall(one)}
        best: dict[str, Loaded] = {}
        for one in sound:
            if one.url in walls and self._is_wall(one):
                traffic.left_out["of a login or a bot check"] += 1
            elif self._is_news(one, walls):
                name = self._name_of(one.post.name if one.post else one.url)
                if name not in best or one.status // 100 <= best[name].status // 100:
                    best[name] = one
        return ((one, self._entry(one)) for one in best.values())

    def _may_keep(self, one: Loaded) -> bool:
        cause, post = "", one.post
        if one.url in self._traffic.private:
            return False
        if self._login.is_sent_by(one) or self._login.is_in(one.headers.location):
            cause = "of a login or a bot check"
        elif post and not self._can_replay(one, post):
            cause = "for a form or a POST that the copy cannot repeat"
        if cause:
            self._traffic.left_out[cause] += 1
        return not cause

    def _can_replay(self, one: Loaded, post: Post) -> bool:
        is_form = one.page == one.url and "text/html" in one.asked.get("accept")[:9]
        if is_form or one.status >= 300 or len(post.body) > LARGEST_BODY:
            return False
        effect = effect_of(post, may_be_command=False)
        may_read = effect is Effect.UNKNOWN and not self._is_logged_in
        return (effect is Effect.READS or may_read) and not logins.is_login_url(one.url)

    def _is_wall(self, one: Loaded) -> bool:
        is_page = one.headers.content_type[0] in media.HTML
        if botcheck.is_challenge(one.headers, self._traffic.body_of(one) if is_page else b""):
            return True
        look = look_of(self._traffic, one)
        return look is not None and look.is_login_form

    def _is_news(self, one: Loaded, walls: set[str]) -> bool:
        """Only a body can mend anything, so nothing else touches what the copy holds."""
        name = self._name_of(one.url)
        if 200 <= one.status < 300:
            return one.status != 204 or one.post is not None
        if one.status < 400:
            target = one.headers.location and urls.resolve(one.headers.location, one.url)
            is_walled = not target or target in walls or logins.is_login_url(target)
            held = self._base.version(name)
            return not (is_walled or logins.is_login_url(one.url) or (held and held.capture))
        is_fault = one.status in statuses.GONE or one.status >= 500
        return is_fault and visits.get(self._store, name) is None

    def _entry(self, one: Loaded) -> Entry:
        store, url, sent = self._store, self._name_of(one.url), self._traffic.body_of(one)
        is_text = media.is_text(one.headers.content_type[0])
        data = self._login.without(sent) if is_text else sent
        pairs = [
            (name, str(len(data)) if name == "Content-Length" else value)
            for name, value in redacted(one.headers, store.secrets)
            if not self._login.is_in(value)
        ]
        asked = RawHeaders(
            pair
            for pair in one.asked
            if RECORDED_HEADERS.fullmatch(pair[0]) and not self._login.is_in(pair[1])
        )
        head = Head(one.status, RawHeaders(pairs), one.fetched, one.reason)
        head = replace(
            head,
            method="POST" if one.post else "GET",
            request_headers=store.secrets.scrub(bytes(asked)),
            edit=Edit.NONE if data == sent else Edit.REDACTED,
        )
        with spooling.spooled(store, [data], head.headers) as body:
            payload = spooling.keep(store, body, head.headers)
        name = head.headers.filename or urls.split(url).file
        kind = media.sniff(head.headers.content_type[0], name, data[:512])
        posted = None
        if one.post:
            kept = one.post.without_secrets()
            text = store.secrets.scrub(kept.body).decode("latin-1")
            posted = Posted(store.secrets.scrub_text(one.post.name), kept.content_type, text)
        return Entry(b"", url, head, payload=payload, media_type=kind, posted=posted)
