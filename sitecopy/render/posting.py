"""Which of a page's POSTs are sent, as the option `posts` says."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple

from sitecopy.render.effects import Effect, effect_of
from sitecopy.render.responses import BrowserResponse
from sitecopy.web.posts import LARGEST_BODY, Post

MOST_POSTS = 200
"""For one page."""


class PostAnswer(NamedTuple):
    response: BrowserResponse | None
    failure: str = ""
    """Why the site gave none in this run."""


SendPost = Callable[[Post, Mapping[str, str]], Awaitable[PostAnswer]]


class Withheld(NamedTuple):
    """Why a POST is not sent."""

    kind: str
    remedy: str = ""
    is_gap: bool = True
    reads: bool = False


def withheld(
    post: Post, mode: str, sent: int, *, is_provoked: bool, is_showing: bool
) -> Withheld | None:
    """None if it may be sent. `is_provoked`: we have pressed a control, which may be its cause.
    `is_showing`: that control's kind only shows things.
    """
    if len(post.body) > LARGEST_BODY:
        return Withheld("a POST too large to keep")
    if sent >= MOST_POSTS:
        return Withheld(f"a POST after {MOST_POSTS} others")
    effect = effect_of(post, may_be_command=is_provoked and not is_showing)
    if effect is Effect.READS:
        return Withheld("a POST", "posts=reads", reads=True) if mode == "off" else None
    kind = "a POST that may change something"
    if is_provoked:
        return Withheld(kind, "posts=all with a user_script", is_gap=effect is Effect.UNKNOWN)
    return None if mode == "all" else Withheld(kind, "posts=all")
