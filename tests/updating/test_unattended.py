"""on_finish, min_free_space and resolve."""

import json
import shlex
import shutil
import subprocess
import sys
from random import Random

import pytest

from sitecopy.config.configure import configure
from sitecopy.errors import SitecopyError
from tests.commands import SITECOPY, crawl, headline, run, sitecopy, status, tree
from tests.origin import Answer, page, redirect


def hook(path):
    return f"cat > {shlex.quote(str(path))}"


def test_the_command_hears_of_each_run_and_the_site_reaches_no_shell(serve, out, tmp_path):
    heard, planted = tmp_path / "heard.json", tmp_path / "planted"
    nasty = f"/$(touch${{IFS}}{planted});'`touch${{IFS}}{planted}`"
    site = serve({"/": page("/a", nasty), "/a": page(text="Tide tables for the harbour")})
    crawl(site.url(), out, on_finish=hook(heard), code=8)
    assert json.loads(heard.read_text()) == status(out)
    assert "touch" in heard.read_text()
    assert not planted.exists()

    def update(**routes):
        site.routes.update({f"/{name}".replace("home", ""): text for name, text in routes.items()})
        sitecopy("update", out, code=None)
        told = json.loads(heard.read_text())
        return told["changed"], told["complete"]

    assert update() == (False, False)
    assert update(home=page("/a")) == (True, True)
    assert update(a=page(text="Tide tables for the harbour") + "<!-- 0.2 s -->") == (False, True)
    assert update(a=page(text="Tide tables for the harbour and the bay")) == (True, True)


def test_the_folder_is_free_for_the_command_and_its_failure_shows(serve, out, tmp_path):
    site = serve({"/": page("/a"), "/a": page()})
    crawl(site.url(), out, on_finish=shlex.join([*SITECOPY, "prune", str(out), "--keep", "1"]))
    said = sitecopy("update", out, "--on-finish", "no-such-program", code=1).output
    assert "on_finish: the program was not found" in said
    assert headline(out) == "Complete"


def test_a_run_that_cannot_begin_is_told_of(serve, out, tmp_path):
    missing, heard = tmp_path / "missing.txt", tmp_path / "heard.json"
    crawl(serve({}).url(), out, load_cookies=missing, on_finish=hook(heard), code=None)
    assert json.loads(heard.read_text())["state"] == "failed"


def test_a_strangers_command_is_not_run_and_a_secret_one_is_not_kept(
    serve, out, tmp_path, monkeypatch
):
    site, heard = serve({"/": page("/a"), "/a": page()}), tmp_path / "heard.json"
    crawl(site.url(), out, on_finish=hook(heard))
    heard.unlink()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another user"))
    assert "on_finish" in sitecopy("update", out).output
    assert not heard.exists()
    sitecopy("update", out, "--on-finish", "true https://hooks.test/T0a1b2c3d4e5f6a7b8")
    assert not any(b"T0a1b2c3" in file.read_bytes() for file in out.rglob("*") if file.is_file())
    assert "made with on_finish" in sitecopy("update", out, code=2).output


@pytest.mark.parametrize(
    "words",
    [
        ["-a", "on_finish={}"],
        ["-a", "On-Finish={}"],
        ["-s", "SITECOPY_ON_FINISH={}"],
        ["-s", 'SITECOPY_SITES={{"127.0.0.1": {{"on_finish": "{}"}}}}'],
    ],
)
def test_scrapyds_api_cannot_set_it(serve, tmp_path, words):
    """Scrapyd passes a job's arguments and settings on in this way."""
    given = [word.format(f"touch {tmp_path}/planted") for word in words]
    job = ["-a", "_job=", "-a", f"output_root={tmp_path}", "-a", f"start={serve({}).url()}"]
    said = run([sys.executable, "-m", "scrapy", "crawl", "sitecopy", *job, *given], code=2).output
    assert "put it in settings.py" in said
    assert not (tmp_path / "planted").exists()


