"""HTML: its tokens, the links in its elements and attributes, and its head."""
