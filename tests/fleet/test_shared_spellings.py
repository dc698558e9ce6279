"""What one worker finds out about the site's spellings holds for the others."""

from tests.commands import why
from tests.fleet.workers import slowly
from tests.origin import page


def test_a_page_in_two_spellings_is_saved_once(serve, fleet):
    pages = {f"/d/p{n}": slowly(page(text=f"Story {n}"), 0.05) for n in range(20)}
    front = page(*pages, *(path.upper() for path in pages), "/d/P0")
    origin = serve(
        {"/d/": front},
        fallback=lambda asked: (
            front
            if asked.target == "/D/"
            else pages.get(asked.target.lower(), lambda _: None)(asked)
        ),
    )
    fleet.run(origin, path="/d/")
    fleet.merge()
    merged = fleet.folder / "merged"
    saved = {file.name for file in (merged / origin.directory).rglob("*.html")}
    assert saved == {"index.html", *(f"p{n}.html" for n in range(20))}
    assert why(merged, origin.url("/D/P19"))["path"] == f"{origin.directory}/d/p19.html"
