"""What the server sent, kept by content hash, and the catalog that describes it."""
