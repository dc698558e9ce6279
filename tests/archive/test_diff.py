"""What `sitecopy diff` counts as a change to a page, and what it passes over."""

import calendar
import itertools
import json
import time

import pytest

from sitecopy.reading import noise
from tests.commands import crawl, sitecopy
from tests.origin import PNG, Answer

THEN = calendar.timegm((2024, 3, 5, 9, 0, 10))
NOW = calendar.timegm((2024, 3, 12, 16, 20, 40))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Posted 3 hours ago by Ann", "Posted a week, 2 days ago by Ann"),
        ("Tuesday, March 5, 2024 10:00", "Tuesday, March 12, 2024 17:20"),
        ("<updated>2024-03-05T09:00:09Z</updated>", "<updated>2024-03-12T16:20:39Z</updated>"),
        ("Opened 5 March 2024. 2:30 pm", "Opened 5 March 2024. 9:50 pm"),
        ("Page generated in 0.031 seconds, 12 queries", "Page generated in 0.2 seconds, 9 queries"),
        ("1,204 views", "1,377 views"),
        ("[/like?p=3&_wpnonce=8f3a91c2d4]", "[/like?p=3&_wpnonce=00b17ee6a1]"),
        (f'{{"time": {THEN}}}', f'{{"time": {NOW}}}'),
    ],
)
def test_clocks_counters_and_tokens_are_noise(old, new):
    assert noise.is_noise(old, new, THEN, NOW)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The talk begins at 10:00.", "The talk begins at 11:30."),
        ("Deadline: 2024-03-05", "Deadline: 2024-03-20"),
        ("Wait 30 seconds.", "Wait 60 seconds."),
        ("Revenue generated in 2021: 500", "Revenue generated in 2021: 600"),
        ("SHA-256: 9f86d081884c7d659a2feaa0", "SHA-256: 60303ae22b998861bce3b28f"),
        ("Call 1555012345", "Call 1555012399"),
        ("Posted 3 hours ago by Ann", "Posted 4 hours ago by Bob"),
        ("A token: gratitude", "A token: friendship"),
    ],
)
def test_an_edit_that_looks_like_those_is_none(old, new):
    assert not noise.is_noise(old, new, THEN, NOW)


def test_a_blog_shows_only_its_edits(serve, out):
    posts = {
        "/": "<p>Welcome, friend.</p>",
        "/edited": "<p>It was in 1886.</p>",
        "/commented": "<p>A long, long post, with commas.</p><section id=comments></section>",
        "/picture": "<p>The pier.</p><img src=/old.png>",
        "/link": "<p>Read <a href=/edited>this</a>.</p>",
    }
    requests = itertools.count(1000)

    def blog(asked):
        number = next(requests)
        if asked.target.endswith(".png"):
            return Answer(PNG)
        if asked.target not in posts:
            return None
        menu = "".join(f"<a href={path}>{path}</a>" for path in (*posts, "/old.png", "/new.png"))
        return (
            f"<title>Blog</title><script>var nonce = '{number}'</script><nav>{menu}</nav>"
            f"<div class='post has-sidebar'><h1>Post</h1>{posts[asked.target]}</div>"
            f"<form><input type=hidden name=csrf value={number}></form>"
            f"<div id=sidebar><p>Quote number {number}</p></div>"
            f"<p>{time.strftime('%d %B %Y, %H:%M:%S')}</p><footer>Served by {number}</footer>"
        )

    site = serve(fallback=blog)
    crawl(site.url(), out)
    posts["/edited"] = "<p>It was in 1887.</p>"
    posts["/commented"] = posts["/commented"].replace("comments>", "comments><p>Nice.</p>")
    posts["/picture"] = posts["/picture"].replace("old", "new")
    posts["/link"] = posts["/link"].replace("edited", "picture")
    crawl(site.url(), out)

    def changed(*flags):
        return json.loads(sitecopy("diff", out, "--json", *flags).stdout)["changed"]

    assert changed() == sorted(map(site.url, list(posts)[1:]))
    assert changed("--source") == sorted(map(site.url, posts))
    assert "1 URL with the same main text" in sitecopy("diff", out).stdout
    lines = sitecopy("diff", out, "--url", "/edited").stdout.splitlines()[3:]
    assert [line for line in lines if line[0] in "+-"] == ["-It was in 1886.", "+It was in 1887."]
    assert "--source shows" in sitecopy("diff", out, "--url", "/").stdout
