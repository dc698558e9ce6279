"""-N, -c, -nc and -K on a tree that the real wget made, beside what wget does with it."""

import os
import random
import shutil
from email.utils import formatdate, parsedate_to_datetime

import pytest

from tests.commands import SITECOPY, rows, run, sitecopy, tree
from tests.origin import PNG, Answer, page, redirect

OLD, NEW = 1_400_000_000, 1_600_000_000
BIG = random.Random(1).randbytes(3 << 20)


def dated(body, date=OLD, type=None, *, is_plain=False, **more):
    """A file as a static server sends it. One that `is_plain` knows no conditions or ranges."""
    body = body.encode() if isinstance(body, str) else body

    def answer(asked):
        headers = {"Last-Modified": formatdate(date, usegmt=True), **more}
        since, wanted = asked.headers["If-Modified-Since"], asked.headers["Range"]
        if since and not is_plain and parsedate_to_datetime(since).timestamp() >= date:
            return Answer(b"", "", 304)
        if is_plain or not wanted:
            return Answer(body, type, headers=headers)
        first = int(wanted.removeprefix("bytes=").rstrip("-"))
        if first >= len(body):
            return Answer(status=416)
        headers["Content-Range"] = f"bytes {first}-{len(body) - 1}/{len(body)}"
        return Answer(body[first:], type, 206, headers)

    return answer


@pytest.fixture
def site(serve):
    links = ["a.html", "sub/", "sub/index.html", "p.php", "old", "big.bin", "./x:y.html"]
    return serve(
        {
            "/robots.txt": dated("User-agent: *\nDisallow: /secret"),
            "/": dated('<link rel="stylesheet" href="/s.css">' + page(*links)),
            "/s.css": dated("p{background:url(/bg.png)}"),
            "/bg.png": dated(PNG),
            "/a.html": dated(page("/", images=["/i.png"])),
            "/i.png": dated(PNG + b"i"),
            "/sub/": dated(page("/a.html")),
            "/sub/index.html": dated(page("/a.html")),
            "/p.php": dated(page("/deep.txt"), type="text/html"),
            "/deep.txt": dated("deep"),
            "/old": redirect("/new.txt"),
            "/new.txt": dated("moved"),
            "/big.bin": dated(BIG),
            "/x:y.html": dated(page(text="colon")),
        }
    )


def wget(*arguments, cwd):
    cwd.mkdir(exist_ok=True)
    run(["wget", *arguments], cwd=cwd)


def sent_whole(site):
    """The targets whose bodies were offered since the last call."""
    targets = {asked.target for asked in site.log if asked.status == 200}
    site.log.clear()
    return targets - {"/robots.txt"}


def dates(folder):
    return {name: int((folder / name).stat().st_mtime) for name in tree(folder)}


@pytest.mark.parametrize("flags", ["-m", "-m -k -K -E", "-m -k"])
def test_a_mirror_is_updated_in_place(site, tmp_path, flags):
    ours, fresh = tmp_path / "ours", tmp_path / "fresh"
    arguments = [*flags.split(), "-nH", site.url()]
    wget(*arguments, cwd=ours)
    (ours / "notes.txt").write_text("mine")
    changes = {
        "/a.html": dated(page("/", "/added.txt", images=["/i.png"]), NEW),
        "/added.txt": dated("added", NEW),
        "/deep.txt": dated("DEEP", NEW),
        "/robots.txt": dated("User-agent: *\nDisallow: /other", NEW),
    }
    site.routes |= changes
    wget(*arguments, cwd=fresh)
    site.log.clear()

    sitecopy("wget", *arguments, cwd=ours)
    assert tree(ours) == tree(fresh) | {"notes.txt": b"mine"}
    documents = {"/", "/s.css", "/sub/", "/sub/index.html", "/p.php", "/x:y.html"}
    lost = documents if flags == "-m -k" else set()  # their originals, to the conversion
    assert sent_whole(site) == {"/a.html", "/added.txt", "/deep.txt"} | lost
    assert (dates(ours)["deep.txt"], dates(ours)["big.bin"]) == (NEW, OLD)
    assert rows(ours)[site.url("/big.bin")]["outcome"] == "unchanged"

    sitecopy("wget", *arguments, cwd=ours)
    assert not sent_whole(site)
    assert tree(ours) == tree(fresh) | {"notes.txt": b"mine"}


@pytest.mark.parametrize("flags", ["-nc", "-nc -E", "-nc -k -E", "-c"])
def test_only_what_is_missing_is_fetched(site, out, flags):
    arguments = ["-r", "-nH", *flags.split(), site.url()]
    wget(*arguments, cwd=out)
    whole = tree(out)
    (out / "deep.txt").unlink()
    site.log.clear()
    sitecopy("wget", *arguments, cwd=out)
    assert tree(out) == whole
    files = {target for target in sent_whole(site) if target.endswith(("png", "bin", "txt"))}
    assert files == {"/deep.txt"}


@pytest.mark.parametrize("flags", ["-N", "-c", "-nc"])
def test_single_files_end_as_with_wget(serve, tmp_path, flags):
    bodies = dict.fromkeys(("same", "cut", "edited", "longer", "empty"), b"0123456789")
    site = serve({f"/{name}": dated(body) for name, body in bodies.items()})
    site.routes |= {
        "/big": dated(BIG),
        "/plain": dated("plain", is_plain=True),
        "/plain-cut": dated("0123456789", is_plain=True),
        "/undated": "undated",
        "/link": redirect("/target"),
    }
    urls = list(map(site.url, site.routes))
    site.routes["/target"] = dated("0123456789")
    theirs, ours = tmp_path / "theirs", tmp_path / "ours"
    wget(*urls, cwd=theirs)
    for name, size in {"cut": 4, "link": 5, "plain-cut": 3, "big": 2 << 20, "empty": 0}.items():
        os.truncate(theirs / name, size)
    (theirs / "edited").write_text("x123")
    (theirs / "longer").write_text("0123456789 and more")
    if flags == "-N":
        site.routes |= {"/same": dated("newer", NEW), "/undated": "changed"}
    shutil.copytree(theirs, ours)
    wget(flags, *urls, cwd=theirs)
    ranges = {(asked.target, asked.headers["Range"]) for asked in site.log if asked.status == 206}
    site.log.clear()
    sitecopy("wget", flags, *urls, cwd=ours)
    assert tree(ours) == tree(theirs)
    assert ranges == {(one.target, one.headers["Range"]) for one in site.log if one.status == 206}


