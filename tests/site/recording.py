"""Records answers into a store and a folder as a crawl would, with no network."""

from contextlib import contextmanager
from dataclasses import replace

from sitecopy.config.options import Options
from sitecopy.crawl.parsing import ParseTask, parse_body
from sitecopy.folder.folder import Folder
from sitecopy.report.gaps.urls import of_urls
from sitecopy.site.recorder import Recorder, new_capture, unread_capture
from sitecopy.site.review import Review
from sitecopy.site.snapshot import Site
from sitecopy.site.transition import Redirect, Success, transition
from sitecopy.store import runs
from sitecopy.store.catalog import Store, find_store
from sitecopy.store.records import Head, Outcome, Visit
from sitecopy.store.spool import Body
from sitecopy.web import media
from sitecopy.web.headers import RawHeaders

SITE = "http://site.test/"


class Recording:
    def __init__(self, store, start="0.html", *, weighs=False, **options):
        options = Options(out=str(store.folder), start=(SITE + start,), **options)
        self.site = Site(store, runs.begin(store, options, {}))
        self.folder = Folder(self.site)
        self.recorder = Recorder(self.site, self.folder, replaces_files=weighs)

    def answer(self, name, content):
        """`content` is a body, a Redirect or a Failure. Gives the URLs that it leads to."""
        url, found, status = SITE + name, None, 404
        held = self.recorder.held(url, self.site.version(url))
        if isinstance(content, str | bytes):
            kind, status = media.from_name(name) if "." in name else "text/html", 200
            head = Head(status, RawHeaders([("Content-Type", f"{kind}; charset=utf-8")]), 1.0)
            body = Body.of(content.encode() if isinstance(content, str) else content)
            found = parse_body(ParseTask(url, head.headers, body))
            capture = new_capture(self.site, url, head, found.content, found.parsed)
            loss = self.recorder.scales.of_body(held.version, capture, lambda: body.data)
            content = Success(capture, loss=loss)
        elif isinstance(content, Redirect):
            status, body = 301, Body.of(b"")
            head = Head(status, RawHeaders([("Location", content.target)]), 1.0)
            capture = unread_capture(self.site, url, head, body.sha256, 0)
            loss = self.recorder.scales.of_redirect(url, held.version)
            content = replace(content, capture=capture, loss=loss)
        visit = Visit(url, self.site.run.id, Outcome.NEW, status=status)
        record = transition(held, content, visit)
        record.body = body if status != 404 else None
        if found:
            record.parsed, record.parsed_packed = found.parsed, found.parsed_packed
        self.recorder.record(record)
        if isinstance(content, Redirect):
            return [content.target]
        return [link.url for link in found.parsed.document.links] if found and found.parsed else []

    def end(self):
        """Decide on the answers that wait, and write the files. Gives the gaps of URLs."""
        Review(self.recorder, is_logged_in=False).decide()
        self.folder.write_pending()
        return {gap.url.removeprefix(SITE): gap for gap in of_urls(self.site)}


@contextmanager
def recording(out, *arguments, **options):
    """A new run, in a copy that is made if need be."""
    with Store.open(out, write=True) if find_store(out) else Store.create(out) as store:
        yield Recording(store, *arguments, **options)
        store.commit()


def update(out, answers, **options):
    """One run that gets these answers, by name."""
    with recording(out, "", weighs=True, **options) as run:
        for name, content in answers.items():
            run.answer(name, content)
        return run.end()
