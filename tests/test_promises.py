"""What version 0.1.0 made, and what was written for it, keeps working."""

import hashlib
import json
import os
import re
import tarfile

import pytest

from tests.commands import ROOT, SCRAPY, SITECOPY, as_sent, crawl, rows, run, sitecopy, tree
from tests.fixtures.released_site import LARGE, ROUTES, START
from tests.origin import Answer, page, redirect

FIXTURES = ROOT / "tests" / "fixtures"
# Root may write anywhere, whatever the permissions say.
AS_USER = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
DOCS = "site.test/docs/"


@pytest.fixture
def released(tmp_path):
    with tarfile.open(FIXTURES / "copy-0.1.0.tar.gz") as archive:
        archive.extractall(tmp_path, filter="tar")
    return tmp_path / "copy"


def pages_and_files(folder):
    """Without the entry page and sitecopy's own scripts, which a later version may improve."""
    answers_forms = re.compile(rb'<script src="[./]*_sitecopy/forms/submit.js"[^>]*></script>')
    to_the_notice = re.compile(rb"[./]*_sitecopy/missing.html\?")
    return {
        name: as_sent(to_the_notice.sub(b"", answers_forms.sub(b"", body)))
        for name, body in tree(folder / "site.test").items()
    }


def names(folder):
    return {url: row["path"] for url, row in rows(folder).items()}


@pytest.mark.parametrize("read_only", [False, True], ids=["writable", "read-only"])
def test_a_released_copy_opens(released, read_only):
    before = tree(released)
    if read_only:
        for path in [released, *released.rglob("*")]:
            path.chmod(0o555 if path.is_dir() else 0o444)
        assert run([*AS_USER, "touch", released / ".sitecopy" / "probe"], code=None).returncode

    def ask(command, *arguments, code=0):
        line = [*(AS_USER if read_only else []), *SITECOPY, command, released, *arguments, "--json"]
        return json.loads(run(line, code=code).stdout)

    listed = {row["url"]: row for row in ask("list")}
    assert listed.keys() == ROUTES.keys()
    assert {row["path"] for row in listed.values()} <= before.keys()
    assert listed[START + "moved"]["path"] == DOCS + "news.html"
    assert listed[START + "large.bin"]["sha256"] == hashlib.sha256(LARGE).hexdigest()
    assert ask("why", START + "news")["outcome"] == "changed"
    assert ask("why", "http://site.test/blog/", code=None)["remedy"] == "no_parent=false"
    assert [each["run"] for each in ask("runs")] == [1, 2]
    assert ask("diff")["changed"] == [START + "news"]
    verified = ask("verify")
    assert verified["faults"] == []
    assert verified["checked"] >= len(ROUTES)
    assert tree(released) == before


def test_a_released_copy_updates(released, serve, tmp_path):
    before, named = pages_and_files(released), names(released)
    news = page("./", "guide", "GUIDE", text="Third edition")
    changes = {START + "news": news, START + "GUIDE": page(text="A third wish for one name")}
    proxy = serve(ROUTES | changes, etags=True)
    assert "Run 3: 1 new, 1 changed" in crawl(START, released, proxy=proxy.base).stdout

    answered = {asked.target: asked.status for asked in proxy.log if asked.target in proxy.routes}
    not_304 = dict.fromkeys(changes, 200) | {START + "moved": 301}
    assert answered == dict.fromkeys(ROUTES, 304) | not_304
    now = names(released)
    added = now.pop(START + "GUIDE")
    assert now == named
    assert added.lower() not in map(str.lower, named.values())
    after = pages_and_files(released)
    assert b"Third edition" in after["docs/news.html"]
    assert f'href="{named[START + "guide"].removeprefix(DOCS)}"'.encode() in after["docs/news.html"]
    assert [name for name in before if after[name] != before[name]] == ["docs/news.html"]
    sitecopy("verify", released)

    sitecopy("restore", released, "--run", 1, "--out", tmp_path / "first")
    assert b"First edition" in pages_and_files(tmp_path / "first")["docs/news.html"]


