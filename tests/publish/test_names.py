import random
from pathlib import PurePosixPath

import pytest

from sitecopy.errors import SitecopyError
from sitecopy.publish import names
from sitecopy.publish.addresses import base_url

PIECES = [
    *("a", "Z", ".", "..", "/", "%2F", "%2e", "%00", "%FF", "%5C", "%E6%B8%AF" * 30, "~", ":"),
    *(".php", ".htaccess", ".html", ".css", "_redirects", ".git", "x" * 200),
]


def test_any_path_gets_a_name_that_is_safe_and_has_its_type():
    chance = random.Random(13)
    for _ in range(3000):
        path = "".join(chance.choices(PIECES, k=chance.randint(0, 14)))
        kind = chance.choice(["text/html", "text/css", "image/png", "application/x-odd"])
        *directories, name = names.segments(path)
        file = names.directory(directories) + names.made_up(name, path, kind)
        parts = file.split("/")
        assert str(PurePosixPath(file)) == file
        assert all(map(names.is_usable, parts)), path
        assert names.serves_as(parts[-1], kind), path
        assert len(file.encode()) < 1100


@pytest.mark.parametrize("name", ["example.py", "php.css", "a.var.css", "graph.phpstorm.css"])
def test_an_honest_name_is_kept(name):
    assert names.serves_as(name, "text/css" if name.endswith("css") else "text/x-python")


@pytest.mark.parametrize(
    "typed",
    ["", "new.test", "ftp://a/", "https://u:p@a/", "https://a/?x", "https://a/$x", "http://"],
)
def test_a_bad_base_url_is_named(typed):
    with pytest.raises(SitecopyError, match="--base-url"):
        base_url(typed)


def test_a_base_url_gets_its_slash():
    assert base_url(" HTTPS://New.test/été ") == "https://new.test/%C3%A9t%C3%A9/"
