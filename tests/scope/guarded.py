"""A crawl with nothing but the link finder and what ends loops, for sites of thousands of pages."""

import hashlib
import heapq
import itertools
from dataclasses import dataclass, field, replace

from sitecopy.frontier.base import Job, Mark
from sitecopy.links.find import find_links
from sitecopy.scope.loops import evidence
from sitecopy.scope.loops.model import Fingerprints, Observation
from sitecopy.scope.traps import Traps
from sitecopy.scope.yields.assessor import Arrival
from sitecopy.scope.yields.steering import Steering, Turn
from sitecopy.web.documents import Role

SITE = "http://site.test"


class Memo(dict):
    def get(self, key):
        return super().get(key, "")

    get_cached = get

    def set(self, key, value):
        self[key] = value


class Queue:
    """As much of a Frontier as one job at a time needs."""

    def __init__(self):
        self.memo, self.jobs, self.waiting = Memo(), {}, set()
        self._heap, self._numbers = [], itertools.count()

    def offer(self, jobs):
        for job in jobs:
            if (known := self.jobs.get(job.url)) is None:
                self.jobs[job.url] = job
                self.repeat(job)
            else:
                self.jobs[job.url] = replace(known, marks=known.marks & job.marks)
                if job.url in self.waiting:
                    self.repeat(job)

    def repeat(self, job):
        job = self.jobs[job.url]
        self.waiting.add(job.url)
        place = job.marks >> Mark.RANK, job.depth, next(self._numbers)
        heapq.heappush(self._heap, (*place, job.url))

    def __iter__(self):
        while self._heap:
            if (url := heapq.heappop(self._heap)[-1]) in self.waiting:
                self.waiting.remove(url)
                yield self.jobs[url]


@dataclass
class Data:
    """A text that is no page."""

    text: str
    media_type: str = "application/json"


@dataclass
class Copy:
    """Each by request target."""

    saved: dict = field(default_factory=dict)
    aliases: dict = field(default_factory=dict)
    cuts: dict = field(default_factory=dict)
    fetched: int = 0

    @property
    def reasons(self):
        return " ".join({refusal.reason for refusal in self.cuts.values()})

    @property
    def rules(self):
        return {refusal.rule for refusal in self.cuts.values() if not refusal.same_as}

    def holding(self, text):
        return [body for body in self.saved.values() if isinstance(body, str) and text in body]


def token(seed, length=12):
    return "a1" + hashlib.sha256(repr(seed).encode()).hexdigest()[: length - 2]


def guarded_crawl(site, start="/", *, most=3000, keeps=lambda target: True, resumes_every=0):
    """`site` gives a target's page as a string, its file as bytes or Data, or None."""
    copy, queue = Copy(), Queue()
    traps = Traps(queue.memo, lambda url: url.removeprefix(SITE) in copy.saved)

    def begin():
        return Steering(queue, "", queue.jobs.__contains__, traps.spares, lambda _: False)

    steering = begin()
    queue.offer([Job(SITE + start)])
    for job in queue:
        target = job.url.removeprefix(SITE)
        copy.cuts.pop(target, None)
        verdict = traps.judge_request(job.url) or steering.judge(job)
        if verdict is not Turn.GO:
            copy.cuts[target] = verdict
            continue
        copy.fetched += 1
        assert copy.fetched <= most, f"no end in sight at {target}"
        if (body := site(target)) is not None:
            if isinstance(body, str) and steering.wants_control(job):
                steering.control(job.url, body, site(target))
            seen, arrival = _read(job, body)
            if same_as := traps.observe(seen):
                copy.aliases[target] = same_as
            elif keeps(target):
                copy.saved[target] = body
            steering.observe(arrival)
            for link in seen.links:
                is_ours = link.role is not Role.INERT and link.url.startswith(SITE)
                if is_ours and link.url not in queue.jobs:
                    new = Job(link.url, job.depth + 1, link.role, Mark.NOT_A_START, job.url)
                    queue.offer([steering.marked(new)])
        steering.done(job)
        if resumes_every and copy.fetched % resumes_every == 0:
            steering = begin()
    names = [*copy.aliases.values(), *(refusal.same_as for refusal in copy.cuts.values())]
    assert {url.removeprefix(SITE) for url in names if url} <= set(copy.saved)
    assert all(refusal.remedy for refusal in copy.cuts.values())
    return copy


def _read(job, body):
    if isinstance(body, bytes):
        digest, kind = hashlib.sha256(body).hexdigest(), "application/octet-stream"
        return Observation(job.url, digest, kind), Arrival(job, digest, kind, lambda: None)
    body = Data(body, "text/html") if isinstance(body, str) else body
    data, kind = body.text.encode(), body.media_type
    digest, document = hashlib.sha256(data).hexdigest(), find_links(data, job.url, kind, "utf-8")
    links = document.links if document else ()
    prints = evidence.gather(job.url, data, document).pack() if kind == "text/html" else ()
    seen = Observation(job.url, digest, kind, Fingerprints.unpack(prints), links)
    return seen, Arrival(job, digest, kind, lambda: body.text, links, size=len(data))
