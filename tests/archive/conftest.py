import gzip
import random
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.archive.tools import private_crawl
from tests.commands import tree
from tests.origin import PNG, Answer, Origin, page, redirect

BIG = [random.Random(seed).randbytes(3_000_000) for seed in (1, 2)]


@dataclass
class Story:
    """A site that changes, copied three times. Tests must not alter `folder`."""

    origin: Origin
    folder: Path
    trees: dict
    """The folder's files after each run."""
    big = BIG
    twice = b"the same bytes under two names\n" * 20
    packed = gzip.compress(b"0123456789" * 500, mtime=0)

    def url(self, target):
        return self.origin.url(target)


@pytest.fixture(scope="session")
def story(tmp_path_factory):
    common = ("a.html", "moved", "one.txt", "two.txt", "packed.txt", "big.bin", "chunked.txt")
    common += ("data?x=1&y=%C3%A9", "data?x=2")
    name = {"Content-Disposition": 'inline; filename="caf\xe9.txt"', "X-Custom": "kept"}
    chunked = {"Transfer-Encoding": "chunked"}
    origin = Origin(
        {
            "/": page(*common, "old.html", text="first", images=["dot.png"]),
            "/a.html": page("/", "later.html", text="alpha\n\x1b[31m one"),
            "/old.html": page("/", text="soon gone"),
            "/moved": redirect("/a.html#top", 301),
            "/one.txt": Story.twice,
            "/two.txt": Answer(Story.twice, headers=name),
            "/packed.txt": Answer(Story.packed, headers={"Content-Encoding": "gzip"}),
            "/chunked.txt": lambda _: Answer(iter([b"5\r\nhello\r\n0\r\n\r\n"]), headers=chunked),
            "/big.bin": BIG[0],
            "/dot.png": PNG,
            "/data?x=1&y=%C3%A9": Answer('{"x": 1}', "application/json"),
            "/data?x=2": Answer('{"x": 2}', "application/json"),
        },
        etags=True,
    )
    changes = (
        {},
        {"/later.html": page(text="now here"), "/big.bin": BIG[1], "/old.html": None},
        {"/a.html": page("/", "later.html", text="alpha\n\x1b[31m three")},
    )
    folder, trees = tmp_path_factory.mktemp("story") / "copy", {}
    for number, change in enumerate(changes, 1):
        origin.routes |= change
        private_crawl(origin.url(), folder, delete_gone=True)
        trees[number] = tree(folder)
    origin.close()
    return Story(origin, folder, trees)


@pytest.fixture
def own_copy(story, out):
    """The story's folder, to alter."""
    return shutil.copytree(story.folder, out)
