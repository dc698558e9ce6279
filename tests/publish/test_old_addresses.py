"""No old address shows another page without saying so, on any host."""

import json
import re
from types import SimpleNamespace
from urllib.parse import unquote

import pytest

from sitecopy.publish.hosts import StaticHost, passed_limits
from tests.commands import crawl, sitecopy, tree
from tests.origin import Answer, Origin, page, redirect
from tests.publish.hosts import PHONE, get, on_netlify, plain, with_rules

SAVED = [
    *("/wiki/Start", "/wiki/Start?version=2", "/query", "/query?status=new&owner=ann"),
    *("/topic.php?t=5", "/topic.php?t=5&start=15", "/topic.php?t=5&q=two+words"),
    *("/index.php?title=Category:Tides", "/index.php?title=Caf%C3%A9", "/index.php?title=A%2FB"),
    *("/cols?c=a&c=b", "/cols?c=b&c=a", "/row?pk_id=1", "/wiki/Con"),
]
ONLY_ELSEWHERE = ["/wiki/C%23", "/wiki/Why%3F", "/wiki/START"]
"""Netlify cannot have files of these names."""
READS = "<script>document.title = new URLSearchParams(location.search).get('lat')</script>"


def word(target):
    return f"word{(SAVED + ONLY_ELSEWHERE).index(target)}x"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("addresses")
    routes = {
        target: Answer(f"<title>Title {n}</title><p>{word(target)}", "text/html")
        for n, target in enumerate(SAVED + ONLY_ELSEWHERE)
    }
    routes |= {
        "/map": Answer(f"{READS}<p>A map of the harbour", "text/html"),
        "/former": redirect("/wiki/Start", 301),
        "/Old:Name": redirect("/query", 301),
        "/wiki/Start?version=3": redirect("/wiki/Start"),
        "/wiki/Start?version=4": routes["/wiki/Start"],
        "/post?p=1": redirect("/wiki/Start", 301),
        "/report.pdf": Answer("%PDF latest", "application/pdf"),
        "/report.pdf?download=1": Answer("%PDF latest", "application/pdf"),
        "/report.pdf?version=2": Answer("%PDF second", "application/pdf"),
        "/talk.mp3?_=1": Answer("SOUND", "audio/mpeg"),
    }
    lacking = ("/wiki/Start?action=diff", "/broken", "/big.iso")
    search = '<title>Front</title><form action="/search"><input name="q"></form>'
    origin = Origin(routes | {"/": search + page(*routes, *lacking)})
    origin.routes["/robots.txt"] = "User-agent: *\nDisallow: /*action=\n"
    crawl(origin.base, folder / "copy", code=None, traps=False, render="off", reject="iso")
    origin.close()

    def publish(name, *flags):
        flags = ("--out", folder / name, "--base-url", "https://new.test/", "--json", *flags)
        return json.loads(sitecopy("publish", folder / "copy", *flags).stdout)["host_limits"]

    limits = {host: publish(host, "--host", host) for host in ("netlify", "cloudflare")}
    return SimpleNamespace(folder=folder, old=origin.base, limits=limits | {"": publish("any")})


@pytest.fixture(scope="module", params=["plain", "nginx", "apache2"])
def host(site, request):
    root = site.folder / "any"
    with plain(root) if request.param == "plain" else with_rules(request.param, root) as origin:
        yield SimpleNamespace(origin=origin, has_rules=request.param != "plain")


SAME = {
    "/wiki/Start?version=3": "/wiki/Start",
    "/wiki/Start?version=4": "/wiki/Start",
    "/query?owner=ann&status=new": "/query?status=new&owner=ann",
    "/query?fbclid=1&owner=ann&utm_source=x&status=new&mc_cid=2": "/query?status=new&owner=ann",
    "/query?utm_source=x": "/query",
    "/topic.php?start=15&t=5": "/topic.php?t=5&start=15",
    "/topic.php?q=two%20words&t=5": "/topic.php?t=5&q=two+words",
    "/cols?c=b&c=a": "/cols?c=b&c=a",
    "/cols?c=a&c=b": "/cols?c=a&c=b",
}
NEAREST = {
    "/wiki/Start?version=1": "/wiki/Start",
    "/former?version=1": "/wiki/Start",
    "/wiki/Start?unheard=of": "/wiki/Start",
    "/query?status=new": "/query",
    "/topic.php?start=30&t=5": "/topic.php?t=5",
}


def test_an_address_leads_to_its_page_or_to_the_notice(host, chromium):
    with chromium.new_page(viewport=PHONE) as tab:
        for asked, saved in SAME.items():
            tab.goto(host.origin + asked, wait_until="commit")
            tab.get_by_text(word(saved)).wait_for()
            assert not host.has_rules or word(saved).encode() in get(host.origin, asked).body
        for asked, saved in NEAREST.items():
            tab.goto(host.origin + asked, wait_until="commit")
            tab.locator("#nearest a").wait_for()
            assert tab.inner_text("#address").endswith("?" + asked.partition("?")[2])
            assert tab.inner_text("#nearest a") == f"Title {SAVED.index(saved)}"
        tab.click("#nearest a")
        tab.get_by_text(word(saved)).wait_for()
        tab.goto(f"{host.origin}/row?pk_id=2", wait_until="commit")  # no tracker's parameter
        tab.get_by_text("/row/?pk_id=2").or_(tab.get_by_text("/row?pk_id=2")).wait_for()
        tab.goto(f"{host.origin}/search?page=1&q={word('/query')}", wait_until="commit")
        tab.locator("a[href='/query']").wait_for()


