"""The private names of libraries that sitecopy uses are still there, and used from one place."""

import ast
import asyncio
import inspect

import aiohttp
from aiohttp.client_proto import ResponseHandler
from scrapy.core import engine
from scrapy.crawler import Crawler
from scrapy.spiders import CrawlSpider, Rule
from scrapy.utils.reactor import CallLaterOnce
from scrapy_playwright.handler import Config, ScrapyPlaywrightDownloadHandler

from sitecopy.engine import internals
from tests.commands import ROOT

REACHING_IN = {
    "engine/internals.py",
    "handlers/playwright.py",
    "handlers/leniency.py",
    "cli/parser.py",
    "web/servers.py",
}


def test_scrapys_engine():
    assert "self._slot: " in inspect.getsource(engine.ExecutionEngine.__init__)
    slot = engine._Slot.__init__
    assert {"inprogress", "nextcall", "closing"} <= set(slot.__code__.co_names)
    assert callable(CallLaterOnce.schedule)


def test_scrapys_signals():
    def receiver():
        pass

    crawler, signal = Crawler(CrawlSpider), object()
    assert not internals.has_receivers(crawler, signal)
    crawler.signals.connect(receiver, signal)
    assert internals.has_receivers(crawler, signal)


def test_scrapys_crawlspider():
    class Spider(CrawlSpider):
        name = "spider"
        rules = (Rule(callback="parse"), Rule())

    spider = Spider()
    (taken,) = internals.take_rules(spider, lambda rule: rule.callback)
    assert taken.callback == spider.parse and internals.has_rules(spider)
    assert inspect.isasyncgen(internals.default_callback(spider)(None))


def test_scrapy_playwright():
    handler = ScrapyPlaywrightDownloadHandler
    assert inspect.iscoroutinefunction(handler._launch)
    assert "browser" in handler._maybe_launch_browser.__code__.co_names
    assert "_launch" in handler._maybe_launch_in_thread.__code__.co_names
    assert {"config", "abort_request", "process_request_headers"} <= set(
        handler.__init__.__code__.co_names
    )
    used = {"launch_options", "startup_context_kwargs", "target_closed_max_retries"}
    assert used <= Config.__dataclass_fields__.keys()


def test_aiohttp():
    async def factory():
        async with aiohttp.TCPConnector() as connector:
            return connector._factory

    assert asyncio.run(factory()).func is ResponseHandler
    assert callable(ResponseHandler.set_response_params)
    assert "_serialize_headers" in aiohttp.http.StreamWriter.write_headers.__code__.co_names
    assert {"_payload", "_exception"} <= set(ResponseHandler.close.__code__.co_names)
    direct = aiohttp.TCPConnector._create_direct_connection
    assert "_wrap_create_connection" in direct.__code__.co_names
    assert callable(aiohttp.TCPConnector._wrap_existing_connection)
    assert "_get" in aiohttp.BaseConnector.connect.__code__.co_names
    assert "_release" in aiohttp.connector.Connection.release.__code__.co_names
    assert "_cache" in aiohttp.ClientResponse.__init__.__code__.co_names
    assert "_buffer" in aiohttp.StreamReader._read_nowait.__code__.co_names


def test_no_other_module_uses_a_private_name_of_something_else():
    def is_private(node):
        is_own = isinstance(node.value, ast.Name) and node.value.id in ("self", "cls")
        is_public = node.attr in ("_replace", "_asdict", "_make", "_fields", "_exit")
        return node.attr[0] == "_" and node.attr[1] != "_" and not (is_own or is_public)

    found = {}
    for path in (ROOT / "sitecopy").rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        defined = {
            node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        }
        attributes = (node for node in nodes if isinstance(node, ast.Attribute))
        if names := {node.attr for node in attributes if is_private(node)} - defined:
            found[path.relative_to(ROOT / "sitecopy").as_posix()] = names
    assert "engine/internals.py" in found
    assert {name: names for name, names in found.items() if name not in REACHING_IN} == {}
