"""Lists that sort and filter end, and every row that some view shows is kept."""

import itertools
from html import escape
from urllib.parse import parse_qsl, quote, urlencode

import pytest

from tests.scope.guarded import guarded_crawl, token

COLUMNS = "abcde"
requests = itertools.count()


def link(label, address="", **fields):
    query = urlencode(sorted((name, value) for name, value in fields.items() if value))
    return f'<a href="{escape(f"{address}?{query}" if query else address or "/list")}">{label}</a>'


def listing(
    rows=30, *, sorter="o", filters=("new",), pages=True, usual="", back="", shows=None, item=None
):
    """A table whose headings add a column to the order, as Django's admin has.

    `usual` is the order that page links spell out. `back` is the parameter for the way back.
    """

    def answer(target):
        path, _, query = target.partition("?")
        asked = dict(parse_qsl(query))
        if path.startswith("/item/"):
            way = asked.get(back, "")
            text = item(path, dict(parse_qsl(way))) if item else f"About {path}"
            return f'{text} <a href="/list?{escape(way)}">Back</a>'
        order = [column for column in asked.get(sorter, usual).split(".") if column]
        chosen = [at for at, name in enumerate(filters) if asked.get(name)]
        matches = [n for n in range(rows) if all(n >> at & 1 for at in chosen)]
        matches.sort(key=lambda n: [token((column, n))[2] for column in order])
        number, state = int(asked.pop("page", 0)), asked
        shown = matches[number * 5 :][:5] + (shows(asked) if shows else [])
        parts = [f'<input name="csrf" value="{token(next(requests))}">']
        if shown:
            parts.append("<table><tr>")
            for column in COLUMNS:
                first = ".".join(dict.fromkeys([column, *order]))
                parts.append(f"<th>{link(column, **state | {sorter: first})}</th>")
            way = f"?{back}={quote(query, safe='')}" if back and query else ""
            parts += [f'<tr><th><a href="/item/{n}{way}">row{n}</a><td>x' for n in shown]
            parts.append("</table>")
        if pages and len(matches) > number * 5 + 5:
            onward = {sorter: ".".join(order), "page": number + 1}
            parts.append(link("next", **state | onward))
        parts += [link(f, **state | {f: "" if state.get(f) else "1"}) for f in filters]
        return "".join([*parts, link("clear", **{sorter: state.get(sorter)})])

    return answer


def items_of(copy):
    return {target.partition("?")[0] for target in copy.saved if target.startswith("/item/")}


@pytest.mark.parametrize(
    "shape",
    [{}, {"sorter": "tri"}, {"usual": "c"}, {"back": "_from"}, {"rows": 2, "filters": "xyz"}],
    ids=["plain", "unknown-name", "order-spelt-out", "way-back", "empty-views"],
)
def test_a_list_with_thousands_of_orders_ends_with_every_row(shape):
    copy = guarded_crawl(listing(**shape), "/list", most=1500)
    assert len(items_of(copy)) == shape.get("rows", 30)
    assert copy.rules == {"repeats"}
    # A reader can still sort by each column.
    sorter, usual = shape.get("sorter", "o"), shape.get("usual", "")
    orders = (".".join(filter(None, dict.fromkeys([column, usual]))) for column in COLUMNS)
    assert {f"/list?{sorter}={order}" for order in orders} <= set(copy.saved)


def test_a_cut_order_is_not_passed_off_as_another_page():
    copy = guarded_crawl(listing(), "/list")
    assert not any(refusal.same_as for refusal in copy.cuts.values())


@pytest.mark.parametrize("usual", ["", "c"])
def test_the_last_pages_of_a_long_list_come_after_its_orders_are_cut(usual):
    copy = guarded_crawl(listing(200, filters=(), usual=usual), "/list", most=2000)
    assert len(items_of(copy)) == 200
    assert copy.cuts
    assert f"/list?{'o=c&' if usual else ''}page=39" in copy.saved


def test_orders_are_kept_while_they_show_rows_that_no_other_view_does():
    def one_more(asked):
        return [1000 + int(token(sorted(asked.items()))[2:], 16)]

    copy = guarded_crawl(listing(pages=False, shows=one_more), "/list")
    assert not copy.cuts


def test_a_row_that_only_one_selection_shows_is_kept():
    def secret(asked):
        return [99] if set(asked) - {"o"} == set("stuvw") else []

    copy = guarded_crawl(listing(3, filters="rstuvwx", shows=secret), "/list")
    assert "/item/99" in items_of(copy)


def test_filters_with_thousands_of_combinations_end():
    filters = [f"f{n}" for n in range(14)]
    copy = guarded_crawl(listing(2, filters=filters), "/list", most=6000)
    assert len(items_of(copy)) == 2
    assert copy.rules == {"repeats"}
    assert {f"/list?{name}=1" for name in filters} <= set(copy.saved)


def test_pages_that_a_parameter_called_order_names_are_all_kept():
    def orders(target):
        number = int(target.partition("=")[2])
        return f"Order {number}" + link("on", order=min(number + 1, 500)) + link("first", order=1)

    assert len(guarded_crawl(orders, "/list?order=1").saved) == 500


def test_an_item_is_one_file_whichever_view_led_to_it():
    copy = guarded_crawl(listing(back="from"), "/list")
    assert len([target for target in copy.saved if target.startswith("/item/")]) <= 2 * 30
    others = {target: cut.same_as for target, cut in copy.cuts.items() if "/item/" in target}
    assert others
    assert all(target.partition("?")[0] + "?" in same for target, same in others.items())


def test_a_page_that_depends_on_the_carried_filters_is_kept_for_each():
    def summary(path, way):
        return f"{path} among {'new' if way.get('new') else 'all'} rows"

    copy = guarded_crawl(listing(10, back="from", item=summary), "/list", most=6000)
    assert copy.holding("/item/1 among new rows")
    names = copy.aliases | {target: cut.same_as for target, cut in copy.cuts.items() if cut.same_as}
    assert all(("new" in target) == ("new" in same) for target, same in names.items())


def test_a_query_that_leads_forward_is_not_taken_for_a_way_back():
    def site(target):
        if target == "/":
            return "".join(link("go", "/go", to=f"/doc?id={n}") for n in range(40))
        if target.startswith("/go"):
            return f'<a href="{dict(parse_qsl(target[4:]))["to"]}">Go on</a>'
        return target

    copy = guarded_crawl(site)
    assert (copy.cuts, copy.aliases, len(copy.saved)) == ({}, {}, 81)