@pytest.mark.parametrize("server", ["nginx", "apache2"])
def test_a_download_does_not_stand_in_for_a_version_that_was_not_saved(site, server, chromium):
    with with_rules(server, site.folder / "any") as origin, chromium.new_page() as tab:
        for query in ("", "?download=1", "?utm_source=x"):
            assert get(origin, f"/report.pdf{query}").body == b"%PDF latest"
        assert get(origin, "/report.pdf?version=2").body == b"%PDF second"
        assert get(origin, "/talk.mp3?_=2").body == b"SOUND"  # no query ever changed this one
        assert tab.goto(f"{origin}/report.pdf?version=1").status == 404
        assert tab.get_attribute("#nearest a", "href") == "/report.pdf"


def test_links_and_scripts_on_a_plain_server(site, chromium):
    with plain(site.folder / "any") as origin, chromium.new_page(viewport=PHONE) as tab:
        for link, why in (("diff", "not saved"), ("broken", "no longer"), ("iso", "left out")):
            tab.goto(origin)
            tab.click(f"a[href*='{link}']")
            tab.locator("#why", has_text=why).wait_for()
            assert tab.inner_text("#former") == "Back to Front"
            assert tab.locator(f"#old a[href^='{site.old}/wiki/']").count() == (link == "diff")
        hostile = "<img src=x>" + "long" * 50
        tab.goto(f"{origin}/_sitecopy/missing/?why=constructor&page={hostile}")
        assert (tab.inner_text("#address"), tab.text_content("#why")) == (f"/{hostile}", "")
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")

        tab.goto(f"{origin}/map?lat=54")  # its own script answers this
        tab.evaluate("new Promise((done) => setTimeout(done, 400))")
        assert (tab.title(), tab.locator("#sitecopy-notice").count()) == ("54", 0)
        tab.goto(f"{origin}/map?layer=old")
        assert "?layer=old was not archived" in tab.inner_text("#sitecopy-notice")
        tab.get_by_role("button", name="Close").click()
        assert tab.inner_text("html") == "A map of the harbour"


@pytest.mark.parametrize("name", ["any", "netlify"])
def test_netlifys_matcher_leads_each_address_to_its_page(site, name):
    root = site.folder / name
    by_script = {"/topic.php?t=5&q=two+words", "/cols?c=a&c=b", "/cols?c=b&c=a"}
    pages = {each: each for each in SAVED + ONLY_ELSEWHERE} | SAME
    pages |= {"/former": "/wiki/Start", "/post?p=1": "/wiki/Start", "/Old:Name": "/query"}
    pages = {asked: saved for asked, saved in pages.items() if saved not in by_script}
    found = on_netlify(root, [*pages, "/topic.php?t=5&start=30"])
    for asked, saved in pages.items():
        match = found[asked] or {"to": asked, "force": True}
        file = root / unquote(match["to"].partition("?")[0]).lstrip("/")
        assert word(saved) in (file / "index.html" if file.is_dir() else file).read_text(), asked
        assert match["force"]
    assert found["/former"]["status"] == 301
    # The address stays, so the page's script sees that it is not the page that was asked for.
    assert found["/topic.php?t=5&start=30"]["status"] == 200


def test_netlify_gets_names_that_it_takes_or_is_said_to_refuse(site):
    files = list(tree(site.folder / "netlify"))
    assert not [file for file in files if re.search("[#?]|/con/", file, re.IGNORECASE)]
    assert len({file.lower() for file in files}) == len(files)
    assert site.limits["netlify"] == site.limits["cloudflare"] == []
    refused, confused = (each["summary"] for each in site.limits[""])
    assert "# or ? in 2 files" in refused
    assert "confuse 2 files" in confused


@pytest.mark.parametrize("name", ["any", "cloudflare"])
def test_cloudflare_finds_rules_in_its_own_format(site, name):
    lines = [line.split() for line in (site.folder / name / "_redirects").read_text().splitlines()]
    rules = {line[0]: line[1] for line in lines if line[2:] == ["301"]}
    assert rules["/former"] == "/wiki/Start"
    assert not [source for source in rules if re.search(r"[:*]|\.php", source)]
    assert name == "any" or len(rules) == len(lines) - 1


def test_cloudflares_limits_are_named(tmp_path):
    with (tmp_path / "film.mp4").open("wb") as film:
        film.truncate(25 << 20)
    assert not passed_limits(None, tmp_path, {"film.mp4": ""}, 2000)
    with (tmp_path / "film.mp4").open("ab") as film:
        film.write(b"!")
    rules, size = passed_limits(StaticHost.CLOUDFLARE, tmp_path, {"film.mp4": ""}, 2001)
    assert "2,000 rules, and the site has 2,001" in rules.text
    assert "film.mp4" in size.text
    assert not passed_limits(StaticHost.NGINX, tmp_path, {"film.mp4": ""}, 2001)
