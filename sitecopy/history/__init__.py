"""Earlier runs: how they differ, and writing one out again."""
