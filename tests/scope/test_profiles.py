"""A profile leaves out a site's clutter, finds what nothing links to, and says what it did."""

import tarfile
from html import escape
from urllib.parse import quote

import pytest

from tests.commands import ROOT, crawl, gaps, rows, sitecopy, status, tree, why
from tests.fixtures.released_site import ROUTES, START
from tests.origin import Answer, page, redirect
from tests.scope.software import MEDIAWIKI, WORDPRESS, any_page, blog, wiki

CONTENT = {"/", "/first/", "/second/"}
CLUTTER = {
    "/wp-login.php",
    "/xmlrpc.php?rsd",
    "/first/?replytocom=7",
    "/second/?replytocom=8",
    "/second/?share=twitter",
}


def fetched(site):
    """The targets that were answered since the last call."""
    found = {asked.target for asked in site.log if asked.status == 200}
    site.log.clear()
    return found


def test_a_blog_is_recognised_and_the_run_says_so(serve, out):
    site = serve(blog(), fallback=any_page)
    said = crawl(site.url(), out).stdout
    assert fetched(site) == CONTENT | {"/wp-sitemap.xml", "/unlinked/"}

    assert f"Profile: wordpress (WordPress), recognised on {site.host}" in said
    assert (
        "  3 URLs by profile\n"
        '    WordPress\'s rule "API": 1\n'
        '    WordPress\'s rule "login and administration": 1\n'
        '    WordPress\'s rule "share, like and buy": 1\n'
        "    To include:\n"
    ) in said
    left_out = {"API": 1, "login and administration": 1, "share, like and buy": 1}
    assert status(out)["profiles"] == [
        {"name": "wordpress", "title": "WordPress", "server": site.host, "left_out": left_out}
    ]

    for linked_or_not in ("/wp-login.php", "/wp-admin/"):
        login = why(out, site.url(linked_or_not))
        assert (login["rule"], login["remedy"]) == ("profile", "profile=none")
        assert login["detail"] == 'WordPress\'s rule "login and administration"'
    reply = why(out, site.url("/first/?replytocom=7"))
    assert reply["detail"] == f"another name for {site.url('/first/')}, in WordPress"
    assert b'href="index.html#respond"' in tree(out)[f"{site.directory}/first/index.html"]


def test_a_copy_keeps_its_profile_until_another_is_named(serve, out):
    site = serve(blog(), fallback=any_page)
    assert "Profile:" not in crawl(site.url(), out, profile="none").stdout
    assert fetched(site) == CONTENT | CLUTTER
    assert status(out)["profiles"] == []

    crawl(site.url(), out)
    assert fetched(site) == CONTENT | CLUTTER
    assert "Profile: wordpress" in crawl(site.url(), out, profile="auto").stdout
    assert not fetched(site) & CLUTTER


def test_a_copy_from_before_profiles_gets_none(serve, tmp_path):
    with tarfile.open(ROOT / "tests/fixtures/copy-0.1.0.tar.gz") as archive:
        archive.extractall(tmp_path, filter="tar")
    news = WORDPRESS + page("./", "wp-login.php", text="Third edition")
    changes = {START + "news": news, START + "wp-login.php": page(text="Kept, as it was before")}
    proxy = serve(ROUTES | changes, etags=True)
    assert "Profile:" not in crawl(START, tmp_path / "copy", proxy=proxy.base).stdout
    assert fetched(proxy) == set(changes)


def test_wget_has_no_profile(serve, tmp_path):
    site = serve(blog(), fallback=any_page)
    sitecopy("wget", "-r", site.url(), cwd=tmp_path)
    assert fetched(site) == CONTENT | CLUTTER


def test_a_named_profile_needs_no_sign(serve, out):
    site = serve({"/": page("/wp-login.php", "/a")}, fallback=any_page)
    assert (
        "Profile: wordpress (WordPress), for" in crawl(site.url(), out, profile="WordPress").stdout
    )
    assert fetched(site) == {"/", "/a"}


