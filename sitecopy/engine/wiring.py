"""Fits sitecopy into Scrapy's settings. Anything that the user sets wins over what is here."""

from __future__ import annotations

import logging
from typing import Any

from scrapy import Request, Spider
from scrapy.http import Response
from scrapy.logformatter import LogFormatter, LogFormatterResult
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object
from twisted.python.failure import Failure

from sitecopy.config.configure import read_values
from sitecopy.config.options import Options
from sitecopy.engine import setting_checks
from sitecopy.engine.leases import MOST_JOBS

_PRIORITY = "addon"
_ABOVE_ALL = 100
_WEB = "sitecopy.handlers.browser.BrowserHandler"
_FTP = "sitecopy.handlers.ftp.FtpHandler"

# No copy can be made without these. A project's own choice is for its other spiders.
_REQUIRED = {
    "SCHEDULER": "sitecopy.engine.scheduler.FrontierScheduler",
    "DOWNLOADER": "sitecopy.engine.downloader.Downloader",
    "ITEM_PROCESSOR": "sitecopy.engine.items.ItemProcessor",
}
_SETTINGS: dict[str, Any] = {
    "LOG_FORMATTER": "sitecopy.engine.wiring.QuietLogFormatter",
    "CONCURRENT_REQUESTS": MOST_JOBS,
    # The frontier holds back for us. Scrapy doing so would starve a browser that waits for a file.
    "SCRAPER_SLOT_MAX_ACTIVE_SIZE": 1 << 40,
    # Scrapy starts this many tasks for every response, and ours yield one item each.
    "CONCURRENT_ITEMS": 1,
    "WARN_ON_GENERATOR_RETURN_VALUE": False,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "FEED_EXPORT_ENCODING": "utf-8",
}
# These replace Scrapy's own. Its redirect, compression, retry and robots middlewares each lose
# something that an archive needs, and with no file, data or s3 handler a page cannot reach those.
_DOWNLOADER_MIDDLEWARES = {
    "sitecopy.middlewares.video.VideoMiddleware": 40,
    "sitecopy.middlewares.rules.RulesMiddleware": 50,
    "sitecopy.middlewares.spellings.SpellingsMiddleware": 60,
    "sitecopy.middlewares.session_folders.SessionFoldersMiddleware": 70,
    "sitecopy.middlewares.linked_files.LinkedFilesMiddleware": 80,
    "sitecopy.middlewares.robots.RobotsMiddleware": 100,
    "sitecopy.middlewares.yields.YieldMiddleware": 150,
    "sitecopy.middlewares.tripwire.TripwireMiddleware": 500,
    "sitecopy.middlewares.retry.RetryMiddleware": 550,
    "sitecopy.middlewares.login.LoginMiddleware": 600,
    "sitecopy.middlewares.credentials.CredentialsMiddleware": 700,
    "sitecopy.middlewares.probe.ProbeMiddleware": 880,
    "sitecopy.middlewares.existing.ExistingFilesMiddleware": 890,
    "sitecopy.middlewares.conditional.ConditionalMiddleware": 900,
    "sitecopy.middlewares.stats.StatsMiddleware": 950,
}
_SPIDER_MIDDLEWARES = {"sitecopy.middlewares.adopt.AdoptMiddleware": 10}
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
    for name, option in _OPTION_FOR_SETTING.items():
        read_values({option: found.get(option)}, f" (the setting {name})")
    if "wait" in found:
        is_random = settings.getbool("RANDOMIZE_DOWNLOAD_DELAY")
        found["random_wait"] = is_random and settings.getfloat("DOWNLOAD_DELAY_JITTER") > 0
    if is_set("RETRY_TIMES") or is_set("RETRY_ENABLED"):
        retries = settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0
        found["tries"] = 1 + retries
    if is_set("DOWNLOAD_VERIFY_CERTIFICATES"):
        found["no_check_certificate"] = not settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
    return found


