"""The workers of a fleet keep one account of what each pattern brings."""

from tests.commands import headline, tree
from tests.fleet.workers import slowly
from tests.scope import views


def test_a_fleet_gives_up_the_views_of_a_list_and_keeps_its_items(serve, fleet):
    def answer(asked):
        return slowly(views.catalogue(asked))(asked)

    origin = serve({"/": answer}, fallback=answer)
    fleet.run(origin)
    fleet.merge()
    assert {asked.headers["User-Agent"] for asked in origin.log if "?" in asked.target} == set("ab")
    assert len(origin.log) < 600
    assert views.lacking(tree(fleet.folder / "merged")) == []
    assert headline(fleet.folder / "merged") == "Complete within its rules"