def test_it_holds_through_a_resume_an_update_and_a_prune(serve, out):
    site = serve(blog(), fallback=any_page, etags=True)
    assert "Stopped" in crawl(site.url(), out, max_pages=1, code=None).stdout
    assert "Profile: wordpress" in crawl(site.url(), out).stdout
    assert not fetched(site) & CLUTTER

    said = crawl(site.url(), out).stdout
    assert "0 new, 0 changed, 4 unchanged, 0 gone" in said
    assert "3 URLs by profile" in said
    assert not fetched(site)

    sitecopy("prune", out, "--keep", 1)
    assert why(out, site.url("/wp-admin/"))["rule"] == "profile"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"aliases": False, "sitemaps": False}, CONTENT | {t for t in CLUTTER if "reply" in t}),
        (
            {"accept_regex": "first|login"},
            {"/", "/first/", "/first/?replytocom=7", "/wp-login.php"},
        ),
    ],
)
def test_the_users_options_win(serve, out, options, expected):
    site = serve(blog() | {"/wp-sitemap.xml": None}, fallback=any_page)
    crawl(site.url(), out, **options)
    assert fetched(site) == expected
    assert bool(why(out, site.url("/wp-sitemap.xml"))["outcome"] == "unknown") == (
        "sitemaps" in options
    )


def test_a_start_url_is_never_clutter(serve, out):
    site = serve(blog(), fallback=any_page)
    sitecopy("copy", site.url(), site.url("/wp-login.php"), "--out", out, "--profile", "wordpress")
    assert "/wp-login.php" in fetched(site)


def test_a_page_behind_the_login_is_still_a_gap(serve, out):
    form = "<form method=post><input name=log><input type=password name=pwd></form>"
    login = "/wp-login.php?redirect_to=%2Fsecond%2F"
    site = serve(blog() | {"/second/": redirect(login), login: WORDPRESS + form}, fallback=any_page)
    assert "Not complete" in crawl(site.url(), out).stdout
    assert "login-needed" in gaps(out)


def test_a_site_that_only_talks_about_the_software_has_no_profile(serve, out):
    signs = WORDPRESS + MEDIAWIKI + '<body id="phpbb"><meta name="Generator" content="Drupal 9">'
    links = (
        "/wp-login.php",
        "/guide?replytocom=1",
        "/index.php?title=A&action=edit",
        "/search.php",
    )
    text = (
        f"Powered by WordPress or MediaWiki? <pre>{escape(signs, quote=False)}</pre>"
        f"<!-- {signs} --><textarea>{signs}</textarea><template>{signs}</template>"
        f"<script>const example = '{signs}'</script>"
        f"<button data-copy='{signs}'>Copy</button>"
        '<link rel="preconnect" href="//blog.invalid/wp-includes/">'
    )
    site = serve({"/": page(*links, text=text)}, fallback=any_page)
    assert "Profile:" not in crawl(site.url(), out, page_requisites=False).stdout
    assert fetched(site) == {"/", *links}


def test_a_blog_in_a_directory_does_not_speak_for_the_rest_of_the_server(serve, out):
    api = '<link rel="https://api.w.org/" href="/blog/index.php?rest_route=/" />'
    menu = '<select name=cat><option class="level-0" value="4">News</option></select>'
    shop = {"/shop?add-to-cart=1", "/shop?replytocom=1"}
    links = ("/blog/?p=1&replytocom=2", "/blog/?add-to-cart=1", *shop)
    site = serve({"/": page("/blog/"), "/blog/": api + menu + page(*links)}, fallback=any_page)
    crawl(site.url(), out)
    assert fetched(site) == {"/", "/blog/", "/blog/?p=1", "/blog/?cat=4", *shop}


@pytest.mark.parametrize(
    ("script", "articles", "special"),
    [
        ("/w/", "/wiki/", "Special"),
        ("/apps/mw/", "/apps/mw/index.php/", "Spezial"),
        ("/w/", "/w/index.php?title=", "Служебная"),
    ],
)
def test_a_wiki_arrives_whole_and_without_clutter(serve, out, script, articles, special):
    site = serve(wiki(script, articles, special), fallback=any_page)
    crawl(site.url(f"{articles}Main"), out)
    titles = ("Main", "Talk:Tide", "History_of_edit_actions", "File:A.png", "Orphan")
    beside = (f"{script}images/a.png", f"{script}index.php?title=Category:Ports&pagefrom=M")
    saved = {url for url, row in rows(out).items() if row["path"]}
    assert saved == set(map(site.url, (*(articles + title for title in titles), *beside)))
    assert not [target for target in fetched(site) if f"{quote(special)}:" in target]

    remedy = why(out, site.url(f"{script}index.php?title=Main&action=history"))["remedy"]
    assert remedy == "profile=none" + ("" if "?" in articles else " no_parent=false")


