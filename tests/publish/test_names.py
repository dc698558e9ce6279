import random
import sys
from pathlib import Path, PurePosixPath

import pytest

from sitecopy.config.options import Options
from sitecopy.errors import SitecopyError
from sitecopy.folder.naming import Naming, room_below
from sitecopy.publish import names
from sitecopy.publish.addresses import base_url

PIECES = [
    *("a", "Z", ".", "..", "/", "%2F", "%2e", "%00", "%FF", "%5C", "%E6%B8%AF" * 30, "~", ":"),
    *(".php", ".htaccess", ".html", ".css", "_redirects", ".git", "aux", "x" * 200),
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


def test_on_windows_a_whole_path_stays_within_260_characters(monkeypatch):
    out = Path("/Users/A Teacher/OneDrive - Harbour School/Documents/Archives/harbour.example.org")
    short, chance = "http://h/docs/guide/index.html", random.Random(5)
    elsewhere = Naming(Options(out=str(out)))
    monkeypatch.setattr(sys, "platform", "win32")
    naming, limits = Naming(Options(out=str(out))), names.NameLimits(longest_path=room_below(out))
    assert naming.wish(short, "text/html") == elsewhere.wish(short, "text/html")
    for _ in range(500):
        path = ["x" * chance.randint(1, 120) for _ in range(chance.randint(1, 8))]
        *directories, name = naming.wish("http://h/" + "/".join(path), "text/html")
        draft = out.joinpath(*directories, f".{naming.numbered(name, 9999)}.sitecopy-new")
        assert len(str(draft)) < 260
        file = names.directory(path[:-1], limits) + names.made_up(path[-1], "u", "text/html")
        assert len(str(out / file)) < 260


@pytest.mark.parametrize("name", ["CON", "aux.css", "Com1 .css", "nul.tar.css"])
def test_a_device_of_windows_is_no_name(name):
    assert not names.is_usable(name)
    assert names.is_usable(names.made_up(name, name, "text/css"))


@pytest.mark.parametrize(
    "name", ["console.css", "example.py", "php.css", "a.var.css", "graph.phpstorm.css"]
)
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
