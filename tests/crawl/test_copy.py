"""A first copy, as a user sees it."""

import json
import os
import pty
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress

import pytest

from tests.commands import ROOT, crawl, crawl_command, rows, run, sitecopy, tree
from tests.origin import PNG, Answer, page, redirect

MODIFIED = {"Last-Modified": "Wed, 21 Oct 2015 07:28:00 GMT"}


@pytest.fixture
def site(serve):
    return serve(
        {
            "/": '<link rel=stylesheet href="/s.css"><h1>Home</h1><a href="old#part">on</a>'
            '<a href="/missing">x</a><a href="tel:+100">call</a><a href="jump">j</a>',
            "/s.css": "h1{color:rgb(1,2,3);background:url(/i.png)}",
            "/i.png": Answer(PNG, headers=MODIFIED),
            "/old": redirect("/new/", 301),
            "/jump": redirect("/new/#there"),
            "/new/": Answer("<h1>New</h1><img src='../i.png'>", headers=MODIFIED),
        }
    )


def test_the_copy_opens_from_disk_after_it_is_moved(site, out, tmp_path, chromium):
    done = crawl(site.url(), out, code=8)
    assert "4 new, 0 changed, 0 unchanged, 0 gone, 1 failed" in done.stdout
    assert f"{site.url('/missing')}: 404 Not Found (linked from {site.url()})" in done.stdout
    assert f"Open: {out / 'index.html'}" in done.stdout
    assert f"new {site.url('/s.css')}" in done.stderr
    home = (out / site.directory / "index.html").read_text()
    notice = f"../_sitecopy/missing.html?{site.url('/missing')}"
    for link in ("new/index.html#part", notice, "tel:+100", "new/index.html#there"):
        assert f'href="{link}"' in home
    for name in ("i.png", "new/index.html"):
        assert (out / site.directory / name).stat().st_mtime == 1445412480

    moved = out.rename(tmp_path / "moved")
    tab = chromium.new_page(offline=True)
    tab.goto((moved / "index.html").as_uri())
    tab.wait_for_selector("text=Home")
    tab.wait_for_load_state()
    assert tab.evaluate("getComputedStyle(document.querySelector('h1')).color") == "rgb(1, 2, 3)"
    tab.click("text=on")
    tab.wait_for_function("document.images[0]?.naturalWidth === 1")


def test_list_feed_and_rebuild(site, out, tmp_path):
    feed = tmp_path / "items.jsonl"
    run([*crawl_command(site.url(), out), "-O", feed], code=8)
    items = {row["url"]: row for row in map(json.loads, feed.read_text().splitlines())}
    listed = rows(out)
    assert items.keys() == listed.keys() == {site.url(t) for t in [*site.routes, "/missing"]}
    for found in (items, listed):
        image = found[site.url("/i.png")]
        assert (image["status"], image["content_type"], image["size"]) == (
            200,
            "image/png",
            len(PNG),
        )
        assert image["path"] == f"{site.directory}/i.png"
    assert list(rows(out, "--status", "4xx")) == [site.url("/missing")]
    assert len(rows(out, "--status", "saved,redirect")) == 6
    assert len(sitecopy("list", out, "--csv").stdout.splitlines()) == 8
    assert f"{site.url('/new/')} -> {site.directory}/new/index.html" in sitecopy("list", out).stdout

    before, asked = tree(out), len(site.log)
    shutil.rmtree(out / site.directory / "new")
    (out / "index.html").unlink()
    (out / site.directory / "s.css").write_bytes(b"x" * len(before[f"{site.directory}/s.css"]))
    sitecopy("rebuild", out)
    assert tree(out) == before
    assert len(site.log) == asked


def test_urls_that_differ_stay_different_and_go_out_as_written(serve, out):
    targets = ["/p?a=1&b=2", "/p?b=2&a=1", "/p?a", "/p?a=", "/p?", "/p", "/p?q=a+b", "/p?q=a%20b"]
    targets += ["/a//b", "/a/b", "/p?q=%41%2F", "/p?x=[1]|2", "/%7Eu", "/~u"]
    site = serve({"/": page(*targets)} | {t: page(text=f"at {t}") for t in targets})
    crawl(site.url(), out)
    assert sorted(site.targets()) == sorted(["/", *targets])
    listed = rows(out)
    for target in targets:
        assert f"at {target}<" in (out / listed[site.url(target)]["path"]).read_text()