def test_a_released_copy_rebuilds(released):
    before = pages_and_files(released)
    for name in tree(released):
        (released / name).unlink()
    sitecopy("rebuild", released)
    assert pages_and_files(released) == before
    assert DOCS + "index.html" in (released / "index.html").read_text()
    sitecopy("verify", released)


@pytest.fixture
def their_crawl(out, tmp_path):
    """`scrapy crawl titles` in the user's project. Gives the feed's items."""

    def start(url, settings="their_settings", code=0):
        environment = os.environ | {
            "SCRAPY_SETTINGS_MODULE": settings,
            "PYTHONPATH": os.pathsep.join([str(ROOT), str(FIXTURES / "released_project")]),
        }
        (files := tmp_path / "files.txt").unlink(missing_ok=True)
        arguments = ["-a", f"start={url}", "-a", f"out={out}", "-a", f"files={files}"]
        command = [*SCRAPY, "crawl", "titles", *arguments, "-O", tmp_path / "items.jsonl"]
        run(command, cwd=tmp_path, env=environment, code=code)
        return [json.loads(line) for line in (tmp_path / "items.jsonl").read_text().splitlines()]

    return start


def test_released_settings_and_a_subclass_run(serve, out, tmp_path, their_crawl):
    links = ("news/a", "news/old", "draft", "broken", "secret", "wiki?action=edit")
    routes = {
        "/robots.txt": "User-agent: *\nDisallow: /secret",
        "/": page(*links),
        "/news/a": '<title>A</title><p data-extra="/extra.txt"><p data-extra="/secret/more">',
        "/news/old": redirect("/news/b"),
        "/news/b": "<title>B</title>",
        "/extra.txt": "Only the callback knows of this",
        "/draft": page("linked-from-the-draft"),
        "/broken": Answer(status=500),
    }
    site = serve(routes, etags=True)
    saved = ["extra.txt", "index.html", "news/a.html", "news/b.html"]
    for outcome, status in (("new", 200), ("unchanged", 304)):
        site.log.clear()
        items = their_crawl(site.url(), code=8)

        theirs = [item for item in items if "outcome" not in item]
        assert sorted(theirs, key=lambda item: item["url"]) == [
            {"url": site.url("/extra.txt"), "extra": routes["/extra.txt"]},
            {"url": site.url("/news/a"), "title": "A"},
            {"url": site.url("/news/b"), "title": "B"},
            {"url": site.url("/secret/more"), "ignored": True},
        ]
        (resource,) = [i for i in items if "outcome" in i and i["url"] == site.url("/news/a")]
        documented = {
            "outcome": outcome,
            "content_type": "text/html",
            "size": len(routes["/news/a"]),
            "sha256": hashlib.sha256(routes["/news/a"].encode()).hexdigest(),
            "path": f"{site.directory}/news/a.html",
            "depth": 1,
            "referrer": site.url(),
            "detail": None,
        }
        assert {name: resource[name] for name in documented} == documented
        assert resource["status"] in (200, status)
        seen_by_their_pipeline = set((tmp_path / "files.txt").read_text().splitlines())
        assert {f"{outcome} {site.directory}/{name}" for name in saved} <= seen_by_their_pipeline

        assert sorted(tree(out / site.directory)) == saved
        assert sorted(asked.target for asked in site.log) == sorted([*routes, "/broken"])
        assert site.asked("/news/a")[0].status == status
        sent = {(a.headers["User-Agent"], a.headers["Accept-Language"]) for a in site.log}
        assert sent == {("their-agent", "de")}


def test_released_settings_render(serve, out, their_crawl):
    script = """document.write(`<a href="${atob("bmV4dA==")}">on</a>`)"""  # to "next"
    site = serve({"/": f"<!DOCTYPE html><body><script>{script}</script>", "/next": page()})
    their_crawl(site.url(), "their_render_settings")
    assert "next.html" in tree(out / site.directory)
