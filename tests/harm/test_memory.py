"""A copy remembers its options, and never a secret."""

import json
import tarfile

import pytest

from sitecopy.config.configure import configure
from sitecopy.config.memory import Memory
from sitecopy.config.options import PATHS
from sitecopy.errors import SitecopyError
from sitecopy.store import memory
from tests.commands import ROOT, SCRAPY, crawl, run, sitecopy, tree
from tests.origin import page

START = {"start": "http://site.test/"}


@pytest.fixture
def again(out):
    """Configures one run after another into a folder, through the file."""
    (out / ".sitecopy").mkdir(parents=True)

    def configured(settings=None, **arguments):
        settings = {f"SITECOPY_{name}": value for name, value in (settings or {}).items()}
        config = configure({"out": str(out)} | arguments, settings, recall=memory.recall)
        memory.save(out / ".sitecopy", config.memory)
        return config

    return configured


def test_update_runs_a_copy_as_it_was_made_and_remembers_changes(serve, out):
    site = {"/": page("a.html", "staff/pay.html"), "/a.html": page(), "/staff/pay.html": page()}
    origin = serve(site)
    crawl(origin.url(), out, exclude_directories="/staff", no_host_directories=True)
    before = tree(out)
    said = sitecopy("copy", origin.url(), "--out", out).stdout.splitlines()
    assert [
        line for line in said if "exclude_directories=/staff no_host_directories=true" in line
    ] == said[:1]
    sitecopy("update", out, "--user-agent", "town-archive")
    run([*SCRAPY, "crawl", "sitecopy", "-a", f"out={out}"])
    assert (tree(out), origin.asked("/staff/pay.html")) == (before, [])
    assert origin.log[-1].headers["User-Agent"] == "town-archive"
    sitecopy("update", out, "--unset", "exclude-directories")
    assert "staff/pay.html" in tree(out)


def test_wget_remembers_nothing(serve, out):
    origin = serve({"/": page("a.html"), "/a.html": page()})
    sitecopy("wget", "-r", "-R", "a.html", "-U", "first", "-P", out, origin.url())
    sitecopy("wget", "-r", "-P", out, origin.url())
    assert origin.log[-1].headers["User-Agent"] != "first"
    assert "remembers nothing" in sitecopy("update", out, code=2).stderr


def test_what_is_for_one_run_is_not_remembered(again):
    again(**START, max_pages=5, accept_changes=True, restart=True, quiet=True, level=2)
    assert again().kept.keys() == {"level"}


def test_an_argument_beats_a_setting_until_the_setting_changes(again):
    again({"WAIT": 5, "TRIES": 9}, **START, wait=1)
    assert (again({"WAIT": 5}).options.wait, again().options.tries) == (1, 9)
    assert again({"WAIT": 7}).options.wait == 7
    assert again(unset="all").kept == {}
    assert again().options.start == (START["start"],)


def test_paths_hold_from_another_directory_and_a_list_is_read_again(again, tmp_path, monkeypatch):
    (tmp_path / "list.txt").write_text("http://site.test/a\n")
    monkeypatch.chdir(tmp_path)
    again(input_file="list.txt")
    monkeypatch.chdir(ROOT)
    (tmp_path / "list.txt").write_text("http://site.test/b\n")
    assert again().options.start == ("http://site.test/b",)
    assert again(start="http://site.test/c").options.start == ("http://site.test/c",)
    assert again().options.start == ("http://site.test/c",)


@pytest.mark.parametrize(
    ("given", "asked_for"),
    [
        ({"user": "hunter1", "password": "hunter2"}, "--user ... --password ..."),
        ({"start": "http://hunter1:hunter2@site.test/"}, "--user ... --password ..."),
        ({"header": "X-Key: hunter2\nAccept-Language: de"}, "--header ..."),
        ({"login_url": "http://site.test/in", "post_data": "pw=hunter2"}, "--post-data ..."),
        ({"proxy": "http://hunter1:hunter2@proxy.test:1"}, "--proxy ..."),
    ],
)
def test_a_secret_is_asked_for_and_not_kept(again, out, given, asked_for):
    again(**START | given)
    assert "hunter" not in (out / ".sitecopy/options.json").read_text()
    with pytest.raises(SitecopyError, match=asked_for) as raised:
        again()
    again(**given)
    again(unset=str(raised.value).rpartition("unset=")[2])
    assert again().recalled.secrets == {}


def test_a_file_of_cookies_is_found_again_or_asked_for_and_replaces_a_password(again, tmp_path):
    (cookies := tmp_path / "cookies.txt").touch()
    again(**START, user="ann", password="x", login_url="http://site.test/in")
    again(load_cookies=str(cookies))
    assert again().kept == {"load_cookies": str(cookies)}
    cookies.unlink()
    with pytest.raises(SitecopyError, match="which is gone"):
        again()


@pytest.mark.parametrize("stranger", ["another key", "an edit"])
def test_a_stranger_s_copy_runs_no_program_and_reads_no_file(again, out, monkeypatch, stranger):
    theirs = {"browser": "/bin/sh", "user_script": "/etc/passwd", "allow_private": True}
    again(**START, level=2, **theirs)
    if stranger == "another key":
        monkeypatch.setenv("XDG_STATE_HOME", str(out / "other"))
    else:
        file = out / ".sitecopy/options.json"
        file.write_text(file.read_text().replace("/bin/sh", "/bin/rm"))
    config = again()
    assert (config.kept, set(config.recalled.withheld)) == ({"level": 2}, theirs.keys())
    assert again().kept == {"level": 2}


def test_no_path_is_taken_from_a_stranger_and_a_login_s_is_asked_for():
    theirs = Memory(dict.fromkeys(PATHS, "/etc/passwd"), is_own=False).for_run({}, {})
    assert theirs.names() == set()
    with pytest.raises(SitecopyError, match=r"load_cookies \(from another user or machine"):
        theirs.check({}, "copy", has_login_in_url=False)


def test_a_stranger_cannot_name_an_option_that_is_never_remembered(again, out):
    again(**START)
    file = out / ".sitecopy/options.json"
    fields = json.loads(file.read_text())
    fields["arguments"] |= {"method": "DELETE", "profile": "/etc/passwd", "frontier": "redis://x"}
    fields["arguments"] |= {"post_data": "a=1", "header": ["X-Key: theirs"], "crawl_id": "x"}
    file.write_text(json.dumps(fields))
    assert again().kept == {}


def test_a_damaged_file_and_a_wrong_name_are_named(again, out):
    again(**START)
    with pytest.raises(SitecopyError, match="did you mean level"):
        again(unset="levl")
    (out / ".sitecopy/options.json").write_text("{")
    with pytest.raises(SitecopyError, match=r"options\.json is damaged"):
        again()


def test_a_released_copy_remembers_its_last_run(tmp_path):
    with tarfile.open(ROOT / "tests/fixtures/copy-0.1.0.tar.gz") as archive:
        archive.extractall(tmp_path, filter="tar")
    config = configure({"out": str(tmp_path / "copy")}, recall=memory.recall)
    assert config.options.start == ("http://site.test/docs/",)
    assert "0.1.0" not in config.options.user_agent
