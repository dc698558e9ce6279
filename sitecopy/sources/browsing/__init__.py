"""Mending a copy by hand: what loads in a person's browser becomes a run."""
