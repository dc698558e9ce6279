"""Which links are held back while logged in, and which honest ones are not."""

import random
import re

import pytest

from sitecopy.config.options import Options
from sitecopy.reading.anchors import anchors_of
from sitecopy.scope.actions import Actions
from sitecopy.scope.roots import Roots
from sitecopy.web import url_patterns, urls
from sitecopy.web.access.secrets import Secret, Secrets

SITE = "http://site.test"
SESSION, GUARD = "7c1e9b04d2a6f3585be0a4c9", "b81f04c7a9d3e265"


class Memo(dict):
    def get(self, key):
        return super().get(key, "")

    set = dict.__setitem__


def held(markup, start="/", page="/", **options):
    """The links of a page that are held back, each with its refusal."""
    secrets = Secrets()
    secrets.add(SESSION, Secret.SESSION)
    secrets.add(GUARD, Secret.TOKEN)
    actions = Actions(Options(**options), Roots([SITE + start], ignore_case=False), Memo(), secrets)
    anchors = anchors_of(markup, SITE + page)
    actions.note(anchors.values())
    judged = {url.removeprefix(SITE): actions.judge(url) for url in anchors}
    return {path: refusal for path, refusal in judged.items() if refusal}


def link(href, label="Harbour", more=""):
    return f'<a href="{href}" {more}>{label}</a>'


@pytest.mark.parametrize(
    "markup",
    [
        link("/n/1?_wpnonce=4f9a01bc2d"),
        link("/n/1?token=9d8c7b6a5f4e3d2c"),
        link("/n/1?sesskey=Ab3dE9xQ1z"),
        link(f"/n/1?h={GUARD}"),
        link("/n/1", more='data-method="delete"'),
        link("/n/1.pdf", more='data-turbo-method="post"'),
        link("/n/1", more='hx-delete="/n/1"'),
        link("/n/1", more='data-confirm="Na pewno?"'),
        link("/n/1", more="onclick=\"return confirm('x')\""),
        link("/n/1/delete"),
        link("/n/1/archive"),
        link("/delete-my-data"),
        link("/note-delete/1"),
        link("/post-new.php"),
        link("/p.php", "Post") + link("/p.php", "Add post"),
        link("/deleteNote.php?id=1"),
        link("/deletenote.aspx?id=1"),
        link("/messages/mark-all-as-read"),
        link("/i.php?action=trash&id=1"),
        link("/i.php?del=1"),
        link("/i.php?r=note/3/delete"),
        link("/?add-to-cart=3"),
        link("/notatki/1/usu%C5%84"),
        link("/n/1/x", "Delete"),
        link("/n/1/x", "Eintrag löschen"),
        link("/n/1/x", "この記事を削除"),
        link("/n/1/x", '<img src="bin.png" alt="Remove">'),
        link("/n/1/x", "Harbour") + link("/n/1/x", "Удалить") + link("/n/1/x", "Harbour"),
        link("/user/settings/actions/runners"),
        link("/wp-admin/"),
        link("/my-account/"),
        link("/doku.php?do=admin"),
        link("/w/index.php?title=Special:Preferences"),
        link("/ich", "Einstellungen"),
    ],
)
def test_any_sign_holds_a_link_back(markup):
    assert len(held(markup)) == 1


@pytest.mark.parametrize(
    "markup",
    [
        link("/help/how-to-delete-a-note", "How to delete a note"),
        link("/help/delete-a-note", "Delete a note"),
        link("/blog/deleting-files", "Deleting files"),
        link("/mail/deleted-items", "Deleted items"),
        link("/people/mark-twain", "Mark Twain"),
        link("/archive/2020", "Archive"),
        link("/order/17", "Order 17"),
        link("/tips/remove-old-stains", "Remove old stains"),
        link("/2024/05/weekly-update", "Weekly update"),
        link("/whats-new", "What's new") + link("/new-york", "New York"),
        link("/src/main", "Cancel"),
        link("/essays/public-administration-reform"),
        link("/icons/delete.svg", "Delete") + link("/f/a.pdf?token=9d8c7b6a5f4e3d2c"),
        link("/list?pageToken=9d8c7b6a5f4e3d2c"),
        link("/coins?token=ETH"),
        link(f"/topic?t=1&token={SESSION}"),
        link("/find?q=how+to+delete"),
        link("/n/1", more='data-method="get"'),
        link("/issues/1", "Remove old API") + link("/issues/2", "Crash on start"),
        link("/ja/1", "削除の方法"),
    ],
)
def test_a_link_that_only_reads_is_followed(markup):
    assert held(markup) == {}


def test_a_noun_counts_as_a_verb_where_every_row_has_it():
    rows = "".join(link(f"/n/{n}", f"Tide {n}") + link(f"/n/{n}/s", "Star") for n in range(3))
    assert held(rows).keys() == {"/n/0/s", "/n/1/s", "/n/2/s"}


def test_a_crawl_that_starts_in_the_administration_reads_it_and_changes_nothing():
    links = link("/admin/users/") + link("/admin/users/1/delete") + link("/admin/settings")
    assert held(links, "/admin/").keys() == {"/admin/users/1/delete", "/admin/settings"}
    assert held(link("/edit/guide"), "/edit/") == {}


def test_links_are_grouped_by_pattern_and_the_remedy_lets_in_that_pattern_alone():
    rows = "".join(link(f"/n/{n}/edit") + link(f"/n/{n}/delete") for n in range(3))
    refusals = held(rows)
    assert len({refusal.reason for refusal in refusals.values()}) == 2
    expression = refusals["/n/0/edit"].remedy.removeprefix("follow_actions=").strip("'")
    assert held(rows, follow_actions=expression).keys() == {f"/n/{n}/delete" for n in range(3)}


@pytest.mark.parametrize(
    ("row", "pattern"),
    [
        (link("/n/{0}/zap", "Zap"), "/n/*/zap"),
        (link("/zap/{0}", "Zap {0}"), "/zap/*"),
        (link("/i?a=z&amp;n={0}", "×"), "/i?a=z&n=*"),
        (link("/z/{0}", "<i class=bin></i>") + link("/v/{0}", "<i class=eye></i>"), "/z/*"),
    ],
)
def test_rows_show_which_part_of_a_url_names_the_thing(row, pattern):
    anchors = anchors_of("".join(row.format(name) for name in ("tide", "ships")), SITE + "/")
    assert next(iter(anchors.values())).pattern == SITE + pattern


def test_a_page_shows_which_part_of_its_links_names_it():
    (anchor,) = anchors_of(link("/n/tide/zap"), SITE + "/n/tide").values()
    assert anchor.pattern == SITE + "/n/*/zap"


def test_every_url_matches_its_own_pattern_and_that_pattern_s_expression():
    chance = random.Random(20)
    pieces = [*"/?&=;*.+()[]$^|\\", "a", "é", "12", "%2F", "del"]
    for _ in range(2000):
        url = urls.resolve("/x" + "".join(chance.choices(pieces, k=chance.randrange(9))), SITE)
        pattern = url_patterns.pattern_of(url)
        assert url_patterns.matches(pattern, url), url
        assert re.search(url_patterns.as_expression(pattern), url), url
