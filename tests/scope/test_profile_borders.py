"""A profile's rules hold only within its software, and cost no page."""

import re
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from sitecopy.scope.profiles import files
from sitecopy.scope.profiles.installation import Installation
from tests.commands import crawl, gaps, rows, why
from tests.origin import page

SITE = "http://h"
# For each: what is another program's or an article, and what is the software's own.
AT_THE_ROOT = {
    "phpbb": (
        "/article.php?sid=3 /news/search.php?q=a /story?sid=3 /shop.php?mark=a /feedback?sid=1",
        "/download/file.php?id=1&sid=1f /search.php /app.php/help/faq?sid=1f /feed?sid=1f",
    ),
    "dokuwiki": (
        "/gallery.php?idx=3 /gallery?idx=3 /shop/item?do=media /doc/lib/exe/indexer.php",
        "/doku.php?id=a&do=edit /lib/exe/indexer.php?id=a&1 /_export/raw/a",
    ),
    "drupal": (
        "/manual/user/register /go/user/login /js/node/add /node/manual/user/login /a?q=user/login",
        "/user/login /de/user/login /pt-br/node/add/page /index.php/user/login /?q=node/2/edit",
    ),
    "wordpress": (
        "/guide/wp-admin/ /docs/wp-json/ /howto/xmlrpc.php-attacks/ /?s=/wp-login.php "
        "/list.php?share=email /list?unapproved=1",
        "/wp-admin/ /wp/wp-login.php /wp-json/ /post/?share=email /index.php/a/?replytocom=1",
    ),
    "mediawiki": (
        "/trac/ticket/1?action=history /cgit/log?diff=1 /trac/wiki/Special:Offers",
        "/index.php?title=A&action=edit /Special:Random",
    ),
    "discourse": (
        "/topics?order=name /latest-news?order=1 /my/story /session/keynote /t/shirts?u=xl",
        "/top?order=views /my/preferences /t/a/5?u=ann /auth/github",
    ),
}


def touches(installation, target):
    url = SITE + target
    return bool(installation.clutter(url)) or installation.plain(url) != url


def installed(name):
    values = {"articles": "/", "core": "/"}
    return Installation(files.shipped()[name], "h", values, sees_pages=True)


@pytest.mark.parametrize("name", files.shipped())
def test_a_profile_leaves_its_neighbours_alone(name):
    others, own = (targets.split() for targets in AT_THE_ROOT[name])
    assert [target for target in others + own if touches(installed(name), target)] == own


def test_a_rewritten_address_is_the_softwares_once_its_page_has_shown_that():
    wiki = installed("dokuwiki")
    front = (
        '<meta name="generator" content="DokuWiki"/><link rel="contents" href="/start?do=index">'
    )
    wiki.read(f"{SITE}/", lambda: front, needs_sign=True)
    wiki.read(f"{SITE}/gallery", page, needs_sign=True)
    assert touches(wiki, "/start?do=edit")
    assert not touches(wiki, "/gallery?idx=2")


def test_what_robots_txt_closes_is_a_gap_unless_it_only_repeats_the_site(serve, out):
    closed = ("/rss.xml", "/taxonomy/term/1/feed", "/filter/tips", "/members/feed")
    robots = "User-agent: *\n" + "".join(f"Disallow: {path}\n" for path in closed)
    front = '<meta name="Generator" content="Drupal 10">' + page(*closed, "/de/rss.xml")
    site = serve({"/": front, "/robots.txt": robots, "/de/rss.xml": "<rss/>"})
    crawl(site.url(), out)
    assert [gap["url"] for gap in gaps(out)["robots"]["examples"]] == [site.url("/members/feed")]
    assert set(site.targets()) == {"/", "/de/rss.xml"}
    assert why(out, site.url("/rss.xml"))["remedy"] == "robots=false"


def test_a_link_to_a_post_opens_the_page_of_its_topic_that_has_it(serve, out):
    def board(body):
        return f'<link href="./styles/a/theme/s.css"><body id="phpbb">{body}'

    def topic(asked):
        query = {name: int(x[0]) for name, x in parse_qs(urlsplit(asked.target).query).items()}
        first = query["p"] // 3 * 3 if "p" in query else query.get("start", 0)
        own = "viewtopic.php?t=1" + f"&amp;start={first}" * bool(first)
        # Post 7 is on a page that names the wrong one as its own.
        canonical = f'<link rel="canonical" href="{own if first < 6 else "viewtopic.php?t=1"}">'
        posts = (
            f'<div id="p{n}"><a href="viewtopic.php?f=2&amp;p={n}#p{n}">Re</a> Post{n}</div>'
            for n in range(first, first + 3)
        )
        return canonical + board("".join(posts))

    last_posts = ("viewtopic.php?p=4&amp;sid=1f#p4", "viewtopic.php?p=7#p7")
    site = serve(
        {"/": board(page("viewtopic.php?t=1", *last_posts)), "/styles/a/theme/s.css": ""},
        fallback=lambda asked: topic(asked) if "viewtopic" in asked.target else None,
    )
    for _ in range(2):
        crawl(site.url(), out)
        saved = {file.name: file.read_text() for file in (out / site.directory).glob("view*")}
        assert sorted(re.findall(r"Post(\d)", "".join(saved.values()))) == list("012345678")
        second = rows(out)[site.url("/viewtopic.php?t=1&start=3")]["path"].partition("/")[2]
        front = (out / site.directory / "index.html").read_text()
        assert unquote(re.search(r'href="([^"]*)#p4"', front)[1]) == second
    assert not [target for target in site.targets() if "f=2" in target]
