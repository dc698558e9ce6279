"""Everything that is derived from the store, with no network."""
