"""Popups, lists, frames and rows that unfold: one copy of a site that has them all."""

import pytest

from tests.commands import crawl, gaps, sitecopy
from tests.origin import Answer, Origin, page
from tests.render.reader import reading, shows

TEXT = "<!doctype html><p>" + "Words that make this an ordinary page. " * 8
SCRIPT = """
const get = (...path) => fetch(path.join('')).then(r => r.text());
var show = (...path) => get(...path).then(text => document.body.append(text));
const issue = n => { open('', 'issue').location = ['issues/', n, '.html'].join('') };
const unfold = async handle => {
  const row = handle.parentNode, isOpen = handle.classList.toggle('expanded');
  handle.title = isOpen ? 'Plier' : 'Déplier';
  if (row.lastChild.localName == 'ul') row.lastChild.hidden = !isOpen;
  else row.insertAdjacentHTML('beforeend', await get('/tree?node=', row.id));
}"""
ROW = "<li id={0}><span class=expander title=Déplier onclick=unfold(this)>+</span>row-{0}</li>"
NODES = ["a", "b", "c", "aa", "ab", "ba", "bb", "ca", "cb"]
POPUPS = [f"/issues/{n}.html" for n in range(12)]


def menu(attributes, *values):
    options = "".join(f"<option value={value}>{value}" for value in values)
    return f"<select {attributes}>{options}</select>"


PAGES = {
    "popups": "".join(f'<a href="javascript:issue({n})">No. {n}</a>' for n in range(12)),
    "years": menu("onchange=\"show('/sums?area=', value)\"", "north", "south", "west")
    + "<script>show('/sums?area=', 'north')</script>",
    "jump": f"<form>{menu('name=to', '/first/', '/second/')}"
    "<input type=button value=Los onclick='location = form.to.value'></form>",
    "rate": menu("onchange=\"show('/sterne/7?n=', value)\"", 1, 2)
    + menu("onchange=\"location.search = 'lang=' + value\"", "en", "de")
    + f"<form>{menu('name=month onchange=form.submit()', 'may', 'june')}</form>"
    + f"<form>{menu('name=sort onchange=form.submit()', 'old', 'new')}</form>",
    "tree": f"<ul>{''.join(map(ROW.format, 'abc'))}</ul>",
    "folders": "<a href=first/>first</a><button onclick="
    "\"show(previousSibling.getAttribute('href'), '?list=rows')\">Expand</button>",
    "framed": "<iframe srcdoc='<button onclick=parent.show(`/older.`,`txt`)>Mehr</button>'>"
    "</iframe>",
}


def text(words):
    return Answer(words, "text/plain")


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    site = {f"/{name}": f"{TEXT}<script src=s.js></script>{each}" for name, each in PAGES.items()}
    site |= {path: page(text=path) for path in (*POPUPS, "/first/", "/second/", "/part1.html")}
    site |= {f"/sums?area={area}": text(f"sum-{area}") for area in ("north", "south", "west")}
    for node in NODES:
        rows = (ROW.format(each) for each in NODES if each[:-1] == node)
        site[f"/tree?node={node}"] = text(f"<ul>{''.join(rows)}<li>leaf-{node}</ul>")
    site |= {
        "/": page(*PAGES, "frameset"),
        "/s.js": Answer(SCRIPT, "text/javascript; charset=utf-8"),
        "/first/?list=rows": text("rows-of-first"),
        "/older.txt": text("older"),
        "/frameset": "<frameset cols=*,*><frame src=side><frame name=main></frameset>",
        "/side": f"{TEXT}<button onclick=\"parent.main.location = 'part' + value + '.html'\" "
        "value=1>Teil</button>",
    }
    origin = Origin(site)
    origin.out = tmp_path_factory.mktemp("controls") / "copy"
    origin.site = origin.out / origin.directory
    crawl(origin.url(), origin.out, render="auto", script_links=False)
    origin.close()
    return origin


def test_all_that_they_load_is_saved_and_nothing_else_is_sent(copy):
    assert set(copy.targets()) == set(copy.routes)


def test_a_choice_that_was_not_sent_is_a_gap(copy):
    assert list(gaps(copy.out)) == ["blocked-request"]
    listed = sitecopy("list", copy.out, "--gap", "blocked-request").stdout
    assert gaps(copy.out)["blocked-request"]["count"] == 3
    for target in ("/sterne/7", "/rate?lang=de", "/rate?month=june"):
        assert copy.url(target) in listed


def test_rows_and_lists_work_from_disk(copy, chromium):
    with reading(chromium, copy.site / "tree.html") as tab:
        for node in ("c", "cb"):
            tab.click(f"#{node} > .expander")
            shows(tab, f"leaf-{node}")
    with reading(chromium, copy.site / "folders.html") as tab:
        tab.click("button")
        shows(tab, "rows-of-first")
    with reading(chromium, copy.site / "years.html") as tab:
        tab.select_option("select", "west")
        shows(tab, "sum-west")
