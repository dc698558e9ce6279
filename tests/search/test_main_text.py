"""A page's own text: what is left out as frame, and what only looks like frame."""

import pytest

from sitecopy.reading.main_text import PageText, main_text

LINKS = "<a href=/a>Recent post</a> <a href=/b>Older post</a>"


def test_blocks_are_lines_and_inline_markup_splits_no_word():
    page = "<title> Tides\n</title><h1>Ca<b>f</b>é</h1><ul><li>one<li>two</ul><script>x()</script>"
    assert main_text(page.encode("cp1252"), "cp1252") == PageText("Tides", "Café\none\ntwo")


@pytest.mark.parametrize(
    "page",
    [
        f"<div>{LINKS}</div><main><p>Text</p><nav>Next</nav></main><p>12:30</p>",
        f"<main><p>Text</p><aside>{LINKS}</aside></main>",
        "<header>Site</header><p>Text</p><div id=sidebar>It is 12:30</div><footer>2024</footer>",
        f"<div class=menu>{LINKS}</div><main></main><p>Text</p>",
    ],
)
def test_the_frame_is_left_out(page):
    assert main_text(page.encode()).text == "Text"


@pytest.mark.parametrize(
    "page",
    [
        "<p>Open daily</p><div class=menu>Kept soup</div>",
        "<main><p>Text</p><aside class=footnote>Kept note</aside></main>",
        "<p>Site</p><article><header>Kept</header></article>",
        "<p>Site</p><div class=sidebar><h1>Kept</h1></div>",
        "<body class=sidebar><p>Kept</p>",
        f"<main><p>{'Long, dense prose. ' * 99}</p><ol class=comments><li>Kept</ol></main>",
    ],
)
def test_content_that_resembles_the_frame_stays(page):
    assert "Kept" in main_text(page.encode()).text