def test_no_parent_binds_a_profile_if_the_user_gives_it(serve, out):
    site = serve(wiki(), fallback=any_page)
    crawl(site.url("/wiki/Main"), out, no_parent=True)
    assert why(out, site.url("/w/index.php?title=Category:Ports&pagefrom=M"))["rule"] == "no_parent"


def test_a_wiki_whose_api_is_closed_is_listed_by_its_index(serve, out):
    index = "/wiki/Special:AllPages?hideredirects=0"
    menu = "<option value='0' selected>Main</option><option value='12'>Help</option>"
    onward = '<a href="/w/index.php?title=Special:AllPages&amp;from=Old+quay">Next</a>'
    routes = {target: body for target, body in wiki().items() if "api.php" not in target} | {
        index: f'<li><a href="/wiki/Anchor">Anchor</a></li>{onward}{menu}',
        f"{index}&from=Old+quay": '<li><a href="/wiki/Old_quay">Old quay</a></li>',
        f"{index}&namespace=12": onward.replace("quay", "quay&amp;namespace=12"),
        f"{index}&from=Old+quay&namespace=12": '<li><a href="/wiki/Help:Ropes">Ropes</a></li>',
    }
    closed = Answer("Forbidden", status=403)
    site = serve(
        routes, fallback=lambda asked: closed if "api" in asked.target else any_page(asked)
    )
    crawl(site.url("/wiki/Main"), out)
    assert {"/wiki/Anchor", "/wiki/Old_quay", "/wiki/Help:Ropes"} <= fetched(site)


# For each: the markup, what must be fetched, and what must not be.
OTHERS = {
    "dokuwiki": (
        '<meta name="generator" content="DokuWiki"/><link href="/dw/lib/exe/css.php?t=x">',
        ["/dw/doku.php?id=edit", "/dw/doku.php?do=export_code&id=a", "/other?do=edit"],
        ["/dw/doku.php?id=a&do=edit", "/dw/doku.php?rev=1650000000", "/dw/doku.php?id=a&do=index"],
    ),
    "drupal": (
        '<meta name="Generator" content="Drupal 9 (https://www.drupal.org)" />',
        ["/node/1", "/node?page=1", "/user/7", "/guide/revisions", "/?q=node/2"],
        ["/user/login?destination=/node/1", "/comment/reply/node/1/comment", "/?q=node/2/edit"],
    ),
    "phpbb": (
        '<link href="/bb/styles/prosilver/theme/stylesheet.css"><body id="phpbb" class="nojs">',
        ["/bb/viewtopic.php?t=1&st=0&sk=t&sd=a&start=15", "/bb/download/file.php?id=3", "/ucp.php"],
        ["/bb/posting.php?t=1", "/bb/viewtopic.php?t=1&start=15&view=print", "/bb/faq.php?sid=1f"],
    ),
    "discourse": (
        '<meta name="generator" content="Discourse 3.1.0">',
        ["/t/login/5", "/t/login/5?page=2", "/c/search/4", "/latest?page=1"],
        ["/login", "/search?q=a", "/t/login/5/print", "/t/login/5?u=ann", "/latest?order=views"],
    ),
}


@pytest.mark.parametrize("name", OTHERS)
def test_the_other_profiles_tell_content_from_clutter(serve, out, name):
    markup, content, clutter = OTHERS[name]
    site = serve({"/": markup + page(*map(escape, content + clutter))}, fallback=any_page)
    assert f"Profile: {name} " in crawl(site.url(), out).stdout
    asked = fetched(site)
    assert asked >= set(content)
    assert not asked & set(clutter)
