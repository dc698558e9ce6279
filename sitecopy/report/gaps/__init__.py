"""The one list of what a copy lacks. Only an empty list may be called "Complete"."""

from sitecopy.report.gaps.listing import GapList, all_gaps, gaps_at, is_gap_rule

__all__ = ["GapList", "all_gaps", "gaps_at", "is_gap_rule"]
