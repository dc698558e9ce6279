import gzip
import json
import re
from types import SimpleNamespace

import pytest

from tests.commands import crawl, sitecopy, tree
from tests.origin import PNG, Answer, Origin, page, redirect
from tests.publish.hosts import get, plain, with_rules

BASE = "https://new.test/old/"
TOKEN = "f3a91c07be5d4a6281c0"
PLAIN = [
    *("/about/", "/wiki/Tide", "/wiki/Tide/Tables", "/wiki/TIDE", "/wiki/Category:Ports"),
    *("/wiki/Node.js", "/wiki/.NET", "/wiki/%E6%B8%AF", "/contact.php", "/a.html", "/a.html/b"),
    *("/both/", "/wiki/50%25_$1;x", "/wiki/CNAME"),
]
WITH_RULES = [
    *("/?cat=3", "/index.php?title=Talk:A+b&x=%C3%A9", "/both", "/wiki/AC%2FDC", "/.htaccess"),
    *("/x%22%3B%7D%20$host%25%7BHTTP_HOST%7D%5C?a=$1%251%22{;}", "/line%0Abreak", "/bad%FF"),
    *("/_sitecopy/site.js", "/_redirects", "/?t=C%2B%2B", "/?t=C++", "/?t=Why%3F"),
]
TOO_LONG = "/long?" + "%C3%A9" * 200
FILES = {
    "/style.css?ver=1": Answer("body { background: url(/dot.png) } /* one */", "text/css"),
    "/style.css?ver=2": Answer("p { color: rgb(1, 2, 3) }", "text/css"),
    "/load.php?modules=a%7Cb": Answer("document.title = 'loaded'", "text/javascript"),
    "/list.json?page=2": Answer(json.dumps({"page": 2, "csrfToken": TOKEN}), "application/json"),
    "/dot.png": Answer(PNG, "image/png"),
    "/shell.php.png": Answer(PNG, "image/png"),
    "/source.php": Answer("<?php echo 1;", "application/x-httpd-php"),
    "/d/.htaccess": Answer("Deny from all", "application/octet-stream"),
}
FRONT = """<!DOCTYPE html><html><head><title>Front</title>
<link rel="canonical" href="/"><meta property="og:url" content="{old}/">
<meta property="og:image" content="{cdn}/logo.png"><meta name="csrf-token" content="{token}">
<link rel="stylesheet" href="/style.css?ver=1"><link rel="stylesheet" href="/style.css?ver=2">
<script type="application/ld+json">{{"url": "{escaped}\\/about\\/"}}</script>
<script nonce="{token}">var settings = {{"ajax_nonce": "{token}"}};</script>
</head><body><p>Front</p><code>csrf_token = "an3xample0"</code><img src="{cdn}/logo.png">
<form role="search" action="{old}/"><input name="s"></form>
<form action="/"><select name="cat"><option value="3">News</select><button>Go</button></form>
<form method="post" action="/comment"><input type="hidden" name="_token" value="{token}">
<textarea name="text"></textarea><button>Send</button></form>
<script>
var script = document.createElement("script");
script.src = ["", "load.php?modules=a"].join("/") + "|b";
document.head.append(script);
fetch(["", "list.json?page="].join("/") + 2).then((r) => r.json()).then((d) => window.data = d);
</script>{links}"""


def word(target):
    return f"word{(PLAIN + WITH_RULES).index(target)}x"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("publish")
    cdn, origin = Origin({"/logo.png": PNG}), Origin()
    old = origin.base
    routes = {target: Answer(page(text=word(target)), "text/html") for target in PLAIN + WITH_RULES}
    routes |= FILES | {
        TOO_LONG: Answer(page(text="long"), "text/html"),
        f"/act?_wpnonce={TOKEN}&id=1": Answer(page(text="acted"), "text/html"),
        "/?p=1": redirect("/about/", 301),
        "/former": redirect("/wiki/Tide#top", 301),
        "/about": redirect("/about/", 301),
        "/away": redirect(cdn.url("/shop?a=$b")),
        "/feed/": Answer(
            f"<rss><channel><item><link>{old}/about/</link><guid>{old}/?p=1</guid></item>"
            "</channel></rss>",
            "application/rss+xml",
        ),
        "/data.xml": Answer(f'<data xmlns="{old}/ns"/>', "application/xml"),
    }
    links = page(*routes).partition("</p>")[2]
    escaped = old.replace("/", "\\/")
    front = FRONT.format(old=old, escaped=escaped, cdn=cdn.base, token=TOKEN, links=links)
    sitemap = f"<urlset><url><loc>{old}/about/</loc></url></urlset>".encode()
    origin.routes = routes | {
        "/": Answer(front, "text/html"),
        "/robots.txt": f"Sitemap: {old}/sitemap.xml.gz\n",
        "/sitemap.xml.gz": Answer(gzip.compress(sitemap), "application/gzip"),
    }
    crawl(old, folder / "copy", code=None, traps=False)
    origin.close()
    cdn.close()
    out = folder / "www" / "old"
    done = sitecopy("publish", folder / "copy", "--out", out, "--base-url", BASE, "--json")
    assert not done.stderr
    return SimpleNamespace(
        old=old, cdn=cdn, root=out.parent, files=tree(out), result=json.loads(done.stdout)
    )


@pytest.fixture(scope="module")
def host(site):
    with plain(site.root) as origin:
        yield origin


def test_a_plain_server_answers_the_old_addresses(host):
    for target in PLAIN:
        found = get(host, f"/old{target}")
        assert (found.status, found.type) == (200, "text/html"), target
        assert word(target).encode() in found.body, target
    assert get(host, "/old/style.css?ver=1").type == "text/css"


