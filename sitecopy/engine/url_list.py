"""`input_file` as a page or as a URL, both of which need the crawl's own parts."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

from sitecopy.config.configure import checked_url
from sitecopy.config.options import Options
from sitecopy.config.url_lists import reader
from sitecopy.config.url_lists.context import Context
from sitecopy.crawl.classify import status_failure
from sitecopy.crawl.decoding import coding_of, unpacked
from sitecopy.crawl.exchange import Purpose, Reply
from sitecopy.engine.fetching import Fetcher
from sitecopy.errors import FetchError, SitecopyError
from sitecopy.frontier.base import Job
from sitecopy.links.find import find_links
from sitecopy.site.refusal import Refused
from sitecopy.util.text import format_size
from sitecopy.web import limits, media, urls
from sitecopy.web.documents import DocumentError, Role


def page_links(text: str, url: str) -> list[str]:
    """What a page links to and what it needs, as a crawl would find them."""
    try:
        document = find_links(text.encode(), url, "text/html", "utf-8", scripts=False)
    except DocumentError as error:
        raise SitecopyError(f"input_file: {error}") from None
    links = document.links if document else ()
    return [link.url for link in links if link.role is not Role.INERT and not link.guess]


async def fetch_list(
    fetcher: Fetcher, url: str, options: Options, save: Callable[[str, Reply], Awaitable[None]]
) -> list[str]:
    """The URLs in the list at `url`. A server names no files here, and gives no logins."""
    try:
        job, reply = await fetcher.fetch(Job(url), Purpose.LIST)
        data = _body(job.url, reply)
    except FetchError as error:
        raise SitecopyError(f"input_file: cannot fetch {url}: {error}", error.code) from None
    except Refused as error:
        raise SitecopyError(f"input_file: cannot fetch {url}: {error.refusal.reason}") from None
    await save(url, reply)
    media_type, charset = reply.head.headers.content_type
    # A script that prints a plain list often leaves its type at text/html.
    is_page = options.force_html or (media_type in media.HTML and b"<" in data)
    context = Context(page_links, options.base or job.url, is_page)
    entries = reader.entries(data, url, charset or options.input_encoding, context)
    found = (checked_url(entry.url, f"{url}, {entry.place}: ") for entry in entries)
    starts = list(dict.fromkeys(map(urls.without_userinfo, found)))
    if not (starts or options.start):
        raise SitecopyError(f"input_file: there is no URL in {url}")
    return starts


def _body(url: str, reply: Reply) -> bytes:
    if not (200 <= reply.head.status < 300 and reply.body):
        failure = status_failure(reply)
        raise FetchError(failure.detail, failure.code)
    data = bytearray()
    for piece in unpacked(reply.body, coding_of(url, reply.head.headers, reply.body)):
        data += piece
        if len(data) > limits.DOCUMENT_SIZE:
            raise FetchError(f"it is larger than {format_size(limits.DOCUMENT_SIZE)}")
    return bytes(data)
