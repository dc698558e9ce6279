"""The site's side of a review: the stored responses, unchanged and at their own addresses."""

from __future__ import annotations

from sitecopy.render import stored
from sitecopy.render.responses import BrowserResponse
from sitecopy.scope.canonical import Canonical
from sitecopy.site.other_names import OtherNames
from sitecopy.site.snapshot import Site
from sitecopy.store import captures, posts, visits
from sitecopy.store.bodies import DamagedBody
from sitecopy.store.records import Capture, Outcome
from sitecopy.web import media, statuses
from sitecopy.web.posts import Post


class StoredAnswers:
    """Answers a browser from the store. None stands for what the store lacks."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._canonical = Canonical(site.run.options)
        self._other_names = OtherNames(site)

    def get(self, url: str) -> BrowserResponse | None:
        for name in (url, self._canonical(url), self._other_names.held_as(url)):
            if capture := self._site.final(name):
                version = self._site.version(name)
                if version and version.redirect and capture.url != url:
                    return BrowserResponse(302, {"location": capture.url}, location=capture.url)
                return self.answer_with(capture)
        return None

    def post(self, post: Post) -> BrowserResponse | None:
        for name in (post.name, post.emptied_name):
            if saved := posts.get(self._site.store, self._site.run.id, name):
                return self.answer_with(saved.capture)
        return None

    def answer_with(self, capture: Capture) -> BrowserResponse | None:
        try:
            answer = stored.with_body(self._site, stored.for_capture(capture))
        except DamagedBody:
            return None
        is_page = capture.content.media_type in media.HTML
        if answer and is_page and (document := captures.document(self._site.store, capture)):
            return stored.for_page(capture, document, answer.body)
        return answer

    def is_excused(self, url: str) -> bool:
        """Whether a rule left it out, or the site itself did not have it."""
        visit = visits.get(self._site.store, self._canonical(url))
        return bool(visit and (visit.outcome is Outcome.REFUSED or visit.status in statuses.GONE))
