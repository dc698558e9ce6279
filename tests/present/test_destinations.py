"""What the folder, the replay and a published site have alike, because they share the code."""

from contextlib import contextmanager

import pytest

from tests.archive.tools import serving, watched
from tests.commands import crawl, sitecopy
from tests.origin import Answer, page
from tests.publish.hosts import plain
from tests.render.reader import shows

PROFILE = """
[[stand_in]]
match = '^/load\\?parts=(?P<part>[^&]+)'
separator = "|"
url = "/load?parts=${part}"

[[stand_in]]
match = '^/api\\?width=\\d+'
url = "/api?width=100"
"""
SCRIPT = """<script>
const show = (text) => document.body.append(text + " ");
const asked = (...parts) => parts.join("?");
const script = document.createElement("script");
script.src = asked("/load", "parts=a|b");
document.body.append(script);
const wanted = [["/api", "width=733"], ["/api", "width=5"], ["/story", "id=2&_rsc=x1"]];
for (const [path, query] of wanted)
    fetch(asked(path, query)).then((answer) => answer.text()).then(show);
</script>"""
ROUTES = {
    "/": page("/load?parts=a", "/load?parts=b", "/api?width=100", "/api?width=5", "/story?id=2")
    + SCRIPT,
    "/load?parts=a": Answer("window.first = 'both '", "text/javascript"),
    "/load?parts=b": Answer("show(first + 'parts')", "text/javascript"),
    "/api?width=100": Answer('"the usual width"', "application/json"),
    "/api?width=5": Answer('"its own width"', "application/json"),
    "/story?id=2": page(text="the second story"),
}


@contextmanager
def opened(destination, out, tmp_path):
    if destination == "folder":
        yield (out / "index.html").as_uri()
    elif destination == "serve":
        with serving(out) as base:
            yield base
    else:
        sitecopy("publish", out, "--out", tmp_path / "site", "--base-url", "http://new.test/")
        with plain(tmp_path / "site") as base:
            yield base


@pytest.mark.parametrize("destination", ["folder", "serve", "publish"])
def test_a_script_gets_the_stand_ins(serve, out, tmp_path, chromium, destination):
    (profile := tmp_path / "profile.toml").write_text(PROFILE)
    crawl(serve(ROUTES).url(), out, profile=profile)
    with opened(destination, out, tmp_path) as start, watched(chromium) as tab:
        tab.goto(start)
        for text in ("both parts", "the usual width", "its own width", "the second story"):
            shows(tab, text)
