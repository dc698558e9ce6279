"""The same command on an existing copy."""

import os

import pytest

from sitecopy.site.snapshot import Site
from sitecopy.store import captures, runs
from sitecopy.store.catalog import Store
from tests.commands import crawl, rows, sitecopy, tree, wait_until
from tests.origin import PNG, Answer, page, redirect


def stamps(out):
    return {name: (out / name).stat().st_ctime_ns for name in tree(out)}


@pytest.fixture
def site(serve):
    routes = {"/": page("a", "b", images=["i.png"]), "/a": page("deep"), "/b": page(text="b")}
    return serve(routes | {"/deep": page(text="deep"), "/i.png": PNG}, etags=True)


@pytest.mark.parametrize("etags", [True, False])
def test_only_what_changed_is_written(site, out, etags):
    site.etags = etags
    crawl(site.url(), out)
    before = stamps(out)
    site.log.clear()
    assert "0 new, 0 changed, 5 unchanged" in crawl(site.url(), out).stdout
    assert {asked.status for asked in site.log} == {304 if etags else 200, 404}
    assert stamps(out) == before

    site.routes |= {"/deep": page("new"), "/new": page()}
    assert "1 new, 1 changed, 4 unchanged" in crawl(site.url(), out).stdout
    written = {name for name, stamp in stamps(out).items() if before.get(name) != stamp}
    assert written == {f"{site.directory}/deep.html", f"{site.directory}/new.html"}


def test_the_newest_date_is_sent(serve, out):
    dates = [f"Wed, 2{day} Oct 2015 07:28:00 GMT" for day in (1, 2, 2)]
    site = serve()
    for date in dates:
        site.routes["/"] = Answer(page(), headers={"Last-Modified": date})
        crawl(site.url(), out)
    assert [asked.headers["If-Modified-Since"] for asked in site.asked("/")] == [None, *dates[:2]]


def test_a_page_is_written_again_when_its_target_arrives(site, out):
    deep = site.routes.pop("/deep")
    crawl(site.url(), out, code=8)
    assert site.url("/deep") in (out / site.directory / "a.html").read_text()
    site.routes["/deep"] = deep
    crawl(site.url(), out)
    assert 'href="deep.html"' in (out / site.directory / "a.html").read_text()


CHALLENGE = "<title>Just a moment...</title><script src=/cdn-cgi/challenge-platform/x></script>"


@pytest.mark.parametrize(
    ("answer", "code", "reason"),
    [
        (Answer("oops", status=500), 8, "500"),
        (Answer([b"<p>cut"], headers={"Content-Length": "99"}), 4, "cut short"),
        (Answer("wait", headers={"cf-mitigated": "challenge"}), 8, "bot check"),
        (Answer(CHALLENGE, status=403), 8, "bot check"),
        (Answer(status=204), 8, "empty"),
        (redirect("/nowhere"), 8, "404"),
    ],
)
def test_trouble_never_replaces_or_removes_a_good_copy(site, out, answer, code, reason):
    crawl(site.url(), out)
    before = tree(out)
    site.routes["/a"] = answer
    assert reason in crawl(site.url(), out, tries=1, delete_gone=True, code=code).stdout
    assert tree(out) == before


def test_gone_pages_stay_until_delete_gone(site, out):
    crawl(site.url(), out)
    files = tree(out).keys()
    site.routes |= {"/a": page(), "/b": Answer(status=410)}
    assert "2 gone" in crawl(site.url(), out, code=8).stdout
    assert rows(out, "--status", "gone").keys() == {site.url("/b"), site.url("/deep")}
    assert tree(out).keys() == files

    crawl(site.url(), out, delete_gone=True, code=8)
    assert files - tree(out).keys() == {f"{site.directory}/b.html", f"{site.directory}/deep.html"}
    assert site.url("/b") in (out / site.directory / "index.html").read_text()
    deleted = tree(out)
    sitecopy("rebuild", out)
    assert tree(out) == deleted

    site.routes["/b"] = page(text="b")
    crawl(site.url(), out)
    assert 'href="b.html"' in (out / site.directory / "index.html").read_text()
    assert (out / site.directory / "b.html").exists()


@pytest.mark.parametrize("options", [{"level": 1}, {"max_pages": 2}, {"reject_regex": "/a$"}])
def test_a_narrower_run_deletes_nothing(site, out, options):
    crawl(site.url(), out)
    before = tree(out)
    assert "0 gone" in crawl(site.url(), out, delete_gone=True, **options).stdout
    assert tree(out) == before


def test_no_clobber_fetches_only_what_is_missing(site, out):
    crawl(site.url(), out, level=1)
    (out / site.directory / "b.html").unlink()
    site.log.clear()
    crawl(site.url(), out, no_clobber=True, unset="level")
    assert site.targets() == ["/deep"]
    assert len(tree(out)) == 6


def test_a_new_type_gets_a_new_extension(site, out):
    crawl(site.url(), out)
    site.routes["/b"] = Answer(b"%PDF-1", "application/pdf")
    crawl(site.url(), out)
    assert 'href="b.pdf"' in (out / site.directory / "index.html").read_text()
    assert not (out / site.directory / "b.html").exists()


def test_an_edit_of_a_large_file_never_passes_for_the_original(serve, out):
    data = os.urandom(3 << 20)
    site = serve({"/big.bin": data}, etags=True)
    crawl(site.url("/big.bin"), out, hard_links=True)
    path = out / site.directory / "big.bin"
    (body,) = (out / ".sitecopy" / "bodies").glob("*/*")
    path.chmod(0o644)
    for edited in (path, body):  # one file, unless the file system has reflinks
        with edited.open("r+b") as file:
            file.write(b"edit")
    assert "changed" in sitecopy("rebuild", out, code=3).stderr
    crawl(site.url("/big.bin"), out)
    assert site.asked("/big.bin")[-1].status == 200
    assert (body.read_bytes(), path.read_bytes()[:4]) == (data, b"edit")
    sitecopy("rebuild", out)
    assert path.read_bytes() == data


def test_a_date_past_what_the_catalog_holds_is_no_fault(serve, out):
    far = {"Last-Modified": "Fri, 31 Dec 9999 23:59:59 GMT"}
    site = serve({"/": Answer(page("big.bin"), headers=far)})
    site.routes["/big.bin"] = Answer(os.urandom(2 << 20), headers=far)
    crawl(site.url(), out)
    assert "2 unchanged" in crawl(site.url(), out).stdout


def test_evidence_of_loops_is_gathered_only_once_the_guards_are_on(serve, out):
    def evidence():
        with Store.open(out) as store:
            return captures.parsed(store, Site(store, runs.get(store)).final(start)).prints

    start = serve({"/": page("/?sid=7"), "/?sid=7": page()}, etags=True).url()
    crawl(start, out, traps=False)
    assert evidence() is None
    assert "2 unchanged" in crawl(start, out, traps=True).stdout
    assert evidence()


def test_a_page_is_in_the_folder_while_the_crawl_waits_for_others(serve, out):
    def slow(_):
        wait_until(lambda: next(out.glob("*/a.html"), None))
        assert not next(out.glob("*/index.html"), None)  # which links here
        return page(text="slow")

    site = serve({"/": page("a", "slow"), "/a": page("/", "b"), "/b": page(), "/slow": slow})
    crawl(site.url(), out, tries=1)
    assert 'href="slow.html"' in (out / site.directory / "index.html").read_text()
