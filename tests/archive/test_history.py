import json
import os
import signal
import sys

import pytest

from sitecopy.store.catalog import Store
from tests.commands import crawl, run, sitecopy, tree
from tests.origin import page


def as_json(*arguments):
    return json.loads(sitecopy(*arguments, "--json").stdout)


def restored(folder, number, parent):
    target = parent / f"run-{number}-{len(os.listdir(parent))}"
    sitecopy("restore", folder, "--run", number, "--out", target)
    return tree(target)


def store_size(folder):
    return sum(path.stat().st_size for path in (folder / ".sitecopy").rglob("*") if path.is_file())


def test_runs_are_listed_with_their_totals(story):
    runs = as_json("runs", story.folder)
    assert [(r["run"], r["state"], r["changed"], r["gone"]) for r in runs] == [
        (1, "finished", 0, 0),
        (2, "finished", 1, 1),
        (3, "finished", 1, 1),
    ]
    lines = sitecopy("runs", story.folder).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["run", "1", "2", "3"]


def test_diff_lists_what_was_added_changed_and_gone(story):
    a, big, later, old = map(story.url, ("/a.html", "/big.bin", "/later.html", "/old.html"))
    last_two = {"from": 2, "to": 3, "added": [], "changed": [a], "gone": []}
    assert as_json("diff", story.folder) == last_two
    forward = {"from": 1, "to": 3, "added": [later], "changed": [a, big], "gone": [old]}
    assert as_json("diff", story.folder, 1, 3) == as_json("diff", story.folder, 1) == forward
    back = as_json("diff", story.folder, 3, 1)
    assert (back["added"], back["gone"]) == ([old], [later])
    assert f"gone    {old}\n" in sitecopy("diff", story.folder, 1, 2).stdout


def test_diff_shows_the_servers_text_and_keeps_escapes_off_the_terminal(story):
    shown = sitecopy("diff", story.folder, "--source", "--url", story.url("/a.html")).stdout
    assert "\n-\\x1b[31m one</p>\n+\\x1b[31m three</p>\n" in shown
    assert '<a href="/">' in shown
    assert "3,000,000 bytes" in as_json("diff", story.folder, 1, 2, "/big.bin")["diff"]
    assert "is the same" in sitecopy("diff", story.folder, "/one.txt").stdout


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (("diff", 1, 9), 1, "there is no run 9"),
        (("diff", "one", "two"), 2, "run numbers"),
        (("diff", "--url", "/nowhere"), 1, "neither run 2 nor run 3 holds"),
        (("prune", "--keep", 0), 2, "at least 1"),
        (("serve", "--port", 70000), 2, "0 to 65535"),
        (("serve", "--run", 0), 1, "has runs 1 to 3"),
    ],
)
def test_bad_arguments_are_named(story, arguments, code, message):
    assert message in sitecopy(arguments[0], story.folder, *arguments[1:], code=code).stderr


def test_each_run_is_restored_byte_for_byte(story, tmp_path):
    assert story.trees[1] != story.trees[2] != story.trees[3]
    for number, files in story.trees.items():
        assert restored(story.folder, number, tmp_path) == files


def test_restore_overwrites_nothing(story, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    assert "not empty" in sitecopy("restore", story.folder, "--out", tmp_path, code=3).stderr
    assert tree(tmp_path) == {"index.html": b"mine"}


def test_restore_has_the_names_start_pages_and_runtime_of_the_time(serve, out, tmp_path):
    app = '<script type="module" src="app.js"></script>'
    routes = {"/": page("A.html", "a.html", "b") + app, "/app.js": "fetch('b')", "/solo": page()}
    origin = serve(routes | {name: page(text=name) for name in ("/A.html", "/a.html", "/b")})
    crawl(origin.url(), out)
    first = tree(out)
    crawl(origin.url("/solo"), out, no_host_directories=True, adjust_extension=False)
    second = tree(out)
    assert "_sitecopy/runtime.js" in first
    assert first.keys() != second.keys()
    assert restored(out, 1, tmp_path) == first
    sitecopy("prune", out, "--keep", 1)
    assert restored(out, 2, tmp_path) == second


def test_an_edited_large_file_is_not_restored_as_an_original(own_copy, tmp_path):
    for path in (own_copy / ".sitecopy" / "bodies").glob("*/*"):
        path.chmod(0o644)
        path.write_bytes(b"edited")
    done = sitecopy("restore", own_copy, "--out", tmp_path / "then", code=3)
    assert "big.bin" in done.stderr
    assert b"edited" not in tree(tmp_path / "then").values()


def test_prune_frees_space_and_keeps_what_later_runs_need(story, own_copy, tmp_path):
    before = store_size(own_copy)
    assert (
        "Would prune run 1, freeing 3.0 MB" in sitecopy("prune", own_copy, "--keep=2", "-n").stdout
    )
    assert restored(own_copy, 1, tmp_path) == story.trees[1]

    sitecopy("prune", own_copy, "--keep", 2)
    assert store_size(own_copy) <= before - len(story.big[0])
    assert [r["run"] for r in as_json("runs", own_copy)] == [2, 3]
    assert as_json("diff", own_copy) == as_json("diff", story.folder)
    assert restored(own_copy, 2, tmp_path) == story.trees[2]
    assert restored(own_copy, 3, tmp_path) == tree(own_copy) == story.trees[3]
    assert "run 1 was pruned" in sitecopy("diff", own_copy, 1, code=1).stderr
    assert "Nothing to prune" in sitecopy("prune", own_copy, "--keep", 5).stdout


def test_prune_shrinks_the_catalog_and_an_update_goes_on_from_it(serve, out):
    names = [f"/{number}.bin" for number in range(20)]
    origin = serve({"/": page(*names)}, etags=True)
    for _ in range(2):
        origin.routes |= {name: os.urandom(40_000) for name in names}
        crawl(origin.url(), out)
    before = store_size(out)
    sitecopy("prune", out, "--keep", 1)
    assert store_size(out) < before - 750_000
    pruned = store_size(out)
    assert "Run 3: 0 new, 0 changed, 21 unchanged" in crawl(origin.url(), out).output
    assert store_size(out) < pruned + 10_000


_KILLED_AT = """
import os, signal, sys
from sitecopy.cli.main import main
from sitecopy.store import pruning
setattr(pruning, sys.argv.pop(1), lambda *_: os.kill(os.getpid(), signal.SIGKILL))
main()
"""


@pytest.mark.parametrize("step", ["_commit_durably", "_remove_unused_files", "_shrink"])
def test_a_killed_prune_loses_nothing_and_can_be_finished(story, own_copy, tmp_path, step):
    command = [sys.executable, "-c", _KILLED_AT, step, "prune", own_copy, "--keep", 2]
    run(command, code=-signal.SIGKILL)
    oldest = as_json("runs", own_copy)[0]["run"]
    assert restored(own_copy, oldest, tmp_path) == story.trees[oldest]
    sitecopy("prune", own_copy, "--keep", 2)
    assert len(list((own_copy / ".sitecopy" / "bodies").glob("*/*"))) == 1


def test_prune_waits_for_no_one_who_is_writing(own_copy):
    with Store.open(own_copy, write=True):
        assert "in use" in sitecopy("prune", own_copy, "--keep", 1, code=1).stderr
