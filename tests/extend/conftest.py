import json
import shutil
import textwrap

import pytest

from tests.commands import SCRAPY, run

IMPORTS = """
import asyncio, dataclasses, json, os, signal
import scrapy
from scrapy import Request, signals
from scrapy.exceptions import DropItem, IgnoreRequest, StopDownload
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule
from sitecopy.linkextractors import SiteLinkExtractor
from sitecopy.spiders.sitecopy import SitecopySpider

def note(*facts):
    with open("notes.jsonl", "a") as file:
        print(json.dumps(facts), file=file)
"""


class Project:
    """A Scrapy project of a user's, with sitecopy as its add-on. Its code is the module `mine`."""

    def __init__(self, folder):
        self.folder = folder
        self.out = folder / "copy"
        folder.mkdir()
        (folder / "scrapy.cfg").write_text("[settings]\ndefault = conf\n")
        self.write("")

    def write(self, code, imports=IMPORTS, **settings):
        settings = {
            "ADDONS": {"sitecopy.addon.Addon": 0},
            "SPIDER_MODULES": ["mine"],
            "LOG_LEVEL": "INFO",
        } | settings
        (self.folder / "conf.py").write_text("".join(f"{k} = {v!r}\n" for k, v in settings.items()))
        (self.folder / "mine.py").write_text(imports + textwrap.dedent(code))

    def scrapy(self, *arguments, **keywords):
        (self.folder / "notes.jsonl").write_text("")
        shutil.rmtree(self.folder / "__pycache__", ignore_errors=True)  # its dates are too coarse
        return run([*SCRAPY, *arguments], cwd=self.folder, **keywords)

    def crawl(self, start=None, spider="sitecopy", code=0, raises=False, **options):
        options = {"out": self.out} | ({"start": start} if start else {}) | options
        pairs = [part for name, value in options.items() for part in ("-a", f"{name}={value}")]
        return self.scrapy("crawl", spider, *pairs, "-O", "items.jsonl", code=code, raises=raises)

    def read(self, name):
        return [json.loads(line) for line in (self.folder / name).read_text().splitlines()]

    @property
    def notes(self):
        """What the user's code passed to `note` in the last command."""
        return self.read("notes.jsonl")

    @property
    def items(self):
        return self.read("items.jsonl")

    @property
    def files(self):
        """The site's files, by their paths below the host's directory."""
        found = (path for path in self.out.glob("127*/**/*") if path.is_file())
        return {"/".join(p.relative_to(self.out).parts[1:]): p.read_bytes() for p in found}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")
