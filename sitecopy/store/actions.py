"""The patterns of links that were seen to act on the site. No later run tries one again."""

from __future__ import annotations

from sitecopy.store.catalog import Store


def add(store: Store, pattern: str, evidence: str) -> None:
    store.db.execute("INSERT OR IGNORE INTO actions VALUES (?, ?)", (pattern, evidence))


def known(store: Store) -> dict[str, str]:
    """The evidence for each pattern."""
    return dict(store.db.execute("SELECT pattern, evidence FROM actions").fetchall())