def test_a_disk_without_room_stops_the_run_before_any_request(serve, out):
    site = serve({"/": page("/a"), "/a": page()})
    said = crawl(site.url(), out, min_free_space=2 * shutil.disk_usage(out.parent).total, code=3)
    assert "min_free_space keeps" in said.output
    assert (status(out)["stopped_by"], site.targets()) == ("min_free_space", [])
    sitecopy("update", out, "--min-free-space", "1m")
    assert (status(out)["run"], headline(out)) == (1, "Complete")


@pytest.mark.parametrize("size", [200_000, 4_000_000])
def test_a_small_disk_is_never_filled_and_the_run_resumes(serve, out, tmp_path, size):
    files = {
        f"/{n}.bin": Answer(Random(n).randbytes(size), "application/zip")
        for n in range(12_000_000 // size)
    }
    site, disk = serve({"/": page(*files), **files}), tmp_path / "disk"
    disk.mkdir()
    copy = [*SITECOPY, "copy", site.url(), "--out", f"{disk}/c", "--render=off", "--wait=0.02"]
    script = f"""mount -t tmpfs -o size=20m none {disk}
        {shlex.join(copy)} --min-free-space=8m; echo "code $?"
        df --output=avail {disk} | tail -n 1; cp -a {disk}/c {out}"""
    done = subprocess.run(["unshare", "-rm", "sh", "-c", script], capture_output=True, text=True)
    code, free = done.stdout.splitlines()[-2:]
    assert code == "code 3", done.stderr
    assert int(free) > 2000
    sitecopy("update", out, "--wait=0")
    assert (status(out)["run"], headline(out)) == (1, "Complete")
    assert sum(name.endswith(".zip") for name in map(str, tree(out))) == len(files)


def test_a_site_is_copied_under_its_name_from_another_address(serve, out, authority):
    site = serve({"/": page("/a"), "/a": page(text="old server")}, tls=authority.server)
    start = site.url().replace("127.0.0.1", "site.test")
    crawl(start, out, resolve="Site.Test=localhost", ca_certificate=authority.path)
    sitecopy("update", out)
    assert (status(out)["totals"]["unchanged"], headline(out)) == (2, "Complete")
    assert site.asked("/a")[0].headers["Host"].startswith("site.test:")
    assert [path.name.partition("_")[0] for path in out.glob("*.test*")] == ["site.test"]


def test_the_old_servers_redirect_to_www_stays_there(serve, out):
    def home(asked):
        host = asked.headers["Host"]
        return page("/a") if host.startswith("www.") else redirect(f"http://www.{host}/")

    site = serve({"/": home, "/a": page()})
    crawl(site.url().replace("127.0.0.1", "site.test"), out, resolve="site.test=127.0.0.1")
    assert site.asked("/a")[0].headers["Host"].startswith("www.site.test:")


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("a.test:443:192.0.2.7, b.test = old.test", ("a.test=192.0.2.7", "b.test=old.test")),
        ("bücher.test=2001:db8::1", ("xn--bcher-kva.test=[2001:db8::1]",)),
        ({"a.test": "[::1]"}, ("a.test=[::1]",)),
    ],
)
def test_the_ways_to_type_a_pair(typed, read):
    assert configure({"start": "http://a.test/", "resolve": typed}).options.resolve == read


@pytest.mark.parametrize("typed", ["a.test", "a.test=", "a.test=192.0.2.7:80", "192.0.2.7=a.test"])
def test_a_bad_pair_is_refused(typed):
    with pytest.raises(SitecopyError, match="HOST=ADDRESS"):
        configure({"start": "http://a.test/", "resolve": typed})


def test_a_proxy_that_would_ignore_it_is_refused(serve, out):
    options = {"resolve": "site.test=127.0.0.1", "proxy": serve({}).url()}
    assert "looks names up itself" in crawl("http://site.test/", out, code=2, **options).output
