"""A copy's search and forms, as a reader meets them."""

import json
import shutil
import zipfile
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest

from sitecopy.folder.folder import Folder
from sitecopy.folder.offline import search
from sitecopy.search.files import write_files
from sitecopy.search.index import Page, search_files
from sitecopy.search.pages import searchable_pages
from sitecopy.search.query import Index
from sitecopy.search.survey import survey_forms
from sitecopy.site.snapshot import Site
from sitecopy.store import renderings, runs
from sitecopy.store.catalog import Store
from sitecopy.store.renderings import Choice, Rendering, Seen
from tests.commands import crawl, sitecopy, tree
from tests.origin import Answer, Origin, page
from tests.render.reader import shows

BOX = "<form action=/find role=search><input id=field name=q></form>"
NOTICE = "This is an archived copy"
SHOW_QUERY = (
    "<script>document.write('Own ' + new URLSearchParams(location.search).get('q'))</script>"
)


def handled(code, form=BOX):
    return f"{form}<script>document.forms[0].onsubmit = (event) => {{ {code} }}</script>"


# Each form is filled in with "Zürich" and sent; then the reader sees the text.
FORMS = {
    "no-scripts": (BOX, "Café Zürich"),
    "posted-search": ("<form method=post action=/find><input id=field name=search>", "Café"),
    "stopped": (handled("event.stopPropagation()"), "Café"),
    "replaced": (f"<div id=d></div><script>d.innerHTML = '{BOX}'</script>", "Café"),
    "navigates": (handled("location.href = '/?x=' + field.value; return false"), "Café"),
    "fetches": (handled("fetch('/api?x=' + field.value); return false"), "Café"),
    "own-handler": (handled("document.body.append('Own ' + field.value); return false"), "Own Zü"),
    "own-page": ("<form action=/search.html><input id=field name=q></form>", "Own Zürich"),
    "own-directory": ("<form action=/lookup/><input id=field name=q></form>", "Own Zürich"),
    "tracked-page": ("<form action=/tracked/><input id=field name=q></form>", "Café"),
    "saved": (
        "<form action=/port><input id=field name=city><input type=hidden name=action value='a b'>"
        "<input type=hidden name=empty><button name=go value=1></button></form>",
        "Saved result",
    ),
    "unsaved": ("<form action=/port><input id=field name=town></form>", NOTICE),
    "posted": ("<form method=post action=/><input id=field name=comment></form>", NOTICE),
    "password": ("<form><input id=field type=password name=p></form>", NOTICE),
    "posted-by-script": (
        handled(
            "fetch(event.target.action, {method: 'POST', body: 'a'}); return false",
            "<form method=post action=/contact><input id=field name=message></form>",
        ),
        NOTICE,
    ),
}
ROUTES = {
    **{
        f"/{name}": f"<!DOCTYPE html><title>Form</title>{form}" for name, (form, _) in FORMS.items()
    },
    "/cafe": "<title>Café Zürich</title><nav>Menu</nav><main>By the lake &lt;img src=x&gt;</main>",
    "/lake": "<title>Lakes</title><p>A lake in Zürich \x1b[31m, far from 東京港.",
    "/search.html": SHOW_QUERY,
    "/lookup/": SHOW_QUERY,
    "/tracked/": "<script>new URLSearchParams(location.search).get('utm_source')</script>",
    "/port?action=a%20b&city=Z%C3%BCrich": "Saved result",
    "/menu": "<form action=/><select name=cat onchange=this.form.submit()><option value=0>All"
    "<option value=3>News (2)<option value=4>Sport</select></form>",
    "/news/": "<title>News - Blog</title><body class='archive category-3'>First of the news",
    "/news/2": "<title>News - Blog</title><body class='archive category-3'>More",
    "/other": "<title>Weather</title><body class=category-4>",
    "/sport": "<title>Sport</title><body class=postid-4>",
}


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    routes = {target: Answer(body, "text/html; charset=utf-8") for target, body in ROUTES.items()}
    origin = Origin(routes | {"/": page(*routes)}, etags=True)
    out = tmp_path_factory.mktemp("search") / "copy"
    done = crawl(origin.url(), out)
    yield SimpleNamespace(origin=origin, out=out, output=done.output)
    origin.close()


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request):
    with request.getfixturevalue(request.param).new_context() as context:
        yield context.new_page()


def visit(tab, copy, name):
    tab.goto((copy.out / copy.origin.directory / f"{name}.html").as_uri())


def found(out, *words, **keywords):
    return json.loads(sitecopy("search", out, "--json", *words, **keywords).stdout)


@pytest.mark.parametrize("name", FORMS)
def test_where_a_form_leads(tab, copy, name):
    asked = len(copy.origin.log)
    visit(tab, copy, name)
    tab.fill("#field", "Zürich")
    tab.press("#field", "Enter")
    shows(tab, FORMS[name][1])
    assert len(copy.origin.log) == asked
    assert name not in ("posted", "password") or "rich" not in tab.url


@pytest.mark.parametrize(("value", "text"), [("3", "First of the news"), ("4", NOTICE)])
def test_a_menu_leads_to_the_page_that_has_both_its_label_and_its_value(tab, copy, value, text):
    visit(tab, copy, "menu")
    tab.select_option("select", value)
    shows(tab, text)


