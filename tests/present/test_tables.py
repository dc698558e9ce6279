"""A table sorts in the page where the copy lacks its sorted views, and has all its rows."""

import pytest

from sitecopy.reading.tables import sort_links
from tests.archive.tools import watched
from tests.commands import crawl
from tests.present.test_destinations import opened
from tests.render.reader import shows

URL = "http://site.test/list"
ROWS = [
    ("#10", "pear", "1.5M", "13/01/2020", '<a title="on Mar 1, 2021, 4:00:00 PM">5 years ago</a>'),
    ("#9", "Éclair", "900K", "02/03/2019", '<a title="on Dec 9, 2026, 4:00:00 AM">3 weeks ago</a>'),
    ("#100", "apple", "-", "01/12/2019", '<a title="on Jun 5, 2026, 4:00:00 AM">7 months ago</a>'),
    ("#2", "Fig", "1,024", "05/01/2020", '<a title="on Jan 2, 2019, 4:00:00 AM">8 years ago</a>'),
]
COLUMNS = ("Id", "Name", "Size", "Day", "Age")


def table(columns=COLUMNS, rows=ROWS, link="?o={}"):
    head = "".join(f'<th><a href="{link.format(name)}">{name}</a>' for name in columns)
    body = "".join(f"<tr><td>{'<td>'.join(row)}<tr><td colspan=5>about {row[1]}" for row in rows)
    return f"<table><thead><tr>{head}<tbody>{body}</table>"


def labels(markup, url=URL):
    return tuple(link.label for link in sort_links(markup, url))


@pytest.mark.parametrize(
    "markup",
    [
        table(),
        table(link="/list?C={};O=A&page=1"),
        table().replace("th>", "td>").replace("<thead>", "").replace("<tbody>", ""),
        f"<table><tr><td>menu<td>{table()}</table>",
        table() + '<a href="?format=csv">CSV</a> <a href="?owner=7">Anne</a> <a href="/a">2</a>',
        table(rows=[(*row[:4], '<a href="?priority=2">2</a>') for row in ROWS]),
    ],
)
def test_the_headings_of_a_whole_table_are_found(markup):
    assert labels(markup) == COLUMNS


@pytest.mark.parametrize(
    ("markup", "url"),
    [
        (table() + '<a href="?p=2">Weiter</a>', URL),
        (table() + '<a href="?from=4">»</a>', URL),
        (table() + '<a href="?c=Fig">Suivant</a>', URL),
        (table() + '<a href="?_next=abc">More</a>', URL),
        (table() + '<a href="/list/page/2">2</a>', URL),
        ('<link rel=next href="?k=x">' + table(), URL),
        (table() + '<a href="/list">1</a>', URL + "?s=4"),
        (table(), URL + "?_next=100"),
        (f'<table><tr><td>{table()}<a href="?p=2">2</a></table>', URL),
        (table(columns=["2019", "2020", "2021", "2022", "2023"]), URL),
        (table(link="/glossary?term={}"), URL),
        (table().replace("<td>pear", "<td rowspan=2>pear"), URL),
        (
            '<table><tr><th><a href="?m=4">April</a><th colspan=5>May<th><a href="?m=6">June</a>',
            URL,
        ),
    ],
)
def test_a_part_of_a_list_and_other_headings_are_left_alone(markup, url):
    assert labels(markup, url) == ()


@pytest.mark.parametrize("destination", ["folder", "serve", "publish"])
def test_a_reader_sorts_by_each_kind_of_value(serve, out, tmp_path, chromium, destination):
    start = "<meta charset=utf-8><meta name=viewport content='width=device-width'>"
    routes = {"/": start + table(), "/?o=Id": start + "In the site's order"}
    crawl(serve(routes).url(), out, reject_regex="o=[^I]")
    with opened(destination, out, tmp_path) as address, watched(chromium) as tab:
        tab.set_viewport_size({"width": 360, "height": 640})
        tab.goto(address)

        def press(name):
            tab.get_by_role("link", name=name, exact=True).click()
            return " ".join(tab.locator("td[colspan]").all_inner_texts()).replace("about ", "")

        assert press("Name") == "apple Éclair Fig pear"
        assert press("Name") == "pear Fig Éclair apple"
        assert press("Size") == "Fig Éclair pear apple"
        assert press("Day") == "Éclair apple Fig pear"
        assert press("Age") == "Fig pear apple Éclair"
        shows(tab, "Sorted in this page by Age, ascending")
        press("Id")
        shows(tab, "In the site's order")
