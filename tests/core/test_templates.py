"""The HTML that sitecopy writes."""

import shutil
import sys

from sitecopy.web.ftp_entries import FtpEntry, Listing
from sitecopy.web.ftp_listing import listing_page
from tests.commands import ROOT, crawl, run, sitecopy
from tests.origin import page


def test_an_ftp_listing_keeps_its_released_bytes():
    """Other bytes would make every stored listing count as changed in the next update."""
    names = ["<a> & \"b\" 'c'", "caf\xc3\xa9", "\xff"]
    listing = Listing((FtpEntry("sub", is_directory=True), *map(FtpEntry, names)))
    assert listing_page("/it's/", listing).decode() == (
        '<!DOCTYPE html>\n<meta charset="utf-8">\n<title>Index of /it&#x27;s/</title>\n'
        "<h1>Index of /it&#x27;s/</h1>\n<ul>\n"
        '<li><a href="./%3Ca%3E%20%26%20%22b%22%20%27c%27">'
        "&lt;a&gt; &amp; &quot;b&quot; &#x27;c&#x27;</a></li>\n"
        '<li><a href="./caf%C3%A9">café</a></li>\n'
        '<li><a href="./sub/">sub/</a></li>\n'
        '<li><a href="./%FF">\ufffd</a></li>\n</ul>\n'
    )


def test_the_entry_page_shows_a_url_as_text(serve, out):
    site = serve({"/a?x=1&lt;y": page(text="a"), "/b": page(text="b")})
    crawl(f"{site.url('/a?x=1&lt;y')} {site.url('/b')}", out)
    entry = (out / "index.html").read_text()
    assert f">{site.url('/a?x=1&amp;lt;y')}</a>" in entry
    assert "refresh" not in entry


def test_a_damaged_or_unusable_cache_of_templates_changes_nothing(
    serve, out, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache := tmp_path / "cache"))
    crawl(serve({"/": page()}).url(), out)
    report = out / ".sitecopy" / "report.html"
    expected = report.read_bytes()

    def written_again():
        report.unlink()
        sitecopy("report", out, "--no-open")
        return report.read_bytes()

    compiled = list(cache.rglob("*.cache"))
    assert compiled
    for path, length in zip(sorted(compiled), range(20, 1000, 30), strict=False):
        path.write_bytes(path.read_bytes()[:length])
    assert written_again() == expected

    shutil.rmtree(cache)
    cache.write_text("a file, where a folder should be")
    assert written_again() == expected


def test_templates_load_from_a_zipped_package(serve, out, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", shutil.make_archive(tmp_path / "egg", "zip", ROOT, "sitecopy"))
    where = run([sys.executable, "-c", "import sitecopy; print(sitecopy.__file__)"], cwd=tmp_path)
    assert "egg.zip" in where.stdout
    sitecopy("copy", serve({"/": page()}).url(), "--out", out, cwd=tmp_path)
    assert "Offline copy" in (out / "index.html").read_text()
    assert "<h2>Complete</h2>" in (out / ".sitecopy" / "report.html").read_text()


def test_a_plain_crawl_imports_no_component_that_is_off(serve, out):
    command = [
        "-X",
        "importtime",
        "-m",
        "sitecopy",
        "copy",
        serve({"/": page()}).url(),
        "--out",
        out,
    ]
    imports = set(run([sys.executable, *command]).stderr.split())
    assert "aiohttp" in imports
    assert not imports & {"aiohttp.web", "aioftp", "python_socks"}


def test_a_command_that_writes_no_html_does_not_import_jinja2(serve, out):
    crawl(serve({"/": page()}).url(), out)
    imports = run([sys.executable, "-X", "importtime", "-m", "sitecopy", "list", out]).stderr
    assert "sitecopy.report" in imports
    assert "jinja2" not in imports
