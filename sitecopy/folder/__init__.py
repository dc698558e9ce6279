"""The files that open from disk: their names, their writing and the offline runtime."""
