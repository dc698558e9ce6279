"""Terms, shards and ranking, with no crawl and no browser."""

import random

import pytest

from sitecopy.search import index, postings
from sitecopy.search.files import write_files
from sitecopy.search.forms import FormKind, forms_of
from sitecopy.search.index import Page, search_files
from sitecopy.search.query import Index, snippet


def built(directory, pages):
    write_files(directory, search_files(pages, home="/"))
    return Index(directory)


@pytest.mark.parametrize(
    ("text", "finds", "misses"),
    [
        ("Café Zürich", ["zurich", "ZÜRICH", "cafe\u0301 zuri"], ["zur", "cafe bern"]),
        ("Straße, Łódź, Ærø", ["strasse lodz aero"], []),
        ("東京港の灯台", ["東京", "港", "東京港", "灯台"], ["京東", "東港"]),
        ("サーバーのiPhone対応", ["ｻｰﾊﾞｰ", "iphone", "iPhone対応"], ["サーハー"]),
        ("서울에서 만나요", ["서울"], ["울서"]),
        ("हिन्दी भाषा", ["हिन्दी"], ["ह"]),
        ("ΟΔΌΣ Москва", ["οδος москва"], []),
        ("snake_case light\u00adhouse", ["snake case", "lighthouse"], ["house"]),
    ],
)
def test_words_in_many_scripts(tmp_path, text, finds, misses):
    found = built(tmp_path, [Page("a", "", text)])
    assert [query for query in finds + misses if found.find(query)] == finds


def test_ranking(tmp_path):
    filler = " filler" * 200
    texts = ["lanterns", "lantern" + filler * 9, "lantern" + filler, "lantern " * 5 + filler]
    pages = [*(Page("", "", text) for text in texts), Page("", "Lantern", "lantern" + filler)]
    assert built(tmp_path, pages).find("lantern") == [4, 3, 2, 0, 1]


def test_shards_and_spills_lose_nothing(tmp_path, monkeypatch):
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdя𐐨", k=3)) for _ in range(150)]
    pages = [Page(str(n), "", " ".join(chance.choices(words, k=20))) for n in range(120)]
    monkeypatch.setattr(index, "_SHARD_BYTES", 500)
    in_memory = list(search_files(pages, home="/"))
    monkeypatch.setattr(postings, "_MOST_POSTINGS", 100)
    assert list(search_files(pages, home="/")) == in_memory
    found = built(tmp_path, pages)
    for query in [*words, *(" ".join(chance.sample(words, 2)) for _ in range(50))]:
        expected = {page for page in pages if set(query.split()) <= set(page.text.split())}
        assert set(map(found.page, found.find(query))) == expected


def test_no_pages(tmp_path):
    assert built(tmp_path, []).find("word") == []


def test_the_snippet_has_the_word():
    assert "Zürich" in snippet("word " * 500 + "Zürich" + " word" * 500, "zurich")
    assert "東京" in snippet("あ" * 506 + "東京" + "あ" * 500, "東京")


@pytest.mark.parametrize(
    ("markup", "kind"),
    [
        ("<form action=/><input name=s>", FormKind.SEARCH),
        ("<form role=search method=POST><input name=x>", FormKind.SEARCH),
        (
            "<form action=//engine.test><input name=q><input type=hidden name=sites>",
            FormKind.SEARCH,
        ),
        ("<form action=//library.test><input type=search name=q>", FormKind.GET),
        ("<form class=research><input name=year>", FormKind.GET),
        ("<form class=search><input name=from><input name=to>", FormKind.GET),
        ("<form method=post><input name=q><textarea></textarea>", FormKind.OTHER),
        ("<form><input name=s><input type=password name=p>", FormKind.OTHER),
        ("<form method=dialog><input name=q>", None),
        ("<form action=javascript:go()><input name=q>", None),
        ("<form action='http://['><input name=q>", None),
    ],
)
def test_kinds_of_form(markup, kind):
    assert [form.kind for form in forms_of(markup.encode(), "http://a.test/")] == [kind] * bool(
        kind
    )
