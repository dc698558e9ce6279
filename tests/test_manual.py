"""The README's commands work, from a wheel and outside the checkout; the manual is true."""

import os
import re
import shlex
import shutil
import site as site_packages
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urljoin
from urllib.request import urlopen

import pytest

from sitecopy.config.options import SPECS
from sitecopy.web import limits
from tests.commands import ROOT, run, wait_until
from tests.origin import PNG, page

pytestmark = pytest.mark.whole_chromium

MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *MANUAL]


def prose(path):
    return "".join(path.read_text().split("```")[::2])


def relative_links(path):
    """Returns the file and the anchor of each link. Either may be empty."""
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(path))


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


def shell_lines(path):
    blocks = re.findall(r"```sh\n(.*?)```", path.read_text(), re.DOTALL)
    return "".join(blocks).replace("\\\n", "").splitlines()


def install_wheel(tmp_path):
    """Into an environment of its own, which borrows only the dependencies from this one."""
    source, environment = tmp_path / "source", tmp_path / "environment"
    shutil.copytree(ROOT / "sitecopy", source / "sitecopy")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    run([sys.executable, "-m", "build", "--wheel", "--no-isolation", source])
    run([sys.executable, "-m", "venv", "--without-pip", environment])
    python, (wheel,) = environment / "bin" / "python", source.glob("dist/*.whl")
    run(
        [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel],
        cwd=tmp_path,
    )
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site_packages.getsitepackages()))
    return environment


def check_the_interface(command, work):
    """It opens the browser that $BROWSER names, and lists the copies in its home."""
    (browser := work / "browser").write_text(f'#!/bin/sh\necho "$1" > {work}/opened\n')
    browser.chmod(0o700)
    (work / "opened").write_text("")
    environment = os.environ | {"BROWSER": str(browser)}
    started = [*command, "--home", work / "mirror"]
    with subprocess.Popen(started, cwd=work, env=environment, stdout=subprocess.PIPE) as process:
        try:
            address = process.stdout.readline().decode().split()[-1]
            wait_until((work / "opened").read_text)
            assert address in Path(unquote((work / "opened").read_text()[7:-1])).read_text()
            for path, words in (("", "Keep a website"), ("/static/panel.css", "--accent")):
                assert words in urlopen(urljoin(address, path)).read().decode()
        finally:
            process.terminate()
    assert process.returncode == 0


def test_the_readmes_commands(serve, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    environment = install_wheel(tmp_path)
    where = run(
        [environment / "bin/python", "-c", "import sitecopy; print(sitecopy)"], cwd=tmp_path
    )
    assert str(environment) in where.stdout
    path = [environment / "bin", Path(sys.executable).parent, os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, path)))
    (work := tmp_path / "work").mkdir()
    shutil.copy(ROOT / "scrapy.cfg", work)
    site = serve({"/docs/": page("a.html", "/blog/", images=["i.png"]), "/docs/i.png": PNG})
    site.routes["/docs/a.html"] = page(text="How to install it")

    for line in shell_lines(ROOT / "README.md"):
        program, *arguments = shlex.split(line.replace("https://example.org", site.base), True)
        command = [ROOT / program if "/" in program else program, *arguments]
        if "ui" in (Path(program).name, *arguments[:1]):
            check_the_interface(command, work)
        else:
            run(command, cwd=work, timeout=400)
    made = ["mirror/127.0.0.1/index.html", "docs-copy/index.html", "docs.warc.gz", "items.jsonl"]
    for name in [*made, "site/docs/a.html", f"{site.host}/docs/a.html"]:
        assert (work / name).stat().st_size


def test_the_options_page_is_generated():
    generated = run([sys.executable, ROOT / "scripts" / "options-doc"]).stdout
    assert (ROOT / "docs/reference/options.md").read_text() == generated


def test_the_manuals_flags_exist():
    for path in PAGES:
        for line in shell_lines(path):
            crawl = re.search(r"sitecopy copy [^;|]*", line)
            for flag in re.findall(r" --([\w-]+)", crawl[0]) if crawl else ():
                name = flag.replace("-", "_")
                assert {name, name.removeprefix("no_")} & SPECS.keys(), f"{path.name}: --{flag}"


def test_the_readme_lists_every_page():
    listed = {(ROOT / name).resolve() for name, _ in relative_links(ROOT / "README.md")}
    assert MANUAL
    assert [path for path in MANUAL if path.resolve() not in listed] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_a_pages_links_lead_to_files_and_headings(path):
    def resolves(name, anchor):
        target = path.parent / name if name else path
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in relative_links(path) if not resolves(*link)] == []


def test_the_stated_limits_are_the_real_ones():
    text = (ROOT / "docs/reference/gaps-and-limits.md").read_text()
    for stated in (
        f"{limits.URL_LENGTH:,} characters",
        f"{limits.HEADER_LENGTH >> 10} KiB a line, {limits.HEADER_COUNT:,} lines",
        f"{limits.DOCUMENT_SIZE >> 20} MiB",
        f"{limits.DECOMPRESSION_RATIO} times",
    ):
        assert stated in text
