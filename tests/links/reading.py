"""Short ways to put a document through the finder and the rewriter."""

from sitecopy.links.find import find_links
from sitecopy.links.splice import splice

SITE = "http://site.test"
URL = SITE + "/dir/page.html"


def find(body, media_type="text/html", charset=None, url=URL, **options):
    body = body.encode() if isinstance(body, str) else body
    return find_links(body, url, media_type, charset, **options)


def short(url):
    """Without the site, and without the directory too for what is beside the page."""
    return url.removeprefix(SITE + "/dir/").removeprefix(SITE)


def urls(body, media_type="text/html", charset=None, **options):
    return [short(link.url) for link in find(body, media_type, charset, **options).links]


def saved(body, media_type="text/html", charset=None, *, targets=None, refresh="", **options):
    """The rewritten body. By default every link is saved, the first as S1 and so on."""
    data = body.encode() if isinstance(body, str) else body
    document = find(data, media_type, charset, refresh=refresh)
    if targets is None:
        distinct = dict.fromkeys(link.url for link in document.links)
        targets = {url: f"S{number}" for number, url in enumerate(distinct, 1)}
    else:
        targets = {SITE + path: target for path, target in targets.items()}
    result = splice(data, document, targets, **options)
    return result.decode() if isinstance(body, str) else result
