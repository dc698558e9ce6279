"""Every example in docs/reference/extending.md runs, and does what the page says."""

import re

import pytest

from tests.commands import ROOT, rows, why
from tests.origin import Answer, page, redirect

MANUAL = (ROOT / "docs/reference/extending.md").read_text()
BLOCKS = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
SETTINGS = [block for block in BLOCKS if block.startswith("# settings.py")]
CLASSES = {re.search(r"^class (\w+)", b, re.M)[1]: b for b in BLOCKS if b not in SETTINGS}
APP = """<button onclick="this.after(document.createElement('h2')); this.nextSibling.append('On')">
Show</button>"""


@pytest.fixture
def site(serve):
    def members(asked):
        return f"<li>{asked.headers['Cookie']}</li>"

    other = serve({"/paper.pdf": b"%PDF-1", "/": page()}, address="127.0.0.2")
    links = ("news/a", "news/old", "news/all.zip", "other", other.url(), other.url("/paper.pdf"))
    routes = {"/": page(*links), "/other": page(text="ada@example.org"), "/news/a": page()}
    routes |= {"/news/old": redirect("/news/b"), "/news/b": "<title>B</title>"}
    routes |= {"/news/all.zip": Answer(b"PK"), "/members/": members, "/app": APP}
    return serve(routes, etags=True)


def titles(site, project):
    for _ in range(2):
        site.log.clear()
        project.crawl(site.url(), "titles")
        found = {item["url"]: item["title"] for item in project.items if "title" in item}
        assert found == {site.url("/news/a"): "Page", site.url("/news/b"): "B"}
        assert len(site.targets()) == len(set(site.targets())) == 6


def members(site, project):
    project.crawl(spider="members", site=site.base)
    assert {"members": ["member=ada"]} in project.items
    assert list(project.files) == ["members/index.html"]


def news(site, project):
    project.crawl(site.url(), "news")
    assert sorted(project.files) == ["index.html", "news/a.html", "news/b.html"]


def redact(site, project):
    project.crawl(site.url())
    assert b"[address]" in project.files["other.html"]
    assert [url for url, row in rows(project.out).items() if row["edited"]] == [site.url("/other")]


def pdfs(site, project):
    project.crawl(site.url())
    assert [path.name for path in project.out.glob("127.0.0.2*/*")] == ["paper.pdf"]


def no_archives(site, project):
    project.crawl(site.url())
    assert "news/a.html" in project.files and "news/all.zip" not in project.files
    assert "NoArchives" in why(project.out, site.url("/news/all.zip"))["detail"]


def expand(site, project):
    project.crawl(spider="expand", site=site.base)
    assert b"<h2>On</h2>" in project.files["app.html"]


CHECKS = {
    "TitlesSpider": titles,
    "MembersSpider": members,
    "NewsSpider": news,
    "Redact": redact,
    "PdfsFromAnywhere": pdfs,
    "NoArchives": no_archives,
    "ExpandSpider": expand,
}


@pytest.mark.parametrize("name", CLASSES)
def test_an_example(name, site, project):
    project.write(CLASSES[name], imports="")
    settings = [SETTINGS[0], *(block for block in SETTINGS if f"mine.{name}" in block)]
    (project.folder / "conf.py").write_text("".join(settings) + 'SPIDER_MODULES = ["mine"]\n')
    CHECKS[name](site, project)


def test_each_settings_example_belongs_to_one_that_runs():
    assert all(any(f"mine.{name}" in block for name in CLASSES) for block in SETTINGS[1:])
