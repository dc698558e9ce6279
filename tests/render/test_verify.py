"""`sitecopy verify` passes a good copy, catches each kind of damage, and mends it."""

import json
import sqlite3
from contextlib import closing

from tests.commands import crawl, sitecopy, tree
from tests.origin import PNG, Answer, page


def verify(out, *flags, code):
    return json.loads(sitecopy("verify", out, "--json", *flags, code=code).stdout)


def faults(result):
    return {(fault["kind"], fault["path"].rpartition("/")[2]) for fault in result["faults"]}


def test_damage_is_found_and_repaired(serve, out):
    origin = serve(
        {
            "/": page("a b.html", "app.html", images=["i.png"]),
            "/a%20b.html": page("/", text="one"),
            "/app.html": "<script>fetch('d.json')</script>",
            "/d.json": "[]",
            "/i.png": PNG,
        }
    )
    crawl(origin.url(), out)
    good, site = tree(out), out / origin.directory
    assert "no faults" in sitecopy("verify", out).stdout

    (site / "i.png").unlink()
    (site / "a b.html").write_text((site / "a b.html").read_text().replace("one", "two"))
    (out / "_sitecopy/manifest.js").write_text("")
    assert faults(verify(out, code=1)) == {
        ("missing-file", "i.png"),
        ("broken-link", "index.html"),
        ("changed-file", "a b.html"),
        ("changed-file", "manifest.js"),
    }
    origin.log.clear()
    assert len(verify(out, "--repair", code=0)["repaired"]) == 4
    assert (tree(out), origin.log) == (good, [])

    with closing(sqlite3.connect(out / ".sitecopy/catalog.sqlite")) as catalog, catalog:
        catalog.execute("UPDATE bodies SET data = x'00' WHERE size = ?", (len(PNG),))
    assert faults(verify(out, code=1)) == {("damaged-original", "i.png")}
    verify(out, "--repair", code=0)
    assert (tree(out), origin.targets()) == (good, ["/i.png"])


def test_the_browser_finds_what_scripts_lack_and_repair_fetches_it(serve, out):
    origin = serve(
        {
            "/": page("data.html", "image.html", images=["absent.png"]),
            "/data.html": """<script>const get = name => fetch(`/${name}.json`).then(r => r.json());
                get('first').then(get)</script>""",
            "/first.json": '"second"',
            "/second.json": "0",
            "/image.html": "<title>i</title>"
            "<script>new Image().src = `/${document.title}.png`</script>",
            "/i.png": PNG,
        }
    )
    crawl(origin.url(), out, code=8)
    result = verify(out, "--browser", code=1)
    assert faults(result) == {
        ("failed-request", "data.html"),
        ("script-error", "data.html"),
        ("failed-request", "image.html"),
    }
    assert 'href="review/index.html"' in (out / ".sitecopy/report.html").read_text()
    assert (out / ".sitecopy/review/index.html").is_file()
    assert ["answers 404" in note["detail"] for note in result["notes"]] == [True]

    verify(out, "--browser", "--repair", code=0)
    assert {"first.json", "second.json", "i.png"} <= set(tree(out / origin.directory))
    assert " 0 gone" in crawl(origin.url(), out, code=8).output


def test_the_browser_finds_content_that_differs(serve, out):
    script = "fetch('t').then(r => r.text()).then(text => document.body.append(text)); oops()"
    origin = serve({"/": f"<body><script>{script}</script>", "/t": Answer("words", "text/plain")})
    crawl(origin.url(), out, render="auto")
    assert [note["kind"] for note in verify(out, "--browser", code=0)["notes"]] == ["script-error"]
    for wrapper in (out / "_sitecopy/bodies").rglob("*.js"):
        wrapper.write_bytes(wrapper.read_bytes().replace(b"words", b"other"))
    assert ("content-differs", "index.html") in faults(verify(out, "--browser", code=1))


def test_a_folder_that_is_no_copy(tmp_path):
    assert "not a copy" in sitecopy("verify", tmp_path, code=1).stderr
