"""Checks a copy against its store, and mends it."""
