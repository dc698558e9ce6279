"""Random sites, with random faults between runs: no page is lost in silence."""

import random
from dataclasses import dataclass, field

import pytest

from sitecopy.report.gaps import all_gaps
from sitecopy.site.snapshot import Site
from sitecopy.store import runs
from sitecopy.store.catalog import Store
from tests.commands import crawl, headline, tree
from tests.origin import Answer, redirect

RUNS = 4
ADDRESSES = ("/p{}.html", "/photo/{}/", "/talk?session_id={}", "/view?sid={}&lang=en", "/a/a/a/{}")
CONTENTS = (
    "<p>{}</p>",
    '<img src="/media/{}.png">',
    '<script type="application/json">["{}"]</script>',
    '<div data-track="{}"></div>',
)
FORM = "<title>Sign in</title><form><input name=u><input type=password name=p></form>"
FAULTS = (
    Answer("Oops", status=500),
    Answer("Closed", status=403),
    Answer("", "text/html"),
    Answer("cut", "text/html", headers={"Content-Length": "999"}),
    Answer(FORM, "text/html"),
    redirect("/login"),
    Answer("<title>This domain is for sale</title>", "text/html"),
    Answer("<title>Maintenance</title>Back at noon.", "text/html"),
    Answer("<title>Page not found</title>", "text/html"),
)


@dataclass
class Page:
    content: str
    mark: str
    links: list = field(default_factory=list)


class RandomSite:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pages = {"/": Page(CONTENTS[0], self.token())}
        self.faults = {}
        self.grow(self.random.randint(20, 50))

    def token(self):
        return f"{self.random.getrandbits(128):032x}"

    def grow(self, count):
        choice = self.random.choice
        for _ in range(count):
            address = choice(ADDRESSES).format(self.token())
            known = list(self.pages)
            self.pages[choice([known[0], known[-1], choice(known)])].links.append(address)
            self.pages[address] = Page(choice(CONTENTS), self.token(), ["/", choice(known)])

    def change(self):
        self.grow(self.random.randint(0, 5))
        for page in self.random.sample(list(self.pages.values()), 4):
            page.mark = self.token()
        if self.random.random() < 0.25:
            self.faults = dict.fromkeys(self.pages, self.random.choice(FAULTS))
        else:
            struck = self.random.sample(list(self.pages), self.random.randint(0, 6))
            self.faults = {address: self.random.choice(FAULTS) for address in struck}

    def __call__(self, asked):
        if asked.target.startswith("/media/"):
            return asked.target.encode()
        if asked.target == "/login":
            return FORM
        if (page := self.pages.get(asked.target)) is None:
            return None
        anchors = "".join(f'<a href="{link}">next</a>' for link in page.links)
        body = f"<title>Album</title>{page.content.format(page.mark)}{anchors}"
        return self.faults.get(asked.target) or Answer(body, "text/html")

    def reachable(self, closed):
        """The pages that can be reached without reading one of `closed`."""
        found, waiting = {"/"}, ["/"]
        while waiting:
            address = waiting.pop()
            onward = set() if address in closed else set(self.pages[address].links) - found
            found |= onward
            waiting += onward
        return found


@pytest.mark.parametrize("seed", range(5))
def test_every_page_is_in_the_folder_or_in_the_gaps(serve, out, seed):
    site, held = RandomSite(seed), {}
    origin = serve(fallback=site, etags=seed % 2)
    for _ in range(RUNS):
        crawl(origin.url(), out, code=None, tries=1, delete_gone=True)
        with Store.open(out) as store:
            found = all_gaps(Site(store, runs.get(store)))
            lacking = {gap.url.removeprefix(origin.base) for gap in found}
        folder = b"".join(body for name, body in tree(out).items() if name.endswith(".html"))
        saved = {at: page.mark for at, page in site.pages.items() if page.mark.encode() in folder}
        assert site.reachable(closed=lacking) <= saved.keys() | lacking
        held |= saved
        assert [at for at, mark in held.items() if mark.encode() not in folder] == []
        assert (headline(out) == "Complete") == (not site.faults)
        site.change()
