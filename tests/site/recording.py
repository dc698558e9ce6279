"""Records answers into a store and a folder as a crawl would, with no network."""

from contextlib import contextmanager

from sitecopy.config.options import Options
from sitecopy.crawl.parsing import ParseTask, parse_body
from sitecopy.folder.folder import Folder
from sitecopy.site.recorder import Recorder, new_capture
from sitecopy.site.snapshot import Site
from sitecopy.site.transition import Redirect, Success, transition
from sitecopy.store import runs
from sitecopy.store.catalog import Store
from sitecopy.store.records import Head, Outcome, Visit
from sitecopy.store.spool import Body
from sitecopy.web import media
from sitecopy.web.headers import RawHeaders

SITE = "http://site.test/"


class Recording:
    def __init__(self, store):
        options = Options(out=str(store.folder), start=(SITE + "0.html",))
        self.site = Site(store, runs.begin(store, options, {}))
        self.folder = Folder(self.site)
        self.recorder = Recorder(self.site, self.folder)

    def answer(self, name, content):
        """`content` is a body's text, or a Redirect. Gives the URLs that it leads to."""
        url, found = SITE + name, None
        if not isinstance(content, Redirect):
            head = Head(200, RawHeaders([("Content-Type", media.from_name(name))]), 1.0)
            found = parse_body(ParseTask(url, head.headers, body := Body.of(content.encode())))
            content = Success(new_capture(self.site, url, head, found.content, found.parsed))
        held = self.recorder.held(url, self.site.version(url))
        record = transition(held, content, Visit(url, self.site.run.id, Outcome.NEW))
        if found:
            record.body, record.parsed = body, found.parsed
            record.parsed_packed = found.parsed_packed
        self.recorder.record(record)
        if found is None:
            return [content.target]
        return [link.url for link in found.parsed.document.links] if found.parsed else []


@contextmanager
def recording(out):
    with Store.create(out) as store:
        yield Recording(store)
        store.commit()
