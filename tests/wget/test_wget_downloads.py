"""Flags that change how a file is asked for or saved, beside the real wget."""

import os
import re
import shlex
import time

import pytest

from tests.commands import SITECOPY, run, sitecopy, tree
from tests.origin import Answer, page, redirect

DIGITS = "0123456789"
DATED = {"Last-Modified": "Sat, 09 Oct 2004 08:30:00 GMT"}


def ranged(asked):
    first = int(asked.headers.get("Range", "bytes=0-")[6:-1])
    if first >= len(DIGITS):
        return Answer(status=416)
    if not first:
        return Answer(DIGITS, headers=DATED)
    return Answer(
        DIGITS[first:], status=206, headers={"Content-Range": f"bytes {first}-9/10"} | DATED
    )


@pytest.fixture
def site(serve):
    return serve(
        {
            "/": page("a.html", "lost.html", images=["i.png"]),
            "/robots.txt": "",
            "/a.html": "A",
            "/d/b.html": "B",
            "/i.png": b"picture",
            "/lost.html": Answer(page("a.html", "hidden"), status=404),
            "/broken": Answer("x" * 200_000, status=500),
            "/ranged": ranged,
            "/short": lambda asked: (
                ranged(asked) if not asked.headers["Range"] else Answer(status=416)
            ),
            "/understated": Answer([b"0123456789"], headers={"Content-Length": "4"}),
            "/overstated": Answer([b"0123456789"], headers={"Content-Length": "40"}),
            "/list": Answer("a.html\n/i.png\n", "text/plain"),
            "/caf%C3%A9": "UTF-8",
            "/caf%E9": "Latin-1",
            **{f"/{status}": redirect(f"/to{status}", status) for status in (301, 303, 307)},
            **{f"/to{status}": f"after {status}" for status in (301, 303, 307)},
        }
    )


def undated(data):
    return re.sub(rb"Date: .*", b"", data)


@pytest.mark.parametrize(
    "flags",
    [
        "--method=put --body-file=a.html @/301 @/303 @/307",
        "--post-data= -4 @/301 @/307",
        "--method=HEAD @/301",
        "--content-on-error @/lost.html @/broken",
        "--content-on-error --save-headers -r -nd --backups=2 @/",
        "--content-on-error --save-headers -O- @/lost.html @/301",
        "--start-pos=3 @/ranged @/i.png @/short @/a.html",
        "--delete-after -r --no-dns-cache --prefer-family=ipv6 @/",
        "-B @/d/ -i relative --backups",
        "-F -B @/d/ -i links",
        "-i @/list @/d/b.html",
        "-i @/ --connect-timeout=9",
        "-i @/lost.html",
        "--no-iri --restrict-file-names=ascii @/caf\udce9",
        "--local-encoding=iso-8859-1 -O- @/caf\udce9",
        "--ignore-length @/understated @/overstated",
        "-6 @/a.html",
    ],
)
def test_the_same_as_wget(site, tmp_path, flags):
    results = []
    for name, command in (("theirs", ["wget"]), ("ours", [*SITECOPY, "wget"])):
        (folder := tmp_path / name).mkdir()
        (folder / "a.html").write_text("mine")
        (folder / "relative").write_text("b.html\n/a.html\n")
        (folder / "links").write_text(
            "<a href=b.html><img src=/i.png><a href=mailto:x><form action=f>"
        )
        arguments = shlex.split(flags.replace("@", site.base))
        done = run([*command, "-q", *arguments], cwd=folder, code=None)
        asked = [(one.method, one.target, one.body, one.headers["Range"]) for one in site.log]
        files = {path: undated(data) for path, data in tree(folder).items()}
        results.append((done.returncode, sorted(asked), files, undated(done.stdout.encode())))
        site.log.clear()
    for theirs, ours in zip(*results, strict=True):
        assert ours == theirs


def test_server_response_is_shown_as_wget_shows_it(site, tmp_path):
    arguments = ["-qS", "--spider", site.url("/301")]
    theirs = run(["wget", *arguments]).stderr.encode()
    assert undated(sitecopy("wget", *arguments).stderr.encode()) == undated(theirs)
    site.routes["/301"] = Answer(headers={"X-Odd": "a\x9bb".encode().decode("latin-1")})
    assert sitecopy("wget", *arguments, "-o", tmp_path / "log").output == ""
    assert "\n  X-Odd: a\\x9bb\n" in (tmp_path / "log").read_text()


def test_a_body_goes_to_no_link_and_to_no_other_server(serve, out):
    other = serve({"/": "elsewhere"}, address="127.0.0.2")
    site = serve({"/": page("a"), "/a": "A", "/away": redirect(other.url(), 307)})
    flags = ["-r", "-P", out, "-e", "robots=off", "--method=PUT", "--body-data=secret"]
    done = sitecopy("wget", *flags, site.url(), site.url("/away"))
    asked = {(one.method, one.target, one.body) for one in site.log}
    assert asked == {("PUT", "/", b"secret"), ("PUT", "/away", b"secret"), ("GET", "/a", b"")}
    assert [(one.method, one.body) for one in other.log] == [("GET", b"")]
    assert f"{other.url()} gets a GET and no PUT" in done.stderr


def test_a_fetched_list_earns_no_secret_for_another_server(serve, out):
    other = serve({"/far": "far"}, address="127.0.0.2")
    site = serve({"/list": Answer(f"near\n{other.url('/far')}", "text/plain"), "/near": "near"})
    sitecopy("wget", "-P", out, "--header=X-Key: secret", "-i", site.url("/list"))
    assert tree(out).keys() == {"list", "near", "far"}
    assert [one.headers["X-Key"] for one in site.log + other.log] == ["secret", "secret", None]


def test_neither_an_error_nor_an_end_of_a_file_passes_for_the_file(site, out):
    site.etags = True
    flags = [
        "wget",
        "-N",
        "-P",
        out,
        site.url("/ranged"),
        site.url("/lost.html"),
        site.url("/a.html"),
    ]
    sitecopy(*flags[:-1], "--start-pos=3", "--content-on-error", code=8)
    site.routes["/lost.html"] = site.routes["/lost.html"].body
    site.log.clear()
    assert "Complete" in sitecopy(*flags).stderr
    assert not any(one.headers["If-Modified-Since"] for one in site.log)
    assert (out / "ranged").read_text() == DIGITS
    site.routes["/a.html"] = Answer("down", status=500)
    sitecopy(*flags, "--content-on-error", code=8)
    assert (out / "a.html").read_text() == "A"


def test_backups_of_a_mirror_are_made_only_by_downloads(serve, out):
    site = serve({"/f": "0"}, etags=True)
    for version in "01233":
        site.routes["/f"] = version
        sitecopy("wget", "-N", "--backups=2", "-P", out, site.url("/f"))
    assert tree(out) == {"f": b"3", "f.1": b"2", "f.2": b"1"}


def test_links_left_out_for_want_of_a_base_are_a_gap(site, out):
    links = f"<a href=b.html><a href=#top><img src={site.url('/i.png')}>"
    done = sitecopy("wget", "-P", out, "-Fi", "-", input=links)
    assert tree(out).keys() == {"i.png"}
    assert "1 link, such as b.html" in done.stderr
    assert "Complete" not in done.stderr


def test_a_file_can_have_its_own_date_and_its_url(site, out):
    url = site.url("/ranged")
    sitecopy("wget", "--no-use-server-timestamps", "--xattr", "-P", out, url)
    assert (out / "ranged").stat().st_mtime > time.time() - 3600
    assert os.getxattr(out / "ranged", "user.xdg.origin.url") == url.encode()
