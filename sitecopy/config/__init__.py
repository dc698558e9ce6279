"""Options, their values, and the files that users write."""
