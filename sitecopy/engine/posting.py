"""Sends the POSTs of pages in the browser through the crawl, and stores their answers."""

from __future__ import annotations

import asyncio
import hashlib
from collections.abc import Mapping

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest

from sitecopy.crawl.concealment import Concealment
from sitecopy.crawl.control import Control, Stopped
from sitecopy.crawl.decoding import coding_of, unpacked
from sitecopy.crawl.exchange import Exchange, Purpose, Reply
from sitecopy.engine import meta
from sitecopy.engine.fetching import Fetcher
from sitecopy.engine.parts import parts_of
from sitecopy.errors import FetchError
from sitecopy.frontier.base import Job, Mark
from sitecopy.render import stored
from sitecopy.render.posting import PostAnswer
from sitecopy.render.responses import BrowserResponse
from sitecopy.scope.chain import Scope
from sitecopy.site.refusal import Refused
from sitecopy.site.scales import Scales
from sitecopy.site.snapshot import Site
from sitecopy.site.transition import gap_for
from sitecopy.store import captures, gaps, posts, rejected
from sitecopy.store.posts import SavedPost
from sitecopy.store.records import Capture, Content, Version
from sitecopy.store.rejected import Rejected
from sitecopy.store.spool import Body
from sitecopy.web import media
from sitecopy.web.access.credentials import Credentials
from sitecopy.web.documents import Link, Role
from sitecopy.web.posts import Post


class PostSender:
    """A POST is sent once a run, whichever pages make it, and is never tried again."""

    def __init__(
        self,
        site: Site,
        scales: Scales,
        control: Control,
        scope: Scope,
        credentials: Credentials,
        concealment: Concealment,
        fetcher: Fetcher,
    ) -> None:
        self._site = site
        self._scales = scales
        self._control = control
        self._scope = scope
        self._credentials = credentials
        self._concealment = concealment
        self._fetcher = fetcher
        self._sent: dict[str, asyncio.Future[str]] = {}
        """By name, why each has no answer; "" if it has one."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> PostSender:
        parts = parts_of(crawler)
        crawl, fetcher = parts.crawl, Fetcher(crawler, parts.originals)
        return cls(
            crawl.site,
            crawl.opening.recorder.scales,
            crawl.control,
            crawl.scope,
            crawl.access.credentials,
            crawl.concealment,
            fetcher,
        )

    async def send(self, page: Job, post: Post, headers: Mapping[str, str]) -> PostAnswer:
        link = Link(post.url, Role.ASSET, relative=True)
        if refusal := self._scope.judge(link, page.depth + 1, page.url):
            return PostAnswer(None, refusal.reason)
        if post.name not in self._sent:
            self._sent[post.name] = asyncio.ensure_future(self._fetch(page, post, headers))
        failure = await asyncio.shield(self._sent[post.name])
        # After a failure the page is given the answer that the copy will go on holding.
        saved = posts.get(self._site.store, self._site.run.id, post.name)
        return PostAnswer(self._for_browser(saved) if saved else None, failure)

    def _for_browser(self, saved: SavedPost) -> BrowserResponse | None:
        return stored.with_body(self._site, stored.for_capture(saved.capture))

    async def _fetch(self, page: Job, post: Post, headers: Mapping[str, str]) -> str:
        job = Job(post.url, page.depth + 1, Role.ASSET, Mark.NOT_A_START, page.url)
        facts = meta.meta_for(Exchange(job, Purpose.SCRIPT_POST))
        request = Request(post.url, method="POST", headers=headers, body=post.body, meta=facts)
        try:
            reply = await self._fetcher.send(request)
            if not 200 <= reply.head.status < 300:
                return f"the site answered {reply.head.status}"
            with self._control.guard():
                self._keep(post, reply, page)
        except Stopped:
            return "the run stopped"
        except (FetchError, Refused, IgnoreRequest) as error:
            return str(error) or "a middleware dropped it"
        return ""

    def _keep(self, post: Post, reply: Reply, page: Job) -> None:
        store, run = self._site.store, self._site.run.id
        head, body, name = reply.head, reply.body or Body.of(b""), post.name
        coding = coding_of(post.url, head.headers, body)
        data = b"".join(unpacked(body, coding))
        payload = store.bodies.put(body.path.read_bytes() if body.path else body.data)
        if body.path:
            body.path.unlink()
        kind = head.headers.content_type[0] or media.sniff("", "", data[:1024])
        content = Content(payload, coding, hashlib.sha256(data).hexdigest(), len(data), kind)
        earlier = posts.get(store, run, name)
        if earlier and earlier.capture.content == content:
            return
        if self._credentials.in_use:
            head, post = self._concealment.redacted(head), post.without_secrets()
            url = self._concealment.name_of(post.url)
            post = Post(url, post.content_type, store.secrets.scrub(post.body))
        capture = captures.add(store, Capture(0, post.url, run, head, content, None))
        held = Version(post.url, earlier.capture if earlier else None)
        loss = self._scales.of_body(held, capture)
        if gap := gap_for(loss, post.url, page.url):
            gaps.add(store, run, [gap])
            if rejected.get(store, run, post.url) is None:
                rejected.put(store, run, post.url, Rejected(capture, gap.kind))
        else:
            posts.put(store, run, SavedPost(name, capture, post.content_type, post.body))
