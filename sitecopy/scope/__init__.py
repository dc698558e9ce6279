"""Which URLs belong in the copy, and the reason for each that does not."""
