"""Fits sitecopy into Scrapy's settings. Anything that the user sets wins over what is here."""

from __future__ import annotations

import logging
from typing import Any

from scrapy import Request, Spider
from scrapy.http import Response
from scrapy.logformatter import LogFormatter, LogFormatterResult
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from sitecopy.config.options import Options
from sitecopy.crawl.flights import MOST_JOBS

_PRIORITY = "addon"
_HTTP = "sitecopy.handlers.http.HttpHandler"
_FTP = "sitecopy.handlers.ftp.FtpHandler"

_SETTINGS: dict[str, Any] = {
    "SCHEDULER": "sitecopy.engine.scheduler.FrontierScheduler",
    "LOG_FORMATTER": "sitecopy.engine.wiring.QuietLogFormatter",
    "CONCURRENT_REQUESTS": MOST_JOBS,
    # Scrapy starts this many tasks for every response, and ours yield one item each.
    "CONCURRENT_ITEMS": 1,
    # The frontier holds back for us. Scrapy doing so would starve a browser that waits for a file.
    "SCRAPER_SLOT_MAX_ACTIVE_SIZE": 1 << 40,
    "WARN_ON_GENERATOR_RETURN_VALUE": False,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "FEED_EXPORT_ENCODING": "utf-8",
}
# These replace Scrapy's own. Its redirect, compression, retry and robots middlewares each lose
# something that an archive needs, and with no file, data or s3 handler a page cannot reach those.
_DOWNLOADER_MIDDLEWARES = {
    "sitecopy.middlewares.rules.RulesMiddleware": 50,
    "sitecopy.middlewares.conditional.ConditionalMiddleware": 150,
    "sitecopy.middlewares.robots.RobotsMiddleware": 100,
    "sitecopy.middlewares.retry.RetryMiddleware": 550,
    "sitecopy.middlewares.credentials.CredentialsMiddleware": 700,
}
_ITEM_PIPELINES = {
    "sitecopy.pipelines.save.SavePipeline": 10,
    "sitecopy.pipelines.rewrite.RewritePipeline": 30,
}
_OPTION_FOR_SETTING = {
    "CONCURRENT_REQUESTS_PER_DOMAIN": "connections",
    "COOKIES_ENABLED": "cookies",
    "DEPTH_LIMIT": "level",
    "DOWNLOAD_DELAY": "wait",
    "DOWNLOAD_MAXSIZE": "max_file_size",
    "DOWNLOAD_TIMEOUT": "timeout",
    "REDIRECT_MAX_TIMES": "max_redirect",
    "RETRY_HTTP_CODES": "retry_on_http_error",
    "ROBOTSTXT_OBEY": "robots",
    "ROBOTSTXT_USER_AGENT": "robots_agent",
    "USER_AGENT": "user_agent",
}


def options_from_scrapy(settings: BaseSettings) -> dict[str, object]:
    """The options that Scrapy's own settings stand for, where the user has set those."""

    def is_set(name: str) -> bool:
        return bool(settings.getpriority(name))

    found = {option: settings[name] for name, option in _OPTION_FOR_SETTING.items() if is_set(name)}
    if "wait" in found:
        jitter = settings.getbool("RANDOMIZE_DOWNLOAD_DELAY") and settings.getfloat(
            "DOWNLOAD_DELAY_JITTER"
        )
        found["random_wait"] = bool(jitter)
    if is_set("RETRY_TIMES") or is_set("RETRY_ENABLED"):
        found["tries"] = 1 + settings.getbool("RETRY_ENABLED") * settings.getint("RETRY_TIMES")
    if is_set("DOWNLOAD_VERIFY_CERTIFICATES"):
        found["no_check_certificate"] = not settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
    return found


def wire(settings: BaseSettings, options: Options, *, subclassed: bool) -> None:
    settings.setdict(_SETTINGS, _PRIORITY)
    # The gate enforces these two, across workers too; Scrapy's slots would apply them again.
    settings.set("DOWNLOAD_DELAY", 0, 100)
    settings.set("CONCURRENT_REQUESTS_PER_DOMAIN", MOST_JOBS, 100)

    middlewares, pipelines = dict(_DOWNLOADER_MIDDLEWARES), dict(_ITEM_PIPELINES)
    if settings["DEFAULT_REQUEST_HEADERS"].maxpriority():
        middlewares["scrapy.downloadermiddlewares.defaultheaders.DefaultHeadersMiddleware"] = 400
    if subclassed:
        middlewares["sitecopy.middlewares.adopt.AdoptMiddleware"] = 10
    else:
        _replace(settings, "SPIDER_MIDDLEWARES_BASE", {})
    if options.render != "off":
        pipelines["sitecopy.pipelines.render.RenderPipeline"] = 20
    handlers = {"http": _HTTP, "https": _HTTP}
    if options.follow_ftp or any(url.startswith("ftp") for url in options.start):
        handlers |= {"ftp": _FTP, "ftps": _FTP}
    _replace(settings, "DOWNLOAD_HANDLERS_BASE", handlers)
    _replace(settings, "DOWNLOADER_MIDDLEWARES_BASE", middlewares)
    _replace(settings, "ITEM_PIPELINES_BASE", pipelines)

    extensions = dict(settings["EXTENSIONS_BASE"])
    wanted = {  # Scrapy would import these only to find that they are off
        "telnet.TelnetConsole": settings.getbool("TELNETCONSOLE_ENABLED"),
        "remote_control.RemoteControl": settings.getbool("REMOTE_CONTROL_ENABLED"),
        "feedexport.FeedExporter": settings["FEEDS"] or settings["FEED_URI"],
    }
    for extension, is_wanted in wanted.items():
        if not is_wanted:
            extensions.pop(f"scrapy.extensions.{extension}", None)
    _replace(
        settings, "EXTENSIONS_BASE", extensions | {"sitecopy.extensions.lifecycle.Lifecycle": 0}
    )


def _replace(settings: BaseSettings, name: str, components: dict[str, Any]) -> None:
    settings.set(name, BaseSettings(components, "default"), _PRIORITY)


class QuietLogFormatter(LogFormatter):
    """The save pipeline logs each URL; Scrapy's lines would repeat that, unescaped."""

    def crawled(self, request: Request, response: Response, spider: Spider) -> Any:
        return super().crawled(request, response, spider) if _debugging() else None

    def scraped(self, item: Any, response: Response | Failure | None, spider: Spider) -> Any:
        return None

    def dropped(
        self,
        item: Any,
        exception: BaseException,
        response: Response | Failure | None,
        spider: Spider,
    ) -> LogFormatterResult:
        return super().dropped(getattr(item, "url", item), exception, response, spider)


def _debugging() -> bool:
    return logging.getLogger("scrapy").isEnabledFor(logging.DEBUG)