def install(settings: BaseSettings) -> None:
    """Our components, as far as they do not depend on the options."""
    settings.setdict(_SETTINGS, _PRIORITY)
    for name, ours in _REQUIRED.items():
        is_users = settings.getpriority(name) and settings[name] != ours
        if is_users:
            setting_checks.check_class(name, settings[name], may_import=True)
        theirs = load_object(settings[name]) if is_users else None
        # Not issubclass, by which every Scrapy scheduler is a subclass of every other.
        if not (isinstance(theirs, type) and load_object(ours) in theirs.__mro__):
            settings.set(name, ours, _ABOVE_ALL)
    middlewares = dict(_DOWNLOADER_MIDDLEWARES)
    headers = settings["DEFAULT_REQUEST_HEADERS"]
    if not isinstance(headers, BaseSettings) or headers.maxpriority():
        middlewares["scrapy.downloadermiddlewares.defaultheaders.DefaultHeadersMiddleware"] = 400
    _replace(settings, "DOWNLOADER_MIDDLEWARES_BASE", middlewares)
    _replace(settings, "SPIDER_MIDDLEWARES_BASE", _SPIDER_MIDDLEWARES)
    _replace(settings, "ITEM_PIPELINES_BASE", _ITEM_PIPELINES)
    handlers = {"http": _WEB, "https": _WEB, "ftp": _FTP, "ftps": _FTP}
    _replace(settings, "DOWNLOAD_HANDLERS_BASE", handlers)
    extensions = {**settings["EXTENSIONS_BASE"], "sitecopy.extensions.lifecycle.Lifecycle": 0}
    _replace(settings, "EXTENSIONS_BASE", extensions)


def tune(settings: BaseSettings, options: Options, *, is_subclass: bool) -> None:
    """The rest, once the options are known."""
    # The gate enforces these two, across workers too; Scrapy's slots would apply them again.
    settings.set("DOWNLOAD_DELAY", 0, _ABOVE_ALL)
    settings.set("CONCURRENT_REQUESTS_PER_DOMAIN", MOST_JOBS, _ABOVE_ALL)
    # For a download handler that is not ours.
    settings.set("DOWNLOAD_VERIFY_CERTIFICATES", not options.no_check_certificate, _ABOVE_ALL)
    if options.render != "off":
        render = {"sitecopy.pipelines.render.RenderPipeline": 20}
        _replace(settings, "ITEM_PIPELINES_BASE", _ITEM_PIPELINES | render)

    # Scrapy would import these only to find that they are off.
    may_meet_ftp = options.follow_ftp or any(url.startswith("ftp") for url in options.start)
    if not (may_meet_ftp or options.input_file or is_subclass or has_user_middlewares(settings)):
        _replace(settings, "DOWNLOAD_HANDLERS_BASE", {"http": _WEB, "https": _WEB})
    extensions = dict(settings["EXTENSIONS_BASE"])
    wanted = {
        "telnet.TelnetConsole": settings.getbool("TELNETCONSOLE_ENABLED"),
        "remote_control.RemoteControl": settings.getbool("REMOTE_CONTROL_ENABLED"),
        "feedexport.FeedExporter": settings["FEEDS"] or settings["FEED_URI"],
    }
    for extension, is_wanted in wanted.items():
        if not is_wanted:
            extensions.pop(f"scrapy.extensions.{extension}", None)
    _replace(settings, "EXTENSIONS_BASE", extensions)


def use_web_archive(settings: BaseSettings) -> None:
    """Any other handler, the user's included, would reach the site itself."""
    handlers = dict.fromkeys(("http", "https", "ftp", "ftps"), _WEB)
    settings.set("DOWNLOAD_HANDLERS", BaseSettings(handlers, _ABOVE_ALL), _ABOVE_ALL)
    unlinked = "sitecopy.extensions.web_archive.UnlinkedPages"
    _replace(settings, "EXTENSIONS_BASE", {**settings["EXTENSIONS_BASE"], unlinked: 0})


def has_user_middlewares(settings: BaseSettings) -> bool:
    return bool(settings["DOWNLOADER_MIDDLEWARES"] or settings["SPIDER_MIDDLEWARES"])


def is_debugging(settings: BaseSettings) -> bool:
    return settings.get("LOG_LEVEL") in ("DEBUG", logging.DEBUG)


def _replace(settings: BaseSettings, name: str, components: dict[str, Any]) -> None:
    settings.set(name, BaseSettings(components, "default"), _PRIORITY)


class QuietLogFormatter(LogFormatter):
    """The copy logs each URL; Scrapy's lines would repeat that, unescaped."""

    def crawled(self, request: Request, response: Response, spider: Spider) -> Any:
        is_wanted = logging.getLogger("scrapy").isEnabledFor(logging.DEBUG)
        return super().crawled(request, response, spider) if is_wanted else None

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
