"""What counts as a page's own text: not what it hides or repeats. No crawl and no browser."""

import random

import pytest
import turbohtml

from sitecopy.links.binaries import pdf
from sitecopy.reading.hidden import hidden_in, rules_in
from sitecopy.search.files import write_files
from sitecopy.search.index import search_files
from sitecopy.search.query import Index
from sitecopy.search.repeats import LinkLine, PageWording, Repeats
from tests.search.pdfs import pdf_with_text


@pytest.mark.parametrize(
    ("css", "markup", "is_hidden"),
    [
        ("", "<p hidden>", True),
        ("", "<p style='DISPLAY: none'>", True),
        ("a, .x { display: none !important }", "<p class=x>", True),
        ("@media screen { /* } */ .x { display: none } }", "<p class=x>", True),
        (".x:not(:focus) { clip: rect(1px, 1px, 1px, 1px) }", "<p class=x>", True),
        ("a::after { content: '{' } #x { left: -9999px }", "<p id=x>", True),
        ("p { display: block } .x { display: none }", "<p class=x>", True),
        (".x { display: none } @media print { .x { display: block } }", "<p class=x>", True),
        ("@media print { .x { display: none } }", "<p class=x>", False),
        ("@media (max-width: 40em) { .x { display: none } }", "<p class=x>", False),
        (
            ".x { display: none } @media (width > 9em) { .x { display: flex } }",
            "<p class=x>",
            False,
        ),
        (".x { display: none } div:hover > .x { display: block }", "<div><p class=x>", False),
        (".x { display: none }", "<p class=x style='display: block'>", False),
        (".a { .x { display: none } }", "<p class=x>", False),
        (".x::before { display: none }", "<p class=x>", False),
        (".x { visibility: hidden }", "<p class=x>", False),
        (".x { visibility: hidden; position: fixed }", "<p class=x>", True),
        (".x { left: -20px }", "<p class=x>", False),
        ("", "<button aria-controls=x></button><p id=x hidden>", False),
        ("", "<p role=tabpanel hidden>", False),
    ],
)
def test_what_is_hidden(css, markup, is_hidden):
    tree = turbohtml.parse(markup)
    assert (tree.select_one("p") in hidden_in(tree, tree.root, rules_in(css))) is is_hidden


def test_any_style_sheet_is_read():
    chance = random.Random(1)
    pieces = [*"{}();,'\"\\[]:*>& \0", "/*", "@media ", ".x", "p", ":not(", "{display:none}"]
    tree = turbohtml.parse("<p class=x hidden>")
    for _ in range(2000):
        rules = rules_in("".join(chance.choices(pieces, k=12)))
        assert tree.select_one("p") in hidden_in(tree, tree.root, rules)


def prose(seed):
    chance = random.Random(seed)
    return " ".join(f"w{chance.randrange(999)}" for _ in range(30))


def searcher(directory, wordings):
    """It gives the addresses that are listed, and how many more there are."""
    with Repeats() as repeats:
        for wording in wordings:
            repeats.add(wording.url, wording)
        write_files(directory, search_files(repeats.pages(), home="/"))
    index = Index(directory)

    def search(query):
        listed, more = index.search(query)
        return sorted(index.page(number).href.removeprefix(SITE) for number in listed), len(more)

    return search


SITE = "http://a.test/"


def said(name, title, *lines, entries=None, **more):
    links = {n: LinkLine(SITE + to, is_heading) for n, (to, is_heading) in (entries or {}).items()}
    return PageWording(SITE + name, title, list(lines), links, **more)


def test_two_pages_have_no_frame(tmp_path):
    pages = [said(name, name, "Shut on Mondays in winter", prose(name)) for name in "ab"]
    assert searcher(tmp_path, pages)("mondays") == (["a", "b"], 0)


def test_a_glossary_whose_entries_repeat_loses_no_page(tmp_path):
    pages = [said(f"k{n}", f"Knot{n}", "A knot for joining two ropes", prose(n)) for n in range(9)]
    search = searcher(tmp_path, [*pages, said("rope", "Rope", "Joining is done by splicing")])
    assert search("knot3 joining ropes") == (["k3"], 0)
    assert search("joining") == (["rope"], 9)
    assert search("ropes") == (["k0"], 8)


@pytest.mark.parametrize("is_heading", [True, False])
def test_a_post_keeps_its_text_though_it_links_to_the_list_that_has_all_of_it(tmp_path, is_heading):
    text = f"herons {prose(1)}"
    pages = [
        said("news", "News", "Of the town", "The regatta", text, entries={1: ("post", is_heading)}),
        said("post", "The regatta", "News", "The regatta", text, entries={0: ("news", False)}),
    ]
    search = searcher(tmp_path, pages)
    assert search("herons") == search("regatta") == (["post"], 1)
    assert search("town") == (["news"], 0)


def test_another_view_is_listed_only_for_what_it_adds(tmp_path):
    pages = [
        said("z", "Zürich", "From Turicum", prose(1), canonical=f"{SITE}zurich"),
        said("zurich", "Zürich", prose(1)),
        said("zurich2", "Zürich", prose(2), canonical=f"{SITE}zurich"),  # as careless sites say
    ]
    search = searcher(tmp_path, pages)
    assert search("zurich") == (["zurich", "zurich2"], 1)
    assert search("turicum") == (["z"], 0)


def test_the_text_of_pdfs():
    files = [("a", pdf_with_text("The light-", "house keeper", title="Log")), ("b", b"%PDF-1.4 x")]
    assert list(pdf.texts(files * 20)) == [
        ("a", "Log", ["The lighthouse keeper"]),
        ("b", "", []),
    ] * 20  # fmt: skip


@pytest.mark.parametrize("fault", ["os.abort()", "time.sleep(60)"])
def test_a_pdf_that_stops_the_library_costs_only_its_own_text(fault, tmp_path, monkeypatch):
    (tmp_path / "pypdfium2.py").write_text(
        "import os, time\nraw, PdfiumError = None, OSError\n"
        "class PdfDocument(list):\n"
        f"    def __init__(self, body): body == b'bad' and {fault}\n"
        "    def get_metadata_value(self, name): return 'Read'\n"
        "    def close(self): pass\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(pdf, "MAX_SECONDS", 2 if "sleep" in fault else 60)
    found = pdf.texts([("a", b"good"), ("b", b"bad"), ("c", b"good")])
    assert [each.title for each in found] == ["Read", "", "Read"]


def test_a_post_that_most_pages_list_is_no_frame(tmp_path):
    entry = {0: LinkLine(f"{SITE}post", is_heading=True)}
    lists = [PageWording(f"{SITE}{n}", f"List {n}", ["Light", prose(1)], entry) for n in "abcde"]
    search = searcher(tmp_path, [*lists, PageWording(f"{SITE}post", "Light", [prose(1)])])
    assert search(prose(1).split()[9]) == (["post"], 5)
