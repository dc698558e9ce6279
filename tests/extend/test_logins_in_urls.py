"""A user and password in a URL log in, and are in nothing that sitecopy writes."""

import gzip
import os
import sqlite3
import zipfile
from contextlib import closing

import pytest

from sitecopy.cli.main import dispatch
from sitecopy.config.configure import configure
from sitecopy.errors import SitecopyError
from sitecopy.web.access.credentials import Login
from sitecopy.web.codings import zstd
from tests.commands import sitecopy
from tests.origin import Answer, page, redirect

LOGIN = Login("annabel", "s3cret")
SECRETS = [text.encode() for text in (*LOGIN, LOGIN.basic.split()[1])]


def contents(path):
    yield (data := path.read_bytes())
    if data.startswith(b"\x1f\x8b"):
        yield gzip.decompress(data)
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                yield (gzip.decompress if name.endswith(".gz") else bytes)(archive.read(name))
    elif data.startswith(b"SQLite"):
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
            for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
                for cell in (cell for row in db.execute(f"SELECT * FROM {table}") for cell in row):
                    if isinstance(cell, bytes) and cell.startswith(b"\x28\xb5\x2f\xfd"):
                        yield zstd.decompress(cell)


def leaks(folder, output):
    assert not [secret for secret in SECRETS if secret.decode() in output]
    files = [
        path for path in folder.rglob("*") if path.is_file() and path.suffix not in (".py", ".pyc")
    ]
    return {
        (path.name, data[max(0, data.find(secret) - 60) :][:120])
        for path in files
        for data in contents(path)
        for secret in SECRETS
        if secret in data
    }


@pytest.fixture
def site(serve):
    def answer(asked):
        if asked.headers["Authorization"] != LOGIN.basic:
            return Answer("Who?", status=401, headers={"WWW-Authenticate": 'Basic realm="r"'})
        return {
            "/": Answer(page("moved", "odd", "missing", "http://elsewhere.test/"), "text/html"),
            "/login": "Welcome",
            "/moved": redirect(origin.secret_url + "there.html"),
            "/odd": redirect(origin.secret_url.replace("http", "gopher")),
            "/there.html": page(text="There"),
        }.get(asked.target)

    origin = serve(fallback=answer)
    origin.secret_url = f"http://{LOGIN.user}:{LOGIN.password}@{origin.host}/"
    return origin


@pytest.mark.parametrize(
    "command",
    [
        ["copy", "-i", "-", "-O", "f.jsonl", "-s", "LOG_LEVEL=DEBUG", "--warc-file", "w.wacz"],
        ["wget", "-r", "-k", "-d", "-o", "log", "--warc-file", "w", "{}"],
        ["copy", "{plain}", "--login-url", "{}login", "--post-data", "a=b"],
    ],
)
def test_a_run_writes_no_login(site, tmp_path, command):
    command = [word.format(site.secret_url, plain=site.url()) for word in command]
    done = sitecopy(
        *(*command, "--referer", site.secret_url, "--rejected-log", "rejected"),
        input=f"Title,URL\nHome,{site.secret_url}",
        cwd=tmp_path,
        env=os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")},
        code=None,
    )
    assert site.asked("/there.html")[-1].status == 200
    assert site.asked("/")[0].headers["Referer"] == site.url()
    assert leaks(tmp_path, done.output) == set()


@pytest.mark.parametrize(
    "body", ["start_urls = [URL]", "async def start(self): yield Request(URL, self.seen)"]
)
def test_a_subclasss_start_url_logs_in(site, project, body):
    project.write(
        f"""
        URL = {site.secret_url!r}
        class Mine(SitecopySpider):
            name = "mine"
            def seen(self, response): yield {{"seen": response.url}}
            {body}
        """,
        LOG_LEVEL="DEBUG",
    )
    done = project.crawl(spider="mine", code=None, _job="7")
    assert "there.html" in project.files
    assert leaks(project.folder, done.output) == set()


@pytest.mark.parametrize(
    "argv",
    [
        "copy http://annabel:s3cret/x@h.test/",
        "copy http://annabel:x@s3cret@[/",
        "copy gopher://annabel:s3cret@h.test/",
        "copy h.test --post-data a --login-url http://annabel:s3cret#@h.test/",
        "copy h.test --level http://annabel:s3cret@h.test/",
        "copy -i gopher://annabel:s3cret@h.test/list",
        "http://annabel:s3cret@h.test/",
        "annabel:s3cret@h.test",
        "list http://annabel:s3cret@h.test/",
        "list . http://annabel:s3cret@h.test/",
    ],
)
def test_a_message_quotes_no_login(argv, monkeypatch):
    monkeypatch.setattr("sitecopy.cli.copy.crawl", lambda values, *_: configure(values))
    with pytest.raises(SitecopyError, match=r"\*\*\*@") as raised:
        dispatch(argv.split())
    assert "s3cret" not in str(raised.value)
