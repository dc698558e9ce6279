"""Works out which links an answer offers to the crawl."""

from __future__ import annotations

from functools import partial

from sitecopy.config.modes import conduct_of
from sitecopy.crawl.exchange import Reply, read_body
from sitecopy.crawl.follow import Follower
from sitecopy.crawl.guarding import PageGuard
from sitecopy.crawl.moving import Moving
from sitecopy.crawl.profiling import Profiler
from sitecopy.frontier.base import Job, Mark
from sitecopy.links.viewers.tiles import description_of
from sitecopy.site.snapshot import Site
from sitecopy.site.transition import Record
from sitecopy.store import captures, renderings
from sitecopy.store.captures import Parsed
from sitecopy.store.records import Capture
from sitecopy.web import media
from sitecopy.web.documents import Link, Role


class Offering:
    def __init__(
        self, site: Site, follower: Follower, guard: PageGuard, profiler: Profiler, moving: Moving
    ) -> None:
        self._store = site.store
        self._run = site.run.id
        self._options = site.run.options
        self._read = partial(read_body, site.store.bodies)
        self._follower = follower
        self._guard = guard
        self._profiler = profiler
        self._moving = moving

    def of_answer(
        self, job: Job, capture: Capture, parsed: Parsed | None, reply: Reply | None
    ) -> tuple[Link, ...]:
        options, is_page = self._options, capture.content.media_type in media.HTML
        links = self._links(job, capture, parsed, reply, renders=options.render != "off")
        links += self._links_by_profile(job, capture, reply)
        if options.script_links and job.role is Role.ASSET:
            links += description_of(job.url, job.referrer)
        if job.is_start and is_page and options.sitemaps and options.recursive:
            links += self._follower.sitemap_links(job.url)
        return links

    def of_kept(self, job: Job, held: Capture, parsed: Parsed | None) -> tuple[Link, ...]:
        """Those of a page that the copy keeps, though its URL has failed."""
        return self._held_links(job, held, parsed) + self._links_by_profile(job, held, None)

    def add_held(self, record: Record, job: Job, held: Capture | None) -> None:
        """While an answer waits, the copy may yet keep its page, and so need what that links to."""
        if record.waits and held:
            old = self._held_links(job, held, captures.parsed(self._store, held))
            known = {link.url for link in record.links}
            guesses = (link._replace(guess=True) for link in old if link.url not in known)
            record.links = (*record.links, *guesses)

    def _held_links(self, job: Job, held: Capture, parsed: Parsed | None) -> tuple[Link, ...]:
        return self._moving.follow(
            job.url, held.url, self._links(job, held, parsed, None, renders=False)
        )

    def _links(
        self,
        job: Job,
        capture: Capture,
        parsed: Parsed | None,
        reply: Reply | None,
        *,
        renders: bool,
    ) -> tuple[Link, ...]:
        """What a browser once found in the page counts too, unless it is about to look again."""
        is_page = capture.content.media_type in media.HTML
        if not parsed or job.marks & Mark.NO_LINKS or (is_page and job.marks & Mark.NOT_A_PAGE):
            return ()
        document, links = parsed.document, parsed.document.links
        if is_page:
            links = self._guard.read(job, document, partial(self._read, reply, capture))
        if conduct_of(self._options).acts_as_browser:
            self._follower.referrer_policies.note(job.url, capture.head.headers, document)
        may_be_rendered = document.has_scripts and capture.id
        if may_be_rendered and (rendering := renderings.get(self._store, capture, self._run)):
            self._guard.note(rendering.anchors)
            return links + (rendering.repairs if renders else rendering.all_links)
        return links

    def _links_by_profile(
        self, job: Job, capture: Capture, reply: Reply | None
    ) -> tuple[Link, ...]:
        content = capture.content
        is_stray_page = content.media_type in media.HTML and job.role is Role.ASSET
        if job.marks & Mark.NO_LINKS or is_stray_page:
            return ()
        return self._profiler.links(job, content, partial(self._read, reply, capture))
