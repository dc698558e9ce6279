"""A merge gives the copy that one machine would have made."""

import random
import shutil

import pytest

from tests.commands import crawl, rows, site_files, sitecopy, tree
from tests.fleet.workers import askers, branching, slowly
from tests.origin import PNG, Answer, page, redirect

FAILING = (0, 8)
LARGE = random.Random(1).randbytes(3 << 20)


def awkward_site():
    routes = {
        "/Case.html": page(text="upper"),
        "/case.html": page(text="lower"),
        "/thing": Answer(PNG, "image/png"),
        "/thing.png": PNG + b"other",
        "/dir": redirect("/dir/", 301),
        "/dir/": page("index.html", "../moved", text="a directory"),
        "/dir/index.html": page("index.html", "../moved", text="a directory"),
        "/moved": redirect("/moved-again", 301),
        "/moved-again": redirect("/p7.html#part", 301),
        "/loop-a": redirect("/loop-b"),
        "/loop-b": redirect("/loop-a"),
        "/list?page=1": page("/list?page=2&utm_source=x", text="first"),
        "/list?page=2": page("/private/secret.html", text="second"),
        "/styled.html": "<link rel=stylesheet href=s.css><script type=module src=js/a.js></script>",
        "/s.css": "@import 't.css'; p { background: url(thing) }",
        "/t.css": "a { background: url('thing.png') }",
        "/js/a.js": "import './b.js'",
        "/js/b.js": "fetch('data.json')",
        "/data.json": "{}",
        "/large.bin": LARGE,
        "/download": Answer(
            b"x", "text/csv", headers={"Content-Disposition": "attachment; filename=a.csv"}
        ),
        "/leaving.html": page("/orphan.html", text="soon gone"),
    }
    linked = [path for path in routes if path not in ("/loop-b", "/js/b.js", "/data.json")]
    routes["/orphan.html"] = page(text="linked from one page")
    routes["/robots.txt"] = "User-agent: *\nDisallow: /private/\n"
    routes["/sitemap.xml"] = "<urlset><url><loc>/p3.html</loc></url></urlset>"
    routes["/"] = page(
        *(f"/p{n}.html" for n in range(1, 5)), *linked, "/missing", "https://out.invalid/"
    )
    return branching(40) | {path: slowly(answer) for path, answer in routes.items()}


def outcomes(out):
    # Either end of a redirect loop may be the one at which it is given up.
    listed = rows(out, "--all")
    return {url: (r["outcome"], r["path"]) for url, r in listed.items() if "loop-" not in url}


def assert_equal(merged, single):
    assert tree(merged) == tree(single)
    assert outcomes(merged) == outcomes(single)


@pytest.mark.parametrize("options", [{}, {"trust_server_names": False, "delete_gone": True}])
def test_a_merge_and_its_update_equal_one_machines(serve, fleet, out, options):
    origin, merged = serve(awkward_site(), etags=True), fleet.folder / "merged"
    options = options | {"strip_query": "utm_*"}
    fleet.run(origin, codes=FAILING, **options)
    assert askers(origin) == set("ab")
    fleet.merge()
    crawl(origin.url(), out, code=8, **options)
    assert_equal(merged, out)

    names = "ab"
    if "delete_gone" in options:  # here new workers start from the merged copy
        names = "cd"
        for name in names:
            shutil.copytree(merged, fleet.folder / name)
        options["crawl_id"] = "next"
    origin.routes |= {"/p9.html": page("/fresh.html", "/p37.html"), "/fresh.html": page(text="new")}
    origin.routes |= {"/leaving.html": None, "/Case.html": redirect("/case.html", 301)}
    origin.routes |= {"/loop-a": page(text="mended")}
    options["accept_changes_at"] = "/Case.html"
    origin.log.clear()
    fleet.run(origin, names, codes=FAILING, **options)
    whole = {asked.target for asked in origin.log if asked.status == 200} - {"/robots.txt"}
    assert whole == {"/p9.html", "/fresh.html", "/loop-a"}
    assert "Run 2: 2 new, 1 changed" in fleet.merge(names).stdout
    crawl(origin.url(), out, code=8, **options | {"crawl_id": ""})
    assert_equal(merged, out)
    assert outcomes(merged)[origin.url("/orphan.html")][0] == "gone"
    sitecopy("verify", merged)


def test_bad_missing_and_damaged_shards(serve, fleet, out):
    origin, merged = (
        serve(branching(60) | {"/p59.html": Answer(LARGE, "video/mp4")}),
        fleet.folder / "merged",
    )
    fleet.run(origin)
    crawl(origin.url("/p1.html"), out, recursive=False)
    assert "no such folder" in fleet.merge("az", code=1).stderr
    assert "not shards of one crawl" in fleet.merge(["a", out], code=2).stderr
    assert "one of the shards" in fleet.merge("ab", "a", code=2).stderr
    assert "is a worker's shard" in fleet.merge("b", "a", code=2).stderr
    assert not merged.exists()

    # What a missing shard had can be fetched into the merged copy.
    name = origin.asked("/")[0].headers["User-Agent"]
    assert "a shard is missing" in fleet.merge(name, code=1).stderr
    origin.log.clear()
    crawl(origin.url(), merged)
    assert "/" not in origin.targets()
    assert len(tree(merged)) == 61

    (body,) = fleet.folder.glob("[ab]/.sitecopy/bodies/*/*")
    body.unlink()
    body.write_bytes(LARGE[::-1])
    assert "p59.html: no shard has a sound copy" in fleet.merge(out="other", code=3).stderr
    assert len(site_files(fleet.folder / "other")) == 60

    crawl(origin.url(), merged)
    assert "is newer than these shards" in fleet.merge(code=1).stderr


def test_a_worker_that_misses_a_round_is_done_without(serve, fleet):
    origin = serve(branching(40), etags=True)
    fleet.run(origin)
    held = {asked.target for asked in origin.log if asked.headers["User-Agent"] == "a"}
    origin.routes["/p9.html"] = page(text="its three pages are no longer linked")
    origin.log.clear()
    fleet.run(origin, "a", restart=True, accept_changes=True)
    kept = {asked.target for asked in origin.log if asked.status == 304}
    assert kept == held & set(origin.targets()) - {"/p9.html"}
    done = fleet.merge()
    assert "b is left out" in done.stderr
    assert "Run 1: 37 new" in done.stdout


def test_a_notice_that_the_workers_meet_replaces_nothing(serve, fleet):
    texts = {f"/p{n}": " ".join(f"p{n}w{word}" for word in range(60)) for n in range(2)}
    site = branching(20) | {"/p1.html": page("/p0", "/p1", "/p3.html", "/p4.html")}
    origin = serve(site | {path: page(text=text) for path, text in texts.items()})
    fleet.run(origin)
    fleet.merge()
    before = site_files(fleet.folder / "merged")
    origin.routes |= dict.fromkeys(texts, page(text="Vi bygger om, og er snart tilbage. " * 9))
    fleet.run(origin, "cd", crawl_id="next")  # new workers, who hold nothing to compare with
    assert "2 URLs gave the same answer" in fleet.merge("cd").stdout
    assert site_files(fleet.folder / "merged") == before
