"""Pictures that load only when they come into view."""

from tests.commands import crawl, gaps
from tests.origin import PNG, page

WATCH = """<script>const watcher = new IntersectionObserver(entries => entries.forEach(entry => {
        if (entry.isIntersecting) entry.target.src ||= location.pathname + entry.target.id;
    }));
    for (const image of document.images) watcher.observe(image)</script>"""
SLOW_TO_DRAW = '<div style="position:fixed;inset:0;backdrop-filter:blur(9px)"></div>' * 12
RENDER = {"render": "always", "interact": False, "script_links": False}


def gallery(path, pictures, apart, extra=""):
    images = (f'<p style="height:{apart}px"><img id="-{n}" height="9">' for n in range(pictures))
    markup = f"<!doctype html><p>Pictures{''.join(images)}{extra}{WATCH}"
    return {path: markup} | {f"{path}-{n}": PNG for n in range(pictures)}


def unasked(origin, routes):
    return [path for path in routes if not origin.asked(path)]


def test_tabs_behind_another_see_all_that_they_scroll_past(serve, out):
    routes = gallery("/a", 20, 900) | gallery("/b", 20, 900) | gallery("/c", 20, 900)
    origin = serve({"/": page("/a", "/b", "/c"), **routes})
    crawl(origin.url(), out, **RENDER)
    assert unasked(origin, routes) == []


def test_nothing_is_passed_over_where_frames_are_slow(serve, out):
    origin = serve(routes := gallery("/", 6, 700, SLOW_TO_DRAW))
    crawl(origin.url(), out, render_timeout=120, **RENDER)
    assert unasked(origin, routes) == []


def test_nothing_is_passed_over_in_a_very_long_page(serve, out):
    origin = serve(routes := gallery("/", 23, 19_000))
    crawl(origin.url(), out, **RENDER)
    assert unasked(origin, routes) == []


def test_a_page_too_long_to_scroll_in_time_is_a_gap(serve, out):
    filler = '<p style="height:900px"><img id="-0">' * 3000
    origin = serve(gallery("/", 1, 900, filler))
    crawl(origin.url(), out, render_timeout=3, code=None, **RENDER)
    assert "not scrolled to its end" in str(gaps(out)["partly-rendered"])
