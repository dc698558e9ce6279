"""Building blocks of the tokenizers' regular expressions.

No pattern here gives back what it has matched, which keeps scanning linear in time and constant
in memory whatever the input.
"""

from __future__ import annotations


def many(*choices: bytes) -> bytes:
    """A pattern for any number of `choices`, without backtracking."""
    # Before 3.11.5 a failed round of `*+` left the position wherever it had got to
    # (CPython issue 106052). Trying one last, impossible choice puts it back.
    return b"(?:" + b"|".join(choices) + b"|(?!))*+"
