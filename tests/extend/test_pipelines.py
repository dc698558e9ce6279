"""A user's item pipelines, ahead of ours and after them."""

import hashlib

import pytest

from tests.commands import rows, sitecopy, why
from tests.origin import PNG, page, redirect

AHEAD = {"mine.Mine": 5}


@pytest.fixture
def site(serve):
    routes = {"/": page("a", "b", "moved", images=["i.png"]), "/a": page("from-a", text="A")}
    routes |= {"/b": page("from-b", text="B"), "/from-a": page(), "/from-b": page()}
    return serve(routes | {"/i.png": PNG, "/moved": redirect("/b")}, etags=True)


@pytest.mark.parametrize(
    "result",
    ["item", "dataclasses.replace(item)", "dataclasses.asdict(item)", "{'address': item.url}"],
)
def test_the_item_is_whole_and_any_copy_of_it_is_saved(site, project, result):
    project.write(
        f"""
        class Mine:
            def process_item(self, item):
                note(dataclasses.asdict(item))
                return {result}
        """,
        ITEM_PIPELINES=AHEAD,
    )
    for outcome in ("new", "unchanged"):
        project.crawl(site.url())
        seen, listed = {item["url"]: item for (item,) in project.notes}, rows(project.out)
        assert seen[site.url("/i.png")] == {
            "url": site.url("/i.png"),
            "outcome": outcome,
            "status": 200 if outcome == "new" else 304,
            "content_type": "image/png",
            "size": len(PNG),
            "sha256": hashlib.sha256(PNG).hexdigest(),
            "path": f"{site.directory}/i.png",
            "depth": 1,
            "referrer": site.url(),
            "detail": None,
        }
        assert seen.keys() == listed.keys() and len(project.items) == 7
        assert len(project.files) == 6


def test_a_drop_leaves_out_a_page_and_its_links_and_an_exception_only_the_page(site, project):
    project.write(
        """
        class Mine:
            async def process_item(self, item):
                if item.url.endswith("/a"):
                    raise DropItem("private")
                return item

        class Faulty:
            def process_item(self, item):
                return 1 / 0 if item.url.endswith("/b") else item
        """,
        ITEM_PIPELINES=AHEAD | {"mine.Faulty": 6},
    )
    project.crawl(site.url(), code=1, raises=True)
    assert sorted(project.files) == ["from-b.html", "i.png", "index.html"]
    assert why(project.out, site.url("/a"))["detail"] == "mine.Mine dropped it: private"
    failed = why(project.out, site.url("/b"))
    assert failed["outcome"] == "failed" and "mine.Faulty raised ZeroDivision" in failed["detail"]


def test_a_drop_after_ours_changes_only_the_feed(site, project):
    project.write(
        """
        class Mine:
            def process_item(self, item):
                if item.content_type != "image/png":
                    raise DropItem("no image")
                return item
        """,
        ITEM_PIPELINES={"mine.Mine": 300},
    )
    project.crawl(site.url())
    assert (len(project.items), len(project.files)) == (1, 6)


@pytest.mark.parametrize(("priority", "is_there"), [(5, False), (15, True), (300, True)])
def test_a_kill_in_a_pipeline_leaves_a_whole_record_or_none(site, project, priority, is_there):
    project.write(
        """
        class Mine:
            async def process_item(self, item):
                if item.url.endswith("/a"):
                    await asyncio.sleep(1)  # several commits go by
                    os.kill(os.getpid(), signal.SIGKILL)
                return item
        """,
        ITEM_PIPELINES={"mine.Mine": priority},
    )
    project.crawl(site.url(), code=-9)
    row = rows(project.out).get(site.url("/a"))
    assert bool(row) == is_there and (not row or (row["path"] and row["sha256"]))
    sitecopy("rebuild", project.out)
    assert ("a.html" in project.files) == is_there
    project.write("")
    project.crawl(site.url())
    assert len(project.files) == 6 and site.url("/a") in [item["url"] for item in project.items]
    sitecopy("verify", project.out)
