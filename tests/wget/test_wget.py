"""`sitecopy wget` beside the real wget: the same requests, files and exit code."""

import shlex

import pytest

from tests.commands import SITECOPY, rows, run, sitecopy, tree
from tests.origin import PNG, Answer, page, redirect


@pytest.fixture
def site(serve):
    other = serve({"/far.html": page(), "/far.png": PNG}, address="127.0.0.2")
    links = [
        "a.html",
        "sub/",
        "q?x=1/2",
        "../up.html",
        "old",
        "get",
        "f.pdf",
        other.url("/far.html"),
    ]
    download = Answer(
        b"zip", "application/zip", headers={"Content-Disposition": 'attachment; filename="n.zip"'}
    )
    site = serve(
        {
            "/robots.txt": "User-agent: *\nDisallow: /t/h/secret",
            "/t/h/": '<link rel=stylesheet href="/s">'
            + page(*links, "secret", images=[other.url("/far.png")]),
            "/s": Answer("p{background:url(bg.png)}", "text/css"),
            "/bg.png": PNG,
            "/t/h/a.html": page("caf%C3%A9%20b.html", "gone", images=["i.png"]),
            "/t/h/caf%C3%A9%20b.html": page(text="accent"),
            "/t/h/i.png": PNG,
            "/t/h/sub/": page("../a.html"),
            "/t/h/q?x=1/2": page(text="query"),
            "/t/up.html": page(text="up"),
            "/t/h/old": redirect("new.html"),
            "/t/h/new.html": page(text="new"),
            "/t/h/get": download,
            "/t/h/f.pdf": b"%PDF-",
            "/t/h/secret": page(),
        }
    )
    site.other = other
    return site


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-r",
        "-p -H",
        "-l 1 -nH --cut-dirs=1 -rnp",
        "-r -nd -A pdf,png",
        "-m -E --restrict-file-names=windows,ascii --trust-server-names -e robots=off",
        "-rL -X /t/h/sub --protocol-directories --default-page=main.htm --ignore-tags=img",
        "-r --reject-regex '[[:digit:]]/2$' --follow-tags a -I /t/h -U probe -nv --no-config",
    ],
)
def test_the_same_as_wget(site, tmp_path, flags):
    results = []
    for name, command in (("theirs", ["wget"]), ("ours", [*SITECOPY, "wget"])):
        arguments = [*shlex.split(flags), "-P", tmp_path / name, site.url("/t/h/")]
        done = run([*command, *arguments], code=None)
        asked = set(site.targets()), set(site.other.targets())
        results.append((done.returncode, asked, tree(tmp_path / name)))
        site.log.clear()
        site.other.log.clear()
    for theirs, ours in zip(*results, strict=True):
        assert ours == theirs


def test_the_well_known_recipe(site, out):
    flags = (
        "--recursive --no-clobber --page-requisites --html-extension --convert-links "
        "--restrict-file-names=windows --span-hosts --no-parent --content-disposition "
        f"--domains=127.0.0.1,127.0.0.2 -K {site.host}/t/h/"
    )
    out.mkdir()
    sitecopy("wget", *flags.split(), cwd=out, code=8)
    folder = out / site.host.replace(":", "+") / "t/h"
    home = (folder / "index.html").read_text()
    far = f"../../../{site.other.host.replace(':', '+')}/far.png"
    for link in (
        "../../s.css",
        "q@x=1%252F2.html",
        "old.html",
        "n.zip",
        site.url("/t/up.html"),
        far,
    ):
        assert f'"{link}"' in home
    assert (folder / "index.html.orig").read_text() == site.routes["/t/h/"]
    assert not (out / ".sitecopy").exists()
    assert rows(out)[site.url("/t/h/get")]["path"].endswith("/n.zip")
    before = tree(out)
    site.log.clear()
    sitecopy("wget", *flags.split(), cwd=out, code=8)
    assert site.targets() == ["/t/h/gone"]
    assert tree(out) == before


def test_single_downloads(site, out):
    out.mkdir()
    (out / "f.pdf").write_text("mine")
    url = site.url("/t/h/f.pdf")
    assert sitecopy("wget", "-q", "-nc", url, cwd=out).output == ""
    assert not site.log
    for _ in range(2):
        sitecopy("wget", url, cwd=out)
    assert tree(out) == {"f.pdf": b"mine", "f.pdf.1": b"%PDF-", "f.pdf.2": b"%PDF-"}
    assert sitecopy(
        "wget", "-qO-", url, "-i", "-", input=site.url("/s"), cwd=out
    ).stdout.startswith("%PDF-p{")
    sitecopy("wget", "-O", "f.pdf", site.url("/none"), cwd=out, code=8)
    assert (out / "f.pdf").read_text() == "mine"


def test_spider_and_rejected_log(site, out):
    out.mkdir()
    done = sitecopy(
        "wget", "-r", "--spider", "--rejected-log=log", site.url("/t/h/"), cwd=out, code=8
    )
    assert site.url("/t/h/gone") + ": 404" in done.stderr
    assert tree(out).keys() == {"log"}
    assert f"robots\t{site.url('/t/h/secret')}\t{site.url('/t/h/')}" in (out / "log").read_text()


def test_a_second_mirror_goes_past_an_unchanged_page(site, out):
    site.etags = True
    sitecopy("wget", "-m", "-P", out, site.url("/t/h/"), code=8)
    site.routes["/t/h/i.png"] = b"new"
    sitecopy("wget", "-m", "-P", out, site.url("/t/h/"), code=8)
    assert site.asked("/t/h/")[-1].status == 304
    assert (out / site.host / "t/h/i.png").read_bytes() == b"new"


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        ("--strict-comments x", 2, "cannot honour --strict-comments"),
        ("-rj x", 2, "unsupported option -j"),
        ("-e bogus=1 x", 2, "bogus"),
        ("-l deep x", 2, "level"),
        ("-N -nc x", 1, "cannot go together"),
        ("-r", 1, "no URL"),
    ],
)
def test_refusals(tmp_path, flags, code, message):
    assert message in sitecopy("wget", *flags.split(), cwd=tmp_path, code=code).stderr


def test_a_wgetrc_is_obeyed_and_its_faults_are_named_by_line(serve, tmp_path):
    origin, wgetrc = serve({"/": "hello"}), tmp_path / "wgetrc"
    command = [*SITECOPY, "wget", "--config", wgetrc, "-O", "-", origin.url()]
    wgetrc.write_text("# mine\r\nUser-Agent = probe\r\nnew_style = mega\r\n", "utf-8-sig")
    assert "line 3: ignored: unsupported wgetrc command 'new_style'" in run(command).stderr
    assert [asked.headers["User-Agent"] for asked in origin.log] == ["probe"]
    wgetrc.write_text("robots = off\ntries = many\n")
    assert f"'many' for tries ({wgetrc}, line 2)" in run(command, code=2).stderr
    assert len(origin.log) == 1
