"""The file to tune for a site. docs/reference/options.md lists every option.

Any option can be set here as SITECOPY_<NAME>. Scrapy's own settings (DOWNLOAD_DELAY, USER_AGENT,
AUTOTHROTTLE_*, CLOSESPIDER_*, FEEDS, your own pipelines and middlewares) keep their meaning.
"""

from importlib.util import find_spec

# Where copies go when `out` is not given. On a Scrapyd node, make it an absolute path.
SITECOPY_OUTPUT_ROOT = "mirror"

# Say who is copying, so that a webmaster can reach you:
# SITECOPY_USER_AGENT = "sitecopy (+https://example.org/contact)"

# Tuning by host. It beats the plain settings above, and an argument beats it.
SITECOPY_SITES = {
    # A fragile server: one request at a time, slowly and patiently.
    "fragile.example": {
        "connections": 1,
        "wait": 1,
        "limit_rate": "200k",
        "timeout": 120,
        "tries": 6,
    },
    # A wiki: its articles, without the edit, history and login views of each.
    "wiki.example": {
        "no_parent": False,
        "reject_regex": r"[?&](action|do|oldid|diff|rev)=|Special:",
        "strip_query": "utm_*,useskin",
    },
    # An application that scripts build: render it, and wait for its content.
    "app.example": {
        "render": "always",
        "render_wait": "main h1",
    },
}

LOG_LEVEL = "INFO"

# The rest makes this a Scrapy project; the spider adds its own components (see wiring.py).
BOT_NAME = "sitecopy"
SPIDER_MODULES = ["sitecopy.spiders"]
COMMANDS_MODULE = "sitecopy.commands"
ASYNCIO_EVENT_LOOP = "uvloop.Loop" if find_spec("uvloop") else None
LOG_FORMAT = "%(asctime)s %(levelname)s %(message)s"
LOG_VERSIONS: list[str] = []