def test_the_page_and_the_command_agree(tab, copy):
    assert f"Search: {copy.out / search.PAGE_PATH}" in copy.output
    rows = found(copy.out, "zurich", "lake")
    assert [row["title"] for row in rows] == ["Café Zürich", "Lakes"]
    tab.goto(f"{(copy.out / search.PAGE_PATH).as_uri()}?q=zurich+lake")
    shows(tab, "2 pages")
    links = tab.eval_on_selector_all("li a", "links => links.map(link => link.href)")
    assert links == [(copy.out / row["path"]).as_uri() for row in rows]
    assert tab.inner_text("li p") == rows[0]["snippet"] == "By the lake <img src=x>"
    assert tab.inner_text("li a mark") == "Zürich"


def test_the_page_over_http_ranks_as_python_does(tab, serve, tmp_path):
    words = ["Straße", "東京港", "ｻｰﾊﾞｰ", "서울에서", "हिन्दी", "ΟΔΌΣ", "İzmir", "﨑𠮷", "lanterns"]
    texts = [
        " ".join(words[n % 9 :] * (n % 7) + [f"w{n}x{i}" for i in range(n * 9)]) for n in range(50)
    ]
    write_files(
        tmp_path, search_files((Page(f"/{n}", "", t) for n, t in enumerate(texts)), home="/")
    )
    origin = serve({f"/{path}": content for path, content in tree(tmp_path).items()})
    for query in [" ".join(words[:6]), "izmir 﨑𠮷 lantern", "w49x1", "港"]:
        expected = [f"/{number}" for number in Index(tmp_path).find(query)]
        origin.routes[target := f"/search/index.html?{urlencode({'q': query})}"] = Answer(
            origin.routes["/search/index.html"], "text/html"
        )
        tab.goto(origin.url(target))
        shows(tab, "“")
        if len(expected) > 20:
            tab.click("#more")
            tab.wait_for_function("() => document.activeElement.matches('li:nth-child(21) a')")
        links = tab.eval_on_selector_all("li a", "links => links.map(link => link.pathname)")
        assert links == expected[:40] != []


def test_the_command(copy):
    shown = sitecopy("search", copy.out, "東京").stdout
    assert "Lakes" in shown and "\x1b" not in shown
    assert found(copy.out, "menu", code=1) == []
    assert "no letter or digit" in sitecopy("search", copy.out, "?!", code=2).stderr


def test_whatever_writes_the_folder_writes_the_search(copy, tmp_path):
    out, files = shutil.copytree(copy.out, tmp_path / "copy"), tree(copy.out)
    sitecopy("export", out, tmp_path / "copy.zip")
    with zipfile.ZipFile(tmp_path / "copy.zip") as archive:
        names = set(archive.namelist()) - {"manifest-sha256.txt"}
        assert {name: archive.read(name) for name in names} == files
    shard = out / "_sitecopy/search/terms/0.js"
    shard.write_bytes(shard.read_bytes()[:-9])
    assert "terms/0.js" in sitecopy("verify", out, code=1).stdout
    assert "sitecopy rebuild" in sitecopy("search", out, "lake", code=3).stderr
    sitecopy("rebuild", out)
    assert tree(out) == files


def test_updates(copy, tmp_path, monkeypatch):
    out = shutil.copytree(copy.out, tmp_path / "copy")
    crawl(copy.origin.url(), out, search="never")
    assert not (out / "_sitecopy/search").exists()
    assert found(out, "lake") == found(copy.out, "lake")
    monkeypatch.setitem(copy.origin.routes, "/sport", Answer("Regatta", "text/html"))
    crawl(copy.origin.url(), out, search="auto")
    assert Index(out / "_sitecopy").find("regatta")
    times = {path: path.stat().st_mtime_ns for path in out.glob("_sitecopy/**/*.*")}
    monkeypatch.delattr(search, "search_files")  # with nothing changed, no page is read again
    with Store.open(out, write=True) as store:
        last = runs.get(store)
        Folder(Site(store, runs.begin(store, last.options, {}))).finish()
    assert times == {path: path.stat().st_mtime_ns for path in out.glob("_sitecopy/**/*.*")}


def test_a_site_whose_scripts_do_the_search(serve, out):
    box = "<form action=/search.html><input name=q></form><form><input type=search></form>"
    home = page("search.html", text="Prose. " * 50) + f"<nav>Menu</nav>{box}<script>1</script>"
    origin = serve({"/": home, "/search.html": SHOW_QUERY})
    crawl(origin.url(), out)
    assert not (out / "_sitecopy/search").exists()
    with Store.open(out, write=True) as store:
        site = Site(store, runs.get(store))
        seen = Rendering(Choice.LIVE, seen=Seen("Menu Prose. Added", 0))
        renderings.put(store, site.final(origin.url()), 1, seen)
        frozen = Rendering(Choice.FROZEN, seen=Seen("Built by scripts", 0))
        renderings.put(store, site.final(origin.url("/search.html")), 1, frozen)
        texts = [each.text for each in searchable_pages(site, str)]
        assert "Added" in texts[0] and "Menu" not in texts[0]
        assert texts[1] == "Built by scripts"
        assert survey_forms(site).needs_search  # since the search page's script is off
