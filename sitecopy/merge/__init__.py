"""One copy from the shards that a fleet's workers wrote."""