def test_names(serve, out):
    hangul = "/" + "%ED%95%9C" * 100 + "/p.html"
    named = {
        "Content-Disposition": "attachment; filename=x; filename*=UTF-8''..%2F%C3%A9t%C3%A9.pdf"
    }
    routes = {
        "/x.jpg": Answer(page(text="html"), "text/html"),
        "/snapshot": Answer(PNG, "image/png"),
        "/untyped": Answer(PNG, ""),
        "/get?id=1": Answer(b"%PDF-1", "application/pdf", headers=named),
        "/pic/?u=%2Fa.png&w=40": Answer(PNG, "image/png"),
        "/caf%C3%A9.html": page(text="accent"),
        "/aux.html": page(text="device"),
        "/index_1.html": page(text="lower"),
        "/Index_1.html": page(text="upper"),
        "/data": Answer(b"file", "application/octet-stream"),
        "/data/in.txt": "inside",
        "/%2e%2e%2f%2e%2e%2fescape.txt": "stays inside",
        hangul: page(text="long"),
        "/q?" + "x" * 400: page(text="long query"),
    }
    site = serve({"/": page(*routes)} | routes)
    crawl(site.url(), out)
    paths = {
        t: rows_[site.url(t)]["path"].partition("/")[2] for rows_ in [rows(out)] for t in routes
    }
    assert list(paths.values())[:12] == [
        *("x.jpg.html", "snapshot.png", "untyped.png", "été.pdf", "pic/index@u=_a.png&w=40.png"),
        *("café.html", "aux_.html", "index_1-2.html", "Index_1.html", "data-2", "data/in.txt"),
        ".._.._escape.txt",
    ]
    assert all(len(part.encode()) <= 200 for path in paths.values() for part in path.split("/"))
    assert len(tree(out)) == len(routes) + 2

    # A newcomer that would have come first does not take a name that has been given.
    site.routes |= {"/": page("/INDEX_1.html", *routes), "/INDEX_1.html": page(text="third")}
    crawl(site.url(), out)
    listed = rows(out)
    assert {t: listed[site.url(t)]["path"].partition("/")[2] for t in routes} == paths
    assert listed[site.url("/INDEX_1.html")]["path"].endswith("/INDEX_1-3.html")


def test_a_strangers_files_are_never_overwritten_or_followed(serve, out, tmp_path):
    site = serve({"/": page("a.html", "d/b.html"), "/a.html": page(), "/d/b.html": page()})
    (out / site.directory).mkdir(parents=True)
    (outside := tmp_path / "outside").mkdir()
    (out / site.directory / "d").symlink_to(outside)
    mine = [out / "index.html", out / site.directory / "a.html"]
    for path in mine:
        path.write_text("mine")
    for _ in range(2):
        assert f"Open: {out / 'index-2.html'}" in crawl(site.url(), out).stdout
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    assert not list(outside.iterdir())
    home = (out / site.directory / "index.html").read_text()
    assert 'href="a-2.html"' in home
    assert 'href="d-2/b.html"' in home


def test_a_url_list_with_local_names(serve, out, tmp_path):
    site = serve({"/a": page(text="a"), "/b": redirect("/c"), "/c": page(text="c")})
    listing = tmp_path / "urls.txt"
    text = f"# mine\r\n{site.host}/a;first.html\r\n\r\n{site.url('/b')}\tsub/second.html\r\n"
    listing.write_text(text, "utf-16")
    sitecopy("copy", "-i", listing, "--out", out, cwd=tmp_path)
    files = tree(out)
    assert files.keys() == {"index.html", "first.html", "sub/second.html"}
    assert b"<p>c</p>" in files["sub/second.html"]
    assert b'href="first.html"' in files["index.html"]
    assert b"refresh" not in files["index.html"]


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        ({"start": ""}, 1, "no URL to copy"),
        ({"start": "http://"}, 1, "not a valid URL"),
        ({"start": "file:///etc/passwd"}, 1, "use http, https, ftp or ftps"),
        ({"no_parnet": "true"}, 2, "did you mean no_parent?"),
        ({"parse": "x"}, 2, "unknown option parse"),
        ({"level": "deep"}, 2, "'deep' for level"),
        ({"reject_regex": "("}, 1, "reject_regex"),
        ({"out": ROOT / "LICENSE" / "x"}, 3, "cannot write to the folder"),
        ({"load_cookies": "nowhere.txt"}, 3, "cannot read nowhere.txt"),
        ({"ca_certificate": ROOT / "LICENSE"}, 1, "PEM"),
    ],
)
def test_bad_input_fails_before_any_request(serve, out, options, code, message):
    site = serve()
    done = crawl(**{"start": site.url(), "out": out} | options, code=code)
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert not site.log
    assert not out.exists()


def test_the_command_line_names_its_errors(tmp_path):
    assert "did you mean --no-parent?" in sitecopy("copy", "x", "--no-parnet", code=2).stderr
    start = ["copy", "127.0.0.1:1", "--out", tmp_path / "out"]
    assert "cannot write the feed" in sitecopy(*start, "-O", "LICENSE/a.jsonl", code=3).stderr
    assert "bogus" in sitecopy(*start, "-s", "LOG_LEVEL=bogus", code=2).stderr
    assert "did you mean list?" in sitecopy("lst", code=2).stderr
    assert "is not a copy made by sitecopy" in sitecopy("list", tmp_path, code=1).stderr


def test_a_newer_store_is_refused(site, out):
    crawl(site.url(), out, code=8)
    with closing(sqlite3.connect(out / ".sitecopy" / "catalog.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    for done in (crawl(site.url(), out, code=1), sitecopy("list", out, code=1)):
        assert "format version 99, newer" in done.stderr


def test_a_terminal_gets_a_live_line_and_no_escapes_from_the_site(serve, out):
    def slow(_):
        site.closing.wait(1)
        return Answer(status=302, headers={"Location": "x:\x1b]0;owned"})

    site = serve({"/": page("slow"), "/slow": slow})
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "200"}
    command = crawl_command(site.url(), out)
    with subprocess.Popen(command, cwd=ROOT, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    for word in (b"done", b"queued", b"B/s", b"errors", b"Finished"):
        assert word in shown
    assert b"\x1b]0;" not in shown
    assert b"INFO new" not in shown