@pytest.mark.parametrize(("flag", "expected"), [("-nc", b"old"), ("-N", b"new")])
def test_a_name_that_the_server_proposes(serve, out, flag, expected):
    proposal = {"Content-Disposition": "attachment; filename=named"}
    site = serve({"/get": dated("old", **proposal)})
    wget("--content-disposition", site.url("/get"), cwd=out)
    site.routes["/get"] = dated("new", NEW, **proposal)
    sitecopy("wget", flag, "--content-disposition", site.url("/get"), cwd=out)
    assert tree(out) == {"named": expected}


@pytest.mark.parametrize("flags", ["-N", "-N -E -k -K", "-nc"])
def test_a_directory_that_wget_saved_as_a_file(serve, out, flags):
    routes = {"/": dated(page("d")), "/d": redirect("/d/"), "/d/": dated(page("/"))}
    site = serve(routes)
    wget("-r", *flags.split(), site.url(), cwd=out)
    before = tree(out)
    site.log.clear()
    sitecopy("wget", "-r", *flags.split(), site.url(), cwd=out)
    assert (tree(out), sent_whole(site)) == (before, set())


def test_the_one_missing_page_is_not_taken_for_the_whole_copy(serve, out):
    site = serve({"/": page("a.html"), "/a.html": page("/index.html", "/")})
    site.routes["/index.html"] = site.routes["/"]
    wget("-r", "-nH", site.url(), cwd=out)
    (out / "a.html").unlink()
    assert "Not complete" not in sitecopy("wget", "-r", "-nH", "-nc", site.url(), cwd=out).stderr
    assert tree(out).keys() == {"index.html", "a.html"}


def test_the_beginning_of_an_older_file_is_not_continued(serve, out):
    site = serve({name: dated("old old old") for name in ("/cut", "/changed", "/same", "/shrunk")})
    urls = list(map(site.url, site.routes))
    wget(*urls, cwd=out)
    os.truncate(out / "cut", 4)
    site.routes |= {"/changed": dated("a new and longer", NEW), "/shrunk": dated("new", NEW)}
    site.log.clear()
    sitecopy("wget", "-N", "-c", *urls, cwd=out)
    assert tree(out) == {
        "cut": b"old old old",
        "changed": b"a new and longer",
        "same": b"old old old",
        "shrunk": b"new",
    }
    assert sent_whole(site) == {"/changed", "/shrunk"}


def test_the_folder_counts_for_more_than_the_store(serve, out):
    site = serve({"/1/f": dated("first"), "/2/f": dated("second", NEW)})
    out.mkdir()
    for flag, target in (("-q", "/1/f"), ("-q", "/1/f"), ("-N", "/1/f"), ("-N", "/2/f")):
        sitecopy("wget", flag, site.url(target), cwd=out)
    assert tree(out) == {"f": b"second", "f.1": b"first"}
    (out / "f").unlink()
    site.routes["/2/f"] = dated("third", NEW + 1)
    sitecopy("wget", "-nc", site.url("/2/f"), cwd=out)
    os.truncate(out / "f", 2)
    sitecopy("wget", "-c", site.url("/2/f"), cwd=out)
    assert tree(out) == {"f": b"third", "f.1": b"first"}
    assert site.log[-1].status == 206


def test_a_site_replaces_no_hidden_file_and_follows_no_symbolic_link(serve, out, tmp_path):
    targets = ["/.profile", "/linked/f", "/link", "/f"]
    site = serve({"/": page(*targets)} | dict.fromkeys(targets, "theirs"))
    outside = tmp_path / "outside"
    for path in (out / ".profile", out / "f", outside / "f"):
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    (out / "linked").symlink_to(outside)
    (out / "link").symlink_to(outside / "f")
    sitecopy("wget", "-m", "-nH", site.url(), cwd=out)
    assert tree(outside) == {"f": b"mine"}
    assert ((out / ".profile").read_text(), (out / "f").read_text()) == ("mine", "theirs")
    assert (out / "link").is_symlink()
    [kept] = [path for path in tmp_path.parent.rglob("replaced/*/f") if path.read_text() == "mine"]
    assert out not in kept.parents


def test_a_home_that_is_the_folder_gets_nothing_but_the_downloads(serve, out, tmp_path):
    site = serve({"/f": dated("file")})
    out.mkdir()
    env = {name: value for name, value in os.environ.items() if name != "XDG_CACHE_HOME"}
    env |= {"HOME": str(out), "TMPDIR": str(tmp_path)}
    run([*SITECOPY, "wget", "-P", out, site.url("/f")], env=env)
    assert [path.name for path in out.iterdir()] == ["f"]
    (out / ".cache").mkdir()
    assert site.url("/f") in run([*SITECOPY, "list", out], env=env).stdout

    (out / ".cache").rmdir()
    (tmp_path / f"sitecopy-{os.getuid()}").chmod(0o777)
    done = run([*SITECOPY, "wget", "-P", out, site.url("/f")], env=env, code=3)
    assert "others have access" in done.stderr