def test_every_link_reaches_its_file_on_a_plain_server(site, host):
    links = re.findall(r'<a href="(/[^"#]*)', site.files["index.html"].decode())
    found = [get(host, link.replace("&amp;", "&")) for link in links]
    assert {each.status for each in found} == {200}
    for target in WITH_RULES:
        assert any(word(target).encode() in f.body and f.type == "text/html" for f in found), target
    types = {each.body: each.type for each in found}
    assert types[b"p { color: rgb(1, 2, 3) }"] == "text/css"
    assert types[b"document.title = 'loaded'"].endswith("javascript")


@pytest.mark.parametrize("server", ["nginx", "apache2"])
def test_the_rules_answer_all_the_rest(site, server):
    pages = {target: word(target) for target in PLAIN + WITH_RULES} | {
        "/?p=1": word("/about/"),
        "/?p=1&utm_source=mail": word("/about/"),
        "/?p=12": "Front",
        "/former": word("/wiki/Tide"),
        "/former?from=mail": word("/wiki/Tide"),
        "/index.php?title=Talk%3aA%20b&x=%c3%a9": word(WITH_RULES[1]),
    }
    with with_rules(server, site.root, "/old/") as origin:
        for target, text in pages.items():
            if target != "/_sitecopy/site.js":
                found = get(origin, f"/old{target}")
                assert (found.status, found.type) == (200, "text/html"), target
                assert text.encode() in found.body, target
        assert get(origin, "/old/_sitecopy/site.js").type.endswith("javascript")
        feed = get(origin, "/old/feed/")
        assert feed.type.endswith("xml")
        assert f"<link>{BASE}about/</link>".encode() in feed.body
        assert get(origin, "/old/shell.php.png").body == PNG
        assert get(origin, "/old/away").location == site.cdn.url("/shop?a=%24b")
        for target in ("/old/nothing/here", "/old/wiki/"):
            missing = get(origin, target)
            assert (missing.status, b"archived copy" in missing.body) == (404, True), target


def test_a_url_stays_text_in_redirects(site):
    lines = site.files["_redirects"].decode().splitlines()[1:]
    assert "/old/ p=1 /old/about/ 200!" in lines
    assert "/old/feed/ /old/feed/index.xml 301!" in lines
    for line in lines:
        assert re.fullmatch(r"/old/[^\s*#]*( [\w%.~-]+=[^\s:]\S*)* [^\s*$]+ (301!?|200!)", line)


def test_nothing_of_the_site_becomes_active_on_the_host(site):
    names = [name.rpartition("/")[2] for name in site.files]
    assert not [name for name in names if ".php" in name]
    assert [names.count(name) for name in (".htaccess", "_redirects", "CNAME")] == [1, 1, 0]
    assert b"Deny" not in site.files[".htaccess"]


def test_what_other_sites_read_names_the_new_base(site):
    front = site.files["index.html"].decode()
    assert f'rel="canonical" href="{BASE}"' in front
    assert f'"og:url" content="{BASE}"' in front
    assert f'content="{BASE}_sitecopy/hosts/{site.cdn.directory}/logo.png"' in front
    assert r'"url": "https:\/\/new.test\/old\/about\/"' in front
    assert site.old not in front + site.files["feed/index.xml"].decode()
    assert f"<loc>{BASE}wiki/Tide</loc>".encode() in site.files["sitemap.xml"]
    assert f"{BASE}about/".encode() in gzip.decompress(site.files["sitemap.xml.gz"])
    assert site.files["data.xml"] == f'<data xmlns="{site.old}/ns"/>'.encode()


def test_no_token_or_local_path_is_published(site):
    for name, content in site.files.items():
        assert TOKEN.encode() not in content + name.encode(), name
        assert str(site.root.parent).encode() not in content, name
    assert b'csrf_token = "an3xample0"' in site.files["index.html"]


def test_the_answer_names_what_is_left(site):
    found = {
        each["kind"]: {one["url"].removeprefix(site.old) for one in each["urls"]}
        for each in site.result["findings"]
    }
    assert found["dead-forms"] == {"/comment"}
    assert found["moved-scripts"] == {"/"}
    assert found["unserved"] == {TOO_LONG, "/_sitecopy/site.js"}
    assert found["needs-rules"] >= {"/?p=1", "/former", "/feed/", "/both"}
    assert not found["needs-rules"] & {*PLAIN, "/about"}
    assert site.result["can_switch_off"] is False


def test_scripts_forms_and_queries_work_on_a_plain_server(host, chromium):
    with chromium.new_context() as context:
        tab = context.new_page()
        tab.goto(f"{host}/old/")
        tab.wait_for_function("document.title === 'loaded' && window.data?.page === 2")
        assert tab.evaluate("document.images[0].naturalWidth") == 1
        for press, expected in (("Go", word("/?cat=3")), ("Send", "This is an archived copy")):
            tab.goto(f"{host}/old/")
            tab.get_by_role("button", name=press).click()
            tab.get_by_text(expected).wait_for()
        tab.goto(f"{host}/old/")
        tab.fill("[name=s]", word("/wiki/Node.js"))
        tab.keyboard.press("Enter")
        tab.locator("a[href='/old/wiki/Node.js']").wait_for()
        for target, shown in (
            ("/?p=1", "/about/"),
            ("/former", "/wiki/Tide"),
            (WITH_RULES[1], WITH_RULES[1]),
        ):
            tab.goto(f"{host}/old{target}", wait_until="commit")
            tab.get_by_text(word(shown)).wait_for()
            assert tab.url.partition("#")[0] == f"{host}/old{shown}"
