"""How much of a saved body an answer would take away, and how much it would bring. All is pure."""

from __future__ import annotations

from dataclasses import dataclass

from sitecopy.reading.content import Frame, Runs, less, shared
from sitecopy.store.gaps import GapKind

SLIGHT = 2
_A_CLOCK = 5
_A_MESSAGE = 10
_FEW = 12
"""So few words may be a clock, a counter or a sign in a window."""


@dataclass(frozen=True, slots=True)
class Loss:
    """An answer lacks most of what the copy holds for its URL. The numbers are words."""

    lost: int
    kept: int
    came: int
    fresh: int
    """Those that came, and did not come to other pages too."""
    kind: GapKind = GapKind.CONTENT_LOST
    evidence: str = ""
    is_final: bool = False
    """The run's other answers are in, and have been taken into account."""
    is_evident: bool = False
    """The answer is empty, a login form or the like, so nothing in it counts as content."""

    @property
    def is_slight(self) -> bool:
        """A word or a link. That is a loss only if the answer is suspect for another reason."""
        return self.lost <= SLIGHT

    @property
    def is_made_up_for(self) -> bool:
        """Whether enough has come for this to be an edit."""
        if self.is_evident or self.kind is not GapKind.CONTENT_LOST:
            return False
        # An error or a plea has a few sentences however short the page, so those count for less.
        if self.is_slight or self.fresh > self.lost / 3 + min(self.lost / 8, _A_MESSAGE):
            return True
        is_noise = self.kept > 0 and self.came <= _A_CLOCK
        return self.lost <= _FEW and (is_noise or 2 * self.fresh > self.came)


def all_lost(kind: GapKind, evidence: str = "", *, is_evident: bool = True) -> Loss:
    """For an answer that has nothing to measure."""
    return Loss(_FEW + 1, 0, 0, 0, kind, evidence, is_evident=is_evident)


def loss_between(old: Runs, new: Runs, before: Frame, after: Frame) -> Loss | None:
    """None unless most of `old` is gone. The frames are the site's at the time of each."""
    gone, came = less(old, new), less(new, old)
    own = before.outside(old)
    if not own:  # it is like its neighbours, so all of it counts
        return _loss(old, gone, came.total(), came.total())
    fresh = after.outside(came).total()
    views = list(filter(None, [_loss(own, gone, came.total(), fresh)]))
    # No sample tells for sure what the frame is, so a narrower and a wider view count too.
    others = [before.nowhere_else(old)] if gone.total() > _FEW else []
    if 4 * shared(own, gone) >= own.total():
        others.append(own + Runs({run: n for run, n in less(old, own).items() if run in after}))
    for view in others:
        if (loss := _loss(view, gone, came.total(), fresh)) and loss.lost > _FEW:
            views.append(loss)
    return max(views, key=lambda view: view.lost, default=None)


def are_alike(one: Runs, other: Runs) -> bool:
    return 3 * shared(one, other) >= 2 * max(one.total(), other.total())


def differ(one: Runs, other: Runs) -> bool:
    """Well short of alike, so that a small edit cannot take two pages from this to that."""
    return 2 * shared(one, other) < max(one.total(), other.total())


def _loss(had: Runs, gone: Runs, came: int, fresh: int) -> Loss | None:
    lost, total = shared(had, gone), had.total()
    return Loss(lost, total - lost, came, fresh) if 2 * lost > total else None
