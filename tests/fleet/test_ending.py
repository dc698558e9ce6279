"""The workers of a fleet keep one account of what each pattern brings."""

from tests.commands import headline, tree
from tests.fleet.workers import slowly
from tests.origin import page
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


def test_a_gallery_goes_on_whichever_worker_fetches_its_pictures(serve, fleet):
    days = [f"/{year}/{month}" for year in range(2000, 2015) for month in range(1, 13)]
    pages = {
        day: page(after, images=[f"/shown{day}.png"])
        for day, after in zip(days, [*days[1:], "/"], strict=True)
    }
    origin = serve({"/": page(days[0])} | pages, fallback=lambda asked: asked.target.encode())
    fleet.run(origin, sitemaps=False)
    assert set(days) <= set(origin.targets())
