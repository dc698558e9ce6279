"""The manual's recipe for retiring a CMS, run on a real MediaWiki."""

import re
import shlex
from urllib.parse import quote, unquote

from tests.commands import ROOT, gaps, rows, sitecopy, status
from tests.origin import PNG
from tests.publish.hosts import PHONE, get, plain, with_rules
from tests.real_sites.wiki import PASSWORD, USER, Wiki
from tests.render.reader import shows

# Each begins with a word that no other page has.
ARTICLES = {
    "Main_Page": "Ahoy. See [[Tide]], [[Node.js]], [[Zurich]] and [[Unwritten]].",
    "Tide": "Ebbing [[/Tables]] [[File:Chart.png]] [[Category:Ports]]",
    "Tide/Tables": "Almanac",
    "Talk:Tide": "Quibble",
    "Category:Ports": "Moorings",
    "Node.js": "Eventloop",
    "Zürich": "Lakeside [[Category:Ports]]",
    "Orphan": "Castaway, to which no page links",
}
REDIRECTS = {"Zurich": "#REDIRECT [[Zürich]]"}
SPELLINGS = {
    "/w/index.php?title=Tide": "Tide",
    "/wiki/": "Main_Page",
    "/wiki/tide": "Tide",
    "/wiki/Main%20Page": "Main_Page",
    "/w/index.php?utm_source=mail&title=Category%3APorts": "Category:Ports",
    "/wiki/z%C3%BCrich": "Zürich",
}
ORIGINAL_IMAGE = "/images/e/e8/Chart.png"


def first_word(title):
    return re.match(r"\w+", ARTICLES[title])[0]


def recipe(base):
    """The arguments of each command, for the site at `base`."""
    text = (ROOT / "docs/guide/publishing.md").read_text()
    block = re.search(r"## Retire a CMS\n.*?```sh\n(.*?)```", text, re.DOTALL)[1]
    lines = block.replace("https://wiki.example.org", base).splitlines()
    return [shlex.split(line)[1:] for line in lines]


def check_the_login(wiki, out):
    command = ["copy", f"{wiki.base}/wiki/Tide", "--out", out, "--profile", "none"]
    command += ["--no-recursive", "--no-page-requisites"]
    command += ["--login-url", f"{wiki.base}/wiki/Special:UserLogin", "--user", USER]
    assert "Incorrect username" in sitecopy(*command, "--password", "guess", code=6).stderr
    sitecopy(*command, "--password", PASSWORD)
    assert f'"wgUserName":"{USER}"' in next(out.glob("*/wiki/Tide*")).read_text()


def check_the_copy(wiki, copy):
    saved = {unquote(url).removeprefix(wiki.base): row for url, row in rows(copy).items()}
    for title in ARTICLES:
        assert first_word(title) in (copy / saved[f"/wiki/{title}"]["path"]).read_text()
    assert (copy / saved[ORIGINAL_IMAGE]["path"]).read_bytes() == PNG
    assert 0 < sum("Special:" in url for url, row in saved.items() if row["path"]) <= 3
    assert not [url for url, row in saved.items() if row["path"] and "action=edit" in url]
    assert [profile["name"] for profile in status(copy)["profiles"]] == ["mediawiki"]
    assert gaps(copy).keys() == {"broken-link"}


def check_the_old_addresses(host):
    for title in ARTICLES:
        answer = get(host, f"/wiki/{quote(title, safe='/:')}")
        assert (answer.status, answer.type) == (200, "text/html"), title
        assert first_word(title).encode() in answer.body
    image = get(host, ORIGINAL_IMAGE)
    assert (image.type, image.body) == ("image/png", PNG)


def check_the_readers_paths(tab, host, *, has_rules):
    for address, title in SPELLINGS.items():
        tab.goto(host + address, wait_until="commit")
        shows(tab, first_word(title))
        assert not has_rules or first_word(title).encode() in get(host, address).body, address
    for address in ("/w/index.php?title=Special:Search&search=", "/wiki/Special:Search?search="):
        tab.goto(f"{host}{address}ebbing", wait_until="commit")
        tab.locator("a[href='/wiki/Tide']").wait_for()
    tab.goto(f"{host}/w/index.php?action=history&title=Tide", wait_until="commit")
    tab.click("#nearest a[href='/wiki/Tide']")
    tab.wait_for_load_state()
    shows(tab, first_word("Tide"))
    links = tab.evaluate("[...document.links].map((a) => a.getAttribute('href'))")
    own = {link.partition("#")[0] for link in links if link.startswith("/")}
    assert {link: get(host, link).status for link in own} == dict.fromkeys(own, 200)
    tab.locator("#ca-history a").dispatch_event("click")  # a phone has it in a menu
    assert "history" in tab.locator("#why:not(:empty)").inner_text()
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    tab.get_by_role("link", name="Tide - Harbour Wiki").click()
    shows(tab, first_word("Tide"))


def check_the_search_box(tab, start):
    tab.goto(start)
    tab.wait_for_function("window.mw?.loader.getState('mediawiki.page.ready') == 'ready'")
    tab.fill("[name=search]", "ebbing")
    tab.keyboard.press("Enter")
    tab.get_by_role("link", name="Tide - Harbour Wiki").click()
    tab.wait_for_url("**/wiki/Tide**")
    shows(tab, first_word("Tide"))
    tab.wait_for_function("document.querySelector('img[alt^=Chart]').naturalWidth")


def test_the_recipe_retires_a_wiki(tmp_path, chromium):
    """One test, so that parallel workers do not each install a wiki."""
    wiki = Wiki(tmp_path / "server")
    wiki.upload("Chart.png")
    wiki.write(ARTICLES | REDIRECTS)
    copy, verify, publish = recipe(wiki.base)
    with wiki.running():
        sitecopy(*copy, cwd=tmp_path, code=8, timeout=600)  # a new wiki's footer has broken links
        check_the_login(wiki, tmp_path / "private")
    assert "no faults" in sitecopy(*verify, cwd=tmp_path).stdout
    assert "Can I switch the server off? Yes" in sitecopy(*publish, cwd=tmp_path).stdout
    check_the_copy(wiki, tmp_path / "wiki")

    with plain(tmp_path / "site") as host, chromium.new_page() as tab:
        check_the_old_addresses(host)
        tab.goto(f"{host}/wiki/Zurich")
        shows(tab, "Lakeside")
        check_the_search_box(tab, f"{host}/")
        check_the_search_box(tab, (tmp_path / "wiki/index.html").as_uri())
    with chromium.new_page(viewport=PHONE) as tab:
        with plain(tmp_path / "site") as host:
            check_the_readers_paths(tab, host, has_rules=False)
        for server in ("nginx", "apache2"):
            with with_rules(server, tmp_path / "site") as host:
                check_the_readers_paths(tab, host, has_rules=True)
