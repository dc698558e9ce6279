"""Files are written while answers come in any order: each once, and as a rebuild would make it."""

import random
from collections import Counter

import pytest

from sitecopy.folder.folder import Folder
from sitecopy.site.transition import Redirect
from tests.commands import tree
from tests.origin import page
from tests.site.recording import SITE, recording


def random_site(chance):
    """A page's bytes depend on redirects' targets, and on what its style sheet imports."""
    pages = [f"{n}.html" for n in range(25)]
    site = {f"r{n}": Redirect(SITE + chance.choice(pages)) for n in range(5)}
    site |= {"outer.css": "@import 'inner.css';", "inner.css": 'a[href="/1.html"] {color: red}'}
    for number, name in enumerate(pages):
        links = [*pages[number + 1 : number + 2], *chance.sample([*pages, "r0", "r1", "r2"], 2)]
        site[name] = page(*links, text=name) + "<link rel=stylesheet href=outer.css>" * (number % 2)
    return site


def crawl(run, site, chance, late=()):
    """Gives how often each URL's file was made, and how many were before the end."""
    folder, made = run.folder, Counter()
    queued, seen = ["0.html"], {"0.html", *late}

    def write(urls, settled):
        made.update(urls)
        folder.done(urls, folder.writer.write_all(urls, settled=settled))

    while queued:
        name = queued.pop(chance.randrange(len(queued)))
        for url in run.answer(name, site[name]):
            if (linked := url.removeprefix(SITE)) not in seen:
                seen.add(linked)
                queued.append(linked)
                folder.order.expect(url)
        folder.order.arrive(SITE + name)
        while urls := folder.take_ready():
            write(urls, settled=False)
        if late and not queued:  # as a link that was refused, until another page lets it in
            queued, late = list(late), ()
    early = len(made)
    folder.plan_dependents()
    while urls := folder.take():
        write(urls, settled=True)
    return made, early


def assert_as_rebuilt(run, out):
    written, again = tree(out), Folder(run.site, afresh=True)
    again.pending.add_all()
    assert again.write_pending() == []
    assert tree(out) == written


@pytest.mark.parametrize("seed", range(10))
def test_each_file_is_made_once(out, seed):
    chance = random.Random(seed)
    with recording(out) as run:
        made, early = crawl(run, random_site(chance), chance)
        assert set(made.values()) == {1}
        assert early == len(made) == 27
        assert_as_rebuilt(run, out)


@pytest.mark.parametrize("late", ["inner.css", "outer.css", "r0", "7.html"])
@pytest.mark.parametrize("seed", range(4))
def test_a_file_is_mended_when_what_it_needs_comes_late(out, seed, late):
    chance = random.Random(seed)
    with recording(out) as run:
        crawl(run, random_site(chance), chance, late=[late])
        assert_as_rebuilt(run, out)


def test_a_change_outlasts_a_kill_before_its_pages_are_mended(out):
    chance = random.Random(0)
    with recording(out) as run:
        crawl(run, random_site(chance), chance)
    assert b"sitecopy-href" in (out / "site.test/1.html").read_bytes()
    with recording(out) as run:
        run.answer("inner.css", "p {color: red}")
    with recording(out) as run:
        run.folder.write_pending()
    assert b"sitecopy-href" not in (out / "site.test/1.html").read_bytes()
